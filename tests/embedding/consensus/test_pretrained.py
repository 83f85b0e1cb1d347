"""Outside vectors as a prior, and earlier models as a start."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from skprior import (
    BootstrapEmbedding,
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
    load,
    save,
)
from skprior._embedding.consensus.scores import regress_on_anchors
from tests.embedding.planted import POLES, POSITIONS, WORDS, agreement, documents

FAINT = documents(200, strength=0.3)[0]
CLEAR = documents()[0]
MATRIX = np.random.default_rng(1).normal(0, 0.15, (len(WORDS), 37))
MATRIX[:, 5] += POSITIONS
VECTORS = dict(zip(WORDS.tolist(), MATRIX, strict=True))


def fit(texts=FAINT, cls=PriorBernoulliEmbedding, **params):
    settings = {"anchors": POLES, "max_iter": 10, "random_state": 0}
    return cls(10, **settings | params).fit(texts)


@pytest.mark.parametrize("n_views", [1, "auto"])
def test_tau_runs_from_the_pretrained_vectors_to_the_corpus(n_views):
    alone = fit(n_views=n_views)
    tight, usual, loose = (
        fit(pretrained=VECTORS, tau=tau, n_views=n_views) for tau in (1e-4, 1, 1e6)
    )
    assert agreement(tight) > 0.9
    assert agreement(usual) > agreement(alone) + 0.2
    assert np.corrcoef(loose.word_scores(WORDS), alone.word_scores(WORDS))[0, 1] > 0.98


def as_keyed_vectors():
    keyed = pytest.importorskip("gensim.models").KeyedVectors(MATRIX.shape[1])
    keyed.add_vectors(WORDS.tolist(), MATRIX)
    return keyed


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame(MATRIX, index=WORDS),
        lambda: pl.DataFrame(MATRIX).insert_column(0, pl.Series("word", WORDS)),
        lambda: {word.upper(): list(vector) for word, vector in VECTORS.items()},
        lambda: lambda words: np.array([VECTORS[word] for word in words]),
        as_keyed_vectors,
    ],
)
def test_every_form_gives_the_same_model(make):
    found, expected = (fit(pretrained=p, max_iter=2) for p in (make(), VECTORS))
    assert_array_equal(found.word_vectors_, expected.word_vectors_)


def test_a_frozen_embedding_lends_what_it_learned():
    teacher = FrozenEstimator(fit(CLEAR))
    assert agreement(fit(pretrained=teacher)) > agreement(fit()) + 0.2


@pytest.mark.parametrize("n_views", [1, "auto"])
def test_the_corpus_overrules_the_prior_where_it_has_evidence(n_views):
    kind = WORDS[8 + POSITIONS[8:].argmax()]
    harsh = set(WORDS[8:][POSITIONS[8:] < -0.93].tolist())
    texts = [[kind if w in harsh else w for w in text if w != kind] for text in CLEAR]
    model = fit(texts, pretrained=VECTORS, n_views=n_views)
    assert 200 < model.word_counts_[model.vocabulary_[kind]] < 1000
    assert model.word_scores([kind])[0] < 0
    assert fit(texts, pretrained=VECTORS, tau=1e-6).word_scores([kind])[0] > 0


def test_words_that_it_lacks_keep_the_corpus_score():
    some = {word: VECTORS[word] for word in WORDS[:150].tolist()}
    with_prior, alone = (
        fit(pretrained=p).word_scores(WORDS[150:]) for p in (some, None)
    )
    assert_allclose(with_prior, alone, atol=0.02)


def test_a_bootstrap_uses_the_prior_in_every_resample_and_asks_for_it_twice_at_most():
    calls = []

    def encode(words):
        calls.append(words)
        return [VECTORS[word] for word in words]

    model = PriorBernoulliEmbedding(
        10, anchors=POLES, max_iter=5, pretrained=encode, tau=1e-4
    )
    bootstrap = BootstrapEmbedding(model, 3, random_state=0).fit(FAINT)
    rows = [bootstrap.estimator_.vocabulary_[word] for word in WORDS[8:]]
    for scores in bootstrap.resampled_scores_[:, 0, 0, rows]:
        present = ~np.isnan(scores)
        assert np.corrcoef(scores[present], POSITIONS[8:][present])[0, 1] > 0.9
    assert len(calls) <= 2


@pytest.mark.parametrize(
    ("pretrained", "message"),
    [
        ({**VECTORS, "w9": [1.0, 2.0]}, "unequal length.*'w9'"),
        ({**VECTORS, "w9": np.full(37, np.nan)}, "'w9'.*NaN"),
        ({**VECTORS, "w9": "high"}, "'w9'.*not a vector"),
        ({"other": [1.0]}, "no word in common"),
        (pd.DataFrame(MATRIX), "index or in a column"),
        ({"w0": [1.0, 0], "w9": [0, 1.0]}, "none of the negative anchors of 'tone'"),
        (lambda words: MATRIX[:3], "one vector for each word"),
        ("glove.txt", "read_word2vec"),
        (PriorBernoulliEmbedding(), "FrozenEstimator"),
    ],
)
def test_bad_pretrained(pretrained, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(pretrained=pretrained)


def test_without_anchors_a_warning_says_that_it_does_nothing():
    with pytest.warns(UserWarning, match="no effect"):
        fit(pretrained=VECTORS, anchors=None, max_iter=1)


@pytest.mark.parametrize("cls", [DynamicPriorEmbedding, CategoricalPriorEmbedding])
def test_init_resumes_each_slice_from_its_counterpart(cls):
    earlier = fit([(text, i % 3) for i, text in enumerate(CLEAR)], cls)
    later = [(text, 2 - i % 2) for i, text in enumerate(CLEAR)]
    resumed = fit(
        later, cls, init=FrozenEstimator(earlier), learning_rate=1e-9, max_iter=1
    )
    assert np.abs(earlier.word_vectors_[1] - earlier.word_vectors_[2]).max() > 0.01
    # The last column is taken from the new documents' uses.
    found, expected = resumed.word_vectors_, earlier.word_vectors_[1:]
    assert_allclose(found[..., :-1], expected[..., :-1], atol=2e-3)


def test_a_resumed_fit_takes_in_new_words_and_forgets_nothing():
    new = WORDS[250:]
    earlier = fit([[w for w in text if w not in set(new)] for text in CLEAR])
    more = documents(200, seed=1)[0]
    resumed = fit(more, init=FrozenEstimator(earlier), max_iter=3)
    afresh = fit(more, max_iter=3)
    assert np.corrcoef(resumed.word_scores(new), POSITIONS[250:])[0, 1] > 0.6
    known = [
        np.corrcoef(m.word_scores(WORDS[8:250]), POSITIONS[8:250])[0, 1]
        for m in (resumed, earlier, afresh)
    ]
    assert known[0] > max(known[1] - 0.02, known[2])


def test_init_takes_a_frame_of_rows_or_of_columns():
    rows = pd.DataFrame(MATRIX[:, :10], index=WORDS)
    by_row, by_column = (fit(init=frame, max_iter=1) for frame in (rows, rows.T))
    assert_array_equal(by_row.word_vectors_, by_column.word_vectors_)
    assert not np.allclose(by_row.word_vectors_, fit(max_iter=1).word_vectors_)


def test_init_lends_no_axis_to_another_concept_of_the_same_name():
    earlier = FrozenEstimator(fit(CLEAR))
    topic = {"positive": WORDS[10:50:5].tolist(), "negative": WORDS[11:50:5].tolist()}
    same_name, new_name = (
        fit(CLEAR, anchors={name: topic}, init=earlier, max_iter=2)
        for name in ("tone", "topic")
    )
    assert_array_equal(same_name.word_vectors_, new_name.word_vectors_)


def test_init_keeps_its_axis_when_some_anchors_change():
    earlier = fit(CLEAR)
    anchors = {"tone": {"positive": ["w0", "w2"], "negative": ["w1", "w3"]}}
    still = {
        "anchors": anchors,
        "init": FrozenEstimator(earlier),
        "learning_rate": 1e-9,
    }
    alone, with_views = (fit(**still, n_views=n) for n in (1, 2))
    assert_allclose(alone.word_scores(WORDS), earlier.word_scores(WORDS), atol=1e-3)
    rows = [earlier.vocabulary_[word] for word in with_views.vocabulary_]
    free = with_views.word_vectors_[:, :-1], earlier.word_vectors_[rows, :-1]
    assert_allclose(*free, atol=1e-3)

    # The views move a score towards their consensus, by the new text's share of uses.
    def way_to_the_consensus(resumed):
        words = WORDS[8:]
        new, old = (m.word_table(words)["count"] for m in (resumed, earlier))
        move = resumed.word_scores(words) - earlier.word_scores(words)
        return move * (new + old) / new

    way = way_to_the_consensus(with_views)
    earlier.word_counts_ = 3 * earlier.word_counts_
    assert way.std() > 0.1
    assert_allclose(way_to_the_consensus(fit(**still, n_views=2)), way, atol=0.01)


@pytest.mark.parametrize("name", ["init", "pretrained"])
def test_a_model_cannot_be_its_own_source(name):
    model = fit(max_iter=1, n_views=1)
    before = model.word_vectors_
    with pytest.raises(ValueError, match=f"{name} holds the estimator.*clone"):
        model.set_params(**{name: FrozenEstimator(model)}).fit(FAINT)
    assert model.word_vectors_ is before


HALF = dict(list(VECTORS.items())[:150])


@pytest.mark.parametrize(
    "function",
    [
        lambda words: [HALF.get(word) for word in words],
        lambda words: {word: HALF[word] for word in words if word in HALF},
        lambda words: csr_array(np.array([HALF.get(w, np.zeros(37)) for w in words])),
    ],
)
def test_a_function_may_lack_words(function):
    found, expected = (fit(pretrained=p, max_iter=2) for p in (function, HALF))
    assert_array_equal(found.word_vectors_, expected.word_vectors_)


@pytest.mark.filterwarnings("ignore:Anchors not used")
@pytest.mark.parametrize("extra", [[], [["grim"]]], ids=["absent", "rare"])
def test_an_anchor_that_only_the_pretrained_vectors_know_guides_them(extra, tmp_path):
    # The poles that the corpus has say nothing in these vectors; the two others do.
    vectors = VECTORS | {"w0": np.eye(37)[0], "w1": np.eye(37)[1]}
    vectors |= {"merry": np.eye(37)[5], "grim": -np.eye(37)[5]}

    def fit_with(positive, negative):
        anchors = {"tone": {"positive": positive, "negative": negative}}
        return fit(FAINT + extra, anchors=anchors, pretrained=vectors, tau=1e-4)

    model = fit_with(["w0", "merry"], ["w1", "grim"])
    assert agreement(model) > 0.9 > 0.3 > agreement(fit_with(["w0"], ["w1"]))
    save(model, tmp_path / "model")
    again = load(tmp_path / "model").fit(FAINT + extra)
    assert_allclose(again.word_scores(WORDS), model.word_scores(WORDS), atol=1e-4)


@pytest.mark.parametrize("width", [3, 40])
def test_the_ridge_regression_on_anchors_equals_scikit_learns(width):
    space = np.random.default_rng(0).normal(size=(50, width)).astype("f4")
    given = np.full(50, np.nan)
    given[:6] = 1, 1, 1, 1, -1, -1
    ridge = Ridge(2.0, fit_intercept=False)
    ridge.fit(space[:6], given[:6], sample_weight=[0.75] * 4 + [1.5] * 2)
    assert_allclose(
        regress_on_anchors(space, given, 2.0), ridge.predict(space), atol=1e-4
    )

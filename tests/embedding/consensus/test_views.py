"""Several views, graded anchors and adapted document scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprior import PriorBernoulliEmbedding
from skprior._base.linalg import standardise_rows
from skprior._embedding.consensus.relatives import borrow_from_relatives
from tests.embedding.planted import POLES, POSITIONS, TRUTH, WORDS, agreement, documents

TEXTS, MOODS = documents()


def fit(texts=TEXTS, **params):
    settings = {"anchors": POLES, "max_iter": 10, "random_state": 0}
    return PriorBernoulliEmbedding(20, **settings | params).fit(texts)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_views_place_words_better_and_more_steadily_than_one_fit(model):
    single = fit(n_views=1)
    assert (model.n_views_, single.n_views_) == (3, 1)
    assert agreement(model) > max(0.9, agreement(single) + 0.02)
    steadiness = [
        np.corrcoef(m.word_scores(WORDS), other.word_scores(WORDS))[0, 1]
        for m, other in [
            (model, fit(random_state=1)),
            (single, fit(n_views=1, random_state=1)),
        ]
    ]
    assert steadiness[0] > max(0.95, steadiness[1])


def test_the_result_is_one_embedding_that_predicts_text_as_well(model):
    row = model.vocabulary_["w20"]
    coordinate = (model.word_vectors_[row, -1] + model.context_vectors_[row, -1]) / 2
    assert model.word_scores(["w20"]) == pytest.approx([coordinate])
    assert_allclose(model.word_scores(["w0", "w1"]), [1, -1], atol=0.01)
    held_out = documents(200, seed=1)[0]
    assert model.score(held_out) > fit(n_views=1).score(held_out) - 0.03


def test_there_are_no_views_without_anchors():
    plain = fit(anchors=None, n_views=4)
    assert plain.n_views_ == 1
    assert_array_equal(plain.word_vectors_, fit(anchors=None, n_views=1).word_vectors_)


@pytest.mark.parametrize("pooling", ["weighted", "adapted"])
def test_a_reproducible_fit_has_the_same_bits_on_any_threads(pooling):
    one, three = (fit(reproducible=True, pooling=pooling, n_jobs=n) for n in (1, 3))
    assert_array_equal(one.transform(TEXTS), three.transform(TEXTS))


def test_the_papers_variances_still_act(model):
    assert abs(fit(gamma=1.0).word_scores(["w0"])[0] - 1) > 0.05
    free = fit(sigma=0.01).word_vectors_[8:, :-1]
    assert free.std() < model.word_vectors_[8:, :-1].std() / 2
    assert (
        np.abs(fit(prior="strict").word_vectors_[model.vocabulary_["w0"], :-1]).max()
        < 0.01
    )


def test_neutral_words_set_the_zero():
    mild = WORDS[(POSITIONS > 0.3) & (POSITIONS < 0.5)].tolist()
    neutral, similar = mild[::2], mild[1::2]
    anchors = {"tone": {**POLES["tone"], "neutral": neutral}}

    def level(**params):
        fits = [fit(random_state=seed, **params) for seed in range(3)]
        return np.mean([model.word_scores(similar) for model in fits])

    before = level()
    assert abs(level(anchors=anchors)) < before / 3
    assert level(anchors=anchors, psi=100) > before * 2 / 3


@pytest.mark.parametrize("n_views", [1, "auto"])
def test_graded_anchors_keep_their_grades_and_place_the_rest(n_views):
    grades = {word: TRUTH[word] for word in WORDS[8:48].tolist()}
    graded = fit(anchors={"tone": {"scores": grades}}, n_views=n_views)
    assert_allclose(graded.word_scores(list(grades)), list(grades.values()), atol=0.01)
    assert np.corrcoef(graded.word_scores(WORDS[48:]), POSITIONS[48:])[0, 1] > 0.8


@pytest.mark.parametrize(("n_views", "gain"), [(1, 0.1), (2, 0.015)])
def test_adapting_follows_the_documents_and_leaves_the_words(n_views, gain):
    texts, _ = documents(strength=0.4)  # so faint that the words' own axis is poor
    plain, adapted = (
        fit(texts, n_views=n_views, pooling=p) for p in ("weighted", "adapted")
    )
    new_texts, moods = documents(seed=1, strength=0.4)
    before, after = (
        np.corrcoef(m.transform(new_texts)[:, -1], moods)[0, 1]
        for m in (plain, adapted)
    )
    assert after > max(0.5, before + gain)
    assert_array_equal(plain.word_vectors_, adapted.word_vectors_)
    assert_array_equal(adapted.transform(["", "unknown"]), 0)


def test_adapting_needs_anchors_and_a_fit(model):
    with pytest.raises(ValueError, match="Give anchors"):
        fit(anchors=None, pooling="adapted")
    with pytest.raises(ValueError, match="Fit the model again"):
        fit(max_iter=1).set_params(pooling="adapted").transform(TEXTS)


@pytest.mark.parametrize(
    "texts", [["w0 w1"] * 5, ["w0 w1 w9 " * 5], ["w0"] * 5 + ["w1"] * 5]
)
@pytest.mark.parametrize("pooling", ["weighted", "adapted"])
def test_degenerate_corpora_give_finite_scores(texts, pooling):
    anchors = {"tone": {"positive": ["w0"], "negative": ["w1"]}}
    found = fit(texts, anchors=anchors, pooling=pooling).transform(["w0", "w1 w9"])
    assert np.abs(found).max() < 10


@pytest.mark.parametrize("value", [0, 65, 1.5, "many"])
def test_bad_n_views(value):
    with pytest.raises((TypeError, ValueError), match="n_views"):
        fit(n_views=value)


def test_rare_words_borrow_from_relatives_only_where_spelling_tells():
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("abcdefgh"), 7)) for _ in range(200)]
    words = [stem + ending for stem in stems for ending in "xyz"]
    meanings = standardise_rows(rng.normal(size=(200, 16)).astype("f4")).repeat(
        3, axis=0
    )
    counts = np.tile([1000, 1000, 5], 200)
    noise = rng.normal(size=meanings.shape) / np.sqrt(counts)[:, None]
    space = standardise_rows((meanings + noise).astype("f4"))

    def after_borrowing(names):
        moved = space.copy()
        borrow_from_relatives(moved, names, counts)
        return moved

    before, after = (
        (x * meanings).sum(axis=1) for x in (space, after_borrowing(words))
    )
    assert after[2::3].mean() > before[2::3].mean() + 0.2
    assert (after_borrowing(rng.permutation(words).tolist()) * space).sum(
        1
    ).min() > 0.98

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

from skprior import PriorBernoulliEmbedding
from tests.estimators import ANCHORS, HAPPY, SAD, SMALL_PRIOR, two_topics

TEXTS = two_topics()[0]
TWO = {**ANCHORS, "sky": {"positive": ["sun"], "negative": ["rain"]}}


def make(**params):
    return PriorBernoulliEmbedding(**{**SMALL_PRIOR, **params})


def zipf_texts(n_documents, seed):
    """Give texts over 600 words, each text favouring a tenth of them."""
    rng = np.random.default_rng(seed)
    texts = []
    for topic in rng.integers(10, size=n_documents):
        weights = np.where(np.arange(600) % 10 == topic, 30, 1) / np.arange(5, 605)
        texts.append([f"w{i}" for i in rng.choice(600, 40, p=weights / weights.sum())])
    return texts


@pytest.mark.parametrize("pooling", ["mean", "weighted"])
@pytest.mark.parametrize("vectors", ["word", "context", "mean"])
@pytest.mark.parametrize("n_views", [1, "auto"])
def test_transform_pools_the_chosen_vectors(vectors, pooling, n_views):
    model = make(vectors=vectors, pooling=pooling, n_views=n_views).fit(TEXTS)
    rho, alpha = model.word_vectors_, model.context_vectors_
    matrix = {"word": rho, "context": alpha, "mean": (rho + alpha) / 2}[vectors]
    rows = [model.vocabulary_[word] for word in ("sun", "the", "sun", "fear")]
    share = model.word_counts_[rows] / model.word_counts_.sum()
    weights = 1 / (1e-3 + share) if pooling == "weighted" else None
    expected = np.average(matrix[rows], axis=0, weights=weights)
    short, long = model.transform(
        ["sun the zzz sun fear", "sun the sun fear " * 50_000]
    )
    assert_allclose(short, expected, atol=1e-6)
    assert_allclose(long, expected, atol=1e-4)
    assert_allclose(model.word_scores(["Sun"]), matrix[rows[:1], -1], atol=1e-7)


def test_named_dimensions_come_last_in_order():
    model = make(anchors=TWO).fit(TEXTS)
    assert list(model.get_feature_names_out()[-2:]) == ["mood", "sky"]
    assert model.dimension_names_ == ["mood", "sky"]
    assert model.transform(["bad"])[0, -2] == pytest.approx(-1, abs=1e-2)
    assert model.word_scores(["sun"], "sky")[0] == pytest.approx(1, abs=1e-2)
    for dimension in (None, "gender"):
        with pytest.raises(ValueError, match=r"\['mood', 'sky'\]"):
            model.top_words(dimension)
    with pytest.raises(ValueError, match="anchors"):
        make(anchors=None).fit(TEXTS).word_scores(["sun"])


def test_queries():
    model = make(max_iter=30).fit(TEXTS)
    for pole, expected, sign in (("positive", HAPPY, -1), ("negative", SAD, 1)):
        words, scores = zip(*model.top_words(n=6, pole=pole), strict=True)
        assert set(words) == set(expected[2:])
        assert_allclose(scores, model.word_scores(words))
        assert (sign * np.diff(scores) >= 0).all()
    with pytest.warns(UserWarning, match="'zzz', 'qqq'") as caught:
        scores = model.word_scores(["zzz", "sun", "qqq", "zzz"])
    assert len(caught) == 1
    assert np.isnan(scores).tolist() == [True, False, True, True]


def test_score_of_an_untrained_model_is_the_base_rate_whatever_the_sampling():
    X = zipf_texts(1500, 0)
    idle = {"anchors": None, "learning_rate": 1e-9, "max_iter": 1}
    scores = [
        make(n_negative=k, subsample=t, **idle).fit(X).score(X)
        for k, t in [(20, 1e-3), (1, 1e-3), (20, 1e-5), (50, None)]
    ]
    assert_allclose(scores, scores[0], atol=1e-4)
    counts = make(**idle).fit(X).word_counts_
    rarity = 1e-3 * counts.sum() / counts
    true = counts * np.minimum(1, np.sqrt(rarity) + rarity)
    true, noise = true / true.sum(), 20 * counts**0.75 / np.sum(counts**0.75)
    odds = np.log(true / noise)
    expected = true @ log_expit(odds) + noise @ log_expit(-odds)
    assert scores[0] == pytest.approx(expected, abs=0.01)


def test_score_is_repeatable_and_tunes_without_labels():
    X = zipf_texts(1500, 0)
    search = GridSearchCV(make(anchors=None, max_iter=3), {"sigma": [1e-6, 1]}, cv=2)
    model = search.fit(X).best_estimator_
    assert model.sigma == 1
    assert model.score(X) == model.set_params(n_jobs=2, window=9).score(X)
    with pytest.raises(ValueError, match="too few words"):
        model.score(["nothing known"])


def test_early_stopping_keeps_the_best_pass():
    X, unseen = zipf_texts(300, 0), zipf_texts(300, 1)
    overfit = {"anchors": None, "n_components": 50, "sigma": 100, "max_iter": 40}
    stopped = make(early_stopping=True, **overfit).fit(X)
    assert len(stopped.validation_scores_) == stopped.n_iter_ < 40
    assert stopped.score(unseen) > make(**overfit).fit(X).score(unseen)


def test_early_stopping_outlasts_the_warm_up():
    X = ["a good warm lovely day", "a bad cold dreary day"] * 500
    full, stopped = (
        PriorBernoulliEmbedding(early_stopping=flag, random_state=0).fit(X).score(X)
        for flag in (False, True)
    )
    assert stopped > full - 0.1


def test_early_stopping_waits_for_the_anchors():
    model = make(early_stopping=True, max_iter=100, tol=10).fit(TEXTS * 5)
    assert model.n_iter_ < 30
    assert_allclose(model.word_scores(["good", "bad"]), [1, -1], atol=1e-2)


def test_init():
    idle = {"anchors": None, "learning_rate": 1e-9, "random_state": 1}
    first = make().fit(TEXTS)
    second = clone(make(init=FrozenEstimator(first), **idle)).fit(TEXTS)
    assert_allclose(second.word_vectors_, first.word_vectors_, atol=1e-5)
    assert_allclose(second.context_vectors_, first.context_vectors_, atol=1e-5)

    mapping = {"SUN": [9] * 6, "sun": np.arange(6), "Rain": [2] * 6, "zzz": [1] * 6}
    keyed = pytest.importorskip("gensim.models").KeyedVectors(6)
    keyed.add_vectors(list(mapping), list(mapping.values()))
    for init in (mapping, keyed):
        model = make(init=init, **idle).fit(TEXTS)
        rows = [model.vocabulary_[word] for word in ("sun", "rain")]
        assert_allclose(model.word_vectors_[rows], [range(6), [2] * 6], atol=1e-5)


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (PriorBernoulliEmbedding(), "FrozenEstimator"),
        ({"sun": [1, 2]}, "'sun'.*n_components=6"),
        ({"sun": [np.nan] * 6}, "'sun'.*NaN"),
        ({"zzz": [0] * 6}, "no word in common"),
        ("vectors.txt", "mapping"),
    ],
)
def test_bad_init(init, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make(init=init).fit(TEXTS)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 10**9),
        ("prior", "flat"),
        ("sigma", 0),
        ("gamma", -1),
        ("omega", np.inf),
        ("psi", np.nan),
        ("window", 0),
        ("n_negative", 10**10),
        ("subsample", -1),
        ("max_iter", "many"),
        ("learning_rate", 0),
        ("vectors", "rho"),
        ("pooling", None),
        ("random_state", "seed"),
    ],
)
def test_bad_parameters(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        make(**{name: value}).fit(TEXTS)


@pytest.mark.parametrize("variance", [1e-300, 1e300])
def test_extreme_variances_stay_finite(variance):
    model = make(**dict.fromkeys(["sigma", "gamma", "omega", "psi"], variance))
    assert np.isfinite(model.fit_transform(TEXTS)).all()

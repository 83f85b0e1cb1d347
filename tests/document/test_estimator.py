"""What GlobalPVDBOW promises beyond the contract of all estimators."""

import threading

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import skprior
from skprior import Corpus, GlobalPVDBOW, TPDMiner
from tests.estimators import HAPPY, two_topics
from tests.interrupts import interrupted

TEXTS, LABELS = two_topics()
LOSSES = ["hierarchical", "negative"]
FOLDS = StratifiedKFold(shuffle=True, random_state=0)


def small(**params):
    defaults = {"n_components": 8, "max_iter": 10, "subsample": None, "random_state": 0}
    return GlobalPVDBOW(**{**defaults, **params})


def restore(state):
    """Take the steps by which skprior.load builds a model."""
    model = GlobalPVDBOW.__new__(GlobalPVDBOW)
    model._set_untrusted(state)


def accuracy(features, y):
    return cross_val_score(LogisticRegression(C=10), features, y, cv=FOLDS).mean()


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("inference", ["optimize", "pool"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"miner": None, "window": 0},
        {"window": 0},
        {"miner": "apriori", "context_weight": 1, "pattern_weight": 1},
        {"ngram_range": (1, 3), "weighting": "nb"},
        {"ngram_range": (2, 2)},
    ],
    ids=str,
)
def test_every_combination_learns_the_topics(params, loss, inference, n_jobs):
    model = small(loss=loss, inference=inference, n_jobs=n_jobs, max_iter=30, **params)
    features = model.set_params(supervised=False).fit_transform(TEXTS, LABELS)
    assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)
    assert accuracy(features, LABELS) > 0.95
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    assert model.most_similar("sun", 1)[0][0] in HAPPY


@pytest.mark.parametrize("loss", LOSSES)
def test_dependence_vectors_learn_their_topic(loss):
    model = small(loss=loss, max_iter=30).fit(TEXTS)
    happy = np.array([pattern[0] in HAPPY for pattern in model.miner_.patterns_])
    assert model.dependence_vectors_.shape == (len(happy), 8)
    topic = model.document_vectors_.T @ (2 * LABELS - 1)
    assert_array_equal(model.dependence_vectors_ @ topic > 0, happy)


@pytest.mark.parametrize("loss", LOSSES)
def test_only_ngrams_see_the_order_of_words(loss):
    texts, y = ["dog bites man today", "man bites dog today"] * 30, [0, 1] * 30
    words = small(loss=loss).fit_transform(texts)
    assert_allclose(words[0], words[1], atol=1e-3)
    bigrams = small(loss=loss, ngram_range=(1, 2)).fit_transform(texts)
    assert accuracy(bigrams, y) == 1


@pytest.fixture(scope="module")
def corpus():
    shares = 1 / np.arange(1, 4001)
    ids = np.random.default_rng(0).choice(4000, (2000, 40), p=shares / shares.sum())
    return Corpus.from_texts([[f"w{i}" for i in row] for row in ids.tolist()])


class TestNoLeak:
    """The labels are sorted, and the text is independent of them."""

    y = np.repeat([0, 1], 1000)
    chance = pytest.approx(0.5, abs=0.04)  # 3.6 standard errors

    def model(self, **params):
        return GlobalPVDBOW(32, min_count=2, max_iter=10, random_state=0, **params)

    @pytest.mark.parametrize(
        "params",
        [
            {"loss": "hierarchical", "learning_rate": 0.05},
            {"n_negative": 5, "learning_rate": 0.2},
        ],
    )
    def test_features_and_trained_vectors(self, corpus, params):
        model = self.model(ngram_range=(1, 2), **params)
        assert accuracy(model.fit_transform(corpus), self.y) == self.chance
        assert accuracy(model.document_vectors_, self.y) == self.chance
        # The control: in the order of the labels, the same fit does leak them.
        model.set_params(shuffle=False).fit(corpus)
        assert accuracy(model.document_vectors_, self.y) > 0.8

    def test_naive_bayes_weights_inside_a_pipeline(self, corpus):
        model = self.model(weighting="nb", loss="negative", miner=None)
        pipeline = make_pipeline(model, LogisticRegression(C=10))
        assert cross_val_score(pipeline, corpus, self.y, cv=FOLDS).mean() == self.chance


class TestMiner:
    def test_a_miner_is_cloned_and_sees_the_hosts_vocabulary(self):
        miner = TPDMiner((2, 2))
        model = small(miner=miner, stop_words=["sun"]).fit(TEXTS)
        assert not hasattr(miner, "patterns_")
        words = {word for pattern in model.miner_.patterns_ for word in pattern}
        assert "joy" in words
        assert "sun" not in words

    @pytest.mark.parametrize("miner", ["tpd", TPDMiner()], ids=["preset", "instance"])
    def test_nested_parameters_can_be_searched(self, miner):
        pipeline = make_pipeline(small(miner=miner), LogisticRegression())
        search = GridSearchCV(
            pipeline,
            {"globalpvdbow__miner__theta0": [0.5, 50.0]},
            scoring=lambda fitted, X, y: len(fitted[0].miner_.patterns_),
            cv=2,
        )
        many, none = search.fit(TEXTS, LABELS).cv_results_["mean_test_score"]
        assert many > none == 0
        assert pipeline[0].miner is miner
        assert getattr(miner, "theta0", 1.0) == 1.0

    def test_a_preset_keeps_its_other_settings(self):
        model = small(miner=None).set_params(miner__max_df=0.5, miner="apriori")
        assert (model.miner.method, model.miner.max_df) == ("apriori", 0.5)
        with pytest.raises(ValueError, match=r"miner__theta0.*None"):
            small(miner=None).set_params(miner__theta0=1)

    def test_no_miner(self):
        model = small(miner=None).fit(TEXTS)
        assert model.miner_ is None
        assert model.dependence_vectors_.shape == (0, 8)


class TestUnlabeled:
    extra = ("sun joy sunshine gift",) * len(TEXTS)

    def test_it_trains_like_more_rows_of_x(self):
        whole = small().fit([*TEXTS, *self.extra])
        for unlabeled in self.extra, Corpus.from_texts(self.extra), lambda: self.extra:
            model = small()
            features = model.fit_transform(TEXTS, unlabeled=unlabeled)
            assert_array_equal(features, whole.transform(TEXTS))
            assert_array_equal(
                model.document_vectors_, whole.document_vectors_[: len(TEXTS)]
            )

    def test_cross_validation_cannot_slice_a_function(self):
        results = cross_validate(
            make_pipeline(small(weighting="nb"), LogisticRegression()),
            TEXTS,
            LABELS,
            params={"globalpvdbow__unlabeled": lambda: iter(self.extra)},
            return_estimator=True,
        )
        for model, _ in results["estimator"]:
            assert model.word_counts_[model.vocabulary_["sunshine"]] == len(self.extra)

    def test_a_spent_iterator_is_reported(self):
        once = iter(self.extra)
        small().fit(TEXTS, unlabeled=once)
        with pytest.raises(ValueError, match="used it up"):
            small().fit(TEXTS, unlabeled=once)

    @pytest.mark.parametrize("unlabeled", ["one text", ["fine", None], 3])
    def test_a_fault_is_traced_to_it(self, unlabeled):
        with pytest.raises((TypeError, ValueError), match="unlabeled"):
            small().fit(TEXTS, unlabeled=unlabeled)


@pytest.mark.parametrize("miner", ["tpd", "apriori"])
def test_a_miner_left_without_words_gives_no_patterns(miner, tmp_path):
    texts = ["red wine", "white wine", "the senate", "a law"]
    skprior.save(small(min_count=1, miner=miner).fit(texts), tmp_path / "model")
    model = skprior.load(tmp_path / "model")
    assert model.miner_.transform(texts).shape == (4, 0)
    assert model.transform(texts).any(axis=1).all()


@pytest.mark.parametrize("params", [{"lowercase": False}, {"tokenizer": str.split}])
def test_the_miner_reads_text_as_its_host_does(params, tmp_path):
    texts = [text.replace("sun", "Sun,") for text in TEXTS]
    model = small(miner="apriori", **params).fit(texts)
    found = model.miner_.transform(texts).sum(axis=0).A1
    assert_array_equal(found, model.miner_.support_)
    skprior.save(model.set_params(tokenizer=None), tmp_path / "model")


@pytest.mark.parametrize("loss", LOSSES)
def test_words_that_are_not_predicted_stay_out_of_training(loss):
    model = small(ngram_range=(2, 2), window=0, miner=None, loss=loss, max_iter=60)
    model.fit(TEXTS)
    assert not model.transform(["sun"]).any()
    neighbours = model.most_similar("sun", len(model.vocabulary_))
    assert {word for word, _ in neighbours[:3]} <= set(HAPPY)
    assert neighbours[-1][1] < 0
    assert (model._frozen["noise_rows"] >= len(model.vocabulary_)).all()


@pytest.mark.parametrize(
    "change", [{"inference": "optimize"}, {"subsample": 1e-2}, {"shuffle": False}]
)
def test_a_parameter_reaches_the_vectors(change):
    difference = small(**change).fit_transform(TEXTS) - small().fit_transform(TEXTS)
    assert np.abs(difference).max() > 0.01


def test_heavy_terms_do_not_overshoot():
    model = small(n_components=50, context_weight=5, pattern_weight=5).fit(TEXTS)
    assert model.loss_curve_[-1] < model.loss_curve_[0] < 3


def test_small_corpora_get_more_passes():
    model = small(max_iter="auto", miner=None, window=0, n_components=2)
    assert model.fit(TEXTS).n_iter_ == 100
    assert 2 < model.fit(TEXTS * 60).n_iter_ < 20


def test_labels_reach_the_vectors_only_by_naive_bayes_weights():
    def vectors(y, **params):
        return small(supervised=False, **params).fit_transform(TEXTS, y)

    assert_array_equal(vectors(LABELS), vectors(None))
    weighted = vectors(LABELS, weighting="nb")
    assert not np.array_equal(weighted, vectors(None))
    names = np.array(["sad", "happy"])[LABELS]
    assert_allclose(vectors(names, weighting="nb"), weighted, 0, 1e-4)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "weighting='nb'"),
        (LABELS[1:], "120"),
        (LABELS * 0, "one class"),
        (LABELS + 0.5, "weighting='nb'"),
        ([None, "a"] * 60, "one class"),
    ],
    ids=["none", "short", "one class", "continuous", "missing"],
)
def test_naive_bayes_weights_need_classes(y, message):
    with pytest.raises(ValueError, match=message):
        small(weighting="nb").fit(TEXTS, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 10**6),
        ("miner", "TPD"),
        ("miner", TPDMiner),
        ("window", -1),
        ("window", 10**9),
        ("loss", "softmax"),
        ("n_negative", 0),
        ("ngram_range", 2),
        ("ngram_range", (2, 1)),
        ("ngram_range", (1, 11)),
        ("ngram_range", (10, 10)),
        ("weighting", "tfidf"),
        ("context_weight", -1),
        ("pattern_weight", np.inf),
        ("inference", "sgd"),
        ("shuffle", "no"),
        ("subsample", 2),
        ("max_iter", 0),
        ("learning_rate", 0),
        ("random_state", "seed"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        small(**{name: value}).fit(TEXTS)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "params",
    [
        {"n_components": 1},
        {"n_components": 300},
        {"window": 1000, "context_weight": 1},
        {"context_weight": 1e-320, "pattern_weight": 1e-320},
        {"n_negative": 1000, "learning_rate": 1e-3},
        {"ngram_range": (1, 10), "min_count": 1},
        {"subsample": 1e-300},
    ],
    ids=str,
)
def test_the_limits_work(params, loss):
    texts = [*TEXTS, " ".join(TEXTS)]
    assert np.isfinite(
        small(loss=loss, max_iter=1, **params).fit_transform(texts)
    ).all()


def test_transform_follows_the_fit_and_not_later_parameters():
    model = small(ngram_range=(1, 2)).fit(TEXTS)
    expected = model.transform(TEXTS)
    model.set_params(
        loss="hierarchical", ngram_range=(1, 1), n_components=3, subsample=0.1
    )
    assert_array_equal(model.transform(TEXTS), expected)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_long_transform(n_jobs):
    model = small(n_jobs=n_jobs, loss="negative", inference="optimize").fit(TEXTS)
    endless = Corpus.from_texts([" ".join(TEXTS * 50)])[np.zeros(10**5, dtype=int)]
    threads = set(threading.enumerate())
    with interrupted(after=0.3):
        model.transform(endless)
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize("loss", LOSSES)
def test_stored_models_give_the_same_vectors(loss, tmp_path):
    model = small(loss=loss, ngram_range=(1, 2), inference="optimize").fit(TEXTS)
    skprior.save(model, tmp_path / "model")
    joblib.dump(model, tmp_path / "pickle")
    for loaded in (
        skprior.load(tmp_path / "model"),
        joblib.load(tmp_path / "pickle", "r"),
    ):
        assert_array_equal(loaded.transform(TEXTS), model.transform(TEXTS))
        assert loaded.miner_.patterns_ == model.miner_.patterns_
        assert clone(loaded).get_params() == model.get_params()


@pytest.mark.parametrize("loss", LOSSES)
def test_damaged_state_is_refused(loss):
    model = small(loss=loss, ngram_range=(1, 2)).fit(TEXTS)
    model._check_state()
    state = model.__getstate__()
    keys, frozen = state["_ngram_keys"], state["_frozen"]
    damages = [{"_ngram_order": order} for order in (0, 11, None)]
    damages += [
        {"_ngram_keys": value}
        for value in (None, keys[1:], keys * 0, -keys, keys + 10**6, keys + 2**50)
    ]
    for name, value in frozen.items():
        values = [None]
        if len(value):
            values += [value[1:], value.astype("f8")]
            if value.dtype == np.float32:
                values.append(value * np.nan)
            else:
                values += [value + 10**6, value - 10**6]
            if name == "links":
                values.append(value * 0)  # a cycle
        damages += [{"_frozen": {**frozen, name: value}} for value in values]
    for damage in damages:
        with pytest.raises(ValueError, match="damaged"):
            restore({**state, **damage})


def test_a_seeded_fit_is_the_same_on_any_number_of_blas_threads():
    # With fewer words than components, rounding decides most of the axes.
    ids = np.random.default_rng(0).integers(60, size=(100, 9))
    texts = [[f"w{i}" for i in row] for row in ids]
    model = GlobalPVDBOW(
        300, miner=None, window=0, max_iter=1, inference="optimize", random_state=0
    )
    rows = []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads, "blas"):
            rows.append(model.fit(texts).transform(texts[:20]))
    assert np.array_equal(*rows)

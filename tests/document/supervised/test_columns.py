"""The columns of supervised=True, and the tables that explain them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skprior
from skprior import Corpus, GlobalPVDBOW
from tests.estimators import two_topics
from tests.interrupts import interrupted

WIDTH = 6


def supervised(**params):
    defaults = {"supervised": True, "max_iter": 3, "random_state": 0}
    return GlobalPVDBOW(WIDTH, **{**defaults, **params})


def keyed_texts(n_documents, n_classes, seed=0):
    """Give noise in which one rare word, such as ``key2x7``, tells the class."""
    generator = np.random.default_rng(seed)
    y = np.arange(n_documents) % n_classes
    texts = [
        " ".join(
            generator.permutation(
                [f"key{label}x{generator.integers(n_documents // n_classes // 4 + 1)}"]
                + [f"w{i}" for i in generator.integers(30, size=4)]
            )
        )
        for label in y
    ]
    return texts, y


def vectors_for(words):
    return np.array([[len(w), ord(w[0]) % 7, ord(w[-1]) % 5, 1] for w in words], float)


@pytest.mark.parametrize("scaler", [[], [StandardScaler()]], ids=["plain", "scaled"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_words_too_rare_for_a_vector_decide_the_class(n_classes, scaler):
    train, test = keyed_texts(400, n_classes), keyed_texts(400, n_classes, seed=1)
    pipeline = make_pipeline(supervised(min_count=20), *scaler, LogisticRegression())
    assert pipeline.fit(*train).score(*test) > 0.9
    assert not any(word.startswith("key") for word in pipeline[0].vocabulary_)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_random_labels_score_at_chance(n_classes):
    texts, y = keyed_texts(1200, n_classes)
    y = np.random.default_rng(0).permutation(y)
    pipeline = make_pipeline(supervised(), LogisticRegression())
    score = cross_val_score(pipeline, texts, y, cv=3).mean()
    assert score == pytest.approx(1 / n_classes, abs=0.05)


def test_a_numeric_column_is_the_prediction():
    (texts, y), (new, truth) = keyed_texts(600, 3), keyed_texts(600, 3, seed=1)
    years = pd.Series(1900.5 + 30 * y, name="year")
    pipeline = make_pipeline(supervised(), Ridge()).fit(texts, years)
    assert pipeline.score(new, 1900.5 + 30 * truth) > 0.7
    model = pipeline[0]
    assert np.abs(model.transform(new)[:, -1] - 1900.5 - 30 * truth).mean() < 15
    assert model.get_feature_names_out()[WIDTH:].tolist() == ["year"]
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("inference", ["pool", "optimize"])
def test_labels_only_append_columns(inference):
    texts, y = two_topics()
    model = supervised(inference=inference, ngram_range=(1, 2))
    rows = model.fit_transform(texts, y)
    assert_array_equal(rows[:, -1] > 0, y)
    assert_array_equal(
        model.set_params(inference="pool").transform(texts)[:, -1], rows[:, -1]
    )
    model.set_params(supervised=False, inference=inference)
    assert_array_equal(model.fit_transform(texts, y), rows[:, :WIDTH])
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("pretrained", [None, vectors_for])
def test_a_row_has_the_same_bits_however_it_is_reached(pretrained, tmp_path):
    texts, y = keyed_texts(300, 4)
    model = supervised(pretrained=pretrained, reproducible=True)
    rows = model.fit_transform(texts, y)
    skprior.save(model, tmp_path / "model")
    assert_array_equal(skprior.load(tmp_path / "model").transform(texts), rows)
    assert_array_equal([model.transform([text])[0] for text in texts[:9]], rows[:9])
    model.set_params(n_jobs=2)
    assert_array_equal(model.fit_transform(Corpus.from_texts(texts), y), rows)


def test_columns_are_named_after_the_classes():
    texts, y = keyed_texts(90, 3)
    names = np.array(["tea", "ale", "gin"])[y]
    model = supervised().set_output(transform="pandas")
    frame = model.fit_transform(texts, pd.Categorical(names)).iloc[:, WIDTH:]
    assert frame.columns.tolist() == model.classes_.tolist() == ["ale", "gin", "tea"]
    assert_array_equal(frame.idxmax(axis=1), names)
    two = model.fit_transform(texts, np.where(y == 0, "yes", "no"))
    assert_array_equal(two["yes"] > 0, y == 0)


def test_unlabeled_text_trains_no_term():
    texts, y = keyed_texts(100, 2)
    model = supervised().fit(texts, y, unlabeled=["zebra w1"] * 20)
    assert "zebra" in model.vocabulary_
    assert "zebra" not in model.top_features(n=10**6)["feature"]


def test_stop_words_and_max_features_hold_for_rare_words():
    texts, y = keyed_texts(100, 2)
    terms = supervised(stop_words=["key0x1"]).fit(texts, y).top_features(n=10**6)
    assert "key0x2" in terms["feature"]
    assert "key0x1" not in " ".join(terms["feature"]).split()
    terms = supervised(max_features=5).fit(texts, y).top_features(n=10**6)
    assert (terms["kind"] == "word").sum() == 5


def test_a_model_does_not_grow_as_terms_times_classes():
    texts, y = keyed_texts(4500, 150)
    model = supervised(miner=None, max_iter=1)
    assert (model.fit_transform(texts, y)[:, WIDTH:].argmax(axis=1) == y).mean() > 0.95
    stored = model._class_columns.stored
    assert len(stored.weights) < 0.05 * 150 * len(stored.document_counts)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_fit_of_many_classes(n_jobs):
    texts, y = keyed_texts(20_000, 10_000)
    model = supervised(miner=None, window=0, max_iter=1, n_jobs=n_jobs)
    with interrupted(after=1):
        model.fit(texts, y)
    assert not hasattr(model, "vocabulary_")


class TestTargets:
    texts, y = keyed_texts(60, 3)

    @pytest.mark.parametrize(
        ("y", "n_columns"),
        [
            (y.tolist(), 3),
            (y.astype(float), 3),
            (y[:, np.newaxis], 3),
            (pd.DataFrame({"topic": y}), 3),
            (pd.Series(y, dtype="Int64"), 3),
            (y.astype("datetime64[D]"), 3),
            (y == 1, 1),
            (y / 2, 1),
            (np.arange(60.0), 1),
            (np.arange(60) % 30, 30),
        ],
    )
    def test_forms(self, y, n_columns):
        assert supervised().fit_transform(self.texts, y).shape[1] == WIDTH + n_columns

    def test_integers_that_seldom_repeat_are_numbers(self):
        with pytest.warns(UserWarning, match="numeric target"):
            rows = supervised().fit_transform(self.texts, range(60))
        assert rows.shape[1] == WIDTH + 1

    @pytest.mark.parametrize(
        ("y", "message"),
        [
            (None, "requires y"),
            (y[1:], "each of the 60"),
            (y * 0, "one class"),
            ([*y[1:], np.nan], "missing.*row 59.*unlabeled"),
            (["a", None, "b"] * 20, "missing"),
            (pd.Series(["a", None, "b"] * 20, dtype="string"), "missing"),
            (np.ma.masked_equal(y, 1), "missing"),
            ([0.5, np.inf] * 30, "infinity"),
            (["a", 1] * 30, "one type"),
            (np.eye(3)[y], "multi-label"),
            (sparse.csr_matrix(np.eye(3)[y]), "multi-label"),
            ([["a"], ["a", "b"]] * 30, "multi-label"),
            ([{"a"}, {"b"}] * 30, "multi-label"),
        ],
    )
    def test_refusals(self, y, message):
        with pytest.raises(ValueError, match=message):
            supervised().fit(self.texts, y)

    def test_the_advice_for_several_labels_works(self):
        labels = np.eye(3, dtype=int)[self.y]
        each = OneVsRestClassifier(make_pipeline(supervised(), LogisticRegression()))
        assert each.fit(self.texts, labels).score(self.texts, labels) == 1


class TestTables:
    @pytest.mark.parametrize(
        "params",
        [
            {},
            {"pretrained": vectors_for},
            {"loss": "negative", "ngram_range": (2, 3), "min_count": 2},
        ],
        ids=["defaults", "pretrained", "n-grams"],
    )
    @pytest.mark.parametrize("n_classes", [2, 3])
    def test_contributions_sum_to_the_column(self, n_classes, params):
        texts, y = keyed_texts(150, n_classes)
        model = supervised(**params).fit(texts, y)
        for text in [*texts[:3], texts[0] + " unseen w1 w1", ""]:
            scores = model.transform([text])[0, WIDTH:]
            best = scores.max()
            scores = scores if n_classes > 2 else [-best, best]
            sums = [
                model.explain(text, k)["contribution"].sum() for k in range(n_classes)
            ]
            assert_allclose(sums, scores, atol=1e-5)
            table = model.explain(text)
            assert table["contribution"].sum() == pytest.approx(best, abs=1e-5)
            assert (np.diff(np.abs(table["contribution"][:-1])) <= 0).all()
            assert table["feature"][-1] == "<baseline>"

    def test_every_kind_of_term_is_spelt_out(self):
        texts = ["red wine now", "the senate bill", "wine not red", "a bill law"] * 20
        model = supervised().fit(texts, ["food", "law"] * 40)
        table = pd.DataFrame(model.explain("Red wine", "food")).set_index("feature")
        assert table["kind"].to_dict() == {
            "red": "word",
            "wine": "word",
            "<start> red": "n-gram",
            "red wine": "n-gram",
            "red & wine": "pattern",
            "<baseline>": "baseline",
        }
        assert (table["contribution"][:-1] > 0).all()
        top = pd.DataFrame(model.top_features("law", 1)).iloc[0]
        assert top[["feature", "count", "label"]].tolist() == ["bill", 40, "law"]

    @pytest.mark.parametrize("n_classes", [2, 3])
    def test_top_features_are_the_keys(self, n_classes):
        model = supervised().fit(*keyed_texts(300, n_classes))
        for label in range(n_classes):
            table = model.top_features(label, n=4)
            assert [name[:4] for name in table["feature"]] == [f"key{label}"] * 4
            assert (np.diff(table["weight"]) <= 0).all()
        assert len(model.top_features(n=4)["feature"]) == (4 if n_classes == 2 else 12)

    def test_refusals(self):
        texts, y = keyed_texts(60, 2)
        with pytest.raises(ValueError, match="label must be"):
            supervised().fit(texts, y).top_features("spam")
        with pytest.raises(ValueError, match="one document"):
            supervised().fit(texts, y).explain(Corpus.from_texts(texts))
        with pytest.raises(ValueError, match="supervised=True"):
            supervised(supervised=False).fit(texts, y).explain(texts[0])


def test_damaged_state_is_refused():
    state = supervised(pretrained=vectors_for).fit(*keyed_texts(90, 3)).__getstate__()
    damages = [{"classes_": state["classes_"][1:]}, {"classes_": 3}]
    damages += [{"_rare_words": words} for words in (None, state["_rare_words"][1:])]
    for group in "_columns", "_blend":
        for name, value in state[group].items():
            values = [None]
            if isinstance(value, np.ndarray):
                values += [value[1:], value.astype("f8")]
                is_real = value.dtype.kind == "f"
                values += [value * np.nan] if is_real else [value + 10**6, -1 - value]
            damages += [{group: {**state[group], name: value}} for value in values]
    for damage in damages:
        with pytest.raises(ValueError, match="damaged"):
            GlobalPVDBOW.__new__(GlobalPVDBOW)._set_untrusted({**state, **damage})

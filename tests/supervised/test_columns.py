"""What class columns hold, for each kind of ``y``."""

import datetime
import enum
import pickle
import threading
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier

import skprior
from skprior import Corpus
from tests.estimators import ANCHORS, two_topics
from tests.interrupts import interrupted
from tests.supervised.planted import (
    DOCUMENTS,
    DYNAMIC,
    STATIC,
    WIDTH,
    both_families,
    both_solvers,
    every_embedding,
    keyed_texts,
    leaning_texts,
    make,
    pipeline,
    vectors_for,
)


@every_embedding
@both_solvers
@pytest.mark.parametrize("n_classes", [2, 5])
def test_words_too_rare_for_a_vector_decide_the_class(case, n, n_classes):
    (texts, y), (new, truth) = keyed_texts(n, n_classes), keyed_texts(n, n_classes, 1)
    model = pipeline(make(case, min_count=25)).fit(case.input(texts), y)
    assert model.score(case.input(new), truth) > 0.95
    assert not any(word.startswith("key") for word in model[0].vocabulary_)


@both_families
def test_unseen_words_are_read_by_their_characters(case):
    texts, y = keyed_texts(200, 2)
    column = make(case).fit(texts, y).transform(["key0xnew w1", "key1xnew w1"])[:, -1]
    assert column[0] < 0 < column[1]


@both_families
@pytest.mark.parametrize("n_classes", [2, 4])
def test_random_labels_score_at_chance(case, n_classes):
    texts, y = keyed_texts(1200, n_classes)
    y = np.random.default_rng(0).permutation(y)
    score = cross_val_score(pipeline(make(case)), texts, y, cv=3).mean()
    assert score == pytest.approx(1 / n_classes, abs=0.05)


@both_families
@both_solvers
def test_a_numeric_column_is_the_prediction(case, n):
    (texts, y), (new, truth) = keyed_texts(n, 3), keyed_texts(n, 3, seed=1)
    years = pd.Series(1900.5 + 30 * y, name="year")
    model = pipeline(make(case), Ridge()).fit(texts, years)
    assert model.score(new, 1900.5 + 30 * truth) > 0.8
    assert np.abs(model[0].transform(new)[:, -1] - 1900.5 - 30 * truth).mean() < 10
    assert model[0].get_feature_names_out()[WIDTH:].tolist() == ["year"]
    assert not hasattr(model[0], "classes_")


@both_families
@both_solvers
def test_several_labels_a_row(case, n):
    def mixed(seed):
        texts, y = keyed_texts(n, 3, seed)
        other = np.random.default_rng(seed).permutation(n)
        labels = np.eye(3, dtype=int)[y] | np.eye(3, dtype=int)[y[other]]
        return [f"{a} {texts[b]}" for a, b in zip(texts, other, strict=True)], labels

    model = pipeline(make(case), OneVsRestClassifier(LogisticRegression()))
    assert model.fit(*mixed(0)).score(*mixed(1)) > 0.9


@both_families
def test_many_classes(case):
    (texts, y), (new, truth) = keyed_texts(1200, 100), keyed_texts(1200, 100, seed=1)
    columns = make(case).fit(texts, y).transform(new)[:, WIDTH:]
    assert np.mean(columns.argmax(axis=1) == truth) > 0.9


@every_embedding
def test_labels_change_no_other_column_and_no_word(case):
    texts, y = two_topics()
    X, model, plain = case.input(texts), case.make(), case.make()
    expected, rows = plain.fit_transform(X), model.fit_transform(X, y)
    at = model.get_feature_names_out().tolist().index("1")
    assert at == WIDTH - len(getattr(model, "dimension_names_", []))
    assert_array_equal(rows[:, at] > 0, y)
    assert_array_equal(np.delete(rows, at, axis=1), expected)
    assert_array_equal(np.delete(model.transform(X), at, axis=1), expected)
    assert_array_equal(model.word_vectors_, plain.word_vectors_)
    model.set_params(supervised=False)
    assert_array_equal(model.fit_transform(X, y), expected)
    assert not hasattr(model, "classes_")


def test_class_columns_always_pool():
    texts, y = two_topics()
    model = make(DOCUMENTS, inference="optimize", ngram_range=(1, 2)).fit(texts, y)
    optimized = model.transform(texts)
    pooled = model.set_params(inference="pool").transform(texts)
    assert_array_equal(optimized[:, -1], pooled[:, -1])
    assert not np.allclose(optimized[:, 0], pooled[:, 0])


@pytest.mark.parametrize(
    ("case", "params"),
    [(STATIC, {}), (DOCUMENTS, {}), (DOCUMENTS, {"pretrained": vectors_for})],
    ids=["words", "documents", "pretrained"],
)
@both_solvers
def test_a_row_has_the_same_bits_however_it_is_reached(case, params, n, tmp_path):
    texts, y = keyed_texts(n, 4)
    model = make(case, reproducible=True, **params)
    held_out, rows = model.fit_transform(texts, y), model.transform(texts)
    skprior.save(model, tmp_path / "model")
    assert_array_equal(skprior.load(tmp_path / "model").transform(texts), rows)
    assert_array_equal([model.transform([text])[0] for text in texts[:9]], rows[:9])
    assert_array_equal(model.fit(texts, y).transform(texts), rows)
    part = Corpus.from_texts(["other words first", *texts[::-1]])[:0:-1]
    assert_array_equal(model.set_params(n_jobs=2).fit_transform(part, y), held_out)
    assert_array_equal(model.transform(part), rows)


@every_embedding
def test_columns_are_named_after_the_classes(case):
    texts, y = keyed_texts(120, 3)
    X = case.frame(texts).set_axis(range(500, 620))
    names = np.array(["tea", "ale", "gin"])[y]
    model = make(case).set_output(transform="pandas")
    frame = model.fit_transform(X, pd.Categorical(names)).iloc[:, WIDTH:]
    assert frame.columns.tolist() == model.classes_.tolist() == ["ale", "gin", "tea"]
    assert frame.index.equals(X.index)
    assert np.mean(frame.idxmax(axis=1) == names) > 0.95
    two = model.fit(X.assign(drink=np.where(y == 0, "yes", "no")), "drink")
    assert_array_equal(two.transform(X)["yes"] > 0, y == 0)


def test_a_class_and_a_dimension_of_one_name_get_two_columns():
    texts, y = two_topics()
    codebook = {"glad": ["good", "warm"], "down": ["bad", "cold"]}
    model = make(STATIC, anchors=codebook).fit(texts, np.array(["down", "glad"])[y])
    assert model.get_feature_names_out()[-2:].tolist() == ["glad_class", "glad"]
    for name, value in zip(
        ["glad_class", "glad"], model.transform(texts)[0, -2:], strict=True
    ):
        total = model.explain(texts[0], name)["contribution"].sum()
        assert total == pytest.approx(value, abs=1e-5)


@every_embedding
def test_unlabeled_text_teaches_the_vectors(case):
    texts, y = keyed_texts(100, 2)
    more = [f"zebra w{i}" for i in range(20)]
    model = make(case)
    rows = model.fit_transform(case.input(texts), y, unlabeled=more)
    assert len(rows) == 100
    assert "zebra" in model.vocabulary_
    assert "zebra" not in model.top_features(n=10**6)["feature"]
    assert_array_equal(
        model.fit_transform(case.input(texts), y, unlabeled=lambda: iter(more)), rows
    )
    with pytest.raises(ValueError, match="used it up"):
        model.fit(case.input(texts), y, unlabeled=iter([]))


def test_unlabeled_text_may_have_times():
    texts, y = keyed_texts(100, 2)
    model = make(DYNAMIC).fit(DYNAMIC.input(texts), y, unlabeled=[("w1 w2", 2010)])
    assert model.times_.tolist() == [2000, 2001, 2002, 2010]


@both_families
def test_stop_words_and_max_features_hold_for_rare_words(case):
    texts, y = keyed_texts(100, 2)
    terms = make(case, stop_words=["key0x1"]).fit(texts, y).top_features(n=10**6)
    assert "key0x2" in terms["feature"]
    assert "key0x1" not in " ".join(terms["feature"]).split()
    terms = make(case, max_features=5).fit(texts, y).top_features(n=10**6)
    assert (terms["kind"] == "word").sum() == 5


@every_embedding
def test_a_saved_model_holds_no_word_of_a_single_document(case, tmp_path):
    texts, y = two_topics()
    texts[0] = texts[1] = "zelda has leukaemia " + texts[0]
    model = case.make().fit(case.input(texts), y)
    skprior.save(model, tmp_path / "model")
    content = pickle.dumps(skprior.load(tmp_path / "model"))
    assert b"bright" in content
    assert b"zelda" not in content
    rows = model.transform(case.input(["leukaemia sun", "", "", "qqqqqqqqq sun"]))
    assert_array_equal(rows[0], rows[3])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_fit_of_many_classes(n_jobs):
    texts, y = keyed_texts(12_000, 3_000)
    model = make(DOCUMENTS, miner=None, window=0, max_iter=1, n_jobs=n_jobs)
    threads = set(threading.enumerate())
    with interrupted(after=1):
        model.fit(texts, y)
    assert set(threading.enumerate()) <= threads
    assert not hasattr(model, "vocabulary_")


def test_a_bootstrap_reads_the_named_column_of_a_model_that_had_labels():
    texts, y = two_topics()
    tables = [
        skprior.BootstrapEmbedding(make(STATIC, anchors=ANCHORS), 3)
        .fit(texts, labels)
        .document_intervals(texts[:5])
        for labels in (y, None)
    ]
    assert_equal(*tables)


class TestTargets:
    texts, y = keyed_texts(60, 3)

    @pytest.mark.parametrize(
        ("y", "n_columns"),
        [
            (y, 3),
            (y == 1, 1),
            (y / 2, 1),
            (np.arange(60) % 30, 30),
            (np.where(y, y, np.nan), 1),
            (sparse.csr_matrix(np.eye(3)[y]), 3),
            (np.eye(2)[y % 2], 2),
            (y * 0, 0),
            ([None] * 60, 0),
        ],
    )
    def test_forms(self, y, n_columns):
        model = make(DOCUMENTS)
        assert model.fit_transform(self.texts, y).shape[1] == WIDTH + n_columns
        assert len(model.get_feature_names_out()) == WIDTH + n_columns

    @both_families
    @pytest.mark.parametrize(
        ("y", "message"),
        [
            (None, "requires y"),
            (y[1:], "60"),
            (y * 0 + 7, "one class, 7"),
            (y * 0 + 0.5, "one value"),
            ([None] * 60, "no label"),
        ],
    )
    def test_supervised_true_needs_labels(self, case, y, message):
        with pytest.raises(ValueError, match=message):
            make(case, supervised=True).fit(self.texts, y)

    def test_a_y_that_cannot_be_read_can_be_ignored(self):
        y = np.random.default_rng(0).random((60, 2))
        with pytest.raises(ValueError, match="supervised=False"):
            make(STATIC).fit(self.texts, y)
        rows = make(STATIC, supervised=False).fit_transform(self.texts, y)
        assert rows.shape[1] == WIDTH

    @pytest.mark.parametrize("scale", [1e-12, 1e12])
    def test_numbers_keep_their_units(self, scale):
        texts, y = leaning_texts(100)
        expected = make(DOCUMENTS).fit_transform(texts, y + 0.5)[:, -1]
        found = make(DOCUMENTS).fit_transform(
            texts, scale * (y + 0.25) + 0.5 * (scale > 1)
        )
        assert_allclose(found[:, -1] / scale, expected - 0.25, atol=1e-4)


class Colour(str, enum.Enum):  # noqa: UP042
    BLUE, GREEN, RED = "b", "g", "r"


THREE = np.arange(30) % 3
LABELS = {
    "bins": pd.cut(THREE, 3),
    "two bins": pd.cut(THREE, 2),
    "periods": pd.Series(pd.period_range("2020", periods=3, freq="Y")[THREE]),
    "durations": pd.Series(pd.to_timedelta(THREE, "D")),
    "timestamps": pd.Series(pd.date_range("2020", periods=3, tz="UTC")[THREE]),
    "times": [datetime.time(n) for n in THREE],
    "decimals": [Decimal(int(n)) for n in THREE],
    "bytes": [b"class %d" % n for n in THREE],
    "uuids": [uuid.UUID(int=int(n)) for n in THREE],
    "enums": [list(Colour)[n] for n in THREE],
    "huge": [10 ** (20 * int(n)) for n in THREE],
}


@both_families
@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_whatever_fits_is_saved_and_answers_to_its_labels(case, y, tmp_path):
    texts, _ = two_topics(30)
    model = make(case).fit(texts, y)
    skprior.save(model, tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    assert len(loaded.classes_) == len(set(y))
    assert_array_equal(loaded.transform(texts), model.transform(texts))
    assert list(map(str, loaded.classes_)) == list(map(str, model.classes_))
    expected = model.top_features(model.classes_[-1])["weight"]
    for label in max(y), model.get_feature_names_out()[-1]:
        assert_equal(loaded.top_features(label)["weight"], expected)


def test_a_number_beyond_the_columns_range_is_refused():
    texts, y = two_topics(40)
    with pytest.raises(ValueError, match=r"y holds a number of size 1e\+300"):
        skprior.GlobalPVDBOW(4).fit(texts, np.append(y[1:] + 0.5, 1e300))

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skprior import CategoricalPriorEmbedding, Corpus

TEXTS = ["tax cuts", "fair wages", "more trees", "less tax"]
PARTIES = ["right", "left", "green", "right"]


def by_party():
    return CategoricalPriorEmbedding(
        2, category_column="party", min_count=1, max_iter=1
    )


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pd.Categorical,
                                       pl.Series, pa.array])  # fmt: skip
@pytest.mark.parametrize("values", [PARTIES, [10, 9, -2, 10], [True, False] * 2])
def test_labels_are_sorted_and_keep_their_type(container, values):
    corpus = Corpus.from_texts(TEXTS, categories=container(values))
    expected = np.array(values, np.int64 if type(values[0]) is int else None)
    np.testing.assert_array_equal(corpus.categories, expected, strict=True)


@pytest.mark.parametrize(
    "bad", [None, np.nan, pd.NA, " ", 0.5, np.inf, ["a", "b"], 3], ids=str
)
def test_a_missing_or_odd_category_is_named(bad):
    with pytest.raises((TypeError, ValueError), match="categories"):
        Corpus.from_texts(TEXTS[:2], categories=["a", bad])


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([Decimal("2"), Decimal("1.0")], [1, 2]),
        (pd.cut([1, 7], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
        (pd.Series(pd.period_range("2020", periods=2, freq="Q")), ["2020Q1", "2020Q2"]),
        ([datetime.date(2020, 1, 2)], ["2020-01-02"]),
        (np.array(["2020-01-02"], "M8[ns]"), ["2020-01-02"]),
        (pd.Series(pd.to_datetime(["2020-01-02"])), ["2020-01-02"]),
    ],
)
def test_decimals_bins_periods_and_dates_are_categories(values, labels, tmp_path):
    corpus = Corpus.from_texts(TEXTS[: len(labels)], categories=values)
    corpus.save(tmp_path / "saved")
    assert sorted(Corpus.load(tmp_path / "saved").categories.tolist()) == labels


@pytest.mark.parametrize("bad", [pd.NaT, np.datetime64("NaT"), Decimal("NaN")], ids=str)
def test_a_missing_date_or_decimal_is_no_category(bad):
    with pytest.raises(ValueError, match="missing in row 0"):
        Corpus.from_texts(TEXTS[:1], categories=[bad])


def test_a_mark_for_a_missing_category_is_refused():
    with pytest.raises(ValueError, match=r"'NA'.*missing"):
        Corpus.from_texts(TEXTS[:2], categories=["left", "NA"])


def test_categories_stay_with_their_documents(tmp_path):
    corpus = Corpus.from_texts(TEXTS, [1, 2, 3, 4], categories=PARTIES)
    saved = corpus.save(tmp_path / "saved")
    built = Corpus.from_texts(corpus, dir=tmp_path / "built")
    for whole in [corpus, saved, built, Corpus.from_texts(saved)]:
        part = whole[[3, 1]]
        for same in [part, part.to_memory(), pickle.loads(pickle.dumps(part))]:
            assert list(same) == [["less", "tax"], ["fair", "wages"]]
            assert same.categories.tolist() == ["right", "left"]
            assert same.times.tolist() == [4, 2]
    assert Corpus.from_texts(TEXTS).categories is None


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_categories_travel_inside_x(frame):
    X = frame({"party": PARTIES, "speech": TEXTS})
    corpus = Corpus.from_texts(X, category_column="party")
    assert Corpus.from_texts(X, categories="party").categories.tolist() == PARTIES
    for given in [X, zip(TEXTS, PARTIES, strict=True), corpus]:
        table = pd.DataFrame(by_party().fit(given).word_table()).query("count > 0")
        pairs = zip(TEXTS, PARTIES, strict=True)
        expected = {(word, party) for text, party in pairs for word in text.split()}
        assert set(zip(table["word"], table["category"], strict=True)) == expected


def test_categories_come_from_a_column_or_a_path(tmp_path):
    path = tmp_path / "speeches.csv"
    pd.DataFrame({"text": TEXTS, "party": PARTIES}).to_csv(path, index=False)
    for options in [{"category_column": "party"}, {"categories": PARTIES}]:
        assert Corpus.from_files(path, **options).categories.tolist() == PARTIES
    by_path = Corpus.from_files(path, categories=lambda file: file.stem)
    assert by_path.categories.tolist() == ["speeches"] * 4


def test_categories_that_are_lacking_or_given_twice_are_refused():
    with pytest.raises(ValueError, match="categories has 2 entries for 4"):
        Corpus.from_texts(TEXTS, categories=PARTIES[:2])
    with pytest.raises(ValueError, match="not both"):
        Corpus.from_texts(TEXTS, categories=PARTIES, category_column="party")
    with pytest.raises(ValueError, match="Row 0 has no category"):
        by_party().fit(TEXTS)
    with pytest.raises(ValueError, match="Corpus has no categories"):
        by_party().fit(Corpus.from_texts(TEXTS))

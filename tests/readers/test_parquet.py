"""A Parquet file gives what its data frame gives in memory."""

from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from skprior import Corpus
from skprior._corpus.access import times_of
from skprior.anchors import read_anchors

pq = pytest.importorskip("pyarrow.parquet")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NEWS = pd.DataFrame({"speech": ["one", "two", "three", "four"]})
ERAS = ["early", "unused", "middle", "late"]
TIMES = ["late", "middle", "early", "late"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.parquet"


@pytest.mark.parametrize(
    "times",
    [
        *(pd.period_range("2001-04", periods=4, freq=f) for f in "DWMQY"),
        pd.period_range("2001-04", periods=4, freq="Q-MAR"),
        pd.Categorical(TIMES, ERAS, ordered=True),
        pd.Categorical(["1990", "1950", "1990", "2000"], ordered=True),
        [Decimal(year) for year in (2001, 2002, 2003, 2004)],
        pd.RangeIndex(2010, 1990, -5),
    ],
)
@pytest.mark.parametrize("as_index", [False, True])
def test_times_in_a_column_or_the_index(path, times, as_index):
    frame = NEWS.assign(when=times)
    if as_index:
        frame = NEWS.set_axis(pd.Index(times, name="when"))
    frame.to_parquet(path, row_group_size=3)
    found = times_of(Corpus.from_files(path, time_column="when"))
    expected = times_of(Corpus.from_texts(NEWS, times=pd.Series(times)))
    assert_array_equal(found.values, expected.values)
    assert found.labels == expected.labels


def test_an_index_runs_on_through_batches(path):
    index = pd.RangeIndex(1000, 1600, name="year")
    pd.DataFrame({"text": "a"}, index).to_parquet(path)
    assert Corpus.from_files(path, time_column="year").times.tolist() == list(index)


def test_an_enum_from_polars_keeps_its_order(path):
    eras = pl.Series(TIMES, dtype=pl.Enum(ERAS))
    pl.DataFrame({"text": list("abcd"), "era": eras}).write_parquet(path)
    times = times_of(Corpus.from_files(path, time_column="era"))
    assert times.as_array().tolist() == TIMES
    assert times.values[2] < times.values[1] < times.values[0]


def test_an_order_that_is_lost_or_differs_is_refused(path):
    frame = NEWS.assign(era=pd.Categorical(TIMES, ERAS, ordered=True))
    frame.to_parquet(path, use_dictionary=False)
    with pytest.raises(ValueError, match="not a time that can be ordered"):
        Corpus.from_files(path, time_column="era")
    frame.to_parquet(path)
    frame["era"] = frame["era"].cat.reorder_categories(ERAS[::-1])
    frame.to_parquet(path.with_name("b.parquet"))
    with pytest.raises(ValueError, match=r"b\.parquet.*categories of 'era' differ"):
        Corpus.from_files(path.parent, time_column="era")


@pytest.mark.parametrize(
    "parties", [["a/b", "a/b", "c=d é", "07"], [3, -2, 3, 20], [True, False] * 2]
)
def test_partitions_are_columns(path, parties):
    frame = NEWS.assign(party=parties, year=[2001, 2002] * 2)
    frame.to_parquet(path, partition_cols=["party", "year"])
    for name in "_SUCCESS", "_metadata", "_common_metadata", "_committed_12":
        (path / name).touch()
    corpus = Corpus.from_files(path, category_column="party", time_column="year")
    found = zip(map("".join, corpus), corpus.categories, corpus.times, strict=True)
    assert set(found) == set(frame.itertuples(index=False, name=None))
    assert len(Corpus.from_files(path)) == 4


def test_a_null_partition_or_the_index_of_the_whole_is_no_value(path):
    frame = NEWS.assign(party=["a", None, "a", "b"]).rename_axis("row")
    frame.to_parquet(path, partition_cols=["party"])
    with pytest.raises(ValueError, match="has no category"):
        Corpus.from_files(path, category_column="party")
    with pytest.raises(ValueError, match="no field 'row'"):
        Corpus.from_files(path, time_column="row")


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"pole": ["pos", "neg"], "words": [["fine", "o'k"], ["a, b"]]}),
        pd.DataFrame({"positive": [["fine", "o'k"]], "negative": [["a, b"]]}),
        pd.DataFrame({"score": [2, 1, -1]}, ["fine", "o'k", "a, b"]),
        pd.DataFrame({"w": ["fine", "o'k", "a, b"], "v": [2, 1, -1]}, [7, 2, 3]),
        pd.DataFrame({"word": [b"fine", b"o'k", b"a, b"], "score": [2, 1, -1]}),
    ],
)
def test_lexicons(path, frame):
    frame.to_parquet(path)
    poles = {"positive": ["fine", "o'k"], "negative": ["a, b"]}
    assert read_anchors(path) == {"a": poles}


def test_parts_may_differ_in_ordered_categories_that_are_years(tmp_path):
    for name, years in {"a": ["2001", "2002"], "b": ["2003", "2004"]}.items():
        part = {"text": ["x", "y"], "year": pd.Categorical(years, ordered=True)}
        pd.DataFrame(part).to_parquet(tmp_path / f"{name}.parquet")
    corpus = Corpus.from_files(tmp_path, time_column="year")
    assert corpus.times.tolist() == [2001, 2002, 2003, 2004]


def test_one_column_gives_both_times_and_categories(tmp_path):
    path = tmp_path / "a.parquet"
    pd.DataFrame({"text": ["x", "y"], "year": [2001, 2002]}).to_parquet(path)
    corpus = Corpus.from_files(path, time_column="year", category_column="year")
    assert corpus.times.tolist() == corpus.categories.tolist() == [2001, 2002]

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from skprior import DynamicPriorEmbedding
from skprior._text.times import parse_times

DAYS = np.array(["2001-04-01", "1999-12-01"], "datetime64[D]")


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.astype("datetime64[ns]"),
        DAYS.astype("datetime64[M]"),
        DAYS.tolist(),
        ["2001-04-01", " 1999-12 "],
        ["2001/04/01", "1999/12/01 00:00"],
        ["2001-04-01T02:00+02:00", "1999-12-01T00:00Z"],
        pd.Series(DAYS),
        pd.DatetimeIndex(DAYS, tz="UTC").tz_convert("Asia/Tokyo"),
        pd.PeriodIndex(["2001-04", "1999-12"], freq="M"),
        pl.Series(DAYS),
    ],
    ids=lambda times: type(times).__name__,
)
def test_ways_of_writing_a_date_agree(times):
    assert_array_equal(parse_times(times).values, DAYS, strict=True)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["10", "9", "-44"], [10, 9, -44]),
        (np.array([2001, 1999], np.uint16), [2001, 1999]),
        ([1854020000123456789, 1], [1854020000123456789, 1]),
        (["1.5", "1.7e+09", 3], [1.5, 1.7e9, 3.0]),
        (pd.Categorical([2000, 1990], ordered=True), [2000, 1990]),
    ],
)
def test_numbers_stay_numbers(times, expected):
    values = parse_times(times).values
    assert values.tolist() == expected
    assert values.dtype == (np.int64 if type(expected[0]) is int else np.float64)


def test_the_time_of_day_is_kept():
    moment = datetime.datetime(1500, 1, 1, 10, 30)
    assert parse_times([moment, "1500-01-01 10:30"]).values.tolist() == [moment] * 2


@pytest.mark.parametrize(
    "times",
    [
        pd.Series(pd.Categorical(["late", "early"], ["early", "mid", "late"], True)),
        pl.Series(["late", "early"], dtype=pl.Enum(["early", "mid", "late"])),
    ],
)
def test_ordered_categories_give_their_ranks(times):
    parsed = parse_times(times)
    assert parsed.values.tolist() == [2, 0]
    assert parsed.select([1]).as_array().tolist() == ["early"]
    with pytest.raises(ValueError, match="row 1 is 'never'"):
        parse_times(["mid", "never"], parsed.labels)


@pytest.mark.parametrize("first", [2000, "2000-01-01"])
@pytest.mark.parametrize(
    "bad",
    [
        *[None, np.nan, np.inf, pd.NA, pd.NaT, np.datetime64("NaT", "D"), True, [1]],
        *["", "03/04/2001", "2001-13-01", "spring", "1,991", "1e+999"],
    ],
    ids=repr,
)
def test_a_missing_or_ambiguous_time_is_named(first, bad):
    with pytest.raises(ValueError, match="row 1"):
        parse_times([first, bad])


@pytest.mark.parametrize(
    "times", [{0: 1990, 1: 1991}, {1990, 1991}, pd.DataFrame([[1990, 1991]])]
)
def test_containers_that_give_keys_or_have_no_order_are_refused(times):
    with pytest.raises(TypeError, match="one time for each"):
        parse_times(times)


def test_numbers_and_dates_do_not_mix_and_one_time_is_no_list():
    with pytest.raises(ValueError, match=r"row 2 .*throughout"):
        parse_times([1, 2, "2001-01-01"])
    with pytest.raises(TypeError, match="one time for each"):
        parse_times("2001")


def test_arrow_times_and_ordered_dictionaries_are_read():
    days = [datetime.date(2001, 4, 3), datetime.date(1999, 1, 1)]
    assert parse_times(pa.array(days)).values.tolist() == days
    assert parse_times(pa.chunked_array([[3], [1]])).values.tolist() == [3, 1]
    eras = pa.DictionaryArray.from_arrays([1, 0], ["old", "new"], ordered=True)
    times = parse_times(eras)
    assert (times.values.tolist(), times.labels) == ([1, 0], ["old", "new"])


def fit_slices(times, **options):
    model = DynamicPriorEmbedding(2, min_count=1, max_iter=1, random_state=0, **options)
    return model.fit([("a b", time) for time in times])


@pytest.mark.parametrize("code", ["%Y%m", "%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "ms"])
@pytest.mark.parametrize("kind", [str, int, float])
def test_coded_dates_give_the_slices_of_the_dates(code, kind):
    days = pd.to_datetime(["2011-11-01", "2011-12-01", "2012-01-01", "2012-09-01"])
    codes = days.as_unit("ms").astype("int64") if code == "ms" else days.strftime(code)
    codes = list(map(kind, codes))
    found, wanted = (fit_slices(times, time_bins=3) for times in (codes, days))
    np.testing.assert_array_equal(found.times_, wanted.times_)
    np.testing.assert_array_equal(found.slice_counts_, wanted.slice_counts_)
    np.testing.assert_array_equal(
        found.transform([("a", codes[-1])]), wanted.transform([("a", days[-1])])
    )
    assert len(fit_slices(codes, time_bins=codes[::3]).times_) == 1


@pytest.mark.parametrize(
    ("times", "doubt"),
    [
        ([40544, 41153.5], "serials"),
        ([20110101, 20110231], "YYYYMMDD, but not all"),
        ([201101, 201152], "YYYYMM, but not all"),
    ],
)
def test_numbers_that_may_be_dates_are_refused(times, doubt):
    with pytest.raises(ValueError, match=f"{doubt}.*subtract the smallest"):
        fit_slices(times)
    shifted = [time - min(times) for time in times]
    assert fit_slices(shifted).times_.tolist() == shifted

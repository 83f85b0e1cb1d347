import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skprior.stats import validate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RANDOM = np.random.default_rng(0)
PAPER = RANDOM.choice(["Post", "Sun", "Times"], 300)
TRUTH = RANDOM.normal(size=300)
SCORE = TRUTH + (PAPER == "Sun") + RANDOM.normal(0, 0.5, 300)
HUMAN = np.where(np.arange(300) < 200, TRUTH, np.nan)
DATA = {"score": SCORE, "human": HUMAN, "paper": PAPER, "author": np.arange(300) % 25}


def test_the_interval_is_the_jackknifes_over_groups():
    table = validate(SCORE, HUMAN, groups=DATA["author"], confidence=0.9)
    pairs, authors = np.array([SCORE, HUMAN])[:, :200], DATA["author"][:200]
    r = np.corrcoef(pairs)[0, 1]
    z = np.arctanh([np.corrcoef(pairs[:, authors != a])[0, 1] for a in range(25)])
    ends = stats.t.interval(0.9, 24, np.arctanh(r), np.sqrt(24 * z.var()))
    assert list(table) == ["n", "correlation", "low", "high"]
    assert_allclose(pd.DataFrame(table).iloc[0], [200, r, *np.tanh(ends)])


def test_copies_of_a_row_add_nothing_within_their_group():
    copies = np.arange(50).repeat(4)
    found = validate(SCORE[copies], TRUTH[copies], groups=copies)
    expected = validate(SCORE[:50], TRUTH[:50])
    for column in "correlation", "low", "high":
        assert_allclose(found[column], expected[column])
    assert_allclose(validate(SCORE * 1e200, SCORE * -1e-200)["correlation"], -1)


def test_errors_by_category_are_those_around_one_line():
    table = validate(SCORE, HUMAN, by=PAPER)
    frame = pd.DataFrame(DATA)[:200]
    line = np.polyfit(frame["score"], frame["human"], 1)
    errors = (np.polyval(line, frame["score"]) - frame["human"]).groupby(frame["paper"])
    assert table["by"].tolist() == ["Post", "Sun", "Times"]
    assert_allclose(table["n"], errors.size())
    assert_allclose(table["error"], errors.mean())
    assert table["error_low"][1] > 0 > table["error_high"][0]
    sun = frame[frame["paper"] == "Sun"]
    assert_allclose(table["correlation"][1], sun["score"].corr(sun["human"]))
    assert_allclose(validate(5 - 9 * SCORE, HUMAN, by=PAPER)["error"], table["error"])


def test_a_fair_score_is_accused_as_often_as_chance_has_it():
    random, pvalues = np.random.default_rng(0), []
    side = np.arange(60) < 15
    for _ in range(200):
        score = random.normal(size=60) + side
        table = validate(score, score + random.normal(size=60), by=side)
        pvalues.append(table["error_pvalue"][1])
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


def test_columns_may_be_named():
    expected = pd.DataFrame(validate(SCORE, HUMAN, by=PAPER, groups=DATA["author"]))
    names = {"by": "paper", "groups": "author"}
    for table in [
        validate("score", "human", data=DATA, **names),
        validate(SCORE[:, None], "human", data=pl.DataFrame(DATA), **names),
        validate(pd.DataFrame(DATA), "human", **names),
        validate(
            iter(SCORE),
            [*TRUTH[:200], *[None, pd.NA] * 50],
            by=PAPER,
            groups=DATA["author"],
        ),
    ]:
        pd.testing.assert_frame_equal(pd.DataFrame(table), expected)


def test_categories_with_too_few_coded_rows_keep_their_row():
    by = np.array(["one", *["many"] * 199, *["none"] * 100])
    # The errors add to 0, so that of the many mirrors the lone row's.
    with pytest.warns(UserWarning, match="No interval for 'many', 'none', 'one'"):
        table = validate(SCORE, HUMAN, by=by)
    assert table["n"].tolist() == [199, 0, 1]
    assert np.isnan(table["error"]).tolist() == [False, True, False]
    assert np.isnan(table["error_low"]).all()


def test_groups_that_are_the_categories_are_named_as_the_cause():
    with pytest.warns(UserWarning, match="each value of by is a single group"):
        table = validate(SCORE, HUMAN, by=PAPER, groups=PAPER)
    assert np.isnan([table["low"], table["error_low"]]).all()


def test_one_coded_group_in_each_category_asks_for_more_codes():
    groups = np.char.add(PAPER, np.where(np.isnan(HUMAN), " later", ""))
    with pytest.warns(UserWarning, match="3 independent groups.*Code more rows"):
        validate(SCORE, HUMAN, by=PAPER, groups=groups)


def test_a_category_of_one_group_leaves_the_others_their_intervals():
    is_blog = np.arange(300) < 12
    by, groups = np.where(is_blog, "Blog", PAPER), np.arange(300) * ~is_blog
    with pytest.warns(UserWarning, match="No interval for 'Blog':"):
        table = validate(SCORE, HUMAN, by=by, groups=groups)
    assert np.isnan(table["error_low"]).tolist() == [True, False, False, False]
    assert_allclose(
        table["error_low"][1:],
        validate(SCORE, HUMAN, by=by)["error_low"][1:],
        atol=0.04,
    )


def test_a_stray_mark_among_the_ratings_is_the_one_named():
    with pytest.raises(ValueError, match="'n/a' in row 2"):
        validate([1, 2, 3, 4], ["1", None, "n/a", "2"])


def test_one_category_has_no_error_of_its_own():
    table = validate(SCORE, HUMAN, by=["all"] * 300)
    assert table["error"] == 0
    assert np.isnan(table["error_pvalue"])


def test_a_constant_score_has_no_correlation():
    with pytest.warns(UserWarning, match="both vary"):
        table = validate(np.full(300, 0.1), HUMAN, by=PAPER)
    assert np.isnan(table["correlation"]).all()
    means = pd.Series(HUMAN).groupby(PAPER).mean()
    assert_allclose(table["error"], np.nanmean(HUMAN) - means)


@pytest.mark.parametrize(
    ("scores", "coded", "message"),
    [
        ([1, None, 3, 4], [1, 2, 3, 4], "score of a coded row is missing in row 1"),
        ([1, 2, 3, 4], [1, 2, None, None], "too few coded rows: 2"),
        ([1, 2, 3, 4], [1, 2, 3], "3 entries for 4 rows"),
        ([1, 2, 3], ["yes", "no", "no"], "'yes' in row 0"),
        (np.zeros((3, 2)), [1, 2, 3], "Choose one column"),
        (SCORE, "human", "no data frame"),
        ({"a": SCORE, "human": HUMAN}, "human", "'score' must name one column"),
    ],
)
def test_bad_input(scores, coded, message):
    with pytest.raises(ValueError, match=message):
        validate(scores, coded)


def test_too_many_categories_are_refused():
    values = np.arange(3001.0)
    with pytest.raises(ValueError, match=r"3,001 terms.*Merge the values of by"):
        validate(values, values, by=values)


def test_several_columns_make_one_category():
    table = validate(DATA | {"late": np.arange(300) % 2}, "human", by=["paper", "late"])
    assert table["by"].tolist()[:3] == [("Post", 0), ("Post", 1), ("Sun", 0)]
    assert table["n"][1] == np.sum(PAPER[1:200:2] == "Post")

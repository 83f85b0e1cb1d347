import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skprior.stats import regress

pytest.importorskip("formulaic")
smf = pytest.importorskip("statsmodels.formula.api")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FORMULA = "score ~ paper * x + C(month)"
COLUMNS = ["term", "estimate", "std", "low", "high", "pvalue"]


def study(n_rows=600, n_coded=150, noise=0.6, seed=0):
    """The Sun is 0.5 warmer, and the score flatters the Times."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "paper": random.choice(["Post", "Sun", "Times"], n_rows),
            "month": random.integers(1, 4, n_rows),
            "x": random.exponential(size=n_rows),
            "author": random.integers(40, size=n_rows),
        }
    )
    habits = random.normal(0, 0.4, 40)[frame["author"]]
    frame["truth"] = (
        0.5 * (frame["paper"] == "Sun") + habits + random.normal(size=n_rows)
    )
    error = (frame["paper"] == "Times") + random.normal(0, noise, n_rows)
    frame["score"] = frame["truth"] + error
    frame["human"] = frame["truth"].where(frame.index < n_coded)
    return frame


FRAME = study()


def assert_same(found, expected, columns=COLUMNS[1:]):
    for column in columns:
        assert_allclose(found[column], expected[column], rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize("groups", [None, "author"])
@pytest.mark.parametrize("formula", [FORMULA, "score ~ 1", "score ~ 0 + paper + x"])
def test_equals_statsmodels(formula, groups):
    table = regress(formula, FRAME, groups=groups)
    options = {"cov_type": "HC1"}
    if groups:
        options = {"cov_type": "cluster", "cov_kwds": {"groups": FRAME[groups]}}
    fit = smf.ols(formula, FRAME).fit(**options, use_t=True)
    assert list(table) == COLUMNS
    assert table["term"][0] == fit.params.index[0]
    assert_allclose(table["estimate"], fit.params[table["term"]], rtol=1e-10)
    assert_allclose(table["std"], fit.bse[table["term"]], rtol=1e-10)
    widths = (table["high"] - table["low"]) / np.ptp(
        fit.conf_int().loc[table["term"]].to_numpy(), axis=1
    )
    assert ((widths > 1 - 1e-9) & (widths < 1.15)).all()


def test_a_mean_has_students_interval():
    values = FRAME["score"].to_numpy()[:7]
    table = regress("y ~ 1", {"y": values}, confidence=0.8)
    test = stats.ttest_1samp(values, 0)
    assert_allclose([*table["low"], *table["high"]], test.confidence_interval(0.8))
    assert_allclose(table["pvalue"], test.pvalue)


def test_few_equal_groups_give_the_t_test_of_their_means():
    frame = FRAME[:120].assign(author=np.arange(120) % 6, side=np.arange(120) % 2)
    table = regress("score ~ side", frame, groups="author")
    means = frame.groupby("author")["score"].mean()
    test = stats.ttest_ind(means[1::2], means[::2])
    assert_allclose([table["low"][1], table["high"][1]], test.confidence_interval())


def test_badly_scaled_terms_keep_their_digits():
    year = np.arange(1990.0, 2020).repeat(3)
    score = (
        2 + 0.5 * (year - 2000) + 0.25 * (year - 2000) ** 2 + np.tile([-1, 0, 1], 30)
    )
    table = regress("score ~ year + I(year^2)", {"score": score, "year": year})
    assert_allclose(table["estimate"], [999_002, -999.5, 0.25], rtol=1e-9)


def test_a_term_that_rests_on_one_unit_has_no_interval():
    frame = FRAME.assign(first=FRAME.index == 0, own=FRAME["author"] == 0)
    with pytest.warns(UserWarning, match="'first': each rests on a single row"):
        table = regress("score ~ first + x", frame)
    assert np.isnan(table["low"]).tolist() == [False, True, False]
    with pytest.warns(UserWarning, match="'own': each rests on a single group"):
        table = regress("score ~ own + x", frame, groups="author")
    assert np.isnan(table["pvalue"]).tolist() == [False, True, False]


def test_groups_that_are_what_is_compared_leave_no_interval():
    with pytest.warns(UserWarning, match="pass smaller groups"):
        table = regress("score ~ paper", FRAME, groups="paper")
    assert np.isnan(table["low"]).all()


def test_fixed_effects_for_the_groups_leave_the_other_terms_whole():
    with pytest.warns(UserWarning, match="single group"):
        table = regress("score ~ x + C(author)", FRAME, groups="author")
    fit = smf.ols("score ~ x + C(author)", FRAME).fit(
        cov_type="cluster", cov_kwds={"groups": FRAME["author"]}
    )
    assert table["term"][~np.isnan(table["std"])].tolist() == ["x"]
    assert_allclose(table["std"][1], fit.bse["x"])


@pytest.mark.parametrize(
    "options",
    [{}, {"coded": "human"}, {"coded": "human", "probability": "chance"}],
    ids=["plain", "coded", "weighted"],
)
def test_a_level_of_one_group_has_no_interval_whatever_the_covariates(options):
    # Most of the level's error is that of the slope, which the other groups do show.
    is_own = FRAME["author"] < 8
    frame = FRAME.assign(
        own=is_own,
        unit=FRAME["author"].mask(is_own, 0),
        x=FRAME["x"] + 20 * is_own,
        chance=0.2 + 0.05 * (FRAME["month"] == 1),
    )
    with pytest.warns(UserWarning, match="'own': each rests on a single"):
        table = regress("score ~ own + x", frame, groups="unit", **options)
    assert np.isnan(table["low"]).tolist() == [False, True, False]


@pytest.mark.parametrize("shift", [0, 20])
@pytest.mark.parametrize("n_treated", [1, 10])
def test_a_change_in_one_treated_group_has_no_interval(n_treated, shift):
    treated = (FRAME["author"] < n_treated) & (FRAME["month"] > 1)
    frame = FRAME.assign(treated=1.0 * treated, x=FRAME["x"] + shift * treated)
    with pytest.warns(UserWarning, match="each rests on a single group"):
        table = regress(
            "score ~ treated + x + C(month) + C(author)", frame, groups="author"
        )
    lows = dict(zip(table["term"], table["low"], strict=True))
    assert np.isnan(lows["treated"]) == (n_treated == 1)
    assert np.isfinite([lows["x"], lows["C(month)[T.2]"]]).all()


@pytest.mark.parametrize("outcome", ["score", "I(3 * score)"])
def test_replicates_add_the_variance_of_their_coefficients(outcome):
    shifts = np.random.default_rng(0).normal(0, 0.3, 20)
    replicates = FRAME["score"].to_numpy() + np.outer(shifts, FRAME["paper"] == "Sun")
    plain = regress(f"{outcome} ~ paper", FRAME)
    table = regress(f"{outcome} ~ paper", FRAME, replicates=replicates)
    added = shifts.var(ddof=1) * (1 if outcome == "score" else 9)
    assert_allclose(table["estimate"], plain["estimate"])
    assert_allclose(table["std"] ** 2, plain["std"] ** 2 + [0, added, 0])
    quantile = (table["high"] - table["estimate"])[1] / table["std"][1]
    assert stats.t.ppf(0.975, 30) < quantile < stats.t.ppf(0.975, 19)


def test_replicates_are_not_counted_twice_with_a_coded_sample():
    replicates = np.random.default_rng(0).normal(size=(5, len(FRAME)))
    with pytest.warns(UserWarning, match="replicates are not used"):
        table = regress(FORMULA, FRAME, coded="human", replicates=replicates)
    assert_same(table, regress(FORMULA, FRAME, coded="human"))


def test_a_coded_sample_removes_the_scores_bias_and_reports_the_gain():
    frame = study(30_000, 3000)
    plain, table = (regress("score ~ paper", frame, coded=c) for c in (None, "human"))
    alone = regress("human ~ paper", frame[:3000])
    assert plain["low"][2] > 0.8
    assert table["low"][2] < 0 < table["high"][2]
    assert table["low"][1] < 0.5 < table["high"][1]
    assert list(table) == [*COLUMNS, "n_coded", "n_effective"]
    assert table["n_coded"].tolist() == [3000] * 3
    assert_allclose(
        table["n_effective"], 3000 * (alone["std"] / table["std"]) ** 2, 0.01
    )
    # With r squared of .76 and a tenth coded, the variance falls to .24 + .076.
    assert_allclose(table["n_effective"], 3000 / 0.316, rtol=0.1)


def test_the_corrected_mean_is_the_regression_estimator():
    coded = FRAME[:150]
    line = stats.linregress(coded["score"], coded["human"])
    table = regress("score ~ 1", FRAME, coded="human")
    assert_allclose(
        table["estimate"], line.intercept + line.slope * FRAME["score"].mean()
    )


@pytest.mark.parametrize(
    "score", ["I(1000 * score + 5)", "I(-score)", "I(score + 3 * x * (paper == 'Sun'))"]
)
def test_the_scores_scale_direction_and_bias_do_not_matter(score):
    table = regress(FORMULA.replace("score", score), FRAME, coded="human")
    assert_same(table, regress(FORMULA, FRAME, coded="human"))


def test_the_reference_level_and_the_order_of_rows_do_not_matter():
    options = {"coded": "human", "groups": "author"}
    table = regress("score ~ paper", FRAME, **options)
    shuffled = FRAME.sample(frac=1, random_state=0)
    other = regress("score ~ relevel(paper, ref='Sun')", shuffled, **options)
    assert_allclose(other["estimate"][1], -table["estimate"][1])
    assert_allclose(other["std"][1], table["std"][1])


@pytest.mark.parametrize("groups", [None, "author"])
def test_without_anything_to_gain_the_result_is_that_of_the_coded_rows(groups):
    table = regress(FORMULA, FRAME, coded="truth", groups=groups)
    assert_same(table, regress(FORMULA.replace("score", "truth"), FRAME, groups=groups))
    alone = regress("human ~ paper", FRAME[:150], groups=groups)
    for score in 1.0, FRAME["paper"] == "Sun":
        frame = FRAME.assign(score=score)
        table = regress("score ~ paper", frame, coded="human", groups=groups)
        assert_same(table, alone)
        assert table["n_effective"].tolist() == [150] * 3


@pytest.mark.parametrize(
    "pasted",
    [FRAME["human"], FRAME["human"].round(2) / 5 + 1, FRAME["human"][:40]],
    ids=["all", "rescaled", "some"],
)
def test_codes_pasted_into_the_score_leave_the_coded_rows_alone(pasted):
    frame = FRAME.assign(score=pasted.combine_first(FRAME["score"]))
    with pytest.warns(UserWarning, match="as if pasted"):
        table = regress("score ~ paper", frame, coded="human")
    assert_same(table, regress("human ~ paper", FRAME[:150]))


def test_a_score_that_was_fitted_to_the_codes_is_left_out():
    weak = 0.3 * study(noise=1.5)["score"]
    frame = FRAME.assign(score=(0.8 * FRAME["human"] + 0.2 * weak).fillna(weak))
    table = regress("score ~ paper", frame, coded="human")
    assert_same(table, regress("human ~ paper", FRAME[:150]))


def test_ratings_of_a_covariate_are_refused_unless_the_outcome_is_named():
    noise = np.random.default_rng(1).normal(0, 3, 600)
    frame = FRAME.assign(vote=FRAME["truth"] + noise, tone=FRAME["score"])
    for name in "score", "tone", "scale(tone)", "poly(tone, 2)", "C(tone // 1)":
        with pytest.raises(ValueError, match="only the outcome, left of ~"):
            regress(f"vote ~ x + {name}", frame, coded="human")
    with pytest.raises(ValueError, match="rate 'tone'"):
        regress("vote ~ tone", frame, coded={"tone": "human"})
    expected = regress("score ~ tone", frame.assign(score=frame["vote"]), coded="human")
    assert_same(regress("vote ~ tone", frame, coded={"vote": "human"}), expected)
    assert_same(
        regress("tone ~ paper + x", frame, coded="human"),
        regress("score ~ paper + x", frame, coded="human"),
    )


def test_a_covariate_that_agrees_nearly_as_well_as_the_outcome_is_doubted():
    truth, noise, *errors = np.random.default_rng(2).normal(size=(4, 2000))
    human = np.where(np.arange(2000) < 300, truth, np.nan)
    data = {"vote": truth + errors[0], "tone": truth + 1.2 * errors[1]}
    with pytest.raises(ValueError, match="rate 'tone'"):
        regress("vote ~ tone", data, coded=human)
    regress("vote ~ credit_score", data | {"credit_score": noise}, coded=human)


def test_probabilities_near_1_are_not_taken_for_pasted_codes():
    truth, noise = np.random.default_rng(2).normal(size=(2, 2000))
    data = {"score": 1 / (1 + np.exp(-40 * (truth + 0.3 * noise)))}
    human = np.where(np.arange(2000) < 300, truth > 0, np.nan)
    assert regress("score ~ 1", data, coded=human)["n_effective"] > 500


def test_a_sample_may_be_stratified_by_the_terms():
    frame = study(6000)
    is_drawn = frame.index < np.where(frame["paper"] == "Times", 3000, 200)
    table = regress("score ~ paper", frame, coded=frame["truth"].where(is_drawn))
    assert table["low"][2] < 0 < table["high"][2]


@pytest.mark.parametrize("coded", [None, "human"])
@pytest.mark.parametrize("size", [1e-150, 1e150])
def test_units_change_no_pvalue(size, coded):
    frame = FRAME.assign(**{c: FRAME[c] * size for c in ("score", "human", "x")})
    table, expected = (regress("score ~ x", f, coded=coded) for f in (frame, FRAME))
    assert_allclose(table["pvalue"], expected["pvalue"])
    assert_allclose(table["high"], expected["high"] * [size, 1])


def test_rounding_error_is_no_finding():
    for value in 0.1, 0.7, 3.3:
        frame = FRAME.assign(score=value * (FRAME["paper"] == "Sun"))
        pvalues = regress("score ~ paper + x", frame)["pvalue"]
        assert (pvalues < 0.99).tolist() == [False, True, False, False]


@pytest.mark.parametrize("n_rows", [10, 33, 100])
def test_intervals_for_a_rare_code_cover_at_any_share(n_rows):
    counts, shares = np.arange(n_rows // 2), np.linspace(0.005, 0.2, 40)
    side = np.arange(n_rows + 100) >= n_rows
    others = np.arange(100) < 20
    tables = [
        regress(
            "y ~ 0 + side", {"y": [*(np.arange(n_rows) < k), *others], "side": side}
        )
        for k in counts
    ]
    low, high = (np.array([[t[end][0]] for t in tables]) for end in ("low", "high"))
    chances = stats.binom.pmf(counts[:, None], n_rows, shares)
    coverage = (chances * ((low <= shares) & (shares <= high))).sum(axis=0)
    assert coverage.min() > 0.91
    assert 0.94 < coverage.mean() < 0.995


def test_held_out_means_do_not_pass_for_a_perfect_score():
    human = FRAME["human"]
    score = ((human.sum() - human) / (human.count() - 1)).fillna(human.mean())
    table = regress("score ~ 1", FRAME.assign(score=score), coded="human")
    assert_same(table, regress("human ~ 1", FRAME[:150]))


def test_probabilities_weigh_the_coded_rows():
    chance = np.where(FRAME["x"] > 1, 0.5, 0.1)
    frame = FRAME.assign(score=0.0, chance=np.where(FRAME.index < 150, chance, np.nan))
    table = regress("score ~ paper", frame, coded="human", probability="chance")
    fit = smf.wls("human ~ paper", frame[:150], weights=1 / chance[:150]).fit(
        cov_type="HC1"
    )
    assert_same(table, {"estimate": fit.params, "std": fit.bse}, ["estimate", "std"])
    assert_same(
        regress(FORMULA, FRAME, coded="human", probability=0.25),
        regress(FORMULA, FRAME, coded="human"),
    )


def test_a_sample_that_was_drawn_by_score_needs_its_probabilities():
    frame = study(4000)
    chance = np.where(frame["score"] > 1, 0.4, 0.04)
    human = frame["truth"].where(np.random.default_rng(0).random(4000) < chance)
    with pytest.raises(ValueError, match="score higher than a random sample"):
        regress("score ~ 1", frame, coded=human)
    table = regress("score ~ 1", frame, coded=human, probability=chance)
    assert table["low"] < frame["truth"].mean() < table["high"]
    with pytest.raises(ValueError, match="rows, but data has 4,000"):
        regress("score ~ 1", frame, coded=human, probability=chance / 100)


def with_row(value, row, others=0.25):
    return np.where(FRAME.index == row, value, others)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coded": FRAME["human"][:4].reindex(FRAME.index)}, "few coded rows|no coded"),
        (
            {"coded": FRAME["human"].where(FRAME["paper"] != "Post")},
            "'paper' is 'Post'",
        ),
        ({"coded": FRAME["human"] * np.nan}, "missing in every row"),
        ({"coded": FRAME["human"] * 0}, "have the value -?0"),
        ({"coded": FRAME["human"].dropna()}, "150 entries for 600 rows.*NaN"),
        ({"coded": FRAME["human"].sort_values()}, "another order"),
        ({"coded": with_row(np.inf, 3)}, "infinite in row 3"),
        ({"coded": "paper"}, "numbers or booleans, but has '.*' in row 0"),
        ({"coded": "humans"}, "must name one column"),
        ({"probability": 0.5}, "needs coded"),
        ({"coded": "human", "probability": with_row(4, 7)}, "is 4 in row 7"),
        ({"coded": "human", "probability": with_row(-1, 7)}, "is -1 in row 7"),
        ({"coded": "human", "probability": with_row(0, 7)}, "is 0 in row 7"),
        ({"coded": "human", "probability": with_row(0, 500)}, "is 0 in row 500"),
        ({"coded": "human", "probability": with_row(1, 500)}, "is 1 in row 500"),
        ({"coded": "human", "probability": with_row(np.nan, 7)}, "is nan in row 7"),
        ({"coded": FRAME["human"].fillna(-99)}, "coded holds -99"),
        ({"groups": ["author", "month"]}, "one-way"),
        ({"groups": [1] * 600}, "All rows are in one of the groups"),
        ({"coded": "human", "groups": FRAME.index // 200}, "All coded rows are in one"),
        ({"groups": with_row(np.nan, 9)}, "row 9"),
        ({"replicates": np.zeros((600, 5))}, r"shape \(n_resamples, 600\)"),
        ({"replicates": np.zeros((1, 600))}, "at least 2"),
        ({"replicates": [with_row(np.nan, 2)] * 3}, "row 2"),
        ({"confidence": 95}, "below 1"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        regress(FORMULA, FRAME, **options)


def test_terms_that_cannot_be_told_apart_are_named():
    frame = FRAME.assign(twice=2 * FRAME["x"] + 1, late=1.0 * (FRAME.index > 300))
    with pytest.raises(
        ValueError, match="'twice' is collinear with 'Intercept', 'x' in"
    ):
        regress("score ~ x + paper + twice", frame)
    with pytest.raises(ValueError, match="'late' is the same in all coded rows"):
        regress("score ~ late", frame, coded="human")
    with pytest.raises(ValueError, match="'year' is the same in all rows"):
        regress("score ~ 0 + paper + year", frame.assign(year=2016))
    with pytest.raises(ValueError, match="too few rows: 2 for 2 terms"):
        regress("score ~ x", frame[:2])
    with pytest.raises(ValueError, match="too few coded rows: 2 for 2 terms"):
        regress("score ~ x", frame, coded=frame["human"].where(frame.index < 2))


def test_the_ratings_do_not_belong_in_the_formula():
    with pytest.raises(ValueError, match="Put the score there"):
        regress("human ~ paper", FRAME, coded="human")


def test_a_category_whose_ratings_are_all_alike_keeps_an_interval():
    frame = FRAME.assign(
        rare=FRAME.index < 4, y=FRAME["truth"].mask(FRAME.index < 4, 1)
    )
    table = regress("y ~ 0 + rare", frame)
    # As if a fifth row had a typical residual.
    reach = stats.t.ppf(0.975, 3) * frame["y"].std() / np.sqrt(4 * 5)
    assert table["high"][1] == pytest.approx(1 + reach, rel=0.02)


def test_a_weak_score_gives_the_same_contrasts_under_any_reference_level():
    n_used = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        papers = np.append(np.repeat(list("abc"), 4), rng.choice(list("de"), 988))
        rating = rng.normal(size=1000)
        data = pd.DataFrame({"paper": papers, "human": rating})
        data["score"] = 0.2 * rating + rng.normal(size=1000)
        data.loc[150:, "human"] = np.nan
        data.loc[150:249, "paper"] = rng.choice(list("abc"), 100)
        from_a, from_d = (
            regress(f"score ~ relevel(paper, ref='{level}')", data, coded="human")
            for level in "ad"
        )
        assert from_a["estimate"][3] == pytest.approx(-from_d["estimate"][1])
        n_used += bool(np.ptp(from_a["n_effective"]))
    assert 0 < n_used < 20  # The score is now of use, now not.

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprior.plot import CoefficientDisplay, ValidationDisplay
from skprior.stats import validate

TABLE = {
    "term": np.array(["Intercept", "paper[T.Sun]", "paper[T.$x$]", "age"]),
    "estimate": np.array([9.0, 1.0, -2.0, 0.5]),
    "low": np.array([8.0, 0.5, np.nan, 0.25]),
    "high": np.array([10.0, 1.5, np.nan, 0.75]),
}
RANDOM = np.random.default_rng(0)
PAPER = np.array(["_Sun", "$\\no$\x00"] * 50)
HUMAN = np.append(RANDOM.integers(3, size=80), [np.nan] * 20)
SCORE = np.nan_to_num(HUMAN) + (PAPER == "_Sun") + RANDOM.normal(size=100)


def legend(display):
    file = io.BytesIO()
    display.figure_.savefig(file, format="svg")
    ElementTree.fromstring(file.getvalue())
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def test_coefficients_lie_where_the_table_says():
    display = CoefficientDisplay.from_table(pd.DataFrame(TABLE))
    labels = [text.get_text() for text in display.ax_.get_yticklabels()]
    assert labels == TABLE["term"][1:].tolist()
    assert_allclose(display.scatters_[0].get_offsets(), [[1, 0], [-2, 1], [0.5, 2]])
    assert_allclose(display.intervals_[0].get_segments()[2], [[0.25, 2], [0.75, 2]])
    assert legend(display) == ["no interval"]


def test_models_are_matched_by_term():
    other = {name: column[[3, 1]] for name, column in TABLE.items()}
    display = CoefficientDisplay.from_table({"full": TABLE, "_short": other})
    assert_allclose(display.scatters_[1].get_offsets(), [[1, 0.15], [0.5, 2.15]])
    assert legend(display) == ["full", "_short", "no interval"]


def test_terms_are_chosen_and_labelled():
    def terms(table=TABLE, *arguments, **options):
        return CoefficientDisplay.from_table(table, *arguments, **options).terms

    assert terms(intercept=True)[0] == "Intercept"
    assert terms({name: column[:1] for name, column in TABLE.items()}) == ["Intercept"]
    assert terms(TABLE, "paper") == ["paper[T.Sun]", "paper[T.$x$]"]
    labels = {"age": "Age", "paper": "Paper"}
    assert terms(TABLE, labels) == ["Age", "Paper: Sun", "Paper: $x$"]
    with pytest.raises(ValueError, match="'pap', which is not among"):
        terms(TABLE, "pap")
    with pytest.raises(ValueError, match=r"terms is empty\. The table has .*'age'"):
        terms(TABLE, {})
    with pytest.raises(TypeError, match=r"result of skprior\.stats\.regress"):
        terms({"score": np.zeros(3)})
    with pytest.raises(ValueError, match=r"shape \(1,\), not \(2,\)"):
        CoefficientDisplay(["a"], [1, 2]).plot()


def test_validation_shows_the_coded_rows_their_means_and_the_line():
    display = ValidationDisplay.from_scores(SCORE, HUMAN, by=PAPER)
    table = validate(SCORE, HUMAN, by=PAPER)
    dots = display.scatters_[1].get_offsets()
    assert_allclose(dots[:, 0], SCORE[:80:2])
    assert_allclose(dots[:, 1], HUMAN[:80:2], atol=0.15)
    x, y = display.means_[1].get_xydata()[0]
    assert_allclose(np.interp(x, *display.line_.get_data()) - y, table["error"][1])
    assert legend(display)[1].startswith(
        f"_Sun: n = 40, r = {table['correlation'][1]:.2f}\n"
        f"error {table['error'][1]:.2f} ["
    )


def test_spread_dots_are_declared_and_the_label_is_left_alone():
    display = ValidationDisplay(SCORE, np.arange(100) % 3, ylabel="Tone").plot()
    assert legend(display) == ["dots are spread a little"]
    assert display.ax_.get_ylabel() == "Tone"


def test_a_narrow_interval_is_not_rounded_away():
    table = {"by": ["a"], "n": [3], "correlation": [0.5], "error": [0.06]}
    table |= {"error_low": [-0.04], "error_high": [0.16]}
    display = ValidationDisplay([1, 2, 3], [-3, 0, 3], by=["a"] * 3, table=table)
    assert legend(display.plot())[0].endswith("error 0.06 [−0.04, 0.16]")


def test_validation_without_categories_gives_the_interval():
    display = ValidationDisplay.from_scores(SCORE, SCORE**3)
    _, r, low, high = (column[0] for column in validate(SCORE, SCORE**3).values())
    assert legend(display)[0] == f"n = 100\nr = {r:.2f} [{low:.2f}, {high:.2f}]"
    assert_allclose(display.scatters_[0].get_offsets()[:, 1], SCORE**3)
    with pytest.raises(ValueError, match="20 values of by"):
        ValidationDisplay.from_scores(SCORE, SCORE**3, by=np.arange(100) % 20)

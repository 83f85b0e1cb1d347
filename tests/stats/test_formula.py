import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skprior.stats import regress

pytest.importorskip("formulaic")
pa = pytest.importorskip("pyarrow")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RANDOM = np.random.default_rng(0)
Y, X = RANDOM.normal(size=(2, 60))
AGE = RANDOM.integers(18, 90, 60)
PAPER = np.array(["Post", "Sun", "Times"] * 20)
DAYS = 16_000 + 11 * np.arange(60)
DATES = DAYS.astype("datetime64[D]")
DATA = {"y": Y, "x": X, "age": AGE, "paper": PAPER, "date": DATES}


def assert_fits(table, *columns):
    design = np.column_stack([np.ones(60), *columns])
    sizes = np.abs(design).max(axis=0)
    expected = np.linalg.lstsq(design / sizes, Y, rcond=None)[0] / sizes
    assert_allclose(table["estimate"], expected, 1e-6)


@pytest.mark.parametrize(
    "convert",
    [
        dict,
        pd.DataFrame,
        lambda data: pd.DataFrame(data, index=[7] * 60),
        lambda data: pd.DataFrame(data).convert_dtypes(),
        lambda data: pd.DataFrame(data).convert_dtypes(dtype_backend="pyarrow"),
        lambda data: pd.DataFrame(data).astype(object),
        lambda data: pd.DataFrame(data).to_records(),
        pl.DataFrame,
        pl.LazyFrame,
        lambda data: pl.DataFrame(data).with_columns(
            pl.col("paper").cast(pl.Categorical)
        ),
        pa.table,
    ],
)
def test_every_kind_of_data_gives_the_same_table(convert):
    data = {name: values.tolist() for name, values in DATA.items()}
    data["human"] = [value > 0 if row < 40 else None for row, value in enumerate(Y)]
    data["unused"] = [None] * 60
    formula = "y ~ paper + age + date"
    table = regress(formula, convert(data))
    assert table["term"].tolist()[1:] == [
        "paper[T.Sun]",
        "paper[T.Times]",
        "age",
        "date",
    ]
    assert_fits(table, PAPER == "Sun", PAPER == "Times", AGE, DAYS)
    found = regress(formula, convert(data), coded="human", groups="age")
    human = np.where(np.arange(60) < 40, Y > 0, np.nan)
    assert_allclose(
        found["low"], regress(formula, DATA, coded=human, groups=AGE)["low"]
    )


@pytest.mark.parametrize(
    ("name", "written"),
    [
        *((n, n) for n in ["party.id", "C", "scale", "np", "länge"]),
        *((n, f"`{n}`") for n in ["word count", "a:b", "it's ~50%", "x^2", "$x$"]),
        *((n, f"`{n}`") for n in ["class", "आयु", 2020, 1]),
    ],
)
def test_odd_column_names(name, written):
    data = {"my score": Y, name: AGE, "paper": PAPER}
    table = regress(
        f"`my score` ~ {written} + scale(np.log({written})) + C(paper)"
        if name != "np"
        else "`my score` ~ np + scale(log(np)) + C(paper)",
        data,
    )
    assert table["term"][1] == str(name)
    logs = (np.log(AGE) - np.log(AGE).mean()) / np.log(AGE).std(ddof=1)
    assert_fits(table, AGE, logs, PAPER == "Sun", PAPER == "Times")


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("I(age^2)", [AGE**2]),
        ("I((age + 1)^2 / 2)", [(AGE + 1) ** 2 / 2]),
        ("(x + age)^2", [X, AGE, X * AGE]),
        ("sqrt(age) + abs(x)", [AGE**0.5, abs(X)]),
        ("I(paper == 'Sun')+x", [PAPER == "Sun", X]),
        ("I((x > 0) + (age > 40))", [1 * (X > 0) + (AGE > 40)]),
        ("I((age > 60) - (age < 30))", [1 * (AGE > 60) - (AGE < 30)]),
        ("I(age^12) + I(age^-1)", [(1.0 * AGE) ** 12, 1 / AGE]),
        ("x:I(age > 40)", [X * (AGE <= 40), X * (AGE > 40)]),
        ("x * age - x:age + log(age)", [X, AGE, np.log(AGE)]),
        ("I((age > 40) & (x > 0))", [(AGE > 40) & (X > 0)]),
        ("C(age > 40)", [AGE > 40]),
        ("C(age // 50)", [AGE // 50]),
        ("relevel(paper, ref='Sun')", [PAPER == "Post", PAPER == "Times"]),
        ("relevel(C(paper), 'Sun')", [PAPER == "Post", PAPER == "Times"]),
        ("C(paper, Treatment('Times'))", [PAPER == "Post", PAPER == "Sun"]),
        ("poly(x, 2, raw=True)", [X, X**2]),
        (
            "date * I(date >= '2015-01-01')",
            [DAYS, DAYS > 16_435, DAYS * (DAYS > 16_435)],
        ),
        ("C(date.dt.year > 2014)", [DAYS > 16_435]),
        ("date.dt.year", [DATES.astype("datetime64[Y]").astype(int) + 1970]),
        ("center(date)", [DAYS - DAYS.mean()]),
    ],
)
def test_formulas_mean_what_they_do_in_r(terms, columns):
    assert_fits(regress(f"y ~ {terms}", DATA), *columns)


@pytest.mark.parametrize(
    ("values", "column"),
    [
        (AGE.astype(np.int8), AGE),
        ([Decimal(int(age)) for age in AGE], AGE),
        (pd.to_datetime(DATES).tz_localize("UTC").tz_convert("Asia/Tokyo"), DAYS),
        (
            [datetime.date(1790 + int(age), 1, 1) for age in AGE],
            (AGE - 180).astype("datetime64[Y]").astype("datetime64[D]").astype(int),
        ),
        (pd.to_timedelta(AGE, unit="h"), AGE / 24),
    ],
)
def test_kinds_of_numbers(values, column):
    assert_fits(regress("y ~ I(v^2)", {"y": Y, "v": values}), column**2)


ORDER = ["Mail", "Times", "Post", "Sun"]


@pytest.mark.parametrize(
    "paper", [pd.Categorical(PAPER, ORDER), pl.Series(PAPER, dtype=pl.Enum(ORDER))]
)
def test_a_categorical_keeps_its_order_and_loses_its_unused_levels(paper):
    table = regress("y ~ paper", {"y": Y, "paper": paper})
    assert table["term"].tolist() == ["Intercept", "paper[T.Post]", "paper[T.Sun]"]
    assert_fits(table, PAPER == "Post", PAPER == "Sun")


def test_booleans_add_up_and_a_column_that_is_taken_out_is_not_read():
    data = {"y": Y, "a": X > 0, "b": AGE > 40, "gaps": [None] * 60}
    assert_fits(regress("y ~ I(a + b)", data), 1 * (X > 0) + (AGE > 40))
    assert_fits(regress("y ~ I(~a)", data), X <= 0)
    assert_fits(regress("y ~ a + b + gaps - gaps", data), X > 0, AGE > 40)


def test_a_boolean_without_an_intercept_gives_both_means():
    table = regress("y ~ 0 + old", {"y": Y, "old": AGE > 40})
    assert table["term"].tolist() == ["old[False]", "old[True]"]
    assert_allclose(table["estimate"], [Y[AGE <= 40].mean(), Y[AGE > 40].mean()])


def test_products_of_large_integers_do_not_wrap_around():
    data = {"y": Y, "a": AGE * 10**10, "b": DAYS * 10**8}
    for terms in "a:b", "I(a * b)":
        assert_fits(regress(f"y ~ {terms}", data), 1e18 * AGE * DAYS)


def test_a_quoted_level_is_text():
    levels = np.array(["(0, 5]", "b) no ~ ^", "it's"])[np.arange(60) % 3]
    table = regress('y ~ relevel(g, ref="b) no ~ ^")', {"y": Y, "g": levels})
    assert table["term"][1] == "relevel(g, ref='b) no ~ ^')[T.(0, 5]]"
    assert_fits(table, PAPER == "Post", PAPER == "Times")


def test_bases_span_what_their_terms_do():
    data = {"y": 1 + X - X**3, "x": X, "z": Y}
    for basis in "poly(x, 3)", "bs(x, df=5)":
        table = regress(f"I(y + 2 * z) ~ z + {basis}", data)
        assert table["estimate"][1] == pytest.approx(2)


def test_periods_are_categories_in_time_order():
    table = regress("y ~ year", {"y": Y, "year": pd.to_datetime(DATES).to_period("Y")})
    assert table["term"].tolist() == ["Intercept", "year[T.2014]", "year[T.2015]"]


def with_row(values, value):
    return [value if row == 5 else each for row, each in enumerate(values.tolist())]


@pytest.mark.parametrize(
    ("formula", "changes", "message"),
    [
        ("y ~ x", {"x": with_row(X, np.nan)}, "'x' is missing in row 5"),
        ("y ~ x", {"x": np.ma.masked_equal(X, X[5])}, "'x' is missing in row 5"),
        ("y ~ x", {"y": with_row(Y, None)}, "'y' is missing in row 5"),
        ("y ~ paper", {"paper": pl.Series(with_row(PAPER, None))}, "missing in row 5"),
        ("y ~ date", {"date": with_row(DATES, pd.NaT)}, "'date' is missing in row 5"),
        ("y ~ x", {"x": with_row(X, np.inf)}, "'x' is infinite in row 5"),
        ("y ~ log(age)", {"age": with_row(AGE, 0)}, r"'log\(age\)' is not .* row 5"),
        ("y ~ log(age)", {"age": with_row(AGE, -1)}, r"log\(age\)"),
        ("y ~ C(paper, levels=['Post', 'Sun'])", {}, "not supported"),
        ("y ~ .", {}, "Name each term"),
        ("y ~ x", {"x": with_row(X, "n/a")}, "'n/a' in row 5"),
        ("y ~ x", {"x": X.astype(str)}, "'x' is read as 60 categories"),
        ("y ~ x", {"x": X[:50]}, "50 entries for 60 rows"),
        ("y ~ paper", {"paper": ["Sun"] * 60}, "same value in every row"),
        ("y ~ papers", {}, "'papers', which must name one column.*'paper'"),
        ("paper ~ x", {}, "'paper', left of ~, must hold numbers"),
        ("y + x ~ age", {}, "one column of numbers"),
        ("x + age", {}, "must have the form"),
        ("y ~ x | paper", {}, "fixed effects"),
        ("y ~ x + (1 | paper)", {}, "fixed effects"),
        ("y ~ x +", {}, "cannot use"),
        ("y ~ nope(x)", {}, r"nope\(x\)"),
        ("y ~ I(x > 0 & old)", {"old": AGE > 40}, "parentheses of its own"),
        ("y ~ 0", {}, "no term"),
        ("y - x ~ age", {}, r"left of ~.*I\(\)"),
        ("y^2 ~ age", {}, r"left of ~.*I\(\)"),
        ("log(y ~ age", {}, "cannot use"),
        ("y ~ x + y", {}, "both sides"),
        ("y ~ x ~ age", {}, "two ~"),
        *(
            (f"y ~ {terms}", {}, r"inside I\(\)")
            for terms in [
                *("x + x^2", "(age - 50)^2", "(age - 1)^2", "x - age", "-x"),
                *("x * x", "age:x:x", "x / 2", "2:x"),
            ]
        ),
        ("y ~ x %in% paper", {}, "%in%.*x:g"),
        ("y ~ I(log(x) > 0)", {}, r"'log\(x\)' is not a finite number"),
        ("y ~ log(age, 2)", {}, "other arguments"),
        ("y ~ I(30 < age < 60)", {}, "not supported"),
        ("y ~ I(date > '01/06/2014')", {}, "write the date as"),
        ("y ~ I(date > 2014)", {}, "write the date as"),
        ("y ~ C(paper.dt.year)", {}, "dates, not strings"),
        ("y ~ I((paper == 'sun') | (x > 0))", {}, "no row has the value 'sun'"),
        ("y ~ as.factor(age)", {}, r"invalid syntax\. Write a category as C\(x\)"),
        ("y ~ C(paper, age)", {}, "one column"),
        ("y ~ x.to_csv('x.csv')", {}, "no such function"),
        ("y ~ paper", {"paper": with_row(PAPER, "")}, "''.*missing"),
        ("y ~ paper", {"paper": with_row(PAPER, "SUN")}, "differ only in case"),
        ("y ~ C(age)", {"age": with_row(AGE, -99)}, "holds -99"),
        ("y ~ x", {"y": np.full(60, 0.1)}, "0.1 in every row"),
    ],
)
def test_bad_formulas_and_columns(formula, changes, message):
    with pytest.raises(ValueError, match=message):
        regress(formula, DATA | changes)


def test_data_must_be_a_table_with_rows():
    with pytest.raises(TypeError, match="data frame or a dict"):
        regress("y ~ x", np.zeros((5, 2)))
    with pytest.raises(ValueError, match="no rows"):
        regress("y ~ x", pd.DataFrame(DATA)[:0])


def test_a_design_too_large_for_memory_is_refused():
    data = {"y": np.zeros(400_000), "id": np.arange(400_000) // 2}
    with pytest.raises(
        ValueError, match=r"GB.*'C\(id\)' is read as 200,000 categories"
    ):
        regress("y ~ C(id)", data)
    data = {"y": np.zeros(6200), "day": (np.arange(6200) // 2).astype("datetime64[D]")}
    with pytest.raises(ValueError, match=r"3,101 terms.*memory"):
        regress("y ~ C(day.dt.date)", data)


def test_only_regress_needs_formulaic_and_pandas():
    code = """
import sys
sys.modules["formulaic"] = sys.modules["pandas"] = None
from skprior.stats import regress, validate
print(validate([1, 2, 3, 4, 5], [1, 3, 2, 5, 4])["correlation"].round(2))
regress("y ~ 1", {"y": [1, 2]})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "[0.8]"
    assert "pip install 'skprior[stats]'" in done.stderr

"""From an R formula and data to an outcome and a design, through formulaic.

formulaic runs the inside of a call as Python, where ``^`` is no power, ``party.id`` and
``class`` are no names, and a column called ``scale`` hides the function. So each column
gets a plain alias before the formula is parsed, and its name back afterwards.
"""

import ast
import builtins
import keyword
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from skprior._runtime.validation import check_fits_in_memory
from skprior._stats.least_squares import Floats
from skprior._text.frames import ordered_categories, plain_values
from skprior._text.labels import read_numbers
from skprior._text.quoting import name_words, quote

from ._columns import Data, check_complete, name_rows

try:
    import formulaic
    import pandas as pd
    from formulaic.errors import DataMismatchWarning, FormulaicError
    from formulaic.transforms import TRANSFORMS
except ImportError as error:
    raise ImportError(
        "regress needs formulaic to read its formula: pip install 'skprior[stats]'."
    ) from error

_TOKEN = re.compile(
    r"""
      `(?P<ticked>[^`]+)` | \bQ\(\s*(?P<mark>["'])(?P<quoted>.+?)(?P=mark)\s*\)
    | "[^"]*" | '[^']*' | \.?\d[\w.]*
    | (?P<name>[^\s\d!-/:-@\[-^`{-~][^\s!-\-/:-@\[-^`{-~]*)
    | (?<=[\s~+(])(?P<rest>\.)(?![\w.]) | (?P<power>\^)
    """,
    re.VERBOSE,
)
_ALIAS = re.compile(r"_column_\d+_[01]_of_data")
_AS_CATEGORY = r"\b(?:C|factor|as_factor|relevel)\(\s*"
# A date counts days and a boolean is 0 or 1, except as a category or in a comparison.
_BEFORE_AS_IS = re.compile(rf"(?:{_AS_CATEGORY}|(?:[<>]|[<>=!]=|[(&|]\s*~)\s*)$")
_AFTER_AS_IS = re.compile(r"\s*(?:[<>]|[=!]=)")
_RANDOM_EFFECT = re.compile(r"\(\s*[01]\s*(?:\+[^()]*)?\|")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The design, its basis, the rows' influence and one product of these.
_COPIES_OF_DESIGN = 4


def _relevel(values: Any, ref: Any) -> Any:
    return TRANSFORMS["C"](values, TRANSFORMS["contr"].treatment(ref))


def _ifelse(test: Any, yes: Any, no: Any) -> "pd.Series":
    values = np.where(test, yes, no)
    return pd.Series(values, dtype="category" if values.dtype.kind in "OU" else None)


_R_NAMES = {
    "factor": TRANSFORMS["C"],
    "as_factor": TRANSFORMS["C"],
    "relevel": _relevel,
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "ifelse": _ifelse,
    "TRUE": True,
    "FALSE": False,
}


class Formula:
    """A formula and its columns; ``.`` stands for all but those ``reserved``."""

    def __init__(self, formula: str, data: Data, reserved: Collection[str]) -> None:
        if not isinstance(formula, str):
            raise TypeError(
                f"formula must be a string like 'score ~ paper'; got {quote(formula)}."
            )
        self._data, self._reserved = data, reserved
        self._mentions: dict[str, tuple[Any, bool]] = {}
        translated = _TOKEN.sub(self._translate, formula)
        with self._explaining():
            is_mixed = _RANDOM_EFFECT.search(translated)
            parsed = None if is_mixed else formulaic.Formula(translated)
        self._left: Any = getattr(parsed, "lhs", None)
        self._right: Any = getattr(parsed, "rhs", None)
        if self._left is None or any(
            isinstance(side, tuple) for side in (self._left, self._right)
        ):
            raise ValueError(
                f"formula must have the form 'score ~ a + b'; got {quote(formula)}. "
                "Write fixed effects as C(speaker), and pass clusters as groups."
            )
        with self._explaining():
            self._check_conditions()
        used = dict.fromkeys(_aliases_in(self._left) + _aliases_in(self._right))
        self._columns = {alias: self._read(alias) for alias in used}
        self._frame = pd.DataFrame(self._columns, index=range(data.n_rows), copy=False)

    def outcome(self, scores: Floats | None = None) -> Floats:
        """Evaluate the left side, or do so with ``scores`` in place of its column."""
        frame = self._frame
        if scores is not None:
            aliases = _aliases_in(self._left)
            used = set(map(self._restore, aliases))
            if len(used) != 1:
                raise ValueError(
                    "replicates stand for the column left of ~, but that side uses "
                    f"{len(used)}. Compute the outcome, and its replicates, first."
                )
            frame = pd.DataFrame(dict.fromkeys(aliases, scores))
        for factor in _factors(self._left):
            if factor in frame and frame[factor].dtype == "category":
                numbers = read_numbers(self._restore(factor), frame[factor], None, None)
                frame = frame.assign(**{factor: numbers})
        names, values = self._evaluate(self._left, frame)
        if len(names) != 1:
            raise ValueError(
                "The left of ~ must be one column of numbers; it gives "
                f"[{name_words(names)}]. Run one regression for each outcome."
            )
        return values[:, 0]

    def design(self) -> tuple[list[str], Floats]:
        """Give the terms' names and their columns, the intercept first."""
        self._check_size()
        names, values = self._evaluate(self._right, self._frame)
        if not names:
            raise ValueError("The formula has no term. For a mean, write 'score ~ 1'.")
        return names, values

    def categories(self) -> Iterator[tuple[str, "pd.Series"]]:
        """Give the name and the values of each column that is used as a category."""
        for factor in _factors(self._right):
            if (alias := self._category_in(factor)) is not None:
                yield self._restore(alias), self._columns[alias]

    def _translate(self, token: re.Match[str]) -> str:
        if token["power"]:
            return "**"
        if token["rest"]:
            taken = [
                *self._reserved,
                *[name for name, _ in self._mentions.values()][:1],
            ]
            others = [name for name in self._data.names if name not in taken]
            return f"({' + '.join(self._alias(name) for name in others) or 1})"
        before, after = token.string[: token.start()], token.string[token.end() :]
        as_is = bool(_BEFORE_AS_IS.search(before) or _AFTER_AS_IS.match(after))
        if name := token["ticked"] or token["quoted"]:
            return self._alias(name, as_is or after.startswith("."))
        if not (name := token["name"]) or re.match(r"\s*=(?!=)", after):
            return token[0]
        is_call = after.lstrip().startswith("(")
        if name in self._data.names and not is_call:
            return self._alias(name, as_is)
        root, dot, attribute = name.partition(".")
        if dot and root in self._data.names:  # date.dt.year, age.fillna(0)
            value = f"{self._alias(root, True)}.{attribute}"
            return value if is_call or before.rstrip()[-1:] == "(" else f"I({value})"
        if name == "as.factor":
            return "as_factor"
        is_known = root in TRANSFORMS or root in _R_NAMES or keyword.iskeyword(root)
        is_type = before.endswith("astype(") and hasattr(builtins, name)
        if is_call or is_known or is_type or before.endswith("."):
            return name
        return self._alias(name)

    def _alias(self, name: Any, as_is: bool = False) -> str:
        """Give the name by which formulaic knows a column, as it is or as a number."""
        found = [each for each in self._data.names if str(each) == str(name)]
        if len(found) != 1:
            raise ValueError(
                f"The formula uses {quote(name)}, which must name one column of data, "
                f"whose columns are [{name_words(self._data.names)}]. Put a name with "
                "spaces or signs in backticks: `word count`."
            )
        alias = f"_column_{self._data.names.index(found[0])}_{as_is:d}_of_data"
        self._mentions[alias] = found[0], as_is
        return alias

    def _read(self, alias: str) -> "pd.Series":
        name, as_is = self._mentions[alias]
        assert self._data.table is not None
        values = self._data.column(quote(name), self._data.table.get(name))
        column = _read_column(quote(name), values)
        if as_is:
            return column
        if column.dtype.kind == "M":
            epoch = pd.Timestamp(0, tz=column.dt.tz).as_unit("s")
            return (column - epoch) / np.timedelta64(1, "D")
        return column.astype(np.int64) if column.dtype == bool else column

    def _check_conditions(self) -> None:
        """Python reads ``x > 0 & b`` as ``x > (0 & b)``, and raises no error."""
        for factor in _factors(self._left) + _factors(self._right):
            for node in ast.walk(ast.parse(factor)):
                if isinstance(node, ast.Compare) and any(
                    isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr)
                    for side in (node.left, *node.comparators)
                ):
                    raise ValueError(
                        f"In {quote(self._restore(factor))}, put each comparison in "
                        "parentheses of its own, as in I((age > 30) & (age < 60))."
                    )

    def _restore(self, text: str) -> str:
        text = _ALIAS.sub(lambda alias: str(self._mentions[alias[0]][0]), text)
        return text.replace("as_factor(", "as.factor(")

    def _category_in(self, factor: str) -> str | None:
        if factor in self._columns:
            return factor if self._columns[factor].dtype == "category" else None
        match = re.match(rf"(?:{_AS_CATEGORY})+({_ALIAS.pattern})[,)]", factor)
        return match[1] if match else None

    def _check_size(self) -> None:
        """Refuse a category like a text or an id before it becomes a column a value."""
        n_rows, n_columns, remedy = self._data.n_rows, 0.0, "Use fewer terms."
        levels = {name: column.nunique() for name, column in self.categories()}
        for name, n_levels in levels.items():
            if n_levels == 1:
                raise ValueError(
                    f"{quote(name)} has the same value in every row, so there is "
                    "nothing to compare. Take it out of the formula."
                )
        if levels:
            name = max(levels, key=levels.__getitem__)
            remedy = (
                f"{quote(name)} is read as {levels[name]:,} categories. If it holds "
                "numbers or dates as text, convert it; if not, merge its values."
            )
            if levels[name] == n_rows:
                raise ValueError(f"Each row would get a term of its own. {remedy}")
        for term in self._right:
            aliases = filter(None, (self._category_in(f.expr) for f in term.factors))
            n_columns += np.prod([float(levels[self._restore(a)]) for a in aliases])
        check_fits_in_memory(
            8 * n_columns * (_COPIES_OF_DESIGN * n_rows + n_columns),
            f"A regression with about {n_columns:,.0f} terms",
            remedy,
        )

    def _evaluate(self, side: Any, frame: "pd.DataFrame") -> tuple[list[str], Floats]:
        with self._explaining():
            matrix = side.get_model_matrix(frame, context=_R_NAMES, na_action="raise")
            values = matrix.to_numpy(dtype=np.float64)
        names = [self._restore(name) for name in matrix.columns]
        for name, column in zip(names, values.T, strict=True):
            if not (is_finite := np.isfinite(column)).all():
                raise ValueError(
                    f"{quote(name)} is not a finite number in {name_rows(~is_finite)}. "
                    "Change the term, as from log(x) to log(x + 1), or drop those rows."
                )
        return names, values

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Say what formulaic refuses, or would code as nothing, in the user's names."""
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", DataMismatchWarning)
                yield
        except DataMismatchWarning as error:
            raise ValueError(
                "The formula lists levels that leave out some of the data's values. "
                f"List them all, or drop those rows first. formulaic says: {error}"
            ) from None
        except (FormulaicError, SyntaxError, TypeError, ValueError) as error:
            cause = self._restore(_TERMINAL_COLOUR.sub("", str(error)))
            raise ValueError(f"The formula cannot be used: {cause}") from None


def _factors(side: Any) -> list[str]:
    return list(dict.fromkeys(each.expr for term in side for each in term.factors))


def _aliases_in(side: Any) -> list[str]:
    return _ALIAS.findall(" ".join(_factors(side)))


def _read_column(name: str, values: Any) -> "pd.Series":
    """Give floats, booleans, dates or categories that all occur, with none missing."""
    if isinstance(values, pd.Series | pd.Categorical | pd.Index | np.ndarray):
        column = pd.Series(values).reset_index(drop=True)
    elif (order := ordered_categories(values)) is not None:
        column = pd.Series(pd.Categorical(plain_values(values), order))
    elif hasattr(values, "to_numpy") and np.asarray(values[:1]).dtype.kind in "iuf":
        column = pd.Series(np.asarray(values))
    else:
        column = pd.Series(plain_values(values))
    check_complete(name, column.isna().to_numpy())

    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column.astype(bool)
    if kind == "integer":
        return column.astype(np.int64)  # The square of an int8 would wrap around.
    if kind in ("floating", "mixed-integer-float", "decimal"):
        return column.astype(np.float64)
    if kind in ("date", "datetime", "datetime64"):
        if isinstance(column.dtype, pd.ArrowDtype):
            column = column.astype(object)
        return pd.to_datetime(column)
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column) / np.timedelta64(1, "D")
    if kind in ("string", "period", "interval"):
        return column.astype(object).astype("category")
    kinds = sorted({type(value).__name__ for value in column})
    raise ValueError(
        f"{name} holds values of type {' and '.join(kinds)}. Make them all numbers, "
        "all dates or all strings."
    )

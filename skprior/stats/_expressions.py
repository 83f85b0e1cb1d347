"""Evaluate a formula's factors in floating point, and refuse all but known syntax."""

import ast
import copy
import operator
from datetime import datetime
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic.parser.algos import tokenize
from formulaic.transforms import TRANSFORMS

from skprior._stats.least_squares import Floats
from skprior._text.frames import Frame, ordered_categories
from skprior._text.labels import check_levels, find_column, read_factor, read_numbers
from skprior._text.quoting import name_words, quote

from ._columns import check_complete, name_rows

_ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_LOGIC: dict[type, Any] = {
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.Invert: operator.invert,
}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_UFUNCS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
_TRANSFORMS = ("center", "scale", "poly", "bs", "cr", "cc")
_CONTRASTS = ("Treatment", "Sum", "Helmert", "Diff", "Poly")
_SPELLINGS = (
    "Write a category as C(x), a condition as I((x > 0) & ~b) or I((g == 'a') | "
    "(g == 'b')), and an odd name in backticks, or compute the term as a column."
)


class Evaluator:
    """Evaluates code in which each quoted name or string stands as its ``alias``."""

    def __init__(self, data: Frame, n_rows: int) -> None:
        self._data, self._n_rows = data, n_rows
        self._quoted: dict[str, str] = {}
        self.columns: dict[Any, pd.Series] = {}

    def alias(self, quoted: str) -> str:
        aliases = {text: alias for alias, text in self._quoted.items()}
        alias = aliases.get(quoted, f"_quoted_{len(aliases)}_")
        self._quoted[alias] = quoted
        return alias

    def restore(self, code: str) -> str:
        """Write code as term names show it."""
        for alias, text in self._quoted.items():
            code = code.replace(
                alias, text[1:-1] if text[0] == "`" else repr(text[1:-1])
            )
        return code

    def replace(self, name: Any, values: Floats) -> Self:
        other = copy.copy(self)
        other.columns = {name: pd.Series(values, dtype=np.float64)}
        return other

    def refuse(self, code: str, cause: str) -> ValueError:
        cause = self.restore(cause).removesuffix(" (<unknown>, line 1)").rstrip(".")
        return ValueError(
            f"The formula cannot use {quote(self.restore(code))}: {cause}. {_SPELLINGS}"
        )

    def list_columns(self, left: str) -> list[Any]:
        """Give the columns that the left side of a formula reads."""
        is_name = self._find_column(left) is not None
        if not is_name and len(list(tokenize(left))) > 1:
            raise ValueError(
                f"{quote(self.restore(left))} is left of ~, which takes one column of "
                "numbers. Put arithmetic inside I(), and fit each outcome on its own."
            )
        self.evaluate(left)
        return list(self.columns)

    def evaluate(self, code: str) -> Any:
        """Give a series, or formulaic's values of a coded category or a basis."""
        if (column := self._find_column(code)) is not None:
            return column
        try:
            tree = ast.parse(code, mode="eval").body
            with np.errstate(all="ignore"):
                values = self._visit(tree)
        except (SyntaxError, TypeError) as error:
            raise self.refuse(code, str(error)) from None
        if not isinstance(values, pd.Series | np.ndarray | dict):
            raise self.refuse(code, "it has no value for each row")
        return values

    def _find_column(self, code: str) -> pd.Series | None:
        text = self._quoted.get(code, f"`{code}`")
        names = [name for name in self._data.names if f"`{name}`" == text]
        if len(names) != 1:
            return None
        if (name := names[0]) not in self.columns:
            values = find_column(quote(name), self._data.get(name), self._data)
            self.columns[name] = _read_column(quote(name), values, self._n_rows)
        return self.columns[name]

    def _visit(self, node: ast.expr) -> Any:
        code = ast.unparse(node)
        name = quote(self.restore(code))
        match node:
            case ast.Constant(value):
                return value
            case ast.Name() if self._quoted.get(code, "`")[0] != "`":
                return self._quoted[code][1:-1]
            case ast.Name() if code in _CONTRASTS and code not in self._data.names:
                return TRANSFORMS[code]()
            case ast.Attribute(ast.Attribute(dates, "dt"), field):
                values = getattr(getattr(self._visit(dates), "dt", None), field, None)
                if not isinstance(values, pd.Series):
                    raise TypeError(
                        ".dt takes dates, not strings, and a field like year"
                    )
                return _read_column(name, values, self._n_rows)
            case ast.Name() | ast.Attribute():
                if (column := self._find_column(code)) is not None:
                    return column
                raise ValueError(
                    f"The formula uses {name}, which must name one column of data, "
                    f"whose columns are [{name_words(self._data.names)}]. Put a name "
                    "with spaces or signs in backticks: `word count`."
                )
            case ast.BinOp(left, op, right):
                return _operate(name, op, [self._visit(left), self._visit(right)])
            case ast.UnaryOp(op, operand):
                return _operate(name, op, [self._visit(operand)])
            case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
                # Python reads a & b == c as (a & b) == c, and R as a & (b == c).
                if any(type(getattr(n, "op", None)) in _LOGIC for n in (left, right)):
                    raise TypeError("put each comparison in parentheses of its own")
                return _compare(name, op, self._visit(left), self._visit(right))
            case ast.Call(function, arguments, keywords):
                options = {str(each.arg): self._visit(each.value) for each in keywords}
                values = [self._visit(argument) for argument in arguments]
                return self._call(name, ast.unparse(function), values, options)
        raise TypeError("this syntax is not supported")

    def _call(self, name: str, function: str, values: list[Any], options: Any) -> Any:
        if function in _CONTRASTS:
            return TRANSFORMS[function](*values, **options)
        if function in ("C", "relevel"):
            return (_code if function == "C" else _relevel)(name, *values, **options)
        if function == "I" and len(values) == 1:
            return values[0]
        if function in _TRANSFORMS and values:
            numbers = as_floats(name, values[0])
            found = TRANSFORMS[function](numbers, *values[1:], **options)
            if function in ("center", "scale"):
                return _check_finite(name, pd.Series(np.asarray(found)))
            return found
        if function in _UFUNCS or function.startswith("np."):
            ufunc = getattr(np, function.removeprefix("np."), None)
            if isinstance(ufunc, np.ufunc) and ufunc.nin == len(values) and not options:
                return _check_finite(name, ufunc(*(as_floats(name, v) for v in values)))
        known = ", ".join(("I", "C", "relevel", *_UFUNCS, *_TRANSFORMS))
        raise TypeError(f"no such function, or other arguments. There are {known}")


def is_categorical(values: Any) -> bool:
    return isinstance(values, pd.Series) and values.dtype in ("category", "bool")


def as_floats(name: str, values: Any) -> Any:
    """Give numbers; a boolean is 0 or 1, and a date counts days since 1970."""
    if isinstance(values, int | float):
        return np.float64(values)
    if type(values) is not pd.Series:
        raise ValueError(f"{name} must be one column of numbers.")
    if values.dtype.kind == "M":
        epoch = pd.Timestamp(0, tz=values.dt.tz).as_unit("s")
        return (values - epoch) / np.timedelta64(1, "D")
    if values.dtype == "category":
        return pd.Series(read_numbers(name, values, None, None))
    return values.astype(np.float64)


def _operate(name: str, op: ast.AST, sides: list[Any]) -> Any:
    if type(op) in _ARITHMETIC:
        numbers = (as_floats(name, side) for side in sides)
        return _check_finite(name, _ARITHMETIC[type(op)](*numbers))
    if type(op) not in _LOGIC or any(getattr(s, "dtype", 0) != "bool" for s in sides):
        raise TypeError("&, | and ~ take conditions, each in parentheses of its own")
    return _LOGIC[type(op)](*sides)


def _compare(name: str, op: ast.AST, left: Any, right: Any) -> Any:
    """Refuse a date or a level that pandas would guess at, or find in no row."""
    for column, other in (left, right), (right, left):
        if not isinstance(column, pd.Series) or isinstance(other, pd.Series):
            continue
        if column.dtype.kind == "M":
            try:
                datetime.fromisoformat(other)
            except (TypeError, ValueError):
                raise TypeError("write the date as '2016-06-23'") from None
        is_level = column.dtype == "category" or isinstance(other, str)
        if is_level and column.dtype.kind != "M" and other not in set(column):
            raise ValueError(f"In {name}, no row has the value {quote(other)}.")
    return _COMPARISONS[type(op)](left, right)


def _code(name: str, values: Any, contrasts: Any = None) -> Any:
    if isinstance(contrasts, pd.Series):
        raise TypeError("C takes one column; for several, write C(a):C(b)")
    column = pd.Series(getattr(values, "__wrapped__", values)).astype("category")
    check_levels(name, read_factor(name, column, None, None))
    return TRANSFORMS["C"](column, contrasts)


def _relevel(name: str, values: Any, ref: Any) -> Any:
    return _code(name, values, TRANSFORMS["Treatment"](ref))


def _check_finite(name: str, values: Any) -> Any:
    if not (is_finite := np.isfinite(np.atleast_1d(values))).all():
        raise ValueError(
            f"{name} is not a finite number in {name_rows(~is_finite)}. Change the "
            "term, as from log(x) to log(x + 1), or drop those rows."
        )
    return values


def _read_column(name: str, values: Any, n_rows: int) -> pd.Series:
    """Give numbers, booleans, dates or categories that all occur, with none missing."""
    dtype = getattr(values, "dtype", None)
    is_plain = (
        isinstance(dtype, np.dtype | pd.DatetimeTZDtype) and dtype.kind in "biufM"
    )
    if is_plain and values.shape == (n_rows,):  # Finding levels would take a sort.
        column = pd.Series(values).reset_index(drop=True)
        check_complete(name, column.isna().to_numpy())
        return _check_finite(name, column) if column.dtype.kind == "f" else column
    factor = read_factor(name, values, None, n_rows)
    check_complete(name, factor.codes < 0)
    levels = pd.Series(factor.levels)
    kind, order = pd.api.types.infer_dtype(levels), ordered_categories(values)
    is_ordered = order is not None
    if isinstance(dtype, pd.CategoricalDtype):
        order = dtype.categories
    if order is not None or kind in ("string", "period", "interval"):
        check_levels(name, factor)
        levels = levels.astype(pd.CategoricalDtype(order, is_ordered))
        levels = levels.cat.remove_unused_categories()
    elif kind in ("date", "datetime", "datetime64"):
        levels = pd.to_datetime(levels)
    elif kind in ("timedelta", "timedelta64"):
        levels = pd.to_timedelta(levels) / np.timedelta64(1, "D")
    elif levels.dtype.kind not in "biu":
        return pd.Series(factor.as_floats(name))
    return levels.take(factor.codes).reset_index(drop=True)

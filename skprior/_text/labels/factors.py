"""Read a column as a factor (distinct levels, and a code for each row) or numbers."""

import numbers
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import list_column
from skprior._text.labels.columns import find_column
from skprior._text.quoting import name_words, quote

# What R, pandas, Stata, databases and spreadsheets write for a missing value.
_MISSING_NAMES = {"", ".", "NA", "<NA>", "N/A", "n/a", "#N/A", "nan", "NaN", "NaT"}
_MISSING_NAMES |= {"NULL", "null", "\\N", "?", "N.A."}
_MISSING_NUMBERS = (-9, -99, -999, -9999, 99, 999, 9999)
# A sample of the scale from -2 to 2 may lack -2, but seldom with this many of -1.
_MANY_ROWS = 10


@dataclass(frozen=True)
class Factor:
    """Row ``i`` has the value ``levels[codes[i]]``, or none if its code is -1."""

    levels: NDArray[Any]
    codes: NDArray[np.int64]

    def take(self, order: Any) -> "Factor":
        """Keep the levels at these positions, in this order."""
        recoded = np.full(len(self.levels) + 1, -1, dtype=np.int64)
        recoded[order] = np.arange(len(order))
        return Factor(self.levels[order], recoded[self.codes])

    def select(self, rows: Any) -> "Factor":
        """Pick rows by any NumPy index. All levels stay, until ``compact``."""
        return Factor(self.levels, self.codes[rows])

    def compact(self) -> "Factor":
        """Drop the levels that no row has."""
        return self.take(np.flatnonzero(self.counts()))

    def sort(self, name: str) -> "Factor":
        try:
            return self.take(np.argsort(self.levels, kind="stable"))
        except TypeError as error:
            raise TypeError(
                f"The values of {name} cannot be sorted ({error}). Make them all "
                "strings or all numbers."
            ) from None

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def as_floats(self, name: str) -> NDArray[np.float64]:
        """Give each row's number, with NaN where it has none."""
        if self.levels.dtype.kind not in "biuf" and (
            odd := [i for i, x in enumerate(self.levels) if not _is_number(x)]
        ):
            # One stray mark makes a reader take a whole column of numbers for text.
            level = min(odd, key=lambda i: spells_number(self.levels[i]))
            raise ValueError(
                f"{name} must hold numbers or booleans, but has "
                f"{quote(self.levels[level])} in row {np.argmax(self.codes == level)}. "
                "Correct any stray mark and use pandas.to_numeric, or map the names to "
                "numbers and empty cells to NaN."
            )
        values = np.append(self.levels.astype(np.float64), np.nan)[self.codes]
        if (is_infinite := np.isinf(values)).any():
            raise ValueError(
                f"{name} is infinite in row {is_infinite.argmax()}. Give a number."
            )
        return values


def read_factor(name: str, values: Any, X: Any, n_rows: int | None) -> Factor:
    """Read the argument ``name``. None, NaN, NaT, NA and a mask mean no value."""
    values = find_column(name, values, X)
    if getattr(values, "ndim", 1) > 1:
        raise ValueError(
            f"{name} must hold one value for each row; its shape is {values.shape}. "
            "Choose one column."
        )
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf" and values.ndim:
        factor = _factor_array(values)
    elif isinstance(values, np.ndarray) and values.dtype.kind in "OU" and values.ndim:
        factor = _factor_list(name, values.tolist())
    else:
        factor = _factor_list(name, list_column(values, name, "label"))
    if n_rows is not None and len(factor.codes) != n_rows:
        raise ValueError(
            f"{name} has {len(factor.codes):,} entries for {n_rows:,} rows. Give one "
            "for each row"
            + (", with NaN where it has no label." if name in ("y", "coded") else ".")
        )
    return factor


def read_numbers(
    name: str, values: Any, X: Any, n_rows: int | None
) -> NDArray[np.float64]:
    """Read finite numbers or booleans, with NaN for those that are missing."""
    return read_factor(name, values, X, n_rows).as_floats(name)


def read_codes(name: str, values: Any, X: Any, n_rows: int) -> NDArray[np.float64]:
    """As ``read_numbers``, for ratings among which -99 or the like may mean none."""
    factor = read_factor(name, values, X, n_rows)
    codes = factor.as_floats(name)
    check_levels(name, factor, may_lack=True)
    return codes


def check_levels(name: str, factor: Factor, *, may_lack: bool = False) -> None:
    """Refuse a level that may stand for no label, or be another's misspelling.

    ``may_lack`` says whether a row is allowed to have no label.
    """
    remedy = "If it marks rows as missing or unlabelled, " + (
        "put None or NaN in its place." if may_lack else "drop those rows."
    )
    if factor.levels.dtype.kind in "if" and (mark := _find_sentinel(factor)):
        raise ValueError(
            f"{name} holds {mark:g}, apart from its other values. {remedy} To keep it "
            "as a value, pass categories as strings, or add a constant to numbers."
        )
    if factor.levels.dtype.kind not in "OU":
        return
    names = [level for level in factor.levels.tolist() if isinstance(level, str)]
    if marks := [level for level in names if level.strip() in _MISSING_NAMES]:
        raise ValueError(
            f"{name} holds {name_words(marks)}. {remedy} To keep it as a value, give "
            "it another name, such as 'unknown'."
        )
    spellings = defaultdict(list)
    for level in names:
        plain = unicodedata.normalize("NFKC", level).casefold()
        spellings[" ".join(plain.split()).rstrip(".")].append(level)
    if alike := [level for same in spellings.values() if same[1:] for level in same]:
        raise ValueError(
            f"{name} holds {name_words(alike, 12)}, which differ only in case, "
            "spacing, a full stop or the form of their letters. If they are the same, "
            "spell them alike. If not, rename or number them."
        )


def as_column(labels: list[Any]) -> NDArray[Any]:
    """Make an array of the labels' own type, in which a tuple stays one value."""
    kinds = set(map(type, labels))
    is_whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
    if is_whole and max(labels, default=0) >= 2**63:  # NumPy would round such hashes.
        fits = min(labels) >= 0 and max(labels) < 2**64
        return np.array(labels, np.uint64 if fits else object)
    for family in str, bytes, numbers.Real | np.bool_, np.datetime64:
        if all(issubclass(kind, family) for kind in kinds):
            return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def spells_number(level: Any) -> bool:
    try:
        float(level)
    except (TypeError, ValueError):
        return False
    return True


def _factor_array(values: Any) -> Factor:
    array = np.asarray(values)
    is_known = array == array
    if isinstance(values, np.ma.MaskedArray):
        is_known &= ~np.ma.getmaskarray(values)
    codes = np.full(len(array), -1, dtype=np.int64)
    levels, codes[is_known] = np.unique(array[is_known], return_inverse=True)
    return Factor(levels, codes)


def _factor_list(name: str, values: list[Any]) -> Factor:
    kinds = set(map(type, values))
    if float in kinds and kinds <= {float, np.float64, int, type(None)}:
        return _factor_array(np.array(values, dtype=np.float64))
    if kinds - {str, int, bool, float, tuple, type(None)}:
        values = list(map(_plain, values))
    try:
        code_of = dict.fromkeys(values, -1)
    except TypeError:
        row = int(np.argmin([isinstance(value, Hashable) for value in values]))
        raise ValueError(
            f"{name} has {quote(values[row])} in row {row}, and must hold one value "
            "for each row. Take the mean of several ratings; turn sets of labels into "
            "a 0/1 matrix with MultiLabelBinarizer."
        ) from None
    levels = [level for level in code_of if not _is_missing(level)]
    code_of.update(zip(levels, range(len(levels)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, values), np.int64, len(values))
    return Factor(as_column(levels), codes)


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        # NumPy would store the name of a string Enum's member, and drop a final NUL.
        return str.__str__(value).rstrip("\0")
    if isinstance(value, Decimal | Fraction):
        return int(value) if float(value).is_integer() else float(value)
    if value is np.ma.masked:
        return None
    is_cell = hasattr(value, "item") and not isinstance(value, np.generic)
    if (is_cell or isinstance(value, list)) and np.size(value) == 1:
        return np.asarray(value).item()  # a row of a column vector
    return value


def _is_missing(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_missing, value))
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA is neither true nor false.
        return True


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, numbers.Real | np.bool_)
    return is_real and not isinstance(value, np.timedelta64)


def _find_sentinel(factor: Factor) -> float | None:
    """Find a -1, -99 or 99 that is unlikely to be the end of a scale."""
    order = np.argsort(factor.levels)
    levels, counts = factor.levels[order].astype(np.float64), factor.counts()[order]
    if len(levels) < 2:
        return None
    lowest, second, highest = levels[[0, 1, -1]]
    # Two values are poles, and so are -1 and 1 with one between them.
    if lowest == -1 and second >= 0 and len(levels) > 2 + (highest == 1):
        is_common = counts[0] >= min(_MANY_ROWS, counts[1:].max() + 1)
        if second > 0 or highest > 2 or is_common:
            return lowest
    for mark in {lowest, highest}.intersection(_MISSING_NUMBERS):
        rest = levels[abs(levels - mark) > 2]  # Surveys use runs, such as -9, -8, -7.
        gap = abs(rest - mark).min(initial=np.inf)
        if mark < 0 and len(rest) and (rest[0] >= 0 or gap > np.ptp(rest)):
            return mark
        # Counts and shares are often skewed to the right, so this takes a wider gap.
        if mark > 0 and len(rest) > 1 and gap > 3 * np.ptp(rest):
            return mark
    return None

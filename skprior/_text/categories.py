"""The category of each document: a party, a newspaper, an author."""

import datetime
import numbers
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import list_column
from skprior._text.labels import Factor, check_levels
from skprior._text.quoting import quote


@dataclass(frozen=True)
class Categories:
    """Document ``i`` has the category ``labels[codes[i]]``; the labels are sorted.

    A selection keeps all labels, so some may have no document until ``compact``.
    """

    codes: NDArray[np.int64]
    labels: NDArray[Any]

    def select(self, documents: Any) -> "Categories":
        return replace(self, codes=self.codes[documents])

    def compact(self) -> "Categories":
        """Drop the labels that no document has."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Categories(codes.astype(np.int64), self.labels[used])

    def as_array(self) -> NDArray[Any]:
        return self.labels[self.codes]


def parse_categories(
    values: Any, subject: str = "The category in row {}", *, quiet: bool = False
) -> Categories:
    """Read categories that are all strings, all integers or all booleans.

    Bins, periods and dates become their text. ``quiet`` is for labels read before.
    ``subject`` opens an error message, with the position in place of the braces.
    """
    labels = [
        _parse_one(value, subject, row)
        for row, value in enumerate(list_column(values, "categories", "category"))
    ]
    kind = type(labels[0]) if labels else str
    for row, label in enumerate(labels):
        if type(label) is not kind:
            raise ValueError(
                f"{subject.format(row)} is {quote(label)}, but the first is "
                f"{quote(labels[0])}. Use strings, integers or booleans throughout."
            )
    code_of = {label: code for code, label in enumerate(sorted(set(labels)))}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.int64, len(labels))
    levels = np.array(list(code_of), dtype=np.int64 if kind is int else kind)
    if not quiet:
        check_levels("The column of categories", Factor(levels, codes))
    return Categories(codes, levels)


def _parse_one(value: Any, subject: str, row: int) -> Any:
    if isinstance(value, str):
        # NumPy's strings cannot end in a NUL.
        if (label := str.__str__(value).rstrip("\0")).strip():
            return label
    elif isinstance(value, bool | np.bool_):
        return bool(value)
    elif isinstance(value, numbers.Real | Decimal):
        # pandas holds integers as floats in a column that once had a gap.
        number: Any = value
        is_number = not isinstance(value, np.timedelta64) and number == number
        if is_number and abs(number) < 2**63 and number == int(number):
            return int(number)
    elif isinstance(value, datetime.date | np.datetime64):
        if isinstance(value, np.datetime64):
            value = value.astype("M8[us]").item()
        if value is not None and value == value:
            return str(value).removesuffix(" 00:00:00")
    elif type(value).__name__ in ("Interval", "Period"):  # of pandas
        return str(value)
    raise ValueError(
        f"{subject.format(row)} is {quote(value)}, which is missing, or not a string, "
        "a whole number, a boolean, a date or a bin. Convert the categories to "
        "strings; drop rows that have none, or give them a name like 'unknown'."
    )

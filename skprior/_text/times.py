"""Bring the many ways of writing a time to numbers or dates that can be ordered."""

import datetime
import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.documents import is_frame

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]\d+)?")
_MONTH = re.compile(r"\d{4}-\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
_SLASHED_DATE = re.compile(r"\d{4}/\d\d/\d\d")  # With the year first, it is clear.


@dataclass(frozen=True)
class Times:
    """One time a document: int64, float64, datetime64, or indices of ``labels``."""

    values: NDArray[Any]
    labels: list[str] | None = None

    def select(self, documents: Any) -> "Times":
        return replace(self, values=self.values[documents])

    def as_array(self) -> NDArray[Any]:
        """Give the times as users wrote them: labels in place of their indices."""
        if self.labels is None:
            return self.values
        return np.array(self.labels, dtype=str)[self.values]


def parse_times(
    times: Any, labels: Sequence[str] | None = None, subject: str = "The time in row {}"
) -> Times:
    """Read times; with ``labels``, as members of that ordered set.

    ``subject`` opens an error message, with the position in place of the braces.
    """
    if isinstance(times, str | bytes) or not isinstance(times, Iterable):
        raise TypeError(f"times must hold one time for each document; got {times!r}.")
    if isinstance(times, Mapping | Set) or is_frame(times):
        raise TypeError(
            "times must hold one time for each document, in order, as a list, an array "
            f"or a Series does; got a {type(times).__name__}."
        )
    if labels is None:
        labels = _ordered_labels(times)
    if labels is not None:
        ranks = {label: rank for rank, label in enumerate(labels)}
        values = [str(time) for time in times]
        for row, value in enumerate(values):
            if value not in ranks:
                raise ValueError(
                    f"{subject.format(row)} is {value!r}, which is missing or not "
                    f"among the ordered categories {list(labels)}."
                )
        return Times(np.array([ranks[v] for v in values], np.int64), list(labels))

    parsed = [_parse_one(time, subject, row) for row, time in enumerate(times)]
    is_date = [isinstance(time, np.datetime64) for time in parsed]
    if not any(is_date):
        # Left to itself, NumPy 1 on Windows takes int32, which no stored form has.
        is_whole = all(isinstance(time, int) for time in parsed)
        return Times(np.array(parsed, dtype=np.int64 if is_whole else np.float64))
    if not all(is_date):
        row = is_date.index(not is_date[0])
        raise ValueError(
            f"{subject.format(row)} is {parsed[row]}, but the first is {parsed[0]}. "
            "Use numbers throughout, or dates throughout."
        )
    moments = np.array(parsed, dtype="datetime64[us]")
    days = moments.astype("datetime64[D]")
    return Times(days if (days == moments).all() else moments)


def _ordered_labels(times: Any) -> list[str] | None:
    """Give the categories of an ordered pandas categorical or a polars Enum."""
    dtype: Any = getattr(times, "dtype", None)
    if not (getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"):
        return None
    categories = list(dtype.categories)
    try:
        values = parse_times(categories).values
    except ValueError:
        pass
    else:
        if (values[1:] > values[:-1]).all():
            return None  # Real years or dates: keep their gaps.
    return [str(category) for category in categories]


def _parse_one(time: Any, subject: str, row: int) -> int | float | np.datetime64:
    value: Any = _parse_string(time.strip()) if isinstance(time, str) else time
    if hasattr(value, "start_time"):  # a pandas Period
        value = value.start_time
    if isinstance(value, datetime.date) and value == value:  # NaT differs from itself
        if isinstance(value, datetime.datetime) and value.tzinfo is not None:
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)
        return np.datetime64(value.isoformat(), "us")
    if isinstance(value, np.datetime64) and not np.isnat(value):
        return value
    if isinstance(value, numbers.Real) and not isinstance(value, bool | np.timedelta64):
        if isinstance(value, numbers.Integral) and abs(int(value)) < 2**62:
            return int(value)
        if math.isfinite(value):
            return float(value)
    raise ValueError(
        f"{subject.format(row)} is {time!r}, which is missing or not a time that can "
        "be ordered without guessing. Use numbers, dates, ISO strings such as "
        "'2001-04-03', or an ordered categorical."
    )


def _parse_string(text: str) -> int | float | datetime.datetime | None:
    if _NUMBER.fullmatch(text):
        is_whole = text.lstrip("+-").isdigit() and len(text) <= 18
        return int(text) if is_whole else float(text)
    text = text.replace("/", "-") if _SLASHED_DATE.match(text) else text
    if _MONTH.fullmatch(text):
        text += "-01"
    try:
        return datetime.datetime.fromisoformat(text) if _DATE.fullmatch(text) else None
    except ValueError:
        return None

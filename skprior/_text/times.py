"""Bring the many ways of writing a time to numbers or dates that can be ordered."""

import datetime
import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import list_column, ordered_categories
from skprior._text.quoting import name_words, quote

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]\d+)?")
_MONTH = re.compile(r"\d{4}-\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
_SLASHED_DATE = re.compile(r"\d{4}/\d\d/\d\d")  # With the year first, it is clear.
# The hours from UTC of the zones that mail and the web name (RFC 5322).
_ZONES = {"UTC": 0, "GMT": 0, "EST": -5, "CST": -6, "MST": -7, "PST": -8}
_ZONES |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7}
_COMPACT_DATES = {
    "YYYYMM": "%Y%m",
    "YYYYMMDD": "%Y%m%d",
    "YYYYMMDDhhmm": "%Y%m%d%H%M",
    "YYYYMMDDhhmmss": "%Y%m%d%H%M%S",
}


@dataclass(frozen=True)
class Times:
    """One time a document: int64, float64, datetime64, or indices of ``labels``."""

    values: NDArray[Any]
    labels: list[str] | None = None

    def select(self, documents: Any) -> "Times":
        return replace(self, values=self.values[documents])

    def hide_unused(self) -> "Times":
        """Rename the labels that no document has. Their ranks stay, for the gaps."""
        if self.labels is None:
            return self
        used = set(self.values.tolist())
        names = [x if i in used else f"(unused {i})" for i, x in enumerate(self.labels)]
        return replace(self, labels=names)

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
    if labels is None:
        labels = ordered_labels(ordered_categories(times))
    times = list_column(times, "times", "time")
    if labels is not None:
        ranks = {label: rank for rank, label in enumerate(labels)}
        values = [str(time) for time in times]
        for row, value in enumerate(values):
            if value not in ranks:
                raise ValueError(
                    f"{subject.format(row)} is {quote(value)}, which is missing or not "
                    f"among the ordered categories [{name_words(labels)}]."
                )
        return Times(np.array([ranks[v] for v in values], np.int64), list(labels))

    parsed = [parse_time(time, subject.format(row)) for row, time in enumerate(times)]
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
    return Times(_as_days_if_whole(parsed))


def decode_dates(values: NDArray[Any]) -> NDArray[Any]:
    """Turn numbers in one of the usual codes for dates into dates, and leave others.

    Times are stored as they were given, so that a model that took such codes for
    plain numbers still finds its slices.
    """
    if values.dtype.kind == "M" or not len(values):
        return values
    low, high = values.min(), values.max()
    remedy = "If they are plain numbers, subtract the smallest from all."
    for code, form in _COMPACT_DATES.items():
        year = 10 ** (len(code) - 4)
        if low >= 1500 * year and high < 2200 * year and not (values % 1).any():
            distinct, places = np.unique(values.astype(np.int64), return_inverse=True)
            try:
                dates = [datetime.datetime.strptime(str(n), form) for n in distinct]
            except ValueError as error:
                raise ValueError(
                    f"The times look like dates written as {code}, but not all are "
                    f"({error}). Correct them, or convert them to dates. {remedy}"
                ) from None
            return parse_times(dates).values[places]
    if low >= 20_000 and high <= 50_000:  # 1954 to 2036
        raise ValueError(
            f"Times such as {values[0]} may be a spreadsheet's serials for dates. If "
            "so, format the column as dates, or convert it with pandas.to_datetime("
            f"times, unit='D', origin='1899-12-30'). {remedy}"
        )
    if 1e11 <= max(high, -low) <= 5e12:  # milliseconds since 1970, as in pandas' JSON
        return _as_days_if_whole(values.astype(np.int64).astype("M8[ms]"))
    return values


def _as_days_if_whole(dates: Any) -> NDArray[Any]:
    moments = np.array(dates, dtype="datetime64[us]")
    days = moments.astype("datetime64[D]")
    return days if (days == moments).all() else moments


def ordered_labels(categories: list[Any] | None) -> list[str] | None:
    """Give the categories of an ordered categorical, unless they are real times."""
    if categories is None:
        return None
    try:
        values = parse_times(categories).values
    except ValueError:
        pass
    else:
        if (values[1:] > values[:-1]).all():
            return None  # Real years or dates: keep their gaps.
    return [str(category) for category in categories]


def parse_formatted(text: str, form: str, subject: str) -> datetime.datetime:
    """As ``strptime``, whose ``%Z`` knows few zones, and applies none."""
    if "%Z" in form and "%z" not in form:
        if (zone := re.search(rf"\b({'|'.join(_ZONES)})\b", text)) is None:
            raise ValueError(
                f"{subject}, {quote(text)}, is in none of the zones {list(_ZONES)}. To "
                "take local times, write the zone's name in place of %Z."
            )
        text = text.replace(zone[0], f"{_ZONES[zone[0]]:+03}00")
        form = form.replace("%Z", "%z")
    try:
        return datetime.datetime.strptime(text, form)
    except ValueError as error:
        raise ValueError(f"{subject} misses time_format: {error}.") from None


def parse_time(time: Any, subject: str) -> int | float | np.datetime64:
    value: Any = _parse_string(time.strip()) if isinstance(time, str) else time
    if isinstance(value, Decimal):  # as databases give numbers
        value = _parse_string(format(value, "f"))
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
        f"{subject} is {quote(time)}, which is missing or not a time "
        "that can be ordered without guessing. Use numbers, dates, ISO strings such "
        "as '2001-04-03', or an ordered categorical. pandas.to_datetime with a format "
        "reads other dates."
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

"""Cut time into slices, and find the slice of a time."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from warnings import catch_warnings

import numpy as np
from numpy.typing import NDArray

from skprior._corpus import access
from skprior._corpus.corpus import Corpus
from skprior._embedding.slices.partition import SHARED, Partition
from skprior._runtime.validation import check_integer, warn
from skprior._text.times import Times, decode_dates, parse_times

MOST_SLICES = 1000

_EPOCH = np.datetime64("1970-01-01", "us")
_MICROSECOND = np.timedelta64(1, "us")


@dataclass(frozen=True)
class TimeSlices(Partition):
    """``names`` holds each slice's time, and ``bounds`` the positions between slices.

    A position is a number: the time itself, microseconds for a date, or the rank
    of a category among ``labels``.
    ``gaps``, known only during a fit, is the gap before each slice over the median gap.
    ``time_bins`` is the estimator's parameter.
    """

    bounds: NDArray[np.float64]
    labels: list[str] | None
    time_bins: Any
    gaps: NDArray[np.float64] | None = None
    kind = "time"

    def locate(self, corpus: Corpus) -> NDArray[np.int64]:
        return self.locate_times(times_of(corpus))

    def find(self, value: Any) -> int:
        times = parse_times([value], self.labels, subject="time")
        return int(self.locate_times(times)[0])

    def match(self, other: "TimeSlices") -> NDArray[np.int64]:
        found = np.full(len(self), SHARED)
        for index, time in enumerate(self.names):
            # A label that the other lacks, or a time of another kind, has no match.
            with suppress(ValueError), catch_warnings(action="ignore"):
                found[index] = other.find(time)
        return found

    def locate_times(self, times: Times) -> NDArray[np.int64]:
        """Give the slice that holds each time, or the nearest one."""
        if times.labels != self.labels:
            times = parse_times(times.as_array(), self.labels)
        positions = _positions(_like(times.values, self.names, "The times"))
        first, last = _positions(self.names[[0, -1]]) if self.labels is None else (0, 0)
        span = last - first
        # Twice the span on the right, since the last time may be a bin's left edge.
        far = (positions < first - span) | (positions > last + 2 * span)
        if span > 0 and far.any() and self.time_bins is not None:
            # The last bin may be far wider than the others.
            with suppress(ValueError, TypeError):  # set_params may have spoilt them.
                end = _positions(_edges(self.names, self.time_bins))[-1]
                far &= (positions < first) | (positions > end)
        if span > 0 and far.any():
            warn(
                f"The time {times.values[far][0]} lies far outside the fitted slices, "
                f"{self.names[0]} to {self.names[-1]}. The nearest one stands in."
            )
        return np.searchsorted(self.bounds, positions, side="right").astype(np.int64)


def times_of(corpus: Corpus) -> Times:
    times = access.times_of(corpus)
    assert times is not None  # The estimator's _read has seen to it.
    return times


def make_slices(times: Times, time_bins: Any) -> TimeSlices:
    times = Times(decode_dates(times.values), times.labels)
    positions = _positions(times.values)
    if time_bins is None:
        centres, first = np.unique(positions, return_index=True)
        if len(centres) > MOST_SLICES:
            raise ValueError(
                f"There are {len(centres):,} distinct times, and each would be a slice "
                f"(the limit is {MOST_SLICES:,}). Group them with time_bins: a number "
                "of slices, or their edges."
            )
        names = times.select(first).as_array()
        bounds = (
            _positions(_period_ends(times.values[first]))[:-1] / 2 + centres[1:] / 2
        )
    else:
        if times.labels is not None:
            raise ValueError("time_bins needs numbers or dates, not categories.")
        edges = _edges(times.values, time_bins)
        edge_positions = _positions(edges)
        if len(edges) > 2 and not (np.diff(edge_positions) > 0).all():
            raise ValueError("The times lie too close together for so many time_bins.")
        outside = (positions < edge_positions[0]) | (positions > edge_positions[-1])
        if outside.any():
            row = int(outside.argmax())
            raise ValueError(
                f"The time in row {row}, {times.values[row]}, lies outside time_bins, "
                f"which run from {edges[0]} to {edges[-1]}. Widen them."
            )
        names, bounds = edges[:-1].copy(), edge_positions[1:-1].copy()
        centres = edge_positions[:-1] / 2 + edge_positions[1:] / 2
    gaps = np.diff(centres)
    gaps = np.append(1.0, gaps / np.median(gaps)) if len(gaps) else np.ones(1)
    return TimeSlices(names, bounds, times.labels, time_bins, gaps)


def _edges(values: NDArray[Any], time_bins: Any) -> NDArray[Any]:
    if (
        not isinstance(time_bins, Collection)
        or isinstance(time_bins, str)
        or getattr(time_bins, "ndim", 1) == 0
    ):
        check_integer(
            "time_bins, unless a list of edges,",
            time_bins,
            low=1,
            high=MOST_SLICES,
            also=[None],
        )
        low, high, n_edges = values.min(), values.max(), int(time_bins) + 1
        if low == high:
            return np.array([low, high])
        if values.dtype.kind != "M":
            return np.linspace(low, high, n_edges)
        edges = low + (high - low).astype("m8[us]") * np.linspace(0, 1, n_edges)
        edges[-1] = high
        return edges
    if len(time_bins) > MOST_SLICES + 1:
        raise ValueError(f"time_bins may make {MOST_SLICES:,} slices at most.")
    parsed = parse_times(list(time_bins), subject="time_bins[{}]")
    edges = _like(parsed.values, values, "time_bins")
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise ValueError("time_bins must hold two or more edges, in rising order.")
    return edges


def _like(values: NDArray[Any], reference: NDArray[Any], what: str) -> NDArray[Any]:
    """Make numbers and dates comparable, where the numbers are years or codes."""
    if reference.dtype.kind == "M":
        values = decode_dates(values)
    if (values.dtype.kind == "M") == (reference.dtype.kind == "M") or not len(values):
        return values
    if _are_years(values) and (values % 1 == 0).all():
        return (values.astype(np.int64) - 1970).astype("M8[Y]").astype("M8[D]")
    if _are_years(reference):
        return values.astype("M8[Y]").astype(np.int64) + 1970
    wanted = "dates or years" if reference.dtype.kind == "M" else "numbers"
    raise ValueError(
        f"{what} must be {wanted}, like the training times; got {values[0]}."
    )


def _are_years(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "M":
        return False
    return bool(((values >= 100) & (values < 10_000)).all())


def _period_ends(starts: NDArray[Any]) -> NDArray[Any]:
    """If the times all open a year, a quarter or a month, give where those end."""
    if starts.dtype.kind != "M" or (starts.astype("M8[M]") != starts).any():
        return starts
    months = starts.astype("M8[M]")
    length = next(n for n in (12, 3, 1) if not (months.astype(np.int64) % n).any())
    return months + np.timedelta64(length, "M")


def _positions(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype.kind == "M":
        return (values - _EPOCH) / _MICROSECOND
    return values.astype(np.float64)

"""Dots with intervals, where a missing interval never passes for a short one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._style import COLOURS, make_key

_UNBOUNDED: dict[str, Any] = {"linestyle": ":", "linewidth": 1}


def as_optional_array(values: ArrayLike | None) -> NDArray[Any] | None:
    return None if values is None else np.asarray(values)


def check_shapes(scores: NDArray[Any], **others: NDArray[Any] | None) -> None:
    """Require the other arrays, where given, to have one value for each score."""
    if not scores.size:
        raise ValueError("There is nothing to plot: no score was given.")
    if (others.get("low") is None) != (others.get("high") is None):
        raise ValueError("An interval needs both low and high. Pass both, or neither.")
    for name, values in others.items():
        if values is not None and values.shape != scores.shape:
            raise ValueError(
                f"{name} must have the shape of the scores, {scores.shape}; its shape "
                f"is {values.shape}."
            )


def lacks_interval(
    scores: NDArray[Any], low: NDArray[Any] | None, high: NDArray[Any] | None
) -> NDArray[np.bool_]:
    """Mark the scores without an interval, in a figure that has intervals.

    One of no width counts as missing: it means that no resample could differ.
    """
    if low is None or high is None:
        return np.zeros(scores.shape, dtype=bool)
    return ~(np.isfinite(low) & np.isfinite(high) & (low < high))


def draw_dots(
    ax: Any,
    x: NDArray[Any],
    y: NDArray[Any],
    hollow: NDArray[np.bool_],
    size: float = 22,
    color: str = COLOURS[0],
    marker: str = "o",
) -> Any:
    faces = ["white" if is_hollow else color for is_hollow in hollow]
    return ax.scatter(
        x, y, size, marker=marker, facecolors=faces, edgecolors=color, lw=1, zorder=3
    )


def draw_intervals(
    ax: Any,
    rows: NDArray[Any],
    low: NDArray[Any],
    high: NDArray[Any],
    color: str = COLOURS[0],
) -> Any:
    """Draw a line in each row; one without an interval is dotted from edge to edge."""
    missing = lacks_interval(rows, low, high)
    for row in rows[missing]:
        ax.axhline(row, color=color, **_UNBOUNDED)
    ends = np.where(missing, np.nan, [low, high])
    return ax.hlines(rows, *ends, color=color, lw=1.2)


def explain_missing(missing: NDArray[np.bool_]) -> list[tuple[Any, str]]:
    """Give the legend's entry for rows without an interval, if there are any."""
    return [(make_key(ls=":", lw=1), "no interval")] if missing.any() else []

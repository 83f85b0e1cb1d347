"""The Cleveland dot plot: a row for each label, with a dot and an interval a series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._style import (
    add_legend,
    draw_dots,
    label_rows,
    lacks_interval,
    make_axes,
    make_key,
    rows_height,
    series_style,
)
from ._text import show_word


def draw_rows(
    ax: Any,
    labels: Sequence[str],
    scores: Any,
    ends: tuple[Any, Any] = (None, None),
    *,
    series: Sequence[Any] | None = None,
    counts: NDArray[Any] | None = None,
    min_count: int = 0,
    sort: bool = False,
    legend: bool = True,
) -> tuple[Any, list[Any], list[Any]]:
    """Give the axes, and the dots and the intervals of each series.

    The arrays have a value for each label, or with ``series`` a column for each.
    """
    if counts is not None and series is None:
        counted = zip(labels, counts.ravel(), strict=True)
        labels = [f"{label} (n = {count:,})" for label, count in counted]
    rows = np.arange(len(labels))
    order = np.argsort(-scores.ravel(), kind="stable") if sort else rows
    scores, low, high, counts = (
        values if values is None else values.reshape(len(rows), -1)[order]
        for values in (scores, *ends, counts)
    )
    is_drawn = ~np.isnan(scores) | (series is None)
    missing = lacks_interval(scores, low, high) & is_drawn
    sparse = np.zeros_like(missing) if counts is None else counts < min_count

    n_series = scores.shape[1]
    width = 4.8 + 0.075 * max(map(len, labels)) + 1.2 * (n_series > 1)
    height = rows_height(len(rows) * (0.5 + 0.5 * n_series) + n_series)
    ax = make_axes(ax, width, height)
    scatters, intervals, entries = [], [], []
    for column in range(n_series):
        style, at = series_style(column), (is_drawn[:, column], column)
        y = rows[at[0]] + 0.6 * (column - (n_series - 1) / 2) / n_series
        if low is not None and high is not None:
            for row in y[missing[at]]:  # dotted from edge to edge
                ax.axhline(row, color=style["color"], linestyle=":", linewidth=1)
            known = np.where(missing[at], np.nan, [low[at], high[at]])
            intervals.append(ax.hlines(y, *known, color=style["color"], lw=1.2))
        scatters.append(draw_dots(ax, scores[at], y, (sparse | missing)[at], **style))
        if series is not None:
            entries.append((make_key(**style, mfc=None), show_word(series[column])))

    # A line or a band leads the eye from each row's label to its dots.
    if n_series == 1:
        ax.grid(axis="y", color="0.92", linewidth=0.6)
        ax.set_axisbelow(True)
    for row in rows[::2] if n_series > 1 else ():
        ax.axhspan(row - 0.5, row + 0.5, color="0.5", alpha=0.08, lw=0, zorder=0)
    label_rows(ax, [labels[row] for row in order])
    if sparse.any():
        entries.append((make_key(), f"under {min_count}\noccurrences"))
    if missing.any():
        entries.append((make_key(ls=":", lw=1), "no interval"))
    add_legend(ax, entries if legend else [], fontsize="small")
    return ax, scatters, intervals

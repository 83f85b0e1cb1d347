"""The look that all displays share. No global matplotlib setting is changed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._text import LITERAL, show_label

# What the negative and the positive end of a dimension are called.
PoleNames = tuple[str, str]

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Markers tell series apart in greyscale; with the colours they give 56 styles.
MARKERS = "os^DvPX<"
ZERO_LINE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}

_LEGEND_ROWS = 16


def make_axes(ax: Any, width: float, height: float) -> Any:
    """Give `ax`, or new axes of this size in inches, without the outer frame."""
    if ax is None:
        try:
            import matplotlib.pyplot as plt
        except ImportError:
            raise ImportError(
                "Plotting needs matplotlib: pip install 'skprior[plot]'."
            ) from None
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def series_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": MARKERS[number % len(MARKERS)],
    }


def label_axis(axis: Any, label: str, poles: PoleNames | None = None) -> None:
    """Name an axis and, each on its own side of zero, its two ends."""
    from ._labels import PoleLabel

    axis.set_label_text(show_label(label), **LITERAL)
    for earlier in list(axis.axes.texts):  # Several displays may share these axes.
        if isinstance(earlier, PoleLabel) and earlier.axis is axis:
            earlier.remove()
    for sign, name in zip((-1, 1), poles or (), strict=False):
        if name:
            axis.axes.add_artist(PoleLabel(axis, sign, show_label(name))).make_room()


def label_rows(ax: Any, labels: list[str]) -> None:
    """Write one label a row, the first at the top, over a scale of a few ticks."""
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.3, -0.7)
    ax.tick_params(axis="y", length=0)
    if ax.get_xscale() == "linear":  # Long labels leave the scale little room.
        from matplotlib.ticker import MaxNLocator

        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


def rows_height(n_rows: float) -> float:
    return max(2.0, 0.9 + 0.21 * n_rows)


def make_key(**style: Any) -> Any:
    """Give a sample for a legend, by default a hollow grey dot."""
    from matplotlib.lines import Line2D

    style = {"color": "0.35", "marker": "o", "mfc": "white", "ls": "", **style}
    return Line2D([], [], ms=style.pop("ms", 4.5), **style)


def add_legend(ax: Any, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """Put a legend of (sample, label) entries, if any, to the right of the axes."""
    if not entries:
        return
    # The labels are set afterwards: a legend skips those that start with "_".
    legend = ax.legend(
        [sample for sample, _ in entries],
        ["label"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=-(-len(entries) // _LEGEND_ROWS),
        frameon=False,
        **options,
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, **LITERAL)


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

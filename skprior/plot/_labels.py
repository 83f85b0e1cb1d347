"""Label the points of a scatter plot so that the labels can be read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn

from ._text import LITERAL

# About as many as a page can hold. Placing one takes time in proportion to the number
# of points, so without a limit the cost would grow with their square.
_MOST_LABELS = 150
# Lengths are in points.
_CLEARANCE = 1.5
_NEAREST = 3.0
_FARTHEST = 90.0
_LEADER_FROM = 7.0
_LEADER = {"arrowstyle": "-", "color": "0.6", "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
_STYLE: dict[str, Any] = {"ha": "center", "va": "center", **LITERAL}


def label_points(ax: Any, points: NDArray[Any], words: list[str]) -> list[Any]:
    """Give each word a free spot nearby, and hide those for which there is none."""
    try:
        offsets, gaps = _place(ax, points, words)
    except ImportError:
        warn("Labels may overlap. To move them apart, pip install 'skprior[plot]'.")
        offsets, gaps = np.tile([0, 8.0], (len(words), 1)), np.zeros(len(words))
    hidden = np.isnan(gaps)
    if hidden.any():
        warn(
            f"{hidden.sum():,} of {len(words):,} words have a dot but no label, for "
            "lack of room. Plot fewer words, or pass larger axes as ax."
        )
    return [
        ax.annotate(
            word,
            point,
            xytext=offset,
            textcoords="offset points",
            arrowprops=_LEADER if gap > _LEADER_FROM else None,
            bbox={"pad": 0, "facecolor": ax.get_facecolor(), "lw": 0, "alpha": 0.85},
            fontsize="small",
            visible=not np.isnan(gap),
            in_layout=False,
            zorder=2.5,  # over the lines, under the dots
            **_STYLE,
        )
        for word, point, offset, gap in zip(words, points, offsets, gaps, strict=True)
    ]


def _place(
    ax: Any, points: NDArray[Any], words: list[str]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give each label's offset and its gap from the point, which is NaN if hidden."""
    import textalloc
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontProperties

    figure = ax.figure.figure
    figure.draw_without_rendering()  # settles the layout, and so the scale
    frame, to_points = ax.get_window_extent(), 72 / figure.dpi
    width, height = frame.size * to_points
    centres = (ax.transData.transform(points) - frame.min) * to_points
    rows = _choose(centres, width, height)
    offsets, gaps = np.zeros_like(centres), np.full(len(words), np.nan)
    if not len(rows):
        return offsets, gaps

    # textalloc works on a blank copy of the axes that is measured in points. Its result
    # then holds for any scale or subfigure, and stays beside the dots in a zoom.
    scratch = Figure((width / 72, height / 72), dpi=figure.dpi)
    FigureCanvasAgg(scratch)
    blank = scratch.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    blank.set_axis_off()
    dots = centres[np.isfinite(centres).all(axis=1)]
    spots, leaders, *_ = textalloc.allocate(
        blank,
        *centres[rows].T,
        [words[row] for row in rows],
        x_scatter=dots[:, 0],
        y_scatter=dots[:, 1],
        textsize=FontProperties(size="small").get_size_in_points(),
        margin=_CLEARANCE / width,
        min_distance=_NEAREST / width,
        max_distance=_FARTHEST / width,
        nbr_candidates=400,
        draw_all=False,
        draw_lines=False,
        auto_ha=False,
        **_STYLE,
    )
    for row, spot, leader in zip(rows, spots, leaders, strict=True):
        if spot is not None:
            offsets[row] = spot[:2] - centres[row]
            gaps[row] = np.hypot(*np.diff(leader[:2]).ravel()) if leader else 0
    return offsets, gaps


def _choose(centres: NDArray[Any], width: float, height: float) -> NDArray[np.intp]:
    """Give the points to label: those in view, in the order in which they choose."""
    rows = np.flatnonzero(((centres >= 0) & (centres <= (width, height))).all(axis=1))
    if not len(rows):
        return rows
    distances = np.hypot(*(centres[rows] - np.median(centres[rows], axis=0)).T)
    rows = rows[np.argsort(distances, kind="stable")]
    # The middle has the least room, so it chooses first. But if some points must go
    # without a label, the outermost ones say most.
    return rows if len(rows) <= _MOST_LABELS else rows[::-1][:_MOST_LABELS]

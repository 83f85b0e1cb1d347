"""Place the names of poles and points. Import it only to draw: it needs matplotlib."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation
from numpy.typing import NDArray

from skprior._runtime.validation import warn

from ._text import LITERAL

# About as many as a page can hold. Placing one takes time in proportion to the number
# of points, so without a limit the cost would grow with their square.
_MOST_LABELS = 150
# Lengths are in points.
_FROM_ZERO, _FROM_LABEL = 8, 2
_CLEARANCE = 1.5
_NEAREST = 3.0
_FARTHEST = 90.0
_LEADER_FROM = 7.0
_LEADER = {"arrowstyle": "-", "color": "0.6", "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
_STYLE: dict[str, Any] = {"ha": "center", "va": "center", **LITERAL}


class PoleLabel(Annotation):
    """Stands beyond an axis's label, starts at zero and runs towards its own pole.

    It is placed anew whenever it is drawn, so it follows any change of the limits.
    If zero is out of view, it stands at its own end of the axis, or is blank if its
    whole side is out of view.
    """

    def __init__(self, axis: Any, sign: int, name: str) -> None:
        self.axis, self.sign, self.name = axis, sign, name
        self.is_x = axis is axis.axes.xaxis
        super().__init__(
            name,
            (0, 0),
            (0, 0),
            xycoords=("data", axis.label) if self.is_x else (axis.label, "data"),
            textcoords="offset points",
            annotation_clip=False,
            clip_on=False,
            rotation=0 if self.is_x else 90,
            rotation_mode="anchor",
            va="top" if self.is_x else "bottom",
            fontsize="small",
            color=axis.label.get_color(),
            **LITERAL,
        )
        self._place()

    def update_positions(self, renderer: Any) -> None:
        self._place()
        super().update_positions(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Any:
        # A layout makes room for a name that overhangs the axes, but that moves zero,
        # and the name with it. The padding keeps it from then leaving the figure.
        box: Any = super().get_tightbbox(renderer)
        pad = _FROM_ZERO * self.axis.axes.figure.dpi / 72 if self.get_text() else 0
        return box.padded(pad, 0) if self.is_x else box.padded(0, pad)

    def _place(self) -> None:
        low, high = sorted(self.axis.get_view_interval())
        forward = (self.sign > 0) != self.axis.get_inverted()
        if low <= 0 <= high:
            start, runs_forward = 0.0, forward
        else:
            start, runs_forward = (high if self.sign > 0 else low), not forward
        shift = _FROM_ZERO if runs_forward else -_FROM_ZERO
        self.xy = (start, 0) if self.is_x else (0, start)
        self.xyann = (shift, -_FROM_LABEL) if self.is_x else (-_FROM_LABEL, shift)
        self.set_horizontalalignment("left" if runs_forward else "right")
        text = f"{self.name} →" if forward else f"← {self.name}"
        self.set_text(text if (high > 0 if self.sign > 0 else low < 0) else "")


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

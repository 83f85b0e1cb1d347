"""Place the names of poles and points. Import it only to draw: it needs matplotlib."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from skprior._runtime.validation import warn

from ._text import LITERAL

# About as many as a page can hold. Placing one takes time in proportion to the number
# of points, so without a limit the cost would grow with their square.
_MOST_LABELS = 150
# A pole's name may claim this share of its axis, and is cut no shorter than this.
_LARGEST_SHARE, _FEWEST_LETTERS = 0.35, 3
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
    If zero is out of view, it stands at its own end of the axis. It is shortened to fit
    its side of the axis, and is blank if that has no room.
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

    def make_room(self) -> None:
        """Lengthen this side of the axis, if it is in view, to hold the name."""
        ax, along = self.axis.axes, int(not self.is_x)
        low, high = sorted(self.axis.get_view_interval())
        if low < 0 < high and self.axis.get_scale() == "linear":
            # The layout has yet to take room for the tick labels from the axes.
            share = self._length(f"← {self.name}") / (0.7 * self._points(low, high))
            share = min(share, _LARGEST_SHARE)
            end = (-low if self.sign > 0 else -high) * share / (1 - share)
            ax.update_datalim([(end, end)], updatex=not along, updatey=along)
            ax.autoscale_view(scalex=not along, scaley=along)

    def _length(self, text: str) -> float:
        measure = text_to_path.get_text_width_height_descent
        # On a screen, hinting makes small text a few percent longer than its outline.
        return _FROM_ZERO + 1.08 * measure(text, self.get_fontproperties(), False)[0]

    def _points(self, low: float, high: float) -> float:
        """Give the length of a stretch of the axis."""
        ax = self.axis.axes
        ends = ax.transData.transform([(low, low), (high, high)])[:, int(not self.is_x)]
        return abs(ends[1] - ends[0]) * 72 / ax.figure.dpi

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
        low, high = (max(low, 0), high) if self.sign > 0 else (low, min(high, 0))
        room = self._points(low, high) if low < high else 0
        cuts = range(len(self.name) - 2, _FEWEST_LETTERS - 1, -1)
        names = [self.name, *(self.name[:cut].rstrip(", ") + "…" for cut in cuts)]
        texts = (f"{name} →" if forward else f"← {name}" for name in names if room)
        self.set_text(next((text for text in texts if self._length(text) <= room), ""))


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

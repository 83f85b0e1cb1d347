"""Label the points of a scatter plot so that the labels can be read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._style import LITERAL

_DIRECTIONS = np.exp(1j * np.radians([0, 180, 90, 270, 45, 135, 315, 225]))
_GAPS = np.array([4, 9, 15, 23, 33, 46, 62])  # in points, nearest first
_DOT_RADIUS = 3.0
_PADDING = 1.0
_LEADER = {"arrowstyle": "-", "color": "0.6", "lw": 0.5, "shrinkA": 0, "shrinkB": 2}


def label_points(ax: Any, points: NDArray[Any], words: list[str]) -> list[Any]:
    """Give each word the nearest free spot; join far ones to their point by a line."""
    style = {"fontsize": "small", "ha": "center", "va": "center", **LITERAL}
    probes = [ax.text(0, 0, word, in_layout=False, **style) for word in words]
    figure = ax.figure.figure
    figure.draw_without_rendering()  # settles the layout, and so the scale
    to_points = 72 / figure.dpi
    halves = np.array([p.get_window_extent().size for p in probes]) * to_points / 2
    for probe in probes:
        probe.remove()
    centres = ax.transData.transform(points) * to_points
    frame = ax.get_window_extent().get_points() * to_points

    offsets, gaps = _place(centres, halves + _PADDING, frame)
    return [
        ax.annotate(
            word,
            point,
            xytext=offset,
            textcoords="offset points",
            arrowprops=_LEADER if gap > _GAPS[0] else None,
            bbox={"pad": 0, "facecolor": "none", "edgecolor": "none"},
            in_layout=False,
            **style,
        )
        for word, point, offset, gap in zip(words, points, offsets, gaps, strict=True)
    ]


def _place(
    centres: NDArray[Any], halves: NDArray[Any], frame: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Choose each label's offset, starting where the points are most crowded."""
    directions = np.tile(np.c_[_DIRECTIONS.real, _DIRECTIONS.imag], (len(_GAPS), 1))
    candidate_gaps = np.repeat(_GAPS, len(_DIRECTIONS))
    lows, highs = centres - _DOT_RADIUS, centres + _DOT_RADIUS
    crowding = [(np.abs(centres - centre) < 40).all(axis=1).sum() for centre in centres]
    offsets, gaps = np.zeros_like(centres), np.zeros(len(centres))
    for i in np.argsort(crowding, kind="stable")[::-1]:
        shifts = directions * candidate_gaps[:, None]
        shifts += np.sign(directions.round(6)) * halves[i]
        low, high = centres[i] + shifts - halves[i], centres[i] + shifts + halves[i]
        covered = _overlap(low[:, None], high[:, None], lows, highs).sum(axis=1)
        outside = 4 * halves[i].prod() - _overlap(low, high, *frame)
        best = np.argmin((covered + outside).round(3))
        offsets[i], gaps[i] = shifts[best], candidate_gaps[best]
        lows, highs = np.vstack([lows, low[best]]), np.vstack([highs, high[best]])
    return offsets, gaps


def _overlap(low: Any, high: Any, other_low: Any, other_high: Any) -> NDArray[Any]:
    sides = np.minimum(high, other_high) - np.maximum(low, other_low)
    return sides.clip(min=0).prod(axis=-1)

"""Label the points of a scatter plot so that the labels can be read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._style import LITERAL

_DIRECTIONS = np.exp(
    1j * np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200])
)
_GAPS = np.array([4, 9, 15, 23, 33, 46, 62])  # in points, nearest first
_DOT_RADIUS = 3.0
_PADDING = 1.0
_ROUNDS = 3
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
            bbox={"pad": 0, "facecolor": ax.get_facecolor(), "lw": 0, "alpha": 0.85},
            in_layout=False,
            zorder=2.5,  # over the lines, under the dots
            **style,
        )
        for word, point, offset, gap in zip(words, points, offsets, gaps, strict=True)
    ]


def _place(
    centres: NDArray[Any], halves: NDArray[Any], frame: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give each label's offset, and its gap from the point.

    Labels are placed one at a time, from the most crowded point on. Later rounds
    let each move again, now that it can see all the others.
    """
    n = len(centres)
    directions = np.tile(np.c_[_DIRECTIONS.real, _DIRECTIONS.imag], (len(_GAPS), 1))
    candidate_gaps = np.repeat(_GAPS, len(_DIRECTIONS))
    reaches = directions * candidate_gaps[:, None]
    along = np.linspace(0.2, 1, 8)[:, None]  # where a leader line is sampled

    # The boxes of the dots, then of the labels, which start out empty.
    lows, highs = (np.r_[centres + r, centres] for r in (-_DOT_RADIUS, _DOT_RADIUS))
    leaders = np.full((n, len(along), 2), np.nan)
    offsets, gaps = np.zeros_like(centres), np.zeros(n)
    crowding = [(np.abs(centres - centre) < 40).all(axis=1).sum() for centre in centres]
    for i in np.tile(np.argsort(crowding, kind="stable")[::-1], _ROUNDS):
        lows[n + i] = highs[n + i] = centres[i]
        leaders[i] = np.nan
        shifts = reaches + np.clip(2 * directions, -1, 1) * halves[i]
        low, high = centres[i] + shifts - halves[i], centres[i] + shifts + halves[i]
        lines = centres[i] + along * reaches[:, None]
        lines[candidate_gaps == _GAPS[0]] = np.nan

        covered = _overlap(low[:, None], high[:, None], lows, highs).sum(axis=1)
        outside = 4 * halves[i].prod() - _overlap(low, high, *frame)
        crossings = _inside(lines, lows[n:], highs[n:]).sum(axis=(1, 2))
        crossings += _inside(leaders, low, high).sum(axis=(0, 1))
        best = np.argmin(
            100 * (covered + outside).round(3) + 20 * crossings + candidate_gaps
        )
        offsets[i], gaps[i], leaders[i] = (
            shifts[best],
            candidate_gaps[best],
            lines[best],
        )
        lows[n + i], highs[n + i] = low[best], high[best]
    return offsets, gaps


def _inside(points: NDArray[Any], lows: Any, highs: Any) -> NDArray[np.bool_]:
    """Tell, in a new last axis, which boxes hold each point."""
    x, y = points[..., :1], points[..., 1:]
    return (lows[:, 0] < x) & (x < highs[:, 0]) & (lows[:, 1] < y) & (y < highs[:, 1])


def _overlap(low: Any, high: Any, other_low: Any, other_high: Any) -> NDArray[Any]:
    sides = np.minimum(high, other_high) - np.maximum(low, other_low)
    return sides.clip(min=0).prod(axis=-1)

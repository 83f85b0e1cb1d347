"""Scores against human ratings."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skprior._stats.calibration import calibrate
from skprior._stats.intervals import check_confidence
from skprior.stats._validate import CodedRows, tabulate

from ._display import (
    MOST_SERIES,
    Array,
    Display,
    Numbers,
    check_room,
)
from ._style import (
    add_legend,
    label_axis,
    make_axes,
    make_key,
    series_style,
)
from ._text import show_word

# Ratings with no more values than this are steps of a scale, and their dots pile up.
_MOST_STEPS = 11
_MOST_VECTOR_DOTS = 5000


@dataclass(eq=False, repr=False)
class ValidationDisplay(Display):
    """Scores against human ratings, with the one line that calibrates them.

    A large marker shows each category's mean. One that lies below the line is scored
    too high. Build one with :meth:`from_scores`. Read more in the
    :ref:`User Guide <plots>`.

    Parameters
    ----------
    scores, coded : array-like of shape (n_coded,)
        The scores and the ratings of the coded documents.
    by : array-like of shape (n_coded,), default=None
        Each document's category.
    table : dict of ndarray, default=None
        The result of :func:`~skprior.stats.validate` with the same `by`, whose figures
        go into the legend.
    line : (float, float), default=None
        The intercept and the slope of the line.
    xlabel, ylabel : str, default="Score" and "Human rating"
        The labels of the axes.

    Attributes
    ----------
    scatters_ : list of matplotlib PathCollection
        The documents, one collection a category. Ratings on a scale of a few steps are
        spread a little around their step, so that the dots can be seen.
    means_ : list of matplotlib Line2D
        The categories' means; empty without `by`.
    line_ : matplotlib Line2D or None
        The line.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior.plot import ValidationDisplay
    >>> scores = [0.1, 0.4, 0.2, 0.9, 0.5, 0.7, 0.3]
    >>> display = ValidationDisplay.from_scores(scores, [1, 2, 2, 5, 3, 3, None])
    >>> display.table["n"], display.table["correlation"].round(2)
    (array([6]), array([0.94]))
    """

    scores: Numbers
    coded: Numbers
    _: KW_ONLY
    by: Array = None
    table: Mapping[str, NDArray[Any]] | None = None
    line: tuple[float, float] | None = None
    xlabel: str = "Score"
    ylabel: str = "Human rating"

    @classmethod
    def from_scores(
        cls,
        scores: Any,
        coded: ArrayLike | str,
        *,
        by: ArrayLike | str | None = None,
        groups: ArrayLike | str | None = None,
        data: Any = None,
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot the coded documents, with the figures that ``validate`` gives.

        Parameters
        ----------
        scores : array-like of shape (n_rows,), str or data frame
            Scores such as ``ConceptScorer.scores_``, as for ``validate``.
        coded : array-like of shape (n_rows,) or str
            Human ratings, missing where a row is not coded, or their column.
        by : array-like of shape (n_rows,) or str, default=None
            Up to 12 categories, such as newspapers, or their column.
        groups : array-like of shape (n_rows,) or str, default=None
            The units that are independent, such as speakers, or their column.
        data : data frame or dict of arrays, default=None
            Holds the columns that the other arguments name.
        confidence : float, default=0.95
            The level of the intervals in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        ValidationDisplay
            The display, already drawn.
        """
        check_confidence(confidence)
        rows = CodedRows.read(scores, coded, by, groups, data)
        table = tabulate(rows, confidence)
        return cls(
            rows.scores,
            rows.codes,
            by=None if by is None else table["by"][rows.labels],
            table=table,
            line=calibrate(rows.scores, rows.codes),
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        self._check_shapes((len(self.scores),), "scores", "coded", "by")
        series = self._list_series()
        ax = make_axes(ax, 7.6, max(4.0, 1.2 + 0.42 * len(series)))
        heights = self._spread_steps(ax)
        dots: dict[str, Any] = {
            "s": 14,
            "lw": 0,
            "alpha": float(np.clip(9 / np.sqrt(len(heights)), 0.08, 0.7)),
            "rasterized": len(heights) > _MOST_VECTOR_DOTS,
        }
        self.scatters_, self.means_, entries = [], [], []
        for number, (members, text) in enumerate(series):
            style, scores = series_style(number), self.scores[members]
            self.scatters_.append(ax.scatter(scores, heights[members], **style, **dots))
            if self.by is not None:
                mean = scores.mean(), self.coded[members].mean()
                self.means_ += ax.plot(*mean, **style, ms=11, mec="0.1", zorder=4)
            if text:
                entries.append((make_key(**style, mfc=style["color"]), text))
        if self.by is not None:
            entries.append(
                (make_key(mfc="0.6", mec="0.1", ms=9), "large markers: means")
            )
        self.line_ = None
        if self.line is not None:
            ends = np.array([self.scores.min(), self.scores.max()])
            predicted = self.line[0] + self.line[1] * ends
            (self.line_,) = ax.plot(ends, predicted, color="0.2", lw=1, zorder=3)
            entries.append((self.line_, "rating that a score predicts"))
        if heights is not self.coded:
            entries.append((make_key(marker=""), "dots are spread a little"))
        label_axis(ax.xaxis, self.xlabel)
        label_axis(ax.yaxis, self.ylabel)
        add_legend(ax, entries, fontsize="small", labelspacing=0.8)
        return ax

    def _list_series(self) -> list[tuple[NDArray[np.bool_], str]]:
        """Give the documents and the legend's entry of each category that has any."""
        if self.by is None:
            return [(np.ones(len(self.scores), dtype=bool), self._describe(0))]
        values = list(self.by)
        names = list(dict.fromkeys(values))
        if self.table is not None:
            names = list(self.table["by"])
        remedy = "Merge some, or read validate's table."
        check_room(len(set(values)), MOST_SERIES, "values of by", remedy)
        row_of = {name: row for row, name in enumerate(names)}
        rows = np.array([row_of[value] for value in values])
        return [
            (rows == row, f"{show_word(names[row])}{self._describe(row, ': ')}")
            for row in np.unique(rows)
        ]

    def _describe(self, row: int, start: str = "") -> str:
        if self.table is None:
            return ""
        found = {name: column[row] for name, column in self.table.items()}
        text = f"n = {found['n']:,}"
        if self.by is None:
            interval = _format(found["correlation"], found["low"], found["high"], 2)
            return f"{text}\nr = {interval}"
        if np.isfinite(found["correlation"]):
            text += f", r = {_format(found['correlation'], np.nan, np.nan, 2)}"
        # Two digits of the narrowest interval, or a bound near 0 would be shown as 0.
        widths = np.subtract(self.table["error_high"], self.table["error_low"])
        scale = min([self.coded.std() or 1, *widths[widths > 0]])
        digits = int(np.clip(1 - np.floor(np.log10(scale)), 0, 8))
        error = _format(found["error"], found["error_low"], found["error_high"], digits)
        return f"{start}{text}\nerror {error}"

    def _spread_steps(self, ax: Any) -> NDArray[np.float64]:
        steps = np.unique(self.coded)
        if not 1 < len(steps) <= min(_MOST_STEPS, len(self.coded) / 3):
            return self.coded
        ax.set_yticks(steps)
        shifts = np.random.default_rng(0).uniform(-0.15, 0.15, len(self.coded))
        return self.coded + shifts * np.diff(steps).min()


def _format(value: float, low: float, high: float, digits: int) -> str:
    if np.isnan(value):
        return "unknown"
    text = f"{value:z.{digits}f}"
    if np.isfinite(low):
        text += f" [{low:z.{digits}f}, {high:z.{digits}f}]"
    return text.replace("-", "−")

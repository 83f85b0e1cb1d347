"""Words along a named dimension through time."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.dynamic import DynamicPriorEmbedding
from skprior._runtime.validation import check_integer

from ._display import Array, Display, Labels
from ._model import PlottedModel
from ._style import (
    ZERO_LINE,
    PoleNames,
    add_legend,
    label_axis,
    lacks_interval,
    make_axes,
    make_key,
    series_style,
)
from ._text import LITERAL, show_words

_MOST_CATEGORY_TICKS = 12
_LONG_GAP = 5  # times the median gap


@dataclass(eq=False, repr=False)
class TrajectoryDisplay(Display):
    """A line through time for each word, with interval ribbons.

    A line runs from the word's first use to its last, and a marker shows each slice
    that uses it. Few occurrences give a hollow marker and, without a ribbon to show
    the doubt, a dotted line. Only that line crosses a long gap between slices.

    Build one with :meth:`from_estimator`. Read more in the
    :ref:`User Guide <plots>`.

    Parameters
    ----------
    words : sequence of str
        The words.
    times : array-like of shape (n_slices,)
        Numbers, dates or labels.
    scores : array-like of shape (n_words, n_slices)
        The trajectories.
    low, high : array-like of shape (n_words, n_slices), default=None
        The edges of the ribbons.
    counts : array-like of shape (n_words, n_slices), default=None
        Occurrences of each word in each slice.
    min_count : int, default=10
        Slices with fewer occurrences are marked.
    label : str, default="score"
        The label of the y axis.
    time_label : str, default="time"
        The label of the x axis.
    poles : (str, str), default=None
        The names of the negative and the positive end of the dimension.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        Each word's solid line and filled markers.
    sparse_markers_ : list of matplotlib Line2D
        Each word's hollow markers.
    ribbons_ : list of matplotlib PolyCollection
        Each word's ribbon; empty without intervals.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import DynamicPriorEmbedding
    >>> from skprior.plot import TrajectoryDisplay
    >>> texts = ["good warm sun", "bad cold rain"] * 40
    >>> X = [(text, year) for text in texts for year in (1950, 2000)]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = DynamicPriorEmbedding(3, anchors=anchors, subsample=None).fit(X)
    >>> TrajectoryDisplay.from_estimator(model, ["sun", "rain"]).scores.shape
    (2, 2)
    """

    words: Labels
    times: Array
    scores: Array
    _: KW_ONLY
    low: Array = None
    high: Array = None
    counts: Array = None
    min_count: int = 10
    label: str = "score"
    time_label: str = "time"
    poles: PoleNames | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        words: str | Iterable[str] | None = None,
        dimension: str | None = None,
        *,
        confidence: float | None = 0.95,
        min_count: int = 10,
        ax: Any = None,
    ) -> Self:
        """Plot the trajectories of a fitted dynamic embedding.

        Parameters
        ----------
        estimator : fitted DynamicPriorEmbedding
            Bare, frozen, or in a pipeline or search. The ribbons are the fit's own, or
            those of a :class:`~skprior.BootstrapEmbedding`.
        words : iterable of str, default=None
            The words; unknown ones are left out with a warning. By default, the
            first four of ``most_changed``.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float or None, default=0.95
            The level of the ribbons; ``None`` hides them.
        min_count : int, default=10
            Mark the slices in which a word has fewer occurrences.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        TrajectoryDisplay
            The display, already drawn.
        """
        check_integer("min_count", min_count, low=0)
        source = PlottedModel(estimator)
        model = source.estimator
        if not isinstance(model, DynamicPriorEmbedding):
            raise TypeError(
                "Trajectories need a DynamicPriorEmbedding. For a static model, use "
                "DimensionDisplay; for a categorical one, ComparisonDisplay."
            )
        [name] = source.dimensions(dimension, most=1)
        if words is None:
            words = [word for word, _ in model.most_changed(name, 4)]
        words = source.known(words)
        table = source.estimates(words, name, confidence)
        time_label = model.time_column if isinstance(model.time_column, str) else "time"
        if model.time_bins is not None:
            time_label += " (start of slice)"
        return cls(
            words,
            model.times_,
            table["score"],
            low=table.get("low"),
            high=table.get("high"),
            counts=table["count"],
            min_count=min_count,
            label=name,
            time_label=time_label,
            poles=source.poles(name),
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        shape = len(self.words), len(self.times)
        self._check_shapes(shape, "scores", "low", "high", "counts")
        ax = make_axes(ax, 7.0, 4.0)
        x = self._time_axis(ax)
        gaps = np.abs(np.diff(x))
        cuts = 1 + np.flatnonzero(len(gaps) and gaps > _LONG_GAP * np.median(gaps))
        cut_x = np.insert(x, cuts, x[cuts])  # The added points take NaN.
        missing = lacks_interval(self.scores, self.low, self.high)
        counts = np.full(shape, np.inf) if self.counts is None else self.counts
        sparse, is_used = counts < self.min_count, counts > 0
        is_drawn = np.logical_or.accumulate(is_used, axis=1)
        is_drawn &= np.logical_or.accumulate(is_used[:, ::-1], axis=1)[:, ::-1]
        size = float(np.clip(160 / len(x), 2, 4.5))
        self.lines_, self.sparse_markers_ = [], []
        self.ribbons_: list[Any] = []
        for row, is_thin in enumerate(sparse | missing | ~is_used):
            scores = np.where(is_drawn[row], self.scores[row], np.nan)
            dots, hollow = {**series_style(row), "ms": size}, is_thin & is_used[row]
            ax.plot(x, scores, ":", color=dots["color"], lw=1)
            if self.low is not None:
                edges = [self.low[row], scores, self.high[row]]
                band = np.where(is_drawn[row] & ~missing[row], edges, np.nan)
                cut_band = np.insert(band, cuts, np.nan, axis=1)
                self._draw_ribbon(ax, cut_x, cut_band, dots["color"])
            solid = np.insert(np.where(is_thin, np.nan, scores), cuts, np.nan)
            self.lines_ += ax.plot(cut_x, solid, lw=1.6, **dots)
            self.sparse_markers_ += ax.plot(
                x[hollow], scores[hollow], ls="", mfc="white", mew=size / 4.5, **dots
            )
        ax.axhline(0, **ZERO_LINE)
        label_axis(ax.xaxis, self.time_label)
        label_axis(ax.yaxis, self.label, self.poles)
        self._add_legend(ax, sparse & is_drawn, missing)
        return ax

    def _draw_ribbon(self, ax: Any, x: Array, band: Array, colour: str) -> None:
        low, middle, high = band
        known = ~np.isnan(middle)
        ax.plot(x, middle, color=colour, lw=1.6)
        style = {"color": colour, "alpha": 0.12}
        self.ribbons_.append(ax.fill_between(x, low, high, lw=0, **style))
        # A ribbon over a single slice has no width, so that interval gets a bar.
        alone = known & ~np.r_[False, known[:-1]] & ~np.r_[known[1:], False]
        if alone.any():
            ax.vlines(x[alone], low[alone], high[alone], lw=6, **style)

    def _time_axis(self, ax: Any) -> Any:
        """Set the ticks to suit the kind of time, and give the x positions."""
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
        from matplotlib.ticker import MaxNLocator

        times = self.times
        if times.dtype.kind == "M":
            locator = AutoDateLocator()
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        elif times.dtype.kind in "iuf":
            whole = times.dtype.kind != "f"
            ax.xaxis.set_major_locator(
                MaxNLocator("auto", steps=[1, 2, 5], integer=whole)
            )
            ax.ticklabel_format(axis="x", useOffset=False)
        else:
            x = np.arange(len(times))
            step = -(-len(times) // _MOST_CATEGORY_TICKS)
            labels = show_words(times[::step])
            is_crowded = max(map(len, labels)) * len(labels) > 50
            slant = {"rotation": 35, "ha": "right"} if is_crowded else {}
            ax.set_xticks(x[::step], labels, **slant, **LITERAL)
            return x
        return times

    def _add_legend(
        self, ax: Any, sparse: NDArray[np.bool_], missing: NDArray[np.bool_]
    ) -> None:
        labels = [
            f"{word} (no interval)" if lacks.all() else word
            for word, lacks in zip(show_words(self.words), missing, strict=True)
        ]
        entries = list(zip(self.lines_, labels, strict=True))
        reasons = [f"under {self.min_count}\noccurrences"] if sparse.any() else []
        reasons += ["no interval"] if missing.any() else []
        if reasons:
            entries.append((make_key(), ",\nor ".join(reasons)))
        add_legend(ax, entries)

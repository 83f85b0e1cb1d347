"""Words along a named dimension through time."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skprior._resampling.refit import is_dynamic
from skprior._runtime.validation import check_integer

from ._source import Source
from ._style import COLOURS, LITERAL, MARKERS, ZERO_LINE, make_axes

_MOST_CATEGORY_TICKS = 12


class TrajectoryDisplay:
    """A line through time for each word, with interval ribbons.

    Where a word has too few occurrences in a slice, its score there mostly
    repeats the neighbouring slices. Those slices get a hollow marker and a
    dotted line. Build a display with :meth:`from_estimator`.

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

    def __init__(
        self,
        words: Sequence[str],
        times: ArrayLike,
        scores: ArrayLike,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        min_count: int = 10,
        label: str = "score",
        time_label: str = "time",
    ) -> None:
        self.words = list(words)
        self.times = np.asarray(times)
        self.scores = np.asarray(scores)
        self.low = None if low is None else np.asarray(low)
        self.high = None if high is None else np.asarray(high)
        self.counts = None if counts is None else np.asarray(counts)
        self.min_count = min_count
        self.label = label
        self.time_label = time_label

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
        estimator : fitted DynamicPriorEmbedding, or a BootstrapEmbedding of one
            The model. A :class:`~skprior.BootstrapEmbedding` adds ribbons.
        words : iterable of str, default=None
            The words; unknown ones are left out with a warning. By default, the
            four of ``most_changed``.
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
        source = Source(estimator, confidence)
        model = source.model
        if not is_dynamic(model):
            raise TypeError(
                "Trajectories need a DynamicPriorEmbedding. For a static model, use "
                "DimensionDisplay."
            )
        [name] = source.dimensions(dimension, most=1)
        if words is None:
            words = [word for word, _ in model.most_changed(name, 4)]
        words, rows = source.known(words)
        if source.bootstrap is None:
            table = {"score": model.trajectory(words, name)}
        else:
            table = source.bootstrap.trajectory_intervals(
                words, name, confidence=confidence
            )
        time_label = model.time_column if isinstance(model.time_column, str) else "time"
        if model.time_bins is not None:
            time_label += " (start of slice)"
        return cls(
            words,
            model.times_,
            table["score"],
            low=table.get("low"),
            high=table.get("high"),
            counts=model.slice_counts_[:, rows].T,
            min_count=min_count,
            label=source.axis_label(name),
            time_label=time_label,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the trajectories.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        self
            This display.
        """
        ax = make_axes(ax, 7.0, 4.0)
        x = self._time_axis(ax)
        is_sparse = np.zeros(self.scores.shape, dtype=bool)
        if self.counts is not None:
            is_sparse = self.counts < self.min_count
        self.lines_, self.sparse_markers_, self.ribbons_ = [], [], []
        for row, (scores, sparse) in enumerate(
            zip(self.scores, is_sparse, strict=True)
        ):
            colour = COLOURS[row % len(COLOURS)]
            dots = {"color": colour, "marker": MARKERS[row % len(MARKERS)], "ms": 4.5}
            if self.low is not None and self.high is not None:
                edges = self.low[row], self.high[row]
                ribbon = ax.fill_between(x, *edges, color=colour, alpha=0.15, lw=0)
                self.ribbons_.append(ribbon)
            ax.plot(x, scores, ":", color=colour, lw=1)
            self.lines_ += ax.plot(x, np.where(sparse, np.nan, scores), lw=1.6, **dots)
            self.sparse_markers_ += ax.plot(
                x[sparse], scores[sparse], ls="", mfc="white", **dots
            )
        ax.axhline(0, **ZERO_LINE)
        ax.set_xlabel(self.time_label, **LITERAL)
        ax.set_ylabel(self.label, **LITERAL)
        self._add_legend(ax, bool(is_sparse.any()))
        self.ax_, self.figure_ = ax, ax.figure
        return self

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
            labels = times[::step].astype(str).tolist()
            is_crowded = max(map(len, labels)) * len(labels) > 50
            slant = {"rotation": 35, "ha": "right"} if is_crowded else {}
            ax.set_xticks(x[::step], labels, **slant, **LITERAL)
            return x
        return times

    def _add_legend(self, ax: Any, explain_sparse: bool) -> None:
        from matplotlib.lines import Line2D

        handles, labels = list(self.lines_), list(self.words)
        if explain_sparse:
            style: dict[str, Any] = {"marker": "o", "ms": 4.5, "mfc": "white"}
            handles.append(Line2D([], [], ls=":", lw=1, color="0.35", **style))
            labels.append(f"under {self.min_count}\noccurrences")
        # The words are set afterwards: a legend skips labels that start with "_".
        legend = ax.legend(
            handles,
            ["word"] * len(handles),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=-(-len(handles) // 16),
            frameon=False,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **LITERAL)

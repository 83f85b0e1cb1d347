"""Words on one or two named dimensions."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from skprior._runtime.validation import check_integer

from ._display import (
    Array,
    Display,
    Labels,
)
from ._dots import draw_rows
from ._model import PlottedModel
from ._style import (
    COLOURS,
    ZERO_LINE,
    PoleNames,
    add_legend,
    draw_dots,
    label_axis,
    lacks_interval,
    make_axes,
    make_key,
)
from ._text import show_words


@dataclass(eq=False, repr=False)
class DimensionDisplay(Display):
    """Words on one named dimension (a dot plot) or on two (a labelled map).

    Build one with :meth:`from_estimator`. Read more in the
    :ref:`User Guide <plots>`.

    Parameters
    ----------
    words : sequence of str
        The words.
    scores : array-like of shape (n_words,) or (n_words, 2)
        Their scores on one or two dimensions.
    labels : sequence of str
        The axis label of each dimension.
    low, high : array-like, default=None
        The ends of the intervals, shaped like `scores`. A word whose ends are NaN
        gets a hollow dot.
    poles : sequence of (str, str), default=None
        The names of the negative and the positive end of each dimension.

    Attributes
    ----------
    scatter_ : matplotlib PathCollection
        The dots.
    intervals_ : list of matplotlib LineCollection
        The intervals along each dimension; empty without intervals.
    texts_ : list of matplotlib Text
        The words as drawn. On a map, those that found no room are invisible.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.plot import DimensionDisplay
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... ).fit(texts)
    >>> display = DimensionDisplay.from_estimator(model, ["dreary", "lovely"])
    >>> [text.get_text() for text in display.texts_]
    ['lovely', 'dreary']
    """

    words: Labels
    scores: Array
    _: KW_ONLY
    labels: Labels
    low: Array = None
    high: Array = None
    poles: Sequence[PoleNames] | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        words: str | Iterable[str] | None = None,
        dimension: str | Sequence[str] | None = None,
        *,
        n: int = 10,
        min_count: int | str = "auto",
        time: Any = None,
        category: Any = None,
        confidence: float | None = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot the words of a fitted embedding.

        Parameters
        ----------
        estimator : fitted word model
            Bare, frozen, or in a pipeline or search. A time or category has intervals,
            and a :class:`~skprior.BootstrapEmbedding` gives them to any model.
        words : iterable of str, default=None
            The words; unknown ones are left out with a warning. By default, those
            at the ends of each dimension.
        dimension : str or pair of str, default=None
            One dimension, or those of the x and the y axis. May be left out if the
            model has only one or two.
        n : int, default=10
            How many words to take from each end, if `words` is None.
        min_count : int or "auto", default="auto"
            If `words` is None, pass over rarer words, as ``top_words`` does, and over
            those that the chosen time or category never uses. 0 passes over none.
        time : number, date or category, default=None
            For a dynamic model, the slice; ``None`` is the mean over slices.
        category : label, default=None
            For a categorical model, the category; ``None`` is what all share.
        confidence : float or None, default=0.95
            The level of the intervals; ``None`` hides them.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        DimensionDisplay
            The display, already drawn.
        """
        check_integer("n", n, low=1)
        source = PlottedModel(estimator)
        names = source.dimensions(dimension, most=2)
        index = source.model.find_slice(time, category)
        if words is None:
            words = [
                word
                for name in names
                for pole in ("positive", "negative")
                for word, _ in source.model.top_words(name, n, pole, min_count, index)
            ]
        words = source.known(words)
        where = {"time": time, "category": category}
        tables = [source.estimates(words, name, confidence, where) for name in names]
        table = tables[0]
        if len(names) == 2:
            table = {key: np.c_[table[key], tables[1][key]] for key in table}
        return cls(
            words,
            table["score"],
            labels=[source.axis_label(name, index) for name in names],
            low=table.get("low"),
            high=table.get("high"),
            poles=[source.poles(name) for name in names],
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        shape = (len(self.words),) if self.scores.ndim < 2 else (len(self.words), 2)
        self._check_shapes(shape, "scores", "low", "high")
        if len(self.labels) < self.scores.ndim:
            raise ValueError("labels must hold one label for each dimension.")
        if self.scores.ndim == 2:
            return self._plot_map(ax)
        ax, [self.scatter_], self.intervals_ = draw_rows(
            ax, show_words(self.words), self.scores, (self.low, self.high), sort=True
        )
        ax.axvline(0, **ZERO_LINE)
        self._label_axes(ax.xaxis)
        self.texts_ = ax.get_yticklabels()
        return ax

    def _plot_map(self, ax: Any) -> Any:
        ax = make_axes(ax, 6.5, 5.5)
        from ._labels import label_points

        x, y = self.scores.T
        missing = np.logical_or(*lacks_interval(self.scores, self.low, self.high).T)
        ax.axvline(0, **ZERO_LINE)
        ax.axhline(0, **ZERO_LINE)
        self.intervals_ = []
        if self.low is not None:
            style = {"color": COLOURS[0], "alpha": 0.25, "linewidth": 0.8}
            self.intervals_ = [
                ax.hlines(y, self.low[:, 0], self.high[:, 0], **style),
                ax.vlines(x, self.low[:, 1], self.high[:, 1], **style),
            ]
        self.scatter_ = draw_dots(ax, x, y, missing, size=14)
        ax.margins(0.1)
        self._label_axes(ax.xaxis, ax.yaxis)
        if missing.any():
            add_legend(ax, [(make_key(), "no interval")], fontsize="small")
        self.texts_ = label_points(ax, self.scores, show_words(self.words))
        return ax

    def _label_axes(self, *axes: Any) -> None:
        for i, axis in enumerate(axes):
            label_axis(axis, self.labels[i], self.poles[i] if self.poles else None)

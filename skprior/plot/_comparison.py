"""Categories side by side on a named dimension."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from skprior._embedding.access import embedding_input
from skprior._embedding.categorical import CategoricalPriorEmbedding
from skprior._runtime.validation import check_flag, check_integer
from skprior._text.labels import find_column, mark_labels

from ._display import MOST_ROWS, MOST_SERIES, Array, Display, Labels, check_room
from ._dots import draw_rows
from ._model import PlottedModel
from ._style import ZERO_LINE, PoleNames, label_axis
from ._text import show_word, show_words


@dataclass(eq=False, repr=False)
class ComparisonDisplay(Display):
    """Dots with intervals by category, such as party or newspaper.

    :meth:`from_documents` compares the mean scores of the categories' documents.
    :meth:`from_estimator` compares how the categories use the same words. Read more
    in the :ref:`User Guide <plots>`.

    Parameters
    ----------
    categories : sequence
        The categories.
    scores : array-like of shape (n_categories,) or (n_words, n_categories)
        A score for each category, or for each word in each.
    words : sequence of str, default=None
        The words, if `scores` has a row for each.
    low, high : array-like, default=None
        The ends of the intervals, shaped like `scores`. A score whose ends are NaN
        gets a hollow dot on a dotted line.
    counts : array-like, default=None
        The documents or occurrences behind each score, shaped like `scores`.
    min_count : int, default=0
        Scores with a lower count get a hollow dot.
    sort : bool, default=True
        Where each category has its own row, put the highest score at the top.
    label : str, default="score"
        The label of the x axis.
    poles : (str, str), default=None
        The names of the negative and the positive end of the dimension.

    Attributes
    ----------
    scatters_ : list of matplotlib PathCollection
        The dots: one collection a category if the rows are words, else one in all.
    intervals_ : list of matplotlib LineCollection
        The intervals, grouped likewise; empty without intervals.
    texts_ : list of matplotlib Text
        The labels of the rows, from the top down.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
    >>> from skprior.plot import ComparisonDisplay
    >>> texts = ["a good warm day", "good sun", "a bad cold day", "bad rain"] * 25
    >>> papers = ["Sun", "Sun", "Post", "Post"] * 25
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... )
    >>> bootstrap = BootstrapEmbedding(model, 5, random_state=0).fit(texts)
    >>> display = ComparisonDisplay.from_documents(bootstrap, texts, papers)
    >>> [text.get_text() for text in display.texts_]
    ['Sun (n = 50)', 'Post (n = 50)']
    """

    categories: Labels
    scores: Array
    _: KW_ONLY
    words: Labels = None
    low: Array = None
    high: Array = None
    counts: Array = None
    min_count: int = 0
    sort: bool = True
    label: str = "score"
    poles: PoleNames | None = None

    @classmethod
    def from_documents(
        cls,
        estimator: Any,
        X: Any,
        by: Any,
        *,
        groups: Any = None,
        dimension: str | None = None,
        confidence: float = 0.95,
        sort: bool = True,
        ax: Any = None,
    ) -> Self:
        """Plot the mean score of each category's documents, with its interval.

        Parameters
        ----------
        estimator : fitted BootstrapEmbedding
            Bare, frozen, or in a pipeline or search. It may hold any word model.
        X : documents
            Whatever the estimator accepts; they pass the earlier steps of a pipeline.
        by : array-like of shape (n_documents,), or str
            The category of each document, or the column of `X` that holds it.
        groups : array-like of shape (n_documents,), or str, default=None
            The units that are sampled together, such as speakers.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of the intervals.
        sort : bool, default=True
            Put the highest score at the top. ``False`` keeps the order of
            ``document_intervals``, which suits years or ratings.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        ComparisonDisplay
            The display, already drawn.
        """
        source = PlottedModel(estimator)
        if source.bootstrap is None:
            raise TypeError(
                "Intervals for documents need a bootstrap. Pass "
                "BootstrapEmbedding(model).fit(X) in place of the model."
            )
        if by is None:
            raise ValueError("by must give each document's category; got None.")
        [name] = source.dimensions(dimension, most=1)
        table = source.bootstrap.document_intervals(
            mark_labels(embedding_input(estimator, X), by, groups),
            find_column("by", by, X),
            groups=find_column("groups", groups, X),
            dimension=name,
            confidence=confidence,
        )
        return cls(
            table["by"],
            table["score"],
            low=table["low"],
            high=table["high"],
            counts=table["n_documents"],
            sort=sort,
            label=f"{name}, mean of documents",
            poles=source.poles(name),
        ).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        words: str | Iterable[str] | None = None,
        dimension: str | None = None,
        *,
        n: int = 8,
        categories: Iterable[Any] | None = None,
        confidence: float | None = 0.95,
        min_count: int = 10,
        sort: bool = True,
        ax: Any = None,
    ) -> Self:
        """Plot the scores that words have in each category of a categorical model.

        Parameters
        ----------
        estimator : fitted CategoricalPriorEmbedding
            Bare, frozen, or in a pipeline or search. The intervals are the fit's own,
            or those of a :class:`~skprior.BootstrapEmbedding`.
        words : str or iterable of str, default=None
            The words, a row each; unknown ones are left out with a warning. A single
            word gets a row for each category. By default, the first of
            ``most_different`` among the shown categories.
        dimension : str, default=None
            May be left out if the model has only one.
        n : int, default=8
            How many words to take, if `words` is None.
        categories : iterable, default=None
            The categories to show; by default all. Several words allow up to 12.
        confidence : float or None, default=0.95
            The level of the intervals; ``None`` hides them.
        min_count : int, default=10
            Draw a hollow dot where a category uses a word fewer times. That score
            mostly repeats what the other categories say.
        sort : bool, default=True
            For a single word, put the highest score at the top.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        ComparisonDisplay
            The display, already drawn.
        """
        check_integer("n", n, low=1)
        check_integer("min_count", min_count, low=0)
        source = PlottedModel(estimator)
        model = source.estimator
        if not isinstance(model, CategoricalPriorEmbedding):
            raise TypeError(
                "Words by category need a CategoricalPriorEmbedding. To compare the "
                "documents of several categories, use ComparisonDisplay.from_documents."
            )
        [name] = source.dimensions(dimension, most=1)
        columns: list[Any] = list(range(len(model.categories_)))
        if categories is not None:
            chosen = [categories] if isinstance(categories, str) else categories
            columns = [source.model.find_slice(category=each) for each in chosen]
            if not columns or None in columns:
                raise ValueError(
                    "categories must list some of the model's categories_."
                )
        if words is None:
            words = [word for word, _ in source.model.most_moved(name, n, columns)]
        words = source.known(words)
        table = source.estimates(words, name, confidence)
        table = {key: values[:, columns] for key, values in table.items()}
        return cls(
            model.categories_[columns],
            table["score"],
            words=words,
            low=table.get("low"),
            high=table.get("high"),
            counts=table["count"],
            min_count=min_count,
            sort=sort,
            label=name,
            poles=source.poles(name),
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        check_flag("sort", self.sort)
        n_words = () if self.words is None else (len(self.words),)
        n_categories, has_series = len(self.categories), sum(n_words) > 1
        self._check_shapes((*n_words, n_categories), "scores", "low", "high", "counts")
        if has_series:
            remedy = "Choose some with categories=, or plot one word at a time."
            check_room(n_categories, MOST_SERIES, "categories", remedy)
        check_room(n_categories, MOST_ROWS, "categories", "Merge some, or plot a part.")
        ax, self.scatters_, self.intervals_ = draw_rows(
            ax,
            show_words(self.words if has_series else self.categories),
            self.scores,
            (self.low, self.high),
            series=self.categories if has_series else None,
            counts=self.counts,
            min_count=self.min_count,
            sort=self.sort and not has_series,
        )
        # The categories often differ by far less than their distance from zero, and
        # stretching the axis to reach it would hide that.
        limits = ax.get_xlim()
        if min(limits) < 0 < max(limits):
            ax.axvline(0, **ZERO_LINE)
        of_word = f" of “{show_word(self.words[0])}”" if n_words == (1,) else ""
        label_axis(ax.xaxis, self.label + of_word, self.poles)
        self.texts_ = ax.get_yticklabels()
        return ax

"""How one word's use changes, in the words that go with it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from skprior.inspection._usage import FEW_USES, describe_usage

from ._display import Array, Display, Labels, check_room
from ._dots import draw_rows
from ._style import (
    COLOURS,
    ZERO_LINE,
    label_axis,
    make_axes,
    rows_height,
)
from ._text import LITERAL, show_word, show_words

_MOST_ROWS = 60
_LONGEST_LIST = 70


@dataclass(eq=False, repr=False)
class UsageDisplay(Display):
    """A row for each time or category: how far a word's use there has moved, and how.

    Build one with :meth:`from_estimator`. Read more in the :ref:`User Guide <plots>`.

    Parameters
    ----------
    by : sequence
        The times or categories, from the top row down.
    change : array-like of shape (n_values,)
        The change at each. NaN gets no dot.
    words : sequence of str
        The text to write beside each row.
    counts : array-like of shape (n_values,), default=None
        The uses behind each row. Under ten give a hollow dot.
    connect : bool, default=False
        Join the dots by a line, as suits times.
    label : str, default="change"
        The label of the x axis.

    Attributes
    ----------
    scatter_ : matplotlib PathCollection
        The dots.
    texts_ : list of matplotlib Text
        The words beside each row, from the top down.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.plot import UsageDisplay
    >>> steady = ["cat chased the rat", "click the keyboard key"]
    >>> texts = [*steady, "cat chased a mouse"] * 30 + [*steady, "click a mouse"] * 30
    >>> years = [1950] * 90 + [2000] * 90
    >>> model = PriorBernoulliEmbedding(5, subsample=None, random_state=0).fit(texts)
    >>> UsageDisplay.from_estimator(model, texts, years, "mouse").words[1]
    'click'
    """

    by: Labels
    change: Array
    words: Labels
    _: KW_ONLY
    counts: Array = None
    connect: bool = False
    label: str = "change"

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, by: Any, word: str, n: int = 5, *, ax: Any = None
    ) -> Self:
        """Plot what :func:`~skprior.inspection.usage_words` says of a word.

        Parameters
        ----------
        estimator : fitted word model
            Bare, frozen, bootstrapped, or in a pipeline or search.
        X : documents
            Those of ``fit``, or others.
        by : array-like of shape (n_documents,) or str
            Each document's time or category, or the column of `X` that holds it. There
            is room for 60 values.
        word : str
            A word, a phrase or a wildcard.
        n : int, default=5
            How many words to write beside each row.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        UsageDisplay
            The display, already drawn.
        """
        table, reference, is_time = describe_usage(estimator, X, by, word, n)
        start = show_word(table["by"][reference])
        return cls(
            table["by"],
            table["change"],
            table["words"].tolist(),
            counts=table["count"],
            connect=is_time,
            label=f"change in the use of “{show_word(word)}” from {start}",
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        self._check_shapes((len(self.by),), "change", "words", "counts")
        check_room(
            len(self.by), _MOST_ROWS, "values", "Merge some, as years into decades."
        )
        ax = make_axes(ax, 9.0, rows_height(1.3 * len(self.by)))
        options = {"counts": self.counts, "min_count": FEW_USES, "legend": False}
        _, [self.scatter_], _ = draw_rows(
            ax, show_words(self.by), self.change, **options
        )
        ax.axvline(0, **ZERO_LINE)
        if self.connect:
            ax.plot(self.change, range(len(self.by)), color=COLOURS[0], lw=1.2)
        label_axis(ax.xaxis, self.label)
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        style = {"va": "center", "annotation_clip": False, **place, **LITERAL}
        self.texts_ = [
            ax.annotate(show_word(words, _LONGEST_LIST), (1, row), (8, 0), **style)
            for row, words in enumerate(self.words)
        ]
        return ax

"""The words behind one document's score."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.unwrap import find_model
from skprior._base.words import WordModel
from skprior._corpus.reading import as_one_document
from skprior._document.estimator import GlobalPVDBOW
from skprior._embedding.access import earlier_steps, embedding_input
from skprior._runtime.validation import check_integer
from skprior._text.frames import as_table

from ._display import Array, Display, Labels
from ._model import PlottedModel
from ._style import (
    COLOURS,
    ZERO_LINE,
    PoleNames,
    label_axis,
    label_rows,
    make_axes,
    rows_height,
)
from ._text import show_word, show_words

_REST_COLOUR = "0.7"


@dataclass(eq=False, repr=False)
class ContributionDisplay(Display):
    """Bars of what each word adds to a document's score.

    The words that are not named are summed in grey bars, so that all bars together
    make the score. Build one with :meth:`from_estimator`. Read more in the
    :ref:`User Guide <plots>`.

    Parameters
    ----------
    words : sequence of str
        All the words, or other features, of the document.
    contributions : array-like of shape (n_words,)
        What each adds to the score.
    counts : array-like of shape (n_words,), default=None
        How often the document has each. A count above 1 is written after the word.
    rare : array-like of bool of shape (n_words,), default=None
        The words that are too rare to trust one by one. They share one bar.
    n : int, default=15
        How many words to name: those that add most, whichever their sign.
    label : str, default="score"
        The name of the score.
    poles : (str, str), default=None
        The names of the negative and the positive end of the score.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, from the top down.
    texts_ : list of matplotlib Text
        Their labels.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.plot import ContributionDisplay
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... ).fit(texts)
    >>> display = ContributionDisplay.from_estimator(model, "Bad, bad, but lovely")
    >>> [text.get_text() for text in display.texts_]
    ['lovely', 'bad ×2']
    """

    words: Labels
    contributions: Array
    _: KW_ONLY
    counts: Array = None
    rare: Array = None
    n: int = 15
    label: str = "score"
    poles: PoleNames | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        document: Any,
        dimension: str | None = None,
        *,
        n: int = 15,
        min_count: int | str = "auto",
        time: Any = None,
        category: Any = None,
        label: Any = None,
        ax: Any = None,
    ) -> Self:
        """Plot what the model's ``explain`` says of a document.

        Parameters
        ----------
        estimator : fitted word model, or GlobalPVDBOW with class columns
            Bare, frozen, bootstrapped, or in a pipeline or search.
        document : str or list of str
            One document, in any form that ``explain`` takes. It passes the earlier
            steps of a pipeline.
        dimension : str, default=None
            For a word model. May be left out if it has only one.
        n : int, default=15
            How many words to name.
        min_count : int or "auto", default="auto"
            For a word model: words that are rarer in the training text share one bar.
            ``"auto"`` is as in ``top_words``, and 0 lets every word be named.
        time : number, date or category, default=None
            For a dynamic model, the document's time.
        category : label, default=None
            For a categorical model, the document's category.
        label : label, default=None
            The class whose column to explain, in a model that was fitted with labels.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        ContributionDisplay
            The display, already drawn.
        """
        model = find_model(estimator, WordModel)
        if earlier_steps(estimator):
            document = _pass_steps(estimator, document)
        if isinstance(model, GlobalPVDBOW):
            _refuse_unused(model, dimension=dimension, time=time, category=category)
            table = model.explain(document, label)
        else:
            source = PlottedModel(model)
            index = source.model.find_slice(time, category)
            where = {} if index is None else {"time": time, "category": category}
            table = source.estimator.explain(document, dimension, label=label, **where)
        if "feature" in table:
            words = table["feature"]
            options = _name_class_column(model, table["label"][0])
        else:
            [name] = source.dimensions(dimension, most=1)
            words = table["word"]
            rows = [model.vocabulary_[word] for word in words]
            options = {
                "rare": ~source.model.trusted_words(min_count)[rows],
                "label": source.axis_label(name, index),
                "poles": source.poles(name),
            }
        if not len(words):
            raise ValueError("No word of the document is in the model's vocabulary.")
        contributions, counts = table["contribution"], table.get("count")
        return cls(list(words), contributions, counts=counts, n=n, **options).plot(ax)

    def _draw(self, ax: Any) -> Any:
        check_integer("n", self.n, low=1)
        values = self.contributions
        self._check_shapes((len(self.words),), "contributions", "counts", "rare")
        named, rests = self._choose()
        labels = show_words(self.words[row] for row in named)
        if self.counts is not None:
            labels = [
                f"{label} ×{count:,}" if count > 1 else label
                for label, count in zip(labels, self.counts[named], strict=True)
            ]
        labels += [f"{len(rows):,} {kind}" for kind, rows in rests.items()]
        widths = [*values[named], *(values[rows].sum() for rows in rests.values())]
        colours = [COLOURS[int(value < 0)] for value in values[named]]
        colours += [_REST_COLOUR] * len(rests)

        ax = make_axes(ax, 5.5, rows_height(len(labels)) + 0.2)
        self.bars_ = ax.barh(range(len(labels)), widths, 0.7, color=colours)
        ax.axvline(0, **ZERO_LINE)
        label_rows(ax, labels)
        self.texts_ = ax.get_yticklabels()
        for text in self.texts_[len(named) :]:
            text.set_fontstyle("italic")
        total = f"{values.sum():+.3g}".replace("-", "−")
        label = f"contribution to {self.label}, total {total}"
        label_axis(ax.xaxis, label, self.poles)
        return ax

    def _choose(self) -> tuple[NDArray[np.intp], dict[str, NDArray[np.intp]]]:
        """Give the rows to name, highest first, and the rows of each grey bar."""
        values = self.contributions
        rare = np.zeros(len(values), bool) if self.rare is None else self.rare != 0
        order = np.argsort(-np.abs(values), kind="stable")
        named, others = np.split(order[~rare[order]], [self.n])
        rests = {
            "other" if len(others) == 1 else "others": others,
            "rare word" if rare.sum() == 1 else "rare words": np.flatnonzero(rare),
        }
        named = named[np.argsort(-values[named], kind="stable")]
        return named, {kind: rows for kind, rows in rests.items() if len(rows)}


def _pass_steps(estimator: Any, document: Any) -> Any:
    """Give one document as it reaches the model in a pipeline."""
    X = embedding_input(estimator, as_one_document(document))
    return next(iter(X)) if as_table(X) is None else X


def _refuse_unused(model: WordModel, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(
                f"{name} does not apply to a {type(model).__name__}, which takes label."
            )


def _name_class_column(model: WordModel, label: Any) -> dict[str, Any]:
    """Name the score of a class or a numeric target, and its two ends."""
    classes = getattr(model, "classes_", None)
    if classes is None:
        return {"label": show_word(label), "poles": ("lower", "higher")}
    others = [other for other in classes if other != label]
    name = f"class {show_word(label)}"
    opposite = f"class {show_word(others[0])}" if len(others) == 1 else "other classes"
    return {"label": name, "poles": (opposite, name)}

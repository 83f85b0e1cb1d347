"""What the displays need from a word model, however it is wrapped."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.unwrap import find_model, find_models
from skprior._embedding.access import fitted_words
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import Table
from skprior._resampling.bootstrap import BootstrapEmbedding
from skprior._runtime.validation import warn
from skprior._text.quoting import name_words

from ._style import Poles
from ._text import show_word

_ANCHORS_ON_AXIS = 2
_LONGEST_ANCHOR = 20
# An anchor whose interval is narrower is held by its prior. The poles lie at -1 and 1.
_PINNED_WIDTH = 0.02


class Source:
    """A fitted word model, and its bootstrap if it has one and intervals are wanted."""

    def __init__(self, estimator: Any, intervals: bool = True) -> None:
        self.model: Any = find_model(estimator, PriorEmbedding, "word model")
        self.words = fitted_words(self.model)
        bootstraps = find_models(estimator, BootstrapEmbedding)
        self.bootstrap: Any = bootstraps[0] if bootstraps and intervals else None

    @property
    def kind(self) -> str | None:
        """What the model's slices stand for: "time", "category" or None."""
        return self.words.partition.kind

    def dimensions(self, dimension: str | Sequence[str] | None, most: int) -> list[str]:
        wanted: list[Any] = [dimension]
        if isinstance(dimension, list | tuple) and 0 < len(dimension) <= most:
            wanted = list(dimension)
        elif dimension is None and 1 < len(self.words.dimension_names) <= most:
            wanted = self.words.dimension_names
        return [self.words.find_dimension(name)[0] for name in wanted]

    def slice_arguments(self, time: Any, category: Any) -> dict[str, Any]:
        """Give the keyword, if any, that takes a query to this time or category."""
        self.words.find_slice(time, category)  # refuses one that the model lacks
        given = {"time": time, "category": category}
        return {name: value for name, value in given.items() if value is not None}

    def known(self, words: str | Iterable[str]) -> tuple[list[str], list[int]]:
        """Give the known words, as the user spelt them, and their rows."""
        words = [words] if isinstance(words, str) else list(words)
        rows = {word: self.words.find_row(word) for word in words}
        known = [word for word, row in rows.items() if row >= 0]
        unknown = name_words([str(word) for word, row in rows.items() if row < 0])
        if not known:
            raise ValueError(f"No word to plot is in the vocabulary: [{unknown}].")
        if unknown:
            warn(f"Not in the vocabulary, so not drawn: {unknown}.")
        return known, [rows[word] for word in known]

    def ends(
        self, dimension: str, n: int, min_count: int | str, where: dict[str, Any]
    ) -> list[str]:
        """Give the words at both ends of a dimension, in one slice if one is named."""
        allowed = self.words.trusted_words(min_count)
        index = self.words.find_slice(**where)
        if index is not None and min_count:
            # Every word has a score in every slice, as "internet" has in 1850.
            allowed = allowed & (self.words.slice_counts[index] > 0)
        column = self.words.find_dimension(dimension)[1]
        scores = self.words.vectors(index, column)
        return [
            word
            for sizes in (scores, -scores)
            for word in self._choose(sizes, dimension, n, allowed)
        ]

    def most_changed(self, dimension: str, n: int) -> list[str]:
        """Give the words whose last score is furthest from their first."""
        first, last = self._scores(dimension)[[0, -1]]
        return self._choose(np.abs(last - first), dimension, n)

    def most_different(self, dimension: str, slices: list[int], n: int) -> list[str]:
        """Give the words whose scores in these slices lie furthest apart."""
        return self._choose(
            np.ptp(self._scores(dimension)[slices], axis=0), dimension, n
        )

    def _scores(self, dimension: str) -> NDArray[np.float32]:
        return self.words.named_scores()[self.words.dimension_names.index(dimension)]

    def _choose(
        self, sizes: NDArray[np.float32], dimension: str, n: int, allowed: Any = None
    ) -> list[str]:
        """Give the ``n`` largest of the allowed or trusted words, anchors left out."""
        hidden = ~(self.words.trusted_words() if allowed is None else allowed)
        hidden[self.words.anchor_rows(dimension)] = True
        ranking = self.words.rank(sizes, n, leave_out=np.flatnonzero(hidden))
        if not ranking:
            raise ValueError(
                "The model has no word to show: all are anchors or too rare. Name some "
                "with words=."
            )
        return [word for word, _ in ranking]

    def unpin(self, table: Table, rows: list[int], dimension: str) -> Table:
        """Take away the intervals of anchors whose score was set, not estimated."""
        is_anchor = np.isin(rows, self.words.anchor_rows(dimension))
        pinned = ((table["high"] - table["low"] < _PINNED_WIDTH).T & is_anchor).T
        ends = {end: np.where(pinned, np.nan, table[end]) for end in ("low", "high")}
        return table | ends

    def axis_label(self, dimension: str, where: dict[str, Any]) -> str:
        """Name the dimension, and the slice that ``slice_arguments`` chose."""
        if not where:
            return dimension
        name = self.words.partition.names[self.words.find_slice(**where)]
        return f"{dimension} ({show_word(name)})"

    def poles(self, dimension: str) -> Poles:
        """Name each end of a dimension by the most frequent of its strong anchors."""
        report = self.words.anchor_report
        used = report["used"] & (report["dimension"] == dimension)
        pole, words, counts = (report[key][used] for key in ("pole", "word", "count"))
        places = (pole == "positive").astype(float) - (pole == "negative")
        if (graded := pole == "graded").any():
            places[graded] = report["score"][used][graded]

        def name(sign: int) -> str:
            reach = sign * places
            rows = np.flatnonzero((reach > 0) & (reach >= reach.max() / 2))
            rows = rows[np.argsort(-counts[rows], kind="stable")[:_ANCHORS_ON_AXIS]]
            return ", ".join(show_word(word, _LONGEST_ANCHOR) for word in words[rows])

        return name(-1), name(1)

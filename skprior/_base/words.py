"""Looking words up in a fitted embedding."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._runtime.validation import check_integer, warn
from skprior._text.spelling import normalise, normalise_entry

_MOST_NAMED = 40


def name_words(words: Sequence[str]) -> str:
    """List words for a message, without letting a dictionary fill the screen."""
    listed = ", ".join(map(repr, words[:_MOST_NAMED]))
    n_more = len(words) - _MOST_NAMED
    return listed + (f" and {n_more:,} more" if n_more > 0 else "")


class WordQueries:
    """Word look-up and ranking, for a text estimator with ``vocabulary_``."""

    vocabulary_: dict[str, int]
    word_vectors_: NDArray[np.float32]
    lowercase: bool

    def _query_vectors(self) -> NDArray[np.float32]:
        """Give the vector that stands for each word in queries and exports."""
        check_is_fitted(self)
        return self.word_vectors_

    def _find_row(self, word: object) -> int:
        """Give the row of a word, normalised as in ``fit``, or -1."""
        check_is_fitted(self)
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string; got {word!r}.")
        row = self.vocabulary_.get(normalise(word, self.lowercase))
        if row is None:
            row = self.vocabulary_.get(normalise_entry(word, self.lowercase), -1)
        return row

    def _find_rows(self, words: str | Iterable[str]) -> NDArray[np.int64]:
        """Give each word's row, or -1, with one warning for those unknown."""
        check_is_fitted(self)
        words = [words] if isinstance(words, str) else list(words)
        rows = np.array([self._find_row(word) for word in words], dtype=np.int64)
        unknown = list(dict.fromkeys(str(words[i]) for i in np.flatnonzero(rows < 0)))
        if unknown:
            warn(f"Not in the vocabulary, so scored as NaN: {name_words(unknown)}.")
        return rows

    def _rank(
        self,
        values: NDArray[np.floating],
        n: int,
        *,
        key: NDArray[np.floating] | None = None,
        leave_out: Any = (),
    ) -> list[tuple[str, float]]:
        """Pair the ``n`` words of highest ``key`` (or value) with their values."""
        check_integer("n", n, low=0)
        order = np.argsort(-(values if key is None else key), kind="stable")
        words = list(self.vocabulary_)
        best = order[~np.isin(order, leave_out)][:n]
        return [(words[row], float(values[row])) for row in best]

    def _most_similar(
        self, vectors: NDArray[np.float32], word: str, n: int
    ) -> list[tuple[str, float]]:
        """Rank the other words by the cosine of their vectors with this word's."""
        row = self._find_row(word)
        if row < 0:
            raise ValueError(
                f"{word!r} is not in the vocabulary: the training text lacks it, or "
                "min_count, max_features or stop_words removed it."
            )
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        lengths[lengths == 0] = 1
        cosines = vectors @ (vectors[row] / lengths[row]) / lengths
        return self._rank(np.clip(cosines, -1, 1), n, leave_out=[row])

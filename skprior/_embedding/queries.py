"""What a fitted word model answers, in one slice or over all of them."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.words import WordQueries
from skprior._embedding.anchor_report import Report, used_rows
from skprior._embedding.partition import WHOLE, Partition
from skprior._runtime.validation import check_integer, check_option
from skprior._text.frames import plain_values

# The weights of the word vector and of the context vector.
VECTORS = {"word": (1.0, 0.0), "context": (0.0, 1.0), "mean": (0.5, 0.5)}

Ranking = list[tuple[str, float]]
Table = dict[str, NDArray[Any]]

_ALL = slice(None)
_MODEL_WITH = {"time": "DynamicPriorEmbedding", "category": "CategoricalPriorEmbedding"}
# Rankings trust a word from this count on or, in a corpus too small for that, from this
# share of a typical token's count.
_TRUSTED_COUNT, _TRUSTED_SHARE = 50, 0.1


class EmbeddingQueries(WordQueries):
    """Queries by slice number, where ``None`` is the mean over slices."""

    word_vectors_: NDArray[np.float32]
    context_vectors_: NDArray[np.float32]
    word_counts_: NDArray[np.int64]
    dimension_names_: list[str]
    anchor_report_: Report
    vectors: str

    _partition_kind: ClassVar[str | None] = None
    _auto_min_count: int

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of ``transform``; named dimensions are the last.

        Parameters
        ----------
        input_features : None
            Ignored; present for scikit-learn's sake.

        Returns
        -------
        ndarray of str objects, of shape (n_components,)
            The names.
        """
        check_is_fitted(self)
        n_free = self._named_columns.start
        free = [f"{type(self).__name__.lower()}{i}" for i in range(n_free)]
        return np.array(free + self.dimension_names_, dtype=object)

    def word_table(self, words: str | Iterable[str] | None = None) -> Table:
        """Tabulate words' scores on every named dimension.

        Parameters
        ----------
        words : iterable of str, default=None
            The words; ``None`` is the whole vocabulary, most frequent first. Unknown
            ones get NaN, and one warning.

        Returns
        -------
        dict of ndarray
            ``word``, its ``count`` and a column for each dimension. A model with
            slices gives a row for each word and slice, with the count in that slice
            and a ``time`` or ``category`` column. Pass it to ``pandas.DataFrame``.
        """
        check_is_fitted(self)
        if words is None:
            names, rows = list(self.vocabulary_), np.arange(len(self.vocabulary_))
        else:
            names = [words] if isinstance(words, str) else list(plain_values(words))
            rows = self._find_rows(names)
        partition = self._partition
        table: Table = {
            "word": np.repeat(np.array(names, dtype=object), len(partition)),
            "count": (self._counts_by_slice[:, rows] * (rows >= 0)).T.ravel(),
        }
        if partition.kind is not None:
            table[partition.kind] = np.tile(partition.names, len(rows))
        scores = self._query_vectors(_ALL, self._named_columns, rows)
        scores[:, rows < 0] = np.nan
        for index, name in enumerate(self.dimension_names_):
            column = f"{name}_score" if name in table else name
            table[column] = scores[:, :, index].T.ravel()
        return table

    @property
    def _partition(self) -> Partition:
        return WHOLE

    @property
    def _counts_by_slice(self) -> NDArray[np.int64]:
        return self.word_counts_[np.newaxis]

    @property
    def _by_slice(self) -> NDArray[np.float32]:
        return self.word_vectors_.reshape(-1, *self.context_vectors_.shape)

    @property
    def _named_columns(self) -> slice:
        return slice(self.context_vectors_.shape[1] - len(self.dimension_names_), None)

    def _mix(self) -> tuple[float, float]:
        check_option("vectors", self.vectors, VECTORS)
        return VECTORS[self.vectors]

    def _query_vectors(
        self, slice_index: Any = None, columns: Any = _ALL, rows: Any = _ALL
    ) -> NDArray[np.float32]:
        """Give the vectors that ``vectors`` selects; ``columns`` is no array."""
        check_is_fitted(self)
        words = self._by_slice[:, :, columns][:, rows]
        words = words.mean(axis=0) if slice_index is None else words[slice_index]
        contexts = self.context_vectors_[:, columns][rows]
        word_weight, context_weight = self._mix()
        return word_weight * words + context_weight * contexts

    def _named_scores(self) -> NDArray[np.float32]:
        """Give every word's score, as dimensions x slices x words."""
        check_is_fitted(self)
        return np.moveaxis(self._query_vectors(_ALL, self._named_columns), -1, 0)

    def _find_slice(self, time: Any = None, category: Any = None) -> int | None:
        """Give the slice that a query names, or ``None`` if it names none."""
        check_is_fitted(self)
        given = {"time": time, "category": category}
        for kind, value in given.items():
            if value is not None and kind != self._partition_kind:
                raise ValueError(f"{kind} needs a {_MODEL_WITH[kind]}; leave it out.")
        value = given.get(self._partition_kind or "")
        return None if value is None else self._partition.find(value)

    def _find_dimension(self, dimension: str | None) -> tuple[str, int]:
        """Give a dimension's name and column."""
        check_is_fitted(self)
        names = self.dimension_names_
        if not names:
            raise ValueError("This model has no named dimension. Fit it with anchors.")
        if dimension is None and len(names) == 1:
            dimension = names[0]
        if not isinstance(dimension, str) or dimension not in names:
            raise ValueError(f"dimension must be one of {names}; got {dimension!r}.")
        return dimension, names.index(dimension) - len(names)

    def _word_scores(
        self, words: str | Iterable[str], dimension: str | None, slice_index: Any
    ) -> NDArray[np.float32]:
        _, column = self._find_dimension(dimension)
        rows = self._find_rows(words)
        scores = self._query_vectors(slice_index, column, rows)
        scores[..., rows < 0] = np.nan
        return scores

    def _top_words(
        self,
        dimension: str | None,
        n: int,
        pole: str,
        min_count: int | str,
        slice_index: int | None,
    ) -> Ranking:
        check_option("pole", pole, ("positive", "negative"))
        name, column = self._find_dimension(dimension)
        scores = self._query_vectors(slice_index, column)
        hidden = ~self._trusted_words(min_count, slice_index)
        hidden[self._anchor_rows(name)] = True
        key = scores if pole == "positive" else -scores
        return self._rank(scores, n, key=key, leave_out=np.flatnonzero(hidden))

    def _trusted_words(
        self, min_count: int | str = "auto", slice_index: int | None = None
    ) -> NDArray[np.bool_]:
        """Mark the words that are frequent enough to rank, and that the slice uses."""
        check_integer("min_count", min_count, low=0, also=["auto"])
        least = self._auto_min_count if isinstance(min_count, str) else min_count
        trusted = self.word_counts_ >= least
        if slice_index is not None and least:
            is_used = self._counts_by_slice[slice_index] > 0
            trusted &= is_used | ~is_used.any()  # An empty slice is interpolated.
        return trusted

    def _anchor_rows(self, dimension: str) -> list[int]:
        return used_rows(self.anchor_report_, self.vocabulary_, dimension)


def auto_min_count(counts: NDArray[np.int64]) -> int:
    """Give the count from which rankings trust a word."""
    falling = np.sort(counts)[::-1]
    typical = falling[np.searchsorted(np.cumsum(falling), counts.sum() / 2)]
    return int(min(_TRUSTED_COUNT, _TRUSTED_SHARE * typical))

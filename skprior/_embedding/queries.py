"""What a fitted prior embedding answers, in one time slice or over all of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.words import WordQueries
from skprior._embedding.anchor_report import Report, used_rows
from skprior._native.pooling import add_pooled
from skprior._runtime.parallel import run_tasks, split_by_size
from skprior._runtime.validation import check_option
from skprior._text.encoded import EncodedCorpus

# The weights of the word vector and of the context vector.
VECTORS = {"word": (1.0, 0.0), "context": (0.0, 1.0), "mean": (0.5, 0.5)}
POOLINGS = ("mean", "weighted")

# Under weighted pooling, a word with this share of the text counts half.
_HALF_WEIGHT_SHARE = 1e-2

Ranking = list[tuple[str, float]]


class EmbeddingQueries(WordQueries):
    """Queries by slice number, where ``None`` is the mean over slices."""

    word_vectors_: NDArray[np.float32]
    context_vectors_: NDArray[np.float32]
    word_counts_: NDArray[np.int64]
    dimension_names_: list[str]
    anchor_report_: Report
    vectors: str
    pooling: str
    n_jobs: int | None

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
        n_free = self.context_vectors_.shape[1] - len(self.dimension_names_)
        free = [f"{type(self).__name__.lower()}{i}" for i in range(n_free)]
        return np.array(free + self.dimension_names_, dtype=object)

    @property
    def _by_slice(self) -> NDArray[np.float32]:
        return self.word_vectors_.reshape(-1, *self.context_vectors_.shape)

    def _mix(self) -> tuple[float, float]:
        check_option("vectors", self.vectors, VECTORS)
        return VECTORS[self.vectors]

    def _query_vectors(
        self, slice_index: Any = None, columns: Any = slice(None)
    ) -> NDArray[np.float32]:
        """Give the vectors that ``vectors`` selects."""
        check_is_fitted(self)
        words = self._by_slice[:, :, columns]
        words = words.mean(axis=0) if slice_index is None else words[slice_index]
        word_weight, context_weight = self._mix()
        return word_weight * words + context_weight * self.context_vectors_[:, columns]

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
        scores = self._query_vectors(slice_index, column)[..., rows]
        scores[..., rows < 0] = np.nan
        return scores

    def _top_words(
        self, dimension: str | None, n: int, pole: str, slice_index: int | None
    ) -> Ranking:
        check_option("pole", pole, ("positive", "negative"))
        name, column = self._find_dimension(dimension)
        scores = self._query_vectors(slice_index, column)
        key = scores if pole == "positive" else -scores
        return self._rank(scores, n, key=key, leave_out=self._anchor_rows(name))

    def _anchor_rows(self, dimension: str) -> list[int]:
        return used_rows(self.anchor_report_, self.vocabulary_, dimension)

    def _pool(
        self, text: EncodedCorpus, slices: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """Average each document's vectors, taking word vectors from its slice."""
        check_option("pooling", self.pooling, POOLINGS)
        word_weight, context_weight = self._mix()
        n_words, n_components = self.context_vectors_.shape
        weight_of = np.ones(n_words, dtype=np.float32)
        if self.pooling == "weighted":
            share = self.word_counts_ / self.word_counts_.sum()
            weight_of[:] = _HALF_WEIGHT_SHARE / (_HALF_WEIGHT_SHARE + share)
        word_vectors = self.word_vectors_.reshape(-1, n_components)
        # Pieces keep float32 sums accurate, and tasks short, in any document.
        pieces, source = text.tokens.cut(20_000)
        text = text.with_tokens(pieces)
        sums = np.zeros((len(pieces), n_components), dtype=np.float32)
        totals = np.zeros((len(pieces), 1), dtype=np.float32)

        def pool(part: slice) -> None:
            rows, offsets = text.gather(part)
            weights = weight_of[rows]
            add_pooled(
                totals[part], weight_of[:, None], rows, np.ones_like(weights), offsets
            )
            if context_weight:
                add_pooled(sums[part], self.context_vectors_, rows, weights, offsets)
            if word_weight:
                if len(word_vectors) > n_words:
                    first_rows = (slices[source[part]] * n_words).astype(np.int32)
                    rows = rows + np.repeat(first_rows, np.diff(offsets))
                add_pooled(sums[part], word_vectors, rows, weights, offsets)

        chunk_size = 30_000_000 // (n_components + 20)
        run_tasks(pool, split_by_size(text.lengths, chunk_size), self.n_jobs)
        if len(pieces) > len(slices):
            firsts = np.searchsorted(source, np.arange(len(slices)))
            sums, totals = (np.add.reduceat(x, firsts) for x in (sums, totals))
        totals[totals == 0] = 1
        sums *= max(word_weight, context_weight) / totals
        return sums

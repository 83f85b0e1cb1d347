"""A document's vector is a weighted mean of its words' vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._embedding.slices.partition import SHARED
from skprior._native.dispatch import add_pooled
from skprior._runtime.parallel import run_tasks, split_by_size
from skprior._text.encoded import EncodedCorpus

POOLINGS = ("mean", "weighted", "adapted")


def frequency_weights(
    counts: NDArray[np.int64], half: float = 1e-3
) -> NDArray[np.float32]:
    """Discount frequent words: one with the share ``half`` of the text counts half."""
    return (half / (half + counts / counts.sum())).astype(np.float32)


@dataclass(frozen=True)
class Pooling:
    """How much each word counts; all count alike if ``word_weights`` is ``None``."""

    n_words: int
    word_weights: NDArray[np.float32] | None
    n_jobs: int | None

    def pool(
        self,
        text: EncodedCorpus,
        slices: NDArray[np.int64],
        *,
        by_slice: NDArray[np.float32] | None,
        shared: NDArray[np.float32] | None,
    ) -> NDArray[np.float32]:
        """Pool the mean of two tables, either of which may be left out.

        ``by_slice`` has a vector for each slice and word, ``shared`` one a word.
        """
        tables = [table for table in (by_slice, shared) if table is not None]
        n_columns = tables[0].shape[-1]
        # Pieces keep float32 sums accurate, and tasks short, in any document.
        text, source = text.cut(20_000)
        sums = np.zeros((len(text), n_columns), dtype=np.float32)
        totals = np.zeros((len(text), 1), dtype=np.float32)

        def pool_part(part: slice) -> None:
            rows, bounds = text.gather(part)
            weights = self._weights_of(rows)
            places = np.arange(len(rows), dtype=np.int32)
            ones = np.ones_like(weights)
            add_pooled(totals[part], weights[:, None], places, ones, bounds)
            if shared is not None:
                add_pooled(sums[part], shared, rows, weights, bounds)
            if by_slice is not None:
                own = slices[source[part]]
                _add_by_slice(sums[part], by_slice, own, rows, weights, bounds)

        chunk_size = 30_000_000 // (n_columns + 20)
        run_tasks(pool_part, split_by_size(text.lengths, chunk_size), self.n_jobs)
        if len(text) > len(slices):
            firsts = np.searchsorted(source, np.arange(len(slices)))
            sums, totals = (np.add.reduceat(x, firsts) for x in (sums, totals))
        totals[totals == 0] = 1
        sums *= 1 / len(tables) / totals
        return sums

    def matrix(self, text: EncodedCorpus) -> sparse.csr_array:
        """Give each document's weights on the words, which sum to 1."""
        rows, bounds = text.gather()
        weights = self._weights_of(rows).astype(np.float64)
        found = sparse.csr_array((weights, rows, bounds), (len(text), self.n_words))
        found.sum_duplicates()
        found.data /= np.repeat(found.sum(axis=1), np.diff(found.indptr))
        return found

    def _weights_of(self, rows: NDArray[np.int32]) -> NDArray[np.float32]:
        if self.word_weights is None:
            return np.ones(len(rows), dtype=np.float32)
        return self.word_weights[rows]


def _add_by_slice(
    out: NDArray[np.float32],
    vectors: NDArray[np.float32],
    slices: NDArray[np.int64],
    rows: NDArray[np.int32],
    weights: NDArray[np.float32],
    bounds: NDArray[np.int64],
) -> None:
    n_slices, n_words, n_columns = vectors.shape
    if n_slices > 1:
        own = np.repeat(slices, np.diff(bounds))
        if (slices == SHARED).any():
            words, places = np.unique(rows, return_inverse=True)
            means = np.zeros((len(words), n_columns), dtype=np.float32)
            for table in vectors:
                means += table[words] / n_slices
            unseen = own == SHARED
            add_pooled(out, means, places.astype(np.int32), weights * unseen, bounds)
            weights = weights * ~unseen
        rows = (rows + np.maximum(own, 0) * n_words).astype(np.int32)
    add_pooled(out, vectors.reshape(-1, n_columns), rows, weights, bounds)

"""A space in which a word is the mean of the passages that it occurs in.

Windows see a word's neighbours, and put antonyms together. Whole passages see their
subject and their tone, which is what a document's score should follow.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space, principal_axes, standardise_rows, unit_rows
from skprior._embedding.consensus import constants as tuned
from skprior._embedding.pooling import Pooling, frequency_weights
from skprior._native.dispatch import add_pooled
from skprior._runtime.parallel import check_stop, split_by_size
from skprior._text.encoded import EncodedCorpus

_BATCH_SIZE = 1 << 18


@dataclass(frozen=True)
class PooledPassages:
    """Passages, and the weights with which their words are averaged."""

    text: EncodedCorpus
    word_weights: NDArray[np.float32]
    word_counts: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        text: EncodedCorpus,
        word_counts: NDArray[np.int64],
        word_weights: NDArray[np.float32] | None = None,
    ) -> "PooledPassages":
        if word_weights is None:
            word_weights = frequency_weights(word_counts)
        return cls(text.cut(tuned.LONGEST_PASSAGE)[0], word_weights, word_counts)

    def mean(self, space: Space) -> Space:
        """Give the vector of the whole text."""
        weights = self.word_weights * self.word_counts
        return (weights / weights.sum()).astype(np.float32) @ space

    def batches(self, space: Space) -> Iterator[tuple[EncodedCorpus, Space]]:
        """Give some passages at a time, with their vectors less that of the text."""
        pooling, mean = Pooling(len(space), self.word_weights, 1), self.mean(space)
        for part in split_by_size(self.text.lengths + 32, _BATCH_SIZE):
            check_stop()
            text = self.text.with_tokens(self.text.tokens.select(part))
            slices = np.zeros(len(text), dtype=np.int64)
            vectors = pooling.pool(text, slices, by_slice=None, shared=space)
            vectors[vectors.any(axis=1)] -= mean
            yield text, vectors


def topic_space(space: Space, passages: PooledPassages) -> Space:
    """Pool the passages in ``space``, and then the words from their passages."""
    n_columns = space.shape[1]
    # A last column of ones counts each word's passages.
    sums = np.zeros((len(space), n_columns + 1), dtype=np.float32)
    products = np.zeros((n_columns + 1,) * 2)
    for text, vectors in passages.batches(space):
        ones = np.ones((len(vectors), 1), dtype=np.float32)
        vectors = np.hstack([unit_rows(vectors), ones])
        products += vectors.T @ vectors
        held = text.incidence()
        ones = np.ones(held.nnz, dtype=np.float32)
        add_pooled(sums, vectors, held.indices, ones, held.indptr.astype(np.int64))
    mean = products[-1, :-1] / products[-1, -1]
    spreads, axes = principal_axes(products[:-1, :-1], tuned.TOPIC_COMPONENTS)
    # With few passages the weak directions are noise, and are lifted less.
    floor = 1e-3 + len(spreads) / products[-1, -1]
    axes *= (spreads / (spreads.mean() or 1) + floor) ** tuned.WHITENING
    centring = np.vstack([axes, -mean @ axes]).astype(np.float32)
    return standardise_rows(unit_rows(sums @ centring))

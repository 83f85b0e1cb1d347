"""Blend the vectors learnt from the corpus with pooled pretrained ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space, unit_rows
from skprior._base.pretrained import OutsideVectors
from skprior._native.dispatch import add_pooled
from skprior._pvdbow.features import index_words
from skprior._pvdbow.pooling import pool_documents, whitening_axes
from skprior._runtime.parallel import interruptible, run_tasks, split_by_size
from skprior._runtime.validation import check_stored_array
from skprior._text.encoded import EncodedCorpus

# The blend is whitened by this power of its variances, plus a floor.
_WHITENING_POWER, _FLOOR = 0.15, 0.01
# The pretrained side's share of the variance, before both are cut to n_components.
_PRETRAINED_SHARE = 0.65
_BATCH_TOKENS = 1 << 17
_BATCH_ROWS = 2048
# Wider vectors are folded to this width, which moves a cosine by about 0.02.
_WIDEST = 2048
# The axes of the blend are estimated from about this many documents.
SAMPLE_SIZE = 20_000


class Blend(NamedTuple):
    """An estimator stores these fields as a dict.

    A document's row is its own vector times ``rotation``, plus the sum of its words'
    ``word_vectors`` brought to ``length``; then it is brought to length 1.
    """

    rotation: Space
    word_vectors: Space
    length: float

    def check(self, n_words: int, n_components: int) -> None:
        arrays = (self.rotation, n_components), (self.word_vectors, n_words)
        for array, n_rows in arrays:
            check_stored_array("the blend", array, np.float32, (n_rows, n_components))
            if not np.isfinite(array).all():
                raise ValueError("The model is damaged: its blend is not finite.")
        if not (type(self.length) is float and 0 <= self.length < 1e6):
            raise ValueError("The model is damaged: its blend has no length.")

    def apply(self, vectors: Space, corpus: EncodedCorpus, n_jobs: int | None) -> None:
        """Blend the documents' own ``vectors`` in place."""

        def blend(part: slice) -> None:
            pooled = _pool(self.word_vectors, corpus, part)
            rows = multiply_rows(vectors[part], self.rotation) + self.length * pooled
            vectors[part] = unit_rows(rows)

        sizes = corpus.lengths + len(self.rotation)
        run_tasks(blend, split_by_size(sizes, _BATCH_TOKENS), n_jobs)


def multiply_rows(rows: Space, matrix: Space) -> Space:
    """Give a product whose rows have the same bits in any batch, unlike BLAS's."""
    n_rows, width = rows.shape
    out = np.zeros((n_rows, matrix.shape[1]), dtype=np.float32)
    numbers = np.arange(rows.size, dtype=np.int32) % np.int32(width)
    offsets = np.arange(0, rows.size + 1, width, dtype=np.int64)
    add_pooled(out, matrix, numbers, rows.ravel(), offsets)
    return out


def list_words(
    corpus: EncodedCorpus, part: slice
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Give each document's distinct words, and where each document's begin."""
    return index_words(len(corpus.vocabulary)).distinct(corpus, part)


def _pool(table: Space, corpus: EncodedCorpus, part: slice) -> Space:
    return pool_documents(table, corpus.with_tokens(corpus.tokens.select(part)))


def fit_blend(outside: OutsideVectors, vectors: Space, sample: EncodedCorpus) -> Blend:
    """Find the main axes of the sample's own ``vectors`` and its pooled words."""
    n_components = vectors.shape[1]
    parts = split_by_size(sample.lengths + 64, _BATCH_TOKENS)
    table = _centre_words(outside, sample, parts, max(_WIDEST, n_components))
    widths = [n_components, table.shape[1]]
    shares = np.sqrt(np.repeat([1 - _PRETRAINED_SHARE, _PRETRAINED_SHARE], widths))
    moments = np.zeros((len(shares),) * 2)
    for part in parts:
        joined = np.hstack([vectors[part], _pool(table, sample, part)]) * shares
        moments += interruptible(np.matmul, joined.T, joined)
    axes, gains = interruptible(
        whitening_axes, moments, n_components, _FLOOR, _WHITENING_POWER
    )
    axes = axes * gains * shares[:, np.newaxis]
    own, pretrained = axes[:n_components], axes[n_components:]
    # The mean square length of a pooled vector of length 1, on the new axes.
    pooled_moments = moments[n_components:, n_components:] / _PRETRAINED_SHARE
    spreads = pretrained * interruptible(np.matmul, pooled_moments, pretrained)
    word_vectors = np.empty((len(table), n_components), dtype=np.float32)
    for first in range(0, len(table), _BATCH_ROWS):
        rows = slice(first, first + _BATCH_ROWS)
        word_vectors[rows] = interruptible(np.matmul, table[rows], pretrained)
    length = float(np.sqrt(max(spreads.sum() / len(sample), 0)))
    return Blend(np.ascontiguousarray(own, dtype=np.float32), word_vectors, length)


def _centre_words(
    outside: OutsideVectors, sample: EncodedCorpus, parts: list[slice], widest: int
) -> Space:
    """Give each word its direction less that of the average use, or zeros."""
    counts = np.zeros(len(sample.vocabulary), dtype=np.int64)
    for part in parts:
        np.add.at(counts, list_words(sample, part)[0], 1)
    counts = counts[outside.rows]
    directions = unit_rows(outside.vectors.copy())
    # As if there were one more use, at zero, or a lone word would cancel itself.
    directions -= np.einsum("i,ij->j", counts / (counts.sum() + 1), directions)
    if directions.shape[1] > widest:
        directions = fold_columns(directions, widest)
    table = np.zeros((len(sample.vocabulary), directions.shape[1]), dtype=np.float32)
    table[outside.rows] = directions
    return table


def fold_columns(rows: Space, width: int) -> Space:
    """Add columns up with random signs, which keeps the rows' products on average.

    The blend's time and memory grow with the square of the width.
    """
    signs = np.random.default_rng(0).choice([-1, 1], rows.shape[1]).astype(np.float32)
    folded = np.zeros((len(rows), width), dtype=np.float32)
    for first in range(0, rows.shape[1], width):
        part = rows[:, first : first + width] * signs[first : first + width]
        folded[:, : part.shape[1]] += part
    return folded

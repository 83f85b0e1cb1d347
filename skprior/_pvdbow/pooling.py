"""A vector for each word and n-gram, whose sum over a document is its vector."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._base.linalg import Space, principal_axes, unit_rows
from skprior._native.dispatch import add_pooled
from skprior._pvdbow.features import NgramIndex, index_words
from skprior._runtime.parallel import (
    interruptible,
    progress_bar,
    split_by_size,
    task_runner,
)
from skprior._text.encoded import EncodedCorpus

# A feature's vector is its documents' sum over their count to this power: short of a
# mean, since a word in few documents is known less well.
_COUNT_POWER = 0.75
# Each axis is shrunk by this power of its variance, so that a few do not swamp the
# rest, which a penalised classifier then cannot use. 0.5 would be full whitening.
_WHITENING_POWER = 0.4
_TASK_WORK = 1 << 24  # tokens times components
_TASKS_A_BATCH = 8


def pool_documents(
    table: Space,
    corpus: EncodedCorpus,
    *,
    features: NgramIndex | None = None,
    weights: NDArray[np.float32] | None = None,
    n_jobs: int | None = None,
    verbose: int | str = 0,
) -> Space:
    """Sum the rows of each document's distinct features, and bring that to length 1.

    By default the features are the first ``len(table)`` words, each of weight 1.
    """
    index = index_words(len(table)) if features is None else features

    def pool(part: slice, rows: Space) -> None:
        found, offsets = index.distinct(corpus, part)
        shares = np.ones(len(found), np.float32) if weights is None else weights[found]
        add_pooled(rows, table, found, shares, offsets)

    sizes = corpus.lengths * index.order
    return embed_in_batches(pool, sizes, table.shape[1], n_jobs, verbose)


def embed_in_batches(
    fill: Callable[[slice, Space], None],
    sizes: NDArray[np.int64],
    n_components: int,
    n_jobs: int | None,
    verbose: int | str,
) -> Space:
    """Give rows of length 1, or 0; ``fill`` sets those of a slice of the documents."""
    out = np.zeros((len(sizes), n_components), dtype=np.float32)
    if len(sizes) == 1:  # The usual call when a model is served needs no threads.
        fill(slice(None), out)
        return unit_rows(out)

    def embed(part: slice) -> int:
        fill(part, out[part])
        return len(unit_rows(out[part]))

    with (
        task_runner(n_jobs) as run,
        progress_bar(len(sizes), verbose, "Inferring", "documents") as advance,
    ):
        for n_documents in run(embed, split_by_size(sizes, _task_size(n_components))):
            advance(n_documents)
    return out


def fit_feature_vectors(
    documents: Space,
    features: NgramIndex,
    weights: NDArray[np.float32],
    corpus: EncodedCorpus,
    n_jobs: int | None,
) -> Space:
    """Estimate each feature's vector from the ``documents`` that hold it.

    This is one step of power iteration on the document-term matrix. It averages out
    the noise of a short training, and gives the leaves of a tree vectors of their own.
    ``documents`` is overwritten.
    """
    # Centred over the matrix's entries, since any mean left in the table would set
    # training documents apart: they hold more known words than new ones.
    parts = split_by_size(corpus.lengths, _task_size(documents.shape[1]))
    sizes = np.concatenate([np.diff(features.distinct(corpus, p)[1]) for p in parts])
    total = np.einsum("i,ij->j", sizes, documents, dtype=np.float64)
    # As if there were one more document, at zero, or a lone one would cancel itself.
    documents -= total / (sizes.sum() + sizes.mean())
    table, counts = _sum_by_feature(documents, features, corpus, n_jobs)
    table *= (np.maximum(counts, 1) ** -_COUNT_POWER).astype(np.float32)[:, np.newaxis]
    del documents
    pooled = pool_documents(
        table, corpus, features=features, weights=weights, n_jobs=n_jobs
    )
    whitening = interruptible(_partial_whitening, pooled)
    for first in range(0, len(table), 4096):
        rows = table[first : first + 4096]
        rows[:] = interruptible(np.matmul, rows, whitening)
    return table


def _sum_by_feature(
    documents: Space, features: NgramIndex, corpus: EncodedCorpus, n_jobs: int | None
) -> tuple[Space, NDArray[np.int64]]:
    """Sum and count the vectors of the documents that hold each feature."""
    sums = np.zeros((features.size, documents.shape[1]), dtype=np.float32)
    counts = np.zeros(features.size, dtype=np.int64)
    task_size = _task_size(documents.shape[1])

    # Each task has its own features, so every sum is taken in the documents' order.
    def add(held: sparse.csc_array, vectors: Space, rows: slice) -> None:
        offsets = held.indptr[rows.start : rows.stop + 1].astype(np.int64)
        holders = held.indices.astype(np.int32, copy=False)
        add_pooled(sums[rows], vectors, holders, held.data, offsets)

    sizes = corpus.lengths * features.order
    with task_runner(n_jobs) as run:
        for part in split_by_size(sizes, _TASKS_A_BATCH * task_size):
            found, offsets = features.distinct(corpus, part)
            entries = np.ones(len(found), np.float32), found, offsets.astype(np.int32)
            held = sparse.csr_array(entries, (len(offsets) - 1, features.size)).tocsc()
            n_holders = np.diff(held.indptr)
            counts += n_holders
            tasks = split_by_size(n_holders, task_size)
            list(run(partial(add, held, documents[part]), tasks))
    return sums, counts


def _partial_whitening(documents: Space) -> Space:
    """Give a ZCA map. With few documents the weak axes are noise, and gain less."""
    moments = documents.T @ documents
    floor = len(moments) / len(documents)
    axes, gains = whitening_axes(moments, len(moments), floor, _WHITENING_POWER)
    return ((axes * gains) @ axes.T).astype(np.float32)


def whitening_axes(
    moments: NDArray[np.floating], n_axes: int, floor: float, power: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the main axes, the strongest first, and a gain that evens out each."""
    spreads, axes = principal_axes(moments, n_axes)
    return axes[:, ::-1], (spreads[::-1] / (spreads.mean() or 1) + floor) ** -power


def _task_size(n_components: int) -> int:
    return _TASK_WORK // (n_components + 32)

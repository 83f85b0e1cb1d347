"""From documents to the sparse matrix of the patterns that they hold."""

import numpy as np
from scipy import sparse

from skprior._runtime.parallel import check_stop, progress_bar, task_runner
from skprior._runtime.validation import check_fits_in_memory
from skprior._text.encoded import EncodedCorpus

from ._kernels import match_documents
from .index import split_documents
from .table import PatternTable

_WORK_PER_CALL = 1 << 21


def match_patterns(
    corpus: EncodedCorpus,
    patterns: PatternTable,
    n_jobs: int | None,
    verbose: int | str,
) -> sparse.csr_matrix:
    """Return documents x patterns. The corpus must be encoded by `patterns.ranks`."""
    trie, columns, n_patterns = patterns.trie, patterns.positions, len(patterns.nodes)
    sizes: list[int] = []

    def match(part: slice) -> list[tuple[np.ndarray, np.ndarray]]:
        ids, offsets = corpus.gather(part)
        pieces = []
        # One document can hold millions of patterns. The kernel returns after a fixed
        # amount of work, so that Ctrl-C and the memory check get their turn.
        while len(offsets) > 1:
            check_stop()
            found, ends = match_documents(trie, columns, ids, offsets, _WORK_PER_CALL)
            offsets = offsets[len(ends) - 1 :]
            sizes.append(len(found))
            check_fits_in_memory(
                8 * sum(sizes),
                "The result of transform",
                "Lower max_patterns, or transform fewer documents at a time.",
            )
            piece = _to_matrix(found, ends, n_patterns, bool)
            piece.sort_indices()
            pieces.append((piece.indices, np.diff(ends)))
        return pieces

    parts = split_documents(corpus)
    pieces = [(columns[:0], np.zeros(1, dtype=np.int64))]
    with (
        progress_bar(len(corpus), verbose, "Matching", "documents") as advance,
        task_runner(n_jobs) as run,
    ):
        for part, result in zip(parts, run(match, parts), strict=True):
            pieces += result
            advance(part.stop - part.start)
    offsets = np.cumsum(np.concatenate([lengths for _, lengths in pieces]))
    indices = np.empty(offsets[-1], dtype=np.int32)
    end = len(indices)
    while pieces:  # Each piece is freed as soon as it is copied.
        found, _ = pieces.pop()
        indices[end - len(found) : end] = found
        end -= len(found)
    return _to_matrix(indices, offsets, n_patterns, np.float32)


def _to_matrix(
    indices: np.ndarray, offsets: np.ndarray, n_columns: int, dtype: type
) -> sparse.csr_matrix:
    ones: np.ndarray = np.ones(len(indices), dtype=dtype)
    shape = (len(offsets) - 1, n_columns)
    return sparse.csr_matrix((ones, indices, offsets), shape=shape)

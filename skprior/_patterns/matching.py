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

    def match(part: slice) -> list[sparse.csr_matrix]:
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
                10 * sum(sizes),
                "The result of transform",
                "Lower max_patterns, or transform fewer documents at a time.",
            )
            marks = np.ones(len(found), dtype=bool), found, ends
            pieces.append(sparse.csr_matrix(marks, shape=(len(ends) - 1, n_patterns)))
            pieces[-1].sort_indices()
        return pieces

    parts = split_documents(corpus)
    pieces = [sparse.csr_matrix((0, n_patterns), dtype=bool)]
    with (
        progress_bar(len(corpus), verbose, "Matching", "documents") as advance,
        task_runner(n_jobs) as run,
    ):
        for part, result in zip(parts, run(match, parts), strict=True):
            pieces += result
            advance(part.stop - part.start)
    matrix = sparse.vstack(pieces, format="csr")
    pieces.clear()  # Free them before the floats are made.
    matrix.data = np.ones(matrix.nnz, dtype=np.float32)
    return matrix

"""The kernel that counts and tests pairs of words, one word's row at a time."""

from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t

from ._index cimport Index, read_document, view_index
from ._statistics cimport Test, test_statistic

import numpy as np

from ._statistics import TESTS


cdef Py_ssize_t count_partners(
    const Index* index,
    int32_t root,
    bint sparse,
    int32_t min_support,
    int32_t* counts,
    int32_t* partners,
) noexcept nogil:
    """Fill `counts` (zero on entry) for the frequent partners, and list them."""
    cdef int64_t start = index.posting_offsets[root]
    cdef int64_t end = index.posting_offsets[root + 1], posting
    cdef const int32_t* cursor
    cdef Py_ssize_t n = 0
    cdef int32_t word, count
    for posting in range(start, end):
        cursor = read_document(index, posting, end)
        word = cursor[0]
        while word != root:
            counts[word] += 1
            cursor += 1
            word = cursor[0]
    if not sparse:
        for word in range(root):
            count = counts[word]
            partners[n] = word
            n += count >= min_support
            counts[word] = count * (count >= min_support)
        return n
    # A rare root has few partners: reading its documents again finds them faster than
    # a sweep over all words. A negated count marks a partner as already listed.
    for posting in range(start, end):
        cursor = read_document(index, posting, end)
        while cursor[0] != root:
            count = counts[cursor[0]]
            if count >= min_support:
                partners[n] = cursor[0]
                n += 1
                counts[cursor[0]] = -count
            elif count > 0:
                counts[cursor[0]] = 0
            cursor += 1
    for word in range(n):
        counts[partners[word]] *= -1
    return n


def find_pairs(
    index,
    int32_t first_root,
    int32_t end_root,
    int32_t min_support,
    *,
    str test_name=None,
    double theta0=0,
    double min_statistic=0,
    bint positive_only=False,
):
    """Return (root, partner, support) rows and strengths of the pairs that pass.

    A pair's strength is its test statistic. Without a `test_name`, every pair that
    reaches `min_support` passes, and its strength is its support.
    """
    cdef Index view = view_index(index)
    cdef const int64_t[::1] work = index.work
    cdef const int32_t[::1] supports = index.supports
    cdef double n_documents = index.n_documents, min_odds = exp(theta0) * (1 - 1e-9)
    cdef double odds, statistic
    cdef double cells[4]
    cdef bint tested = test_name is not None
    cdef Test test = TESTS[test_name or "wald"]
    cdef Py_ssize_t n = 0, n_partners, i
    cdef int32_t root, word, count
    for root in range(first_root, end_root):
        n += min(root, work[root] // min_support)
    cdef int32_t[:, ::1] pairs = np.empty((n, 3), dtype=np.int32)
    cdef double[::1] statistics = np.empty(n)
    cdef int32_t[::1] counts = np.zeros(end_root, dtype=np.int32)
    cdef int32_t[::1] partners = np.empty(end_root, dtype=np.int32)
    n = 0
    with nogil:
        for root in range(first_root, end_root):
            n_partners = count_partners(
                &view, root, 2 * work[root] < root, min_support, &counts[0],
                &partners[0],
            )
            for i in range(n_partners):
                word = partners[i]
                count = counts[word]
                counts[word] = 0
                statistic = count
                if tested:
                    cells[0] = n_documents - supports[root] - supports[word] + count
                    cells[0] += 0.5
                    cells[1] = supports[root] - count + 0.5
                    cells[2] = supports[word] - count + 0.5
                    cells[3] = count + 0.5
                    odds = cells[0] * cells[3] / (cells[1] * cells[2])
                    if positive_only and odds <= 1:
                        continue
                    # Within theta0 of independence the statistic is 0, and seeing
                    # that from the odds saves a logarithm.
                    if min_statistic > 0 and odds < min_odds and odds * min_odds > 1:
                        continue
                    statistic = test_statistic(cells, 2, log(odds), theta0, test)
                    if statistic < min_statistic:
                        continue
                pairs[n, 0], pairs[n, 1], pairs[n, 2] = root, word, count
                statistics[n] = statistic
                n += 1
    return np.asarray(pairs)[:n].copy(), np.asarray(statistics)[:n].copy()

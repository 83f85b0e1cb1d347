"""The kernel that finds which patterns a document holds."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


cdef struct Walk:
    const int32_t* words
    const int32_t* first_child
    const int32_t* columns
    const uint8_t* present
    int32_t* found
    int64_t n_found
    int64_t work


cdef void visit(Walk* walk, int32_t parent) noexcept nogil:
    cdef int32_t start = walk.first_child[parent], end = walk.first_child[parent + 1]
    cdef int32_t node
    walk.work += end - start
    for node in range(start, end):
        if walk.present[walk.words[node]]:
            walk.found[walk.n_found] = walk.columns[node]
            walk.n_found += walk.columns[node] >= 0
            if walk.first_child[node] != walk.first_child[node + 1]:
                visit(walk, node)


def match_documents(
    trie,
    const int32_t[::1] columns,
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    int64_t max_work,
):
    """Return the unsorted columns of each document, as (columns, offsets).

    `ids` are ranks. `columns` is -1 for a node that is no pattern. The call returns
    after the document at which it has looked at `max_work` nodes.
    """
    cdef const int32_t[::1] words = trie.words, first_child = trie.first_child
    cdef uint8_t[::1] present = np.zeros(first_child[0], dtype=np.uint8)
    cdef int32_t[::1] distinct = np.empty(first_child[0], dtype=np.int32)
    cdef int32_t[::1] found = np.empty(max_work + words.shape[0] + 1, dtype=np.int32)
    cdef int64_t[::1] ends = np.zeros(offsets.shape[0], dtype=np.int64)
    cdef Py_ssize_t document = 0, n_distinct, i
    cdef int32_t rank
    if words.shape[0] == 0:
        return np.empty(0, dtype=np.int32), np.asarray(ends)
    cdef Walk walk = Walk(
        &words[0], &first_child[0], &columns[0], &present[0], &found[0], 0, 0
    )
    with nogil:
        while document + 1 < offsets.shape[0] and walk.work < max_work:
            n_distinct = 0
            for i in range(offsets[document], offsets[document + 1]):
                rank = ids[i]
                if not present[rank]:
                    present[rank] = True
                    distinct[n_distinct] = rank
                    n_distinct += 1
            for i in range(n_distinct):
                visit(&walk, distinct[i])
            for i in range(n_distinct):
                present[distinct[i]] = False
            document += 1
            ends[document] = walk.n_found
    return np.asarray(found)[:walk.n_found].copy(), np.asarray(ends)[:document + 1]

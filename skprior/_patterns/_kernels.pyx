"""The miner's kernels. Those here index documents, and match patterns in them."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

import numpy as np

include "_statistics.pxi"
include "_search.pxi"


def count_words(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    int64_t[::1] occurrences,
    int64_t[::1] supports,
):
    """Add each word's number of tokens and of documents."""
    cdef int32_t[::1] seen_in = np.zeros(supports.shape[0], dtype=np.int32)
    cdef Py_ssize_t document, i
    cdef int32_t word
    with nogil:
        for document in range(1, offsets.shape[0]):
            for i in range(offsets[document - 1], offsets[document]):
                word = ids[i]
                occurrences[word] += 1
                supports[word] += seen_in[word] != document
                seen_in[word] = <int32_t>document


def count_neighbors(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const uint8_t[::1] skipped,
    int32_t[:, :, ::1] buckets,
):
    """Count what stands on either side of a word's last use in each document.

    `buckets` is words x sides x hash buckets. `skipped` words are passed over.
    """
    cdef int32_t[::1] seen_in = np.zeros(skipped.shape[0], dtype=np.int32)
    cdef uint32_t n_buckets = buckets.shape[2], bucket, later_bucket
    cdef Py_ssize_t document, i
    cdef int32_t word, waiting
    with nogil:
        for document in range(1, offsets.shape[0]):
            # The end of a document counts as a neighbour; its start does not.
            later_bucket = 0
            waiting = -1
            for i in range(offsets[document] - 1, offsets[document - 1] - 1, -1):
                word = ids[i]
                if skipped[word]:
                    continue
                bucket = ((<uint32_t>word * 2654435761U >> 16) * n_buckets) >> 16
                if waiting >= 0:
                    buckets[waiting, 0, bucket] += 1
                    waiting = -1
                if seen_in[word] != document:
                    seen_in[word] = <int32_t>document
                    buckets[word, 1, later_bucket] += 1
                    waiting = word
                later_bucket = bucket


def add_postings(
    const int32_t[::1] words,
    const int64_t[::1] offsets,
    int32_t first_document,
    int32_t[::1] postings,
    int64_t[::1] cursors,
    int64_t[::1] work,
):
    """Append sorted documents to their words' lists, and add up each word's pairs."""
    cdef Py_ssize_t document, i
    cdef int32_t word
    with nogil:
        for document in range(offsets.shape[0] - 1):
            for i in range(offsets[document], offsets[document + 1]):
                word = words[i]
                postings[cursors[word]] = first_document + <int32_t>document
                cursors[word] += 1
                work[word] += i - offsets[document]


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
                walk.found[walk.n_found] = columns[distinct[i]]  # the word by itself
                walk.n_found += columns[distinct[i]] >= 0
                visit(&walk, distinct[i])
            walk.work += n_distinct
            for i in range(n_distinct):
                present[distinct[i]] = False
            document += 1
            ends[document] = walk.n_found
    return np.asarray(found)[:walk.n_found].copy(), np.asarray(ends)[:document + 1]

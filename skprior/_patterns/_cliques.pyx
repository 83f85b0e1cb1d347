"""The kernel that finds the frequent cliques of a graph of word pairs."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from ._index cimport Index, read_document, view_index
from ._statistics cimport MAX_ORDER, lower_bound

import numpy as np


cdef extern from "bits.h" nogil:
    ctypedef int64_t (*count_common_t)(
        const uint64_t*, const uint64_t*, Py_ssize_t
    ) noexcept nogil
    count_common_t choose_count_common(bint portable)


cdef enum:
    # In units of about a nanosecond.
    WORK_BETWEEN_REPORTS = 1 << 23
    WORK_PER_SET = 32


cdef struct Buffer:
    void* data
    size_t capacity


cdef inline int reserve(Buffer* buffer, size_t size) except -1 nogil:
    cdef void* grown
    if size > buffer.capacity:
        size = max(size, buffer.capacity + buffer.capacity // 2)
        grown = realloc(buffer.data, size)
        if grown == NULL:
            with gil:
                raise MemoryError("Out of memory while mining; set max_candidates.")
        buffer.data, buffer.capacity = grown, size
    return 0


cdef struct Level:
    Py_ssize_t n_sets
    Buffer words, supports, n_children  # of every set found at this order
    Buffer siblings, bitsets  # of the children of the set being extended


cdef class CliqueSearch:
    """A depth-first search for the frequent cliques of a graph of pairs.

    Each set has a bitset over its root's documents. With `min_support=0` cliques are
    only counted. `report(n_new_sets)` is called often, and may raise to end the search.
    """

    cdef object index, report
    cdef Index view
    cdef const int32_t[::1] edges
    cdef const int64_t[::1] edge_offsets
    cdef uint64_t[::1] tile
    cdef Level[MAX_ORDER + 1] levels
    cdef count_common_t count_common
    cdef int max_order
    cdef int32_t min_support
    cdef bint check_edges
    cdef Py_ssize_t width
    cdef int64_t work, n_unreported

    def __init__(
        self, index, edges, edge_offsets, int max_order, int32_t min_support,
        bint check_edges, report, bint portable=False,
    ):
        if not 3 <= max_order <= MAX_ORDER:
            raise ValueError(f"max_order must be from 3 to {MAX_ORDER}.")
        self.index, self.view = index, view_index(index)
        self.edges, self.edge_offsets = edges, edge_offsets
        self.max_order, self.min_support = max_order, min_support
        self.check_edges, self.report = check_edges, report
        self.count_common = choose_count_common(portable)
        self.tile = np.empty(len(edge_offsets), dtype=np.uint64)

    def __dealloc__(self):
        for order in range(MAX_ORDER + 1):
            free(self.levels[order].words.data)
            free(self.levels[order].supports.data)
            free(self.levels[order].n_children.data)
            free(self.levels[order].siblings.data)
            free(self.levels[order].bitsets.data)

    def run(self, int32_t first_root, int32_t end_root):
        """Search from these roots; return the number of sets of order 3, 4, ..."""
        cdef int32_t root
        with nogil:
            for root in range(first_root, end_root):
                self.search_root(root)
            self.flush()
        return [self.levels[order].n_sets for order in range(3, self.max_order + 1)]

    def get_level(self, int order):
        """Return an order's last words, supports, and its parents' child counts."""
        cdef Level* level = &self.levels[order]
        cdef Level* above = &self.levels[order - 1]
        return (
            copy_out(&level.words, level.n_sets),
            copy_out(&level.supports, level.n_sets),
            copy_out(&above.n_children, above.n_sets),
        )

    cdef int flush(self) except -1 nogil:
        with gil:
            self.report(self.n_unreported)
        self.work = self.n_unreported = 0
        return 0

    cdef int search_root(self, int32_t root) except -1 nogil:
        cdef Py_ssize_t n = self.edge_offsets[root + 1] - self.edge_offsets[root]
        cdef Level* level = &self.levels[2]
        if n == 0:
            return 0
        reserve(&level.siblings, 4 * n)
        memcpy(level.siblings.data, &self.edges[self.edge_offsets[root]], 4 * n)
        if self.min_support and n > 1:
            self.fill_bitsets(root, <int32_t*>level.siblings.data, n)
        level.n_sets += n
        return self.extend(2, n)

    cdef int fill_bitsets(
        self, int32_t root, const int32_t* partners, Py_ssize_t n
    ) except -1 nogil:
        cdef int64_t start = self.view.posting_offsets[root], posting
        cdef int64_t end = self.view.posting_offsets[root + 1]
        cdef uint64_t* tile = &self.tile[0]
        cdef uint64_t* bitsets
        cdef uint64_t bit
        cdef const int32_t* cursor
        cdef Py_ssize_t i, column
        cdef int32_t last = partners[n - 1]
        self.width = (end - start + 63) // 64
        reserve(&self.levels[2].bitsets, 8 * n * self.width)
        bitsets = <uint64_t*>self.levels[2].bitsets.data
        for column in range(self.width):
            # `tile` gets a bit for each of the next 64 documents that holds a word.
            # Setting it for all words is faster than testing which are partners, and
            # only the partners' entries are cleared and read.
            for i in range(n):
                tile[partners[i]] = 0
            bit = 1
            for posting in range(start, min(start + 64, end)):
                cursor = read_document(&self.view, posting, end)
                while cursor[0] <= last:
                    tile[cursor[0]] |= bit
                    cursor += 1
                bit <<= 1
            start += 64
            for i in range(n):
                bitsets[i * self.width + column] = tile[partners[i]]
        return 0

    cdef int extend(self, int order, Py_ssize_t n_siblings) except -1 nogil:
        """Extend each of the newest `n_siblings` sets of this order, recursively."""
        cdef Level* level = &self.levels[order]
        cdef Level* below = &self.levels[order + 1]
        cdef Py_ssize_t first = level.n_sets - n_siblings, j, n
        cdef bint deeper = order + 1 < self.max_order
        reserve(&below.siblings, 4 * n_siblings)
        if self.min_support:
            reserve(&level.n_children, 4 * level.n_sets)
            if deeper:
                reserve(&below.bitsets, 8 * n_siblings * self.width)
        for j in range(n_siblings):
            n = self.join(order, j, deeper) if j else 0
            if self.min_support:
                (<int32_t*>level.n_children.data)[first + j] = <int32_t>n
            below.n_sets += n
            self.n_unreported += n
            self.work += j * (self.width + 8) + n * WORK_PER_SET
            if self.work > WORK_BETWEEN_REPORTS:
                self.flush()
            if deeper and n:
                self.extend(order + 1, n)
        return 0

    cdef Py_ssize_t join(self, int order, Py_ssize_t j, bint deeper) except -1 nogil:
        """Find the children of sibling j among the siblings before it."""
        cdef Level* below = &self.levels[order + 1]
        cdef const int32_t* siblings = <int32_t*>self.levels[order].siblings.data
        cdef const uint64_t* bitsets = <uint64_t*>self.levels[order].bitsets.data
        cdef const int32_t* edge = &self.edges[0] + self.edge_offsets[siblings[j]]
        cdef const int32_t* end = &self.edges[0] + self.edge_offsets[siblings[j] + 1]
        cdef int32_t* children = <int32_t*>below.siblings.data
        cdef uint64_t* joined = <uint64_t*>below.bitsets.data
        cdef Py_ssize_t width = self.width, n = 0, i, k
        cdef int32_t* supports = NULL
        cdef int64_t support
        cdef bint few_edges = end - edge < 8 * j
        if self.min_support:
            reserve(&below.words, 4 * (below.n_sets + j))
            reserve(&below.supports, 4 * (below.n_sets + j))
            supports = <int32_t*>below.supports.data + below.n_sets
        for i in range(j):
            if self.check_edges:
                if few_edges:
                    while edge != end and edge[0] < siblings[i]:
                        edge += 1
                else:
                    edge = lower_bound(edge, end, siblings[i])
                if edge == end:
                    break
                if edge[0] != siblings[i]:
                    continue
            if self.min_support:
                support = self.count_common(
                    bitsets + i * width, bitsets + j * width, width
                )
                if support < self.min_support:
                    continue
                supports[n] = <int32_t>support
                if deeper:
                    for k in range(width):
                        joined[k] = bitsets[i * width + k] & bitsets[j * width + k]
                    joined += width
            children[n] = siblings[i]
            n += 1
        if self.min_support:
            memcpy(<int32_t*>below.words.data + below.n_sets, children, 4 * n)
        return n


cdef copy_out(const Buffer* buffer, Py_ssize_t n):
    cdef int32_t[::1] copy = np.empty(n, dtype=np.int32)
    if n:
        memcpy(&copy[0], buffer.data, 4 * n)
    return np.asarray(copy)

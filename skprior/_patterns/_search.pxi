# The search for pairs of words, and then for the frequent cliques of those pairs.
#
# Words are ranked from the most frequent down. A set is counted from its rarest word,
# its root, so that only the root's documents are visited. A document lists its words
# by rank: those before the root are the ones it can be joined with.

from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

import numpy as np


cdef extern from "kernels.h" nogil:
    void prefetch "sk_prefetch" (const void* address)


cdef inline int64_t count_common(
    const uint64_t* a, const uint64_t* b, Py_ssize_t n
) noexcept nogil:
    """Count the bits that two bitsets share, by sideways addition."""
    cdef uint64_t x, count = 0
    cdef Py_ssize_t i
    for i in range(n):
        x = a[i] & b[i]
        x -= (x >> 1) & 0x5555555555555555ULL
        x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL)
        x = (x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL
        count += (x * 0x0101010101010101ULL) >> 56
    return count


cdef struct Index:
    const int32_t* words
    const int64_t* offsets
    const int32_t* postings
    const int64_t* posting_offsets


cdef inline Index view_index(index) except *:
    cdef const int32_t[::1] words = index.words, postings = index.postings
    cdef const int64_t[::1] offsets = index.offsets, starts = index.posting_offsets
    return Index(&words[0], &offsets[0], &postings[0], &starts[0])


cdef inline const int32_t* read_document(
    const Index* index, int64_t posting, int64_t end
) noexcept nogil:
    # A root's documents lie scattered over a corpus much larger than the cache, so
    # those that come next are fetched ahead.
    cdef const int32_t* ahead
    if posting + 8 < end:
        prefetch(index.offsets + index.postings[posting + 8])
        ahead = index.words + index.offsets[index.postings[posting + 3]]
        prefetch(ahead)
        prefetch(ahead + 16)
        prefetch(ahead + 32)
        prefetch(ahead + 48)
    return index.words + index.offsets[index.postings[posting]]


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
    cdef int max_order
    cdef int32_t min_support
    cdef bint check_edges
    cdef Py_ssize_t width
    cdef int64_t work, n_unreported

    def __init__(
        self, index, edges, edge_offsets, int max_order, int32_t min_support,
        bint check_edges, report,
    ):
        if not 3 <= max_order <= MAX_ORDER:
            raise ValueError(f"max_order must be from 3 to {MAX_ORDER}.")
        self.index, self.view = index, view_index(index)
        self.edges, self.edge_offsets = edges, edge_offsets
        self.max_order, self.min_support = max_order, min_support
        self.check_edges, self.report = check_edges, report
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
                support = count_common(bitsets + i * width, bitsets + j * width, width)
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

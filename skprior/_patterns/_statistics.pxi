# The theta coordinate of a presence table, and the tests of its size.
#
# A table of n words has 2**n cells. Bit i of an index says that word i is present.

from libc.math cimport NAN, exp, fabs, log
from libc.stdint cimport int32_t

import numpy as np

cdef enum:
    MAX_ORDER = 10
    MAX_CELLS = 1 << MAX_ORDER

cdef enum Test:
    WALD
    LIKELIHOOD_RATIO
    CAUTIOUS_WALD

HIGHEST_ORDER = MAX_ORDER
TESTS = {"wald": WALD, "likelihood_ratio": LIKELIHOOD_RATIO, "cautious": CAUTIOUS_WALD}

cdef int PARITY[MAX_CELLS]
PARITY[:] = [cell.bit_count() % 2 for cell in range(int(MAX_CELLS))]


cdef inline const int32_t* lower_bound(
    const int32_t* first, const int32_t* end, int32_t value
) noexcept nogil:
    cdef Py_ssize_t n = end - first, half
    if n == 0:
        return first
    while n > 1:
        half = n >> 1
        first = first + half if first[half] < value else first
        n -= half
    return first + (first[0] < value)


cdef double compute_theta(const double* cells, int order) noexcept nogil:
    cdef double theta = 0, even, odd, outer, inner
    cdef int block, cell, quartet, n_quartets = min(1 << (order - 2), 8)
    # One logarithm serves 32 cells: a product of 16 counts cannot overflow.
    for block in range(max((1 << order) >> 5, 1)):
        even = odd = 1
        for quartet in range(n_quartets):
            cell = 32 * block + 4 * quartet
            outer = cells[cell] * cells[cell + 3]
            inner = cells[cell + 1] * cells[cell + 2]
            even *= inner if PARITY[cell] else outer
            odd *= outer if PARITY[cell] else inner
        theta += log(even / odd)
    return -theta if order % 2 else theta


cdef double deviance(
    const double* cells, int order, double theta, double theta0
) noexcept nogil:
    """G-squared against the table with the same margins and |theta| = theta0.

    Cells of one parity shrink by some amount and the others grow by it. As a function
    of the logarithm of the smallest shrinking cell, |theta| is convex and rising, so
    Newton's method cannot overshoot, and a cell close to zero keeps its precision.
    """
    cdef int shrinking = (order + (theta < 0)) % 2, cell, _
    cdef double smallest = 1e300, left, excess, slope, fitted, total = 0
    for cell in range(1 << order):
        if PARITY[cell] == shrinking:
            smallest = min(smallest, cells[cell])
    left = smallest
    for _ in range(200):
        excess, slope, total = fabs(theta) - theta0, 0, 0
        for cell in range(1 << order):
            if PARITY[cell] == shrinking:
                fitted = (cells[cell] - smallest) + left
            else:
                fitted = cells[cell] + (smallest - left)
            slope += left / fitted
            fitted = log(cells[cell] / fitted)
            total += cells[cell] * fitted
            excess += -fitted if PARITY[cell] == shrinking else fitted
        if excess < 1e-12:
            break
        left = max(left * exp(-excess / slope), 1e-290)
    return max(2 * total, 0)


cdef double test_statistic(
    const double* cells, int order, double theta, double theta0, Test test
) noexcept nogil:
    cdef double excess = fabs(theta) - theta0, variance = 0
    cdef int cell
    if excess <= 0:
        return 0
    if test == LIKELIHOOD_RATIO:
        return deviance(cells, order, theta, theta0)
    for cell in range(1 << (order - 1)):
        variance += 1 / cells[2 * cell] + 1 / cells[2 * cell + 1]
    if test == CAUTIOUS_WALD:
        # Far out in the tail, small cells make Wald p-values much too small.
        for cell in range(1 << order):
            if cells[cell] < 100:
                return min(
                    excess * excess / variance, deviance(cells, order, theta, theta0)
                )
    return excess * excess / variance


cdef inline void invert_supports(int32_t* counts, int order) noexcept nogil:
    """Turn the supports of all subsets into cell counts (Moebius inversion)."""
    cdef int word, block, cell, bit
    for word in range(order):
        bit = 1 << word
        for block in range(1 << (order - word - 1)):
            for cell in range(2 * bit * block, 2 * bit * block + bit):
                counts[cell] -= counts[cell + bit]


cdef struct Prefix:
    # The nodes of all subsets of a set, and how far their children have been read.
    const int32_t* words
    const int32_t* first_child
    int32_t nodes[MAX_CELLS]
    int32_t cursors[MAX_CELLS]


cdef inline void rewind(Prefix* prefix, int size) noexcept nogil:
    cdef int subset
    for subset in range(1, 1 << size):
        prefix.cursors[subset] = prefix.first_child[prefix.nodes[subset]]


cdef inline bint add_word(Prefix* prefix, int size, int32_t word) noexcept nogil:
    """Find the node of each subset of `size` words plus one more, if all exist."""
    cdef int subset
    cdef const int32_t* end
    cdef const int32_t* found
    prefix.nodes[1 << size] = word
    for subset in range(1, 1 << size):
        found = prefix.words + prefix.cursors[subset]
        end = prefix.words + prefix.first_child[prefix.nodes[subset] + 1]
        # Within a large clique, the next child is the one wanted.
        if found != end and found[0] != word:
            found = lower_bound(found, end, word)
        if found == end or found[0] != word:
            return False
        prefix.nodes[subset | 1 << size] = <int32_t>(found - prefix.words)
        prefix.cursors[subset] = prefix.nodes[subset | 1 << size] + 1
    return True


cdef int load_prefix(Prefix* prefix, int32_t node) noexcept nogil:
    """Load all of a node's words but the last; return their number, or 0 on failure."""
    cdef const int32_t* starts = prefix.first_child
    cdef int32_t path[MAX_ORDER]
    cdef int size = 0, k
    while node >= starts[0] and size < MAX_ORDER - 1:
        node = lower_bound(starts, starts + node + 1, node + 1) - starts - 1
        path[size] = prefix.words[node]
        size += 1
    for k in range(size):
        if not add_word(prefix, k, path[size - 1 - k]):
            return 0
        rewind(prefix, k + 1)
    return size


def score_nodes(
    trie,
    const int32_t[::1] nodes,
    int32_t n_documents,
    double theta0,
    str test_name,
):
    """Return theta and the statistic of rising nodes; NaN if the trie is unsound."""
    cdef const int32_t[::1] words = trie.words
    cdef const int32_t[::1] supports = trie.supports
    cdef const int32_t[::1] first_child = trie.first_child
    cdef double[::1] thetas = np.full(nodes.shape[0], NAN)
    cdef double[::1] statistics = np.full(nodes.shape[0], NAN)
    cdef int32_t margin[MAX_CELLS]
    cdef int32_t present[MAX_CELLS]
    cdef double cells[MAX_CELLS]
    cdef int32_t siblings_end = 0, smallest
    cdef int size = 0, half = 0, k
    cdef Py_ssize_t i
    cdef Prefix prefix
    cdef Test test = TESTS[test_name]
    if nodes.shape[0] == 0:
        return np.empty(0), np.empty(0)
    prefix.words, prefix.first_child = &words[0], &first_child[0]
    with nogil:
        for i in range(nodes.shape[0]):
            # Siblings share the table of all but their last word.
            if nodes[i] >= siblings_end:
                size = load_prefix(&prefix, nodes[i])
                if size == 0:
                    continue
                half = 1 << size
                siblings_end = first_child[prefix.nodes[half - 1] + 1]
                margin[0] = n_documents
                for k in range(1, half):
                    margin[k] = supports[prefix.nodes[k]]
                invert_supports(margin, size)
            if size == 0 or not add_word(&prefix, size, words[nodes[i]]):
                continue
            for k in range(half):
                present[k] = supports[prefix.nodes[half + k]]
            invert_supports(present, size)
            smallest = 0
            for k in range(half):
                cells[k] = margin[k] - present[k] + 0.5
                cells[half + k] = present[k] + 0.5
                smallest = min(smallest, present[k], margin[k] - present[k])
            if smallest < 0:
                continue
            thetas[i] = compute_theta(cells, size + 1)
            statistics[i] = test_statistic(
                cells, size + 1, thetas[i], theta0, test
            )
    return np.asarray(thetas), np.asarray(statistics)

"""The theta coordinate of a presence table, and the tests of its size.

A table of n words has 2**n cells. Bit i of a cell's index says that word i is present.
"""

from libc.math cimport NAN, exp, fabs, log
from libc.stdint cimport int32_t

import numpy as np

HIGHEST_ORDER = MAX_ORDER

cdef int PARITY[MAX_CELLS]
PARITY[:] = [cell.bit_count() % 2 for cell in range(int(MAX_CELLS))]


cdef double compute_theta(const double* cells, int order) noexcept nogil:
    cdef double theta = 0
    cdef double products[2]
    cdef int block, cell, block_size = min(1 << order, 32)
    # One logarithm serves 32 cells: a product of 16 counts cannot overflow.
    for block in range((1 << order) // block_size):
        products[0] = products[1] = 1
        for cell in range(block * block_size, (block + 1) * block_size):
            products[PARITY[cell]] *= cells[cell]
        theta += log(products[0] / products[1])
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
    const double* cells, int order, double theta, double theta0, bint likelihood_ratio
) noexcept nogil:
    cdef double excess = fabs(theta) - theta0, variance = 0
    cdef int cell
    if excess <= 0:
        return 0
    if likelihood_ratio:
        return deviance(cells, order, theta, theta0)
    for cell in range(1 << order):
        variance += 1 / cells[cell]
    return excess * excess / variance


cdef void invert_supports(double* cells, int order) noexcept nogil:
    """Turn the supports of all subsets into smoothed cells (Moebius inversion)."""
    cdef int word, cell
    for word in range(order):
        for cell in range(1 << order):
            if not cell >> word & 1:
                cells[cell] -= cells[cell | 1 << word]
    for cell in range(1 << order):
        cells[cell] += 0.5


cdef bint add_word(
    const int32_t* words,
    const int32_t* first_child,
    int32_t* subsets,
    int position,
    int32_t word,
) noexcept nogil:
    """Given the nodes of all subsets of `position` words, find those with one more."""
    cdef int subset
    cdef const int32_t* end
    cdef const int32_t* found
    subsets[1 << position] = word
    for subset in range(1, 1 << position):
        end = words + first_child[subsets[subset] + 1]
        found = lower_bound(words + first_child[subsets[subset]], end, word)
        if found == end or found[0] != word:
            return False
        subsets[subset | 1 << position] = <int32_t>(found - words)
    return True


def score_nodes(
    trie,
    const int32_t[::1] nodes,
    double n_documents,
    double theta0,
    bint likelihood_ratio,
):
    """Return theta and the statistic of trie nodes; NaN if a subset is not stored."""
    cdef const int32_t[::1] words = trie.words
    cdef const int32_t[::1] supports = trie.supports
    cdef const int32_t[::1] first_child = trie.first_child
    cdef double[::1] thetas = np.full(nodes.shape[0], NAN)
    cdef double[::1] statistics = np.full(nodes.shape[0], NAN)
    cdef int32_t path[MAX_ORDER]
    cdef int32_t subsets[MAX_CELLS]
    cdef double cells[MAX_CELLS]
    cdef const int32_t* starts = &first_child[0]
    cdef int32_t node, parent = -1
    cdef int order = 0, k
    cdef bint complete = False
    cdef Py_ssize_t i
    with nogil:
        for i in range(nodes.shape[0]):
            node = nodes[i]
            # Siblings share all subsets without their last word.
            if parent < 0 or not starts[parent] <= node < starts[parent + 1]:
                order = 0
                while node >= starts[0] and order < MAX_ORDER - 1:
                    node = lower_bound(starts, starts + node + 1, node + 1) - starts - 1
                    path[order] = node
                    order += 1
                parent = path[0] if order else -1
                complete = order > 0
                for k in range(order):
                    complete = complete and add_word(
                        &words[0], starts, subsets, k, words[path[order - 1 - k]]
                    )
                order += 1
            if complete and add_word(
                &words[0], starts, subsets, order - 1, words[nodes[i]]
            ):
                cells[0] = n_documents
                for k in range(1, 1 << order):
                    cells[k] = supports[subsets[k]]
                invert_supports(cells, order)
                thetas[i] = compute_theta(cells, order)
                statistics[i] = test_statistic(
                    cells, order, thetas[i], theta0, likelihood_ratio
                )
    return np.asarray(thetas), np.asarray(statistics)

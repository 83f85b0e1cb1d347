"""The kernels of the document vectors, compiled as one extension."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy

import numpy as np

from skprior._native.dispatch cimport active_kernels, sk_kernels, sk_prefetch
from skprior._native.random cimport draw_alias, draw_keep, next_random
from skprior._runtime._jobs cimport Copies, Job

from skprior._native.arrays import padded_zeros

include "ngrams.pxi"
include "steps.pxi"
include "trainer.pxi"
include "solver.pxi"


def build_tree(weights):
    """Give the links of Huffman's tree over `n` leaves, and its branches' weights.

    Items `0` to `n - 1` are the leaves, and item `n + r` is inner node `r`. The link
    of an item is `2 * r + side`, for its parent `r`. The root is node `n - 2`, and has
    no link. `branches[r, side]` is the weight of the leaves below that side of `r`.
    """
    cdef int64_t n = len(weights), next_leaf = 0, next_node = 0, link, item
    cdef const int64_t[::1] lightest_first = np.argsort(weights, kind="stable")
    cdef const double[::1] leaves = np.asarray(weights, np.float64)[lightest_first]
    cdef int32_t[::1] links = np.empty(2 * n - 2, dtype=np.int32)
    cdef double[::1] branches = np.empty(2 * n - 2)
    cdef double node_weight = 0
    with nogil:
        # Nodes are made in order of weight, so two queues do the work of a heap.
        for link in range(2 * n - 2):
            if next_node < link // 2:
                node_weight = branches[2 * next_node] + branches[2 * next_node + 1]
            if next_node < link // 2 and (
                next_leaf == n or node_weight < leaves[next_leaf]
            ):
                item, branches[link] = n + next_node, node_weight
                next_node += 1
            else:
                item, branches[link] = lightest_first[next_leaf], leaves[next_leaf]
                next_leaf += 1
            links[item] = <int32_t> link
    return np.asarray(links), np.asarray(branches).reshape(n - 1, 2)

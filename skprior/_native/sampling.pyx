"""The tables from which kernels subsample words and draw negatives."""

from libc.stdint cimport int64_t

import numpy as np


def keep_probabilities(counts, subsample):
    """Give word2vec's chance of keeping each word; 0 or None keeps them all."""
    if not subsample:
        return np.ones(len(counts))
    rarity = subsample * float(counts.sum()) / np.maximum(counts, 1)
    return np.minimum(1.0, np.sqrt(rarity) + rarity)


def noise_distribution(counts):
    """Give each word's share of the negatives."""
    weights = np.power(counts, 0.75, dtype=np.float64)
    return weights / weights.sum()


def thresholds(probabilities):
    """Encode probabilities for comparison with 32 random bits."""
    return (np.clip(probabilities, 0.0, 1.0) * 0xFFFFFFFF).astype(np.uint32)


def alias_table(probabilities):
    """Build Walker's table, by Vose's method: rows of threshold and alias."""
    cdef int64_t n = len(probabilities), n_small = 0, first_large = n, i, small, large
    heights_array = np.asarray(probabilities, dtype=np.float64) * n
    aliases_array = np.arange(n, dtype=np.int64)
    cdef double[::1] heights = heights_array
    cdef int64_t[::1] aliases = aliases_array
    # Two stacks in one array: rows below 1 from the left, the rest from the right.
    cdef int64_t[::1] stacks = np.empty(n, dtype=np.int64)
    for i in range(n):
        if heights[i] < 1:
            stacks[n_small] = i
            n_small += 1
        else:
            first_large -= 1
            stacks[first_large] = i
    while n_small > 0 and first_large < n:
        small, large = stacks[n_small - 1], stacks[first_large]
        aliases[small] = large
        heights[large] -= 1 - heights[small]
        if heights[large] < 1:
            stacks[n_small - 1] = large
            first_large += 1
        else:
            n_small -= 1
    return np.column_stack([thresholds(heights_array), aliases_array.astype(np.uint32)])

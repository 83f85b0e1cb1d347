"""Fit and apply linear models over the sets of terms that documents hold.

Document `i` holds `terms[offsets[i]:offsets[i + 1]]`. Its score is `scales[i]` times
the sum of their weights, a product with its dense vector, and an intercept.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t

import numpy as np


def find_scales(
    const int32_t[::1] terms, const int64_t[::1] offsets, const float[::1] squares
):
    """Give one over the root of each document's sum of `squares`, or 0 if that is 0."""
    cdef float[::1] scales = np.zeros(offsets.shape[0] - 1, dtype=np.float32)
    cdef int64_t document, i
    cdef double total
    with nogil:
        for document in range(scales.shape[0]):
            total = 0
            for i in range(offsets[document], offsets[document + 1]):
                total += squares[terms[i]]
            if total > 0:
                scales[document] = <float> (1 / sqrt(total))
    return np.asarray(scales)


def add_scores(
    float[:, ::1] out,
    const int32_t[::1] terms,
    const int64_t[::1] offsets,
    const float[::1] scales,
    const int64_t[::1] starts,
    const int32_t[::1] columns,
    const float[::1] weights,
):
    """Add the terms' part of the scores; the weights are CSR, a row for each term."""
    cdef int64_t document, i, at
    cdef float scale
    with nogil:
        for document in range(out.shape[0]):
            scale = scales[document]
            for i in range(offsets[document], offsets[document + 1]):
                for at in range(starts[terms[i]], starts[terms[i] + 1]):
                    out[document, columns[at]] += scale * weights[at]


cdef inline float dot(const float* a, const float* b, int64_t n) noexcept nogil:
    # Separate sums let the compiler use SIMD without changing the order of additions.
    cdef float sums[8]
    cdef int64_t i, lane
    for lane in range(8):
        sums[lane] = 0
    for i in range(n // 8):
        for lane in range(8):
            sums[lane] += a[8 * i + lane] * b[8 * i + lane]
    for i in range(n - n % 8, n):
        sums[0] += a[i] * b[i]
    for lane in range(1, 8):
        sums[0] += sums[lane]
    return sums[0]


cdef class Descent:
    """Dual coordinate descent on one column's squared error or squared hinge loss.

    A term's row of `table` holds its weight, which starts at the prior's mean, and
    the prior's variance. The dense weights have mean 0 and `dense_variance`, and the
    intercept has variance 1. `noise` is the variance of a target around its score.
    """

    cdef const int32_t[::1] terms
    cdef const int64_t[::1] offsets
    cdef const float[::1] scales, targets
    cdef const float[:, ::1] vectors
    cdef float[:, ::1] table
    cdef readonly float[::1] duals, dense_weights
    cdef readonly double intercept
    cdef float dense_variance, noise
    cdef bint hinge

    def __init__(
        self, held, vectors, targets, table, float dense_variance, float noise, hinge
    ):
        self.terms, self.offsets, self.scales = held
        self.vectors, self.targets, self.table = vectors, targets, table
        self.dense_variance, self.noise, self.hinge = dense_variance, noise, hinge
        self.duals = np.zeros(len(targets), dtype=np.float32)
        self.dense_weights = np.zeros(vectors.shape[1], dtype=np.float32)

    def sweep(self, const int64_t[::1] documents):
        """Fit each of these documents in turn; give the largest gradient met."""
        cdef int64_t at
        cdef double largest = 0
        with nogil:
            for at in range(documents.shape[0]):
                largest = max(largest, self.step(documents[at]))
        return largest

    cdef double step(self, int64_t document) noexcept nogil:
        cdef int64_t i, width = self.vectors.shape[1]
        cdef int64_t start = self.offsets[document], stop = self.offsets[document + 1]
        cdef const float* vector = &self.vectors[document, 0]
        cdef float* dense_weights = &self.dense_weights[0]
        cdef float* table = &self.table[0, 0]
        cdef double scale = self.scales[document], target = self.targets[document]
        cdef double old = self.duals[document], new, score = 0, variance = 0
        cdef int64_t row
        for i in range(start, stop):
            row = 2 * <int64_t> self.terms[i]
            score += table[row]
            variance += table[row + 1]
        score = scale * score + dot(vector, dense_weights, width) + self.intercept
        if self.hinge and old == 0 and score * target >= 1:
            return 0
        variance = scale * scale * variance + 1 + self.noise
        variance += self.dense_variance * dot(vector, vector, width)
        new = old + (target - score - self.noise * old) / variance
        if self.hinge and new * target < 0:
            new = 0
        self.duals[document] = <float> new
        self.intercept += new - old
        cdef float change = <float> ((new - old) * scale)
        for i in range(start, stop):
            row = 2 * <int64_t> self.terms[i]
            table[row] += change * table[row + 1]
        change = <float> ((new - old) * self.dense_variance)
        for i in range(width):
            dense_weights[i] += change * vector[i]
        return fabs(new - old) * variance

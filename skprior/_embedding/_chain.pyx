"""The exact proximal step for a word's prior through time.

For one coordinate it minimises, over x,

    sum_t stiffness_t (x_t - y_t)^2  +  sum_t (x_t - x_{t-1})^2 / variance_t

plus the word's own prior. That is a tridiagonal system. It is solved as a Kalman
smoother, whose steps are all weighted means: plain elimination would cancel
catastrophically as the variance goes to 0.
"""

from libc.math cimport sqrt
from libc.stdint cimport int8_t, int32_t, int64_t

import numpy as np

from skprior._native.dispatch cimport sk_prefetch


cdef inline void blend(
    float* row, const float* other, float own_weight, float other_weight, int64_t width
) noexcept nogil:
    cdef int64_t d
    for d in range(width):
        row[d] = own_weight * row[d] + other_weight * other[d]


cdef void smooth_rows(
    float* rows, int64_t step, int64_t width, int64_t n, const double* stiffness,
    const double* variance, double first_precision, double* precision,
) noexcept nogil:
    """Smooth n rows, `step` floats apart, with a zero-mean prior on the first."""
    cdef int64_t t, d
    cdef double carried, own
    precision[0] = stiffness[0] + first_precision
    blend(rows, rows, <float> (stiffness[0] / precision[0]), 0, width)
    for t in range(1, n):
        for d in range(0, width, 16):
            sk_prefetch(rows + t * step + width + d)  # the next word's row
        carried = 1 / (1 / precision[t - 1] + variance[t])
        precision[t] = stiffness[t] + carried
        own = stiffness[t] / precision[t]
        blend(rows + t * step, rows + (t - 1) * step, own, 1 - own, width)
    for t in range(n - 2, -1, -1):
        own = 1 - 1 / (1 + precision[t] * variance[t + 1])
        blend(rows + t * step, rows + (t + 1) * step, own, 1 - own, width)


cdef void smooth_coordinate(
    float* x, int64_t n, const double* stiffness, const double* variance,
    double prior_precision, double prior_mean, int sign,
    double* target, double* weight, double* precision,
) noexcept nogil:
    """Smooth one coordinate whose prior holds in every slice.

    A sign of 1 or -1 keeps it on that side of 0. Every slice then starts held at
    0, and is let go once its neighbours and data pull it to the allowed side. For
    this kind of matrix none has to be held again, so the loop ends at the optimum.
    """
    cdef int64_t t
    cdef double pull
    cdef bint changed = True
    for t in range(n):
        weight[t] = stiffness[t] + prior_precision
        target[t] = (stiffness[t] * x[t] + prior_precision * prior_mean) / weight[t]
        if sign != 0:
            weight[t] = 1e100
            x[t] = 0
    while changed:
        changed = False
        for t in range(n):
            if weight[t] == 1e100:
                pull = (stiffness[t] + prior_precision) * target[t]
                pull += x[t - 1] / variance[t] if t > 0 else 0
                pull += x[t + 1] / variance[t + 1] if t + 1 < n else 0
                if sign * pull > 0:
                    weight[t] = stiffness[t] + prior_precision
                    changed = True
        for t in range(n):
            x[t] = 0 if weight[t] == 1e100 else target[t]
        smooth_rows(x, 1, 1, n, weight, variance, 0, precision)
        for t in range(n):
            if weight[t] == 1e100 or sign * x[t] < 0:
                x[t] = 0


def apply_chain_prior(
    float[:, :, ::1] vectors,
    const float[:, :] squares,
    const double[::1] variances,
    const int32_t[::1] row_of_word,
    const int8_t[:, ::1] roles,
    const float[::1] free_precision,
    const float[:, :, ::1] named,
    int n_free,
    double weight,
    int64_t first_word,
    int64_t stop_word,
):
    """Take the step for a range of words, in `vectors` (slices, words, width).

    A row's stiffness is the root of its `squares`. `variances[t]` is that of the
    walk into slice t, and `weight` the rate times the share of the prior to apply.
    """
    cdef int64_t n = vectors.shape[0], width = vectors.shape[2], word, t
    cdef int k, row, sign
    cdef const double[::1] variance = np.asarray(variances) / weight
    cdef double[:, ::1] work = np.empty((4, n))
    cdef float[:, ::1] anchored = np.empty((roles.shape[1], n), dtype=np.float32)
    with nogil:
        for word in range(first_word, stop_word):
            row = row_of_word[word]
            for t in range(n):
                work[0, t] = sqrt(squares[t, word])
            for k in range(roles.shape[1]):
                if roles[row, k] != 0:
                    for t in range(n):
                        anchored[k, t] = vectors[t, word, n_free + k]
                    sign = (named[row, k, 2] == 0) - (named[row, k, 3] == 0)
                    smooth_coordinate(
                        &anchored[k, 0], n, &work[0, 0], &variance[0],
                        weight * named[row, k, 0], named[row, k, 1], sign,
                        &work[1, 0], &work[2, 0], &work[3, 0],
                    )
            smooth_rows(
                &vectors[0, word, 0], vectors.shape[1] * width, width, n, &work[0, 0],
                &variance[0], weight * free_precision[row], &work[3, 0],
            )
            for k in range(roles.shape[1]):
                if roles[row, k] != 0:
                    for t in range(n):
                        vectors[t, word, n_free + k] = anchored[k, t]

"""Find the uses of words in text, and add up the company that they keep."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memset

import numpy as np

from skprior._native.arrays import padded_zeros

from skprior._native.dispatch cimport active_kernels, sk_kernels


def add_uses(
    float[:, :, ::1] sums,
    int64_t[:, ::1] counts,
    int64_t[::1] totals,
    const int32_t[::1] ids,
    const int64_t[::1] starts,
    const int64_t[::1] stops,
    const int64_t[::1] cells,
    const int32_t[:, ::1] spans,
    const int32_t[::1] records,
    const int32_t[::1] rows,
    const float[:, ::1] vectors,
    int window,
):
    """Add each use's unit vector to `sums[target, cell]`, and count it.

    Document `i` is `ids[starts[i]:stops[i]]` and lies in `cells[i]`. The runs that
    begin with type `t` are listed in `records[spans[t, 0]:spans[t, 1]]`, each as its
    target, its length and its types. A type's vector is `vectors[rows[t]]`, unless
    that row is -1. `totals` also counts the uses that have no such neighbour.
    """
    cdef const sk_kernels* kernels = active_kernels()
    cdef int width = <int> vectors.shape[1]
    cdef float[::1] use = padded_zeros(1, width)[0]
    cdef float[::1] weights = np.empty(2 * window, dtype=np.float32)
    cdef int32_t[::1] found = np.empty(2 * window, dtype=np.int32)
    cdef const float[::1] decay = np.arange(1, window + 1, dtype=np.float32) ** -0.5
    cdef int64_t document, start, stop, at, end, near, n_found
    cdef int32_t record, target, length, first = 0
    cdef int step, side
    cdef float scale
    if sums.shape[2] != width or cells.shape[0] != starts.shape[0]:
        raise ValueError("The shapes of the arrays do not match.")
    with nogil:
        for document in range(starts.shape[0]):
            start, stop = starts[document], stops[document]
            for at in range(start, stop):
                record = spans[ids[at], 0]
                while record < spans[ids[at], 1]:
                    target, length = records[record], records[record + 1]
                    record += 2 + length
                    end = at + length
                    if end > stop or (
                        length > 1
                        and memcmp(&ids[at], &records[record - length], 4 * length)
                    ):
                        continue
                    totals[target] += 1
                    n_found = 0
                    for step in range(window):
                        for side in range(2):
                            near = end + step if side else at - 1 - step
                            if start <= near < stop and ids[near] != ids[at]:
                                found[n_found] = rows[ids[near]]
                                weights[n_found] = decay[step]
                                n_found += found[n_found] >= 0
                    memset(&use[0], 0, width * sizeof(float))
                    kernels.add_weighted_rows(
                        &use[0], &vectors[0, 0], width, &found[0], &weights[0], n_found
                    )
                    scale = _squared_length(&use[0], width)
                    if scale > 0:
                        scale = 1 / sqrtf(scale)
                        kernels.add_weighted_rows(
                            &sums[target, cells[document], 0], &use[0], width,
                            &first, &scale, 1,
                        )
                        counts[target, cells[document]] += 1


cdef inline float _squared_length(const float* values, int n) noexcept nogil:
    # Several sums, so that the additions need not wait for each other.
    cdef float[8] parts
    cdef float total = 0
    cdef int i, lane
    memset(parts, 0, sizeof(parts))
    for i in range(n // 8):
        for lane in range(8):
            parts[lane] += values[8 * i + lane] * values[8 * i + lane]
    for i in range(n - n % 8, n):
        total += values[i] * values[i]
    for lane in range(8):
        total += parts[lane]
    return total

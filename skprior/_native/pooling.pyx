"""Weighted sums of rows: the product of a sparse matrix and a dense one."""

from libc.stdint cimport int32_t, int64_t

from skprior._native.dispatch cimport active_kernels, sk_kernels


def add_pooled(
    float[:, ::1] out,
    const float[:, ::1] vectors,
    const int32_t[::1] rows,
    const float[::1] weights,
    const int64_t[::1] offsets,
):
    """Add to `out[i]` the weighted rows from `offsets[i]` to `offsets[i + 1]`."""
    cdef const sk_kernels* kernels = active_kernels()
    cdef int64_t i, start
    if out.shape[1] != vectors.shape[1] or out.shape[0] + 1 != offsets.shape[0]:
        raise ValueError("The shape of out does not match the vectors and offsets.")
    with nogil:
        for i in range(out.shape[0]):
            start = offsets[i]
            if offsets[i + 1] > start:
                kernels.add_weighted_rows(
                    &out[i, 0], &vectors[0, 0], <int> out.shape[1],
                    &rows[start], &weights[start], offsets[i + 1] - start,
                )

"""Choose the kernels for this CPU; the variable SKPRIOR_SIMD overrides the choice."""

from libc.stdint cimport int32_t, int64_t

import os

cdef const sk_kernels* supported[3]
cdef int n_supported = sk_supported_kernels(supported)
cdef const sk_kernels* active = supported[n_supported - 1]


cdef const sk_kernels* active_kernels() noexcept nogil:
    return active


def supported_variants():
    """Name the variants that this CPU can run, slowest first."""
    return [supported[i].name.decode() for i in range(n_supported)]


def active_variant():
    return active.name.decode()


def use_variant(name):
    """Switch variants. Never during a fit: its rows are padded for the old one."""
    global active
    names = supported_variants()
    if name not in names:
        raise ValueError(
            f"SKPRIOR_SIMD must be one of {names} on this CPU; got {name!r}."
        )
    active = supported[<int> names.index(name)]


def padded_width(int n_columns):
    """Give the length of a row once it is padded to whole vectors."""
    return (n_columns + active.lanes - 1) // active.lanes * active.lanes


def add_pooled(
    float[:, ::1] out,
    const float[:, ::1] vectors,
    const int32_t[::1] rows,
    const float[::1] weights,
    const int64_t[::1] offsets,
):
    """Add to `out[i]` the weighted rows from `offsets[i]` to `offsets[i + 1]`."""
    cdef const sk_kernels* kernels = active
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


if os.environ.get("SKPRIOR_SIMD"):
    use_variant(os.environ["SKPRIOR_SIMD"].lower())

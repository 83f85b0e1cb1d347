"""Choose the kernels for this CPU; the variable SKPRIOR_SIMD overrides the choice."""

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


def run_multiply_adds(int64_t rounds):
    """Keep the multiply-add units full for a while; return the operations done."""
    cdef float sink = 0.5
    return active.multiply_add_peak(rounds, &sink)


if os.environ.get("SKPRIOR_SIMD"):
    use_variant(os.environ["SKPRIOR_SIMD"].lower())

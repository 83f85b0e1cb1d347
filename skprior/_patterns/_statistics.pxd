from libc.stdint cimport int32_t

cdef enum:
    MAX_ORDER = 10
    MAX_CELLS = 1 << MAX_ORDER

cdef enum Test:
    WALD
    LIKELIHOOD_RATIO
    CAUTIOUS_WALD


cdef double test_statistic(
    const double* cells, int order, double theta, double theta0, Test test
) noexcept nogil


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

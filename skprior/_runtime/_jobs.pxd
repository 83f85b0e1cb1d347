from libc.stdint cimport int64_t


cdef enum:
    MOST_TABLES = 4


cdef class Job:
    cdef readonly double loss
    cdef readonly int64_t n_terms
    cdef double rate  # of the latest updates
    cdef tuple lane
    # The lane's `Copies`, in a form that needs no GIL.
    cdef void* copies[MOST_TABLES]
    cdef int n_tables

    cdef void advance(self, double share) noexcept nogil

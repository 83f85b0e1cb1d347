cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t
from libc.string cimport memcpy


cdef extern from "kernels.h" nogil:
    void sk_prefetch(const void* address)


cdef enum:
    SLAB_SHIFT = 6  # copies are allocated 64 at a time
    SLAB_ROWS = 64
    STATE_FLOATS = 4


cdef struct Row:
    float* vector
    float* state


cdef class Table:
    cdef float* first_vector
    cdef float* first_state
    cdef int64_t n_rows, width, state_width
    cdef float sensitivity
    cdef readonly object vectors, visit_rates
    cdef object states

    cdef void merge(
        self, Row shared, Row own, Row start, int32_t n_visits, float rate
    ) noexcept nogil


@cython.final
cdef class Copies:
    cdef Table table
    # Each row's place among the copies, from 1. A row with 0 has no copy.
    cdef int32_t* slots
    cdef int64_t* rows  # by slot
    cdef int32_t* visits  # by slot, since the last merge
    cdef uint64_t* copied  # a bit for each row; NULL unless rows are copied on demand
    cdef float** slabs
    cdef int32_t n_slots, n_fetched
    cdef int64_t width, stride
    cdef bint out_of_memory
    cdef list arrays

    cdef void* allocate(self, int64_t n, dtype) except NULL
    cdef int32_t claim(self, int64_t row) noexcept nogil
    cdef void fetch(self) noexcept nogil
    cdef void publish(self, int32_t least_visits, float rate) noexcept nogil
    cdef void forget(self) noexcept nogil

    cdef inline Row shared(self, int64_t row) noexcept nogil:
        cdef Row found
        found.vector = self.table.first_vector + row * self.width
        found.state = self.table.first_state + row * self.table.state_width
        return found

    cdef inline Row own(self, int32_t slot) noexcept nogil:
        cdef Row found
        found.vector = self.slabs[slot >> SLAB_SHIFT]
        found.vector += (slot & (SLAB_ROWS - 1)) * self.stride
        found.state = found.vector + self.width
        return found

    cdef inline Row visit(self, int64_t row) noexcept nogil:
        """Give the place at which to update a row. Call `fetch` before using it."""
        cdef Row shared = self.shared(row), own
        if self.slots == NULL:
            return shared
        cdef int32_t slot = self.slots[row]
        if self.copied != NULL and slot == 0:
            slot = self.claim(row)
        self.visits[slot] += 1
        own = self.own(slot)
        shared.vector = choose(slot != 0, own.vector, shared.vector)
        shared.state = choose(slot != 0, own.state, shared.state)
        return shared


cdef inline float* choose(bint first, float* a, float* b) noexcept nogil:
    """Choose by a mask, where no processor could predict a branch."""
    cdef uintptr_t mask = -<uintptr_t> first
    return <float*> (<uintptr_t> a & mask | <uintptr_t> b & ~mask)


cdef inline void copy_row(Row to, Row source, Table table) noexcept nogil:
    memcpy(to.vector, source.vector, table.width * sizeof(float))
    if table.state_width:
        memcpy(to.state, source.state, STATE_FLOATS * sizeof(float))


cdef inline void prefetch_row(Row row, int64_t width) noexcept nogil:
    cdef int64_t d
    for d in range(0, min(width, 256), 16):
        sk_prefetch(row.vector + d)
    sk_prefetch(row.state)


cdef inline void add_others(
    float* shared, const float* own, const float* start, float keep, int64_t n
) noexcept nogil:
    """Make `shared` the own copy plus a share of what others have changed."""
    cdef int64_t d
    for d in range(n):
        shared[d] = own[d] + keep * (shared[d] - start[d])

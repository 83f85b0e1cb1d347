cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcpy


cdef extern from "kernels.h" nogil:
    void sk_prefetch(const void* address)


cdef enum:
    STATE_FLOATS = 4
    MOST_TABLES = 4


cdef struct Row:
    float* vector
    float* state


cdef struct Slot:
    int64_t row
    # The bytes from the shared vector and state to their copies.
    uintptr_t to_vector, to_state
    float n_visits  # since the last merge
    float visit_rate


cdef class SharedMatrix:
    cdef float* first_vector
    cdef float* first_state
    cdef int64_t n_rows, width, state_width
    cdef float sensitivity
    cdef readonly object vectors, visit_rates
    cdef object states

    cdef void merge(
        self, Row shared, Row own, Row start, float n_visits, float rate
    ) noexcept nogil


@cython.final
cdef class Copies:
    cdef SharedMatrix table
    # The table's own layout, one step nearer for `visit`.
    cdef float* first_vector
    cdef float* first_state
    cdef uint64_t width, state_width
    # The slot of each of `span` rows from `first_row` on, and then a 0 for all others.
    # Slot 0 leads back to the shared row. NULL if nothing is ever copied.
    cdef int32_t* slot_of
    cdef uint64_t first_row, span
    cdef Slot* slots
    cdef int32_t n_slots, n_fetched
    # For `merge_round`, each row's first job. NULL unless rows are copied on demand.
    cdef uint8_t* first_job
    cdef float** slabs  # the memory of the copies, which lie `stride` floats apart
    cdef int64_t stride
    cdef bint out_of_memory
    cdef list arrays

    cdef void* allocate(self, int64_t n, size_t size) except NULL
    cdef int32_t claim(self, int64_t row) noexcept nogil
    cdef void fetch(self) noexcept nogil
    cdef void publish(
        self, float n_tokens, float least_visits, float rate
    ) noexcept nogil
    cdef void forget(self) noexcept nogil

    cdef inline Row shared(self, int64_t row) noexcept nogil:
        return Row(
            self.first_vector + row * self.width,
            self.first_state + row * self.state_width,
        )

    cdef inline Row own(self, const Slot* slot) noexcept nogil:
        return moved(self.shared(slot.row), slot)

    cdef inline Row visit(self, int64_t row) noexcept nogil:
        """Give the place at which to update a row. Call `fetch` before using it."""
        cdef Slot* slot
        if self.slot_of == NULL:
            return self.shared(row)
        if self.first_job == NULL:
            # Neither a branch, which could not be predicted, nor a count of the visit,
            # which would stall the loads that follow.
            slot = &self.slots[self.slot_of[min(row - self.first_row, self.span)]]
        else:
            slot = &self.slots[self.slot_of[row] or self.claim(row)]
            slot.n_visits += 1
        return moved(self.shared(row), slot)


cdef class Job:
    cdef readonly double loss
    cdef readonly int64_t n_terms
    cdef double rate  # of the latest updates
    cdef tuple owned
    # The same `Copies`, in a form that needs no GIL.
    cdef void* copies[MOST_TABLES]
    cdef int n_tables

    cdef void advance(self, double share) noexcept nogil


cdef inline Row moved(Row row, const Slot* slot) noexcept nogil:
    return Row(
        <float*> (<uintptr_t> row.vector + slot.to_vector),
        <float*> (<uintptr_t> row.state + slot.to_state),
    )


cdef inline void copy_row(Row to, Row source, SharedMatrix table) noexcept nogil:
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

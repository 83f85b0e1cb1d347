"""A model's tables of rows, and one thread's private copies of some of the rows."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc

import numpy as np

cdef enum:
    LINE_FLOATS = 16  # in a cache line
    AHEAD = 6  # rows, for prefetching


cdef class Table:
    """Vectors that threads share, each with the optimiser's `states` if it has any.

    `visit_rates` holds each row's expected updates for a token of text. Of a row's
    distance from where the data want it, one update at rate 1 removes about the
    share `sensitivity`.
    """

    def __init__(self, vectors, visit_rates, *, float sensitivity=0, states=None):
        cdef float[:, ::1] view = vectors
        self.vectors, self.visit_rates, self.states = vectors, visit_rates, states
        self.sensitivity = sensitivity
        self.n_rows, self.width = view.shape[0], view.shape[1]
        if self.n_rows:
            self.first_vector = self.first_state = &view[0, 0]
        if states is not None:
            view = states.view(np.float32).reshape(self.n_rows, STATE_FLOATS)
            self.first_state, self.state_width = &view[0, 0], STATE_FLOATS

    cdef void merge(
        self, Row shared, Row own, Row start, int32_t n_visits, float rate
    ) noexcept nogil:
        """Bring into `shared` the updates that led from `start` to `own`.

        Had they come after the other threads' updates, they would have undone part of
        those. That part is dropped, or frequent rows would overshoot many times over.
        """
        cdef float keep = 1 / (1 + self.sensitivity * rate * n_visits)
        add_others(shared.vector, own.vector, start.vector, keep, self.width)


@cython.final
cdef class Copies:
    """One thread's way to the rows of a table.

    It updates them in place, but for the rows `private`, or any row with `on_demand`.
    """

    def __init__(self, Table table, *, private=(), bint on_demand=False):
        self.table, self.width, self.arrays = table, table.width, []
        cdef int64_t n_most = table.n_rows if on_demand else len(private), row
        if n_most == 0:
            return
        self.stride = self.width + LINE_FLOATS * (table.state_width > 0)
        # A lasting copy is followed by what it was at its last merge.
        self.stride *= 1 if on_demand else 2
        self.slots = <int32_t*> self.allocate(table.n_rows, np.int32)
        self.rows = <int64_t*> self.allocate(n_most + 1, np.int64)
        self.visits = <int32_t*> self.allocate(n_most + 1, np.int32)
        self.slabs = <float**> self.allocate(n_most // SLAB_ROWS + 2, np.uintp)
        if on_demand:
            self.copied = <uint64_t*> self.allocate(table.n_rows // 64 + 1, np.uint64)
        for row in private:
            self.claim(row)
        self.check()

    def __dealloc__(self):
        cdef int64_t i = 0
        while self.slabs != NULL and self.slabs[i] != NULL:
            free((<void**> self.slabs[i])[-1])
            i += 1

    def check(self):
        if self.out_of_memory:
            raise MemoryError("There is no memory for the threads' copies of vectors.")

    cdef void* allocate(self, int64_t n, dtype) except NULL:
        self.arrays.append(np.zeros(n, dtype))
        return <void*> <uintptr_t> self.arrays[len(self.arrays) - 1].ctypes.data

    cdef int32_t claim(self, int64_t row) noexcept nogil:
        """Give the row a slot, for `fetch` to fill."""
        cdef int32_t slot = self.n_slots + 1
        cdef float** slab = &self.slabs[slot >> SLAB_SHIFT]
        cdef void* memory
        if slab[0] == NULL:
            memory = malloc((SLAB_ROWS * self.stride + LINE_FLOATS) * sizeof(float))
            if memory == NULL:
                self.out_of_memory = True
                return 0
            # The slab starts on a cache line, just after the address to free.
            slab[0] = <float*> ((<uintptr_t> memory + 64) // 64 * 64)
            (<void**> slab[0])[-1] = memory
        self.n_slots, self.slots[row], self.rows[slot] = slot, slot, row
        self.visits[slot] = 0
        if self.copied != NULL:
            self.copied[row >> 6] |= <uint64_t> 1 << (row & 63)
        return slot

    cdef void fetch(self) noexcept nogil:
        """Fill the slots that wait for their rows."""
        cdef int32_t slot
        cdef Row own
        for slot in range(self.n_fetched + 1, self.n_slots + 1):
            if slot + AHEAD <= self.n_slots:
                prefetch_row(self.shared(self.rows[slot + AHEAD]), self.width)
            own = self.own(slot)
            copy_row(own, self.shared(self.rows[slot]), self.table)
            if self.copied == NULL:
                copy_row(start_of(own, self.stride), own, self.table)
        self.n_fetched = self.n_slots

    cdef void publish(self, int32_t least_visits, float rate) noexcept nogil:
        """Merge the lasting copies that have had this many visits, without a lock."""
        cdef int32_t slot, ahead
        cdef Row shared, own, start
        for slot in range(1 - AHEAD, self.n_slots + 1):
            ahead = slot + AHEAD
            if ahead <= self.n_slots and self.visits[ahead] >= least_visits:
                prefetch_row(self.shared(self.rows[ahead]), self.width)
            if slot < 1 or self.visits[slot] < least_visits:
                continue
            shared, own = self.shared(self.rows[slot]), self.own(slot)
            start = start_of(own, self.stride)
            self.table.merge(shared, own, start, self.visits[slot], rate)
            copy_row(own, shared, self.table)
            copy_row(start, own, self.table)
            self.visits[slot] = 0

    cdef void forget(self) noexcept nogil:
        """Let go of what was copied; the rows will be fetched anew."""
        cdef int32_t slot
        self.n_fetched = 0
        if self.copied != NULL:
            for slot in range(1, self.n_slots + 1):
                self.slots[self.rows[slot]] = 0
                self.copied[self.rows[slot] >> 6] = 0
            self.n_slots = 0


cdef inline Row start_of(Row own, int64_t stride) noexcept nogil:
    own.vector += stride // 2
    own.state += stride // 2
    return own

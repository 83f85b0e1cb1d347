# A model's tables of rows, and one thread's private copies of some of the rows.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp

import numpy as np

cdef enum:
    LINE_FLOATS = 16  # in a cache line
    SLAB_ROWS = 64  # copies that are allocated together
    AHEAD = 6  # rows, for prefetching


cdef class SharedMatrix:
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
        self, Row shared, Row own, Row start, float n_visits, float rate
    ) noexcept nogil:
        """Bring into `shared` the updates that led from `start` to `own`.

        Had they come after the other threads' updates, they would have undone part of
        those. That part is dropped, or frequent rows would overshoot many times over.
        """
        cdef float keep = 1 / (1 + self.sensitivity * rate * n_visits)
        add_others(shared.vector, own.vector, start.vector, keep, self.width)


@cython.final
@cython.no_gc_clear
cdef class Copies:
    """One thread's way to the rows of a table.

    It updates them in place, but for the rows `private`, or any row with `on_demand`.
    """

    def __init__(self, SharedMatrix table, *, private=(), bint on_demand=False):
        self.table, self.arrays = table, []
        self.first_vector, self.first_state = table.first_vector, table.first_state
        self.width, self.state_width = table.width, table.state_width
        cdef int64_t n_most = table.n_rows if on_demand else len(private), row
        if n_most == 0:
            return
        self.stride = table.width + LINE_FLOATS * (table.state_width > 0)
        if on_demand:
            self.span = table.n_rows
            self.first_job = <uint8_t*> self.allocate(self.span, 1)
        else:
            self.first_row = min(private)
            self.span = max(private) + 1 - self.first_row
            self.stride *= 2  # Each copy is followed by what it was at its last merge.
        self.slot_of = <int32_t*> self.allocate(self.span + 1, sizeof(int32_t))
        self.slots = <Slot*> self.allocate(n_most + 1, sizeof(Slot))
        self.slabs = <float**> self.allocate(n_most // SLAB_ROWS + 2, sizeof(float*))
        for row in private:
            slot = self.claim(row)
            self.slots[slot].visit_rate = table.visit_rates[row]
        self.check()

    def __dealloc__(self):
        cdef int64_t i = 0
        while self.slabs != NULL and self.slabs[i] != NULL:
            free((<void**> self.slabs[i] - 1)[0])
            i += 1

    def check(self):
        if self.out_of_memory:
            raise MemoryError("There is no memory for the threads' copies of vectors.")

    cdef void* allocate(self, int64_t n, size_t size) except NULL:
        array = np.zeros((n, size), np.uint8)
        self.arrays.append(array)
        return <void*> <uintptr_t> array.ctypes.data

    cdef int32_t claim(self, int64_t row) noexcept nogil:
        """Give the row a slot, for `fetch` to fill."""
        cdef float** slab = &self.slabs[self.n_slots // SLAB_ROWS]
        cdef void* memory
        if slab[0] == NULL:
            memory = malloc((SLAB_ROWS * self.stride + LINE_FLOATS) * sizeof(float))
            if memory == NULL:
                self.out_of_memory = True
                return 0
            # The slab starts on a cache line, just after the address to free.
            slab[0] = <float*> ((<uintptr_t> memory + 64) // 64 * 64)
            (<void**> slab[0] - 1)[0] = memory
        cdef float* own = slab[0] + self.n_slots % SLAB_ROWS * self.stride
        cdef Row shared = self.shared(row)
        self.n_slots += 1
        self.slot_of[row - self.first_row] = self.n_slots
        self.slots[self.n_slots] = Slot(
            row,
            <uintptr_t> own - <uintptr_t> shared.vector,
            <uintptr_t> (own + self.width) - <uintptr_t> shared.state,
            0,
            0,
        )
        return self.n_slots

    cdef void fetch(self) noexcept nogil:
        """Fill the slots that wait for their rows."""
        cdef int32_t i
        cdef Row own
        for i in range(self.n_fetched + 1, self.n_slots + 1):
            if i + AHEAD <= self.n_slots:
                prefetch_row(self.shared(self.slots[i + AHEAD].row), self.width)
            own = self.own(&self.slots[i])
            copy_row(own, self.shared(self.slots[i].row), self.table)
            if self.first_job == NULL:
                copy_row(start_of(own, self.stride), own, self.table)
        self.n_fetched = self.n_slots

    cdef void publish(
        self, float n_tokens, float least_visits, float rate
    ) noexcept nogil:
        """Merge, without a lock, the private rows that are due after these tokens."""
        cdef int32_t i
        cdef Slot* slot
        cdef Row shared, own, start
        cdef size_t n_bytes = (self.width + self.state_width) * sizeof(float)
        for i in range(1, self.n_slots + 1):
            slot = &self.slots[i]
            slot.n_visits += n_tokens * slot.visit_rate
        for i in range(1, self.n_slots + 1):
            slot = &self.slots[i]
            if i + AHEAD <= self.n_slots and slot[AHEAD].n_visits >= least_visits:
                prefetch_row(self.shared(slot[AHEAD].row), self.width)
            if slot.n_visits >= least_visits:
                shared, own = self.shared(slot.row), self.own(slot)
                start = start_of(own, self.stride)
                # The visits are only expected ones, and may not have come.
                if memcmp(own.vector, start.vector, n_bytes):
                    self.table.merge(shared, own, start, slot.n_visits, rate)
                copy_row(own, shared, self.table)
                copy_row(start, own, self.table)
                slot.n_visits = 0

    cdef void forget(self) noexcept nogil:
        """Let go of what was copied; the rows will be fetched anew."""
        cdef int32_t i
        self.n_fetched = 0
        if self.first_job != NULL:
            for i in range(1, self.n_slots + 1):
                self.slot_of[self.slots[i].row] = 0
            self.n_slots = 0


cdef inline Row start_of(Row own, int64_t stride) noexcept nogil:
    own.vector += stride // 2
    own.state += stride // 2
    return own

"""The training on one chunk, taken in rounds between which copies are merged."""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

include "_copies.pxi"


cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static int lowest_bit(uint64_t x) {
        unsigned long index;
        _BitScanForward64(&index, x);
        return (int)index;
    }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(uint64_t bits)

cdef enum:
    MOST_JOBS = 32
    GROUP_ROWS = 64  # the rows of one word of `Copies.copied`
    UPDATES_AHEAD = 4  # for prefetching


cdef class Job:
    """What a model subclasses. It takes a `Copies` for each of its tables."""

    def __init__(self, copies):
        self.owned = tuple(copies)
        if len(self.owned) > MOST_TABLES:
            raise ValueError("The model has too many tables.")
        self.n_tables = len(self.owned)
        for i in range(self.n_tables):
            self.copies[i] = <void*> <Copies?> self.owned[i]

    cdef void advance(self, double share) noexcept nogil:
        """Train on until this share of the chunk is done."""

    def run(self, int n_rounds=1, float n_tokens=0, float least_visits=0):
        """Do the whole job; after each round, merge copies that had enough visits."""
        cdef int n_done, i
        with nogil:
            for i in range(self.n_tables):
                (<Copies> self.copies[i]).forget()
                (<Copies> self.copies[i]).fetch()
            for n_done in range(1, n_rounds + 1):
                self.advance(<double> n_done / n_rounds)
                for i in range(self.n_tables):
                    (<Copies> self.copies[i]).publish(
                        n_tokens / n_rounds,
                        least_visits if n_done < n_rounds else 0,
                        self.rate,
                    )
        return self


cdef struct Update:
    Row own
    float n_visits, rate
    int32_t place  # of the row in its group


@cython.final
cdef class Rounds:
    """Takes jobs through their rounds in step, whichever threads come to `work`.

    In a round's first phase every job trains on copies, while the model stands still.
    In its second, each part of the model takes in those copies, in the order of the
    jobs. No two tasks of a phase touch the same row, so their timing changes nothing.
    """

    cdef tuple owned
    cdef void* jobs[MOST_JOBS]
    cdef PyThread_type_lock mutex
    # An idle thread sleeps on its own alarm, which is otherwise held.
    cdef PyThread_type_lock alarms[MOST_JOBS]
    cdef bint is_asleep[MOST_JOBS]
    cdef int n_jobs, n_rounds, n_threads, phase, n_started, n_finished

    def __init__(self, jobs, int n_rounds, int n_threads):
        if max(len(jobs), n_threads) > MOST_JOBS:
            raise ValueError("A round has too many jobs or threads.")
        self.owned = tuple(jobs)
        self.n_jobs, self.n_rounds, self.n_threads = len(jobs), n_rounds, n_threads
        for i in range(self.n_jobs):
            self.jobs[i] = <void*> <Job?> jobs[i]
        self.mutex = new_lock()
        for i in range(n_threads):
            self.alarms[i] = new_lock()
            PyThread_acquire_lock(self.alarms[i], WAIT_LOCK)

    def __dealloc__(self):
        for i in range(self.n_threads):
            if self.alarms[i] != NULL:
                PyThread_release_lock(self.alarms[i])
                PyThread_free_lock(self.alarms[i])
        if self.mutex != NULL:
            PyThread_free_lock(self.mutex)

    def work(self, int thread, int until):
        """Take tasks until so many rounds are done. Each caller is another `thread`."""
        cdef int phase, task
        width = max([(<Copies> each).width for each in (<Job> self.jobs[0]).owned])
        cdef float[::1] starts = np.empty(GROUP_ROWS * (width + STATE_FLOATS), "f4")
        with nogil:
            PyThread_acquire_lock(self.mutex, WAIT_LOCK)
            while self.phase < 2 * min(until, self.n_rounds):
                phase, task = self.phase, self.n_started
                if task == self.n_tasks():
                    self.sleep(thread)
                    continue
                self.n_started += 1
                PyThread_release_lock(self.mutex)
                if phase % 2 == 0:
                    self.train(task, phase // 2 + 1)
                else:
                    self.merge(task, &starts[0])
                PyThread_acquire_lock(self.mutex, WAIT_LOCK)
                self.n_finished += 1
                if self.n_finished == self.n_tasks():
                    self.start_next_phase()
            PyThread_release_lock(self.mutex)

    cdef int n_tasks(self) noexcept nogil:
        return self.n_jobs if self.phase % 2 == 0 else 4 * self.n_threads

    cdef void sleep(self, int thread) noexcept nogil:
        self.is_asleep[thread] = True
        PyThread_release_lock(self.mutex)
        PyThread_acquire_lock(self.alarms[thread], WAIT_LOCK)
        PyThread_acquire_lock(self.mutex, WAIT_LOCK)

    cdef void start_next_phase(self) noexcept nogil:
        cdef int thread
        self.phase += 1
        self.n_started = self.n_finished = 0
        for thread in range(self.n_threads):
            if self.is_asleep[thread]:
                self.is_asleep[thread] = False
                PyThread_release_lock(self.alarms[thread])

    cdef void train(self, int job, int n_done) noexcept nogil:
        cdef int i
        for i in range((<Job> self.jobs[job]).n_tables):
            (<Copies> (<Job> self.jobs[job]).copies[i]).forget()
        (<Job> self.jobs[job]).advance(<double> n_done / self.n_rounds)

    cdef void merge(self, int part, float* starts) noexcept nogil:
        cdef void* copies[MOST_JOBS]
        cdef int i, job, number
        for i in range((<Job> self.jobs[0]).n_tables):
            for job in range(self.n_jobs):
                copies[job] = (<Job> self.jobs[job]).copies[i]
            # Frequent rows lie together, so the parts are interleaved.
            number = part
            while number < N_LISTS:
                self.merge_list(copies, number, starts)
                number += 4 * self.n_threads

    cdef void merge_list(self, void** copies, int number, float* starts) noexcept nogil:
        """Merge each group once: from the list of the first job that touched it."""
        cdef int job, earliest
        cdef int32_t group
        for job in range(self.n_jobs):
            group = (<Copies> copies[job]).first_group[number]
            while group >= 0:
                earliest = 0
                while not (<Copies> copies[earliest]).copied[group]:
                    earliest += 1
                if earliest == job:
                    self.merge_group(<Copies> copies[0], copies, group, starts)
                group = (<Copies> copies[job]).next_group[group]

    cdef void merge_group(
        self, Copies first, void** copies, int64_t group, float* starts
    ) noexcept nogil:
        cdef Update updates[MOST_JOBS * GROUP_ROWS]
        cdef Update* update
        cdef uint64_t bits, seen = 0, contested = 0
        cdef int64_t first_row = group * GROUP_ROWS
        cdef const Slot* slot
        cdef int job, i, n = 0
        cdef Row shared, start
        for job in range(self.n_jobs):
            bits = (<Copies> copies[job]).copied[group]
            contested |= seen & bits
            seen |= bits
            while bits:
                update = &updates[n]
                update.place = lowest_bit(bits)
                slot = (<Copies> copies[job]).slots
                slot += (<Copies> copies[job]).slot_of[first_row + update.place]
                update.own, update.n_visits = first.own(slot), slot.n_visits
                update.rate = <float> (<Job> self.jobs[job]).rate
                bits &= bits - 1
                n += 1
        seen = 0
        for i in range(n):
            if i + UPDATES_AHEAD < n:
                update = &updates[i + UPDATES_AHEAD]
                prefetch_row(update.own, first.width)
                prefetch_row(first.shared(first_row + update.place), first.width)
            update = &updates[i]
            bits = <uint64_t> 1 << update.place
            shared = first.shared(first_row + update.place)
            start.vector = starts + update.place * (first.width + STATE_FLOATS)
            start.state = start.vector + first.width
            if seen & bits:
                first.table.merge(
                    shared, update.own, start, update.n_visits, update.rate
                )
                continue
            if contested & bits:
                copy_row(start, shared, first.table)
            copy_row(shared, update.own, first.table)
            seen |= bits


cdef PyThread_type_lock new_lock() except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    return lock

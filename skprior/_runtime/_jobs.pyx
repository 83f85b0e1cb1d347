"""The training on one chunk, taken in rounds between which copies are merged."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

include "_copies.pxi"

cdef enum:
    MOST_JOBS = 32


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

    def run_round(self, double share):
        """Train on fresh copies, and leave them for `merge_round`."""
        cdef int i
        with nogil:
            for i in range(self.n_tables):
                (<Copies> self.copies[i]).forget()
            self.advance(share)


def merge_round(jobs, int part, int n_parts):
    """Take the jobs' copies into one part of the model, in the order of the jobs.

    No two parts share a row, so the timing of their threads changes nothing.
    """
    cdef void* copies[MOST_JOBS]
    cdef int job
    cdef float rate
    if len(jobs) > MOST_JOBS:
        raise ValueError("A round has too many jobs.")
    for table in range((<Job?> jobs[0]).n_tables):
        for job in range(len(jobs)):
            copies[job] = (<Job?> jobs[job]).copies[table]
            rate = <float> (<Job> jobs[job]).rate
            with nogil:
                merge_job(<Copies> copies[job], copies, job, rate, part, n_parts)


cdef void merge_job(
    Copies own, void** copies, int job, float rate, uint32_t part, uint32_t n_parts
) noexcept nogil:
    """A row's first copy changes places with it, and so keeps it for later merges."""
    cdef uint8_t* first_job = (<Copies> copies[0]).first_job
    cdef const Slot* slot
    cdef int32_t i, first, at, ahead = AHEAD * n_parts
    for i in range(1, own.n_slots + 1):
        slot = &own.slots[i]
        if i + ahead <= own.n_slots and part_of(slot[ahead].row, n_parts) == part:
            prefetch_row(own.own(slot + ahead), own.width)
            prefetch_row(own.shared(slot[ahead].row), own.width)
        if part_of(slot.row, n_parts) != part:
            continue
        # An entry from an earlier round names no earlier job that has the row now.
        first = first_job[slot.row]
        at = (<Copies> copies[first]).slot_of[slot.row] if first < job else 0
        if at:
            start = own.own(&(<Copies> copies[first]).slots[at])
            own.table.merge(
                own.shared(slot.row), own.own(slot), start, slot.n_visits, rate
            )
        else:
            first_job[slot.row] = job
            swap_rows(own.shared(slot.row), own.own(slot), own.table)


cdef inline uint32_t part_of(int64_t row, uint32_t n_parts) noexcept nogil:
    # Frequent rows lie together, so the parts are interleaved in short runs.
    return <uint32_t> (row >> 6) % n_parts


cdef inline void swap_rows(Row a, Row b, SharedMatrix table) noexcept nogil:
    cdef int64_t d
    for d in range(table.width):
        a.vector[d], b.vector[d] = b.vector[d], a.vector[d]
    for d in range(table.state_width):
        a.state[d], b.state[d] = b.state[d], a.state[d]

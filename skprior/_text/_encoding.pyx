"""Map type ids to vocabulary rows, joining phrases on the way."""

from libc.stdint cimport int32_t, int64_t

import numpy as np


cdef extern from "kernels.h" nogil:
    void sk_prefetch(const void* address)


cdef class RowEncoder:
    """Holds the row of each type (-1: dropped) and the phrases to join.

    The phrases that start with type `t` are `phrases[spans[t, 0]:spans[t, 1]]`,
    longest first. Each is a record of its row, its length and its type ids.
    """

    cdef const int32_t[::1] rows
    cdef const int32_t[:, ::1] spans
    cdef const int32_t[::1] phrases
    cdef bint has_phrases

    def __init__(self, rows, spans, phrases):
        self.rows = rows
        self.spans = spans
        self.phrases = phrases
        self.has_phrases = len(phrases) > 0

    cdef inline int32_t next_row(
        self, const int32_t* ids, int64_t* at, int64_t stop
    ) noexcept nogil:
        cdef int32_t type_id = ids[at[0]], length, matched
        cdef int64_t record
        if self.has_phrases:
            record = self.spans[type_id, 0]
            while record < self.spans[type_id, 1]:
                length = self.phrases[record + 1]
                matched = 1
                while (
                    matched < length
                    and at[0] + matched < stop
                    and ids[at[0] + matched] == self.phrases[record + 2 + matched]
                ):
                    matched += 1
                if matched == length:
                    at[0] += length
                    return self.phrases[record]
                record += 2 + length
        at[0] += 1
        return self.rows[type_id]

    def gather(
        self,
        const int32_t[::1] ids,
        const int64_t[::1] starts,
        const int64_t[::1] stops,
        bint keep_gaps,
    ):
        cdef int64_t document, ahead, at, stop, n_kept = 0
        cdef int32_t row
        out_array = np.empty(np.subtract(stops, starts).sum(), dtype=np.int32)
        bounds_array = np.zeros(starts.shape[0] + 1, dtype=np.int64)
        cdef int32_t[::1] out = out_array
        cdef int64_t[::1] bounds = bounds_array
        # Local copies stay in registers, whatever the loop stores.
        cdef const int32_t[::1] rows = self.rows
        cdef bint has_phrases = self.has_phrases
        with nogil:
            for document in range(starts.shape[0]):
                # Shuffled documents lie far apart, where the CPU does not look ahead.
                ahead = min(document + 2, starts.shape[0] - 1)
                at, stop = starts[ahead], min(stops[ahead], starts[ahead] + 128)
                while at < stop:
                    sk_prefetch(&ids[at])
                    at += 16
                at, stop = starts[document], stops[document]
                while at < stop:
                    if has_phrases:
                        row = self.next_row(&ids[0], &at, stop)
                    else:
                        row, at = rows[ids[at]], at + 1
                    out[n_kept] = row
                    n_kept += (row >= 0) | keep_gaps
                bounds[document + 1] = n_kept
        return out_array[:n_kept], bounds_array

    def move_cuts(
        self,
        const int32_t[::1] ids,
        int64_t[::1] starts,
        int64_t[::1] stops,
        const int64_t[::1] source,
        const int64_t[::1] document_stops,
    ):
        """Move each cut between two pieces of one document out of any phrase."""
        cdef int64_t piece, at
        if not self.has_phrases:
            return
        with nogil:
            for piece in range(starts.shape[0] - 1):
                if source[piece] == source[piece + 1]:
                    at = starts[piece]
                    while at < stops[piece]:
                        self.next_row(&ids[0], &at, document_stops[source[piece]])
                    stops[piece] = at
                    starts[piece + 1] = at

    def count(
        self,
        const int32_t[::1] ids,
        const int64_t[::1] starts,
        const int64_t[::1] stops,
        int64_t[::1] counts,
    ):
        cdef int64_t document, at
        cdef int32_t row
        with nogil:
            for document in range(starts.shape[0]):
                at = starts[document]
                while at < stops[document]:
                    row = self.next_row(&ids[0], &at, stops[document])
                    if row >= 0:
                        counts[row] += 1

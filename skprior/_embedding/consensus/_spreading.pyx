"""Add each document's vector to the rows of its words: the transpose of pooling."""

from libc.stdint cimport int32_t, int64_t

import numpy as np


def add_spread(
    float[:, ::1] sums,
    const float[:, ::1] documents,
    const int32_t[::1] rows,
    const int64_t[::1] bounds,
):
    """Add `documents[i]` to `sums` once for each distinct row of document i."""
    cdef int64_t width = sums.shape[1], document, at, d
    cdef int64_t[::1] last_seen = np.full(sums.shape[0], -1, dtype=np.int64)
    cdef float* out
    cdef const float* vector
    if documents.shape[1] != width or documents.shape[0] + 1 != bounds.shape[0]:
        raise ValueError("The documents' shape does not match the sums and bounds.")
    with nogil:
        for document in range(documents.shape[0]):
            vector = &documents[document, 0]
            for at in range(bounds[document], bounds[document + 1]):
                if last_seen[rows[at]] != document:
                    last_seen[rows[at]] = document
                    out = &sums[rows[at], 0]
                    for d in range(width):
                        out[d] += vector[d]

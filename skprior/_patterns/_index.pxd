# Words are ranked from the most frequent down. A set is counted from its rarest word,
# its root, so that only the root's documents are visited. A document lists its words
# by rank: those before the root are the ones it can be joined with.

from libc.stdint cimport int32_t, int64_t


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)


cdef struct Index:
    const int32_t* words
    const int64_t* offsets
    const int32_t* postings
    const int64_t* posting_offsets


cdef inline Index view_index(index) except *:
    cdef const int32_t[::1] words = index.words, postings = index.postings
    cdef const int64_t[::1] offsets = index.offsets, starts = index.posting_offsets
    return Index(&words[0], &offsets[0], &postings[0], &starts[0])


cdef inline const int32_t* read_document(
    const Index* index, int64_t posting, int64_t end
) noexcept nogil:
    # A root's documents lie scattered over a corpus much larger than the cache, so
    # those that come next are fetched ahead.
    cdef const int32_t* ahead
    if posting + 8 < end:
        prefetch(index.offsets + index.postings[posting + 8])
        ahead = index.words + index.offsets[index.postings[posting + 3]]
        prefetch(ahead)
        prefetch(ahead + 16)
        prefetch(ahead + 32)
        prefetch(ahead + 48)
    return index.words + index.offsets[index.postings[posting]]

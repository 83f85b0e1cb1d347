from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """SplitMix64: any seed is a good one, so each chunk can have its own."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = state[0]
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL
    return z ^ z >> 31


cdef inline bint draw_keep(uint64_t* state, uint32_t threshold) noexcept nogil:
    """Be true with the probability that `sampling.thresholds` encoded."""
    return <uint32_t> next_random(state) <= threshold


cdef inline int32_t draw_alias(
    uint64_t* state, const uint32_t* table, uint64_t n
) noexcept nogil:
    """Draw from the n rows of a `sampling.alias_table`."""
    cdef uint64_t bits = next_random(state)
    cdef uint64_t row = (bits >> 32) * n >> 32
    cdef uint32_t alias = table[2 * row + 1]
    # A mask, as compilers turn the plain choice into a branch that cannot be predicted.
    cdef uint32_t stays = -<uint32_t> (<uint32_t> bits <= table[2 * row])
    return <int32_t> (row & stays | alias & ~stays)

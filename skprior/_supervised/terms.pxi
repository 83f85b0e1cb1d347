# A term is known by a 64-bit polynomial hash: its prefix's key times MULTIPLIER, plus
# the key of its last word or letter. Row i of a result is offsets[i]:offsets[i + 1].

cdef uint64_t _MULTIPLIER = 0x9E3779B97F4A7C15ULL
MULTIPLIER = _MULTIPLIER

cpdef enum:
    EDGE = 1  # the key of a document's start and end; 0 is that of an unknown word
    SHORTEST_RUN = 3
    LONGEST_RUN = 5

cdef enum:
    AHEAD = 16  # how many keys early a slot is prefetched


cdef inline uint64_t mix(uint64_t key) noexcept nogil:
    key = (key ^ key >> 29) * 0xBF58476D1CE4E5B9ULL
    return key ^ key >> 32


cdef inline int64_t count_slots(int64_t n_keys) noexcept nogil:
    cdef int64_t n_slots = 8
    while n_slots < 3 * n_keys:
        n_slots *= 2
    return n_slots


def hash_rows(
    const int32_t[::1] ids, const int64_t[::1] starts, const int64_t[::1] stops
):
    """Give each document a hash of its ids."""
    cdef uint64_t[::1] hashes = np.zeros(starts.shape[0], dtype=np.uint64)
    cdef int64_t row, i
    cdef uint64_t key
    with nogil:
        for row in range(starts.shape[0]):
            key = 0
            for i in range(starts[row], stops[row]):
                key = mix(key * _MULTIPLIER + <uint64_t> ids[i] + 1)
            hashes[row] = key
    return np.asarray(hashes)


def list_ngrams(
    const int32_t[::1] words,
    const int64_t[::1] bounds,
    const uint64_t[::1] word_keys,
    int order,
):
    """Give the keys, counts and offsets of each document's distinct n-grams.

    They run from one word to `order`, and those of two or more may hold an edge. None
    holds a word that is -1, or whose key is 0.
    """
    cdef int64_t n_rows = bounds.shape[0] - 1, longest = np.diff(bounds).max(initial=0)
    cdef int64_t most = (words.shape[0] + n_rows) * order
    cdef uint64_t[::1] keys = np.empty(most, dtype=np.uint64)
    cdef float[::1] counts = np.empty(most, dtype=np.float32)
    cdef int64_t[::1] offsets = np.zeros(n_rows + 1, dtype=np.int64)
    cdef uint64_t[::1] padded = np.empty(longest + 2, dtype=np.uint64)
    # A slot holds a place in `keys` plus 1, and is free if that is an earlier row's.
    cdef int64_t[::1] slots = np.zeros(count_slots((longest + 1) * order), np.int64)
    cdef int64_t row, i, j, length, first, mask, slot, n = 0
    cdef uint64_t key
    with nogil:
        for row in range(n_rows):
            first, length = n, bounds[row + 1] - bounds[row]
            mask = count_slots((length + 1) * order) - 1
            padded[0] = padded[length + 1] = EDGE
            for i in range(length):
                j = words[bounds[row] + i]
                padded[i + 1] = word_keys[j] if j >= 0 else 0
            for i in range(length + 1 if length else 0):
                key = 0
                for j in range(i, min(i + order, length + 2)):
                    if padded[j] == 0:
                        break
                    key = key * _MULTIPLIER + padded[j]
                    if j == 0:
                        continue
                    slot = mix(key) & mask
                    while slots[slot] > first and keys[slots[slot] - 1] != key:
                        slot = (slot + 1) & mask
                    if slots[slot] > first:
                        counts[slots[slot] - 1] += 1
                    else:
                        keys[n], counts[n] = key, 1
                        n += 1
                        slots[slot] = n
            offsets[row + 1] = n
    return np.asarray(keys)[:n], np.asarray(counts)[:n], np.asarray(offsets)


def list_runs(const uint32_t[::1] letters, const int64_t[::1] bounds):
    """Give the keys and offsets of each word's character n-grams."""
    cdef int64_t most = (LONGEST_RUN - SHORTEST_RUN + 1) * letters.shape[0]
    cdef uint64_t[::1] keys = np.empty(most, dtype=np.uint64)
    cdef int64_t[::1] offsets = np.zeros(bounds.shape[0], dtype=np.int64)
    cdef int64_t row, i, j, n = 0
    cdef uint64_t key
    with nogil:
        for row in range(bounds.shape[0] - 1):
            for i in range(bounds[row], bounds[row + 1]):
                key = 0
                for j in range(i, min(i + LONGEST_RUN, bounds[row + 1])):
                    key = key * _MULTIPLIER + letters[j] + 1
                    keys[n] = key
                    n += j - i + 1 >= SHORTEST_RUN
            offsets[row + 1] = n
    return np.asarray(keys)[:n], np.asarray(offsets)


cdef class KeyIndex:
    """A hash table from distinct keys to their places, with open addressing."""

    cdef const uint64_t[::1] keys
    cdef const float[::1] idf
    cdef int32_t[::1] slots

    def __init__(self, keys, idf):
        self.keys, self.idf = keys, idf
        self.slots = np.full(count_slots(len(keys)), -1, dtype=np.int32)
        cdef int64_t i, slot, mask = self.slots.shape[0] - 1
        with nogil:
            for i in range(self.keys.shape[0]):
                slot = mix(self.keys[i]) & mask
                while self.slots[slot] >= 0:
                    slot = (slot + 1) & mask
                self.slots[slot] = <int32_t> i

    def find(
        self,
        const uint64_t[::1] wanted,
        const int64_t[::1] bounds,
        const float[::1] counts=None,
    ):
        """Give the places, TF-IDF and offsets of the known keys of each row.

        The term frequency is 1 + log(count), or without `counts` 1.
        """
        cdef int64_t n_wanted = wanted.shape[0], mask = self.slots.shape[0] - 1
        cdef int32_t[::1] places = np.empty(n_wanted, dtype=np.int32)
        cdef float[::1] values = np.empty(n_wanted, dtype=np.float32)
        cdef int64_t[::1] offsets = np.zeros(bounds.shape[0], dtype=np.int64)
        cdef const int32_t* slots = &self.slots[0]
        cdef int64_t row, i, slot, n = 0
        cdef int32_t place
        cdef bint has_counts = counts is not None
        with nogil:
            for row in range(bounds.shape[0] - 1):
                for i in range(bounds[row], bounds[row + 1]):
                    if i + 2 * AHEAD < n_wanted:
                        sk_prefetch(&slots[mix(wanted[i + 2 * AHEAD]) & mask])
                        place = slots[mix(wanted[i + AHEAD]) & mask]
                        if place >= 0:
                            sk_prefetch(&self.keys[place])
                            sk_prefetch(&self.idf[place])
                    slot = mix(wanted[i]) & mask
                    while slots[slot] >= 0 and self.keys[slots[slot]] != wanted[i]:
                        slot = (slot + 1) & mask
                    place = slots[slot]
                    if place >= 0:
                        places[n], values[n] = place, self.idf[place]
                        if has_counts:
                            values[n] *= <float> (1 + log(counts[i]))
                        n += 1
                offsets[row + 1] = n
        return np.asarray(places)[:n], np.asarray(values)[:n], np.asarray(offsets)


cdef inline void scale_row(
    float* values, int64_t start, int64_t stop, double square
) noexcept nogil:
    cdef int64_t i
    cdef float scale = <float> (1 / sqrt(square)) if square > 0 else 0
    for i in range(start, stop):
        values[i] *= scale


def normalise(float[::1] values, const int64_t[::1] offsets):
    """Bring each row to length 1, in place."""
    cdef int64_t row, i
    cdef double square
    with nogil:
        for row in range(offsets.shape[0] - 1):
            square = 0
            for i in range(offsets[row], offsets[row + 1]):
                square += values[i] * values[i]
            if square > 0:
                scale_row(&values[0], offsets[row], offsets[row + 1], square)


def normalise_product(left, right):
    """Scale the rows of `left`, in place, so that `left @ right` has rows of length 1.

    A row whose product is zero becomes zero. Mark the others.
    """
    cdef const int32_t[::1] words = left.columns, runs = right.columns
    cdef float[::1] values = left.values
    cdef const float[::1] run_values = right.values
    cdef const int64_t[::1] offsets = left.offsets, run_offsets = right.offsets
    cdef float[::1] sums = np.zeros(right.n_columns, dtype=np.float32)
    cdef uint8_t[::1] is_filled = np.zeros(offsets.shape[0] - 1, dtype=np.uint8)
    cdef int64_t row, i, j
    cdef float value, total, square
    with nogil:
        for row in range(offsets.shape[0] - 1):
            square = 0
            for i in range(offsets[row], offsets[row + 1]):
                for j in range(run_offsets[words[i]], run_offsets[words[i] + 1]):
                    value, total = values[i] * run_values[j], sums[runs[j]]
                    square += value * (value + 2 * total)
                    sums[runs[j]] = total + value
            for i in range(offsets[row], offsets[row + 1]):
                for j in range(run_offsets[words[i]], run_offsets[words[i] + 1]):
                    sums[runs[j]] = 0
            is_filled[row] = square > 0
            if offsets[row + 1] > offsets[row]:
                scale_row(&values[0], offsets[row], offsets[row + 1], square)
    return np.asarray(is_filled).view(np.bool_)

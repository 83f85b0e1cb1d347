# Counts and looks up n-grams by key. An n-gram's key is the feature of its first n - 1
# words times 2**32, plus the row of its last word.

cdef enum:
    AHEAD = 16  # how many keys early a slot is prefetched


cdef inline int64_t first_slot(int64_t key, int64_t mask) noexcept nogil:
    cdef uint64_t mixed = <uint64_t> key * 0x9E3779B97F4A7C15ULL
    mixed = (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9ULL
    return <int64_t> (mixed >> 32) & mask


def make_keys(
    const int32_t[::1] shorter, const int32_t[::1] words, const int64_t[::1] offsets
):
    """Give the key of the n-gram that ends at each token, or -1.

    `shorter` holds the feature of the (n - 1)-gram that ends there. An n-gram can be
    frequent only if both of its (n - 1)-grams are.
    """
    cdef int64_t[::1] keys = np.empty(words.shape[0], dtype=np.int64)
    cdef int64_t document, i, before
    with nogil:
        for document in range(offsets.shape[0] - 1):
            before = -1
            for i in range(offsets[document], offsets[document + 1]):
                keys[i] = (before * 0x100000000LL + words[i]) | -(
                    <int64_t> ((before | shorter[i]) < 0)
                )
                before = shorter[i]
    return np.asarray(keys)


cdef class KeyCounter:
    """A hash table of counts."""

    cdef int64_t[:, ::1] table  # a key and its count; free while the count is 0
    cdef int64_t n_keys

    def __init__(self):
        self.table = np.zeros((1024, 2), dtype=np.int64)

    cdef inline void add_key(self, int64_t key, int64_t count) noexcept nogil:
        cdef int64_t mask = self.table.shape[0] - 1, slot = first_slot(key, mask)
        while self.table[slot, 1] and self.table[slot, 0] != key:
            slot = (slot + 1) & mask
        self.n_keys += self.table[slot, 1] == 0
        self.table[slot, 0] = key
        self.table[slot, 1] += count

    cdef grow(self):
        cdef int64_t[:, ::1] old = self.table
        cdef int64_t slot
        self.table = np.zeros((2 * old.shape[0], 2), dtype=np.int64)
        self.n_keys = 0
        with nogil:
            for slot in range(old.shape[0]):
                if old[slot, 1]:
                    self.add_key(old[slot, 0], old[slot, 1])

    def add(self, const int64_t[::1] keys):
        """Count every key but -1."""
        cdef int64_t i, n = keys.shape[0]
        while 4 * (self.n_keys + n) > 3 * self.table.shape[0]:
            self.grow()
        cdef int64_t mask = self.table.shape[0] - 1
        with nogil:
            for i in range(n):
                if i + AHEAD < n:
                    sk_prefetch(&self.table[first_slot(keys[i + AHEAD], mask), 0])
                if keys[i] >= 0:
                    self.add_key(keys[i], 1)

    def frequent(self, min_count):
        """Give the keys seen that often, in order, and their counts."""
        table = np.asarray(self.table)
        keys, counts = table[table[:, 1] >= min_count].T
        order = np.argsort(keys)
        return keys[order], counts[order]


def index_keys(const int64_t[::1] keys):
    """Build a hash table of positions in `keys`, in which -1 marks a free slot."""
    cdef int64_t mask = (2 << int(keys.shape[0]).bit_length()) - 1, i, slot
    cdef int32_t[::1] slots = np.full(mask + 1, -1, dtype=np.int32)
    with nogil:
        for i in range(keys.shape[0]):
            slot = first_slot(keys[i], mask)
            while slots[slot] >= 0:
                slot = (slot + 1) & mask
            slots[slot] = <int32_t> i
    return np.asarray(slots)


def find_keys(
    const int64_t[::1] wanted,
    const int64_t[::1] keys,
    const int32_t[::1] slots,
    int32_t first_feature,
    int32_t[::1] out,
):
    """Write `first_feature` plus the position of each wanted key, or -1."""
    cdef int64_t mask = slots.shape[0] - 1, n = wanted.shape[0], i, slot
    cdef int32_t position
    with nogil:
        for i in range(n):
            if i + 2 * AHEAD < n:
                sk_prefetch(&slots[first_slot(wanted[i + 2 * AHEAD], mask)])
                position = slots[first_slot(wanted[i + AHEAD], mask)]
                if position >= 0:
                    sk_prefetch(&keys[position])
            out[i] = -1
            if wanted[i] < 0:
                continue
            slot = first_slot(wanted[i], mask)
            while slots[slot] >= 0 and keys[slots[slot]] != wanted[i]:
                slot = (slot + 1) & mask
            if slots[slot] >= 0:
                out[i] = first_feature + slots[slot]


def list_distinct(
    const int32_t[:, ::1] ngrams, const int64_t[::1] bounds, int32_t n_features
):
    """List each document's distinct features, and give their offsets."""
    cdef int64_t document, order, i, n = 0
    cdef int32_t feature
    cdef uint8_t[::1] seen = np.zeros(n_features // 8 + 1, dtype=np.uint8)
    cdef int64_t[::1] offsets = np.zeros(bounds.shape[0], dtype=np.int64)
    cdef int32_t[::1] found = np.empty(ngrams.shape[0] * ngrams.shape[1], np.int32)
    with nogil:
        for document in range(offsets.shape[0] - 1):
            for order in range(ngrams.shape[0]):
                for i in range(bounds[document], bounds[document + 1]):
                    feature = ngrams[order, i]
                    if feature >= 0:
                        found[n] = feature
                        n += 1 - (seen[feature >> 3] >> (feature & 7) & 1)
                        seen[feature >> 3] |= 1 << (feature & 7)
            for i in range(offsets[document], n):
                seen[found[i] >> 3] = 0
            offsets[document + 1] = n
    return np.asarray(found)[:n], np.asarray(offsets)

"""Split text into words and number them, without a Python string per token."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp

import numpy as np

from skprior._text.spelling import SPELLING, SPELLINGS, character_role, normalise


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef extern from "kernels.h":
    void sk_prefetch(const void* address) nogil

cdef enum:
    UNKNOWN = 0
    SEPARATOR = 1
    JOINER = 2
    INVISIBLE = 3
    MARK = 4
    LETTER = 5
    UNSPACED = 6

cdef uint8_t[128] ASCII_ROLES
for _code in range(128):
    ASCII_ROLES[_code] = character_role(chr(_code))

# A row for each version of the spelling rules. It is filled as characters are met:
# classifying all of Unicode would slow the import.
cdef uint8_t[2][0x110000] ROLES

cdef uint64_t MULTIPLIER = 0x9E3779B97F4A7C15ULL


cdef struct Slot:
    # A spelling of up to 8 bytes is its own key. A longer one has a hash here,
    # and `spelling` finds its bytes. 0 marks a free slot.
    uint64_t key
    int32_t spelling
    int32_t type_id


cdef inline int read_role(const uint8_t* text, int* width, int version) except -1:
    """Return the role of the UTF-8 character at `text`, and set its width."""
    cdef uint32_t code = text[0]
    cdef int i
    if code < 0x80:
        width[0] = 1
        return ASCII_ROLES[code]
    width[0] = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> width[0]
    for i in range(1, width[0]):
        code = code << 6 | text[i] & 0x3F
    if ROLES[version - 1][code] == UNKNOWN:
        ROLES[version - 1][code] = character_role(chr(code), version)
    return ROLES[version - 1][code]


cdef inline int next_visible_role(const uint8_t* text, int version) except -1:
    cdef int width, role = read_role(text, &width, version)
    while role == INVISIBLE:
        text += width
        role = read_role(text, &width, version)
    return role


cdef class Interner:
    """Turn documents into ids of their normalised words ("types")."""

    cdef readonly list types
    cdef readonly Py_ssize_t n_tokens
    # The most words, by spaces, in one new token since the caller last reset this.
    cdef public Py_ssize_t most_words
    cdef dict type_ids
    cdef list long_spellings
    cdef bint lowercase
    cdef int version
    cdef Slot* slots
    cdef int slot_bits
    cdef Py_ssize_t n_spellings
    cdef bytearray buffer
    cdef int32_t* ids
    cdef Py_ssize_t capacity

    def __cinit__(self, bint lowercase, int spelling=SPELLING):
        if spelling not in SPELLINGS:
            raise ValueError(f"There is no version {spelling} of the spelling rules.")
        self.lowercase = lowercase
        self.version = spelling
        self.types = []
        self.type_ids = {}
        self.long_spellings = []
        self.buffer = bytearray()
        self.resize_table(8)

    def __dealloc__(self):
        PyMem_Free(self.slots)

    def add_text(self, text):
        """Append the words of a string; return its letters of unspaced scripts."""
        cdef bytes encoded
        if not isinstance(text, str):
            raise TypeError(f"{text!r} is not a string")
        if PyUnicode_IS_ASCII(text):
            return self.scan(<const uint8_t*> PyUnicode_DATA(text), len(<str> text))
        encoded = str.encode(text, "utf-8", "surrogatepass")
        return self.scan(<const uint8_t*> PyBytes_AS_STRING(encoded), len(encoded))

    def add_tokens(self, list tokens not None):
        """Append ready-made tokens."""
        cdef Py_ssize_t i = 0
        cdef bytes encoded
        while i < len(tokens):
            if i + 8 < len(tokens):
                sk_prefetch(PyList_GET_ITEM(tokens, i + 8))
            token = tokens[i]
            i += 1
            if not isinstance(token, str):
                raise TypeError(f"the token {token!r:.60} is not a string")
            if PyUnicode_IS_ASCII(token):
                self.append(<const uint8_t*> PyUnicode_DATA(token), len(<str> token))
            else:
                encoded = str.encode(token, "utf-8", "surrogatepass")
                self.append(<const uint8_t*> PyBytes_AS_STRING(encoded), len(encoded))

    def take_ids(self):
        """Hand over the ids gathered so far, and go on with the same types."""
        PyByteArray_Resize(self.buffer, self.n_tokens * sizeof(int32_t))
        ids = np.frombuffer(self.buffer, dtype=np.int32)
        self.buffer = bytearray()
        self.n_tokens = self.capacity = 0
        return ids

    cdef Py_ssize_t scan(self, const uint8_t* text, Py_ssize_t length) except -1:
        cdef Py_ssize_t at = 0, start, n_unspaced = 0
        cdef int role, width, version = self.version
        while at < length:
            role = read_role(text + at, &width, version)
            if role < LETTER:
                at += width
                continue
            start = at
            while True:
                n_unspaced += role == UNSPACED
                at += width
                # Strings end in a NUL, which is a separator: no bounds check needed.
                while text[at] < 0x80 and ASCII_ROLES[text[at]] == LETTER:
                    at += 1
                role = read_role(text + at, &width, version)
                if role == SEPARATOR or (
                    role == JOINER
                    and next_visible_role(text + at + width, version) < MARK
                ):
                    break
            self.append(text + start, at - start)
            at += width
        return n_unspaced

    cdef inline int append(self, const uint8_t* word, Py_ssize_t length) except -1:
        cdef uint64_t key = 0
        cdef bint is_short = length <= 8
        cdef Py_ssize_t i
        cdef Slot* slot
        cdef size_t index, mask = (<size_t> 1 << self.slot_bits) - 1
        if length == 0:
            return 0
        # A leading NUL would vanish from a packed key.
        is_short &= word[0] != 0
        if is_short:
            for i in range(length):
                key = key << 8 | word[i]
        else:
            for i in range(length):
                key = (key ^ word[i] ^ key >> 32) * MULTIPLIER
            key |= 1
        if self.n_tokens == self.capacity:
            self.grow_buffer()

        index = key * MULTIPLIER >> (64 - self.slot_bits)
        while True:
            slot = self.slots + index
            if slot.key == key and (
                slot.spelling < 0 if is_short else self.spells(slot, word, length)
            ):
                break
            if slot.key == 0:
                self.fill(slot, key, is_short, word, length)
                break
            index = (index + 1) & mask
        self.ids[self.n_tokens] = slot.type_id
        self.n_tokens += slot.type_id >= 0
        if 2 * <size_t> self.n_spellings > mask:
            self.resize_table(self.slot_bits + 1)
        return 0

    cdef inline bint spells(self, Slot* slot, const uint8_t* word, Py_ssize_t length):
        if slot.spelling < 0:
            return False
        cdef bytes known = <bytes> self.long_spellings[slot.spelling]
        if len(known) != length:
            return False
        return memcmp(PyBytes_AS_STRING(known), word, length) == 0

    cdef int fill(
        self, Slot* slot, uint64_t key, bint is_short, const uint8_t* word,
        Py_ssize_t length,
    ) except -1:
        if self.n_spellings == INT32_MAX:
            raise ValueError(f"A corpus can hold {INT32_MAX:,} distinct words at most.")
        spelling = PyUnicode_DecodeUTF8(<const char*> word, length, "surrogatepass")
        if not PyUnicode_IS_ASCII(spelling):
            spelling = normalise(spelling, self.lowercase, self.version)
        elif self.lowercase:
            spelling = spelling.lower()
        if not spelling and self.version > 1:
            slot.type_id = -1  # Invisible characters alone make no token.
        else:
            slot.type_id = self.type_ids.setdefault(spelling, len(self.types))
        if slot.type_id == len(self.types):
            self.types.append(spelling)
            if memchr(word, c" ", length) != NULL:
                self.most_words = max(self.most_words, len(spelling.split()))
        slot.spelling = -1
        if not is_short:
            slot.spelling = len(self.long_spellings)
            self.long_spellings.append((<const char*> word)[:length])
        slot.key = key
        self.n_spellings += 1
        return 0

    cdef int grow_buffer(self) except -1:
        # Bounded steps give Ctrl-C a chance inside one enormous document.
        cdef Py_ssize_t capacity = self.capacity + min(self.capacity + 256, 1 << 22)
        PyErr_CheckSignals()
        PyByteArray_Resize(self.buffer, capacity * sizeof(int32_t))
        self.ids = <int32_t*> PyByteArray_AS_STRING(self.buffer)
        self.capacity = capacity
        return 0

    cdef int resize_table(self, int bits) except -1:
        cdef size_t i, index, mask = (<size_t> 1 << bits) - 1
        cdef Slot* slots = <Slot*> PyMem_Calloc(mask + 1, sizeof(Slot))
        if slots == NULL:
            raise MemoryError
        if self.slots != NULL:
            for i in range(<size_t> 1 << self.slot_bits):
                if self.slots[i].key != 0:
                    index = self.slots[i].key * MULTIPLIER >> (64 - bits)
                    while slots[index].key != 0:
                        index = (index + 1) & mask
                    slots[index] = self.slots[i]
        PyMem_Free(self.slots)
        self.slots = slots
        self.slot_bits = bits
        return 0

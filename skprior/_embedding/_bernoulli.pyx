"""The Bernoulli embedding's loop over a chunk: subsample, draw negatives, step."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t, uintptr_t

import numpy as np

from skprior._native.dispatch cimport active_kernels, sk_kernels
from skprior._native.random cimport draw_alias, draw_keep

from skprior._native.arrays import padded_zeros


cdef extern from "kernels.h" nogil:
    const int SK_BLOCK, SK_GROUP
    const float SK_NO_LOGIT

    ctypedef struct sk_row_state:
        float squares
        float share
        float offset
        int32_t prior

    ctypedef struct sk_coordinate_prior:
        pass

    ctypedef struct sk_bernoulli_model:
        float* word_vectors
        float* context_vectors
        sk_row_state* word_states
        sk_row_state* context_states
        const float* free_precision
        const sk_coordinate_prior* named
        int width, n_free, n_named, window, n_negative

    ctypedef struct sk_bernoulli_block:
        const int32_t* words
        const int32_t* first
        const int32_t* stop
        int32_t n_words, begin, end
        int64_t slice_row
        const int32_t* negatives
        const int32_t* next_negatives
        float rate

    ctypedef struct sk_bernoulli_scratch:
        float* zeros
        float* discard
        float* sums
        float* errors
        float* gradients
        float* negative_slopes
        float* logits
        float* offsets
        float** rows
        float** negative_rows


BLOCK, GROUP = SK_BLOCK, SK_GROUP
ROW_STATE = np.dtype(
    [("squares", "f4"), ("share", "f4"), ("offset", "f4"), ("prior", "i4")]
)


cdef class Scratch:
    """Owns one call's work space, in the sizes that bernoulli_types.h asks for."""

    cdef sk_bernoulli_scratch pointers
    cdef list arrays

    def __init__(self, int width, int window, int n_negative):
        self.arrays = []
        self.pointers.zeros = self.floats(1, width)
        self.pointers.discard = self.floats(1, width)
        self.pointers.sums = self.floats(SK_BLOCK, width)
        self.pointers.errors = self.floats(SK_GROUP + 2 * window, width)
        self.pointers.gradients = self.floats(SK_GROUP + window + 4, width)
        self.pointers.negative_slopes = self.floats(n_negative + 4, SK_BLOCK)
        self.pointers.logits = self.floats(n_negative + 2, SK_GROUP)
        self.pointers.offsets = self.floats(n_negative + 2, SK_GROUP)
        for i in range(SK_GROUP):
            self.pointers.offsets[(n_negative + 1) * SK_GROUP + i] = SK_NO_LOGIT
        self.pointers.rows = self.addresses(SK_GROUP + 3 * window)
        self.pointers.negative_rows = self.addresses(n_negative)

    cdef float* floats(self, int n_rows, int width) except NULL:
        cdef float[:, ::1] array = padded_zeros(1, n_rows * width)
        self.arrays.append(array)
        return &array[0, 0]

    cdef float** addresses(self, int n) except NULL:
        cdef uintptr_t[::1] array = np.zeros(n, dtype=np.uintp)
        self.arrays.append(array)
        return <float**> &array[0]


cdef class Kernel:
    """Trains or measures a model, in place, on chunks of documents."""

    cdef sk_bernoulli_model model
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] noise
    cdef object arrays

    def __init__(
        self,
        float[:, ::1] word_vectors,
        float[:, ::1] context_vectors,
        sk_row_state[::1] word_states,
        sk_row_state[::1] context_states,
        const float[::1] free_precision,
        const float[:, :, ::1] named,
        const uint32_t[::1] keep,
        const uint32_t[:, ::1] noise,
        int n_components,
        int window,
        int n_negative,
    ):
        self.arrays = (
            word_vectors, context_vectors, word_states, context_states,
            free_precision, named,
        )
        self.keep, self.noise = keep, noise
        self.model.word_vectors = &word_vectors[0, 0]
        self.model.context_vectors = &context_vectors[0, 0]
        self.model.word_states = &word_states[0]
        self.model.context_states = &context_states[0]
        self.model.free_precision = &free_precision[0]
        self.model.n_named = named.shape[1]
        if self.model.n_named > 0:
            self.model.named = <const sk_coordinate_prior*> &named[0, 0, 0]
        self.model.n_free = n_components - self.model.n_named
        self.model.width = word_vectors.shape[1]
        self.model.window = window
        self.model.n_negative = n_negative

    def run(
        self,
        const int32_t[::1] rows,
        const int64_t[::1] offsets,
        const int64_t[::1] slices,
        uint64_t seed,
        double first_rate,
        double last_rate,
    ):
        """Return the summed loss and the number of tokens that subsampling kept.

        `slices` holds each document's time slice. A rate of 0 changes nothing.
        """
        if rows.shape[0] > INT32_MAX // 2:
            raise ValueError("A chunk is too long for 32-bit positions.")
        cdef int n_negative = self.model.n_negative
        cdef Scratch scratch = Scratch(self.model.width, self.model.window, n_negative)
        cdef int32_t[:, ::1] stream = np.empty((4, rows.shape[0] + 1), dtype=np.int32)
        cdef int32_t[:, ::1] negatives = np.empty((2, n_negative), dtype=np.int32)
        cdef const int32_t* slice_of = &stream[3, 0]
        cdef const sk_kernels* kernels = active_kernels()
        cdef sk_bernoulli_block block
        cdef double loss = 0
        cdef int32_t limit, time, turn = 0

        with nogil:
            block.n_words = self.subsample(rows, offsets, slices, stream, &seed)
            block.words, block.first = &stream[0, 0], &stream[1, 0]
            block.stop = &stream[2, 0]
            block.end = 0
            self.draw_negatives(&negatives[0, 0], &seed)
            while block.end < block.n_words:
                block.begin = block.end
                limit = min(block.begin + SK_BLOCK, block.n_words)
                # Negatives are rows of one slice, so a block stays within one.
                time = slice_of[block.begin]
                while block.end < limit and slice_of[block.end] == time:
                    block.end = min(block.stop[block.end], limit)
                block.slice_row = time * <int64_t> self.keep.shape[0]
                block.rate = <float> (
                    first_rate + (last_rate - first_rate) * block.begin / block.n_words
                )
                # Drawn a block ahead, so that their rows can be prefetched.
                block.negatives = &negatives[turn, 0]
                turn = 1 - turn
                self.draw_negatives(&negatives[turn, 0], &seed)
                block.next_negatives = &negatives[turn, 0]
                loss += kernels.bernoulli_block(&self.model, &block, &scratch.pointers)
        return loss, block.n_words

    cdef int32_t subsample(
        self,
        const int32_t[::1] rows,
        const int64_t[::1] offsets,
        const int64_t[::1] slices,
        int32_t[:, ::1] stream,
        uint64_t* seed,
    ) noexcept nogil:
        """Fill in each kept word, its document's bounds and its slice."""
        cdef int64_t document, at
        cdef int32_t n = 0, first, i
        for document in range(slices.shape[0]):
            first = n
            for at in range(offsets[document], offsets[document + 1]):
                stream[0, n] = rows[at]
                n += draw_keep(seed, self.keep[rows[at]])
            for i in range(first, n):
                stream[1, i] = first
                stream[2, i] = n
                stream[3, i] = <int32_t> slices[document]
        return n

    cdef void draw_negatives(self, int32_t* out, uint64_t* seed) noexcept nogil:
        cdef int k
        for k in range(self.model.n_negative):
            out[k] = draw_alias(seed, &self.noise[0, 0], self.noise.shape[0])

"""The Bernoulli embedding's loop over a chunk: subsample, draw negatives, step."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t

import numpy as np

from skprior._native.dispatch cimport active_kernels, sk_kernels
from skprior._native.random cimport draw_alias, draw_keep

from skprior._native.arrays import lane_priors, padded_zeros


cdef extern from "kernels.h" nogil:
    const int SK_BLOCK, SK_GROUP

    ctypedef struct sk_row_state:
        float squares
        float share
        float offset
        int32_t prior

    ctypedef struct sk_row:
        float* vector
        sk_row_state* state

    ctypedef struct sk_bernoulli_model:
        const float* free_precision
        const float* named
        int width, n_free, n_named, window, n_negative

    ctypedef struct sk_bernoulli_block:
        const sk_row* words
        const sk_row* contexts
        const int32_t* first
        const int32_t* stop
        int32_t n_words, begin, end
        const sk_row* negatives
        const sk_row* next_negatives
        float rate

    size_t sk_bernoulli_scratch_size(const sk_bernoulli_model* model)


BLOCK, GROUP = SK_BLOCK, SK_GROUP
ROW_STATE = np.dtype(
    [("squares", "f4"), ("share", "f4"), ("offset", "f4"), ("prior", "i4")]
)


@cython.final
cdef class Kernel:
    """Trains or measures a model, in place, on chunks of documents."""

    cdef sk_bernoulli_model model
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] noise
    cdef float[:, ::1] word_vectors, context_vectors
    cdef sk_row_state[::1] word_states, context_states
    cdef const float[::1] free_precision, named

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
        self.word_vectors, self.context_vectors = word_vectors, context_vectors
        self.word_states, self.context_states = word_states, context_states
        self.free_precision, self.named = free_precision, lane_priors(named)
        self.keep, self.noise = keep, noise
        self.model.free_precision = &free_precision[0]
        self.model.named = &self.named[0]
        self.model.n_named = named.shape[1]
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
        cdef float[:, ::1] scratch = padded_zeros(
            1, sk_bernoulli_scratch_size(&self.model) // sizeof(float)
        )
        cdef int32_t[:, ::1] stream = np.empty((4, rows.shape[0] + 1), dtype=np.int32)
        cdef int32_t[:, ::1] negatives = np.empty((2, n_negative), dtype=np.int32)
        cdef char[:, ::1] row_memory = np.empty(
            (2 * (rows.shape[0] + n_negative), sizeof(sk_row)), dtype=np.int8
        )
        cdef sk_row* words = <sk_row*> &row_memory[0, 0]
        cdef sk_row* contexts = words + rows.shape[0]
        cdef sk_row* negative_rows = contexts + rows.shape[0]
        cdef const int32_t* slice_of = &stream[3, 0]
        cdef const sk_kernels* kernels = active_kernels()
        cdef sk_bernoulli_block block
        cdef double loss = 0
        cdef int32_t i, limit, time, turn = 0

        with nogil:
            block.n_words = self.subsample(rows, offsets, slices, stream, &seed)
            for i in range(block.n_words):
                words[i] = self.word_row(stream[0, i], slice_of[i])
                contexts[i].vector = &self.context_vectors[stream[0, i], 0]
                contexts[i].state = &self.context_states[stream[0, i]]
            block.words, block.contexts = words, contexts
            block.first, block.stop = &stream[1, 0], &stream[2, 0]
            block.negatives = negative_rows
            block.next_negatives = negative_rows + n_negative
            block.end = 0
            self.draw_negatives(&negatives[0, 0], &seed)
            while block.end < block.n_words:
                block.begin = block.end
                limit = min(block.begin + SK_BLOCK, block.n_words)
                # Negatives are rows of one slice, so a block stays within one.
                time = slice_of[block.begin]
                while block.end < limit and slice_of[block.end] == time:
                    block.end = min(block.stop[block.end], limit)
                block.rate = <float> (
                    first_rate + (last_rate - first_rate) * block.begin / block.n_words
                )
                # Drawn a block ahead, so that their rows can be prefetched.
                self.draw_negatives(&negatives[1 - turn, 0], &seed)
                for i in range(n_negative):
                    negative_rows[i] = self.word_row(negatives[turn, i], time)
                    negative_rows[n_negative + i] = self.word_row(
                        negatives[1 - turn, i], time
                    )
                turn = 1 - turn
                loss += kernels.bernoulli_block(&self.model, &block, &scratch[0, 0])
        return loss, block.n_words

    cdef inline sk_row word_row(self, int32_t word, int64_t time) noexcept nogil:
        cdef int64_t row = time * self.keep.shape[0] + word
        return sk_row(&self.word_vectors[row, 0], &self.word_states[row])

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

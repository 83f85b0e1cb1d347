"""The Bernoulli embedding's loop over a chunk: subsample, draw negatives, step."""

cimport cython
from libc.math cimport expf, fabsf, log, sqrt, sqrtf
from libc.stdint cimport INT32_MAX, int8_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

import numpy as np

from skprior._native.dispatch cimport active_kernels, sk_kernels, sk_prefetch
from skprior._native.random cimport draw_alias, draw_keep
from skprior._runtime._jobs cimport Copies, Job, Row, SharedMatrix, add_others

from skprior._native.arrays import lane_priors, padded_zeros


cdef extern from "kernels.h" nogil:
    const int SK_BLOCK

    ctypedef struct sk_row_state:
        float squares
        float share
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

include "coupling.pxi"
include "held_out.pxi"
include "merging.pxi"

cdef enum:
    BLOCKS_AT_ONCE = 64  # their rows are looked up together

BLOCK = SK_BLOCK
ROW_STATE = np.dtype(
    [("squares", "f4"), ("share", "f4"), ("offset", "f4"), ("prior", "i4")]
)


@cython.final
cdef class Kernel:
    """What all chunks of a fit have in common."""

    cdef sk_bernoulli_model model
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] noise
    cdef const float[::1] free_precision, named

    def __init__(self, *, sampling, prior, int n_components, int width):
        self.keep, self.noise = sampling.keep_thresholds, sampling.noise_table
        self.free_precision, self.named = prior.free_precision, lane_priors(prior.named)
        self.model.free_precision = &self.free_precision[0]
        self.model.named = &self.named[0]
        self.model.n_named = prior.n_named
        self.model.n_free = n_components - prior.n_named
        self.model.width = width
        self.model.window, self.model.n_negative = sampling.window, sampling.n_negative


@cython.final
cdef class Trainer(Job):
    """The training on one chunk. `copies` lead to the word and the context vectors.

    `text` holds the documents' words, where each begins, and each one's slice.
    `n_terms` counts the tokens that subsampling kept.
    """

    cdef Kernel kernel
    cdef const sk_kernels* kernels
    cdef Copies words, contexts
    cdef uint64_t state
    cdef double first_rate, last_rate
    cdef sk_bernoulli_block block
    # For each kept token: its word, its document's bounds and its slice.
    cdef int32_t[:, ::1] stream
    cdef float[:, ::1] scratch
    # The rows of the blocks at hand.
    cdef int32_t[::1] negatives
    cdef char[:, ::1] row_memory
    cdef sk_row* word_rows
    cdef sk_row* context_rows
    cdef sk_row* negative_rows

    def __init__(self, Kernel kernel, copies, *, text, rates, uint64_t seed):
        super().__init__(copies)
        cdef const int32_t[::1] tokens = text[0]
        cdef const int64_t[::1] bounds = text[1], slices = text[2]
        if tokens.shape[0] > INT32_MAX // 2:
            raise ValueError("A chunk is too long for 32-bit positions.")
        self.kernel, self.kernels, self.state = kernel, active_kernels(), seed
        self.words, self.contexts = copies
        self.first_rate, self.last_rate = rates
        self.stream = np.empty((4, tokens.shape[0] + 1), dtype=np.int32)
        self.scratch = padded_zeros(1, sk_bernoulli_scratch_size(&kernel.model) // 4)
        cdef int64_t n_rows = (BLOCKS_AT_ONCE + 1) * SK_BLOCK + 2 * kernel.model.window
        cdef int64_t n_negatives = BLOCKS_AT_ONCE * <int64_t> kernel.model.n_negative
        self.negatives = np.empty(n_negatives, dtype=np.int32)
        self.row_memory = np.zeros((2 * n_rows + n_negatives, sizeof(sk_row)), np.int8)
        self.word_rows = <sk_row*> &self.row_memory[0, 0]
        self.context_rows = self.word_rows + n_rows
        self.negative_rows = self.context_rows + n_rows
        self.block.first, self.block.stop = &self.stream[1, 0], &self.stream[2, 0]
        with nogil:
            self.block.n_words = self.subsample(tokens, bounds, slices)
        self.n_terms = self.block.n_words

    cdef int32_t subsample(
        self,
        const int32_t[::1] tokens,
        const int64_t[::1] bounds,
        const int64_t[::1] slices,
    ) noexcept nogil:
        cdef const uint32_t* keep = &self.kernel.keep[0]
        cdef int32_t* words = &self.stream[0, 0]
        cdef uint64_t state = self.state
        cdef int64_t document, at
        cdef int32_t n = 0, first, i
        for document in range(slices.shape[0]):
            first = n
            for at in range(bounds[document], bounds[document + 1]):
                words[n] = tokens[at]
                n += draw_keep(&state, keep[tokens[at]])
            for i in range(first, n):
                self.stream[1, i] = first
                self.stream[2, i] = n
                self.stream[3, i] = <int32_t> slices[document]
        self.state = state
        return n

    cdef void advance(self, double share) noexcept nogil:
        cdef int32_t goal = <int32_t> (share * self.block.n_words)
        cdef int32_t ends[BLOCKS_AT_ONCE]
        cdef int32_t begin, end
        cdef int n_blocks
        while self.block.end < goal:
            begin = end = self.block.end
            n_blocks = 0
            while n_blocks < BLOCKS_AT_ONCE and end < goal:
                end = ends[n_blocks] = self.end_of_block(end)
                n_blocks += 1
            self.draw_negatives(ends, n_blocks)
            self.find_rows(begin, end)
            self.words.fetch()
            self.contexts.fetch()
            self.run_blocks(ends, n_blocks)

    cdef inline int32_t end_of_block(self, int32_t begin) noexcept nogil:
        """Negatives are rows of one slice, so a block stays within one."""
        cdef int32_t end = begin, limit = min(begin + SK_BLOCK, self.block.n_words)
        while end < limit and self.stream[3, end] == self.stream[3, begin]:
            end = min(self.block.stop[end], limit)
        return end

    cdef void draw_negatives(self, const int32_t* ends, int n_blocks) noexcept nogil:
        cdef const uint32_t* noise = &self.kernel.noise[0, 0]
        cdef int64_t n_words = self.kernel.noise.shape[0], first_row, i, k
        cdef int64_t n_negative = self.kernel.model.n_negative
        cdef int32_t* negatives = &self.negatives[0]
        cdef uint64_t state = self.state
        # In a loop of their own, many draws wait for the table at the same time.
        for k in range(n_blocks * n_negative):
            negatives[k] = draw_alias(&state, noise, n_words)
        self.state = state
        for i in range(n_blocks):
            first_row = self.stream[3, ends[i] - 1] * n_words
            for k in range(i * n_negative, (i + 1) * n_negative):
                self.negative_rows[k] = for_kernel(
                    self.words.visit(first_row + negatives[k])
                )

    cdef void find_rows(self, int32_t begin, int32_t end) noexcept nogil:
        """Look up the rows of these positions and of their windows."""
        cdef int64_t n_words = self.kernel.keep.shape[0], i, word, row
        cdef int64_t window = self.kernel.model.window, first = max(0, begin - window)
        cdef int64_t stop = min(end + window, <int64_t> self.block.n_words)
        cdef sk_row* words = self.word_rows - first
        cdef sk_row* contexts = self.context_rows - first
        for i in range(first, stop):
            word = self.stream[0, i]
            row = self.stream[3, i] * n_words + word
            words[i] = for_kernel(self.words.visit(row))
            contexts[i] = for_kernel(self.contexts.visit(word))
        # The kernel only prefetches these.
        for i in range(stop, min(stop + SK_BLOCK, <int64_t> self.block.n_words)):
            word = self.stream[0, i]
            words[i] = for_kernel(self.words.shared(self.stream[3, i] * n_words + word))
            contexts[i] = for_kernel(self.contexts.shared(word))
        self.block.words, self.block.contexts = words, contexts

    cdef void run_blocks(self, const int32_t* ends, int n_blocks) noexcept nogil:
        cdef sk_bernoulli_block* block = &self.block
        cdef double decay = (self.last_rate - self.first_rate) / block.n_words
        cdef int i
        block.next_negatives = self.negative_rows
        for i in range(n_blocks):
            block.begin, block.end = block.end, ends[i]
            block.negatives = block.next_negatives
            if i + 1 < n_blocks:
                block.next_negatives += self.kernel.model.n_negative
            block.rate = <float> (self.first_rate + decay * block.begin)
            self.loss += self.kernels.bernoulli_block(
                &self.kernel.model, block, &self.scratch[0, 0]
            )
        self.rate = block.rate


cdef inline sk_row for_kernel(Row row) noexcept nogil:
    return sk_row(row.vector, <sk_row_state*> row.state)

"""Choose what predicts each token of a chunk, and train on that."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from skprior._native.dispatch cimport active_kernels, sk_kernels, sk_prefetch
from skprior._native.random cimport draw_alias, draw_keep, next_random

from skprior._native.arrays import pad, padded_zeros

include "_block.pxi"

PATTERNS_PER_TOKEN = MOST_PATTERNS


cdef inline double draw_uniform(uint64_t* state) noexcept nogil:
    return <int64_t> (next_random(state) >> 11) * (1.0 / 9007199254740992.0)


@cython.final
cdef class Trainer:
    """One chunk's view of a `training.Model`.

    A term with a weight below 1 is trained with that probability, which has the same
    expected gradient as a smaller step and saves the arithmetic.
    """

    cdef Block block
    cdef float[:, ::1] document_vectors, word_vectors, dependence_vectors
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] noise
    cdef const int32_t[::1] members, patterns
    cdef const int64_t[::1] first_member, first_pattern
    cdef int window, n_negative, first_order
    cdef double context_weight, pattern_weight
    cdef bint hierarchical, has_word_terms
    cdef uint64_t state

    def __init__(self, model, uint64_t seed):
        self.document_vectors = model.document_vectors
        self.word_vectors = model.word_vectors
        self.dependence_vectors = model.dependence_vectors
        self.keep, self.noise = model.keep, model.noise
        index = model.patterns
        self.members, self.first_member = index.members, index.first_member
        self.patterns, self.first_pattern = index.patterns, index.first_pattern
        self.window, self.n_negative = model.window, model.n_negative
        self.first_order = model.first_order
        self.context_weight = model.context_weight
        self.pattern_weight = model.pattern_weight
        self.hierarchical = len(model.layer.links) > 0
        self.has_word_terms = model.has_word_terms
        self.state = seed
        self.block = Block(
            model, 4 + 2 * self.window + 2 * MOST_PATTERNS, index.longest
        )

    def train(
        self,
        const int32_t[:, ::1] features,
        const int64_t[::1] offsets,
        const int64_t[::1] documents,
        double first_rate,
        double last_rate,
    ):
        """Train once on these documents; give the loss and the number of predictions.

        `features[n - 1, i]` is the n-gram that ends at token `i`, or -1.
        """
        cdef int32_t[::1] kept = np.empty(features.size + 1, dtype=np.int32)
        cdef int64_t[::1] owners = np.empty(features.size + 1, dtype=np.int64)
        cdef int64_t n_documents = documents.shape[0], i, order, n, start, stop
        cdef int first_order = max(self.first_order, 1 + self.has_word_terms)
        cdef double decay = (last_rate - first_rate) / max(1, features.shape[1])
        with nogil:
            for i in range(n_documents if self.has_word_terms else 0):
                start, stop = offsets[i], offsets[i + 1]
                n = self.subsample(features, 0, start, stop, &kept[0])
                self.train_words(
                    &kept[0], n, documents[i], first_rate + decay * start,
                    decay * (stop - start) / max(1, n),
                )
            n = 0
            for i in range(n_documents):
                start = n
                for order in range(first_order - 1, features.shape[0]):
                    n += self.subsample(
                        features, order, offsets[i], offsets[i + 1], &kept[n]
                    )
                owners[start:n] = documents[i]
            self.train_documents(&kept[0], &owners[0], n, first_rate, last_rate)
            self.block.finish()
        return self.block.loss, self.block.n_predictions

    cdef int64_t subsample(
        self,
        const int32_t[:, ::1] features,
        int64_t order,
        int64_t start,
        int64_t stop,
        int32_t* kept,
    ) noexcept nogil:
        cdef int64_t i, n_known = 0, n_kept = 0
        for i in range(start, stop):
            kept[n_known] = features[order, i]
            n_known += features[order, i] >= 0
        for i in range(n_known):
            kept[n_kept] = kept[i]
            n_kept += draw_keep(&self.state, self.keep[kept[i]])
        return n_kept

    cdef void train_words(
        self,
        const int32_t* words,
        int64_t n,
        int64_t document,
        double rate,
        double decay,
    ) noexcept nogil:
        """Predict each word from its document, its context and its patterns."""
        cdef int64_t i
        cdef int32_t n_before
        for i in range(n):
            n_before = self.block.n_inputs
            if self.first_order == 1:
                self.block.add_input(&self.document_vectors[document, 0], rate, i == 0)
            if self.context_weight > 0:
                self.add_context(words, n, i, rate)
            if self.pattern_weight > 0:
                self.add_patterns(words[i], rate)
            if self.block.n_inputs > n_before:
                self.add_target(words[i])
                self.block.end_step(False)
            rate += decay

    cdef inline void add_context(
        self, const int32_t* words, int64_t n, int64_t centre, double rate
    ) noexcept nogil:
        # Even strides from a random start give each neighbour the same chance, and
        # nearly every token the same number of inputs.
        cdef int64_t first = max(0, centre - self.window), position
        cdef int64_t n_neighbours = min(n - 1, centre + self.window) - first
        cdef double stride = max(1.0, 1 / self.context_weight)
        cdef double at = stride * draw_uniform(&self.state) if stride > 1 else 0
        rate *= max(1.0, self.context_weight)
        while at < n_neighbours:
            position = first + <int64_t> at
            position += position >= centre
            self.block.add_input(&self.word_vectors[words[position], 0], rate, True)
            at += stride

    cdef inline void add_patterns(self, int32_t word, double rate) noexcept nogil:
        cdef int64_t first = self.first_pattern[word], pattern, k
        cdef int64_t n = self.first_pattern[word + 1] - first
        cdef double n_wanted = min(n, <int64_t> MOST_PATTERNS)
        n_wanted *= min(1.0, self.pattern_weight)
        cdef double at = draw_uniform(&self.state)
        rate *= max(1.0, self.pattern_weight)
        while at < n_wanted:
            pattern = self.patterns[first + min(n - 1, <int64_t> (at / n_wanted * n))]
            self.block.add_input(&self.dependence_vectors[pattern, 0], rate, True)
            for k in range(self.first_member[pattern], self.first_member[pattern + 1]):
                if self.members[k] != word:
                    self.block.add_member(&self.word_vectors[self.members[k], 0])
            self.block.add_mean(rate)
            at += 1

    cdef void train_documents(
        self,
        const int32_t* features,
        const int64_t* owners,
        int64_t n,
        double first_rate,
        double last_rate,
    ) noexcept nogil:
        """Predict each feature from its document alone.

        Fetching rows is most of the cost of negative sampling, so four features, from
        distant parts of the chunk, share their negatives.
        """
        cdef int64_t quarter = 0 if self.hierarchical else n // 4, i, k
        cdef double rate
        for i in range(quarter):
            rate = first_rate + (last_rate - first_rate) * i / quarter
            for k in range(4):
                self.block.add_input(
                    &self.document_vectors[owners[k * quarter + i], 0], rate, False
                )
                self.block.add_output(features[k * quarter + i], -1)
            self.add_negatives()
            self.block.end_step(True)
        for i in range(4 * quarter, n):
            rate = first_rate + (last_rate - first_rate) * i / n
            self.block.add_input(&self.document_vectors[owners[i], 0], rate, False)
            self.add_target(features[i])
            self.block.end_step(False)

    cdef inline void add_target(self, int32_t feature) noexcept nogil:
        if self.hierarchical:
            self.block.add_path(feature)
        else:
            self.block.add_output(feature, -1)
            self.add_negatives()

    cdef inline void add_negatives(self) noexcept nogil:
        cdef int _
        for _ in range(self.n_negative):
            self.block.add_output(
                draw_alias(&self.state, &self.noise[0, 0], self.noise.shape[0]), 1
            )

# Chooses what predicts each token of a chunk, and trains on that.

cdef enum:
    DRAWN_TOGETHER = 256

PATTERNS_PER_TOKEN = MOST_PATTERNS


cdef inline double draw_uniform(uint64_t* state) noexcept nogil:
    return <int64_t> (next_random(state) >> 11) * (1.0 / 9007199254740992.0)


@cython.final
cdef class DocumentTrainer(Job):
    """The training of a `training.TrainingModel` on one chunk.

    `features[n - 1, i]` is the n-gram that ends at token `i`, or -1.

    A term with a weight below 1 is trained with that probability, which has the same
    expected gradient as a smaller step and saves the arithmetic.
    """

    cdef StepBuffer block
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] noise
    cdef const int32_t[::1] members, patterns
    cdef const int64_t[::1] first_member, first_pattern
    cdef int window, n_negative, first_order
    cdef double context_weight, pattern_weight, first_rate, last_rate
    cdef bint hierarchical, has_word_terms
    cdef uint64_t state
    cdef const int32_t[:, ::1] features
    cdef const int64_t[::1] offsets, documents
    # The kept words of the document at hand, and how many of them are done.
    cdef int32_t[::1] words
    cdef int64_t document, n_words, n_words_done
    # The kept features that only their documents predict; n_kept is -1 at first.
    cdef int32_t[::1] kept
    cdef int64_t[::1] owners
    cdef int64_t n_kept, n_steps_done
    cdef int32_t drawn[DRAWN_TOGETHER]  # negatives not yet used
    cdef int n_drawn

    def __init__(
        self, model, copies, *, features, offsets, documents, rates, uint64_t seed
    ):
        super().__init__(copies)
        self.features, self.offsets, self.documents = features, offsets, documents
        self.first_rate, self.last_rate = rates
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
        self.words = np.empty(features.shape[1] + 1, dtype=np.int32)
        self.kept = np.empty(features.size + 1, dtype=np.int32)
        self.owners = np.empty(features.size + 1, dtype=np.int64)
        self.document = self.n_kept = -1
        self.block = StepBuffer(
            model, copies, 4 + 2 * self.window + 2 * MOST_PATTERNS, index.longest
        )

    cdef void advance(self, double share) noexcept nogil:
        if self.has_word_terms:
            self.train_words(share * self.features.shape[1])
        if self.n_kept < 0:
            self.keep_features()
        self.train_documents(share)
        self.block.run()
        self.rate = self.first_rate + (self.last_rate - self.first_rate) * share
        self.loss, self.n_terms = self.block.loss, self.block.n_predictions

    cdef void keep_features(self) noexcept nogil:
        cdef int first_order = max(self.first_order, 1 + self.has_word_terms)
        cdef int64_t i, order, start, n = 0
        for i in range(self.documents.shape[0]):
            start = n
            for order in range(first_order - 1, self.features.shape[0]):
                n += self.subsample(order, i, &self.kept[n])
            self.owners[start:n] = self.documents[i]
        self.n_kept = n

    cdef int64_t subsample(
        self, int64_t order, int64_t document, int32_t* kept
    ) noexcept nogil:
        cdef int64_t i, n_known = 0, n_kept = 0
        for i in range(self.offsets[document], self.offsets[document + 1]):
            kept[n_known] = self.features[order, i]
            n_known += self.features[order, i] >= 0
        for i in range(n_known):
            kept[n_kept] = kept[i]
            n_kept += draw_keep(&self.state, self.keep[kept[i]])
        return n_kept

    cdef void train_words(self, double last_token) noexcept nogil:
        """Go on through the documents, up to this token of the chunk."""
        cdef double decay = self.last_rate - self.first_rate, stride
        cdef int64_t start, stop, n_due, i
        decay /= max(1, self.features.shape[1])
        while True:
            while self.n_words_done == self.n_words:
                if self.document + 1 == self.documents.shape[0]:
                    return
                self.document += 1
                self.n_words = self.subsample(0, self.document, &self.words[0])
                self.n_words_done = 0
            start, stop = self.offsets[self.document], self.offsets[self.document + 1]
            stride = <double> (stop - start) / self.n_words
            n_due = self.n_words
            if last_token < stop:
                n_due = <int64_t> ((last_token - start) / stride)
                n_due = max(n_due, self.n_words_done)
            for i in range(self.n_words_done, n_due):
                self.train_word(i, self.first_rate + decay * (start + stride * i))
            self.n_words_done = n_due
            if n_due < self.n_words:
                return

    cdef inline void train_word(self, int64_t i, double rate) noexcept nogil:
        """Predict a word from its document, its context and its patterns."""
        cdef int32_t n_before = self.block.n_inputs
        if self.first_order == 1:
            self.add_document(self.documents[self.document], rate, i == 0)
        if self.context_weight > 0:
            self.add_context(&self.words[0], self.n_words, i, rate)
        if self.pattern_weight > 0:
            self.add_patterns(self.words[i], rate)
        if self.block.n_inputs > n_before:
            self.add_target(self.words[i])
            self.block.end_step(False)

    cdef inline void add_document(
        self, int64_t document, double rate, bint cold
    ) noexcept nogil:
        self.block.add_input(self.block.documents.visit(document).vector, rate, cold)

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
            self.block.add_input(
                self.block.words.visit(words[position]).vector, rate, True
            )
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
            self.block.add_input(
                self.block.dependences.visit(pattern).vector, rate, True
            )
            for k in range(self.first_member[pattern], self.first_member[pattern + 1]):
                if self.members[k] != word:
                    self.block.add_member(self.members[k])
            self.block.add_mean(rate)
            at += 1

    cdef void train_documents(self, double share) noexcept nogil:
        """Predict each feature from its document alone.

        Fetching rows is most of the cost of negative sampling, so four features, from
        distant parts of the chunk, share their negatives.
        """
        cdef int64_t n = self.n_kept, quarter = 0 if self.hierarchical else n // 4, i, k
        cdef int64_t n_steps = n - 3 * quarter, n_due = <int64_t> (share * n_steps)
        cdef double decay = (self.last_rate - self.first_rate) / max(1, n_steps), rate
        for i in range(self.n_steps_done, n_due):
            rate = self.first_rate + decay * i
            if i < quarter:
                for k in range(4):
                    self.add_document(self.owners[k * quarter + i], rate, False)
                    self.block.add_output(self.kept[k * quarter + i], -1)
                self.add_negatives()
            else:
                self.add_document(self.owners[3 * quarter + i], rate, False)
                self.add_target(self.kept[3 * quarter + i])
            self.block.end_step(i < quarter)
        self.n_steps_done = n_due

    cdef inline void add_target(self, int32_t feature) noexcept nogil:
        if self.hierarchical:
            self.block.add_path(feature)
        else:
            self.block.add_output(feature, -1)
            self.add_negatives()

    cdef inline void add_negatives(self) noexcept nogil:
        cdef int _
        for _ in range(self.n_negative):
            if self.n_drawn == 0:
                self.draw_negatives()
            self.n_drawn -= 1
            self.block.add_output(self.drawn[self.n_drawn], 1)

    cdef void draw_negatives(self) noexcept nogil:
        """Draw many at once, so that their waits for memory overlap."""
        cdef const uint32_t* noise = &self.noise[0, 0]
        cdef uint64_t state = self.state
        cdef int i
        for i in range(DRAWN_TOGETHER):
            self.drawn[i] = draw_alias(&state, noise, self.noise.shape[0])
        for i in range(DRAWN_TOGETHER):
            sk_prefetch(&self.block.offsets[self.drawn[i]])
        self.state, self.n_drawn = state, DRAWN_TOGETHER

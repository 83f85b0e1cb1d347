# Dual coordinate descent (Hsieh et al. 2008) on LANES models at once. They differ in
# the rows that they use, so several folds of cross-fitting cost about as much as one:
# a term's weights in all of them share a cache line.

cdef extern from "lanes.h" nogil:
    enum:
        SK_LANES
    ctypedef struct lanes:
        pass
    lanes lanes_zero()
    lanes lanes_load(const float* source)
    void lanes_store(float* target, lanes a)
    lanes lanes_scale(float factor, lanes a)
    lanes lanes_add(lanes a, lanes b)
    lanes lanes_multiply(lanes a, lanes b)

LANES = SK_LANES


cdef inline lanes add_scaled(lanes sums, float factor, const float* row) noexcept nogil:
    return lanes_add(sums, lanes_scale(factor, lanes_load(row)))


cdef inline void move(float* row, float factor, lanes step) noexcept nogil:
    lanes_store(row, lanes_add(lanes_load(row), lanes_scale(factor, step)))


cdef class Descent:
    """Minimises squared error, or the squared hinge loss, under Gaussian priors.

    The weights start at the priors' means, and change in place. A term's row of
    `term_table` has its weight in each lane, and then its prior variance in each.
    Character n-grams have `run_variance`, and the `dense` features variance 1. Lane `k`
    has the fixed `intercepts[k]`, and uses a row if bit `k` of its `members` is set.
    `noises` are the variances of the targets around their scores.
    """

    cdef const int32_t[::1] terms, words, runs
    cdef const float[::1] term_values, word_values, run_values
    cdef const int64_t[::1] term_offsets, word_offsets, run_offsets
    cdef const float[:, ::1] dense
    cdef const float[::1] targets, noises, intercepts, squares
    cdef const uint8_t[::1] members
    cdef float[:, ::1] term_table, run_weights, dense_weights
    cdef readonly float[:, ::1] duals
    cdef float run_variance
    cdef bint hinge

    def __init__(
        self, rows, targets, members, term_table, run_weights, dense_weights,
        intercepts, float run_variance, bint hinge,
    ):
        self.terms, self.term_values, self.term_offsets, _ = rows.terms
        self.words, self.word_values, self.word_offsets, _ = rows.words
        self.runs, self.run_values, self.run_offsets, _ = rows.spellings
        self.dense, self.noises, self.squares = rows.dense, rows.noises, rows.squares
        self.targets, self.members, self.intercepts = targets, members, intercepts
        self.term_table, self.run_weights = term_table, run_weights
        self.dense_weights = dense_weights
        self.run_variance, self.hinge = run_variance, hinge
        self.duals = np.zeros((len(targets), SK_LANES), dtype=np.float32)

    def sweep(self, const int64_t[::1] rows):
        """Fit each of these rows in turn."""
        cdef int64_t at, ahead
        with nogil:
            for at in range(rows.shape[0]):
                ahead = rows[min(at + 1, rows.shape[0] - 1)]
                sk_prefetch(&self.terms[0] + self.term_offsets[ahead])
                sk_prefetch(&self.term_values[0] + self.term_offsets[ahead])
                sk_prefetch(&self.dense[ahead, 0])
                self.step(rows[at])

    cdef void step(self, int64_t row) noexcept nogil:
        cdef int64_t i, j, lane, width = self.dense.shape[1]
        cdef int64_t start = self.term_offsets[row], stop = self.term_offsets[row + 1]
        cdef int64_t first = self.word_offsets[row], last = self.word_offsets[row + 1]
        cdef const int32_t* terms = &self.terms[0]
        cdef const int32_t* runs = &self.runs[0]
        cdef const float* values = &self.term_values[0]
        cdef const float* run_values = &self.run_values[0]
        cdef const int64_t* spelling
        cdef const float* vector = &self.dense[row, 0]
        cdef float* table = &self.term_table[0, 0]
        cdef float* run_weights = &self.run_weights[0, 0]
        cdef float* dense_weights = &self.dense_weights[0, 0]
        cdef float* entry
        cdef lanes score = lanes_load(&self.intercepts[0]), part
        cdef lanes variance = lanes_zero(), change
        for i in range(start, stop):
            entry = table + 2 * SK_LANES * <int64_t> terms[i]
            score = add_scaled(score, values[i], entry)
            variance = add_scaled(variance, values[i] * values[i], entry + SK_LANES)
        for i in range(first, last):
            part, spelling = lanes_zero(), &self.run_offsets[self.words[i]]
            for j in range(spelling[0], spelling[1]):
                entry = run_weights + SK_LANES * <int64_t> runs[j]
                part = add_scaled(part, run_values[j], entry)
            score = lanes_add(score, lanes_scale(self.word_values[i], part))
        part = lanes_zero()
        for i in range(0, width - 1, 2):  # Two sums, so that additions overlap.
            score = add_scaled(score, vector[i], dense_weights + SK_LANES * i)
            part = add_scaled(part, vector[i + 1], dense_weights + SK_LANES * (i + 1))
        if width % 2:
            i = width - 1
            part = add_scaled(part, vector[i], dense_weights + SK_LANES * i)

        cdef float scores[SK_LANES]
        cdef float variances[SK_LANES]
        cdef float changes[SK_LANES]
        cdef float* duals = &self.duals[row, 0]
        cdef float target = self.targets[row], noise = self.noises[row], new
        cdef bint is_moved = False
        lanes_store(scores, lanes_add(score, part))
        lanes_store(variances, variance)
        for lane in range(SK_LANES):
            new = duals[lane] + (target - scores[lane] - noise * duals[lane]) / (
                variances[lane] + self.squares[row] + noise
            )
            if not self.members[row] >> lane & 1 or self.hinge and new * target < 0:
                new = 0
            changes[lane], duals[lane] = new - duals[lane], new
            is_moved |= changes[lane] != 0
        if not is_moved:
            return

        change = lanes_load(changes)
        for i in range(start, stop):
            entry = table + 2 * SK_LANES * <int64_t> terms[i]
            move(entry, values[i], lanes_multiply(change, lanes_load(entry + SK_LANES)))
        for i in range(first, last):
            part = lanes_scale(self.word_values[i] * self.run_variance, change)
            spelling = &self.run_offsets[self.words[i]]
            for j in range(spelling[0], spelling[1]):
                move(run_weights + SK_LANES * <int64_t> runs[j], run_values[j], part)
        for i in range(width):
            move(dense_weights + SK_LANES * i, vector[i], change)

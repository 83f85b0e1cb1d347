# Gathers predictions into blocks for the SIMD kernel. _train.pyx includes this file, so
# that its methods are inlined there.

cdef extern from "kernels.h" nogil:
    ctypedef struct sk_document_step:
        int32_t inputs_end, outputs_end, cold_end, paired

    ctypedef struct sk_mean_input:
        float* row
        int32_t members_end

    ctypedef struct sk_document_block:
        sk_document_step* steps
        sk_mean_input* means
        float** inputs
        float* rates
        float** outputs
        float* signs
        float* biases
        float** members
        float** cold
        float* gradients
        int n_steps, n_means, width, gradient_stride

cdef enum:
    BLOCK_STEPS = 48
    BLOCK_MEANS = 32  # a block ends early once it has this many
    MOST_PATTERNS = 4  # that count for one token
    LONGEST_PATH = 128  # Huffman's tree is deeper only if weights differ by 1e26
    CACHED_NODES = 128  # at the top of the tree, which need no prefetching
    PRIVATE_NODES = 1024
    PRIVATE_VISITS = 32


@cython.final
cdef class Block:
    """The steps that one thread has planned and not yet run.

    Every token updates the top of the tree, so threads would spend their time passing
    those rows between their caches. With `threaded`, each works on its own copy of
    them, and merges a row with the shared one after every few visits.
    """

    cdef const sk_kernels* kernels
    cdef sk_document_block plan
    cdef int32_t n_inputs, n_outputs, n_members, n_cold, n_due
    cdef float[:, ::1] output_vectors, mean_rows, private_rows, merged_rows
    cdef const int32_t[::1] links
    cdef const float[::1] offsets
    cdef int32_t[::1] visits, due
    cdef int64_t first_private
    cdef list memory
    cdef double loss
    cdef int64_t n_predictions

    def __init__(self, model, int most_inputs, int longest_pattern):
        self.kernels = active_kernels()
        self.output_vectors = model.output_vectors
        self.links, self.offsets = model.layer.links, model.layer.offsets
        self.memory = []
        cdef int width = self.output_vectors.shape[1], i
        cdef int most_outputs = max(<int> LONGEST_PATH, model.n_negative + 4)
        cdef int n_inputs = BLOCK_STEPS * most_inputs
        cdef int n_outputs = BLOCK_STEPS * most_outputs + 16
        cdef int n_means = BLOCK_MEANS + MOST_PATTERNS
        cdef sk_document_block* plan = &self.plan
        plan.width, plan.gradient_stride = width, (most_outputs + 31) // 16 * 16
        plan.steps = <sk_document_step*> self.allocate(
            BLOCK_STEPS, sizeof(sk_document_step)
        )
        plan.means = <sk_mean_input*> self.allocate(n_means, sizeof(sk_mean_input))
        plan.inputs = <float**> self.allocate(n_inputs, sizeof(float*))
        plan.rates = <float*> self.allocate(n_inputs, sizeof(float))
        plan.outputs = <float**> self.allocate(n_outputs, sizeof(float*))
        plan.signs = <float*> self.allocate(n_outputs, sizeof(float))
        plan.biases = <float*> self.allocate(n_outputs, sizeof(float))
        cdef int n_members = n_means * longest_pattern
        plan.members = <float**> self.allocate(n_members, sizeof(float*))
        plan.cold = <float**> self.allocate(n_inputs + n_outputs, sizeof(float*))
        plan.gradients = <float*> self.allocate(4 * plan.gradient_stride, sizeof(float))
        self.mean_rows = padded_zeros(2 * n_means, width)
        for i in range(n_outputs):
            plan.outputs[i] = &self.mean_rows[0, 0]

        n_rows = len(self.offsets)
        has_copies = model.threaded and len(self.links) > 0
        n_private = min(n_rows, PRIVATE_NODES) if has_copies else 0
        self.first_private = n_rows - n_private
        self.private_rows = pad(model.output_vectors[self.first_private:n_rows])
        self.merged_rows = pad(np.asarray(self.private_rows))
        self.visits = np.zeros(n_private, dtype=np.int32)
        self.due = np.zeros(n_private + 1, dtype=np.int32)

    cdef void* allocate(self, Py_ssize_t n, Py_ssize_t size) except NULL:
        cdef float[:, ::1] memory = padded_zeros(1, n * size // 4 + 1)
        self.memory.append(memory)
        return &memory[0, 0]

    cdef inline void add_input(self, float* row, float rate, bint cold) noexcept nogil:
        self.plan.inputs[self.n_inputs] = row
        self.plan.rates[self.n_inputs] = rate
        self.n_inputs += 1
        self.plan.cold[self.n_cold] = row
        self.n_cold += cold

    cdef inline void add_member(self, float* row) noexcept nogil:
        """Add a row to the mean that the next `add_mean` takes as an input."""
        cdef int d
        self.plan.members[self.n_members] = row
        self.n_members += 1
        for d in range(0, self.plan.width, 16):
            sk_prefetch(row + d)

    cdef inline void add_mean(self, float rate) noexcept nogil:
        cdef float* row = &self.mean_rows[2 * self.plan.n_means, 0]
        self.plan.means[self.plan.n_means] = sk_mean_input(row, self.n_members)
        self.plan.n_means += 1
        self.add_input(row, rate, False)

    cdef inline void add_output(self, int64_t row, float sign) noexcept nogil:
        """Predict that this row is right (sign -1) or wrong (sign 1)."""
        self.plan.outputs[self.n_outputs] = &self.output_vectors[row, 0]
        self.plan.signs[self.n_outputs] = sign
        self.plan.biases[self.n_outputs] = sign * self.offsets[row]
        self.n_outputs += 1
        self.plan.cold[self.n_cold] = &self.output_vectors[row, 0]
        self.n_cold += 1

    cdef inline void add_path(self, int64_t feature) noexcept nogil:
        """Predict every turn between a leaf and the root."""
        cdef int64_t root = self.offsets.shape[0] - 1, row = -1, item = feature, copy
        cdef int32_t link, n_outputs = self.n_outputs, n_cold = self.n_cold
        cdef int32_t limit = n_outputs + LONGEST_PATH
        cdef float sign
        cdef float* vector
        while row != root and n_outputs < limit:
            link = self.links[item]
            row, sign = link >> 1, 1 - 2 * (link & 1)
            item = root + 2 + row
            vector = &self.output_vectors[row, 0]
            if row >= self.first_private:
                copy = row - self.first_private
                vector = &self.private_rows[copy, 0]
                self.visits[copy] += 1
                self.due[self.n_due] = <int32_t> copy
                self.n_due += self.visits[copy] == PRIVATE_VISITS
            self.plan.outputs[n_outputs] = vector
            self.plan.signs[n_outputs] = sign
            self.plan.biases[n_outputs] = sign * self.offsets[row]
            n_outputs += 1
            self.plan.cold[n_cold] = vector
            n_cold += row <= root - CACHED_NODES
        self.n_outputs, self.n_cold = n_outputs, n_cold

    cdef inline void end_step(self, bint paired) noexcept nogil:
        self.plan.steps[self.plan.n_steps] = sk_document_step(
            self.n_inputs, self.n_outputs, self.n_cold, paired
        )
        self.plan.n_steps += 1
        if self.plan.n_steps == BLOCK_STEPS or self.plan.n_means >= BLOCK_MEANS:
            self.run()

    cdef void run(self) noexcept nogil:
        cdef int i
        self.loss += self.kernels.document_block(&self.plan)
        self.n_predictions += self.n_inputs
        for i in range(self.n_due):
            self.merge(self.due[i])
        self.plan.n_steps = self.plan.n_means = 0
        self.n_inputs = self.n_outputs = self.n_members = self.n_cold = self.n_due = 0

    cdef void merge(self, int64_t copy) noexcept nogil:
        cdef float* shared = &self.output_vectors[self.first_private + copy, 0]
        cdef float* own = &self.private_rows[copy, 0]
        cdef float* merged = &self.merged_rows[copy, 0]
        cdef int d
        for d in range(self.plan.width):
            own[d] += shared[d] - merged[d]
        memcpy(shared, own, self.plan.width * sizeof(float))
        memcpy(merged, own, self.plan.width * sizeof(float))
        self.visits[copy] = 0

    cdef void finish(self) noexcept nogil:
        cdef int64_t copy
        self.run()
        for copy in range(self.visits.shape[0]):
            if self.visits[copy]:
                self.merge(copy)

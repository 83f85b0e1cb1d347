# Gathers predictions into blocks for the SIMD kernel.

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


@cython.final
cdef class StepBuffer:
    """The steps that one thread has planned and not yet run."""

    cdef const sk_kernels* kernels
    cdef sk_document_block plan
    cdef int32_t n_inputs, n_outputs, n_members, n_cold
    cdef Copies documents, words, dependences, outputs
    cdef float[:, ::1] mean_rows
    cdef const int32_t[::1] links
    cdef const float[::1] offsets
    cdef list memory
    cdef double loss
    cdef int64_t n_predictions

    def __init__(self, model, copies, int most_inputs, int longest_pattern):
        self.kernels = active_kernels()
        self.documents, self.words, self.dependences, self.outputs = copies
        self.links, self.offsets = model.layer.links, model.layer.offsets
        self.memory = []
        cdef int width = self.outputs.width, i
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

    cdef inline void add_member(self, int32_t word) noexcept nogil:
        """Add a word to the mean that the next `add_mean` takes as an input."""
        cdef float* row = self.words.visit(word).vector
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
        cdef float* vector = self.outputs.visit(row).vector
        self.plan.outputs[self.n_outputs] = vector
        self.plan.signs[self.n_outputs] = sign
        self.plan.biases[self.n_outputs] = sign * self.offsets[row]
        self.n_outputs += 1
        self.plan.cold[self.n_cold] = vector
        self.n_cold += 1

    cdef inline void add_path(self, int64_t feature) noexcept nogil:
        """Predict every turn between a leaf and the root."""
        cdef int64_t root = self.offsets.shape[0] - 1, row = -1, item = feature
        cdef int32_t link, n_outputs = self.n_outputs, n_cold = self.n_cold
        cdef int32_t limit = n_outputs + LONGEST_PATH
        cdef float sign
        cdef float* vector
        while row != root and n_outputs < limit:
            link = self.links[item]
            row, sign = link >> 1, 1 - 2 * (link & 1)
            item = root + 2 + row
            vector = self.outputs.visit(row).vector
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
        self.documents.fetch()
        self.words.fetch()
        self.dependences.fetch()
        self.outputs.fetch()
        self.loss += self.kernels.document_block(&self.plan)
        self.n_predictions += self.n_inputs
        self.plan.n_steps = self.plan.n_means = 0
        self.n_inputs = self.n_outputs = self.n_members = self.n_cold = 0

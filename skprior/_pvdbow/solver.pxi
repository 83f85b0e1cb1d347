# Turns documents into vectors, given a frozen output layer.

cdef extern from "kernels.h" nogil:
    ctypedef struct sk_inference:
        float** rows
        float* successes
        float* trials
        float* logits
        float* errors
        float* slopes
        float** axes
        const float* curvatures
        float* solution
        float mass, penalty
        int n_rows, n_columns, width, n_steps


@cython.final
cdef class Solver:
    """One thread's work space for an `inference.FrozenModel`."""

    cdef const float[:, ::1] vectors
    cdef const float[::1] offsets, feature_weights, noise_weights
    cdef const int32_t[::1] links, noise_rows
    cdef float[:, ::1] axes, work, by_row
    cdef uintptr_t[::1] pointers
    cdef int32_t[::1] places  # 1 + the place of each node in the problem, or 0
    cdef int32_t[::1] nodes, parents, path_ends
    cdef sk_inference problem

    def __init__(self, model, int n_steps, float penalty):
        self.vectors, self.offsets = model.vectors, model.offsets
        self.links, self.feature_weights = model.links, model.feature_weights
        self.noise_rows, self.noise_weights = model.noise_rows, model.noise_weights
        cdef int n_columns = self.vectors.shape[1], i
        # Memory that a short document does not touch costs nothing.
        cdef int64_t room = len(self.feature_weights) + len(self.noise_rows) + 16
        self.work = padded_zeros(6, n_columns)
        cdef int width = self.work.shape[1]
        np.asarray(self.work)[5, :n_columns] = model.curvatures
        self.by_row = np.empty((5, room), dtype=np.float32)
        self.pointers = np.empty(width + room, dtype=np.uintp)
        self.places = np.zeros(room, dtype=np.int32)
        self.nodes, self.parents, self.path_ends = np.empty((3, room), dtype=np.int32)
        if n_steps:  # Only steps read the axes, whose size is the width's square.
            self.axes = padded_zeros(width, n_columns)
            np.asarray(self.axes)[:n_columns, :n_columns] = model.axes
            for i in range(width):
                self.pointers[i] = <uintptr_t> &self.axes[i, 0]
        self.problem = sk_inference(
            rows=<float**> &self.pointers[width],
            successes=&self.by_row[0, 0],
            trials=&self.by_row[1, 0],
            logits=&self.by_row[2, 0],
            errors=&self.by_row[3, 0],
            slopes=&self.by_row[4, 0],
            axes=<float**> &self.pointers[0],
            curvatures=&self.work[5, 0],
            solution=&self.work[0, 0],
            mass=0,
            penalty=penalty,
            n_rows=0,
            n_columns=n_columns,
            width=width,
            n_steps=n_steps,
        )

    def solve(
        self, const int32_t[::1] features, const int64_t[::1] offsets, float[:, ::1] out
    ):
        """Write each document's vector to `out`, given its distinct features."""
        cdef const sk_kernels* kernels = active_kernels()
        cdef int64_t i, k
        cdef int32_t n
        cdef double mass
        with nogil:
            for i in range(offsets.shape[0] - 1):
                n, mass = <int32_t> (offsets[i + 1] - offsets[i]), 0
                for k in range(offsets[i], offsets[i + 1]):
                    mass += self.feature_weights[features[k]]
                self.problem.n_rows, self.problem.mass = 0, <float> mass
                if n and self.links.shape[0]:
                    self.pose_paths(&features[offsets[i]], n)
                elif n:
                    self.pose_features(&features[offsets[i]], n)
                kernels.infer_document(&self.problem)
                memcpy(&out[i, 0], self.problem.solution, out.shape[1] * sizeof(float))

    cdef inline void add_row(
        self, int64_t row, float logit, float successes, float trials
    ) noexcept nogil:
        cdef int at = self.problem.n_rows, d
        self.problem.rows[at] = <float*> &self.vectors[row, 0]
        self.problem.logits[at] = logit
        self.problem.successes[at] = successes
        self.problem.trials[at] = trials
        self.problem.n_rows += 1
        for d in range(0, self.problem.width, 16):
            sk_prefetch(self.problem.rows[at] + d)

    cdef void pose_features(self, const int32_t* features, int32_t n) noexcept nogil:
        cdef int32_t i, row
        cdef float weight
        # With no trials, the gradient at zero is the weighted sum of the rows.
        cdef bint has_trials = self.problem.n_steps > 0
        for i in range(n):
            row, weight = features[i], self.feature_weights[features[i]]
            self.add_row(row, self.offsets[row], weight, has_trials * weight)
        for i in range(has_trials * self.noise_rows.shape[0]):
            row = self.noise_rows[i]
            self.add_row(
                row, self.offsets[row], 0, self.problem.mass * self.noise_weights[i]
            )

    cdef void pose_paths(self, const int32_t* features, int32_t n) noexcept nogil:
        """Give each node the weight that passes it, and the part on its side 1."""
        cdef int32_t n_leaves = self.feature_weights.shape[0], root = n_leaves - 2
        cdef int32_t* places = &self.places[0]
        cdef float* successes = self.problem.successes
        cdef float* trials = self.problem.trials
        cdef int32_t i, link, node, at, parent
        # Climb from each leaf only as far as the paths before it.
        for i in range(n):
            link = self.links[features[i]]
            while places[link >> 1] == 0:
                node, at = link >> 1, self.problem.n_rows
                self.add_row(node, self.offsets[node], 0, 0)
                self.nodes[at], places[node] = node, at + 1
                if node == root:
                    break
                link = self.parents[at] = self.links[n_leaves + node]
            self.path_ends[i] = self.problem.n_rows
        # In reverse order of paths, and upwards in each, a node is whole when reached.
        for i in range(n - 1, -1, -1):
            link = self.links[features[i]]
            parent = places[link >> 1] - 1
            trials[parent] += self.feature_weights[features[i]]
            successes[parent] += self.feature_weights[features[i]] * (link & 1)
            for at in range(self.path_ends[i - 1] if i else 0, self.path_ends[i]):
                if self.nodes[at] != root:
                    link = self.parents[at]
                    parent = places[link >> 1] - 1
                    trials[parent] += trials[at]
                    successes[parent] += trials[at] * (link & 1)
        for at in range(self.problem.n_rows):
            places[self.nodes[at]] = 0

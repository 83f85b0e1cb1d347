# How two threads' updates of a word's vector combine, under AdaGrad and a prior.

@cython.final
cdef class PriorTable(SharedMatrix):
    """A table whose rows are held by their data and by their priors.

    Squared gradients add up to the trace of the data's curvature. `sensitivity` is
    the share of that trace in the steepest direction.
    """

    cdef const float[::1] free_precision, named_precision
    cdef int64_t n_free

    def __init__(
        self, vectors, visit_rates, *, states, sensitivity, prior, n_components
    ):
        super().__init__(vectors, visit_rates, sensitivity=sensitivity, states=states)
        precision, _, low, high = np.moveaxis(prior.named, -1, 0)
        # A sum of updates could cross a bound; one thread's own result cannot.
        precision = np.where(np.isfinite(low) | np.isfinite(high), np.inf, precision)
        self.named_precision = precision.max(axis=1, initial=0)
        self.free_precision = prior.free_precision
        self.n_free = n_components - prior.n_named

    cdef void merge(
        self, Row shared, Row own, Row start, float n_visits, float rate
    ) noexcept nogil:
        cdef const sk_row_state* state = <sk_row_state*> own.state
        cdef float squares = state.squares - (<sk_row_state*> start.state).squares
        cdef float step = rate / sqrtf(state.squares)
        cdef float by_data = step * self.sensitivity * squares
        cdef float weight = step * n_visits * state.share + <float> 1e-30
        cdef float keep = 1 / (1 + by_data + weight * self.free_precision[state.prior])
        cdef int64_t n = self.n_free if state.prior else self.width
        cdef int64_t n_rest = self.width - n
        (<sk_row_state*> shared.state).squares += squares
        add_others(shared.vector, own.vector, start.vector, keep, n)
        if n_rest:
            keep = 1 / (1 + by_data + weight * self.named_precision[state.prior])
            add_others(
                &shared.vector[n], &own.vector[n], &start.vector[n], keep, n_rest
            )

# The exact proximal step for the prior that ties a word's slices together.
#
# For one coordinate it minimises, over x,
#
#     sum_t stiffness_t (x_t - y_t)^2  +  sum_t (x_t - parent_t)^2 / variance_t
#
# plus the word's own prior. In a chain the parent is the slice before, and in a star it
# is one shared value. Both are solved by weighted means alone, the chain as a Kalman
# smoother: plain elimination would cancel catastrophically as the variance goes to 0.

cdef enum:  # The scopes of prior.py.
    LIKE_FREE = 0
    EVERY_SLICE = 1

# The weight of a slice that is held at its bound.
cdef double HELD = 1e100


cdef struct Ties:
    bint is_star
    int64_t n
    const double* variance
    double* precision  # work space, one for each slice
    float* centre  # work space, a row


cdef inline void blend(
    float* row, const float* other, float own_weight, float other_weight, int64_t width
) noexcept nogil:
    cdef int64_t d
    for d in range(width):
        row[d] = own_weight * row[d] + other_weight * other[d]


cdef void smooth_chain(
    const Ties* ties, float* rows, int64_t step, int64_t width,
    const double* stiffness, double first_precision,
) noexcept nogil:
    cdef int64_t t, d
    cdef double carried, own
    cdef double* precision = ties.precision
    precision[0] = stiffness[0] + first_precision
    blend(rows, rows, <float> (stiffness[0] / precision[0]), 0, width)
    for t in range(1, ties.n):
        for d in range(0, width, 16):
            sk_prefetch(rows + t * step + width + d)  # the next word's row
        carried = 1 / (1 / precision[t - 1] + ties.variance[t])
        precision[t] = stiffness[t] + carried
        own = stiffness[t] / precision[t]
        blend(rows + t * step, rows + (t - 1) * step, own, 1 - own, width)
    for t in range(ties.n - 2, -1, -1):
        own = 1 - 1 / (1 + precision[t] * ties.variance[t + 1])
        blend(rows + t * step, rows + (t + 1) * step, own, 1 - own, width)


cdef void smooth_star(
    const Ties* ties, float* rows, int64_t step, int64_t width,
    const double* stiffness, double centre_precision,
) noexcept nogil:
    cdef int64_t t, d
    cdef double total = centre_precision, own
    cdef double* carried = ties.precision
    for t in range(ties.n):
        carried[t] = 1 / (1 / stiffness[t] + ties.variance[t])
        total += carried[t]
    memset(ties.centre, 0, width * sizeof(float))
    for t in range(ties.n):
        for d in range(0, width, 16):
            sk_prefetch(rows + t * step + width + d)  # the next word's row
        blend(ties.centre, rows + t * step, 1, carried[t] / total, width)
    for t in range(ties.n):
        own = 1 - 1 / (1 + stiffness[t] * ties.variance[t])
        blend(rows + t * step, ties.centre, own, 1 - own, width)


cdef inline void smooth(
    const Ties* ties, float* rows, int64_t step, int64_t width,
    const double* stiffness, double root_precision,
) noexcept nogil:
    """Smooth rows `step` floats apart; the first slice or the centre is drawn to 0."""
    if ties.is_star:
        smooth_star(ties, rows, step, width, stiffness, root_precision)
    else:
        smooth_chain(ties, rows, step, width, stiffness, root_precision)


cdef inline double pull_of_ties(
    const Ties* ties, const float* x, int64_t t, double mean
) noexcept nogil:
    """Give the force of the other slices on slice t, which is at 0."""
    if ties.is_star:
        return mean / ties.variance[t]
    cdef double pull = x[t - 1] / ties.variance[t] if t > 0 else 0
    return pull + (x[t + 1] / ties.variance[t + 1] if t + 1 < ties.n else 0)


cdef void hold_every_slice(
    const Ties* ties, float* x, const double* stiffness, double prior_precision,
    double prior_mean, int sign, double* target, double* weight,
) noexcept nogil:
    """Smooth one coordinate whose prior holds in every slice.

    A sign of 1 or -1 keeps it on that side of 0. Every slice then starts held at
    0, and is let go once its neighbours and data pull it to the allowed side. For
    this kind of matrix none has to be held again, so the loop ends at the optimum.
    """
    cdef int64_t t, n = ties.n
    cdef double pull, mean
    cdef bint changed = True
    for t in range(n):
        weight[t] = stiffness[t] + prior_precision
        target[t] = (stiffness[t] * x[t] + prior_precision * prior_mean) / weight[t]
        if sign != 0:
            weight[t] = HELD
            x[t] = 0
    while changed:
        changed, mean = False, 0
        for t in range(n):
            mean += x[t] / n
        for t in range(n):
            if weight[t] == HELD:
                pull = (stiffness[t] + prior_precision) * target[t]
                if sign * (pull + pull_of_ties(ties, x, t, mean)) > 0:
                    weight[t] = stiffness[t] + prior_precision
                    changed = True
        for t in range(n):
            x[t] = 0 if weight[t] == HELD else target[t]
        smooth(ties, x, 1, 1, weight, 0)
        for t in range(n):
            if weight[t] == HELD or sign * x[t] < 0:
                x[t] = 0


cdef void hold_level(
    const Ties* ties, float* x, const double* stiffness, double prior_precision,
    double prior_mean, const double* shares, float* response,
) noexcept nogil:
    """Smooth one coordinate whose prior is on the sum of `shares[t] * x[t]`.

    That prior adds a matrix of rank one, so the answer is the one without it, moved
    along the slices' response to a force of `shares`.
    """
    cdef int64_t t
    cdef double level = 0, give = 1 / prior_precision
    for t in range(ties.n):
        response[t] = shares[t] / stiffness[t]
    smooth(ties, x, 1, 1, stiffness, 0)
    smooth(ties, response, 1, 1, stiffness, 0)
    for t in range(ties.n):
        level += shares[t] * x[t]
        give += shares[t] * response[t]
    for t in range(ties.n):
        x[t] += response[t] * (prior_mean - level) / give


def apply_coupling(
    float[:, :, ::1] vectors,
    const float[:, :] squares,
    const float[:, :] shares,
    *,
    coupling,
    prior,
    int n_free,
    double weight,
    words,
):
    """Take the step for a range of `words`, in `vectors` (slices, words, width).

    A row's stiffness is the root of its `squares`, and `shares` is its part in the
    word's level. `weight` is the rate times the share of the prior to apply.
    """
    cdef const int32_t[::1] row_of_word = prior.row_of_word
    cdef const int8_t[:, ::1] scopes = prior.scopes
    cdef const float[::1] free_precision = prior.free_precision
    cdef const float[:, :, ::1] named = prior.named
    cdef int64_t n = vectors.shape[0], width = vectors.shape[2], word, t
    cdef int64_t first = words.start, stop = words.stop
    cdef int k, row, sign, n_named = scopes.shape[1]
    cdef const double[::1] variance = coupling.variances / weight
    cdef double[:, ::1] work = np.empty((4, n))
    cdef float[:, ::1] held = np.empty((n_named + 1, n), dtype=np.float32)
    cdef float[::1] centre = np.empty(width, dtype=np.float32)
    cdef double* stiffness = &work[0, 0]
    cdef Ties ties = Ties(coupling.is_star, n, &variance[0], &work[3, 0], &centre[0])
    with nogil:
        for word in range(first, stop):
            row = row_of_word[word]
            for t in range(n):
                stiffness[t] = sqrt(squares[t, word])
            for k in range(n_named):
                if scopes[row, k] == LIKE_FREE:
                    continue
                for t in range(n):
                    held[k, t] = vectors[t, word, n_free + k]
                if scopes[row, k] == EVERY_SLICE:
                    sign = (named[row, k, 2] == 0) - (named[row, k, 3] == 0)
                    hold_every_slice(
                        &ties, &held[k, 0], stiffness, weight * named[row, k, 0],
                        named[row, k, 1], sign, &work[1, 0], &work[2, 0],
                    )
                else:
                    for t in range(n):
                        work[1, t] = shares[t, word]
                    hold_level(
                        &ties, &held[k, 0], stiffness, weight * named[row, k, 0],
                        named[row, k, 1], &work[1, 0], &held[n_named, 0],
                    )
            smooth(
                &ties, &vectors[0, word, 0], vectors.shape[1] * width, width,
                stiffness, weight * free_precision[row],
            )
            for k in range(n_named):
                if scopes[row, k] != LIKE_FREE:
                    for t in range(n):
                        vectors[t, word, n_free + k] = held[k, t]

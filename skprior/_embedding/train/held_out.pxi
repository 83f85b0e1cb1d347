# The held-out loss, under a sampling scheme that never changes.
#
# Scores must stay comparable between releases, so this shares nothing with the training
# kernel. It reads a fitted model's rows where they lie, and only those that it needs.

cdef enum:
    N_NOISE = 20
    SCORED_BLOCK = 32  # positions that share their negatives

N_NEGATIVE = N_NOISE


cdef inline void add_row(
    float* out, const float* row, float weight, int64_t width
) noexcept nogil:
    cdef int64_t d
    for d in range(width):
        out[d] += weight * row[d]


cdef inline float load_word(
    float* out, const float[:, :, ::1] vectors, const float[:, ::1] offsets,
    int64_t part, int32_t word,
) noexcept nogil:
    """Copy a word's vector and give its offset; for slice -1, the mean of all."""
    cdef int64_t t, n = vectors.shape[0], width = vectors.shape[2]
    cdef int64_t first = max(part, 0), stop = n if part < 0 else part + 1
    cdef float offset = 0, weight = 1.0 / (stop - first)
    for t in range(width):
        out[t] = 0
    for t in range(first, stop):
        add_row(out, &vectors[t, word, 0], weight, width)
        offset += weight * offsets[t, word]
    return offset


cdef inline double softplus_sum(const float* logits, int n) noexcept nogil:
    cdef double linear = 0, product = 1
    cdef int k
    for k in range(n):
        linear += max(logits[k], 0)
        product *= 1 + expf(-fabsf(logits[k]))
    return linear + log(product)


def summed_loss(
    const int32_t[::1] rows,
    const int64_t[::1] bounds,
    const int64_t[::1] slices,
    *,
    const float[:, :, ::1] word_vectors,
    const float[:, ::1] context_vectors,
    const float[:, ::1] offsets,
    const uint32_t[::1] keep,
    const uint32_t[:, ::1] noise,
    int64_t window,
    uint64_t seed,
):
    """Give the loss of some documents, and the number of tokens that it sums over."""
    cdef int64_t width = context_vectors.shape[1], n = 0, in_block = 0
    cdef int64_t document, first, stop, i, j, d, part = -2
    cdef int32_t word
    cdef int k
    cdef int32_t[::1] kept = np.empty(rows.shape[0] + 1, dtype=np.int32)
    cdef int64_t[::1] kept_bounds = np.zeros(slices.shape[0] + 1, dtype=np.int64)
    cdef float[:, ::1] work = np.empty((2, width), dtype=np.float32)
    # Stored by column, so that one pass over a context scores all of them.
    cdef float[:, ::1] negatives = np.empty((width, N_NOISE), dtype=np.float32)
    cdef float* context = &work[0, 0]
    cdef float* vector = &work[1, 0]
    cdef float noise_offsets[N_NOISE]
    cdef float logits[N_NOISE + 1]
    cdef float positive
    cdef double loss = 0
    with nogil:
        for document in range(slices.shape[0]):
            for i in range(bounds[document], bounds[document + 1]):
                kept[n] = rows[i]
                n += draw_keep(&seed, keep[rows[i]])
            kept_bounds[document + 1] = n
        for document in range(slices.shape[0]):
            first, stop = kept_bounds[document], kept_bounds[document + 1]
            for i in range(first, stop):
                if in_block == SCORED_BLOCK or slices[document] != part:
                    in_block, part = 0, slices[document]
                    for k in range(N_NOISE):
                        word = draw_alias(&seed, &noise[0, 0], noise.shape[0])
                        noise_offsets[k] = load_word(
                            vector, word_vectors, offsets, part, word
                        )
                        for d in range(width):
                            negatives[d, k] = vector[d]
                in_block += 1
                for d in range(width):
                    context[d] = 0
                for j in range(max(first, i - window), min(stop, i + window + 1)):
                    if j != i:
                        add_row(context, &context_vectors[kept[j], 0], 1, width)
                positive = load_word(vector, word_vectors, offsets, part, kept[i])
                for k in range(N_NOISE):
                    logits[k] = noise_offsets[k]
                for d in range(width):
                    positive += context[d] * vector[d]
                    add_row(logits, &negatives[d, 0], context[d], N_NOISE)
                logits[N_NOISE] = -positive
                loss += softplus_sum(logits, N_NOISE + 1)
    return loss, n

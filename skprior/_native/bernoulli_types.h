/* What the Bernoulli block operation works on. */

/* The positions that share their negatives. It shapes the result, so it is the same for
 * every instruction set. Twice as many are about 5% faster, but lower the held-out score
 * on a large corpus. */
#define SK_BLOCK 32

/* The optimiser's state for one vector. */
typedef struct {
    float squares; /* AdaGrad's sum of squared gradients */
    float share;   /* the part of the prior that one update applies */
    float offset;  /* added to the word's logit */
    int32_t prior; /* which prior; 0 treats the named coordinates like the free ones */
} sk_row_state;

typedef struct {
    float *vector;
    sk_row_state *state;
} sk_row;

/* A vector has n_free coordinates, then n_named, then zeros up to `width`. */
typedef struct {
    const float *free_precision; /* by prior */
    /* For each prior, the named coordinates' precisions, then their means, lower bounds
     * and upper bounds. Vector loads reach up to 16 floats past either end. */
    const float *named;
    int width, n_free, n_named, window, n_negative;
} sk_bernoulli_model;

/* Positions begin to end of a stream of n_words; a stream's blocks come in order.
 * Position i lies in a document that runs from first[i] to stop[i].
 *
 * The rows of the `window` positions on either side of the block are used too. Those of
 * the SK_BLOCK positions after that, and next_negatives, are only prefetched, and so may
 * point anywhere. */
typedef struct {
    const sk_row *words, *contexts;
    const int32_t *first, *stop;
    int32_t n_words, begin, end;
    const sk_row *negatives, *next_negatives;
    float rate;
} sk_bernoulli_block;

/* The parts of one thread's work space. Only `errors` carries over between blocks. */
typedef struct {
    float *is_named;  /* a row with -1 on the named coordinates */
    float *sums;      /* a window sum for each position */
    float *errors;    /* a ring of sk_error_slots rows */
    float *negatives; /* their gradients */
    float *slopes;    /* for each negative, the logit and later the slope at each position */
    sk_row *error_rows;
    size_t size;
} sk_bernoulli_scratch;

/* A context's gradient is summed `window` positions late, and reaches as far back again. */
SK_INLINE size_t sk_error_slots(const sk_bernoulli_model *model) {
    return SK_BLOCK + 2 * (size_t)model->window;
}

SK_INLINE void *sk_take(void *memory, size_t *used, size_t n_bytes) {
    void *part = (void *)((uintptr_t)memory + *used);
    *used += (n_bytes + 63) / 64 * 64;
    return part;
}

SK_INLINE sk_bernoulli_scratch sk_divide_scratch(const sk_bernoulli_model *model, void *memory) {
    const size_t row = model->width * sizeof(float), n_slots = sk_error_slots(model);
    const size_t n_negative = ((size_t)model->n_negative + 3) / 4 * 4;
    sk_bernoulli_scratch s;
    s.size = 0;
    s.is_named = (float *)sk_take(memory, &s.size, row);
    s.sums = (float *)sk_take(memory, &s.size, SK_BLOCK * row);
    s.errors = (float *)sk_take(memory, &s.size, n_slots * row);
    s.negatives = (float *)sk_take(memory, &s.size, n_negative * row);
    s.slopes = (float *)sk_take(memory, &s.size, n_negative * sizeof(float[SK_BLOCK]));
    s.error_rows = (sk_row *)sk_take(memory, &s.size, n_slots * sizeof(sk_row));
    return s;
}

/* The bytes of work space that bernoulli_block needs. They must start on a cache line,
 * be zeroed before their first use, and be left alone between the blocks of a stream. */
SK_INLINE size_t sk_bernoulli_scratch_size(const sk_bernoulli_model *model) {
    return sk_divide_scratch(model, NULL).size;
}

/* What the Bernoulli block operation works on. */

/* Positions that share their negatives, and those that go through together. */
#ifndef SK_BLOCK
#define SK_BLOCK 32
#endif
#ifndef SK_GROUP
#define SK_GROUP 32
#endif
/* Fills unused places: it gives no loss and no gradient. */
#define SK_NO_LOGIT -1e30f

/* The optimiser's state for one vector. */
typedef struct {
    float squares; /* AdaGrad's sum of squared gradients */
    float share;   /* the part of the prior that one update applies */
    float offset;  /* added to the word's logit */
    int32_t prior; /* which prior; 0 is that of words that are no anchors */
} sk_row_state;

typedef struct {
    float *vector;
    sk_row_state *state;
} sk_row;

typedef struct {
    const float *free_precision; /* by prior */
    /* For each prior, the named coordinates' precisions, then their means, lower bounds
     * and upper bounds. Vector loads reach up to 16 floats past either end. */
    const float *named;
    int width, n_free, n_named, window, n_negative;
} sk_bernoulli_model;

/* Positions begin to end of a stream of words. Position i lies in a document that
 * runs from first[i] to stop[i]. Rows more than `window` positions outside the block are
 * only prefetched, as are next_negatives, so those may point anywhere. */
typedef struct {
    const sk_row *words, *contexts;
    const int32_t *first, *stop;
    int32_t n_words, begin, end;
    const sk_row *negatives, *next_negatives;
    float rate; /* 0 only measures the loss */
} sk_bernoulli_block;

/* The parts of one thread's work space. */
typedef struct {
    float *is_named;   /* a row: -1 on the named coordinates */
    float *sums;       /* the block's context sums */
    float *errors;     /* a ring of rows, kept from block to block */
    float *gradients;  /* of the rows that are about to be updated */
    float *packed;     /* the negatives, in the order of pack_rows */
    float *slopes;     /* SK_BLOCK for each negative */
    float **negative_rows;
    sk_row *error_rows;
    size_t size;
} sk_bernoulli_scratch;

SK_INLINE void *sk_take(void *memory, size_t *used, size_t n_bytes) {
    void *part = (void *)((uintptr_t)memory + *used);
    *used += (n_bytes + 63) / 64 * 64;
    return part;
}

SK_INLINE sk_bernoulli_scratch sk_divide_scratch(const sk_bernoulli_model *model, void *memory) {
    const size_t row = model->width * sizeof(float), window = model->window;
    const size_t n_negative = ((size_t)model->n_negative + 3) / 4 * 4;
    sk_bernoulli_scratch s;
    s.size = 0;
    s.is_named = (float *)sk_take(memory, &s.size, row);
    s.sums = (float *)sk_take(memory, &s.size, SK_BLOCK * row);
    s.errors = (float *)sk_take(memory, &s.size, (SK_GROUP + 2 * window + 4) * row);
    s.gradients = (float *)sk_take(memory, &s.size, SK_GROUP * row);
    s.packed = (float *)sk_take(memory, &s.size, n_negative * row);
    s.slopes = (float *)sk_take(memory, &s.size, n_negative * sizeof(float[SK_BLOCK]));
    s.error_rows = (sk_row *)sk_take(memory, &s.size, (SK_GROUP + 2 * window) * sizeof(sk_row));
    s.negative_rows = (float **)sk_take(memory, &s.size, n_negative * sizeof(float *));
    return s;
}

/* The bytes of work space that bernoulli_block needs. They must start on a cache line,
 * be zeroed before their first use, and be left alone between the blocks of a stream. */
SK_INLINE size_t sk_bernoulli_scratch_size(const sk_bernoulli_model *model) {
    return sk_divide_scratch(model, NULL).size;
}

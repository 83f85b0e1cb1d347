/* What the Bernoulli block operation works on. */

/* Positions that share their negatives, and those that go through together. */
#define SK_BLOCK 32
#define SK_GROUP 8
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
    float precision, mean, low, high;
} sk_coordinate_prior;

typedef struct {
    float *word_vectors, *context_vectors;
    sk_row_state *word_states, *context_states;
    const float *free_precision;      /* by prior */
    const sk_coordinate_prior *named; /* by prior, then named dimension */
    int width, n_free, n_named, window, n_negative;
} sk_bernoulli_model;

/* Positions begin to end of a stream of words. Position i lies in a document that
 * runs from first[i] to stop[i]. */
typedef struct {
    const int32_t *words, *first, *stop;
    int32_t n_words, begin, end;
    int64_t slice_row; /* where the word vectors of the block's time slice start */
    const int32_t *negatives, *next_negatives;
    float rate; /* 0 only measures the loss */
} sk_bernoulli_block;

/* One thread's work space, zeroed except where noted. */
typedef struct {
    float *zeros, *discard; /* a row each */
    float *sums;            /* SK_BLOCK rows */
    float *errors;          /* SK_GROUP + 2 * window rows, kept between blocks */
    float *gradients;       /* SK_GROUP + window + 4 rows */
    float *negative_slopes; /* (n_negative + 4) * SK_BLOCK */
    float *logits;          /* (n_negative + 2) * SK_GROUP */
    float *offsets;         /* the same, and SK_NO_LOGIT in the last SK_GROUP */
    float **rows;           /* SK_GROUP + 3 * window */
    float **negative_rows;  /* n_negative */
} sk_bernoulli_scratch;

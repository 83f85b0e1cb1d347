/* What the Bernoulli block operation works on. */

/* Positions that share their negatives. */
#define SK_BLOCK 32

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
    /* Positions whose context vectors now have their whole gradient. */
    int32_t settle_begin, settle_end;
    int64_t slice_row; /* where the word vectors of the block's time slice start */
    const int32_t *negatives, *next_negatives;
    float rate; /* 0 only measures the loss */
} sk_bernoulli_block;

/* One thread's work space. With n = SK_BLOCK + 4 * window + n_negative + 4: */
typedef struct {
    float *zeros, *discard;    /* a row each */
    float *sums;               /* SK_BLOCK + window rows */
    float *errors;             /* SK_BLOCK + 2 * window rows, kept between blocks */
    float *negative_gradients; /* 4 rows */
    float *logits;             /* (n_negative + 4) * SK_BLOCK, zeroed */
    float *squares;            /* n */
    float **rows, **negative_rows; /* n each */
} sk_bernoulli_scratch;

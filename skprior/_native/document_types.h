/* What the block operations of the document model work on. */

/* Logistic predictions of some output rows from some input rows. The loss of a pair
 * is softplus(sign * input . output + bias). Each field counts from the start of the
 * block, and a step begins where the one before it ends. */
typedef struct {
    int32_t inputs_end, outputs_end, cold_end;
    /* Set if the step has four inputs, and output i < 4 belongs to input i alone. */
    int32_t paired;
} sk_document_step;

/* An input that is the mean of other rows, among which its update is shared out. */
typedef struct {
    float *row; /* two rows: the mean, then a copy of it */
    int32_t members_end;
} sk_mean_input;

/* The arrays by output can be read 16 entries past their end. */
typedef struct {
    sk_document_step *steps;
    sk_mean_input *means;
    float **inputs, *rates;            /* by input */
    float **outputs, *signs, *biases;  /* by output */
    float **members;                   /* of the means */
    float **cold;                      /* rows that are worth prefetching, in order */
    float *gradients;                  /* 4 * gradient_stride, zeroed */
    int n_steps, n_means, width, gradient_stride;
} sk_document_block;

/* A penalised logistic regression: find the vector x that maximises
 *     the sum over j of successes[j] * z[j] - trials[j] * softplus(z[j]),
 *     less penalty / 2 * |x|^2,  where z[j] = rows[j] . x + logits[j].
 * Rows have n_columns floats, but can be read up to `width`. The arrays by row have
 * room for 16 more entries. */
typedef struct {
    float **rows, *successes, *trials, *logits; /* by row; logits is overwritten */
    float *errors, *slopes;                     /* by row; work space */
    /* The Hessian is about mass * axes' * diag(curvatures) * axes. There are `width`
     * padded axes. */
    float **axes;
    const float *curvatures;
    float *solution; /* five padded rows: x, then work space */
    float mass, penalty;
    int n_rows, n_columns, width, n_steps;
} sk_inference;

/* Fits one document's vector to frozen weights, by preconditioned conjugate gradients.
 * A step reads the rows twice; its line search needs only their logits. */

SK_INLINE void sum_tile(float *out, float *const *rows, const float *weights, int n, int d,
                        const int n_vectors) {
    vec sum[13];
    UNROLL for (int v = 0; v < n_vectors; v++) sum[v] = v_set(0);
    for (int j = 0; j < n; j++) {
        const vec weight = v_set(weights[j]);
        UNROLL for (int v = 0; v < n_vectors; v++)
            sum[v] = v_fma(weight, v_load(rows[j] + d + v * LANES), sum[v]);
    }
    UNROLL for (int v = 0; v < n_vectors; v++) v_store(out + d + v * LANES, sum[v]);
}

/* out = the sum of weights[j] * rows[j]. */
SK_INLINE void sum_rows(float *out, float *const *rows, const float *weights, int n, int width) {
    int d = 0;
    for (; d + 13 * LANES <= width; d += 13 * LANES) sum_tile(out, rows, weights, n, d, 13);
    if (d + 7 * LANES == width) {
        sum_tile(out, rows, weights, n, d, 7);
        return;
    }
    for (; d + 6 * LANES <= width; d += 6 * LANES) sum_tile(out, rows, weights, n, d, 6);
    for (; d + 2 * LANES <= width; d += 2 * LANES) sum_tile(out, rows, weights, n, d, 2);
    for (; d < width; d += LANES) sum_tile(out, rows, weights, n, d, 1);
}

/* Moves the logits by step * slopes, and sets the errors there. Gives the first and
 * (negated) second derivative of the likelihood along the slopes. */
SK_INLINE void move_logits(const sk_inference *problem, int n, float step, float *first,
                           float *second) {
    loss_sum unused = loss_start();
    vec gain = v_set(0), bend = v_set(0);
    for (int j = 0; j < n; j += LANES) {
        const vec slope = v_load(problem->slopes + j);
        const vec logit = v_fma(v_set(step), slope, v_load(problem->logits + j));
        const vec chance = v_logistic(logit, &unused);
        const vec expected = v_mul(chance, v_load(problem->trials + j));
        const vec error = v_sub(v_load(problem->successes + j), expected);
        unused.n_factors = 0; /* the loss is not needed, so spare its logarithm */
        v_store(problem->logits + j, logit);
        v_store(problem->errors + j, error);
        gain = v_fma(error, slope, gain);
        bend = v_fma(v_mul(expected, v_sub(v_set(1), chance)), v_mul(slope, slope), bend);
    }
    *first = v_sum(gain), *second = v_sum(bend);
}

SK_INLINE float inner(const float *a, const float *b, int width) {
    vec sum = v_set(0);
    for (int d = 0; d < width; d += LANES) sum = v_fma(v_load(a + d), v_load(b + d), sum);
    return v_sum(sum);
}

SK_INLINE void solve(const sk_inference *problem, int width) {
    const int n = (problem->n_rows + LANES - 1) / LANES * LANES;
    const float penalty = problem->penalty;
    float *x = problem->solution, *gradient = x + width, *scaled = x + 2 * width;
    float *direction = x + 3 * width, *along_axes = x + 4 * width;
    float first, second, last_size = 0;

    memset(x, 0, 5 * (size_t)width * sizeof *x);
    memset(problem->slopes, 0, (size_t)n * sizeof *x);
    for (int j = problem->n_rows; j < n; j++) {
        problem->rows[j] = x;
        problem->successes[j] = problem->trials[j] = problem->logits[j] = 0;
    }
    move_logits(problem, n, 0, &first, &second);
    for (int step = 0;; step++) {
        sum_rows(gradient, problem->rows, problem->errors, problem->n_rows, width);
        for (int d = 0; d < width; d++) gradient[d] -= penalty * x[d];
        for (int d = problem->n_columns; d < width; d++) gradient[d] = 0;
        if (problem->n_steps == 0) {
            memcpy(x, gradient, (size_t)width * sizeof *x);
            return;
        }
        const float overlap = inner(gradient, scaled, width);
        dot_rows(along_axes, problem->axes, width, gradient, width);
        for (int d = 0; d < width; d++)
            along_axes[d] /= problem->mass * problem->curvatures[d] + penalty;
        sum_rows(scaled, problem->axes, along_axes, width, width);
        const float size = inner(gradient, scaled, width);
        if (!(size > 1e-12f)) return;

        /* Polak and Ribiere's rule; a negative value restarts from the gradient. */
        const float momentum = step && size > overlap ? (size - overlap) / last_size : 0;
        last_size = size;
        for (int d = 0; d < width; d++) direction[d] = scaled[d] + momentum * direction[d];
        dot_rows(problem->slopes, problem->rows, n, direction, width);

        /* Newton's method along the direction. */
        const float stiffness = penalty * inner(direction, direction, width);
        const float pull = penalty * inner(direction, x, width);
        float length = 0;
        move_logits(problem, n, 0, &first, &second);
        for (int round = 0; round < 2; round++) {
            const float move = (first - pull - length * stiffness) / (second + stiffness);
            length += move;
            move_logits(problem, n, move, &first, &second);
        }
        for (int d = 0; d < width; d++) x[d] += length * direction[d];
        if (step + 1 == problem->n_steps) return;
    }
}

/* With no steps, the solution is the gradient at zero. */
static void infer_document(const sk_inference *problem) {
    if (LANES > 4 && problem->width == DEFAULT_WIDTH)
        solve(problem, DEFAULT_WIDTH);
    else
        solve(problem, problem->width);
}

/* The Bernoulli step's work on single rows: window sums and the update. */

/* window_sums for the columns from d on, with the running sum in registers. */
SK_INLINE void window_strip(float *out, float *const *rows, const sk_bernoulli_block *block,
                            int begin, int end, int window, int width, int d,
                            const int n_vectors) {
    const int origin = begin - window;
    vec sum[DEFAULT_WIDTH / LANES];
    for (int i = begin; i < end;) {
        const int first = block->first[i], stop = block->stop[i];
        const int last = stop < end ? stop : end;
        int low = i - window > first ? i - window : first, high = low;
        UNROLL for (int v = 0; v < n_vectors; v++) sum[v] = v_set(0);
        for (; i < last; i++, out += width) {
            for (; high <= i + window && high < stop; high++) {
                const float *row = rows[high - origin] + d;
                UNROLL for (int v = 0; v < n_vectors; v++)
                    sum[v] = v_add(sum[v], v_load(row + v * LANES));
            }
            const float *centre = rows[i - origin] + d;
            UNROLL for (int v = 0; v < n_vectors; v++)
                v_store(out + d + v * LANES, v_sub(sum[v], v_load(centre + v * LANES)));
            if (low == i - window && i + 1 < last) {
                const float *row = rows[low++ - origin] + d;
                UNROLL for (int v = 0; v < n_vectors; v++)
                    sum[v] = v_sub(sum[v], v_load(row + v * LANES));
            }
        }
    }
}

/* out[i - begin] = the sum of the rows within the window of position i, itself left
 * out. rows[0] is position begin - window. */
SK_APART void window_sums(float *out, float *const *rows, const sk_bernoulli_block *block,
                          int begin, int end, int window, int width) {
    if (width == DEFAULT_WIDTH) {
        window_strip(out, rows, block, begin, end, window, width, 0, DEFAULT_WIDTH / LANES);
        return;
    }
    int d = 0;
    for (; d + 4 * LANES <= width; d += 4 * LANES)
        window_strip(out, rows, block, begin, end, window, width, d, 4);
    for (; d < width; d += LANES) window_strip(out, rows, block, begin, end, window, width, d, 1);
}

/* An AdaGrad step against scale * direction, whose squared length is `square`, then
 * the proximal step of the row's prior. With `error`, first adds scale * row to it. */
SK_INLINE void update_row(const sk_bernoulli_model *model, float *row, sk_row_state *state,
                          const float *direction, float scale, float square, float rate,
                          float *error, float *named, int width) {
    /* Counting this gradient in its own step size would damp the large ones and shift
     * the optimum by a few percent. It counts only where it would overshoot. */
    const float squares = state->squares;
    const float stiffness = sqrtf(squares > square ? squares : square);
    const float weight = rate * state->share;
    const float pull = weight * model->free_precision[state->prior];
    const float inverse = 1 / (stiffness + pull), push = -rate * scale;
    const int n_named = state->prior ? model->n_named : 0;
    state->squares = squares + square;

    for (int k = 0; k < n_named; k++) {
        const sk_coordinate_prior *prior = model->named + state->prior * model->n_named + k;
        const int d = model->n_free + k;
        const float named_pull = weight * prior->precision;
        float x = row[d] + (push * direction[d] + named_pull * (prior->mean - row[d])) /
                               (stiffness + named_pull);
        named[k] = x < prior->low ? prior->low : x > prior->high ? prior->high : x;
    }
    const vec keep = v_set(1 - pull * inverse), step = v_set(push * inverse);
    for (int d = 0; d < width; d += LANES) {
        vec x = v_load(row + d);
        if (error) v_store(error + d, v_fma(v_set(scale), x, v_load(error + d)));
        v_store(row + d, v_fma(step, v_load(direction + d), v_mul(keep, x)));
    }
    for (int k = 0; k < n_named; k++) row[model->n_free + k] = named[k];
}

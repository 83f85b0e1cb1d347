/* One step of the Bernoulli embedding on a block of positions.
 *
 * The positions share their negatives, which turns the work into three small
 * matrix products. A position's error (the gradient of its context sum) waits in a
 * ring until its neighbours have theirs, so each token updates its context vector
 * once, wherever the blocks are cut. */

/* out[i - begin] = the sum of the rows within the window of position i, itself left
 * out; squares[i - begin] is its squared length. rows[0] is position begin - window. */
SK_INLINE void window_sums(float *out, float *squares, float *const *rows,
                           const sk_bernoulli_block *block, int begin, int end,
                           int window, const float *zeros, int width) {
    const int origin = begin - window;
    for (int i = begin; i < end; i++, out += width) {
        const int first = block->first[i], stop = block->stop[i];
        vec square = v_set(0);
        if (i == begin || i == first) {
            int low = i - window > first ? i - window : first;
            int high = i + window < stop ? i + window + 1 : stop;
            for (int d = 0; d < width; d += LANES) {
                vec sum = v_set(0);
                for (int j = low; j < high; j++)
                    if (j != i) sum = v_add(sum, v_load(rows[j - origin] + d));
                v_store(out + d, sum);
                square = v_fma(sum, sum, square);
            }
        } else {
            const float *enters = i + window < stop ? rows[i + window - origin] : zeros;
            const float *leaves = i - window > first ? rows[i - window - 1 - origin] : zeros;
            const float *before = rows[i - 1 - origin], *centre = rows[i - origin];
            for (int d = 0; d < width; d += LANES) {
                vec change = v_add(v_sub(v_load(enters + d), v_load(leaves + d)),
                                   v_sub(v_load(before + d), v_load(centre + d)));
                vec sum = v_add(v_load(out - width + d), change);
                v_store(out + d, sum);
                square = v_fma(sum, sum, square);
            }
        }
        squares[i - begin] = v_sum(square);
    }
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

SK_INLINE float dot(const float *a, const float *b, int width) {
    vec sum = v_set(0);
    for (int d = 0; d < width; d += LANES) sum = v_fma(v_load(a + d), v_load(b + d), sum);
    return v_sum(sum);
}

/* Leaves the gradient of each logit in scratch->logits, a row for each negative and
 * (with its sign flipped) a last one for the true words. Returns the loss. */
SK_INLINE double predict(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                         sk_bernoulli_scratch *scratch, float *const *contexts, int width) {
    const int n = block->end - block->begin, n_negative = model->n_negative;
    const sk_row_state *states = model->word_states + block->slice_row;
    const float *vectors = model->word_vectors + block->slice_row * width;
    float *logits = scratch->logits, *positive = logits + n_negative * SK_BLOCK;

    dot_rows(logits, SK_BLOCK, contexts, (n + 3) & ~3, scratch->negative_rows, n_negative,
             width);
    for (int i = 0; i < n; i++) {
        const int64_t word = block->words[block->begin + i];
        positive[i] = -states[word].offset - dot(vectors + word * width, contexts[i], width);
    }
    loss_sum loss = loss_start();
    for (int k = 0; k <= n_negative; k++) {
        float *row = logits + k * SK_BLOCK;
        const vec offset = v_set(k < n_negative ? states[block->negatives[k]].offset : 0);
        for (int i = n; i < SK_BLOCK; i++) row[i] = -1e30f; /* no loss, no gradient */
        for (int i = 0; i < SK_BLOCK; i += LANES)
            v_store(row + i, v_logistic(v_add(v_load(row + i), offset), &loss));
    }
    return loss_total(&loss);
}

/* Asks for the rows of the next block's positions i to i + 3, while this one computes. */
SK_INLINE void prefetch_positions(const sk_bernoulli_model *model,
                                  const sk_bernoulli_block *block, int i, int width) {
    for (int j = block->end + i; j < block->end + i + 4; j++) {
        if (j + model->window >= block->n_words) return;
        const int64_t word = block->slice_row + block->words[j];
        const int64_t context = block->words[j + model->window];
        prefetch_row(model->word_vectors + word * width, width);
        prefetch_row(model->context_vectors + context * width, width);
        sk_prefetch(model->word_states + word);
        sk_prefetch(model->context_states + context);
    }
}

SK_INLINE void update_words(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                            sk_bernoulli_scratch *scratch, float *const *contexts,
                            float *const *errors, int width) {
    const int n = block->end - block->begin, n_negative = model->n_negative;
    sk_row_state *states = model->word_states + block->slice_row;
    float *vectors = model->word_vectors + block->slice_row * width;
    const float *gradients = scratch->logits;

    for (int i = 0; i < n; i += 4) {
        prefetch_positions(model, block, i, width);
        combine_four(errors + i, scratch->negative_rows, n_negative, gradients + i, 1,
                     SK_BLOCK, width);
    }
    for (int i = 0; i < n; i++) {
        const int64_t word = block->words[block->begin + i];
        const float scale = -gradients[n_negative * SK_BLOCK + i];
        update_row(model, vectors + word * width, states + word, contexts[i], scale,
                   scale * scale * scratch->squares[i], block->rate, errors[i],
                   scratch->discard, width);
    }
    float *sums[4];
    for (int j = 0; j < 4; j++) sums[j] = scratch->negative_gradients + j * width;
    for (int k = 0; k < n_negative; k += 4) {
        const int n_rows = n_negative - k < 4 ? n_negative - k : 4;
        float squares[4];
        for (int j = 0; j < n_rows; j++) {
            prefetch_row(vectors + (int64_t)block->next_negatives[k + j] * width, width);
            sk_prefetch(states + block->next_negatives[k + j]);
        }
        combine_four(sums, contexts, n, gradients + k * SK_BLOCK, SK_BLOCK, 1, width);
        for (int j = 0; j < n_rows; j++) squares[j] = dot(sums[j], sums[j], width);
        for (int j = 0; j < n_rows; j++)
            update_row(model, scratch->negative_rows[k + j], states + block->negatives[k + j],
                       sums[j], 1, squares[j], block->rate, NULL, scratch->discard, width);
    }
}

/* Points rows[0], rows[1], ... at the ring's rows for positions begin to end. */
SK_INLINE void find_errors(float **rows, int begin, int end, const sk_bernoulli_model *model,
                           const sk_bernoulli_scratch *scratch, int width) {
    const int n_slots = SK_BLOCK + 2 * model->window;
    int slot = (begin + n_slots) % n_slots;
    for (int i = begin; i < end; i++) {
        *rows++ = scratch->errors + slot * width;
        slot = slot + 1 < n_slots ? slot + 1 : 0;
    }
}

SK_INLINE void update_contexts(const sk_bernoulli_model *model,
                               const sk_bernoulli_block *block,
                               sk_bernoulli_scratch *scratch, int width) {
    const int begin = block->settle_begin, end = block->settle_end, window = model->window;
    find_errors(scratch->rows, begin - window, end + window, model, scratch, width);
    window_sums(scratch->sums, scratch->squares, scratch->rows, block, begin, end, window,
                scratch->zeros, width);
    for (int i = 0; i < end - begin; i++) {
        const int64_t word = block->words[begin + i];
        update_row(model, model->context_vectors + word * width, model->context_states + word,
                   scratch->sums + i * width, 1, scratch->squares[i], block->rate, NULL,
                   scratch->discard, width);
    }
}

SK_INLINE double step_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                            sk_bernoulli_scratch *scratch, int width) {
    const int begin = block->begin, end = block->end, window = model->window;
    float *contexts[SK_BLOCK], *errors[SK_BLOCK];

    for (int i = begin - window; i < end + window; i++)
        if (i >= 0 && i < block->n_words)
            scratch->rows[i - begin + window] =
                model->context_vectors + (int64_t)block->words[i] * width;
    window_sums(scratch->sums, scratch->squares, scratch->rows, block, begin, end, window,
                scratch->zeros, width);
    for (int i = 0; i < SK_BLOCK; i++) {
        contexts[i] = i < end - begin ? scratch->sums + i * width : scratch->zeros;
        errors[i] = scratch->discard;
    }
    for (int k = 0; k < model->n_negative; k++)
        scratch->negative_rows[k] =
            model->word_vectors + (block->slice_row + block->negatives[k]) * width;

    const double loss = predict(model, block, scratch, contexts, width);
    if (block->rate > 0) {
        find_errors(errors, begin, end, model, scratch, width);
        update_words(model, block, scratch, contexts, errors, width);
        update_contexts(model, block, scratch, width);
    }
    return loss;
}

static double bernoulli_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                              sk_bernoulli_scratch *scratch) {
    /* A constant width lets the compiler unroll the rows of the default size. */
    enum { DEFAULT_WIDTH = (100 + LANES - 1) / LANES * LANES };
    if (model->width == DEFAULT_WIDTH) return step_block(model, block, scratch, DEFAULT_WIDTH);
    return step_block(model, block, scratch, model->width);
}

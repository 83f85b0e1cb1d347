/* One step of the Bernoulli embedding on a block of positions.
 *
 * The positions share their negatives, which turns the work into three small
 * matrix products. They go through in groups, small enough for their rows to stay in
 * the first-level cache; the negatives are updated once, at the end of the block.
 * A position's error (the gradient of its context sum) waits in a ring until its
 * neighbours have theirs, so each token updates its context vector just once. */

#include "bernoulli_rows.h"

SK_APART void multiply_logits(float *logits, float *const *sums, float *const *negatives,
                              int n_negative, int width) {
    if (width == DEFAULT_WIDTH)
        dot_rows(logits, SK_GROUP, sums, SK_GROUP, negatives, n_negative, DEFAULT_WIDTH);
    else
        dot_rows(logits, SK_GROUP, sums, SK_GROUP, negatives, n_negative, width);
}

SK_APART void multiply_errors(float *const *errors, float *const *negatives, int n_negative,
                              const float *slopes, int width) {
    combine_four(errors, negatives, n_negative, slopes, 1, SK_GROUP, width);
}

SK_APART void multiply_gradients(float *const *gradients, float *const *sums, int n,
                                 const float *slopes, int width) {
    combine_four(gradients, sums, n, slopes, SK_BLOCK, 1, width);
}

/* Positions begin to end, and their rows. Places past the end hold zeros. */
typedef struct {
    int begin, end;
    float **sums, *words[SK_GROUP];
    float *negative_slopes; /* the group's columns of the block's table */
} position_group;

/* Leaves the loss's slope at each logit in scratch->logits: a row for each negative
 * and, with its sign flipped, one for the true words. */
SK_INLINE void predict(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                       const position_group *group, const sk_bernoulli_scratch *scratch,
                       loss_sum *loss, int width) {
    const int n = group->end - group->begin, n_negative = model->n_negative;
    const sk_row_state *states = model->word_states + block->slice_row;
    float *logits = scratch->logits, *positive = logits + n_negative * SK_GROUP;

    multiply_logits(logits, group->sums, scratch->negative_rows, n_negative, width);
    for (int i = 0; i < SK_GROUP; i += 4)
        dot_four(positive + i, group->sums + i, group->words + i, width);
    for (int i = 0; i < n; i++)
        positive[i] = -positive[i] - states[block->words[group->begin + i]].offset;
    for (int i = n; i < SK_GROUP; i++)
        for (int k = 0; k <= n_negative; k++) logits[k * SK_GROUP + i] = SK_NO_LOGIT;
    for (int i = 0; i < (n_negative + 1) * SK_GROUP; i += LANES) {
        vec logit = v_add(v_load(logits + i), v_load(scratch->offsets + i));
        v_store(logits + i, v_logistic(logit, loss));
    }
    for (int k = 0; k < n_negative; k++)
        memcpy(group->negative_slopes + k * SK_BLOCK, logits + k * SK_GROUP, sizeof(float[SK_GROUP]));
}

/* Asks for the rows that position i will need, while other work goes on. */
SK_INLINE void prefetch_position(const sk_bernoulli_model *model,
                                 const sk_bernoulli_block *block, int i, int width) {
    if (i + model->window >= block->n_words) return;
    const int64_t word = block->slice_row + block->words[i];
    const int64_t context = block->words[i + model->window];
    prefetch_row(model->word_vectors + word * width, width);
    prefetch_row(model->context_vectors + context * width, width);
    sk_prefetch_to_write(model->word_states + word);
    sk_prefetch_to_write(model->context_states + context);
}

/* Points rows[0], rows[1], ... at the ring's rows for positions begin to end. */
SK_INLINE void find_errors(float **rows, int begin, int end, const sk_bernoulli_model *model,
                           const sk_bernoulli_scratch *scratch, int width) {
    const int n_slots = SK_GROUP + 2 * model->window;
    int slot = (begin + n_slots) % n_slots;
    for (int i = begin; i < end; i++) {
        *rows++ = scratch->errors + slot * width;
        slot = slot + 1 < n_slots ? slot + 1 : 0;
    }
}

SK_INLINE void update_words(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                            const position_group *group, const sk_bernoulli_scratch *scratch,
                            int width) {
    const int n = group->end - group->begin, n_negative = model->n_negative;
    sk_row_state *states = model->word_states + block->slice_row;
    float *errors[SK_GROUP], squares[SK_GROUP];

    for (int i = n; i < SK_GROUP; i++) errors[i] = scratch->discard;
    find_errors(errors, group->begin, group->end, model, scratch, width);
    for (int i = 0; i < n; i += 4) {
        dot_four(squares + i, group->sums + i, group->sums + i, width);
        multiply_errors(errors + i, scratch->negative_rows, n_negative, scratch->logits + i, width);
    }
    for (int i = 0; i < n; i++) {
        prefetch_position(model, block, group->end + i, width);
        const float scale = -scratch->logits[n_negative * SK_GROUP + i];
        update_row(model, group->words[i], states + block->words[group->begin + i],
                   group->sums[i], scale, scale * scale * squares[i], block->rate, errors[i],
                   scratch->discard, width);
    }
}

/* Updates the context vectors whose windows this group has completed. */
SK_INLINE void update_contexts(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                               const position_group *group,
                               const sk_bernoulli_scratch *scratch, int width) {
    const int window = model->window;
    const int begin = group->begin > window ? group->begin - window : 0;
    const int end = group->end == block->n_words ? group->end : group->end - window;
    find_errors(scratch->rows, begin - window, end + window, model, scratch, width);
    window_sums(scratch->gradients, scratch->rows, block, begin, end, window, width);
    for (int i = begin; i < end; i += 4) {
        float *gradients[4], squares[4];
        for (int j = 0; j < 4; j++) gradients[j] = scratch->gradients + (i - begin + j) * width;
        dot_four(squares, gradients, gradients, width);
        for (int j = 0; j < 4 && i + j < end; j++) {
            const int64_t word = block->words[i + j];
            update_row(model, model->context_vectors + word * width,
                       model->context_states + word, gradients[j], 1, squares[j], block->rate,
                       NULL, scratch->discard, width);
        }
    }
}

SK_INLINE void update_negatives(const sk_bernoulli_model *model,
                                const sk_bernoulli_block *block, float *const *sums,
                                const sk_bernoulli_scratch *scratch, int width) {
    sk_row_state *states = model->word_states + block->slice_row;
    float *gradients[4], squares[4];
    for (int j = 0; j < 4; j++) gradients[j] = scratch->gradients + j * width;
    for (int k = 0; k < model->n_negative; k += 4) {
        const int n_rows = model->n_negative - k < 4 ? model->n_negative - k : 4;
        for (int j = 0; j < n_rows; j++) {
            const int64_t next = block->slice_row + block->next_negatives[k + j];
            prefetch_row(model->word_vectors + next * width, width);
            sk_prefetch_to_write(model->word_states + next);
        }
        multiply_gradients(gradients, sums, block->end - block->begin,
                           scratch->negative_slopes + k * SK_BLOCK, width);
        dot_four(squares, gradients, gradients, width);
        for (int j = 0; j < n_rows; j++)
            update_row(model, scratch->negative_rows[k + j], states + block->negatives[k + j],
                       gradients[j], 1, squares[j], block->rate, NULL, scratch->discard, width);
    }
}

SK_INLINE double step_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                            const sk_bernoulli_scratch *scratch, int width) {
    const int window = model->window, n = block->end - block->begin;
    float *vectors = model->word_vectors + block->slice_row * width, *sums[SK_BLOCK];
    loss_sum loss = loss_start();

    for (int i = 0; i < SK_BLOCK; i++)
        sums[i] = i < n ? scratch->sums + i * width : scratch->zeros;
    for (int k = 0; k < model->n_negative; k++) {
        const float offset = model->word_states[block->slice_row + block->negatives[k]].offset;
        scratch->negative_rows[k] = vectors + (int64_t)block->negatives[k] * width;
        for (int i = 0; i < SK_GROUP; i++) scratch->offsets[k * SK_GROUP + i] = offset;
    }
    for (int done = 0; done < n; done += SK_GROUP) {
        const int begin = block->begin + done;
        const int end = begin + SK_GROUP < block->end ? begin + SK_GROUP : block->end;
        position_group group = {begin, end, sums + done, {0}, scratch->negative_slopes + done};
        for (int i = 0; i < SK_GROUP; i++)
            group.words[i] = begin + i < end ? vectors + (int64_t)block->words[begin + i] * width
                                             : scratch->zeros;
        for (int i = begin - window; i < end + window; i++)
            if (i >= 0 && i < block->n_words)
                scratch->rows[i - begin + window] =
                    model->context_vectors + (int64_t)block->words[i] * width;
        window_sums(sums[done], scratch->rows, block, begin, end, window, width);
        predict(model, block, &group, scratch, &loss, width);
        if (block->rate > 0) {
            update_words(model, block, &group, scratch, width);
            update_contexts(model, block, &group, scratch, width);
        }
    }
    if (block->rate > 0) update_negatives(model, block, sums, scratch, width);
    return loss_total(&loss);
}

static double bernoulli_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                              const sk_bernoulli_scratch *scratch) {
    if (model->width == DEFAULT_WIDTH) return step_block(model, block, scratch, DEFAULT_WIDTH);
    return step_block(model, block, scratch, model->width);
}

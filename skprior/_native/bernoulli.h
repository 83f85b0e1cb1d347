/* One step of the Bernoulli embedding on a block of positions.
 *
 * The positions share their negatives, which turns the work into three small matrix
 * products. All gradients are taken before any vector of the block moves.
 *
 * A position's error is the gradient of its context sum. It waits in a ring until its
 * neighbours have theirs, so that each token updates its context vector just once. */

#include "bernoulli_products.h"
#include "bernoulli_rows.h"

/* Fills the places past a short block's end: it gives no loss and no gradient. */
#define NO_LOGIT -1e30f

typedef struct {
    const sk_bernoulli_model *model;
    const sk_bernoulli_block *block;
    sk_bernoulli_scratch scratch;
    const sk_row *words; /* from the block's first position */
    int n;
    float word_slopes[SK_BLOCK]; /* the true words' logits, and later the slopes at them */
    float squares[SK_BLOCK];     /* of the context sums, and later of the words' gradients */
} block_step;

SK_INLINE void prefetch_each(const sk_row *rows, int n, int width) {
    for (int i = 0; i < n; i++) {
        for (int d = 0; d < width; d += 16) sk_prefetch(rows[i].vector + d);
        if (LANES < 8 && width % 16) sk_prefetch(rows[i].vector + width - 1);
        sk_prefetch(rows[i].state);
    }
}

/* The next block's rows are fetched a few at a time between tiles, since a burst of
 * requests would stall, and only as far as the second-level cache, since they would push
 * this block out of the first. */
SK_APART void prefetch_rows(const sk_row *rows, int n, int width) {
    WITH_WIDTH(width, prefetch_each(rows, n, WIDTH));
}

SK_INLINE void prefetch_four(const block_step *step, const sk_row *stream, int begin) {
    if (begin + 4 <= step->block->n_words) prefetch_rows(stream + begin, 4, step->model->width);
}

SK_INLINE void find_logits(block_step *step) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const sk_bernoulli_scratch *scratch = &step->scratch;
    const window_span span = {block, block->contexts + block->begin, block->begin, block->end,
                              model->window};

    window_sums_and_products(scratch->sums, step->squares, step->words, step->word_slopes, &span,
                             model->width);
    for (int i = 0; i < step->n; i += 4) {
        prefetch_four(step, block->words, block->end + i);
        multiply_logits(scratch->slopes + i, scratch->sums + i * model->width, block->negatives,
                        model->n_negative, model->width);
    }
}

/* Turns the logits into the loss's slopes at them, and returns the loss. */
SK_APART double find_slopes(block_step *step) {
    const sk_row *negatives = step->block->negatives;
    const int n = step->n, n_negative = step->model->n_negative;
    float offsets[SK_BLOCK], *slopes = step->scratch.slopes;
    loss_sum loss = loss_start();

    for (int i = 0; i < n; i++) {
        const sk_row_state *state = step->words[i].state;
        offsets[i] = state->offset;
        if (state->prior) prefetch_prior(step->model, state->prior);
    }
    for (int i = n; i < SK_BLOCK; i++) {
        offsets[i] = -NO_LOGIT;
        for (int k = 0; k < n_negative; k++) slopes[k * SK_BLOCK + i] = NO_LOGIT;
    }
    for (int k = 0; k < n_negative; k++, slopes += SK_BLOCK) {
        const sk_row_state *state = negatives[k].state;
        const vec offset = v_set(state->offset);
        if (state->prior) prefetch_prior(step->model, state->prior);
        for (int i = 0; i < SK_BLOCK; i += LANES)
            v_store(slopes + i, v_logistic(v_add(v_load(slopes + i), offset), &loss));
    }
    for (int i = 0; i < SK_BLOCK; i += LANES) {
        const vec logit = v_add(v_load(step->word_slopes + i), v_load(offsets + i));
        const vec miss = v_logistic(v_sub(v_set(0), logit), &loss);
        v_store(step->word_slopes + i, v_sub(v_set(0), miss));
        v_store(step->squares + i, v_mul(v_mul(miss, miss), v_load(step->squares + i)));
    }
    return loss_total(&loss);
}

/* Gives the ring's rows in order, as an array in which 0 is the block's first position. */
SK_INLINE const sk_row *unroll_ring(const block_step *step) {
    const int n_slots = (int)sk_error_slots(step->model);
    const int oldest = (step->block->begin + SK_BLOCK) % n_slots;
    const size_t width = step->model->width;
    sk_row *rows = step->scratch.error_rows;
    float *ring = step->scratch.errors;
    for (int slot = oldest; slot < n_slots; slot++) rows++->vector = ring + slot * width;
    for (int slot = 0; slot < oldest; slot++) rows++->vector = ring + slot * width;
    return rows - SK_BLOCK;
}

SK_INLINE void find_errors(const block_step *step, const sk_row *errors) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const float *slopes = step->scratch.slopes;

    for (int i = 0; i < step->n; i += 4) {
        const sk_row *words = step->words + i;
        sk_row last_words[4];
        if (i + 4 > step->n) {
            for (int j = 0; j < 4; j++) last_words[j] = step->words[at_most(i + j, step->n - 1)];
            words = last_words;
        }
        prefetch_four(step, block->contexts, block->end + model->window + i);
        multiply_errors(errors + i, words, step->word_slopes + i, block->negatives, slopes + i,
                        model->n_negative, model->width);
    }
}

SK_INLINE void find_negative_gradients(const block_step *step) {
    const sk_bernoulli_scratch *scratch = &step->scratch;
    const int n_negative = step->model->n_negative;
    const ptrdiff_t width = step->model->width;

    for (int k = 0, n_rows; k < n_negative; k += n_rows) {
        n_rows = tile_size(n_negative - k, 4);
        prefetch_rows(step->block->next_negatives + k, n_rows, (int)width);
        multiply_gradients(scratch->negatives + k * width, n_rows, scratch->sums,
                           scratch->slopes + k * SK_BLOCK, step->n, (int)width);
    }
}

SK_INLINE void update_words(const block_step *step) {
    const row_updates updates = {step->words, step->n, step->scratch.sums, step->word_slopes,
                                 step->squares};
    update_rows(step->model, &updates, step->block->rate, step->scratch.is_named);
}

SK_INLINE void update_negatives(const block_step *step) {
    const sk_bernoulli_model *model = step->model;
    const ptrdiff_t width = model->width;
    float squares[SK_BLOCK] = {0};

    for (int first = 0; first < model->n_negative; first += SK_BLOCK) {
        const int n = at_most(SK_BLOCK, model->n_negative - first);
        float *gradients = step->scratch.negatives + first * width;
        for (int k = 0; k < n; k += 4) {
            float *rows[4];
            for (int j = 0; j < 4; j++) rows[j] = gradients + (k + j) * width;
            dot_four(squares + k, rows, rows, model->width);
        }
        const row_updates updates = {step->block->negatives + first, n, gradients, NULL, squares};
        update_rows(model, &updates, step->block->rate, step->scratch.is_named);
    }
}

/* Updates the context vectors whose windows this block has completed. */
SK_INLINE void update_contexts(const block_step *step, const sk_row *errors) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const int window = model->window, first = block->begin - at_most(block->begin, window);
    const int stop = block->end == block->n_words ? block->end : block->end - window;
    float squares[SK_BLOCK], *gradients = step->scratch.sums;

    for (int begin = first; begin < stop; begin += SK_BLOCK) {
        const int n = at_most(SK_BLOCK, stop - begin);
        const window_span span = {block, errors + (begin - block->begin), begin, begin + n, window};
        window_sums(gradients, squares, &span, model->width);
        const row_updates updates = {block->contexts + begin, n, gradients, NULL, squares};
        update_rows(model, &updates, block->rate, step->scratch.is_named);
    }
}

static double bernoulli_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                              void *scratch) {
    block_step step;
    step.model = model;
    step.block = block;
    step.scratch = sk_divide_scratch(model, scratch);
    step.words = block->words + block->begin;
    step.n = block->end - block->begin;
    for (int k = 0; k < model->n_named; k++) step.scratch.is_named[model->n_free + k] = -1;

    const sk_row *errors = unroll_ring(&step);
    find_logits(&step);
    const double loss = find_slopes(&step);
    find_negative_gradients(&step);
    find_errors(&step, errors);
    update_words(&step);
    update_negatives(&step);
    update_contexts(&step, errors);
    return loss;
}

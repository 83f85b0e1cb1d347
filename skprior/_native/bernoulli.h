/* One step of the Bernoulli embedding on a block of positions.
 *
 * The positions share their negatives, which turns the work into three small
 * matrix products. They go through in groups, small enough for their rows to stay in
 * the first-level cache; the negatives are updated once, at the end of the block.
 * A position's error (the gradient of its context sum) waits in a ring until its
 * neighbours have theirs, so each token updates its context vector just once. */

#include "bernoulli_products.h"
#include "bernoulli_rows.h"
#ifndef PF
#define PF 1
#endif

typedef struct {
    const sk_bernoulli_model *model;
    const sk_bernoulli_block *block;
    sk_bernoulli_scratch scratch;
    int n_bundles;
} block_step;

typedef struct {
    int begin, n;
    float *sums, *slopes; /* the group's part of the block's */
    float word_slopes[SK_GROUP], squares[SK_GROUP];
} position_group;

SK_INLINE int at_most(int a, int b) { return a < b ? a : b; }

SK_INLINE void prefetch_each(const sk_row *rows, int n, int width) {
    for (int i = 0; i < n; i++) {
        prefetch_row(rows[i].vector, width);
        sk_prefetch_to_write(rows[i].state);
    }
}

SK_APART void prefetch_rows(const sk_row *rows, int n, int width) {
    WITH_WIDTH(width, prefetch_each(rows, n, WIDTH));
}

SK_INLINE void prefetch_four(const block_step *step, const sk_row *stream, int begin) {
    if (begin + 4 <= step->block->n_words) prefetch_rows(stream + begin, 4, step->model->width);
}

/* Turns the group's logits into the loss's slopes at them. */
SK_APART void find_slopes(const block_step *step, position_group *group, loss_sum *total) {
    const sk_bernoulli_model *model = step->model;
    const sk_row *words = step->block->words + group->begin, *negatives = step->block->negatives;
    const int n = group->n, n_negative = model->n_negative;
    float offsets[SK_GROUP];
    loss_sum loss = *total;

    for (int i = 0; i < n; i++) {
        const sk_row_state *state = words[i].state;
        offsets[i] = state->offset;
        if (state->prior) {
            const float *named = model->named + (int64_t)state->prior * 4 * model->n_named;
            sk_prefetch(named);
            sk_prefetch(named + 4 * model->n_named);
            sk_prefetch(model->free_precision + state->prior);
        }
    }
    for (int i = n; i % LANES; i++) {
        offsets[i] = -SK_NO_LOGIT;
        for (int k = 0; k < n_negative; k++) group->slopes[k * SK_BLOCK + i] = SK_NO_LOGIT;
    }
    for (int k = 0; k < n_negative; k++) {
        const vec offset = v_set(negatives[k].state->offset);
        float *row = group->slopes + k * SK_BLOCK;
        for (int i = 0; i < n; i += LANES)
            v_store(row + i, v_logistic(v_add(v_load(row + i), offset), &loss));
    }
    for (int i = 0; i < n; i += LANES) {
        const vec logit = v_add(v_load(group->word_slopes + i), v_load(offsets + i));
        const vec miss = v_logistic(v_sub(v_set(0), logit), &loss);
        v_store(group->word_slopes + i, v_sub(v_set(0), miss));
        v_store(group->squares + i, v_mul(v_mul(miss, miss), v_load(group->squares + i)));
    }
    *total = loss;
}

SK_INLINE void predict(const block_step *step, position_group *group, loss_sum *loss) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const int window = model->window, width = model->width;
    const int begin = group->begin, end = begin + group->n;
    const window_span span = {block, block->contexts + begin, begin, end, window};

    window_sums_and_products(group->sums, group->squares, block->words + begin, group->word_slopes,
                             &span, width);
    for (int i = 0; i < group->n; i += 4) {
        if (PF == 1) prefetch_four(step, block->words, end + i);
        multiply_logits(group->slopes + i, group->sums + i * width, step->scratch.packed,
                        step->n_bundles, model->n_free + model->n_named, width);
    }
    find_slopes(step, group, loss);
}

/* Points rows[0], rows[1], ... at the ring's rows for n positions from `begin`. */
SK_INLINE void find_errors(sk_row *rows, int begin, int n, const block_step *step) {
    const int n_slots = SK_GROUP + 2 * step->model->window + 4;
    const size_t width = step->model->width;
    float *ring = step->scratch.errors, *row = ring + (begin + n_slots) % n_slots * width;
    for (int i = 0; i < n; i++) {
        rows[i].vector = row;
        row = row + width < ring + n_slots * width ? row + width : ring;
    }
}

SK_INLINE void update_words(const block_step *step, const position_group *group) {
    const sk_bernoulli_model *model = step->model;
    const sk_row *words = step->block->words + group->begin;
    sk_row errors[SK_GROUP], last_words[4];

    find_errors(errors, group->begin, SK_GROUP, step);
    for (int i = 0; i < group->n; i += 4) {
        if (PF == 1) prefetch_four(step, step->block->contexts, group->begin + group->n + model->window + i);
        const int is_whole = i + 4 <= group->n;
        if (!is_whole)
            for (int j = 0; j < 4; j++) last_words[j] = words[at_most(i + j, group->n - 1)];
        multiply_errors(errors + i, is_whole ? words + i : last_words, group->word_slopes + i,
                        step->scratch.negative_rows, group->slopes + i, model->n_negative,
                        model->width);
    }
    const row_updates updates = {words, group->n, group->sums, group->word_slopes, group->squares};
    update_rows(model, &updates, step->block->rate, step->scratch.is_named);
}

/* Updates the context vectors whose windows this group has completed. */
SK_INLINE void update_contexts(const block_step *step, const position_group *group) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const int window = model->window, done = group->begin + group->n;
    const int stop = done == block->n_words ? done : done - window;
    sk_row *errors = step->scratch.error_rows;
    float squares[SK_GROUP];

    for (int begin = group->begin - at_most(group->begin, window); begin < stop; begin += SK_GROUP) {
        const int n = at_most(SK_GROUP, stop - begin);
        find_errors(errors, begin - window, n + 2 * window, step);
        const window_span span = {block, errors + window, begin, begin + n, window};
        window_sums(step->scratch.gradients, squares, &span, model->width);
        const row_updates updates = {block->contexts + begin, n, step->scratch.gradients, NULL, squares};
        update_rows(model, &updates, block->rate, step->scratch.is_named);
    }
}

SK_INLINE void update_negatives(const block_step *step) {
    const sk_bernoulli_model *model = step->model;
    const sk_bernoulli_block *block = step->block;
    const int width = model->width;
    float *gradients = step->scratch.gradients, squares[SK_GROUP] = {0};

    for (int first = 0; first < model->n_negative; first += SK_GROUP) {
        const int n = at_most(SK_GROUP, model->n_negative - first);
        for (int k = 0, n_rows; k < n; k += n_rows) {
            n_rows = tile_size(n - k, 4);
            if (PF) prefetch_rows(block->next_negatives + first + k, n_rows, width);
            multiply_gradients(gradients + k * width, n_rows, step->scratch.sums,
                               step->scratch.slopes + (first + k) * SK_BLOCK,
                               block->end - block->begin, width);
        }
        for (int k = 0; k < n; k += 4) {
            float *rows[4];
            for (int j = 0; j < 4; j++) rows[j] = gradients + (k + j) * width;
            dot_four(squares + k, rows, rows, width);
        }
        const row_updates updates = {block->negatives + first, n, gradients, NULL, squares};
        update_rows(model, &updates, block->rate, step->scratch.is_named);
    }
}

static double bernoulli_block(const sk_bernoulli_model *model, const sk_bernoulli_block *block,
                              void *scratch) {
    const int width = model->width, n_negative = model->n_negative;
    const block_step step = {model, block, sk_divide_scratch(model, scratch),
                             (n_negative + QUADS - 1) / QUADS};
    loss_sum loss = loss_start();

    for (int k = 0; k < model->n_named; k++) step.scratch.is_named[model->n_free + k] = -1;
    for (int k = 0; k < step.n_bundles * QUADS; k++)
        step.scratch.negative_rows[k] = block->negatives[k < n_negative ? k : 0].vector;
    pack_rows(step.scratch.packed, step.scratch.negative_rows, step.n_bundles, width);
    for (int done = 0; block->begin + done < block->end; done += SK_GROUP) {
        position_group group;
        group.begin = block->begin + done;
        group.n = at_most(SK_GROUP, block->end - group.begin);
        group.sums = step.scratch.sums + done * width;
        group.slopes = step.scratch.slopes + done;
        predict(&step, &group, &loss);
        if (block->rate > 0) {
            update_words(&step, &group);
            update_contexts(&step, &group);
        }
    }
    if (block->rate > 0) update_negatives(&step);
    return loss_total(&loss);
}

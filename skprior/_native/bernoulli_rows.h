/* The Bernoulli step's work on whole rows: window sums and updates. */

/* Runs `call` with WIDTH equal to width. For the common widths it is a constant, which
 * unrolls the loops along a row. With short vectors those loops are long anyway. */
#define WITH_WIDTH(width, call)                                                        \
    do {                                                                               \
        if ((width) == DEFAULT_WIDTH) { const int WIDTH = DEFAULT_WIDTH; call; }       \
        else if (LANES > 4 && (width) == 32) { const int WIDTH = 32; call; }           \
        else if (LANES > 4 && (width) == 48) { const int WIDTH = 48; call; }           \
        else if (LANES > 4 && (width) == 64) { const int WIDTH = 64; call; }           \
        else { const int WIDTH = (width); call; }                                      \
    } while (0)

/* A dot product for each position of a block, with its lanes not yet added up. */
typedef struct {
    vec of[SK_BLOCK];
} lane_sums;

SK_INLINE void add_lanes(float *out, const lane_sums *sums) {
    for (int i = 0; i < SK_BLOCK; i += 4)
        v_store_sums(out + i, sums->of[i], sums->of[i + 1], sums->of[i + 2], sums->of[i + 3]);
}

/* Positions begin to end of a block's stream. rows[0] belongs to begin. */
typedef struct {
    const sk_bernoulli_block *block;
    const sk_row *rows;
    int begin, end, window;
} window_span;

/* A whole row of the default width, where the registers hold one. */
enum { WIDEST_STRIP = LANES == 16 ? 7 : 13 };

/* window_sums for n_vectors vectors from column d. A running sum, held in registers,
 * gains the row that enters the window and loses the one that leaves. */
SK_INLINE void window_strip(float *out, lane_sums *squares, const sk_row *partners,
                            lane_sums *products, window_span span, int width, int d,
                            const int n_vectors) {
    const int window = span.window, n = span.end - span.begin;
    const sk_row *rows = span.rows;
    vec running[WIDEST_STRIP];
    for (int i = 0; i < n;) {
        const int first = span.block->first[span.begin + i] - span.begin;
        const int stop = span.block->stop[span.begin + i] - span.begin;
        UNROLL for (int v = 0; v < n_vectors; v++) running[v] = v_set(0);
        for (int j = i - window > first ? i - window : first; j < i + window && j < stop; j++)
            UNROLL for (int v = 0; v < n_vectors; v++)
                running[v] = v_add(running[v], v_load(rows[j].vector + d + v * LANES));
        for (const int last = stop < n ? stop : n; i < last; i++, out += width) {
            if (i + window < stop)
                UNROLL for (int v = 0; v < n_vectors; v++)
                    running[v] = v_add(running[v], v_load(rows[i + window].vector + d + v * LANES));
            const float *centre = rows[i].vector + d;
            const float *partner = products ? partners[i].vector + d : NULL;
            vec square = d ? squares->of[i] : v_set(0);
            vec product = d && products ? products->of[i] : v_set(0);
            UNROLL for (int v = 0; v < n_vectors; v++) {
                const vec sum = v_sub(running[v], v_load(centre + v * LANES));
                v_store(out + d + v * LANES, sum);
                square = v_fma(sum, sum, square);
                if (products) product = v_fma(sum, v_load(partner + v * LANES), product);
            }
            squares->of[i] = square;
            if (products) products->of[i] = product;
            if (i - window >= first)
                UNROLL for (int v = 0; v < n_vectors; v++)
                    running[v] = v_sub(running[v], v_load(rows[i - window].vector + d + v * LANES));
        }
    }
}

/* Covers the row in as few strips as it can, since each walks all the positions. */
SK_INLINE void window_strips(float *out, lane_sums *squares, const sk_row *partners,
                             lane_sums *products, window_span span, int width) {
    int d = 0;
#define STRIP(n) window_strip(out, squares, partners, products, span, width, d, n), d += (n) * LANES
    while (d + WIDEST_STRIP * LANES <= width) STRIP(WIDEST_STRIP);
    if (LANES == 8 && d + 8 * LANES == width) STRIP(8);
    if (LANES == 8 && d + 6 * LANES == width) STRIP(6);
    while (d + 4 * LANES <= width) STRIP(4);
    if (d + 3 * LANES == width) STRIP(3);
    if (d + 2 * LANES == width) STRIP(2);
    if (d < width) STRIP(1);
#undef STRIP
}

/* Row i of `out` = the sum of the rows within the window of position begin + i, itself
 * left out. Also gives each sum's squared length. */
SK_APART void window_sums(float *out, float *squares, const window_span *span, int width) {
    lane_sums square_lanes;
    for (int i = span->end - span->begin; i < SK_BLOCK; i++) square_lanes.of[i] = v_set(0);
    WITH_WIDTH(width, window_strips(out, &square_lanes, NULL, NULL, *span, WIDTH));
    add_lanes(squares, &square_lanes);
}

/* The same, and each sum's dot product with its row of `partners`. */
SK_APART void window_sums_and_products(float *out, float *squares, const sk_row *partners,
                                       float *products, const window_span *span, int width) {
    lane_sums square_lanes, product_lanes;
    for (int i = span->end - span->begin; i < SK_BLOCK; i++)
        square_lanes.of[i] = product_lanes.of[i] = v_set(0);
    WITH_WIDTH(width, window_strips(out, &square_lanes, partners, &product_lanes, *span, WIDTH));
    add_lanes(squares, &square_lanes);
    add_lanes(products, &product_lanes);
}

/* At most SK_BLOCK updates. Row i has the gradient scales[i] * directions[i], whose
 * squared length is squares[i]. Without scales they are 1. */
typedef struct {
    const sk_row *rows;
    int n;
    const float *directions, *scales, *squares;
} row_updates;

/* An update makes a free coordinate x into keep * x + step * direction. A named one has
 * its own precision, and so needs the terms that these two come from. */
typedef struct {
    float keep[SK_BLOCK], step[SK_BLOCK];
    float stiffness[SK_BLOCK], weight[SK_BLOCK], push[SK_BLOCK];
    int32_t prior[SK_BLOCK];
} step_sizes;

/* `stiffness` is the root of AdaGrad's sum, `weight` the rate times the row's share of
 * its prior, and `push` the rate times the gradient's scale, negated.
 * Also adds the gradients to AdaGrad's sums. */
SK_INLINE void find_step_sizes(step_sizes *sizes, const sk_bernoulli_model *model,
                               row_updates updates, float rate) {
    float earlier[SK_BLOCK], share[SK_BLOCK], precision[SK_BLOCK];
    for (int i = 0; i < updates.n; i++) {
        sk_row_state *state = updates.rows[i].state;
        earlier[i] = state->squares;
        state->squares += updates.squares[i];
        share[i] = state->share;
        precision[i] = model->free_precision[state->prior];
        sizes->prior[i] = state->prior;
    }
    for (int i = updates.n; i % LANES; i++) earlier[i] = share[i] = precision[i] = 1;
    for (int i = 0; i < updates.n; i += LANES) {
        /* Counting a gradient in its own step size would damp the large ones and shift
         * the optimum by a few percent. It counts only where it would overshoot. */
        const vec stiffness = v_sqrt(v_max(v_load(earlier + i), v_load(updates.squares + i)));
        const vec weight = v_mul(v_set(rate), v_load(share + i));
        const vec pull = v_mul(weight, v_load(precision + i));
        const vec inverse = v_div(v_set(1), v_add(stiffness, pull));
        const vec push = v_mul(v_set(-rate), updates.scales ? v_load(updates.scales + i) : v_set(1));
        v_store(sizes->keep + i, v_sub(v_set(1), v_mul(pull, inverse)));
        v_store(sizes->step + i, v_mul(push, inverse));
        v_store(sizes->stiffness + i, stiffness);
        v_store(sizes->weight + i, weight);
        v_store(sizes->push + i, push);
    }
}

/* Where a prior's table would have the precision of column d. Only the named columns
 * have one: a vector loaded here holds, in its other lanes, whatever lies beside them. */
SK_INLINE const float *find_precision(const sk_bernoulli_model *model, ptrdiff_t prior,
                                      ptrdiff_t d) {
    return model->named + (prior * 4 * model->n_named + d - model->n_free);
}

SK_INLINE void prefetch_prior(const sk_bernoulli_model *model, ptrdiff_t prior) {
    const float *table = find_precision(model, prior, model->n_free & -LANES);
    sk_prefetch(table);
    sk_prefetch(table + LANES - 1);
    sk_prefetch(table + LANES - 1 + 3 * model->n_named);
    sk_prefetch(model->free_precision + prior);
}

/* Gives update i's result for the vector at column d, were all its lanes named. */
SK_INLINE vec step_named(const sk_bernoulli_model *model, const step_sizes *sizes, int i,
                         ptrdiff_t d, vec x, vec direction) {
    const ptrdiff_t n = model->n_named;
    const float *precision = find_precision(model, sizes->prior[i], d);
    const float *mean = precision + n, *low = mean + n, *high = low + n;
    const vec pull = v_mul(v_set(sizes->weight[i]), v_load(precision));
    const vec force = v_fma(pull, v_sub(v_load(mean), x), v_mul(v_set(sizes->push[i]), direction));
    x = v_add(x, v_div(force, v_add(v_set(sizes->stiffness[i]), pull)));
    return v_min(v_load(high), v_max(v_load(low), x));
}

/* Named coordinates lie in the vectors from column first_named on. */
SK_INLINE void take_steps(const sk_bernoulli_model *model, row_updates updates,
                          const step_sizes *sizes, const float *is_named, ptrdiff_t first_named,
                          ptrdiff_t width) {
    const float *direction = updates.directions;
    for (int i = 0; i < updates.n; i++, direction += width) {
        float *row = updates.rows[i].vector;
        const vec keep = v_set(sizes->keep[i]), step = v_set(sizes->step[i]);
        for (ptrdiff_t d = 0; d < first_named; d += LANES)
            v_store(row + d, v_fma(step, v_load(direction + d), v_mul(keep, v_load(row + d))));
        for (ptrdiff_t d = first_named; d < width; d += LANES) {
            const vec x = v_load(row + d), along = v_load(direction + d);
            vec moved = v_fma(step, along, v_mul(keep, x));
            if (sizes->prior[i])
                moved = v_if_negative(v_load(is_named + d),
                                      step_named(model, sizes, i, d, x, along), moved);
            v_store(row + d, moved);
        }
    }
}

/* For each row in turn, an AdaGrad step and then the proximal step of its prior. */
SK_APART void update_rows(const sk_bernoulli_model *model, const row_updates *updates, float rate,
                          const float *is_named) {
    step_sizes sizes;
    find_step_sizes(&sizes, model, *updates, rate);
    /* A local copy stays in registers, since no store to a row can change it. */
    const sk_bernoulli_model own = *model;
    if (own.n_free >= own.width - LANES)
        WITH_WIDTH(own.width, take_steps(&own, *updates, &sizes, is_named, WIDTH - LANES, WIDTH));
    else
        take_steps(&own, *updates, &sizes, is_named, own.n_free & -LANES, own.width);
}

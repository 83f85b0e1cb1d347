/* The Bernoulli step's three matrix products, in register tiles.
 * A tile holds the totals for up to four rows by TILE_VECTORS vectors. */

enum { QUADS = LANES / 4 };

SK_INLINE int at_most(int a, int b) { return a < b ? a : b; }

SK_INLINE int count_bundles(int n_rows) { return (n_rows + QUADS - 1) / QUADS; }

/* The size of the next tile, when `left` remain. The last two tiles share
 * evenly, since a narrow one has too few sums to hide the multiply-add's latency. */
SK_INLINE int tile_size(int left, int most) {
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* Runs `call` with the constant N equal to n, which is at most TILE_VECTORS. */
#define WITH_TILE_SIZE(n, call)                                                        \
    do {                                                                               \
        if (TILE_VECTORS >= 5 && (n) == 5) { enum { N = 5 }; call; }                   \
        else if (TILE_VECTORS >= 4 && (n) == 4) { enum { N = 4 }; call; }              \
        else if (TILE_VECTORS >= 3 && (n) == 3) { enum { N = 3 }; call; }              \
        else if ((n) == 2) { enum { N = 2 }; call; }                                   \
        else { enum { N = 1 }; call; }                                                 \
    } while (0)

/* Interleaves the rows in bundles of QUADS, so that a vector holds four columns of each
 * row of a bundle. A dot product then ends in a sum of four lanes instead of all, and
 * skips the padding. The result is ordered by columns, then by bundle. */
SK_APART void pack_rows(float *packed, const sk_row *rows, int n_rows, ptrdiff_t width) {
    const ptrdiff_t stride = count_bundles(n_rows) * LANES;
    for (int first = 0; first < n_rows; first += QUADS, packed += LANES) {
        const float *bundle[QUADS];
        UNROLL for (int q = 0; q < QUADS; q++)
            bundle[q] = rows[at_most(first + q, n_rows - 1)].vector;
        float *out = packed;
        for (ptrdiff_t d = 0; d < width; d += LANES) {
            vec x[QUADS];
            UNROLL for (int q = 0; q < QUADS; q++) x[q] = v_load(bundle[q] + d);
            v_transpose_quads(x);
            UNROLL for (int q = 0; q < QUADS; q++, out += stride) v_store(out, x[q]);
        }
    }
}

SK_INLINE void logit_tile(float *logits, const float *sums, const float *packed, int n_bundles,
                          int n_columns, ptrdiff_t width, const int n_vectors) {
    vec total[4][TILE_VECTORS];
    UNROLL for (int i = 0; i < 4; i++)
        UNROLL for (int v = 0; v < n_vectors; v++) total[i][v] = v_set(0);
    const float *end = sums + n_columns;
    do {
        vec negatives[TILE_VECTORS];
        UNROLL for (int v = 0; v < n_vectors; v++) negatives[v] = v_load(packed + v * LANES);
        UNROLL for (int i = 0; i < 4; i++) {
            const vec x = v_repeat_quad(sums + i * width);
            UNROLL for (int v = 0; v < n_vectors; v++)
                total[i][v] = v_fma(x, negatives[v], total[i][v]);
        }
        packed += n_bundles * LANES;
    } while ((sums += 4) < end);
    UNROLL for (int v = 0; v < n_vectors; v++)
        v_store_quads(logits + v * QUADS * SK_BLOCK, SK_BLOCK,
                      v_quad_sums(total[0][v], total[1][v], total[2][v], total[3][v]));
}

/* logits[k * SK_BLOCK + i] = packed row k . sums[i], for four i. */
SK_APART void multiply_logits(float *logits, const float *sums, const float *packed,
                              int n_bundles, int n_columns, int width) {
    for (int first = 0, n; first < n_bundles; first += n) {
        n = tile_size(n_bundles - first, TILE_VECTORS);
        WITH_TILE_SIZE(n, logit_tile(logits + first * QUADS * SK_BLOCK, sums, packed + first * LANES,
                                     n_bundles, n_columns, width, N));
    }
}

SK_INLINE void error_tile(const sk_row *errors, const sk_row *words, const float *word_slopes,
                          const sk_row *negatives, const float *slopes, int n_negative,
                          ptrdiff_t d, const int n_vectors) {
    vec total[4][TILE_VECTORS];
    UNROLL for (int i = 0; i < 4; i++)
        UNROLL for (int v = 0; v < n_vectors; v++)
            total[i][v] = v_mul(v_set(word_slopes[i]), v_load(words[i].vector + d + v * LANES));
    const sk_row *end = negatives + n_negative;
    do {
        vec x[TILE_VECTORS];
        UNROLL for (int v = 0; v < n_vectors; v++) x[v] = v_load(negatives->vector + d + v * LANES);
        UNROLL for (int i = 0; i < 4; i++) {
            const vec slope = v_set(slopes[i]);
            UNROLL for (int v = 0; v < n_vectors; v++) total[i][v] = v_fma(slope, x[v], total[i][v]);
        }
        slopes += SK_BLOCK;
    } while (++negatives < end);
    UNROLL for (int i = 0; i < 4; i++) {
        float *row = errors[i].vector + d;
        UNROLL for (int v = 0; v < n_vectors; v++) v_store(row + v * LANES, total[i][v]);
    }
}

/* errors[i] = word_slopes[i] * words[i] + the sum over k of
 * slopes[k * SK_BLOCK + i] * negatives[k], for four i. */
SK_APART void multiply_errors(const sk_row *errors, const sk_row *words, const float *word_slopes,
                              const sk_row *negatives, const float *slopes, int n_negative,
                              int width) {
    for (int d = 0, n; d < width; d += n * LANES) {
        n = tile_size((width - d) / LANES, TILE_VECTORS);
        WITH_TILE_SIZE(n, error_tile(errors, words, word_slopes, negatives, slopes, n_negative,
                                     d, N));
    }
}

SK_INLINE void gradient_tile(float *gradients, const float *sums, const float *slopes, int n_sums,
                             ptrdiff_t width, const int n_rows, const int n_vectors) {
    vec total[4][TILE_VECTORS];
    UNROLL for (int k = 0; k < n_rows; k++)
        UNROLL for (int v = 0; v < n_vectors; v++) total[k][v] = v_set(0);
    const float *end = slopes + n_sums;
    do {
        vec x[TILE_VECTORS];
        UNROLL for (int v = 0; v < n_vectors; v++) x[v] = v_load(sums + v * LANES);
        UNROLL for (int k = 0; k < n_rows; k++) {
            const vec slope = v_set(slopes[k * SK_BLOCK]);
            UNROLL for (int v = 0; v < n_vectors; v++) total[k][v] = v_fma(slope, x[v], total[k][v]);
        }
        sums += width;
    } while (++slopes < end);
    UNROLL for (int k = 0; k < n_rows; k++)
        UNROLL for (int v = 0; v < n_vectors; v++)
            v_store(gradients + k * width + v * LANES, total[k][v]);
}

/* gradients[k] = the sum over i of slopes[k * SK_BLOCK + i] * sums[i], for up to four
 * k. It fills two rows even if asked for one. */
SK_APART void multiply_gradients(float *gradients, int n_rows, const float *sums,
                                 const float *slopes, int n_sums, int width) {
    for (int d = 0, n; d < width; d += n * LANES) {
        n = tile_size((width - d) / LANES, TILE_VECTORS);
        if (n_rows == 4)
            WITH_TILE_SIZE(n, gradient_tile(gradients + d, sums + d, slopes, n_sums, width, 4, N));
        else if (n_rows == 3)
            WITH_TILE_SIZE(n, gradient_tile(gradients + d, sums + d, slopes, n_sums, width, 3, N));
        else
            WITH_TILE_SIZE(n, gradient_tile(gradients + d, sums + d, slopes, n_sums, width, 2, N));
    }
}

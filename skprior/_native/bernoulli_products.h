/* The Bernoulli step's three matrix products, in register tiles.
 * A tile holds the totals for up to four rows by TILE_VECTORS vectors. */

SK_INLINE int at_most(int a, int b) { return a < b ? a : b; }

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

/* logits[k * SK_BLOCK + i] = negatives[k] . sums[i], for four i. */
SK_APART void multiply_logits(float *logits, float *sums, const sk_row *negatives, int n_negative,
                              int width) {
    float *const four[4] = {sums, sums + width, sums + 2 * width, sums + 3 * width};
    for (int k = 0, n; k < n_negative; k += n) {
        float *rows[3];
        n = tile_size(n_negative - k, 3);
        for (int j = 0; j < n; j++) rows[j] = negatives[k + j].vector;
        if (n == 3) dot_tile(logits + k * SK_BLOCK, SK_BLOCK, four, rows, 3, width);
        else if (n == 2) dot_tile(logits + k * SK_BLOCK, SK_BLOCK, four, rows, 2, width);
        else dot_tile(logits + k * SK_BLOCK, SK_BLOCK, four, rows, 1, width);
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

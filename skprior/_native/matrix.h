/* Small matrix products in register tiles, on rows reached through pointers.
 * `width` is the padded length of a row, a multiple of LANES. */

#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#elif defined(__GNUC__)
#define UNROLL _Pragma("GCC unroll 16")
#else
#define UNROLL
#endif

/* A constant width lets the compiler unroll rows of the default size. */
enum { DEFAULT_WIDTH = (100 + LANES - 1) / LANES * LANES };

/* 16 floats are a cache line; a row need not start on one. */
SK_INLINE void prefetch_row(const float *row, int width) {
    for (int d = 0; d < width; d += 16) sk_prefetch_to_write(row + d);
    sk_prefetch_to_write(row + width - 1);
}

/* out[j * out_stride + i] = a[i] . b[j], for four rows of a and one to three of b. */
SK_INLINE void dot_tile(float *out, int out_stride, float *const *a, float *const *b,
                        const int n_b, int width) {
    vec sum[3][4];
    UNROLL for (int j = 0; j < n_b; j++)
        UNROLL for (int i = 0; i < 4; i++) sum[j][i] = v_set(0);
    for (int d = 0; d < width; d += LANES) {
        vec column[3];
        UNROLL for (int j = 0; j < n_b; j++) column[j] = v_load(b[j] + d);
        UNROLL for (int i = 0; i < 4; i++) {
            vec x = v_load(a[i] + d);
            UNROLL for (int j = 0; j < n_b; j++) sum[j][i] = v_fma(x, column[j], sum[j][i]);
        }
    }
    UNROLL for (int j = 0; j < n_b; j++)
        v_store_sums(out + j * out_stride, sum[j][0], sum[j][1], sum[j][2], sum[j][3]);
}

/* out[i] = a[i] . b, with n a multiple of 4. */
SK_INLINE void dot_rows(float *out, float *const *a, int n, float *b, int width) {
    for (int i = 0; i < n; i += 4) dot_tile(out + i, 0, a + i, &b, 1, width);
}

/* out[i] = a[i] . b[i], for four i. */
SK_INLINE void dot_four(float *out, float *const *a, float *const *b, int width) {
    vec sum[4];
    UNROLL for (int i = 0; i < 4; i++) sum[i] = v_set(0);
    for (int d = 0; d < width; d += LANES)
        UNROLL for (int i = 0; i < 4; i++)
            sum[i] = v_fma(v_load(a[i] + d), v_load(b[i] + d), sum[i]);
    v_store_sums(out, sum[0], sum[1], sum[2], sum[3]);
}

static void add_weighted_rows(float *out, const float *matrix, int n_columns,
                              const int32_t *rows, const float *weights, int64_t n) {
    for (int64_t first = 0; first < n; first += 4) {
        const float *row[4];
        float weight[4];
        UNROLL for (int i = 0; i < 4; i++) {
            int present = first + i < n;
            row[i] = matrix + (int64_t)rows[present ? first + i : first] * n_columns;
            weight[i] = present ? weights[first + i] : 0;
        }
        int d = 0;
        for (; d + LANES <= n_columns; d += LANES) {
            vec sum = v_mul(v_set(weight[0]), v_load(row[0] + d));
            UNROLL for (int i = 1; i < 4; i++)
                sum = v_fma(v_set(weight[i]), v_load(row[i] + d), sum);
            v_store(out + d, v_add(v_load(out + d), sum));
        }
        for (; d < n_columns; d++)
            out[d] += weight[0] * row[0][d] + weight[1] * row[1][d] +
                      weight[2] * row[2][d] + weight[3] * row[3][d];
    }
}

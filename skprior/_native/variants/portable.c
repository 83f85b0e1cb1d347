/* Plain C, for any CPU. Compilers map these four-float loops to SIMD themselves.
 * This file also defines what each vector operation means. */
#include <math.h>
#include <string.h>

#include "kernels.h"

#define SK_VARIANT portable
#define LANES 4
#define TILE_VECTORS 2

typedef struct {
    float lane[LANES];
} vec;

#define LANEWISE(expression)                                                           \
    vec r;                                                                             \
    for (int i = 0; i < LANES; i++) r.lane[i] = (expression);                          \
    return r

SK_INLINE vec v_load(const float *p) { LANEWISE(p[i]); }
SK_INLINE void v_store(float *p, vec a) {
    for (int i = 0; i < LANES; i++) p[i] = a.lane[i];
}
SK_INLINE vec v_set(float x) { LANEWISE(x); }
SK_INLINE vec v_add(vec a, vec b) { LANEWISE(a.lane[i] + b.lane[i]); }
SK_INLINE vec v_sub(vec a, vec b) { LANEWISE(a.lane[i] - b.lane[i]); }
SK_INLINE vec v_mul(vec a, vec b) { LANEWISE(a.lane[i] * b.lane[i]); }
SK_INLINE vec v_div(vec a, vec b) { LANEWISE(a.lane[i] / b.lane[i]); }
SK_INLINE vec v_fma(vec a, vec b, vec c) { LANEWISE(a.lane[i] * b.lane[i] + c.lane[i]); }
/* In these two, a NaN in b comes through. */
SK_INLINE vec v_max(vec a, vec b) {
    LANEWISE(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]);
}
SK_INLINE vec v_min(vec a, vec b) {
    LANEWISE(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]);
}
SK_INLINE vec v_sqrt(vec a) { LANEWISE(sqrtf(a.lane[i])); }
SK_INLINE vec v_abs(vec a) { LANEWISE(fabsf(a.lane[i])); }
SK_INLINE vec v_if_negative(vec x, vec a, vec b) {
    LANEWISE(x.lane[i] < 0 ? a.lane[i] : b.lane[i]);
}
/* Moves the lowest nine bits of each float into its sign and exponent. */
SK_INLINE vec v_bits_to_exponent(vec a) {
    uint32_t bits[LANES];
    memcpy(bits, &a, sizeof bits);
    for (int i = 0; i < LANES; i++) bits[i] <<= 23;
    memcpy(&a, bits, sizeof bits);
    return a;
}
SK_INLINE float v_sum(vec a) { return (a.lane[0] + a.lane[2]) + (a.lane[1] + a.lane[3]); }
SK_INLINE void v_store_sums(float *p, vec a, vec b, vec c, vec d) {
    p[0] = v_sum(a), p[1] = v_sum(b), p[2] = v_sum(c), p[3] = v_sum(d);
}

/* A quad is four neighbouring lanes. Wider vectors have two or four; this has one. */

/* Gives in each quad the sums of that quad of a, b, c and d. */
SK_INLINE vec v_quad_sums(vec a, vec b, vec c, vec d) {
    vec r = {{v_sum(a), v_sum(b), v_sum(c), v_sum(d)}};
    return r;
}
/* Loads the same four floats into every quad. */
SK_INLINE vec v_repeat_quad(const float *p) { return v_load(p); }
/* Stores quad q at p + q * stride. */
SK_INLINE void v_store_quads(float *p, int stride, vec a) { (void)stride, v_store(p, a); }
/* Swaps quad q of a[r] with quad r of a[q], among as many vectors as each has quads. */
SK_INLINE void v_transpose_quads(vec *a) { (void)a; }

#include "table.h"

/* Plain C, for any CPU. This file also defines what each vector operation means. */
#include <math.h>
#include <string.h>

#include "kernels.h"

#define SK_VARIANT portable
#define LANES 4
#define TILE_VECTORS 2

#define LANEWISE(expression)                                                           \
    vec r = {0};                                                                       \
    for (int i = 0; i < LANES; i++) LANE(r, i) = (expression);                         \
    return r

#if defined(__GNUC__)
/* Given plain loops, these compilers often vectorise the wrong one. */
typedef float vec __attribute__((vector_size(16)));
#define LANE(a, i) (a)[i]
#define ARITHMETIC(a, operator, b) return a operator b
#else
typedef struct {
    float lane[LANES];
} vec;
#define LANE(a, i) (a).lane[i]
#define ARITHMETIC(a, operator, b) LANEWISE(LANE(a, i) operator LANE(b, i))
#endif

SK_INLINE vec v_load(const float *p) {
    vec r;
    memcpy(&r, p, sizeof r);
    return r;
}
SK_INLINE void v_store(float *p, vec a) { memcpy(p, &a, sizeof a); }
SK_INLINE vec v_set(float x) { LANEWISE(x); }
SK_INLINE vec v_add(vec a, vec b) { ARITHMETIC(a, +, b); }
SK_INLINE vec v_sub(vec a, vec b) { ARITHMETIC(a, -, b); }
SK_INLINE vec v_mul(vec a, vec b) { ARITHMETIC(a, *, b); }
SK_INLINE vec v_div(vec a, vec b) { ARITHMETIC(a, /, b); }
SK_INLINE vec v_fma(vec a, vec b, vec c) { return v_add(v_mul(a, b), c); }
/* In these two, a NaN in b comes through. */
SK_INLINE vec v_max(vec a, vec b) { LANEWISE(LANE(a, i) > LANE(b, i) ? LANE(a, i) : LANE(b, i)); }
SK_INLINE vec v_min(vec a, vec b) { LANEWISE(LANE(a, i) < LANE(b, i) ? LANE(a, i) : LANE(b, i)); }
SK_INLINE vec v_sqrt(vec a) { LANEWISE(sqrtf(LANE(a, i))); }
SK_INLINE vec v_abs(vec a) { LANEWISE(fabsf(LANE(a, i))); }
SK_INLINE vec v_if_negative(vec x, vec a, vec b) {
    LANEWISE(LANE(x, i) < 0 ? LANE(a, i) : LANE(b, i));
}
/* Moves the lowest nine bits of each float into its sign and exponent. */
SK_INLINE vec v_bits_to_exponent(vec a) {
    uint32_t bits[LANES];
    memcpy(bits, &a, sizeof bits);
    for (int i = 0; i < LANES; i++) bits[i] <<= 23;
    memcpy(&a, bits, sizeof bits);
    return a;
}
SK_INLINE float v_sum(vec a) { return (LANE(a, 0) + LANE(a, 2)) + (LANE(a, 1) + LANE(a, 3)); }
SK_INLINE void v_store_sums(float *p, vec a, vec b, vec c, vec d) {
    p[0] = v_sum(a), p[1] = v_sum(b), p[2] = v_sum(c), p[3] = v_sum(d);
}

#include "table.h"

/* Eight floats that are added and multiplied together, in plain C. Waiting for memory
 * takes most of the solver's time, so it has no variant for each instruction set. */
#ifndef SK_LANES_H
#define SK_LANES_H

#include <string.h>

#include "kernels.h"

#define SK_LANES 8

#if defined(__GNUC__)
/* Given plain loops, these compilers often vectorise the wrong one. */
typedef float sk_quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef struct {
    sk_quad low, high;
} lanes;
#define LANEWISE(a, operator, b) return (lanes){a.low operator b.low, a.high operator b.high}
SK_INLINE lanes lanes_load(const float *p) {
    return (lanes){*(const sk_quad *)p, *(const sk_quad *)(p + 4)};
}
SK_INLINE void lanes_store(float *p, lanes a) {
    *(sk_quad *)p = a.low, *(sk_quad *)(p + 4) = a.high;
}
SK_INLINE lanes lanes_set(float x) { return (lanes){{x, x, x, x}, {x, x, x, x}}; }
#else
typedef struct {
    float lane[SK_LANES];
} lanes;
#define LANEWISE(a, operator, b)                                                       \
    for (int i = 0; i < SK_LANES; i++) a.lane[i] = a.lane[i] operator b.lane[i];       \
    return a
SK_INLINE lanes lanes_load(const float *p) {
    lanes a;
    memcpy(&a, p, sizeof a);
    return a;
}
SK_INLINE void lanes_store(float *p, lanes a) { memcpy(p, &a, sizeof a); }
SK_INLINE lanes lanes_set(float x) {
    lanes a = {{x, x, x, x, x, x, x, x}};
    return a;
}
#endif

SK_INLINE lanes lanes_zero(void) { return lanes_set(0); }
SK_INLINE lanes lanes_add(lanes a, lanes b) { LANEWISE(a, +, b); }
SK_INLINE lanes lanes_multiply(lanes a, lanes b) { LANEWISE(a, *, b); }
SK_INLINE lanes lanes_scale(float x, lanes a) { return lanes_multiply(lanes_set(x), a); }

#endif

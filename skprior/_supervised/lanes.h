/* Four floats that are added and multiplied together, in plain C. Waiting for memory
 * takes most of the solver's time, so it has no variant for each instruction set. */
#ifndef SK_LANES_H
#define SK_LANES_H

#include <string.h>

#include "kernels.h"

#define SK_LANES 4

#if defined(__GNUC__)
/* Given plain loops, these compilers often vectorise the wrong one. */
typedef float lanes __attribute__((vector_size(16), aligned(4), may_alias));
#define LANEWISE(a, operator, b) return a operator b
SK_INLINE lanes lanes_load(const float *p) { return *(const lanes *)p; }
SK_INLINE void lanes_store(float *p, lanes a) { *(lanes *)p = a; }
SK_INLINE lanes lanes_set(float x) { return (lanes){x, x, x, x}; }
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
    lanes a = {{x, x, x, x}};
    return a;
}
#endif

SK_INLINE lanes lanes_zero(void) { return lanes_set(0); }
SK_INLINE lanes lanes_add(lanes a, lanes b) { LANEWISE(a, +, b); }
SK_INLINE lanes lanes_multiply(lanes a, lanes b) { LANEWISE(a, *, b); }
SK_INLINE lanes lanes_scale(float x, lanes a) { return lanes_multiply(lanes_set(x), a); }

#endif

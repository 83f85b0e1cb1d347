/* NEON, which every 64-bit Arm CPU has. portable.c says what each operation means. */
#include "kernels.h"

#ifdef SK_ARM
#include <arm_neon.h>
#include <math.h>
#include <string.h>

#define SK_VARIANT neon
#define LANES 4
#define TILE_VECTORS 4

typedef float32x4_t vec;

SK_INLINE vec v_load(const float *p) { return vld1q_f32(p); }
SK_INLINE void v_store(float *p, vec a) { vst1q_f32(p, a); }
SK_INLINE vec v_set(float x) { return vdupq_n_f32(x); }
SK_INLINE vec v_add(vec a, vec b) { return vaddq_f32(a, b); }
SK_INLINE vec v_sub(vec a, vec b) { return vsubq_f32(a, b); }
SK_INLINE vec v_mul(vec a, vec b) { return vmulq_f32(a, b); }
SK_INLINE vec v_div(vec a, vec b) { return vdivq_f32(a, b); }
SK_INLINE vec v_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
SK_INLINE vec v_max(vec a, vec b) { return vmaxq_f32(a, b); }
SK_INLINE vec v_min(vec a, vec b) { return vminq_f32(a, b); }
SK_INLINE vec v_sqrt(vec a) { return vsqrtq_f32(a); }
SK_INLINE vec v_abs(vec a) { return vabsq_f32(a); }
SK_INLINE vec v_if_negative(vec x, vec a, vec b) { return vbslq_f32(vcltzq_f32(x), a, b); }
SK_INLINE vec v_bits_to_exponent(vec a) {
    return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a), 23));
}
SK_INLINE float v_sum(vec a) { return vaddvq_f32(a); }
SK_INLINE void v_store_sums(float *p, vec a, vec b, vec c, vec d) {
    v_store(p, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
}

#include "table.h"
#endif

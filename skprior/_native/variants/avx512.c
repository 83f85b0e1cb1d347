/* AVX-512, foundation instructions only. portable.c says what each operation means. */
#include "kernels.h"

#ifdef SK_X86
#include <math.h>
#include <string.h>

#ifdef SK_EMULATE_AVX512
/* Lets the tests run this file on a CPU that lacks the instructions. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,fma"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,fma")
#endif
#endif

#define SK_VARIANT avx512
#define LANES 16
#define TILE_VECTORS 5

typedef __m512 vec;

SK_INLINE vec v_load(const float *p) { return _mm512_loadu_ps(p); }
SK_INLINE void v_store(float *p, vec a) { _mm512_storeu_ps(p, a); }
SK_INLINE vec v_set(float x) { return _mm512_set1_ps(x); }
SK_INLINE vec v_add(vec a, vec b) { return _mm512_add_ps(a, b); }
SK_INLINE vec v_sub(vec a, vec b) { return _mm512_sub_ps(a, b); }
SK_INLINE vec v_mul(vec a, vec b) { return _mm512_mul_ps(a, b); }
SK_INLINE vec v_div(vec a, vec b) { return _mm512_div_ps(a, b); }
SK_INLINE vec v_fma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
SK_INLINE vec v_max(vec a, vec b) { return _mm512_max_ps(a, b); }
SK_INLINE vec v_min(vec a, vec b) { return _mm512_min_ps(a, b); }
SK_INLINE vec v_sqrt(vec a) { return _mm512_sqrt_ps(a); }
SK_INLINE vec v_abs(vec a) { return _mm512_abs_ps(a); }
SK_INLINE vec v_if_negative(vec x, vec a, vec b) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(x, v_set(0), _CMP_LT_OQ), b, a);
}
SK_INLINE vec v_bits_to_exponent(vec a) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a), 23));
}
SK_INLINE __m128 add_quarters(vec a) {
    __m256 high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(a), 1));
    __m256 half = _mm256_add_ps(_mm512_castps512_ps256(a), high);
    return _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1));
}
SK_INLINE float v_sum(vec a) {
    __m128 x = add_quarters(a);
    x = _mm_add_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_add_ss(x, _mm_movehdup_ps(x)));
}
SK_INLINE vec sum_within_quads(vec a, vec b, vec c, vec d) {
    vec ab = v_add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
    vec cd = v_add(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
    vec low = _mm512_castpd_ps(_mm512_unpacklo_pd(_mm512_castps_pd(ab), _mm512_castps_pd(cd)));
    vec high = _mm512_castpd_ps(_mm512_unpackhi_pd(_mm512_castps_pd(ab), _mm512_castps_pd(cd)));
    return v_add(low, high);
}
SK_INLINE void v_store_sums(float *p, vec a, vec b, vec c, vec d) {
    _mm_storeu_ps(p, add_quarters(sum_within_quads(a, b, c, d)));
}

#include "table.h"

#if defined(__clang__) && !defined(SK_EMULATE_AVX512)
#pragma clang attribute pop
#endif
#endif

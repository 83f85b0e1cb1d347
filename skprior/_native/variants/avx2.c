/* AVX2 with FMA. portable.c says what each operation means. */
#include "kernels.h"

#ifdef SK_X86
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma")
#endif

#define SK_VARIANT avx2
#define LANES 8
#define TILE_VECTORS 3

typedef __m256 vec;

SK_INLINE vec v_load(const float *p) { return _mm256_loadu_ps(p); }
SK_INLINE void v_store(float *p, vec a) { _mm256_storeu_ps(p, a); }
SK_INLINE vec v_set(float x) { return _mm256_set1_ps(x); }
SK_INLINE vec v_add(vec a, vec b) { return _mm256_add_ps(a, b); }
SK_INLINE vec v_sub(vec a, vec b) { return _mm256_sub_ps(a, b); }
SK_INLINE vec v_mul(vec a, vec b) { return _mm256_mul_ps(a, b); }
SK_INLINE vec v_div(vec a, vec b) { return _mm256_div_ps(a, b); }
SK_INLINE vec v_fma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
SK_INLINE vec v_max(vec a, vec b) { return _mm256_max_ps(a, b); }
SK_INLINE vec v_min(vec a, vec b) { return _mm256_min_ps(a, b); }
SK_INLINE vec v_sqrt(vec a) { return _mm256_sqrt_ps(a); }
SK_INLINE vec v_abs(vec a) { return _mm256_andnot_ps(v_set(-0.0f), a); }
SK_INLINE vec v_if_negative(vec x, vec a, vec b) { return _mm256_blendv_ps(b, a, x); }
SK_INLINE vec v_bits_to_exponent(vec a) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23));
}
SK_INLINE __m128 add_halves(vec a) {
    return _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
}
SK_INLINE float v_sum(vec a) {
    __m128 x = add_halves(a);
    x = _mm_add_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_add_ss(x, _mm_movehdup_ps(x)));
}
SK_INLINE vec sum_within_quads(vec a, vec b, vec c, vec d) {
    vec ab = v_add(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    vec cd = v_add(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    return v_add(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
}
SK_INLINE void v_store_sums(float *p, vec a, vec b, vec c, vec d) {
    _mm_storeu_ps(p, add_halves(sum_within_quads(a, b, c, d)));
}

#include "table.h"

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif

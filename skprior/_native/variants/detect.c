/* Which variants the CPU and the operating system can run. */
#include "kernels.h"

extern const sk_kernels sk_portable, sk_avx2, sk_avx512, sk_neon;

#ifdef SK_X86
#ifdef _MSC_VER
#include <intrin.h>
static void read_cpuid(unsigned leaf, unsigned *r) { __cpuidex((int *)r, leaf, 0); }
static unsigned saved_registers(void) { return (unsigned)_xgetbv(0); }
#else
#include <cpuid.h>
static void read_cpuid(unsigned leaf, unsigned *r) {
    __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3]);
}
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int add_x86_kernels(const sk_kernels **found) {
    const unsigned fma = 1u << 12, osxsave = 1u << 27, avx = 1u << 28;
    const unsigned avx2 = 1u << 5, avx512f = 1u << 16, ymm = 0x06, zmm = 0xe6;
    unsigned r[4];
    read_cpuid(0, r);
    if (r[0] < 7) return 0;
    read_cpuid(1, r);
    if (!has_all(r[2], fma | osxsave | avx)) return 0;
    read_cpuid(7, r);
    if (!has_all(r[1], avx2) || !has_all(saved_registers(), ymm)) return 0;
    found[0] = &sk_avx2;
    if (!has_all(r[1], avx512f) || !has_all(saved_registers(), zmm)) return 1;
    found[1] = &sk_avx512;
    return 2;
}
#endif

int sk_supported_kernels(const sk_kernels **found) {
    int n = 0;
    found[n++] = &sk_portable;
#if defined(SK_EMULATE_AVX512)
    found[n++] = &sk_avx512;
#elif defined(SK_X86)
    n += add_x86_kernels(found + n);
#elif defined(SK_ARM)
    found[n++] = &sk_neon;
#endif
    return n;
}

/* The size of the intersection of two bitsets, and a portable prefetch. */
#ifndef SKPRIOR_PATTERNS_BITS_H
#define SKPRIOR_PATTERNS_BITS_H

#include <stddef.h>
#include <stdint.h>

typedef int64_t (*count_common_t)(const uint64_t *, const uint64_t *, ptrdiff_t);

static inline int64_t count_common_portable(const uint64_t *a, const uint64_t *b,
                                            ptrdiff_t n) {
    int64_t count = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        uint64_t x = a[i] & b[i];
        x -= (x >> 1) & 0x5555555555555555u;
        x = (x & 0x3333333333333333u) + ((x >> 2) & 0x3333333333333333u);
        x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu;
        count += (int64_t)((x * 0x0101010101010101u) >> 56);
    }
    return count;
}

#if defined(__GNUC__)

#define prefetch(address) __builtin_prefetch(address)

#if defined(__x86_64__)
#define HAS_POPCOUNT() __builtin_cpu_supports("popcnt")
__attribute__((target("popcnt")))
#else
#define HAS_POPCOUNT() 1
#endif
static inline int64_t count_common_hardware(const uint64_t *a, const uint64_t *b,
                                            ptrdiff_t n) {
    int64_t count = 0;
    ptrdiff_t i = 0;
    for (; i + 4 <= n; i += 4)
        count += __builtin_popcountll(a[i] & b[i])
               + __builtin_popcountll(a[i + 1] & b[i + 1])
               + __builtin_popcountll(a[i + 2] & b[i + 2])
               + __builtin_popcountll(a[i + 3] & b[i + 3]);
    for (; i < n; i++)
        count += __builtin_popcountll(a[i] & b[i]);
    return count;
}

#else

#define prefetch(address) ((void)0)
#define HAS_POPCOUNT() 0
#define count_common_hardware count_common_portable

#endif

static inline count_common_t choose_count_common(int portable) {
    return !portable && HAS_POPCOUNT() ? count_common_hardware : count_common_portable;
}

#endif

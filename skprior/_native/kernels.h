/* The table of block operations that each instruction set fills in. */
#ifndef SK_KERNELS_H
#define SK_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define SK_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define SK_ARM 1
#endif

#if defined(__GNUC__)
#define SK_INLINE static inline __attribute__((always_inline, unused))
/* For hot loops that need all registers to themselves. */
#define SK_APART static __attribute__((noinline))
#define sk_prefetch(address) __builtin_prefetch(address, 0, 2)
#else
#define SK_INLINE static __forceinline
#define SK_APART static __declspec(noinline)
#ifdef SK_X86
#include <xmmintrin.h>
#define sk_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
#else
#define sk_prefetch(address) ((void)(address))
#endif
#endif

/* For data that will be changed. Taking its cache line from other cores now spares a
 * second round trip at the store. x86 CPUs without the instruction ignore it. */
#if defined(__GNUC__) && defined(SK_X86)
#define sk_prefetch_to_write(address) __asm__("prefetchw %0" : : "m"(*(const char *)(address)))
#elif defined(__GNUC__)
#define sk_prefetch_to_write(address) __builtin_prefetch(address, 1, 2)
#else
#define sk_prefetch_to_write(address) ((void)(address))
#endif

#include "bernoulli_types.h"
#include "document_types.h"

typedef struct {
    const char *name;
    /* Floats in a vector. Padded rows are a multiple of this long. */
    int lanes;
    /* out += the sum of weights[i] * matrix[rows[i]], on rows without padding. */
    void (*add_weighted_rows)(float *out, const float *matrix, int n_columns,
                              const int32_t *rows, const float *weights, int64_t n);
    /* Trains on a block; returns its loss before the step. */
    double (*bernoulli_block)(const sk_bernoulli_model *model,
                              const sk_bernoulli_block *block, void *scratch);
    /* Runs the steps of a block; returns their loss. */
    double (*document_block)(const sk_document_block *block);
    void (*infer_document)(const sk_inference *problem);
} sk_kernels;

/* Fills `found` (room for 3) with the variants this CPU runs, slowest first. */
int sk_supported_kernels(const sk_kernels **found);

#endif

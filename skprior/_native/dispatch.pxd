from libc.stdint cimport int32_t, int64_t


cdef extern from "kernels.h" nogil:
    # Each model's own .pyx declares the fields of its structs.
    ctypedef struct sk_kernels:
        const char* name
        int lanes
        void (*add_weighted_rows)(
            float*, const float*, int, const int32_t*, const float*, int64_t
        ) noexcept nogil
        double (*bernoulli_block)(const void*, const void*, void*) noexcept nogil
        double (*document_block)(const void*) noexcept nogil
        void (*infer_document)(const void*) noexcept nogil

    int sk_supported_kernels(const sk_kernels** found)
    void sk_prefetch(const void* address)


cdef const sk_kernels* active_kernels() noexcept nogil

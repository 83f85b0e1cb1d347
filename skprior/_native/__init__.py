"""SIMD kernels, chosen at import, and the random numbers that they draw."""

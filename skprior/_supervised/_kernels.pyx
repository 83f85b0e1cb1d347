"""List and weigh the terms of documents, and fit linear models on them."""

from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

import numpy as np


cdef extern from "kernels.h" nogil:
    void sk_prefetch(const void* address)


include "terms.pxi"
include "descent.pxi"

"""Rows as kernels want them (padded, aligned) and as users do (plain)."""

import math

import numpy as np
from numpy.typing import NDArray

from skprior._native.dispatch import padded_width

_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20


def padded_zeros(n_rows: int, n_columns: int) -> NDArray[np.float32]:
    """Allocate zeroed rows of whole vectors, starting on a cache line."""
    width = padded_width(n_columns)
    n_bytes = 4 * n_rows * width
    # On Linux, NumPy asks for huge pages for arrays of two or more, but gets only those
    # that lie wholly inside. They speed up a fit's random access by about 6%.
    unit = _HUGE_PAGE if n_bytes > _HUGE_PAGE // 2 else _CACHE_LINE
    memory = np.zeros((math.ceil(n_bytes / unit) + 1) * unit // 4, dtype=np.float32)
    skip = -memory.ctypes.data % unit // 4
    return memory[skip : skip + n_rows * width].reshape(n_rows, width)


def pad(rows: NDArray[np.floating]) -> NDArray[np.float32]:
    padded = padded_zeros(*rows.shape)
    padded[:, : rows.shape[1]] = rows
    return padded


def lane_priors(named: NDArray[np.float32]) -> NDArray[np.float32]:
    """Lay out priors x named dimensions x 4 as ``sk_bernoulli_model.named`` wants.

    The result is never empty, and has a margin in memory before it and after it.
    """
    margin = _CACHE_LINE // 4
    return np.pad(np.swapaxes(named, 1, 2).ravel(), margin)[margin:]


def unpad_in_place(padded: NDArray[np.float32], n_columns: int) -> NDArray[np.float32]:
    """Close up the rows within their own memory, which spoils ``padded``."""
    n_rows = len(padded)
    plain = padded.reshape(-1)[: n_rows * n_columns].reshape(n_rows, n_columns)
    # NumPy buffers overlapping copies, so small steps keep the buffer small.
    for first in range(0, n_rows, 4096):
        plain[first : first + 4096] = padded[first : first + 4096, :n_columns]
    return plain

"""Products whose rows have the same bits in any batch, which BLAS does not promise."""

import numpy as np
from numpy.typing import NDArray

from skprior._native.pooling import add_pooled


def multiply_rows(
    rows: NDArray[np.float32], matrix: NDArray[np.float32]
) -> NDArray[np.float32]:
    n_rows, width = rows.shape
    out = np.zeros((n_rows, matrix.shape[1]), dtype=np.float32)
    numbers = np.arange(rows.size, dtype=np.int32) % np.int32(width)
    offsets = np.arange(0, rows.size + 1, width, dtype=np.int64)
    add_pooled(out, matrix, numbers, rows.ravel(), offsets)
    return out


def normalise_rows(rows: NDArray[np.float32]) -> NDArray[np.float64]:
    """Bring rows to length 1 in place; give the factors, 0 for a row of zeros."""
    norms = np.sqrt(np.square(rows, dtype=np.float64).sum(axis=1))
    factors = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    np.multiply(rows, factors[:, np.newaxis], out=rows, casting="same_kind")
    return factors

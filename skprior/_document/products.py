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


def normalise_rows(rows: NDArray[np.float32]) -> None:
    """Bring rows to length 1, in place; a row of zeros stays."""
    norms = np.sqrt(np.square(rows, dtype=np.float64).sum(axis=1, keepdims=True))
    np.divide(rows, norms, out=rows, where=norms > 0, casting="same_kind")

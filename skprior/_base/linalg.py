"""Linear algebra on a space: a float32 matrix with a row for each word or text."""

import numpy as np
from numpy.typing import NDArray

Space = NDArray[np.float32]


def unit_rows(rows: Space) -> Space:
    """Scale rows to length 1, in place; a row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    rows /= np.where(lengths > 1e-30, lengths, 1).astype(np.float32)[:, np.newaxis]
    return rows


def standardise_rows(rows: Space) -> Space:
    """Centre the rows and scale them to length 1, in place."""
    rows -= rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return unit_rows(rows)


def principal_axes(
    products: NDArray[np.floating], n_axes: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the largest eigenvalues of a matrix of products, and their vectors."""
    spreads, axes = np.linalg.eigh(products.astype(np.float64))
    return np.maximum(spreads[-n_axes:], 0), axes[:, -n_axes:]

"""Sparse rows, as the kernels take them. SciPy's checks would outlast one document."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skprior._native.dispatch import add_pooled

Matrix = NDArray[np.float32]
Indices = NDArray[np.int64]


class SparseRows(NamedTuple):
    """A CSR matrix. Within a row, columns may come in any order and may repeat."""

    columns: NDArray[np.int32]
    values: NDArray[np.float32]
    offsets: Indices
    n_columns: int

    @classmethod
    def empty(cls, n_rows: int, n_columns: int) -> Self:
        offsets = np.zeros(n_rows + 1, dtype=np.int64)
        return cls(np.empty(0, np.int32), np.empty(0, np.float32), offsets, n_columns)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        return cls(
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.cumsum(sizes, dtype=np.int64),
            parts[0].n_columns,
        )

    @property
    def sizes(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def select(self, rows: Indices) -> Self:
        chosen = self.to_scipy()[rows]
        columns = chosen.indices.astype(np.int32, copy=False)
        offsets = chosen.indptr.astype(np.int64, copy=False)
        return type(self)(columns, chosen.data, offsets, self.n_columns)

    def to_scipy(self) -> csr_array:
        """Share the arrays. An operation that sorts them must be given a copy."""
        # SciPy would widen the columns to the type of the offsets.
        small = self.offsets[-1] < 2**31
        offsets = self.offsets.astype(np.int32) if small else self.offsets
        shape = (len(offsets) - 1, self.n_columns)
        return csr_array((self.values, self.columns, offsets), shape)

    def times(self, matrix: Matrix) -> Matrix:
        out = np.zeros((len(self.offsets) - 1, matrix.shape[1]), dtype=np.float32)
        add_pooled(out, matrix, self.columns, self.values, self.offsets)
        return out


def multiply_rows(rows: Matrix, matrix: Matrix) -> Matrix:
    """Give a product whose rows have the same bits in any batch, unlike BLAS's."""
    return np.einsum("ij,kj->ik", rows, np.ascontiguousarray(matrix.T))


def solve_ridge(rows: Matrix, penalty: float, right: Matrix) -> Matrix:
    """Solve ``(rows.T @ rows + penalty * I) x = right``, by the smaller system."""
    if is_wide := len(rows) < rows.shape[1]:
        products = rows @ rows.T
    else:
        products = rows.T @ rows
    products.flat[:: len(products) + 1] += penalty
    if is_wide:  # the Woodbury identity
        return (right - rows.T @ np.linalg.solve(products, rows @ right)) / penalty
    return np.linalg.solve(products, right)

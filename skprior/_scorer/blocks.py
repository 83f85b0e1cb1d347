"""One kind of features of some documents, never multiplied out for all of them."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._runtime.parallel import split_by_size

Vector = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float32] | sparse.csr_array

_BATCH_ENTRIES = 1 << 16
# Columns that more than this share of documents have are quicker to multiply densely.
_DENSE_SHARE = 0.04


@dataclass(frozen=True)
class Block:
    """The features ``(items @ basis / lengths - centre) / scale``, a row a document.

    Items are words or terms, and without a ``basis`` they are the features. A document
    of length 0 shows nothing of this kind, and its row is zero: that of the average.
    """

    items: Any  # a Matrix
    basis: Any  # a Matrix, or None
    lengths: Vector
    centre: NDArray[np.float32]
    scale: float = 1.0

    @classmethod
    def of(
        cls, items: Matrix, basis: Matrix | None = None, lengths: Vector | None = None
    ) -> Self:
        """Leave the rows uncentred; by default they are cut to length 1."""
        if lengths is None:
            lengths = _measure_rows(items, basis)
        width = (items if basis is None else basis).shape[1]
        return cls(items, basis, lengths, np.zeros(width, dtype=np.float32))

    def __len__(self) -> int:
        return len(self.lengths)

    def select(self, rows: Any) -> Self:
        return replace(self, items=self.items[rows], lengths=self.lengths[rows])

    def mean_row(self) -> NDArray[np.float32]:
        return self.combine(np.full(len(self), 1 / (np.sum(self.lengths > 0) or 1)))

    def weigh_items(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        return weights if self.basis is None else _multiply(self.basis, weights)

    def dot(self, weights: NDArray[np.float32]) -> Vector:
        """Give the features times ``weights``: a number for each document."""
        sums = _multiply(self.items, self.weigh_items(weights))
        levels = self.level(weights) * (self.lengths > 0)
        return (sums * self._shrinking - levels) / self.scale

    def level(self, weights: NDArray[np.float32]) -> float:
        """Give the centre times ``weights``."""
        return float(np.einsum("i,i", self.centre, weights, dtype=np.float64))

    def combine(self, amounts: Vector) -> NDArray[np.float32]:
        """Add up the documents' rows, each in the given amount."""
        total = self.items.T @ (amounts * self._shrinking).astype(np.float32)
        if self.basis is not None:
            total = self.basis.T @ total
        level = float(amounts[self.lengths > 0].sum())
        return (total - level * self.centre) / np.float32(self.scale)

    def products(self, other: Self) -> NDArray[np.float64]:
        """Give the dot product of each row with each row of another such block."""
        rows = self._rows()
        found = _products(rows, rows if other is self else other._rows())
        found *= np.outer(self._shrinking, other._shrinking) / self.scale**2
        # (x - c)(y - c) = xy - (x - c)c - (y - c)c - cc, where both are present.
        here, there = (
            block.dot(self.centre) + self._centre_square() / 2 / self.scale
            for block in (self, other)
        )
        both = np.outer(self.lengths > 0, other.lengths > 0)
        return found - both * np.add.outer(here, there) / self.scale

    def squares(self) -> Vector:
        """Give each row's squared length, if the uncentred rows have length 1.

        A document that shows nothing could be any, so it gets the average of 1.
        """
        rest = (1 - self._centre_square()) / self.scale - 2 * self.dot(self.centre)
        return np.where(self.lengths > 0, rest / self.scale, 1)

    @property
    def _shrinking(self) -> Vector:
        return 1 / np.where(self.lengths > 0, self.lengths, np.inf)

    def _centre_square(self) -> float:
        return self.level(self.centre)

    def _rows(self) -> Matrix:
        return self.items if self.basis is None else self.items @ self.basis


def _multiply(matrix: Any, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    # BLAS would round a row differently at another place in the matrix.
    return (
        matrix @ vector
        if sparse.issparse(matrix)
        else np.einsum("ij,j", matrix, vector)
    )


def _measure_rows(items: Any, basis: Any) -> Vector:
    n_documents, width = items.shape
    sizes = (
        np.diff(items.indptr) if sparse.issparse(items) else np.full(n_documents, width)
    )
    squares = np.zeros(n_documents)
    for part in split_by_size(sizes, _BATCH_ENTRIES):
        rows = items[part] if basis is None else items[part] @ basis
        if sparse.issparse(rows):
            rows.data = np.square(rows.data)
            squares[part] = rows @ np.ones(rows.shape[1], dtype=np.float32)
        else:
            squares[part] = np.einsum("ij,ij->i", rows, rows)
    return np.sqrt(squares)


def _products(first: Any, second: Any) -> NDArray[np.float64]:
    if not sparse.issparse(first):
        return first.astype(np.float64) @ second.T.astype(np.float64)
    uses = np.bincount(second.indices, minlength=second.shape[1])
    is_common = uses > max(_DENSE_SHARE * second.shape[0], 10)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (uses > 0))
    found = (first[:, rare] @ second[:, rare].T).toarray().astype(np.float64)
    for start in range(0, len(common), 4096):
        part = common[start : start + 4096]
        found += first[:, part].toarray() @ second[:, part].toarray().T
    return found

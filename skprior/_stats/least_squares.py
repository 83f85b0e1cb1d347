"""Weighted least squares, and how much each row moves its coefficients."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from skprior._runtime.validation import check_fits_in_memory

Floats = NDArray[np.float64]

# Householder's QR is several times faster on blocks that fit in the cache.
_ROWS_AT_ONCE = 2048
# A column is collinear if the earlier ones leave less than this share of its length.
_COLLINEAR = 1e-9
# Time grows with rows x terms squared. A few thousand terms take minutes.
_MOST_TERMS = 3000
# The design, its basis, the rows' influence and products of these.
_COPIES_OF_DESIGN = 5


class CollinearError(ValueError):
    """``column`` is a combination of ``others``, or is zero if there are none."""

    def __init__(self, column: int, others: Sequence[int]) -> None:
        super().__init__(column, others)
        self.column, self.others = column, others


class LeastSquares:
    """A design with at least as many rows as columns, factored for any outcome.

    The design is ``basis @ triangle``, and the columns of ``basis`` are orthonormal
    under ``weights``.
    """

    def __init__(self, design: Floats, weights: Floats | None = None) -> None:
        self.weights = weights
        self.triangle = _triangle(
            design if weights is None else design * np.sqrt(weights)[:, None]
        )
        _check_rank(self.triangle)
        self._inverse = linalg.solve_triangular(self.triangle, np.eye(design.shape[1]))
        self.basis: Floats = design @ self._inverse

    def solve(self, outcome: Floats) -> tuple[Floats, Floats]:
        """Give the coefficients and the residuals."""
        coordinates, residuals = np.zeros(len(self.triangle)), outcome
        # The second pass recovers the digits lost to terms like year and year squared.
        for _ in range(2):
            weighted = residuals if self.weights is None else residuals * self.weights
            step = weighted @ self.basis
            coordinates, residuals = coordinates + step, residuals - self.basis @ step
        return self._inverse @ coordinates, residuals

    @cached_property
    def influence(self) -> Floats:
        """Rows x terms, such that the coefficients are ``outcome @ influence``."""
        influence = self.basis @ self._inverse.T
        if self.weights is not None:
            influence *= self.weights[:, None]
        return influence


def check_size(n_rows: int, n_terms: int, remedy: str) -> None:
    what = f"A regression with about {n_terms:,} terms"
    n_bytes = 8.0 * n_terms * (_COPIES_OF_DESIGN * n_rows + n_terms)
    check_fits_in_memory(n_bytes, what, remedy)
    if n_terms > _MOST_TERMS:
        raise ValueError(
            f"{what} takes too much time and memory; the limit is {_MOST_TERMS:,}. "
            + remedy
        )


def _triangle(design: Floats) -> Floats:
    step = max(_ROWS_AT_ONCE, 8 * design.shape[1])
    blocks = [
        np.linalg.qr(design[start : start + step], mode="r")
        for start in range(0, len(design), step)
    ]
    if len(blocks) == 1:
        return np.asarray(blocks[0])
    return np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))


def _check_rank(triangle: Floats) -> None:
    lengths = np.linalg.norm(triangle, axis=0)
    is_collinear = np.abs(np.diag(triangle)) <= _COLLINEAR * lengths
    if is_collinear.any():
        last = int(is_collinear.argmax())
        parts = np.linalg.solve(triangle[:last, :last], triangle[:last, last])
        others = np.abs(parts) * lengths[:last] > 1e-6 * lengths[last]
        raise CollinearError(last, np.flatnonzero(others).tolist())

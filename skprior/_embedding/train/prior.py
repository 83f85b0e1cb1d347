"""One table for the prior of every word: poles, neutral words, grades and consensus."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus.scores import Consensus

# The paper's (gamma, omega) for each prior.
PAPER_VARIANCES = {"strict": (1e-6, 1e-6), "weak": (1e-6, 1.0), "truncated": (1e3, 1.0)}

# What a named coordinate's prior holds in a model with slices: the same as that of a
# free coordinate, every slice by itself, or the word's mean level over the slices.
LIKE_FREE, EVERY_SLICE, LEVEL = range(3)

# Beyond this, float32 sees no difference, and the kernels' products overflow.
_LARGEST_PRECISION = 1e20


@dataclass(frozen=True)
class Variances:
    """The paper's hyperparameters, with its values in place of "auto"."""

    sigma: float
    gamma: float
    omega: float
    psi: float
    is_truncated: bool

    @classmethod
    def of(
        cls,
        kind: str,
        *,
        sigma: float,
        gamma: float | str,
        omega: float | str,
        psi: float,
    ) -> Self:
        paper_gamma, paper_omega = PAPER_VARIANCES[kind]
        return cls(
            sigma,
            paper_gamma if isinstance(gamma, str) else gamma,
            paper_omega if isinstance(omega, str) else omega,
            psi,
            kind == "truncated",
        )


@dataclass(frozen=True)
class Prior:
    """A row for each word with a prior of its own; row 0 serves all the others.

    ``named`` holds the precision, mean, lower and upper bound of each named
    coordinate, and ``free_precision`` the precision of the other coordinates.
    """

    row_of_word: NDArray[np.int32]
    scopes: NDArray[np.int8]
    free_precision: NDArray[np.float32]
    named: NDArray[np.float32]

    @property
    def n_named(self) -> int:
        return self.named.shape[1]


def build_prior(
    anchors: AnchorTable, variances: Variances, consensus: Consensus | None = None
) -> Prior:
    """Give anchors the paper's priors, and the other words that of the consensus."""
    n_named = anchors.scores.shape[1]
    has_row = anchors.is_given.any(axis=1) | (consensus is not None)
    row_of_word = np.where(has_row, np.cumsum(has_row), 0).astype(np.int32)

    def rows(table: NDArray[Any], plain: float) -> NDArray[Any]:
        return np.vstack([np.full((1, n_named), plain, table.dtype), table[has_row]])

    scores = rows(anchors.scores, np.nan)
    pinned, neutral = rows(anchors.is_pinned, False), rows(anchors.is_neutral, False)
    free_variance = np.where(pinned.any(axis=1), variances.omega, variances.sigma)
    variance = np.repeat(free_variance[:, None], n_named, axis=1).astype(np.float64)
    scopes = np.where(pinned | neutral, EVERY_SLICE, LIKE_FREE).astype(np.int8)
    named = np.zeros((*scores.shape, 4), dtype=np.float32)
    precision, mean, low, high = np.moveaxis(named, -1, 0)
    low[:], high[:] = -np.inf, np.inf
    if consensus is not None:
        # An anchor of another dimension keeps its omega if that is the tighter.
        led = (scopes[1:] == LIKE_FREE) & (consensus.variances < variance[1:])
        mean[1:][led] = consensus.means[led]
        variance[1:][led] = consensus.variances[led]
        scopes[1:][led] = LEVEL
    variance[neutral], variance[pinned] = variances.psi, variances.gamma
    if variances.is_truncated:
        low[pinned & (scores > 0)] = high[pinned & (scores < 0)] = 0
        variance[scores == 0] = variances.psi  # A grade of 0 has no sign to fix.
    else:
        mean[pinned] = scores[pinned]
    precision[:] = _precision(variance)
    return Prior(row_of_word, scopes, _precision(free_variance), named)


def _precision(variance: NDArray[np.floating]) -> NDArray[np.float32]:
    return (1 / np.maximum(variance, 1 / _LARGEST_PRECISION)).astype(np.float32)

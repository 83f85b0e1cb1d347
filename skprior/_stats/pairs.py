"""Test whether mean vectors depend on a label, from the likeness of pairs of them.

If the label matters, two vectors are more alike the nearer their labels. So their
product is regressed on that nearness, with an intercept for each vector. Pairs from one
block are left out, which removes the noise of the means and the habits of a speaker:
under the null the slope is 0 on average, however unequal the sides or their variances.

The slope is compared with its distribution when each block's residuals take a random
sign. The first three moments of that are traces, and the gamma distribution that has
them gives p-values far smaller than any feasible number of shuffles would.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincc

Singles = NDArray[np.float32]

# A smaller squared distance, or sum of squares of nearness, is rounding error.
_ROUNDING, _LEAST_NEARNESS = 1e-6, 1e-3
# A gamma distribution is skewed to the right; with this skew it is all but normal.
_LEAST_SKEW = 0.02
_FEWEST_BLOCKS = 4


class Distances(NamedTuple):
    """Squared distances between labels; all NaN where the blocks cannot tell them."""

    squared: NDArray[np.float64]
    std: NDArray[np.float64]
    pvalue: NDArray[np.float64]


def compare_pairs(
    vectors: Singles, weights: Singles, blocks: NDArray[np.int64], nearness: Singles
) -> Distances:
    """Run many tests at once; the first axis of every array is the test.

    ``vectors`` is tests x n x components, and a weight of 0 leaves one out. Vectors
    are independent unless they share a block. ``nearness`` is tests x n x n: labels
    whose nearness is 1 less than a label's to itself are a unit apart. It is used up.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        design = _Design(weights, blocks)
        nearness = design.residuals(nearness)
        terms = design.residuals(vectors @ vectors.transpose(0, 2, 1))
        weighted = nearness * design.weights[:, :, None]
        weighted *= design.weights[:, None, :]
        information = _dot(weighted, nearness)
        total = _dot(weighted, terms)
        terms *= weighted
        variance, third = design.moments(terms)

        # The intercepts take up some of the pairs' variance.
        n_blocks = 1 / (design.weights * design.shares).sum(axis=1)
        std = np.sqrt(variance * (n_blocks - 1) / np.maximum(n_blocks - 3, 0.1))
        shape = 4 / np.maximum(third / variance**1.5, _LEAST_SKEW) ** 2
        pvalue = gammaincc(shape, np.maximum(shape + total / std * np.sqrt(shape), 0))
        squared, std = 2 * total / information, 2 * std / information
    pvalue[np.abs(squared) + std < _ROUNDING] = 1
    # With one block on a side, the intercepts leave nothing of the nearness.
    is_used = (weights > 0).astype(np.float32)
    left = (_times(np.square(nearness), is_used) * is_used).sum(axis=1)
    is_known = (left > _LEAST_NEARNESS) & (design.n_blocks >= _FEWEST_BLOCKS)
    return Distances(*np.where(is_known, [squared, std, pvalue], np.nan))


class _Design:
    """Weights that sum to 1, and for each vector its block's share of them."""

    def __init__(self, weights: Singles, blocks: NDArray[np.int64]) -> None:
        self._same = self._apart = None
        if (np.diff(np.sort(blocks, axis=1), axis=1) == 0).any():
            self._same = (blocks[:, :, None] == blocks[:, None, :]).astype(np.float32)
            self._apart = 1 - self._same
        shares = self._over_block(weights)
        self.n_blocks = np.nansum(weights / shares, axis=1).round()
        # A block that outweighs all others would leave the intercepts undetermined.
        largest = np.take_along_axis(blocks, shares.argmax(axis=1)[:, None], axis=1)
        second = np.where(blocks == largest, 0, shares).max(axis=1, keepdims=True)
        weights = weights * np.fmin(1, second / shares)
        self.weights = weights / weights.sum(axis=1, keepdims=True)
        self.shares = self._over_block(self.weights)

    def residuals(self, values: Singles) -> Singles:
        """Take each vector's intercept off its pairs with other blocks, in place."""
        weights, shares = self.weights, self.shares
        sums = _times(self._clear(values), weights)
        # The normal equations, solved first for all blocks and then for each.
        gain = weights / (1 - 2 * shares)
        overall = ((gain * sums).sum(axis=1) / (1 + gain.sum(axis=1)))[:, None]
        own = (self._over_block(weights * sums) - shares * overall) / (1 - 2 * shares)
        intercepts = (sums - overall + own) / (1 - shares)
        values -= intercepts[:, :, None]
        values -= intercepts[:, None, :]
        return self._clear(values)

    def moments(
        self, terms: Singles
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the second and third moments of the terms' sum, under random signs."""
        turned = terms
        if self._same is not None:
            terms, turned = terms @ self._same, self._same @ terms
        return 2 * _dot(terms, turned), 8 * _dot(terms @ terms, turned)

    def _over_block(self, values: Singles) -> Singles:
        return values if self._same is None else _times(self._same, values)

    def _clear(self, pairs: Singles) -> Singles:
        if self._apart is None:
            np.einsum("tii->ti", pairs)[:] = 0
        else:
            pairs *= self._apart
        return pairs


def _times(matrices: Singles, vectors: Singles) -> Singles:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def _dot(first: Singles, second: Singles) -> NDArray[np.float64]:
    return np.einsum("tij,tij->ti", first, second).sum(axis=1, dtype=np.float64)

"""The regression of a rating that only a sample has, sharpened by a score for all.

The estimate is that of the coded rows, plus a weight times the gap between the score's
coefficients on all rows and on the coded ones. The gap has mean zero whatever the score
measures, so the weight decides only the precision. This is prediction-powered inference
with a tuned weight (Angelopoulos, Duchi and Zrnic 2023), with rows weighted by their
chance of being coded as in design-based supervised learning (Egami et al. 2023).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._stats.least_squares import Floats, LeastSquares
from skprior._stats.sandwich import (
    Clusters,
    RobustCoefficients,
    Sandwich,
    divide,
    fit_outcome,
    moderate,
    sum_squares,
)

# A score of whose square the terms leave less than this share adds nothing to them.
_NOTHING_LEFT = 1e-20
_FEWEST_DEGREES_TO_TUNE = 5
# Coded rows whose scores vary more than the others', by this many standard errors, may
# have been fitted to their codes. A false alarm costs only precision.
_IN_SAMPLE = 3


@dataclass(frozen=True)
class CodedSample:
    """The coded rows among all, with their design and their independent units."""

    rows: NDArray[np.intp]
    fit: LeastSquares
    clusters: Clusters


@dataclass(frozen=True)
class _Weight:
    """The score's weight, and for each coded row what it is without that row's draw."""

    value: float
    held_out: Floats
    # The rows' parts in the weight's error.
    influence: Floats


def fit_corrected(
    fit: LeastSquares,
    clusters: Clusters,
    scores: Floats,
    sample: CodedSample,
    codes: Floats,
) -> tuple[RobustCoefficients, Floats]:
    """Give the coefficients, and how many times less they vary than without a score."""
    alone = fit_outcome(sample.fit, codes, sample.clusters)
    no_gain = alone, np.where(np.isnan(alone.std), np.nan, 1.0)
    if len(sample.rows) == len(scores):
        return no_gain
    on_all, left_on_all = fit.solve(scores)
    on_sample, left = sample.fit.solve(scores[sample.rows])
    if left @ left <= _NOTHING_LEFT * np.sum(scores[sample.rows] ** 2):
        return no_gain
    if imbalance(np.abs(left_on_all), sample) > _IN_SAMPLE:
        return no_gain
    residuals = sample.fit.solve(codes)[1]
    weight = _tune(sample, _find_draws(clusters, sample), left, residuals)
    if weight is None or (
        weight.value < 0 and _is_leave_out_bias(left_on_all, left, residuals, sample)
    ):
        return no_gain

    gap = on_all - on_sample
    of_scores = Sandwich.of(fit, weight.value * left_on_all, clusters)
    of_codes = Sandwich.of(
        sample.fit, residuals - weight.held_out * left, sample.clusters
    )
    of_codes.cluster_scores[:] += np.outer(sample.clusters.add(weight.influence), gap)
    places = (
        sample.rows
        if clusters.are_rows
        else np.searchsorted(clusters.labels, sample.clusters.labels)
    )
    # The gain is judged on the fitted values, so that reference levels play no part.
    together = of_scores.cluster_scores @ fit.triangle.T
    together[places] += of_codes.cluster_scores @ fit.triangle.T
    without = sample.clusters.add(sample.fit.influence * residuals[:, None])
    if not sum_squares(together).sum() < sum_squares(without @ fit.triangle.T).sum():
        return no_gain
    found = _combine(alone.estimate + weight.value * gap, of_scores, of_codes, places)
    found = moderate(found, sample.fit.influence, codes, residuals, sample.clusters)
    return found, np.where(
        found.adjusted_std > 0,
        divide(alone.adjusted_std**2, found.adjusted_std**2),
        np.nan,
    )


def _find_draws(clusters: Clusters, sample: CodedSample) -> Clusters:
    """Give what was drawn for coding: whole groups if all are whole, or else rows."""
    n_in_coded_groups = clusters.sizes[np.unique(clusters.of_row[sample.rows])].sum()
    if n_in_coded_groups == len(sample.rows):
        return sample.clusters
    return Clusters(len(sample.rows))


def _tune(
    sample: CodedSample, draws: Clusters, scores: Floats, codes: Floats
) -> _Weight | None:
    """Find the weight under which the draws move the fitted values least.

    Unlike the coefficients, those do not depend on units or on reference levels.
    ``scores`` and ``codes`` are residuals.
    """
    basis, weights = sample.fit.basis, sample.fit.weights
    n_left = min(len(draws) - 1, len(basis) - basis.shape[1])
    if n_left < _FEWEST_DEGREES_TO_TUNE:
        return None
    if weights is not None:
        basis = basis * weights[:, None]
    by_scores = draws.add(basis * scores[:, None])
    by_codes = draws.add(basis * codes[:, None])
    products, squares = (by_scores * by_codes).sum(axis=1), (by_scores**2).sum(axis=1)
    others = squares.sum() - squares
    if others.min() <= 1e-9 * squares.sum():
        return None
    value = products.sum() / squares.sum()
    held_out = (products.sum() - products) / others
    influence = (value - held_out) / draws.sizes
    return _Weight(float(value), held_out[draws.of_row], influence[draws.of_row])


def _is_leave_out_bias(
    on_all: Floats, scores: Floats, codes: Floats, sample: CodedSample
) -> bool:
    """Tell the negative correlation of held-out scores from that of a reversed scale.

    The mean of the other rows' codes falls as a row's own rises. A score that has
    learnt little else seems to predict the codes, but what it explains is variance that
    it has on coded rows alone. The arguments are residuals.
    """
    variance, covariance, of_codes = (
        np.average(product, weights=sample.fit.weights)
        for product in (scores**2, scores * codes, codes**2)
    )
    excess = (1 - len(scores) / len(on_all)) * covariance**2 / of_codes
    return bool(variance - np.mean(on_all**2) > excess / 2)


def _combine(
    estimate: Floats, of_scores: Sandwich, of_codes: Sandwich, places: NDArray[np.intp]
) -> RobustCoefficients:
    """Add the two errors unit by unit, since a coded row is also one of all rows."""
    first, second = (
        sum_squares(of_scores.cluster_scores),
        sum_squares(of_codes.cluster_scores),
    )
    shared = np.einsum(
        "ij,ij->j", of_scores.cluster_scores[places], of_codes.cluster_scores
    )

    def error(a: Floats, b: Floats) -> Floats:
        variance = a * first + b * second + 2 * np.sqrt(a * b) * shared
        return np.sqrt(np.maximum(variance, 0))

    share = divide(second, first + second) ** 2
    return RobustCoefficients(
        estimate,
        error(of_scores.factor, of_codes.factor),
        error(of_scores.unbiased_factor, of_codes.unbiased_factor),
        1 / (share / of_codes.degrees + (1 - share) / of_scores.degrees),
    )


def imbalance(values: Floats, sample: CodedSample) -> float:
    """Give how far the coded rows' mean is from all rows', in standard errors."""
    centred, shares = values - values.mean(), sample.fit.weights
    shares = np.ones(len(sample.rows)) if shares is None else shares
    shares = shares / shares.sum()
    # Groups may have been drawn, and not rows.
    parts = sample.clusters.add(shares * centred[sample.rows])
    variance = max(np.mean(centred**2) * (shares @ shares), parts @ parts)
    return float(parts.sum() / np.sqrt(variance)) if variance > 0 else 0.0


def are_pasted(scores: Floats, rows: NDArray[np.intp], codes: Floats) -> bool:
    """Tell whether the codes have overwritten the scores of all or some coded rows."""
    if np.ptp(scores[rows]) > 0 and np.corrcoef(scores[rows], codes)[0, 1] > 1 - 1e-4:
        return True
    with np.errstate(over="ignore"):  # Scores are often stored in single precision.
        rounded, wanted = scores.astype(np.float32), codes.astype(np.float32)
    # Held-out scores equal their own code no more often than others equal any code.
    by_chance = len(rows) * np.isin(np.delete(rounded, rows), wanted).mean()
    n_equal = np.sum(rounded[rows] == wanted)
    return bool(n_equal > by_chance + 3 * np.sqrt(by_chance + 1))

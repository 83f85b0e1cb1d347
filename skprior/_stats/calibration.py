"""The errors that a score still makes by category, once one line maps it to ratings."""

import numpy as np
from numpy.typing import NDArray

from skprior._stats.least_squares import CollinearError, Floats, LeastSquares
from skprior._stats.sandwich import Clusters, RobustCoefficients, Sandwich, moderate


def calibrate(scores: Floats, codes: Floats) -> tuple[float, float]:
    """Give the intercept and the slope of the line that best predicts the ratings."""
    centred = scores - scores.mean()
    slope = centred @ codes / (centred @ centred) if np.ptp(scores) > 0 else 0.0
    return float(codes.mean() - slope * scores.mean()), float(slope)


def mean_errors(
    scores: Floats, codes: Floats, labels: NDArray[np.int64], clusters: Clusters
) -> RobustCoefficients:
    """Give each label's mean of the calibrated score less the rating.

    Labels count from 0, and all occur. Each mean is linear in the ratings, through the
    line too, so its error comes from the regression on the score and the labels.
    """
    members = np.equal.outer(labels, np.arange(labels.max() + 1)).astype(np.float64)
    shares = members / members.sum(axis=0)
    centred = scores - scores.mean()
    influence = 1 / len(scores) - shares
    if np.ptp(scores) > 0:
        influence += np.outer(centred, centred @ shares) / (centred @ centred)
    estimate = codes @ influence

    unknown = np.full(len(estimate), np.nan)
    if len(clusters) < 2 or len(codes) <= len(estimate) + 1:
        return RobustCoefficients(estimate, unknown, unknown, unknown)
    try:
        fit = LeastSquares(np.column_stack([members, centred]))
    except CollinearError:  # The score is the same throughout each label.
        fit = LeastSquares(members)
    # The line passes through the mean of a lone label, which leaves nothing to test.
    is_forced = np.linalg.norm(influence, axis=0) < 1e-9 * np.linalg.norm(
        shares, axis=0
    )
    influence[:, is_forced], estimate[is_forced] = 0, 0
    residuals = fit.solve(codes)[1]
    found = Sandwich.of(fit, residuals, clusters, influence).around(estimate)
    found = moderate(found, influence, codes, residuals, clusters)
    # What the rows of a label's only group share leaves no residual.
    is_one_group = np.count_nonzero(clusters.add(members), axis=0) == 1
    found.std[is_one_group] = found.adjusted_std[is_one_group] = np.nan
    return found

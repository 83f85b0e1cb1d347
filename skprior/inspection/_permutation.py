"""A permutation test of whether the uses of each word depend on their slice."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.slices.partition import find_periods
from skprior._embedding.slices.uses import (
    Floats,
    Integers,
    SliceMeans,
    Uses,
    beyond_common_shift,
)
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import run_tasks
from skprior._stats.designs import Units

# More times than this are joined, since the cost grows with the square of their number.
_MOST_TIMES = 64
# The lengths of the changes that are looked for, as shares of the whole time.
_LENGTHS = 1 / 16, 1 / 2
_WORDS_PER_BAND = 500


def permutation_test(
    uses: Sequence[Uses],
    units: Units,
    is_pooled: NDArray[np.bool_],
    is_time: bool,
    seeds: Sequence[np.random.SeedSequence],
    n_jobs: int | None,
    advance: Callable[[int], None],
) -> tuple[Floats, Floats]:
    """Give each word's statistic and p-value; NaN if it occurs in under two slices.

    Each seed makes a shuffle. The statistics of all words that are ``is_pooled``, in
    all shuffles, form one null distribution.
    """
    used, slices = np.unique(units.slices, return_inverse=True)
    kernel = np.eye(len(used))
    if is_time:
        slices = find_periods(len(used), min(len(used), _MOST_TIMES))[slices]
        places = np.linspace(0, 1, slices.max() + 1)
        distances = np.abs(places[:, np.newaxis] - places)
        kernel = np.sum([np.exp(-distances / length) for length in _LENGTHS], axis=0)

    def measure(slices: Integers) -> Floats:
        found = SliceMeans.of(uses, slices, (1, len(kernel), len(is_pooled)))
        return _score_statistic(found, kernel)

    def shuffle(seed: np.random.SeedSequence) -> Floats:
        found = measure(slices[units.shuffle(np.random.default_rng(seed))])
        advance(1)
        return np.where(is_pooled, found, np.nan)

    with one_blas_thread():
        statistic = measure(slices)
        null = np.array(run_tasks(shuffle, seeds, n_jobs))
    # A rare word's statistic varies less, so it is scaled within bands of frequency.
    n_bands = max(1, len(statistic) // _WORDS_PER_BAND)
    for band in np.array_split(np.arange(len(statistic)), n_bands):
        if (known := null[:, band][~np.isnan(null[:, band])]).size:
            for values in statistic, null:
                values[..., band] = (values[..., band] - known.mean()) / (
                    known.std() or 1
                )
    null = np.sort(null[~np.isnan(null)])
    # Ties, which rounding may have parted, count against the word.
    n_above = len(null) - np.searchsorted(null, statistic - 1e-6)
    return statistic, np.where(
        np.isnan(statistic), np.nan, (1 + n_above) / (1 + len(null))
    )


def _score_statistic(found: SliceMeans, kernel: Floats) -> Floats:
    """Give the score statistic for a random effect with this covariance, as a z-score.

    It is a quadratic form, which is matched to a chi-square by its mean and variance
    (Satterthwaite), and that to a normal by its cube root (Wilson and Hilferty).
    """
    weights = found.weights
    is_tested = np.count_nonzero(weights, axis=0) > 1
    residuals = weights * beyond_common_shift(found.deviations[0], weights)
    observed = _dot(residuals, kernel @ residuals) / found.dispersions[0]
    # With A the covariance of the residuals, these are tr(KA) and tr(KAKA).
    totals, spread = np.maximum(weights.sum(axis=0), 1), kernel @ weights
    centre = _dot(weights, spread) / totals
    mean = np.diag(kernel) @ weights - centre
    square = _dot(weights, kernel**2 @ weights) + centre**2
    square -= 2 * _dot(weights, spread**2) / totals
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = 2 / 9 * square / mean**2
        statistic = (np.cbrt(observed / mean) - 1 + variance) / np.sqrt(variance)
    return np.where(is_tested, statistic, np.nan)


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("sw,sw->w", first, second)

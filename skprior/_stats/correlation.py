"""Pearson's correlation, with an interval that allows for groups."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

# A variance below this share of the whole sample's is rounding error.
_NO_VARIANCE = 1e-10
_ALMOST_ONE = 1 - 1e-15


class Correlation(NamedTuple):
    """An estimate and its interval. What the data cannot show is NaN."""

    correlation: float
    low: float
    high: float


def correlate(
    x: NDArray[np.floating],
    y: NDArray[np.floating],
    groups: NDArray[np.int64] | None = None,
    confidence: float = 0.95,
) -> Correlation:
    """Correlate two finite arrays, whose rows are independent between ``groups``.

    The interval is the jackknife's on Fisher's z. Unlike the textbook one it holds
    for ratings that are skewed or have only two values.
    """
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return Correlation(np.nan, np.nan, np.nan)
    x, y = _standardise(x), _standardise(y)
    correlation = float(np.clip(np.mean(x * y), -1, 1))

    units = np.arange(len(x))
    if groups is not None:
        units = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(units)
    n_others = len(x) - sizes
    if len(sizes) < 3 or n_others.min() < 3:
        return Correlation(correlation, np.nan, np.nan)
    mean_x, mean_y, xx, yy, xy = (
        (values.sum() - np.bincount(units, values)) / n_others
        for values in (x, y, x * x, y * y, x * y)
    )
    variances = np.array([xx - mean_x**2, yy - mean_y**2])
    if variances.min() < _NO_VARIANCE:  # One unit holds all the variation.
        return Correlation(correlation, np.nan, np.nan)
    without_each = (xy - mean_x * mean_y) / np.sqrt(variances.prod(axis=0))

    std = np.sqrt((len(sizes) - 1) * _fisher(without_each).var())
    # Groups of unequal size count as fewer, by Kish's effective number.
    degrees = max(len(x) ** 2 / np.sum(sizes**2.0) - 1, 1)
    reach = std * stats.t.ppf((1 + confidence) / 2, degrees)
    low, high = np.tanh(_fisher(np.array(correlation)) + np.array([-reach, reach]))
    return Correlation(
        correlation, min(float(low), correlation), max(float(high), correlation)
    )


def _standardise(values: NDArray[np.floating]) -> NDArray[np.float64]:
    centred = values.astype(np.float64) - values.mean(dtype=np.float64)
    centred /= np.abs(centred).max()  # Squares must neither overflow nor vanish.
    return centred / centred.std()


def _fisher(correlations: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.arctanh(np.clip(correlations, -_ALMOST_ONE, _ALMOST_ONE))

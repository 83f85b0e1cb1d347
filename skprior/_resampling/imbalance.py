"""How far the sizes of groups alone make slices look different.

A shuffle keeps each slice's number of groups, but not its amount of text. If one
party's speakers talk ten times as much as another's, the data are noisier, or less
noisy, than any shuffle of them, though every word means the same to both.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._resampling.units import Units

# The prior's weight, in mean slices' worth of text: from a common word to a rare one.
_PRIOR_WEIGHTS = np.logspace(-3, 3, 7)


def chance_spreads(units: Units) -> NDArray[np.float64]:
    """Give the expected variance over slices, for each source of noise and prior.

    This models a slice's score as its mean noise, shrunk towards the other slices.
    The noise belongs to each token, to each group, or to a group in one slice.
    """
    filled = np.flatnonzero(units.per_slice)
    sizes, overlap = units.slice_sizes[filled], units.overlap()[filled][:, filled]
    noises = [sparse.diags(1 / sizes), overlap, sparse.diags(overlap.diagonal())]
    kept = [sizes / (sizes + weight * sizes.mean()) for weight in _PRIOR_WEIGHTS]
    return np.array([[_spread(noise, each) for each in kept] for noise in noises])


def excess_spread(
    observed: NDArray[np.float64], shuffled: list[NDArray[np.float64]]
) -> float:
    """Give the most by which sizes can inflate the data's variance over the shuffles'.

    It is 1 if all groups have the same size.
    """
    usual = np.mean(shuffled, axis=0)
    # The habits of groups that are in all slices alike cancel, but for rounding.
    matters = usual > 1e-9 * usual[-1]
    return float(np.max(observed[matters] / usual[matters], initial=1.0))


def _spread(noise: sparse.csr_array, kept: NDArray[np.float64]) -> float:
    """Give the expected sum of squares of ``kept * (y - centre)`` about its mean.

    ``y`` has the covariance ``noise``, and its centre is weighted by ``kept``.
    """
    centre, centred = kept / kept.sum(), kept - kept.mean()
    with_centre = noise @ centre
    own = kept**2 @ noise.diagonal() - kept @ (noise @ kept) / len(kept)
    cross = (centred * kept) @ with_centre
    return float(own - 2 * cross + (centred @ centred) * (centre @ with_centre))

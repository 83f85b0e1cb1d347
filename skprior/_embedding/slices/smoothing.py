"""Smooth noisy means over slices with a jump process, solved exactly on a grid.

A word keeps the level of its parent, which is the slice before (a chain) or one that
all slices share (a star), or else jumps to a fresh one. This is a hidden Markov model.
Unlike a Gaussian walk, it keeps a sudden turn sharp and a steady word flat.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from skprior._embedding.slices.uses import Floats

Singles = NDArray[np.float32]

# In standard deviations of a fresh level. Frequent words are known most precisely and
# move least, so the grid is finest near 0.
_KNEE = 0.4
_ANGLES, _ANGLE_STEP = np.linspace(-3, 3, 48, retstep=True)
_GRID = (_KNEE * np.sinh(_ANGLES)).astype(np.float32)
_FRESH = np.exp(-(_GRID**2) / 2) * np.cosh(_ANGLES, dtype=np.float32)
_FRESH /= _FRESH.sum()
_POWERS = np.array([_GRID**power for power in range(3)])  # to take moments

# The most likely rate suits the many steady words. Bands that hold at a turn need less
# smoothing than that, as they do in any nonparametric regression.
_UNDERSMOOTHING = 4
# The lowest rate that is tried, in jumps over all of a chain or for a category.
_LEAST_JUMPS, _LEAST_CATEGORY_JUMPS = 2, 0.125


@dataclass(frozen=True)
class JumpProcess:
    """The prior: ``rate`` jumps a unit of ``gaps``, to levels of variance 1."""

    gaps: Floats
    is_star: bool
    rate: float = 1.0

    def with_estimated_rate(self, values: Floats, precisions: Floats) -> Self:
        """Choose the rate by the marginal likelihood of some words (slices x words)."""
        # Each step counts as a typical one, or a long gap would flatten all the rest.
        steps = np.diff(np.cumsum(self.gaps)[precisions.any(axis=1)])
        span = len(steps) * np.median(steps) if len(steps) else 1
        least = _LEAST_CATEGORY_JUMPS if self.is_star else min(_LEAST_JUMPS / span, 0.5)
        likelihoods = _likelihoods(values, precisions)

        def loss(log_rate: float) -> float:
            return -self._infer(likelihoods, np.exp(log_rate))[1]

        bounds = np.log([least, 1])
        best = minimize_scalar(loss, bounds=bounds, options={"xatol": 0.2}).x
        return replace(self, rate=_UNDERSMOOTHING * float(np.exp(best)))

    def smooth(self, values: Floats, precisions: Floats) -> tuple[Singles, Singles]:
        """Give the posterior means and variances; all arrays are slices x words."""
        beliefs, _ = self._infer(_likelihoods(values, precisions), self.rate)
        total, one, two = np.swapaxes(_POWERS @ beliefs, 0, 1)
        means = one / total
        rounding = _spacing(means) ** 2 / 12  # Sheppard's correction
        return means, np.maximum(two / total - means**2, 0) + rounding

    def _infer(self, likelihoods: Singles, rate: float) -> tuple[Singles, float]:
        """Give the posteriors, up to a factor each, and the log-likelihood."""
        chances = (-np.expm1(-rate * self.gaps)).clip(1e-9, 1).astype(np.float32)
        return (_star if self.is_star else _chain)(likelihoods, chances)


def _spacing(levels: NDArray[np.floating]) -> NDArray[np.floating]:
    return _ANGLE_STEP * np.hypot(_KNEE, levels)


def _likelihoods(values: Floats, precisions: Floats) -> Singles:
    """Give slices x grid x words. No mean is so precise as to fall between points."""
    found = np.ones((len(values), len(_GRID), values.shape[1]), dtype=np.float32)
    is_used = precisions > 0
    values, precisions = values[is_used].clip(_GRID[0], _GRID[-1]), precisions[is_used]
    precisions = precisions / (1 + precisions * _spacing(values) ** 2 / 4)
    logs = np.square(values.astype(np.float32)[:, np.newaxis] - _GRID)
    logs *= (-precisions / 2).astype(np.float32)[:, np.newaxis]
    # The floor keeps products clear of subnormal numbers, which are slow.
    found.swapaxes(1, 2)[is_used] = np.exp(np.maximum(logs, -25, out=logs), out=logs)
    return found


def _chain(likelihoods: Singles, chances: Singles) -> tuple[Singles, float]:
    """Run the forward-backward algorithm."""
    beliefs, fresh = np.empty_like(likelihoods), _FRESH[:, np.newaxis]
    evidence = np.empty((len(chances), likelihoods.shape[2]), dtype=np.float32)
    beliefs[0] = fresh
    for index, (belief, chance) in enumerate(zip(beliefs, chances, strict=True)):
        if index:
            np.multiply(beliefs[index - 1], (1 - chance) / evidence[index - 1], belief)
            belief += chance * fresh
        belief *= likelihoods[index]
        evidence[index] = _POWERS[0] @ belief
    later = np.ones_like(beliefs[0])
    for index in range(len(chances) - 1, 0, -1):
        later *= likelihoods[index]
        later *= (1 - chances[index]) / (_FRESH @ later)
        later += chances[index]
        beliefs[index - 1] *= later
    return beliefs, float(np.log(evidence).sum(dtype=np.float64))


def _star(likelihoods: Singles, chances: Singles) -> tuple[Singles, float]:
    """Pass messages to the shared level and back."""
    chances, fresh = chances[:, np.newaxis, np.newaxis], _FRESH[:, np.newaxis]
    alone = fresh.T @ likelihoods  # a slice's likelihood if it has jumped
    messages = (1 - chances) * likelihoods / alone + chances
    logs = np.log(messages).sum(axis=0)
    peaks = logs.max(axis=0)
    shared = fresh * np.exp(np.maximum(logs - peaks, -25))
    others = shared / messages  # the shared level, as the other slices see it
    totals = others.sum(axis=1, keepdims=True)
    priors = (1 - chances) * others + chances * totals * fresh
    parts = np.log(alone), peaks, np.log(shared.sum(axis=0))
    log_likelihood = sum(float(part.sum(dtype=np.float64)) for part in parts)
    return likelihoods * priors, log_likelihood

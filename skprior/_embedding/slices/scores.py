"""Place each word in each slice: its static score, moved as far as its uses move."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.slices.partition import Coupling, find_periods
from skprior._embedding.slices.smoothing import JumpProcess, Singles
from skprior._embedding.slices.uses import (
    Floats,
    Integers,
    SliceMeans,
    Uses,
    beyond_common_shift,
)
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import run_tasks
from skprior._runtime.records import check_floats, require
from skprior._runtime.validation import check_stored_array
from skprior._stats.designs import Units

# A fresh level varies by this many standard deviations of the vocabulary's scores.
_JUMP_SIZE = 1.5
# A smaller variance of a step than this rate would give makes the jumps smaller too.
_LEAST_RATE = 0.005
# A word's mean use counts half, in the scale, at so many independent uses.
_HALF_RELIABLE = 50
_SAMPLED_WORDS, _CELLS_AT_ONCE = 300, 1 << 16
# For a steady word, the squared error is about this share of the posterior variance,
# which allows for jumps. A word's excess over it counts half at so many degrees.
_STEADY_RISK, _RISK_DEGREES = 0.64, 10


class SliceScores(NamedTuple):
    """Scores and their standard errors, as slices x words x dimensions."""

    means: Singles
    stds: Singles
    step_variances: Floats  # the sigma_d or sigma_c of each dimension
    has_groups: bool

    def check(self, shape: tuple[int, int, int]) -> None:
        """Raise ValueError unless these scores, from a file, are whole."""
        for array in self.means, self.stds:
            check_floats("the slices' scores", array, *shape)
        check_stored_array("the variances", self.step_variances, np.float64, shape[2:])
        require(self.stds.size and self.stds.min() >= 0 and self.has_groups in (0, 1))


def static_scores(
    by_period: Singles, contexts: Singles, slice_counts: Integers
) -> Singles:
    """Give the scores over all the text, dimensions x words, from the named columns."""
    weights = slice_counts + 1 / len(slice_counts)  # A word may be in no slice.
    by_slice = by_period[find_periods(len(weights), len(by_period))]
    words = np.einsum("sw,swd->dw", weights, by_slice) / weights.sum(axis=0)
    return ((words + contexts.T) / 2).astype(np.float32)


def place_words(
    uses: Iterable[Uses],
    units: Units,
    static: Singles,
    is_held: NDArray[np.bool_],
    coupling: Coupling,
    n_jobs: int | None,
) -> SliceScores:
    """Smooth each slice's mean use.

    ``static`` and ``is_held`` are dimensions x words. A word that is held keeps its
    score in every slice.
    """
    shape = len(static), units.n_slices, static.shape[1]
    found = SliceMeans.of(uses, units.slices, shape)
    # The share of the text whose group's habits recur in another slice.
    slices_spanned = np.bincount(units.groups)[units.groups]
    recurring = 1 - float(np.average(1 / slices_spanned, weights=units.sizes))
    means, stds = np.empty((2, *shape[1:], len(static)), dtype=np.float32)
    step_variances = np.empty(len(static))
    with one_blas_thread():
        for index, scores in enumerate(static):
            moves, errors, step_variances[index] = _smooth_dimension(
                found, index, scores, coupling, recurring, n_jobs
            )
            is_free = ~is_held[index] & scores.any()  # All are 0 without any anchor.
            means[..., index] = scores + moves * is_free
            stds[..., index] = errors * is_free
    has_groups = len(np.unique(units.groups)) < len(units.of_document)
    return SliceScores(means, stds, step_variances, has_groups)


def _smooth_dimension(
    found: SliceMeans,
    index: int,
    scores: Singles,
    coupling: Coupling,
    recurring: float,
    n_jobs: int | None,
) -> tuple[Singles, Singles, float]:
    """Give the moves from the static scores, their errors, and a step's variance."""
    totals = found.weights.sum(axis=0)
    reliabilities = (totals / (totals + _HALF_RELIABLE)) ** 2 + 1e-12
    spread = _spread(scores, reliabilities)
    size = _JUMP_SIZE * spread  # the standard deviation of a fresh level
    if coupling.is_given:
        size = min(size, np.sqrt(coupling.variance / 2 / _LEAST_RATE))
    # The reduced major axis carries mean uses, which vary less, over to scores.
    slope = spread / _spread(found.overall[index], reliabilities)

    def standardise(words: slice | Integers) -> tuple[Floats, Floats]:
        """Give the slices' deviations and their precisions, in units of a jump."""
        variances = found.dispersions[index, words] * (slope / size) ** 2
        values = found.deviations[index][:, words] * (slope / size)
        return values, found.weights[:, words] / variances

    # A step in time runs between two fresh levels, and a category's from one.
    per_jump = size**2 * (1 if coupling.is_star else 2)
    process = JumpProcess(coupling.gaps, coupling.is_star, coupling.variance / per_jump)
    if not coupling.is_given:
        sample = _systematic_sample(reliabilities, _SAMPLED_WORDS)
        process = process.with_estimated_rate(*standardise(sample))
    moves, errors = np.empty((2, *found.weights.shape), dtype=np.float32)
    n_at_once = 1 + _CELLS_AT_ONCE // max(len(moves), 128)

    def smooth(first: int) -> None:
        words = slice(first, first + n_at_once)
        values, precisions = standardise(words)
        means, variances = process.smooth(values, precisions)
        variances *= _relative_risks(values, precisions, means, variances)
        # Pooling does not average out habits that recur, so go back that far towards
        # the variance of a slice on its own.
        variances += recurring * np.maximum(1 / (1 + precisions) - variances, 0)
        moves[:, words], errors[:, words] = size * means, size * np.sqrt(variances)

    run_tasks(smooth, range(0, len(scores), n_at_once), n_jobs)
    return moves, errors, process.rate * per_jump


def _relative_risks(
    values: Floats, precisions: Floats, means: Singles, variances: Singles
) -> Floats:
    """Give each word's squared error over its variance (Stein's unbiased estimate).

    A posterior mean's derivative in its own value is its variance times the precision.
    """
    degrees = np.einsum("sw,sw->w", precisions, variances)
    residuals = np.einsum("sw,sw->w", precisions, np.square(values - means))
    risks = residuals + 2 * degrees - np.count_nonzero(precisions, axis=0)
    excess = np.maximum(risks - _STEADY_RISK * degrees, 0)
    return _STEADY_RISK + excess / (degrees + _RISK_DEGREES)


def movement(means: Singles, stds: Singles, counts: Integers) -> Floats:
    """Give the variance of each word's score over its uses, less that of the noise."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    moves = beyond_common_shift(means, counts.astype(np.float64))
    return np.einsum("sw,sw->w", shares, moves**2 - stds**2)


def _spread(values: NDArray[np.floating], weights: Floats) -> float:
    centred = values - np.average(values, weights=weights)
    return max(float(np.sqrt(np.average(centred**2, weights=weights))), 1e-6)


def _systematic_sample(weights: Floats, n: int) -> Integers:
    """Take at most ``n`` rows, in proportion to weight."""
    marks = (np.arange(n) + 0.5) * weights.sum() / n
    return np.unique(np.searchsorted(np.cumsum(weights), marks))

"""Place each word in each slice: its static score, moved as far as its uses move."""

from collections.abc import Iterable
from dataclasses import replace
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
from skprior._runtime.validation import check_stored_array
from skprior._stats.designs import Units

# A fresh level varies by this many standard deviations of the vocabulary's scores.
_JUMP_SIZE = 1.5
# A smaller variance of a step than this rate would give makes the jumps smaller too.
_LEAST_RATE = 0.005
# A word's mean use counts half, in the scale, at so many independent uses.
_HALF_RELIABLE = 50
_WORDS_FOR_RATE = 300


class SliceScores(NamedTuple):
    """Scores and their standard errors, as slices x words x dimensions."""

    means: Singles
    stds: Singles
    step_variances: Floats  # the sigma_d or sigma_c of each dimension
    has_groups: bool

    def check(self, shape: tuple[int, int, int]) -> None:
        """Raise ValueError unless these scores, from a file, are whole."""
        for array in self.means, self.stds:
            check_stored_array("the slices' scores", array, np.float32, shape)
        check_stored_array("the variances", self.step_variances, np.float64, shape[2:])
        if not (self.stds.size and self.stds.min() >= 0 and self.has_groups in (0, 1)):
            raise ValueError("The model is damaged: its standard errors are wrong.")


def static_scores(
    by_period: Singles, contexts: Singles, slice_counts: Integers
) -> Singles:
    """Give the scores over all the text, dimensions x words, from the named columns."""
    weights = slice_counts + 1 / len(slice_counts)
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
    n_dimensions, n_words = static.shape
    found = SliceMeans.of(uses, units.slices, (n_dimensions, units.n_slices, n_words))
    totals = found.weights.sum(axis=0)
    reliabilities = (totals / (totals + _HALF_RELIABLE)) ** 2 + 1e-12
    sample = _spread_over(reliabilities, _WORDS_FOR_RATE)
    # Slices that share groups share those groups' habits, so pooling them gains less.
    shared = 1 - np.average(1 / np.bincount(units.groups)[units.groups], 0, units.sizes)
    means, stds = np.empty((2, units.n_slices, n_words, n_dimensions), dtype=np.float32)
    steps = np.empty(n_dimensions)
    for index, scores in enumerate(static):
        # The reduced major axis carries mean uses, which vary less, over to scores.
        spread = _spread(scores, reliabilities)
        slope = spread / _spread(found.overall[index], reliabilities)
        size = _JUMP_SIZE * spread
        if coupling.is_given:
            size = min(size, np.sqrt(coupling.variance / 2 / _LEAST_RATE))
        values = found.deviations[index] * (slope / size)
        precisions = found.weights / found.dispersions[index] * (size / slope) ** 2

        # A step in time runs between two fresh levels, and a category's from one.
        per_jump = size**2 * (1 if coupling.is_star else 2)
        process = JumpProcess(coupling.gaps, coupling.is_star)
        if coupling.is_given:
            process = replace(process, rate=coupling.variance / per_jump)
        else:
            some = values[:, sample], precisions[:, sample]
            process = process.with_estimated_rate(*some)
        moves, variances = process.smooth(values, precisions, n_jobs)
        variances += shared * np.maximum(1 / (1 + precisions) - variances, 0)
        size = size * (~is_held[index] & scores.any())  # All 0 without any anchor.
        means[..., index] = scores + size * moves
        stds[..., index] = size * np.sqrt(variances)
        steps[index] = process.rate * per_jump
    has_groups = len(np.unique(units.groups)) < len(units.of_document)
    return SliceScores(means, stds, steps, has_groups)


def movement(means: Singles, stds: Singles, counts: Integers) -> Floats:
    """Give the variance of each word's score over its uses, less that of the noise."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    moves = beyond_common_shift(means, counts.astype(np.float64))
    return np.einsum("sw,sw->w", shares, moves**2 - stds**2)


def _spread(values: NDArray[np.floating], weights: Floats) -> float:
    centred = values - np.average(values, weights=weights)
    return max(float(np.sqrt(np.average(centred**2, weights=weights))), 1e-6)


def _spread_over(weights: Floats, n: int) -> Integers:
    """Take a systematic sample of at most ``n`` rows, in proportion to weight."""
    marks = (np.arange(n) + 0.5) * weights.sum() / n
    return np.unique(np.searchsorted(np.cumsum(weights), marks))

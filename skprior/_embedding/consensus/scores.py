"""Turn spaces of words and a few anchors into an expected score for every word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space, principal_axes, standardise_rows
from skprior._base.pretrained import OutsideVectors
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus import constants as tuned
from skprior._runtime.parallel import interruptible

Scores = NDArray[np.float64]  # words x dimensions

_BATCH = 4096


@dataclass(frozen=True)
class Consensus:
    """Where each word is expected on each named dimension, and how firmly."""

    means: NDArray[np.float64]
    variances: NDArray[np.float64]


class Views(NamedTuple):
    """What the views have learned, which the anchors play no part in."""

    words: Space
    topics: Space


def join_columns(rows: Space, counts: NDArray[np.int64]) -> Space:
    """Keep the directions in which reliable words differ most, as unit rows."""
    products = np.zeros((rows.shape[1],) * 2)
    weights = np.sqrt(tuned.reliability(counts))[:, np.newaxis]
    for first in range(0, len(rows), _BATCH):
        part = rows[first : first + _BATCH] * weights[first : first + _BATCH]
        products += interruptible(np.matmul, part.T, part)
    spreads, axes = interruptible(principal_axes, products, tuned.JOINT_COMPONENTS)
    axes *= (spreads / (spreads.mean() or 1)) ** tuned.VARIANCE_POWER
    return standardise_rows(rows @ axes.astype(np.float32))


def regress_on_anchors(
    space: Space, given: NDArray[np.float64], penalty: float
) -> NDArray[np.float64]:
    """Score every row by the ridge regression of the anchors' scores on their rows.

    ``given`` is NaN for other rows. The space is centred and there is no intercept,
    so the average word scores 0, and so does the middle between the poles.
    """
    rows = np.flatnonzero(~np.isnan(given))
    if not len(rows):
        return np.zeros(len(space))
    targets, anchors = given[rows], space[rows].astype(np.float64)
    # Each side weighs the same, however many anchors it has.
    sides = np.sign(targets).astype(np.int64) + 1
    totals = np.bincount(sides, np.abs(targets))
    weights = np.abs(targets).sum() / 2 / np.where(sides == 1, np.inf, totals[sides])
    weights[sides == 1] = 1
    roots = np.sqrt(weights)
    axis = interruptible(
        _ridge, anchors * roots[:, np.newaxis], targets * roots, penalty
    )
    return (space @ axis.astype(np.float32)).astype(np.float64)


def _ridge(
    rows: NDArray[np.float64], targets: NDArray[np.float64], penalty: float
) -> NDArray[np.floating]:
    """Solve the smaller of two systems: pretrained vectors can be very wide."""
    n_rows, width = rows.shape
    if n_rows < width:
        return np.linalg.solve(rows @ rows.T + penalty * np.eye(n_rows), targets) @ rows
    return np.linalg.solve(rows.T @ rows + penalty * np.eye(width), rows.T @ targets)


def corpus_scores(
    views: Views, fitted: Scores, anchors: AnchorTable, counts: NDArray[np.int64]
) -> Scores:
    """Score each word from the corpus alone, on the scale of the main fit's scores."""
    scores = np.empty(anchors.scores.shape)
    for column, given in enumerate(anchors.pinned_scores.T):
        weights = _free_weights(given, counts)
        scale = _spread(fitted[:, column], weights)
        near, wide = (regress_on_anchors(s, given, tuned.PENALTY) for s in views)
        total = near / _spread(near, weights)
        total += tuned.TOPIC_WEIGHT * wide / _spread(wide, weights)
        # The main fit has drawn neutral words to 0, which hides where they belong.
        total += tuned.MAIN_WEIGHT * np.where(
            anchors.is_neutral[:, column],
            total / (1 + tuned.TOPIC_WEIGHT),
            fitted[:, column] / scale,
        )
        scores[:, column] = total * (scale / _spread(total, weights))
    return scores


def outside_scores(
    outside: OutsideVectors, anchors: AnchorTable, names: Sequence[str]
) -> Scores:
    """Give each word's score from the pretrained vectors alone; NaN if it has none."""
    space = standardise_rows(outside.vectors.copy())
    scores = np.full(anchors.scores.shape, np.nan)
    for column, given in enumerate(anchors.pinned_scores[outside.rows].T):
        for side, sign in ("positive", 1), ("negative", -1):
            is_wanted = (sign * anchors.scores[:, column] > 0).any()
            if is_wanted and not (sign * given > 0).any():
                raise ValueError(
                    f"pretrained has none of the {side} anchors of {names[column]!r}, "
                    "so it cannot place words on that dimension. Add anchors that it "
                    "knows."
                )
        scores[outside.rows, column] = regress_on_anchors(
            space, given, tuned.OUTSIDE_PENALTY
        )
    return scores


def blend_with_outside(
    own: Scores,
    outside: Scores,
    anchors: AnchorTable,
    counts: NDArray[np.int64],
    tau: float,
) -> Scores:
    """Weigh the corpus's scores and the pretrained ones by their precisions."""
    blended = own.copy()
    known = ~np.isnan(outside[:, 0])
    n = counts[known]
    noise = tuned.CORPUS_NOISE / (n + tuned.CORPUS_FLOOR)
    for column, given in enumerate(anchors.pinned_scores.T):
        here, weights = own[known, column], _free_weights(given[known], n)
        there = outside[known, column]
        there = there * (_spread(here, weights) / _spread(there, weights))
        gap = np.abs(here - there) / (_spread(here, weights) * tuned.OWN_SENSE_GAP)
        # A prior with heavy tails: it gives way to strong evidence against it.
        variance = tau * (1 + (gap * n / (n + tuned.OWN_SENSE_COUNT)) ** 4)
        blended[known, column] += noise / (noise + variance) * (there - here)
    return blended


def zero_at_neutral_words(scores: Scores, anchors: AnchorTable, psi: float) -> Scores:
    """Shift each dimension towards a mean of 0 for its neutral words."""
    n_neutral = anchors.is_neutral.sum(axis=0)
    total = (scores * anchors.is_neutral).sum(axis=0)
    return scores - total / (n_neutral + psi / tuned.ZERO_VARIANCE)


def consensus_prior(scores: Scores, counts: NDArray[np.int64]) -> Consensus:
    """Hold each word near its score. More text pulls harder, and so must the prior."""
    variances = 1 / (tuned.PRIOR_PRECISION * (counts + 20.0))
    return Consensus(scores, np.tile(variances[:, np.newaxis], scores.shape[1]))


def _free_weights(
    given: NDArray[np.float64], counts: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Weigh words by their evidence, all but leaving out the anchors."""
    return np.where(np.isnan(given), tuned.reliability(counts), np.float32(1e-6))


def _spread(scores: NDArray[np.floating], weights: NDArray[np.float32]) -> float:
    return float(np.sqrt(np.average(scores**2, weights=weights))) or 1.0

"""Turn spaces of words and a few anchors into an expected score for every word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space, principal_axes, standardise_rows
from skprior._base.pretrained import OutsideVectors
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus import constants as tuned

Scores = NDArray[np.float64]  # words x dimensions

_BATCH = 4096


@dataclass(frozen=True)
class Consensus:
    """Where each word is expected on each named dimension, and how firmly."""

    means: NDArray[np.float64]
    variances: NDArray[np.float64]


def join_views(rows: Space, counts: NDArray[np.int64]) -> Space:
    """Keep the directions in which reliable words differ most, as unit rows."""
    if rows.shape[1] <= tuned.JOINT_COMPONENTS:
        return standardise_rows(rows)
    products = np.zeros((rows.shape[1],) * 2)
    weights = np.sqrt(tuned.reliability(counts))[:, np.newaxis]
    for first in range(0, len(rows), _BATCH):
        part = rows[first : first + _BATCH] * weights[first : first + _BATCH]
        products += part.T @ part
    _, axes = principal_axes(products, tuned.JOINT_COMPONENTS)
    return standardise_rows(rows @ axes.astype(np.float32))


def regress_on_anchors(
    space: Space, given: NDArray[np.float64], penalty: float
) -> NDArray[np.float64]:
    """Score every row by the ridge regression of the anchors' scores on their rows.

    ``given`` is NaN for other rows. The space is centred and there is no intercept,
    so the average word scores 0, and so does the middle between the poles.
    """
    rows = np.flatnonzero(~np.isnan(given))
    targets, anchors = given[rows], space[rows].astype(np.float64)
    # Each side weighs the same, however many anchors it has.
    sides = np.sign(targets).astype(np.int64) + 1
    totals = np.bincount(sides, np.abs(targets))
    weights = np.abs(targets).sum() / 2 / np.where(sides == 1, np.inf, totals[sides])
    weights[sides == 1] = 1
    weighted = anchors * weights[:, np.newaxis]
    products = weighted.T @ anchors + penalty * np.eye(space.shape[1])
    axis = np.linalg.solve(products, weighted.T @ targets)
    return (space @ axis.astype(np.float32)).astype(np.float64)


def corpus_scores(
    views: Space,
    topics: Space,
    fitted: Scores,
    anchors: AnchorTable,
    counts: NDArray[np.int64],
) -> Scores:
    """Give each word's score from the corpus alone, on the scale of ``fitted``."""
    scores = np.empty(fitted.shape)
    for column, given in enumerate(anchors.pinned_scores.T):
        weights = _free_weights(given, counts)
        own = fitted[:, column]
        near, wide = (
            _rescale(regress_on_anchors(space, given, tuned.PENALTY), own, weights)
            for space in (views, topics)
        )
        viewed = near + tuned.TOPIC_WEIGHT * wide
        # The paper's fit has drawn neutral words to 0, which hides where they belong.
        unpinned = np.where(
            anchors.is_neutral[:, column], viewed / (1 + tuned.TOPIC_WEIGHT), own
        )
        total = viewed + tuned.MAIN_WEIGHT * unpinned
        scores[:, column] = _rescale(total, own, weights)
    return scores


def outside_scores(
    outside: OutsideVectors, anchors: AnchorTable, names: Sequence[str]
) -> Scores:
    """Give each word's score from the pretrained vectors alone; NaN if it has none."""
    space = standardise_rows(outside.vectors.copy())
    scores = np.full(anchors.scores.shape, np.nan)
    for column, given in enumerate(anchors.pinned_scores[outside.rows].T):
        for side, is_on_side in ("positive", given > 0), ("negative", given < 0):
            if not is_on_side.any():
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
        there = _rescale(outside[known, column], here, weights)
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


def firm_consensus(scores: Scores, counts: NDArray[np.int64]) -> Consensus:
    """Hold each word near its score. More text pulls harder, and so must the prior."""
    variances = 1 / (tuned.FIRMNESS * (counts + 20.0))
    return Consensus(scores, np.tile(variances[:, np.newaxis], scores.shape[1]))


def _free_weights(
    given: NDArray[np.float64], counts: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Weigh words by their evidence, all but leaving out the anchors."""
    return np.where(np.isnan(given), tuned.reliability(counts), np.float32(1e-6))


def _spread(scores: NDArray[np.float64], weights: NDArray[np.float32]) -> float:
    return float(np.sqrt(np.average(scores**2, weights=weights))) or 1.0


def _rescale(
    scores: NDArray[np.float64], like: NDArray[np.float64], weights: NDArray[np.float32]
) -> NDArray[np.float64]:
    return scores * (_spread(like, weights) / _spread(scores, weights))

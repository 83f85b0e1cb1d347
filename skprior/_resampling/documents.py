"""Estimates of document scores, without any further fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.slices.partition import SHARED
from skprior._resampling.resamples import Resamples
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import warn
from skprior._stats.intervals import Estimates
from skprior._stats.variance import (
    PooledDesign,
    with_model_error,
)

_TOKENS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class ScoredDocuments:
    """Documents scored by the main fit (column 0 of ``fits``) and by each resample."""

    fits: NDArray[np.float64]
    is_empty: NDArray[np.bool_]
    slices: sparse.csr_array  # documents x slices; no entry for an unseen category
    resamples: Resamples

    def select(self, rows: NDArray[np.int64]) -> "ScoredDocuments":
        fits, slices = self.fits[rows], self.slices[rows]
        return ScoredDocuments(fits, self.is_empty[rows], slices, self.resamples)

    def each(self) -> Estimates:
        """Estimate each document's score; its text is given, so only the model errs."""
        found = self.combine(sparse.identity(len(self.fits), format="csr"))
        return replace(found, std=np.where(self.is_empty, np.nan, found.std))

    def resampled(self) -> NDArray[np.float64]:
        """Give resamples x documents, spread out by the correction for few groups."""
        factors, _ = self.resamples.design.correct(self.slices)
        centre = self.fits[:, 1:].mean(axis=1)
        return np.ascontiguousarray(
            centre + (self.fits[:, 1:].T - centre) * np.sqrt(factors)
        )

    def combine(self, weights: Any) -> Estimates:
        """Estimate weighted sums of the documents, with the model's error alone."""
        fits = (weights @ self.fits).T
        correction = self.resamples.correct(abs(weights) @ self.slices)
        return with_model_error(fits[0], fits[1:], correction)


def score_documents(
    resamples: Resamples, corpus: Corpus, dimension: int
) -> ScoredDocuments:
    """Score the documents as each fit's ``transform`` would."""
    _check_pooling(resamples)
    model, own = resamples.model, resamples.model.partition.locate(corpus)
    fits = np.empty((len(corpus), 1 + len(resamples.scores)))
    is_empty = np.empty(len(corpus), dtype=bool)
    for index in np.unique(own).tolist():
        members = np.flatnonzero(own == index)
        for part in split_by_size(tokens_of(corpus).lengths[members], _TOKENS_AT_ONCE):
            documents = members[part]
            weights = model.pooling.matrix(model.encode(corpus[documents]))
            fits[documents] = _pool(resamples, weights, dimension, index)
            is_empty[documents] = np.diff(weights.indptr) == 0
    seen = np.flatnonzero(own >= 0)
    shape = len(corpus), len(model.partition)
    slices = sparse.csr_array((np.ones(len(seen)), (seen, own[seen])), shape)
    if is_empty.any():
        warn(
            f"{is_empty.sum():,} of the documents hold no word of the vocabulary; the "
            f"first is in row {is_empty.argmax()}. They score 0, as in transform, "
            "have no interval, and are left out of means."
        )
    return ScoredDocuments(fits, is_empty, slices, resamples)


def _pool(
    resamples: Resamples, weights: sparse.csr_array, dimension: int, index: int
) -> NDArray[np.float64]:
    """Score documents of one slice by every fit, reading only the words they use.

    A score is a weighted mean of word scores. A resample has its own scores, and
    its own weights, which are the main fit's times a ratio for each word.
    """
    model, pooling = resamples.model, resamples.pooling
    rows = np.unique(weights.indices)
    if model.adapted_scores is not None:
        main = model.adapted_scores[rows, dimension]
        resampled = pooling["pooled"][:, dimension, 0, rows]
        scores = np.vstack([main, resampled], dtype=np.float64).T
    else:
        own = None if index == SHARED else index
        scores = resamples.word_scores(dimension, rows, own).T
    ratios = np.ones_like(scores)
    if (
        main_weights := model.pooling.word_weights
    ) is not None and "weights" in pooling:
        ratios[:, 1:] = (pooling["weights"][:, rows] / main_weights[rows]).T
    is_absent = np.isnan(scores)
    scores[is_absent] = ratios[is_absent] = 0
    weights = weights[:, rows]
    totals = weights @ ratios
    return weights @ (scores * ratios) / np.where(totals > 0, totals, 1)


def _check_pooling(resamples: Resamples) -> None:
    model = resamples.model
    needs = {"pooled": model.adapted_scores, "weights": model.pooling.word_weights}
    lacking = {name for name, array in needs.items() if array is not None}
    lacking -= set(resamples.pooling)
    if lacking == {"weights"} and isinstance(resamples.design, PooledDesign):
        warn(
            "This bootstrap was stored by an earlier release, without the weights "
            "that its resamples gave to words. Intervals of documents leave their "
            "error out, and may be too narrow. Fit it again."
        )
    elif lacking:
        raise ValueError(
            "The resamples were fitted with another pooling than estimator_ now "
            "has. Fit the bootstrap again."
        )

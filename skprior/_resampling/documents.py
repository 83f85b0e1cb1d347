"""Estimates of document scores and their means, without any further fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.slices.partition import SHARED
from skprior._resampling.refit import Resamples
from skprior._resampling.units import Draws
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import warn
from skprior._stats.intervals import Estimates
from skprior._stats.variance import (
    Design,
    Means,
    PooledDesign,
    add_sampling_error,
    bound_errors,
    with_model_error,
)
from skprior._text.quoting import name_words

_TOKENS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Grouping:
    """Each document's label, independent group, and group in the fit or -1."""

    names: list[Any]
    labels: NDArray[np.int64]
    groups: NDArray[np.int64]
    fitted_groups: NDArray[np.int64]


@dataclass(frozen=True)
class ScoredDocuments:
    """Documents scored by the main fit (column 0 of ``fits``) and by each resample."""

    fits: NDArray[np.float64]
    is_empty: NDArray[np.bool_]
    slices: sparse.csr_array  # documents x slices; no entry for an unseen category
    design: Design | PooledDesign
    draws: Draws | None

    def each(self) -> Estimates:
        """Estimate each document's score; its text is given, so only the model errs."""
        found = self._combine(sparse.identity(len(self.fits), format="csr"))
        return replace(found, std=np.where(self.is_empty, np.nan, found.std))

    def resampled(self) -> NDArray[np.float64]:
        """Give resamples x documents, spread out by the correction for few groups."""
        factors, _ = self.design.correct(self.slices)
        centre = self.fits[:, 1:].mean(axis=1)
        return np.ascontiguousarray(
            centre + (self.fits[:, 1:].T - centre) * np.sqrt(factors)
        )

    def of_means(self, grouping: Grouping, pair: list[int] | None = None) -> Estimates:
        """Estimate each label's mean, or the difference of a pair of them."""
        scores, names = self.fits[:, 0], grouping.names
        means = Means.of(scores, grouping.labels, grouping.groups)
        used = pair or range(len(names))
        if lone := [str(names[index]) for index in used if means.n_groups[index] < 2]:
            warn(
                f"No interval for {name_words(lone)}: one document or group shows "
                "nothing of how they vary. Use smaller groups, or merge values of by."
            )
        if pair is None:
            sampling = means.each()
            signs = sparse.csr_array(sparse.identity(len(names)))
        else:
            sampling = means.difference(*pair)
            signs = sparse.csr_array(([1.0, -1.0], ([0, 0], pair)), (1, len(names)))
        is_wordless = means.weights @ ~self.is_empty == 0
        sampling.std[abs(signs) @ is_wordless > 0] = np.nan
        weights = signs @ means.weights
        found = self._combine(weights)
        if self.draws is None:
            degrees = means.degrees[pair].min(keepdims=True) if pair else means.degrees
            return bound_errors(found, replace(sampling, degrees=degrees))
        drawn, places = np.unique(grouping.fitted_groups, return_inverse=True)
        as_drawn = Means.of(scores, grouping.labels, places).deviations
        deviations = signs @ as_drawn[:, np.flatnonzero(drawn >= 0)]
        counts = self.draws.counts[:, drawn[drawn >= 0]]
        resampled = (weights @ self.fits[:, 1:]).T
        return add_sampling_error(found, resampled, sampling, deviations, counts)

    def _combine(self, weights: Any) -> Estimates:
        """Estimate weighted sums of the documents, with the model's error alone."""
        fits = (weights @ self.fits).T
        correction = self.design.correct(abs(weights) @ self.slices)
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
            f"first is in row {is_empty.argmax()}. They score 0, in means too, and "
            "have no interval of their own."
        )
    return ScoredDocuments(fits, is_empty, slices, resamples.design, resamples.draws)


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
    else:
        column = model.named_columns.start + dimension
        main = model.vectors(None if index == SHARED else index, column, rows)
        places = range(len(model.partition)) if index == SHARED else [index]
        resampled = np.zeros((len(resamples.scores), len(rows)), dtype=np.float32)
        for place in places:
            resampled += resamples.scores[:, dimension, place, rows] / len(places)
    scores = np.vstack([main, resampled]).T.astype(np.float64)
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

"""Estimates of document scores and their means, without any further fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.corpus import Corpus
from skprior._resampling.refit import Resamples, score_arrays
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import warn
from skprior._stats.intervals import Estimates
from skprior._stats.variance import (
    Design,
    Means,
    PooledDesign,
    add_errors,
    with_model_error,
)
from skprior._text.quoting import name_words

_TOKENS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class ScoredDocuments:
    """Documents scored by the main fit (column 0 of ``fits``) and by each resample."""

    fits: NDArray[np.float64]
    is_empty: NDArray[np.bool_]
    slices: sparse.csr_array  # documents x slices; no entry for an unseen category
    design: Design | PooledDesign

    def each(self) -> Estimates:
        """Estimate each document's score; its text is given, so only the model errs."""
        found = self._combine(sparse.identity(len(self.fits), format="csr"))
        return replace(found, std=np.where(self.is_empty, np.nan, found.std))

    def of_means(self, means: Means) -> Estimates:
        errors = np.where(self._has_words(means), means.errors(), np.nan)
        return add_errors(self._combine(means.weights), errors, means.degrees)

    def contrast(self, means: Means, a: int, b: int) -> Estimates:
        error, degrees = means.error_of_difference(a, b)
        if not self._has_words(means)[[a, b]].all():
            error = np.nan
        found = self._combine(means.weights[[a]] - means.weights[[b]])
        return add_errors(found, np.array([error]), np.array([degrees]))

    def _has_words(self, means: Means) -> NDArray[np.bool_]:
        return means.weights @ ~self.is_empty > 0

    def _combine(self, weights: Any) -> Estimates:
        """Estimate weighted sums of the documents, with the model's error alone."""
        fits = (weights @ self.fits).T
        correction = self.design.correct(abs(weights) @ self.slices)
        return with_model_error(fits[0], fits[1:], correction)


def score_documents(
    resamples: Resamples, corpus: Corpus, dimension: int
) -> ScoredDocuments:
    """Score the documents as each fit's ``transform`` would.

    A score is a weighted mean of word scores. A resample has its own scores, and
    its own weights, which are the main fit's times a ratio for each word.
    """
    model, pooling = resamples.model, resamples.pooling
    _check_pooling(resamples)
    main = model.pooled_scores()[dimension]
    scores = resamples.scores if model.adapted_scores is None else pooling["pooled"]
    # Words are rows and fits are columns, as a sparse product wants them.
    products = np.empty((*main.shape, 1 + len(scores)))
    products[..., 0] = main
    products[..., 1:] = np.moveaxis(scores[:, dimension], 0, -1)
    ratios = np.ones_like(products)
    main_weights = model.pooling.word_weights
    if main_weights is not None and "weights" in pooling:
        own_weights = pooling["weights"].T
        ratios[..., 1:] = own_weights / np.maximum(main_weights, 1e-30)[:, None]
    is_absent = np.isnan(products)
    products[is_absent] = ratios[is_absent] = 0
    products *= ratios

    fits = np.empty((len(corpus), 1 + len(scores)))
    is_empty = np.empty(len(corpus), dtype=bool)
    for part in split_by_size(corpus._tokens.lengths, _TOKENS_AT_ONCE):
        weights = model.pooling_matrix(corpus[part])
        totals = weights @ ratios.reshape(main.size, -1)
        sums = weights @ products.reshape(main.size, -1)
        fits[part] = sums * totals[:, :1] / np.where(totals > 0, totals, 1)
        is_empty[part] = np.diff(weights.indptr) == 0
    own = model.partition.locate(corpus)
    seen = np.flatnonzero(own >= 0)
    slices = sparse.csr_array(
        (np.ones(len(seen)), (seen, own[seen])), shape=(len(corpus), len(main))
    )
    if is_empty.any():
        warn(
            f"{is_empty.sum():,} of the documents hold no word of the vocabulary; the "
            f"first is in row {is_empty.argmax()}. They score 0, in means too, and "
            "have no interval of their own."
        )
    return ScoredDocuments(fits, is_empty, slices, resamples.design)


def _check_pooling(resamples: Resamples) -> None:
    lacking = set(score_arrays(resamples.model)) - {"scores", *resamples.pooling}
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


def warn_of_lone_groups(labels: list[Any], means: Means, used: Iterable[int]) -> None:
    if lone := [str(labels[index]) for index in used if means.n_groups[index] < 2]:
        warn(
            f"No interval for {name_words(lone)}: one document or group shows nothing "
            "of how they vary. Use smaller groups, or merge values of by."
        )

"""Estimates of document scores and their means, without any further fit."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.corpus import Corpus
from skprior._resampling.design import Design, PooledDesign
from skprior._resampling.estimates import Estimates
from skprior._resampling.means import Means
from skprior._runtime.parallel import split_by_size

_TOKENS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class DocumentEstimates:
    """Documents scored by the main fit (column 0 of ``fits``) and by each resample."""

    fits: NDArray[np.float64]
    is_empty: NDArray[np.bool_]
    slices: sparse.csr_array  # documents x slices; no entry for an unseen category
    design: Design | PooledDesign

    @classmethod
    def of(
        cls,
        model: Any,
        corpus: Corpus,
        dimension: int,
        resampled: NDArray[np.float32],
        design: Design | PooledDesign,
    ) -> Self:
        """Score the documents, whose scores are linear in those of their words."""
        main = model._pooled_scores()[dimension]
        table = np.empty((main.size, 1 + len(resampled)))
        table[:, 0] = main.ravel()
        table[:, 1:] = resampled[:, dimension].reshape(len(resampled), -1).T
        # A resample that lacks a word knows nothing of it, which the prior scores 0.
        table[np.isnan(table)] = 0
        fits = np.empty((len(corpus), table.shape[1]))
        is_empty = np.empty(len(corpus), dtype=bool)
        for part in split_by_size(corpus._tokens.lengths, _TOKENS_AT_ONCE):
            weights = model._pooling_matrix(corpus[part])
            fits[part], is_empty[part] = weights @ table, np.diff(weights.indptr) == 0
        own = model._partition.locate(corpus)
        seen = np.flatnonzero(own >= 0)
        slices = sparse.csr_array(
            (np.ones(len(seen)), (seen, own[seen])), shape=(len(corpus), len(main))
        )
        return cls(fits, is_empty, slices, design)

    def each(self) -> Estimates:
        """Estimate each document's score; its text is given, so only the model errs."""
        found = self._combine(sparse.identity(len(self.fits), format="csr"))
        return replace(found, std=np.where(self.is_empty, np.nan, found.std))

    def find_means(self, labels: NDArray[np.int64], groups: NDArray[np.int64]) -> Means:
        return Means.of(self.fits[:, 0], labels, groups)

    def of_means(self, means: Means) -> Estimates:
        errors = np.where(self._has_words(means), means.errors(), np.nan)
        return self._combine(means.weights).with_error(errors, means.degrees)

    def contrast(self, means: Means, a: int, b: int) -> Estimates:
        error, degrees = means.error_of_difference(a, b)
        if not self._has_words(means)[[a, b]].all():
            error = np.nan
        found = self._combine(means.weights[[a]] - means.weights[[b]])
        return found.with_error(np.array([error]), np.array([degrees]))

    def _has_words(self, means: Means) -> NDArray[np.bool_]:
        return means.weights @ ~self.is_empty > 0

    def _combine(self, weights: Any) -> Estimates:
        """Estimate weighted sums of the documents, with the model's error alone."""
        fits = (weights @ self.fits).T
        correction = self.design.correct(abs(weights) @ self.slices)
        return Estimates.from_resamples(fits[0], fits[1:], correction)

"""Estimates of document scores and their means, without any further fit."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.corpus import Corpus
from skprior._embedding.fitted import FittedWords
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
        model: FittedWords,
        corpus: Corpus,
        dimension: int,
        resampled: dict[str, NDArray[np.float32]],
        design: Design | PooledDesign,
    ) -> Self:
        """Score the documents as each fit's ``transform`` would.

        A score is a weighted mean of word scores. A resample has its own scores, and
        its own weights, which are the main fit's times a ratio for each word.
        """
        main = model.pooled_scores()[dimension]
        scores = resampled["pooled" if model.adapted_scores is not None else "scores"]
        # Words are rows and fits are columns, as a sparse product wants them.
        products = np.empty((*main.shape, 1 + len(scores)))
        products[..., 0] = main
        products[..., 1:] = np.moveaxis(scores[:, dimension], 0, -1)
        ratios = np.ones_like(products)
        main_weights = model.pooling.word_weights
        if main_weights is not None and "weights" in resampled:
            own_weights = resampled["weights"].T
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

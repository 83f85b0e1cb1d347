"""Estimates of the mean score of each label's documents, and of differences."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._resampling.documents import ScoredDocuments, score_documents
from skprior._resampling.resamples import Resamples
from skprior._resampling.units import document_keys, label_keys
from skprior._runtime.validation import warn
from skprior._stats.intervals import Estimates
from skprior._stats.variance import Means, add_sampling_error, bound_errors
from skprior._text.labels import list_groups, mark_labels, number_sorted
from skprior._text.quoting import name_words


@dataclass(frozen=True)
class LabelledScores:
    """The documents that hold a known word, each with its label and its group."""

    documents: ScoredDocuments
    names: list[Any]  # of all labels, even those that are left without a document
    labels: NDArray[np.int64]
    groups: NDArray[np.int64]
    fitted_groups: NDArray[np.int64]  # the group in the fit, or -1

    @classmethod
    def of(
        cls, resamples: Resamples, X: Any, by: Any, groups: Any, dimension: int
    ) -> Self:
        model, draws = resamples.model, resamples.draws
        if groups is None and resamples.has_groups:
            raise ValueError(
                "The bootstrap was fitted with groups, so a mean needs its documents' "
                "groups too. If each is independent, pass groups=range(len(X))."
            )
        corpus = model.read(mark_labels(X, by, groups))
        if not len(corpus):
            raise ValueError("X holds no documents, so there is nothing to average.")
        names, labels = number_sorted("by", by, X, len(corpus))
        group_names, numbers = list_groups(groups, X, len(corpus))
        if draws is None:
            fitted = np.full(len(corpus), -1, dtype=np.int64)
        elif resamples.has_groups:
            fitted = draws.find(label_keys(group_names))[numbers]
        else:
            fitted = draws.find(document_keys(model, corpus))
        scored = score_documents(resamples, corpus, dimension)
        kept = np.flatnonzero(~scored.is_empty)
        return cls(
            scored.select(kept), names, labels[kept], numbers[kept], fitted[kept]
        )

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.labels, minlength=len(self.names))

    def means(self) -> Estimates:
        """Estimate each label's mean, which is NaN if it has no document."""
        columns = np.full((3, len(self.names)), np.nan)
        if len(self.labels):
            found = self._estimate(None)
            columns[:, self.counts > 0] = found.score, found.std, found.degrees
        return Estimates(*columns)

    def difference(self, a: int, b: int) -> Estimates:
        if not self.counts[[a, b]].all():
            return Estimates(*np.full((3, 1), np.nan))
        return self._estimate(np.searchsorted(np.unique(self.labels), [a, b]).tolist())

    def _estimate(self, pair: list[int] | None) -> Estimates:
        """Join the model's error with that of sampling, for labels with documents."""
        documents, resamples = self.documents, self.documents.resamples
        present, labels = np.unique(self.labels, return_inverse=True)
        scores = documents.fits[:, 0]
        means = Means.of(scores, labels, self.groups)
        used = pair or range(len(present))
        if lone := [str(self.names[present[i]]) for i in used if means.n_groups[i] < 2]:
            warn(
                f"No interval for {name_words(lone)}: one document or group shows "
                "nothing of how they vary. Use smaller groups, or merge values of by."
            )
        if pair is None:
            sampling = means.each()
            signs = sparse.csr_array(sparse.identity(len(present)))
        else:
            sampling = means.difference(*pair)
            signs = sparse.csr_array(([1.0, -1.0], ([0, 0], pair)), (1, len(present)))
        factors, _ = resamples.correct(means.weights @ documents.slices)
        sampling.std[abs(signs) @ np.isnan(factors) > 0] = np.nan
        weights = signs @ means.weights
        found = documents.combine(weights)
        if resamples.draws is None:
            degrees = means.degrees[pair].min(keepdims=True) if pair else means.degrees
            return bound_errors(found, replace(sampling, degrees=degrees))
        drawn, places = np.unique(self.fitted_groups, return_inverse=True)
        as_drawn = Means.of(scores, labels, places).deviations
        deviations = signs @ as_drawn[:, np.flatnonzero(drawn >= 0)]
        counts = resamples.draws.counts[:, drawn[drawn >= 0]]
        resampled = (weights @ documents.fits[:, 1:]).T
        return add_sampling_error(found, resampled, sampling, deviations, counts)

"""Estimates of word scores and their differences, from the resampled scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._embedding.fitted import FittedWords
from skprior._resampling.design import Design, PooledDesign
from skprior._resampling.estimates import Estimates
from skprior._runtime.validation import warn
from skprior._text.quoting import name_words

# A word in one document or group is missing from 37% of resamples, and in two from
# 14%. The other resamples repeat the same few contexts, and agree far too well.
_MOST_MISSING = 0.1


def list_words(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


@dataclass(frozen=True)
class WordEstimates:
    """Answers by dimension, vocabulary row and slice, where ``None`` is their mean.

    A row of -1 is an unknown word. ``resampled`` is the bootstrap's
    ``resampled_scores_``.
    """

    model: FittedWords
    resampled: NDArray[np.float32]
    design: Design | PooledDesign

    def in_slice(
        self, dimension: int, rows: NDArray[np.int64], index: int | None
    ) -> Estimates:
        weights = self._weights(index)
        fits = self._fits(dimension, rows, weights, self._usable(rows))
        return Estimates.from_resamples(fits[0], fits[1:], self.design.correct(weights))

    def by_slice(self, dimensions: list[int], rows: NDArray[np.int64]) -> Estimates:
        """Give estimates of shape words x slices x dimensions."""
        usable, n_slices = self._usable(rows), self.resampled.shape[2]
        factors, degrees = self.design.correct(sparse.identity(n_slices, format="csr"))
        scores = self.model.named_scores()[dimensions][..., rows].T.astype(np.float64)
        scores[rows < 0] = np.nan
        table = Estimates(scores, np.empty(scores.shape), np.empty(scores.shape))
        # A slice at a time, since the whole vocabulary may be asked for.
        for index in range(n_slices):
            resampled = self.resampled[:, dimensions, index][..., rows].swapaxes(1, 2)
            resampled[:, ~usable] = np.nan
            part = Estimates.from_resamples(
                scores[:, index], resampled, (factors[index], degrees[index])
            )
            table.std[:, index], table.degrees[:, index] = part.std, part.degrees
        return table

    def contrast(
        self,
        dimension: int,
        rows: tuple[NDArray[np.int64], NDArray[np.int64]],
        slices: tuple[int | None, int | None],
    ) -> Estimates:
        """Give the mean of the first rows in their slice, less that of the second."""
        weights = [self._weights(index) for index in slices]
        usable = np.split(self._usable(np.concatenate(rows)), [len(rows[0])])
        first, second = (
            self._fits(dimension, *side).mean(axis=1, keepdims=True)
            for side in zip(rows, weights, usable, strict=True)
        )
        fits, correction = first - second, self.design.correct(sum(weights))
        return Estimates.from_resamples(fits[0], fits[1:], correction)

    def _weights(self, index: int | None) -> NDArray[np.float64]:
        n_slices = self.resampled.shape[2]
        if index is None:
            return np.full((1, n_slices), 1 / n_slices)
        return np.eye(1, n_slices, index)

    def _fits(
        self,
        dimension: int,
        rows: NDArray[np.int64],
        weights: NDArray[np.float64],
        usable: NDArray[np.bool_],
    ) -> NDArray[np.float64]:
        """Give the scores of the main fit, and below them those of each resample."""
        main = weights @ self.model.named_scores()[dimension][:, rows]
        resampled = weights[0] @ self.resampled[:, dimension][..., rows]
        main[:, rows < 0] = resampled[:, ~usable] = np.nan
        return np.vstack([main, resampled])

    def _usable(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Mark the words that can have an interval, and warn of the doubtful."""
        n_missing = np.isnan(self.resampled[:, 0, 0, rows]).sum(axis=0)
        lacking = rows[(n_missing > 0) & (rows >= 0)]
        if len(lacking):
            vocabulary = list(self.model.vocabulary)
            names = list(dict.fromkeys(vocabulary[row] for row in lacking))
            warn(
                f"Some resamples lack {name_words(names)}, which occur in few "
                "documents or groups. Their intervals rest on the other resamples, "
                f"and are NaN where more than {_MOST_MISSING:.0%} lack the word."
            )
        return (rows >= 0) & (n_missing <= _MOST_MISSING * len(self.resampled))

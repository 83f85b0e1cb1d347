"""Estimates with standard errors, and the t intervals and p-values that they give."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from skprior._resampling.design import Correction
from skprior._runtime.validation import check_real

Table = dict[str, NDArray[Any]]


def check_confidence(confidence: Any) -> None:
    check_real("confidence", confidence)
    if confidence >= 1:
        raise ValueError(f"confidence must be below 1, like 0.95; got {confidence}.")


@dataclass(frozen=True)
class Estimates:
    """Scores, their standard errors, and the degrees of freedom of those."""

    score: NDArray[np.float64]
    std: NDArray[np.float64]
    degrees: NDArray[np.float64]

    @classmethod
    def from_resamples(
        cls, score: NDArray[Any], resampled: NDArray[Any], correction: Correction
    ) -> Self:
        """Take the spread along the first axis, passing over NaN."""
        factor, degrees = correction
        n_fits = (~np.isnan(resampled)).sum(axis=0)
        known = resampled[:, n_fits > 1].astype(np.float64)
        std = np.full(score.shape, np.nan)
        std[n_fits > 1] = np.nanstd(known, axis=0, ddof=1)
        degrees = np.maximum(np.minimum(n_fits - 1, degrees), 1)
        return cls(score.astype(np.float64), std * np.sqrt(factor), degrees)

    def with_error(self, std: NDArray[np.float64], degrees: NDArray[Any]) -> Self:
        """Add a second source of error, which may be correlated with the first.

        The sum of two standard deviations bounds that of the sum of their errors,
        whatever the correlation. The degrees of freedom are Satterthwaite's.
        """
        total = self.std + std
        share = np.divide(std, total, out=np.zeros_like(total), where=total > 0)
        degrees = 1 / ((1 - share) ** 2 / self.degrees + share**2 / degrees)
        return type(self)(self.score, total, degrees)

    def intervals(self, confidence: float) -> Table:
        # A table of many words has few distinct degrees, and the quantile is slow.
        distinct, places = np.unique(self.degrees.ravel(), return_inverse=True)
        quantiles = stats.t.ppf((1 + confidence) / 2, distinct)[places]
        reach = self.std * quantiles.reshape(self.std.shape)
        return {
            "score": self.score,
            "low": self.score - reach,
            "high": self.score + reach,
            "std": self.std,
        }

    def tests(self, confidence: float) -> Table:
        """Give the intervals, and two-sided p-values for a true score of zero."""
        ratio = np.abs(self.score) / np.maximum(self.std, 1e-30)
        pvalue = 2 * stats.t.sf(ratio, self.degrees)
        return {**self.intervals(confidence), "pvalue": pvalue}

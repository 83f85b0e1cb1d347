"""Estimates with standard errors, and the t intervals and p-values that they give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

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

    def intervals(self, confidence: float) -> Table:
        # A table of many words has few distinct degrees, and the quantile is slow.
        distinct, places = np.unique(self.degrees.ravel(), return_inverse=True)
        quantiles = stats.t.ppf((1 + confidence) / 2, distinct)[places]
        reach = self.std * quantiles.reshape(self.std.shape)
        low, high = self.score - reach, self.score + reach
        return {"score": self.score, "low": low, "high": high, "std": self.std}

    def tests(self, confidence: float) -> Table:
        """Give the intervals, and two-sided p-values for a true score of zero."""
        ratio = np.abs(self.score) / np.maximum(self.std, 1e-30)
        pvalue = 2 * stats.t.sf(ratio, self.degrees)
        return {**self.intervals(confidence), "pvalue": pvalue}

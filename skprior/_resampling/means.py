"""Means of document scores, and their error from the sampling of documents."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Means:
    """One mean for each label, with the jackknife over groups.

    ``weights`` is labels x documents, and averages each label's documents.
    ``deviations`` is labels x groups, and a row's squares sum to its variance.
    """

    weights: sparse.csr_array
    deviations: sparse.csr_array
    n_documents: NDArray[np.int64]
    n_groups: NDArray[np.int64]
    degrees: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        scores: NDArray[np.float64],
        labels: NDArray[np.int64],
        groups: NDArray[np.int64],
    ) -> Self:
        n_documents = np.bincount(labels)
        weights = sparse.csr_array(
            (1 / n_documents[labels], (labels, np.arange(len(labels))))
        )
        residuals = scores - (weights @ scores)[labels]

        # A cell is the documents of one group that have one label.
        _, firsts, cells, sizes = np.unique(
            labels * len(labels) + groups,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        cell_labels = labels[firsts]
        n_groups = np.bincount(cell_labels)
        n_others = np.maximum(n_documents[cell_labels] - sizes, 1)
        # How far a mean moves when it loses the cell.
        moves = np.bincount(cells, residuals) / n_others
        moves *= np.sqrt(1 - 1 / n_groups)[cell_labels]
        deviations = sparse.csr_array((moves, (cell_labels, groups[firsts])))
        # Groups of unequal size count as fewer, by Kish's effective number.
        n_effective = n_documents**2.0 / np.bincount(cell_labels, sizes**2.0)
        degrees = np.maximum(n_effective - 1, 1)
        return cls(weights, deviations, n_documents, n_groups, degrees)

    def errors(self) -> NDArray[np.float64]:
        """Give each mean's standard error, which is NaN with a single group."""
        variances = self.deviations.power(2).sum(axis=1)
        return np.where(self.n_groups > 1, np.sqrt(variances), np.nan)

    def error_of_difference(self, a: int, b: int) -> tuple[float, float]:
        """Give a standard error and its degrees of freedom.

        The habits of a group that has documents on both sides cancel.
        """
        first, second = self.deviations[[a, b]].toarray()
        is_known = self.n_groups[[a, b]].min() > 1
        error = float(np.linalg.norm(first - second)) if is_known else np.nan
        return error, self.degrees[[a, b]].min()

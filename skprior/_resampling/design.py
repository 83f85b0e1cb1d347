"""The correction of a bootstrap's variance for having few groups to draw from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._resampling.units import Units, linked_slices
from skprior._runtime.validation import check_stored_array, warn

# A factor for the variance and its degrees of freedom, with an entry an estimate.
Correction = tuple[NDArray[np.float64], NDArray[np.float64]]

_FEW_UNITS = 10


@dataclass(frozen=True)
class Design:
    """What the correction needs of the units: their number, tokens and overlap."""

    n_units: NDArray[np.int64]
    sizes: NDArray[np.float64]
    overlap: sparse.csr_array

    @staticmethod
    def describe(units: Units) -> dict[str, NDArray[Any]]:
        """Give the arrays that are stored beside the number of units."""
        overlap = units.overlap().tocoo()
        return {
            "sizes": units.slice_sizes,
            "pairs": np.array([overlap.row, overlap.col], dtype=np.int64),
            "overlaps": overlap.data,
        }

    @classmethod
    def restore(cls, n_units: NDArray[np.int64], arrays: Any) -> Self:
        n_slices = len(n_units)
        if not isinstance(arrays, dict):
            raise ValueError("The model is damaged: it lacks its design.")
        sizes, pairs, overlaps = (
            np.asarray(arrays.get(name)) for name in ("sizes", "pairs", "overlaps")
        )
        check_stored_array("the sizes", sizes, np.float64, (n_slices,))
        check_stored_array("the overlaps", overlaps, np.float64, (None,))
        check_stored_array("the pairs", pairs, np.int64, (2, len(overlaps)))
        if ((pairs >= 0) & (pairs < n_slices)).all() and (overlaps > 0).all():
            overlap = sparse.csr_array((overlaps, tuple(pairs)), (n_slices, n_slices))
            is_filled = n_units > 0
            if (
                np.isfinite([*sizes, overlaps.sum()]).all()
                and ((sizes > 0) == is_filled).all()
                and ((overlap.diagonal() > 0) == is_filled).all()
            ):
                return cls(n_units, sizes, overlap)
        raise ValueError("The model is damaged: its design and units disagree.")

    def correct(self, weights: Any) -> Correction:
        """Correct estimates that weigh the slices by the rows of ``weights``.

        An estimate rests on the groups of its own slices, and through the shared
        vectors on those of the whole corpus. It gets the worse correction of the two.
        """
        factor, degrees = self._satterthwaite(sparse.csr_array(abs(weights)))
        whole_factor, whole_degrees = self._satterthwaite(
            sparse.csr_array(self.sizes[None] / self.sizes.sum())
        )
        return np.fmax(factor, whole_factor), np.fmin(degrees, whole_degrees)

    def _satterthwaite(self, weights: sparse.csr_array) -> Correction:
        """Correct as if a slice were the mean of its groups; NaN for an empty one."""
        n_slices = len(self.n_units)
        strata = sparse.csr_array(
            ((self.n_units > 0) * 1.0, (range(n_slices), linked_slices(self.overlap)))
        )
        by_slice = sparse.csr_array(weights * (weights @ self.overlap))
        total = by_slice @ np.ones(n_slices)
        total[total == 0] = np.nan
        # Drawing n of n understates a variance by (n - 1) / n. One group says nothing
        # of the variance; it is treated like two, the worst case that says something.
        factor = total / (by_slice @ (1 - 1 / np.maximum(self.n_units, 2)))

        # Groups of unequal size count as fewer, by Kish's effective number.
        variances = sparse.csr_array(by_slice @ strata)
        variances.eliminate_zeros()
        inverse_degrees = sparse.csr_array(
            (weights @ strata).power(2) * variances.power(-1)
        )
        inverse_degrees.data = 1 / np.maximum(np.round(inverse_degrees.data) - 1, 1)
        return factor, total**2 / (inverse_degrees * variances.power(2)).sum(axis=1)


@dataclass(frozen=True)
class PooledDesign:
    """The one correction for all slices, which a state of version 1 keeps."""

    n_units: NDArray[np.int64]

    def correct(self, weights: Any) -> Correction:
        filled = self.n_units[self.n_units > 0]
        if len(filled) > 1 and filled.min() < _FEW_UNITS:
            warn(
                "This bootstrap was stored by an earlier release, whose intervals are "
                "too narrow in slices with few documents or groups. Fit it again."
            )
        n_free, ones = filled.sum() - len(filled), np.ones(weights.shape[0])
        return ones * (filled.sum() / n_free), ones * n_free

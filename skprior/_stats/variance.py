"""The variance of a bootstrap's estimate.

An estimate errs through the model, which the spread of the refits measures and
``SamplingDesign`` corrects for few groups. A mean of documents also errs through their
sampling, which ``Means`` measures. ``add_sampling_error`` joins the two.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._runtime.validation import check_stored_array, warn
from skprior._stats.designs import Units, linked_slices
from skprior._stats.intervals import Estimates
from skprior._stats.sandwich import divide

# A factor for the variance and its degrees of freedom, with an entry an estimate.
Correction = tuple[NDArray[np.float64], NDArray[np.float64]]

_FEW_UNITS = 10


def with_model_error(
    score: NDArray[Any], resampled: NDArray[Any], correction: Correction
) -> Estimates:
    """Take the spread of the refits along the first axis, passing over NaN."""
    factor, degrees = correction
    n_fits = (~np.isnan(resampled)).sum(axis=0)
    known = resampled[:, n_fits > 1].astype(np.float64)
    std = np.full(score.shape, np.nan)
    std[n_fits > 1] = np.nanstd(known, axis=0, ddof=1)
    degrees = np.maximum(np.minimum(n_fits - 1, degrees), 1)
    return Estimates(score.astype(np.float64), std * np.sqrt(factor), degrees)


def add_sampling_error(
    model: Estimates,
    resampled: NDArray[np.float64],
    sampling: Estimates,
    deviations: sparse.csr_array,
    draws: NDArray[np.uint8],
) -> Estimates:
    """Join the two errors of means, with the correlation that the resamples show.

    Groups that the model has learned from move both. If they happen to be cheerful,
    the model's zero rises with them, and the two errors partly cancel.

    ``resampled`` is resamples x means, and ``draws`` resamples x groups of the fit.
    ``deviations``, means x those groups, is their part of the sampling error.
    """
    by_model, by_sampling = (
        moves - moves.mean(axis=0) for moves in (resampled, (deviations @ draws.T).T)
    )
    lengths = np.linalg.norm(by_model, axis=0) * np.linalg.norm(by_sampling, axis=0)
    correlation = divide((by_model * by_sampling).sum(axis=0), lengths)
    shared = np.minimum(divide(deviations.power(2).sum(axis=1), sampling.std**2), 1)
    correlation = np.clip(correlation, -1, 1) * np.sqrt(shared)

    # The model's error is a multiple of the sampling error, plus one of its own.
    related = correlation * model.std
    joint, own = (sampling.std + related) ** 2, model.std**2 - related**2
    total = joint + own
    # Satterthwaite's degrees. The last term is for ``related``, itself an estimate.
    noise = joint**2 / sampling.degrees + own**2 / model.degrees
    noise += joint * (2 * shared * own + related**2) / (len(draws) - 1)
    degrees = np.maximum(divide(total**2, noise), 1)
    return Estimates(model.score, np.sqrt(total), degrees)


def bound_errors(model: Estimates, sampling: Estimates) -> Estimates:
    """Join the two errors of means without ``draws``, which older states lack.

    The sum of two standard deviations bounds that of the sum of their errors,
    whatever the correlation. The degrees of freedom are Satterthwaite's.
    """
    total = model.std + sampling.std
    share = divide(sampling.std, total)
    degrees = 1 / ((1 - share) ** 2 / model.degrees + share**2 / sampling.degrees)
    return Estimates(model.score, total, degrees)


@dataclass(frozen=True)
class SamplingDesign:
    """The units' number, tokens and overlap, which correct for having few of them."""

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


@dataclass(frozen=True)
class Means:
    """One mean for each label, with the jackknife over groups.

    ``weights`` is labels x documents, and averages each label's documents.
    ``deviations`` is labels x groups, and a row's squares sum to its variance.
    """

    values: NDArray[np.float64]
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
        values = weights @ scores
        residuals = scores - values[labels]

        # A cell is the documents of one group that have one label.
        _, firsts, cells, sizes = np.unique(
            labels * (groups.max() + 1) + groups,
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
        return cls(values, weights, deviations, n_documents, n_groups, degrees)

    def each(self) -> Estimates:
        """Give each mean its sampling error, which is NaN with a single group."""
        variances = self.deviations.power(2).sum(axis=1)
        std = np.where(self.n_groups > 1, np.sqrt(variances), np.nan)
        return Estimates(self.values, std, self.degrees)

    def difference(self, a: int, b: int) -> Estimates:
        """Give the first mean less the second, with its sampling error.

        The habits of a group that has documents on both sides cancel. The degrees of
        freedom are Welch's, but such a group counts only once.
        """
        pair = [a, b]
        first, second = self.deviations[pair].toarray()
        is_known = self.n_groups[pair].min() > 1
        std = np.linalg.norm(first - second) if is_known else np.nan
        degrees, variances = self.degrees[pair], np.array([first, second]) ** 2
        shares = divide(variances.sum(axis=1), np.full(2, variances.sum()))
        welch = 1 / max((shares**2 / degrees).sum(), 1 / degrees.sum())
        n_both = np.count_nonzero(first * second)
        most = max(degrees.sum() + 1 - n_both, degrees.min())
        found = self.values[a] - self.values[b], std, min(welch, most)
        return Estimates(*np.array(found)[:, np.newaxis])

"""Folds for cross-fitting, which keep groups and copies of a text together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skprior._supervised._kernels import hash_rows
from skprior._supervised.design import Split
from skprior._supervised.sparse import Indices
from skprior._text.labels import Target
from skprior._text.tokens import Tokens

# With the fit on all labels, these fill the solver's lanes twice.
N_FOLDS = 7


def number_copies(tokens: Tokens) -> Indices:
    """Give documents with the same words the same number, in order of appearance."""
    hashes = hash_rows(tokens.ids, tokens.starts, tokens.stops)
    _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int64)[places]


def distinct_rows(copies: Indices) -> Indices:
    return np.unique(copies, return_index=True)[1].astype(np.int64)


@dataclass(frozen=True)
class Folds:
    """Each row's fold, or -1 if no label is its group's or its text's.

    Unlabelled rows of a labelled group are held out too. Were they to learn their
    group's level when the labelled ones do not, a correction would count it twice.
    """

    folds: Indices
    is_labelled: NDArray[np.bool_]
    # A bit for each fold that holds the row or, in another group, a copy of its text.
    seen_in: NDArray[np.uint8]
    n_texts: int  # distinct ones with a label

    @classmethod
    def assign(cls, target: Target, copies: Indices, groups: Indices | None) -> Self:
        """Deal the units out at random; for classes, each class by itself."""
        is_labelled = target.weights > 0
        units = copies  # also for a single group, which cannot be held out
        if groups is not None and len(np.unique(groups[is_labelled])) > 1:
            units = groups
        distinct, firsts = np.unique(units[is_labelled], return_index=True)
        order = np.random.default_rng(0).permutation(len(distinct))
        ranks = np.arange(len(order))
        if target.kind == "classes":
            # Every class starts at the first fold, so that small ones leave together,
            # and no fit is tilted against the rows that it scores.
            strata = target.values[is_labelled][firsts]
            order = order[np.argsort(strata[order], kind="stable")]
            within = ranks - np.searchsorted(strata[order], strata[order])
            ranks = within if within.any() else ranks
        of_unit, of_copy = np.full((2, len(units)), -1, dtype=np.int64)
        of_unit[distinct[order]] = ranks % N_FOLDS
        folds = of_unit[units]
        of_copy[copies[is_labelled]] = folds[is_labelled]
        folds = np.where(folds >= 0, folds, of_copy[copies])
        bits = np.zeros(len(units), dtype=np.uint8)
        for fold in range(N_FOLDS):
            bits[copies[folds == fold]] |= np.uint8(1 << fold)
        return cls(folds, is_labelled, bits[copies], int((of_copy >= 0).sum()))

    @property
    def n_folds(self) -> int:
        return int(self.folds.max(initial=-1)) + 1

    def without(self, *folds: int) -> Split:
        """Learn from no label of these folds, and score their rows."""
        is_held = self.seen_in & np.uint8(sum(1 << fold for fold in folds)) > 0
        scored = np.flatnonzero(np.isin(self.folds, folds)).astype(np.int64)
        return Split(self.is_labelled & ~is_held, scored)

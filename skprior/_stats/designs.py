"""How groups of documents lie in the slices, and how they are drawn or shuffled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Units:
    """A unit is the documents of one group in one slice; its size counts tokens."""

    of_document: NDArray[np.int64]
    groups: NDArray[np.int64]
    slices: NDArray[np.int64]
    sizes: NDArray[np.float64]
    n_slices: int

    @classmethod
    def of(
        cls,
        groups: NDArray[np.int64],
        slices: NDArray[np.int64],
        lengths: NDArray[np.int64],
        n_slices: int,
    ) -> Self:
        """Find the units, given each document's group, slice and length."""
        keys = slices.astype(np.int64) * len(groups) + groups
        _, firsts, of_document = np.unique(keys, return_index=True, return_inverse=True)
        sizes = np.maximum(np.bincount(of_document, lengths), 1.0)
        return cls(of_document, groups[firsts], slices[firsts], sizes, n_slices)

    def __len__(self) -> int:
        return len(self.slices)

    @property
    def per_slice(self) -> NDArray[np.int64]:
        return np.bincount(self.slices, minlength=self.n_slices).astype(np.int64)

    @property
    def slice_sizes(self) -> NDArray[np.float64]:
        return np.bincount(self.slices, self.sizes, self.n_slices).astype(np.float64)

    def overlap(self) -> sparse.csr_array:
        """Sum, over groups, the product of a group's shares of two slices.

        If each group had an independent habit of variance 1, this would be the
        covariance of the slices' mean habits.
        """
        shares = sparse.csr_array(
            (self.sizes / self.slice_sizes[self.slices], (self.groups, self.slices)),
            shape=(self.groups.max() + 1, self.n_slices),
        )
        return sparse.csr_array(shares.T @ shares)

    def draw(self, generator: np.random.Generator) -> NDArray[np.uint8]:
        """Draw whole groups with replacement, and count how often each comes up.

        Each slice gets as many groups as it had. Slices that share a group are
        drawn as one, since that group's habits move them together.
        """
        order = np.argsort(self._strata, kind="stable")
        strata = self._strata[order]
        low = np.searchsorted(strata, strata, side="left")
        high = np.searchsorted(strata, strata, side="right")
        draws = np.bincount(order[generator.integers(low, high)], minlength=len(order))
        return draws.astype(np.uint8)  # The mean is 1, and 256 is out of reach.

    def documents(self, draws: NDArray[np.uint8]) -> NDArray[np.int64]:
        """Give the documents of a resample."""
        repeats = draws[self.groups[self.of_document]]
        return np.repeat(np.arange(len(self.of_document)), repeats)

    def shuffle(self, generator: np.random.Generator) -> NDArray[np.int64]:
        """Give, for each unit, the unit whose slice it takes.

        Groups that span equally many slices trade their whole sets of slices, and
        each deals its new set out among its units. So every shuffle has the same
        pattern of shared groups as the data, which makes the test exact. Moving
        units one by one would scatter a speaker whom the data has in neighbouring
        slices, and her habits would then pass for change.
        """
        spans = np.bincount(self.groups)
        if spans.max() == 1:
            return generator.permutation(len(self))
        group_ranks = generator.permutation(len(spans))[self.groups]
        unit_ranks = generator.permutation(len(self))
        takers = np.lexsort((unit_ranks, group_ranks, spans[self.groups]))
        sources = np.empty(len(self), dtype=np.int64)
        sources[takers] = np.lexsort((self.groups, spans[self.groups]))
        return sources

    @cached_property
    def _strata(self) -> NDArray[np.int64]:
        """Give each group's stratum."""
        strata = np.empty(self.groups.max() + 1, dtype=np.int64)
        strata[self.groups] = linked_slices(self.overlap())[self.slices]
        return strata


def linked_slices(overlap: sparse.csr_array) -> NDArray[np.int32]:
    """Give the same number to slices that a chain of shared groups connects."""
    return connected_components(overlap, directed=False)[1]

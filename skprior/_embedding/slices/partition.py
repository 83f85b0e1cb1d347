"""Which slice a document is in, and how a word's vectors in the slices are tied."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.corpus import Corpus

# The slice of a document that belongs to none. It is read by the mean of all slices.
SHARED = -1


@dataclass(frozen=True)
class Coupling:
    """A slice's vector is drawn around its parent's, with the slice's variance.

    The parent is the slice before (a chain) or one shared vector (a star).
    """

    variances: NDArray[np.float64]
    is_star: bool

    @classmethod
    def of(cls, variances: NDArray[np.float64], *, is_star: bool) -> "Coupling":
        return cls(np.clip(variances, 1e-30, 1e30), is_star)


@dataclass(frozen=True)
class Partition:
    """The static model's partition, which has one slice; others derive from it.

    ``kind`` is the name of the queries' argument and the tables' column.
    """

    names: NDArray[Any]
    kind: ClassVar[str | None] = None

    def __len__(self) -> int:
        return len(self.names)

    def locate(self, corpus: Corpus) -> NDArray[np.int64]:
        """Give each document's slice, or ``SHARED``."""
        return np.zeros(len(corpus), dtype=np.int64)

    def find(self, value: Any) -> int:
        """Give the slice that a query's argument stands for."""
        return 0

    def match(self, other: Any) -> NDArray[np.int64]:
        """Give, for each slice, its counterpart in a partition of the same kind."""
        return np.zeros(len(self), dtype=np.int64)

    def training_order(self, slices: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give the order in which training holds the slices of these documents."""
        return np.arange(len(self), dtype=np.int64)

    def relabel(self, corpus: Corpus, sources: NDArray[np.int64]) -> Corpus:
        """Give document ``i`` the time or category of document ``sources[i]``."""
        return corpus


WHOLE = Partition(np.array([""]))

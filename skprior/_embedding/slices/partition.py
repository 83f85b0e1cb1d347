"""Which slice a document is in, and how a word's vectors in the slices are tied."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.corpus import Corpus

# The slice of a document that belongs to none. It is read by the mean of all slices.
SHARED = -1

# Fewer words than this cannot show how movement depends on frequency.
_FEWEST_WORDS = 250
_WORDS_PER_BAND, _MOST_BANDS = 30, 40


@dataclass(frozen=True)
class Coupling:
    """A slice's coordinates are drawn around its parent's, with ``variance * gaps``.

    The parent is the slice before (a chain) or one shared vector (a star). Unless the
    variance ``is_given``, scores that are taken from uses estimate their own.
    """

    variance: float
    gaps: NDArray[np.float64]
    is_star: bool
    is_given: bool
    n_periods: int

    @classmethod
    def of(
        cls,
        variance: float | str,
        sigma: float,
        gaps: NDArray[np.float64],
        *,
        is_star: bool = False,
        most_periods: int | None = None,
    ) -> Self:
        """Read an estimator's ``sigma_d`` or ``sigma_c``."""
        is_given = not isinstance(variance, str)
        value = min(max(float(variance) if is_given else sigma / 100, 1e-30), 1e30)
        n_periods = min(len(gaps), most_periods or len(gaps))
        return cls(value, gaps, is_star, is_given, n_periods)

    @property
    def periods(self) -> NDArray[np.int64]:
        return find_periods(len(self.gaps), self.n_periods)

    @property
    def variances(self) -> NDArray[np.float64]:
        """Give the variance of each period's step, from the centre of the last."""
        gaps, periods = self.gaps, self.periods
        if self.n_periods < len(gaps):
            centres = np.bincount(periods, np.cumsum(gaps)) / np.bincount(periods)
            gaps = np.diff(centres, prepend=0)
        return np.clip(self.variance * gaps, 1e-30, 1e30)


def find_periods(n_slices: int, n_periods: int) -> NDArray[np.int64]:
    """Give each slice's period: the run of slices with which it shares its vectors."""
    return np.arange(n_slices, dtype=np.int64) * n_periods // n_slices


def renumber(slices: NDArray[np.int64], numbers: NDArray[Any]) -> NDArray[np.int64]:
    """Give documents' slices other numbers; those in no slice stay there."""
    return np.append(numbers, SHARED).astype(np.int64)[slices]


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


WHOLE = Partition(np.array([""]))


def beyond_frequency(
    moves: NDArray[Any], counts: NDArray[np.int64], half_trusted: int
) -> NDArray[Any]:
    """Scale each word's movement between slices as if it had a typical frequency.

    The coupling holds a word back the less the more often it occurs, so frequent words
    move furthest whether or not their meaning changes. Rare words scatter widely about
    their usual move, so at the count ``half_trusted`` only half the excess is kept.
    """
    # A word that cannot move, since its slices do not use it, says nothing of the rest.
    order = np.flatnonzero(moves > 0)
    if len(order) < _FEWEST_WORDS:
        return moves
    order = order[np.argsort(-counts[order], kind="stable")]
    n_bands = min(len(order) // _WORDS_PER_BAND, _MOST_BANDS)
    # Counts fall fastest among the first words, so the bands are narrowest there.
    edges = (np.arange(1, n_bands) / n_bands) ** 1.5 * len(order)
    bands = np.split(order, edges.astype(np.int64))[::-1]
    centres = [np.median(np.log(counts[band])) for band in bands]
    usual = [np.median(np.log(moves[band])) for band in bands]
    expected = np.exp(np.interp(np.log(counts), centres, usual))
    trust = counts / (counts + half_trusted)
    return np.median(moves[order]) * (moves / expected) ** trust

"""Let a rare word borrow from words that begin or end like it."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._base.linalg import Space, standardise_rows
from skprior._embedding.consensus import constants as tuned

_COLUMNS_AT_ONCE = 16


def borrow_from_relatives(
    space: Space, words: Collection[str], counts: NDArray[np.int64]
) -> None:
    """Move each row towards the mean of its word's relatives, in place.

    How far depends on how well relatives predict each other in this corpus, so where
    spelling says nothing about meaning, nothing moves.
    """
    affixes = _find_affixes(words)
    weights = tuned.reliability(counts)
    members = np.bincount(affixes.indices, minlength=affixes.shape[1])
    owners = np.repeat(np.arange(len(words)), np.diff(affixes.indptr))
    # Each affix gives the mean of its other words. Rare affixes say more.
    says = np.log(len(words) / members)[affixes.indices] + 1
    says *= members[affixes.indices] > 1
    says /= np.bincount(owners, says, len(words))[owners] + 5
    others = (affixes.T @ weights)[affixes.indices] - weights[owners]
    blend = affixes.copy()
    blend.data = (says / (others + 1)).astype(np.float32)
    own_part = blend.sum(axis=1)[:, np.newaxis]

    relatives = np.empty_like(space)
    for first in range(0, space.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(first, first + _COLUMNS_AT_ONCE)
        weighted = space[:, columns] * weights[:, np.newaxis]
        relatives[:, columns] = blend @ (affixes.T @ weighted) - own_part * weighted
    agreement = weights @ np.einsum("ij,ij->i", space, relatives)
    spread = weights @ np.einsum("ij,ij->i", relatives, relatives)
    slope = np.clip(agreement / (spread + 1), 0, 1)
    need = tuned.HALF_BORROWING_COUNT / (tuned.HALF_BORROWING_COUNT + counts)
    relatives *= (tuned.BORROWING * slope * need).astype(np.float32)[:, np.newaxis]
    space += relatives
    standardise_rows(space)


def _find_affixes(words: Collection[str]) -> sparse.csr_array:
    """Give a matrix of ones, words x affixes."""
    rows, columns, n_affixes = [], [], 0
    for length in *tuned.PREFIX_LENGTHS, *(-n for n in tuned.SUFFIX_LENGTHS):
        part = slice(length) if length > 0 else slice(length, None)
        shortest = length if length > 0 else 2 - length
        numbers: dict[str, int] = defaultdict(count(n_affixes).__next__)
        found = np.array(
            [numbers[w[part]] if len(w) >= shortest else -1 for w in words]
        )
        rows.append(np.flatnonzero(found >= 0))
        columns.append(found[found >= 0])
        n_affixes += len(numbers)
    places = np.concatenate(rows), np.concatenate(columns)
    ones = np.ones(len(places[0]), dtype=np.float32)
    return sparse.csr_array((ones, places), shape=(len(words), n_affixes))

"""Deal documents into a few cells, so that the cost of a test does not grow with them.

Groups are dealt into blocks, which are as independent as the groups. Many times are
joined into bins. A cell is the documents of one block in one bin.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._text.frames import ordered_categories
from skprior._text.labels import as_column, find_column, number_sorted
from skprior._text.quoting import name_words
from skprior._text.times import parse_times

Integers = NDArray[np.int64]

# The numbers of blocks and of bins of time to try, until there are few enough cells.
# With n blocks, the least p-value is about that of a z-score of sqrt(n).
_SIZES = (64, 64), (32, 32), (32, 16), (32, 8)
_FEW_CELLS, _MOST_CELLS = 384, 4096


@dataclass(frozen=True)
class Values:
    """The distinct values of ``by``, in order, and each document's place among them."""

    names: NDArray[Any]
    codes: Integers
    is_time: bool

    @classmethod
    def read(cls, by: Any, X: Any, n_documents: int) -> Self:
        by = find_column("by", by, X)
        labels, codes = number_sorted("by", by, None, n_documents)
        if len(labels) < 2:
            raise ValueError(
                f"by has only one value, [{name_words(labels)}], so there is nothing "
                "to compare. Give times or categories that differ."
            )
        names = as_column(labels)
        if (is_ordered := _is_ordered(by)) is not None:
            return cls(names, codes, is_ordered)
        try:
            order = np.argsort(parse_times(labels).values, kind="stable")
        except ValueError:
            return cls(names, codes, False)
        return cls(names[order], np.argsort(order).astype(np.int64)[codes], True)


def _is_ordered(values: Any) -> bool | None:
    """Tell whether a categorical has an order; give None for any other column."""
    if ordered_categories(values) is not None:
        return True
    return getattr(getattr(values, "dtype", None), "ordered", None)


@dataclass(frozen=True)
class Cells:
    """Each document's cell, and each cell's block, bin and number of groups.

    Cells are sorted by bin. Bin ``i`` holds the values from ``edges[i]`` up to, but not
    including, ``edges[i + 1]``.
    """

    of_document: Integers
    blocks: Integers
    bins: Integers
    n_groups: Integers
    edges: Integers
    is_time: bool

    def __len__(self) -> int:
        return len(self.bins)

    @classmethod
    def deal(
        cls, values: Values, groups: Integers, seed: int, *, joins_times: bool = True
    ) -> Self:
        n_values = len(values.names)
        turns = np.random.default_rng(seed).permutation(groups.max() + 1)
        joins_times &= values.is_time
        for n_blocks, most_bins in _SIZES:
            n_bins = min(n_values, most_bins) if joins_times else n_values
            bin_of_value = np.arange(n_values) * n_bins // n_values
            bins = bin_of_value[values.codes]
            # A category is told from the others only by pairs of its own blocks.
            fewest = 1 if joins_times else 4 if n_bins <= 128 else 2
            blocks = _deal(groups, bins, turns, n_blocks, fewest)
            keys, cells = np.unique(bins * len(groups) + blocks, return_inverse=True)
            if len(keys) <= max(_FEW_CELLS, fewest * n_bins):
                break
        if len(keys) > _MOST_CELLS:
            raise ValueError(
                f"by has {n_values:,} values, and at most {_MOST_CELLS // 2:,} can "
                "be compared. Merge some, or leave out the rare ones."
            )
        firsts = np.unique(bins * len(groups) + groups, return_index=True)[1]
        return cls(
            cells.astype(np.int64),
            keys % len(groups),
            keys // len(groups),
            np.bincount(cells[firsts]),
            np.searchsorted(bin_of_value, np.arange(n_bins + 1)),
            values.is_time,
        )

    def check_testable(self, names: NDArray[Any]) -> None:
        """Require that a word's change could be told from its documents' quirks."""
        per_bin = np.bincount(self.bins)
        needs_pairs = not self.is_time or len(per_bin) == 2
        has_pairs = np.count_nonzero(per_bin > 1) >= 2
        if len(np.unique(self.blocks)) < 4 or (needs_pairs and not has_pairs):
            raise ValueError(
                "There are too few documents or groups to tell a change from chance: "
                "it takes four, and two categories or sides with two each. Use smaller "
                "groups, or cut long documents into passages."
            )
        if not self.is_time and (is_lone := per_bin == 1).any():
            warn(
                f"The test leaves out {name_words(names[is_lone].tolist())}: a "
                "category with one document or group cannot be told from its habits. "
                "Merge such categories, or use smaller groups or documents."
            )

    def by_bin(self, values: NDArray[Any]) -> NDArray[Any]:
        """Add up the second axis, which runs over cells, within each bin."""
        firsts = np.flatnonzero(np.diff(self.bins, prepend=-1))
        return np.add.reduceat(values, firsts, axis=1)


def _deal(
    groups: Integers, bins: Integers, turns: Integers, n_blocks: int, fewest: int
) -> Integers:
    """Give each document's block. Groups that start in one bin share some blocks."""
    starts = np.full(len(turns), bins.max())
    np.minimum.at(starts, groups, bins)
    each = max(fewest, -(-n_blocks // len(np.unique(starts))))
    places = np.argsort(np.lexsort((turns, starts)))
    return np.unique(starts * each + places % each, return_inverse=True)[1][groups]

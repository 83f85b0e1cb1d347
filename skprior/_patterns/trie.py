"""Word sets stored as a prefix tree in three flat arrays: 12 bytes a set."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skprior._runtime.records import require
from skprior._runtime.validation import check_stored_array

from ._kernels import HIGHEST_ORDER

MAX_NODES = 2**31 - 2


class Trie(NamedTuple):
    """A node is the set of the words on its path, which runs from rare to frequent.

    Nodes are numbered order by order, and node ``r`` is the single word of rank ``r``.
    The children of a node are ``first_child[node]:first_child[node + 1]``, by rank.
    """

    words: np.ndarray
    supports: np.ndarray
    first_child: np.ndarray

    @classmethod
    def from_counts(
        cls, words: np.ndarray, supports: np.ndarray, n_children: np.ndarray
    ) -> "Trie":
        """Build from child counts, which may stop after the last parent."""
        first_child = np.zeros(len(words) + 1, dtype=np.int32)
        first_child[0] = len(words) - n_children.sum()
        first_child[1 : len(n_children) + 1] = n_children
        return cls(words, supports, np.cumsum(first_child, out=first_child))

    @property
    def n_words(self) -> int:
        return int(self.first_child[0])

    def get_nodes(self, order: int) -> range:
        """Return the nodes of the sets of this many words."""
        start = 0
        for _ in range(order - 1):
            start = int(self.first_child[start])
        return range(start, int(self.first_child[start]))

    def find_parents(self, nodes: np.ndarray) -> np.ndarray:
        """Return each node's parent; -1 for a single word, and for -1."""
        return (np.searchsorted(self.first_child, nodes, "right") - 1).astype(np.int32)

    def find_paths(self, nodes: np.ndarray) -> np.ndarray:
        """Return a row of ranks for each node, filled up with -1."""
        order = np.argsort(nodes)  # Rising nodes are looked up several times faster.
        nodes = nodes[order]
        columns: list[np.ndarray] = []
        while not columns or (nodes >= 0).any():
            columns.append(np.where(nodes >= 0, self.words[nodes], -1))
            nodes = self.find_parents(nodes)
        paths = np.empty((len(nodes), len(columns)), dtype=np.int32)
        paths[order] = np.column_stack(columns)
        return paths

    def find_path(self, node: int) -> list[int]:
        """Return the ranks of one node, without the overhead of array calls."""
        first_child, ranks = self.first_child.data, []
        while node >= 0:
            ranks.append(self.words.item(node))
            node = bisect_right(first_child, node, 0, node + 1) - 1
        return ranks

    def find_node(self, ranks: Iterable[int]) -> int:
        """Return the node of a set of ranks, or -1."""
        node, *rest = sorted(ranks, reverse=True)
        for rank in rest:
            start, end = self.first_child[node : node + 2]
            node = int(start + np.searchsorted(self.words[start:end], rank))
            if node == end or self.words[node] != rank:
                return -1
        return node

    def add_words(self, supports: np.ndarray) -> "Trie":
        """Return the trie with more single words, which come before all sets."""
        n, ranks = self.n_words, self.n_words + np.arange(len(supports))
        childless = np.full(len(ranks), self.first_child[n])
        return Trie(
            np.insert(self.words, n, ranks),
            np.insert(self.supports, n, supports),
            np.insert(self.first_child, n, childless) + len(ranks),
        )

    def mark_paths(self, nodes: np.ndarray) -> np.ndarray:
        """Return a mask of these nodes, their ancestors and the words of both."""
        marked = np.zeros(len(self.words), dtype=bool)
        marked[nodes] = True
        for order in range(HIGHEST_ORDER, 1, -1):
            level = self.get_nodes(order)
            found = np.flatnonzero(marked[level.start : level.stop]) + level.start
            marked[self.find_parents(found.astype(np.int32))] = True
            marked[self.words[found]] = True
        return marked

    def prune(self, kept: np.ndarray, nodes: np.ndarray) -> tuple["Trie", np.ndarray]:
        """Return the trie of a mask closed under `mark_paths`, and `nodes` in it."""
        if kept.all():
            return self, nodes
        renumbered = np.zeros(len(kept) + 1, dtype=np.int32)
        np.cumsum(kept, out=renumbered[1:])
        first_child = renumbered[self.first_child[np.append(kept, True)]]
        trie = Trie(renumbered[self.words[kept]], self.supports[kept], first_child)
        return trie, renumbered[nodes]

    def check(self, nodes: np.ndarray) -> None:
        """Raise ValueError unless the kernels can walk to these nodes safely."""
        for array in (*self, nodes):
            check_stored_array("each array of patterns", array, np.int32, (None,))
        n_nodes, first_child = len(self.words), self.first_child
        require(len(self.supports) == n_nodes == len(first_child) - 1)
        require(first_child[0] >= 0 and first_child[-1] == n_nodes)
        require((first_child[:-1] <= first_child[1:]).all())
        require(self.get_nodes(HIGHEST_ORDER).stop == n_nodes)
        for indices, size in (self.words, self.n_words), (nodes, n_nodes):
            require(((indices >= 0) & (indices < size)).all())

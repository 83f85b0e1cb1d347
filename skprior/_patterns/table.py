"""The patterns that a fit kept, with the look-up tables that follow from them."""

from typing import NamedTuple, Self

import numpy as np

from .index import invert_rows
from .trie import Trie


class PatternTable(NamedTuple):
    """Built once for a fit or a load, so that a query costs only what it reads."""

    trie: Trie
    nodes: np.ndarray  # the node of each pattern, strongest first
    positions: np.ndarray  # the place of each node in `nodes`, or -1
    words: list[str]  # the word of each rank
    ranks: dict[str, int]  # the rank of each word

    @classmethod
    def build(cls, trie: Trie, nodes: np.ndarray, words: list[str]) -> Self:
        ranks = {word: rank for rank, word in enumerate(words)}
        return cls(trie, nodes, invert_rows(nodes, len(trie.words)), words, ranks)

    def find_position(self, words: tuple[str, ...]) -> int:
        """Return the position of the pattern of these words, or -1."""
        if not words or not all(word in self.ranks for word in words):
            return -1
        node = self.trie.find_node(self.ranks[word] for word in words)
        return int(self.positions[node]) if node >= 0 else -1

"""The patterns that a fit kept, whose words are spelt out only when they are read."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .index import invert_rows
from .trie import Trie

Pattern = tuple[str, ...]

_BATCH_SIZE = 1 << 16
_N_SHOWN = 10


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

    def list_members(
        self, vocabulary: Mapping[str, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the patterns as (int32 rows of `vocabulary`, int64 offsets)."""
        rows = np.array([vocabulary[word] for word in self.words], dtype=np.int32)
        ids, lengths = [rows[:0]], [np.zeros(1, dtype=np.int64)]
        for start in range(0, len(self.nodes), _BATCH_SIZE):
            paths = self.trie.find_paths(self.nodes[start : start + _BATCH_SIZE])
            ids.append(rows[paths[paths >= 0]])
            lengths.append((paths >= 0).sum(axis=1))
        return np.concatenate(ids), np.cumsum(np.concatenate(lengths))


class PatternSequence(Sequence[Pattern]):
    """Behaves as a read-only list of tuples, each in alphabetical order."""

    def __init__(self, table: PatternTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table.nodes)

    def __getitem__(self, key: Any) -> Any:
        """Return a tuple for an integer; a list for a slice, indices or a mask."""
        table = self._table
        if isinstance(key, slice | list) or getattr(key, "ndim", 0) == 1:
            return list(spell_nodes(table.trie, table.nodes[key], table.words))
        position = operator.index(key)
        if not -len(self) <= position < len(self):
            raise IndexError(f"There is no pattern {position} among {len(self)}.")
        return _spell_node(table.trie, table.nodes.item(position), table.words)

    def __iter__(self) -> Iterator[Pattern]:
        return spell_nodes(self._table.trie, self._table.nodes, self._table.words)

    def __reversed__(self) -> Iterator[Pattern]:
        return spell_nodes(self._table.trie, self._table.nodes[::-1], self._table.words)

    def __contains__(self, pattern: object) -> bool:
        return self._locate(pattern) >= 0

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        position = self._locate(value)
        if position not in range(len(self))[start:stop]:
            raise ValueError(
                f"{value!r} is not among the patterns, which are tuples of words in "
                "alphabetical order."
            )
        return position

    def count(self, value: Any) -> int:
        return int(value in self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple | PatternSequence):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        if len(self) <= _N_SHOWN:
            return repr(self[:])
        return f"{repr(self[:_N_SHOWN])[:-1]}, ... {len(self) - _N_SHOWN:,} more]"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        # One tuple an element, whether or not all have the same length.
        return np.fromiter(self, dtype=object, count=len(self))

    def __reduce__(self) -> tuple[type, tuple[list[Pattern]]]:
        # A pickle must not name this private class.
        return list, (list(self),)

    def _locate(self, pattern: object) -> int:
        if (
            isinstance(pattern, tuple)
            and all(isinstance(word, str) for word in pattern)
            and list(pattern) == sorted(pattern)
        ):
            return self._table.find_position(pattern)
        return -1


def spell_nodes(trie: Trie, nodes: np.ndarray, words: list[str]) -> Iterator[Pattern]:
    """Yield the words of each node, in alphabetical order."""
    if len(nodes) < len(words) // 8:  # Too few to repay sorting all the words.
        yield from (_spell_node(trie, node, words) for node in nodes.tolist())
        return
    by_spelling = sorted(range(len(words)), key=words.__getitem__)
    alphabet = np.array(words, dtype=object)[by_spelling]
    # Short paths are padded with -1. That index reads the appended entry, which is
    # larger than all others, so the padding stays at the end when a row is sorted.
    places = np.append(np.argsort(by_spelling), len(words))
    for start in range(0, len(nodes), _BATCH_SIZE):
        paths = trie.find_paths(nodes[start : start + _BATCH_SIZE])
        orders = (paths >= 0).sum(axis=1)
        paths = np.sort(places[paths], axis=1)
        # One stream of tuples for each order; each node takes the next of its own.
        of_order = {
            order: zip(*alphabet[paths[orders == order, :order].T], strict=True)
            for order in np.unique(orders).tolist()
        }
        yield from map(next, map(of_order.__getitem__, orders.tolist()))


def _spell_node(trie: Trie, node: int, words: list[str]) -> Pattern:
    return tuple(sorted([words[rank] for rank in trie.find_path(node)]))

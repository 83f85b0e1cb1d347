"""A sequence of word tuples that are spelt out only when they are read."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .trie import Trie

Pattern = tuple[str, ...]

_BATCH_SIZE = 1 << 16
_N_SHOWN = 10


class PatternSequence(Sequence[Pattern]):
    """Behaves as a read-only list of tuples, each in alphabetical order."""

    def __init__(self, trie: Trie, nodes: np.ndarray, words: list[str]) -> None:
        self._trie, self._nodes, self._words = trie, nodes, words
        self._ranks: dict[str, int] | None = None

    def __len__(self) -> int:
        return len(self._nodes)

    def __getitem__(self, key: Any) -> Any:
        """Return a tuple for an integer; a list for a slice, indices or a mask."""
        if isinstance(key, slice | list) or getattr(key, "ndim", 0) == 1:
            return list(PatternSequence(self._trie, self._nodes[key], self._words))
        position = operator.index(key)
        if not -len(self) <= position < len(self):
            raise IndexError(f"There is no pattern {position} among {len(self)}.")
        ranks = self._trie.find_path(self._nodes.item(position))
        return tuple(sorted([self._words[rank] for rank in ranks]))

    def __iter__(self) -> Iterator[Pattern]:
        if len(self) < len(self._words) // 8:  # Too few to repay sorting the words.
            yield from map(self.__getitem__, range(len(self)))
            return
        by_spelling = sorted(range(len(self._words)), key=self._words.__getitem__)
        words = np.array(self._words, dtype=object)[by_spelling]
        # The -1 that fills up a path reads the last entry, and so sorts last.
        places = np.append(np.argsort(by_spelling), len(words))
        for start in range(0, len(self), _BATCH_SIZE):
            paths = self._trie.find_paths(self._nodes[start : start + _BATCH_SIZE])
            orders = (paths >= 0).sum(axis=1)
            paths = np.sort(places[paths], axis=1)
            of_order = {
                order: zip(*words[paths[orders == order, :order].T], strict=True)
                for order in np.unique(orders).tolist()
            }
            yield from map(next, map(of_order.__getitem__, orders.tolist()))

    def __reversed__(self) -> Iterator[Pattern]:
        return iter(PatternSequence(self._trie, self._nodes[::-1], self._words))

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
        if self._ranks is None:
            self._ranks = {word: rank for rank, word in enumerate(self._words)}
        if not (
            isinstance(pattern, tuple)
            and pattern
            and all(isinstance(word, str) and word in self._ranks for word in pattern)
            and list(pattern) == sorted(pattern)
        ):
            return -1
        node = self._trie.find_node(self._ranks[word] for word in pattern)
        positions = np.flatnonzero(self._nodes == node)
        return int(positions[0]) if len(positions) else -1

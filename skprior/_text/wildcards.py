"""Find the words that fit a pattern, where ``*`` is any letters and ``?`` is one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate

_WILDCARD = re.compile(r"[*?]")
_FEW_ENOUGH_TO_TRY = 64


def has_wildcard(text: str) -> bool:
    # Without a letter it is an emoticon or punctuation, such as ":*" or "?".
    return bool(_WILDCARD.search(text)) and any(c.isalnum() for c in text)


def count_fixed(pattern: str) -> int:
    """Count the characters that a pattern spells out: the length of its stem."""
    return len(_WILDCARD.sub("", pattern))


def _fold(text: str) -> str:
    # Lowering "ΟΔΟΣ*" gives a final sigma, which the longer words do not have.
    return text.replace("ς", "σ")


class WordIndex:
    """Words, ordered on demand so that a pattern need not try them all."""

    def __init__(self, words: Collection[str]) -> None:
        self._words = words

    def __contains__(self, word: str) -> bool:
        return word in self._set

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def match(self, pattern: str) -> list[str]:
        """List the words that fit, sorted. Without a wildcard, that is the word."""
        if not has_wildcard(pattern):
            return [pattern] if pattern in self else []
        pattern = _fold(pattern)
        fits = _compile(pattern).fullmatch
        return sorted(word for word in self._candidates(pattern) if fits(_fold(word)))

    def _candidates(self, pattern: str) -> list[str]:
        pieces = _WILDCARD.split(pattern)
        longest = max(pieces, key=len)
        if start := pieces[0]:
            words = self._by_start
            low = bisect_left(words, start, key=_fold)
            high = bisect_left(words, start + "\U0010ffff", low, key=_fold)
            if high - low <= _FEW_ENOUGH_TO_TRY or longest == start:
                return words[low:high]
        return list(self._containing(longest))

    def _containing(self, piece: str) -> Iterator[str]:
        text, ends = self._joined
        at = text.find(piece)
        while at >= 0:
            position = bisect_right(ends, at)
            yield self._by_start[position]
            at = text.find(piece, ends[position])

    @cached_property
    def _set(self) -> Collection[str]:
        return self._words if isinstance(self._words, dict) else set(self._words)

    @cached_property
    def _by_start(self) -> list[str]:
        return sorted(self._words, key=_fold)

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        ends = list(accumulate(len(word) + 1 for word in self._by_start))
        return _fold("\n".join(self._by_start)), ends


def _compile(pattern: str) -> re.Pattern[str]:
    first, *others = (
        re.escape(piece).replace(r"\?", r"\S") for piece in pattern.split("*")
    )
    # Atomic groups keep many stars from backtracking through a long word.
    middle = "".join(rf"(?>\S*?{piece})" for piece in others[:-1])
    return re.compile(first + middle + (rf"\S*{others[-1]}" if others else ""))

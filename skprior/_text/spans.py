"""Find where in a text each of its tokens is written."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from skprior._text.rules import TextRules
from skprior._text.spelling import SPELLING, Role, character_role, normalise
from skprior._text.tokens import split_words

Spans = NDArray[np.int64]

# The built-in tokeniser, over a text whose characters are replaced by their roles.
_LETTER = f"{Role.LETTER:d}{Role.UNSPACED:d}"
_WORD = re.compile(
    f"[{_LETTER}](?:[{_LETTER}{Role.MARK:d}{Role.INVISIBLE:d}]"
    f"|{Role.JOINER:d}(?={Role.INVISIBLE:d}*[{_LETTER}{Role.MARK:d}]))*+"
)
_REST_OF_WORD = re.compile(f"[{Role.LETTER:d}{Role.MARK:d}]*")
_BETWEEN_SPACES = re.compile(r"\S+")


class _Translation(dict[int, str]):
    """A table for ``str.translate`` that is filled as characters are met."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


@cache
def _roles(spelling: int) -> _Translation:
    return _Translation(lambda character: f"{character_role(character, spelling):d}")


def _fold(character: str) -> str:
    """Drop case, accents and typography, in which a token may differ from its text."""
    parts = unicodedata.normalize("NFKD", normalise(character, True).casefold())
    return "".join(part for part in parts if character_role(part) != Role.MARK)


_FOLDED = _Translation(_fold)


def find_spans(text: str, tokens: list[str], rules: TextRules) -> Spans | None:
    """Give the start and the end of each token, or None if they cannot be told."""
    if rules.is_built_in:
        roles = text.translate(_roles(rules.spelling))
        spans = [word.span() for word in _WORD.finditer(roles)]
        if len(spans) == len(tokens):
            return np.array(spans, dtype=np.int64).reshape(-1, 2)
    found = _search(text, tokens)
    return _count_between_spaces(text, tokens, rules) if found is None else found


def _search(text: str, tokens: list[str]) -> Spans | None:
    """Find each token in turn, at the start of a word."""
    folded = text.translate(_FOLDED)
    roles, inside_word = folded.translate(_roles(SPELLING)), f"{Role.LETTER:d}" * 2
    spans, stop = [], 0
    for token in tokens:
        token = token.translate(_FOLDED)
        start = folded.find(token, stop)
        while start > 0 and roles[start - 1 : start + 1] == inside_word:
            start = folded.find(token, start + 1)
        if start < 0:
            return None
        stop = start + len(token)
        if roles[stop - 1 : stop + 1] == inside_word:  # a stem
            stop = next(_REST_OF_WORD.finditer(roles, stop)).end()
        spans.append((start, stop))
    widths = [len(_FOLDED[ord(character)]) for character in text]
    origins = np.repeat(np.arange(len(text) + 1, dtype=np.int64), [*widths, 1])
    return origins[np.array(spans, dtype=np.int64).reshape(-1, 2)]


def _count_between_spaces(
    text: str, tokens: list[str], rules: TextRules
) -> Spans | None:
    """Place tokens that are spelt anew, such as lemmas, by what each piece gives."""
    count = cache(lambda piece: len(split_words(piece, rules)))
    spans = [
        piece.span()
        for piece in _BETWEEN_SPACES.finditer(text)
        for _ in range(count(piece[0]))
    ]
    if len(spans) != len(tokens):
        return None
    return np.array(spans, dtype=np.int64).reshape(-1, 2)

"""French and Italian elision, which the built-in tokeniser leaves inside the word."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence

from skprior._text.entries import name_some

_ELIDED = frozenset(
    "c d j l m n s t qu jusqu lorsqu puisqu quoiqu "  # noqa: SIM905
    "un all coll dall dell nell quell quest sull".split()
)
_VOWELS = "aeiouyhœæ"
# Names such as "d'Arcy" hide a few uses of a word in any language.
_SHARE_WORTH_A_WARNING = 0.1


def find_elisions(types: Iterable[str]) -> dict[str, list[str]]:
    """Map each word to the tokens that hide it, as "l'orage" hides "orage"."""
    found: dict[str, list[str]] = {}
    for token in types:
        if "'" in token:
            first, _, word = token.partition("'")
            if first.lower() in _ELIDED and _draws_elision(word):
                found.setdefault(word, []).append(token)
    return found


def elided_forms(word: str, vocabulary: Collection[str]) -> list[str]:
    """List the tokens of a vocabulary that hide one word."""
    if not _draws_elision(word):
        return []
    return sorted(
        form for first in _ELIDED if (form := f"{first}'{word}") in vocabulary
    )


def _draws_elision(word: str) -> bool:
    return len(word) > 1 and unicodedata.normalize("NFD", word[0])[0].lower() in _VOWELS


def hides_much(n_hidden: int, n_seen: int) -> bool:
    return n_hidden > _SHARE_WORTH_A_WARNING * n_seen


def explain_elision(tokens: Sequence[str]) -> str:
    return (
        f"Tokens such as {name_some(tokens)} count as words of their own, and hide the "
        "word after the apostrophe. For French or Italian, set token_pattern=r'\\w+'."
    )

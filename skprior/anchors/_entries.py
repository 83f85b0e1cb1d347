"""What every dictionary form shares: words, numbers and the names of poles."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

Poles = dict[str, list[Any]]
Anchors = dict[str, Poles]

POLES = ("positive", "negative", "neutral")
_LABELS = {  # With the names that LIWC and the Moral Foundations Dictionary use.
    "positive": r"positi(ves?|v|f|vos?|vas?)|(tone )?pos|\+|posemo|virtue",
    "negative": r"n[eé]gati(ves?|v|f|vos?|vas?)|(tone )?neg|-|negemo|vice",
    "neutral": r"neu|neut|neutr(al|e|o)",
}
LIST_NOUN = re.compile(r"[ -]?\b(word ?list|word|term|pole|anchor|seed|list)s?\b[ -]?")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.I)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def clean_word(word: object, where: str) -> str:
    """Tidy an entry's spaces and accents. Case is the estimator's business."""
    if not isinstance(word, str):
        raise TypeError(f"{where}: expected a word, got {word!r}; give a string.")
    word = word.replace("\ufeff", "").replace("\u200b", "").strip()
    if not word:
        raise ValueError(f"{where}: the word is empty; fill it in or remove the entry.")
    if _UNPRINTABLE.search(word):
        raise ValueError(
            f"{where}: {word[:60]!r} holds a line break, tab or control character; "
            "remove it, or close the quotation mark before it."
        )
    return unicodedata.normalize("NFC", " ".join(word.split()))


@lru_cache(maxsize=1024)
def fold(label: str) -> str:
    """Reduce a column or category name to what matters when comparing it."""
    label = unicodedata.normalize("NFKC", label).casefold()
    label = re.sub(r"(?<=\w)\s*\([^()]*\)\s*$", "", label)
    return " ".join(label.replace("_", " ").split()).strip(".:# ")


@lru_cache(maxsize=1024)
def pole_named(label: str) -> str | None:
    """Return the pole that a label such as "POS" or "Negative words" stands for."""
    label = LIST_NOUN.sub("", fold(label))
    return next((pole for pole in POLES if re.fullmatch(_LABELS[pole], label)), None)


def is_missing(cell: str) -> bool:
    return cell.lower() in {"", "na", "n/a", "nan", "null", "none", "#n/a", *"-?."}


def parse_number(cell: str) -> float | None:
    """Read a finite number written with a decimal point or comma."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    number = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return number if math.isfinite(number) else None

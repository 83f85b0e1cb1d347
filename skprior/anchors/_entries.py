"""What every dictionary form shares: words, numbers and the names of poles."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable

Poles = dict[str, list[str]]
Anchors = dict[str, Poles]

POLES = ("positive", "negative", "neutral")
_POLE_OF_LABEL = {
    **dict.fromkeys(["positive", "pos", "positiv", "positif", "+"], "positive"),
    **dict.fromkeys(["negative", "neg", "negativ", "négatif", "-"], "negative"),
    **dict.fromkeys(["neutral", "neu", "neut", "neutre"], "neutral"),
    # The names that LIWC and the Moral Foundations Dictionary give their poles.
    **dict.fromkeys(["posemo", "tone pos", "virtue"], "positive"),
    **dict.fromkeys(["negemo", "tone neg", "vice"], "negative"),
}
_MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-", "?", "."}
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


def fold(label: str) -> str:
    """Reduce a column or category name to what matters when comparing it."""
    label = unicodedata.normalize("NFKC", label).casefold()
    label = re.sub(r"(?<=\w)\s*\([^()]*\)\s*$", "", label)
    return " ".join(label.replace("_", " ").split()).strip(".:# ")


def pole_named(label: str) -> str | None:
    """Return the pole that a label such as "POS" or "Negative words" stands for."""
    return _POLE_OF_LABEL.get(re.sub(r" (words?|terms?|pole)$", "", fold(label)))


def misspelt_pole(label: str) -> str | None:
    """Return the pole whose name `label` narrowly misses."""
    label = fold(label)
    similar = [pole for pole in POLES if abs(len(pole) - len(label)) <= 1]
    close = difflib.get_close_matches(label, similar, n=1, cutoff=0.85)
    return close[0] if close and not pole_named(label) else None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def parse_number(cell: str) -> float | None:
    """Read a finite number written with a decimal point or comma."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    if not _NUMBER.fullmatch(cell):
        return None
    number = float(cell.replace(",", "."))
    return number if math.isfinite(number) else None


def listing(items: Iterable[object], limit: int = 12) -> str:
    """Quote the first few items for a message."""
    quoted = [repr(item)[:60] for item in items]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more

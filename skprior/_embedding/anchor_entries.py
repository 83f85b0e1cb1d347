"""The ``anchors`` parameter: its form, its wildcards and its phrases."""

import itertools
import math
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from skprior._text.encoded import Phrase
from skprior._text.spelling import normalise_entry
from skprior._text.tokens import Tokenizer, split_words

POLES = ("positive", "negative", "neutral")

_WILDCARD = re.compile(r"[*?]")
_MOST_PHRASES_PER_PATTERN = 100_000
_FORM = "{'sentiment': {'positive': ['good'], 'negative': ['bad']}}"


@dataclass(frozen=True)
class Entry:
    """One normalised line of a user's dictionary."""

    dimension: str
    pole: str
    text: str

    @property
    def is_pattern(self) -> bool:
        return is_pattern(self.text)


def is_pattern(text: str) -> bool:
    # Without a letter it is an emoticon or punctuation, such as ":*" or "?".
    return bool(_WILDCARD.search(text)) and any(c.isalnum() for c in text)


def read_entries(anchors: Any, lowercase: bool) -> list[Entry]:
    """Check the ``anchors`` parameter and list its entries, without repeats."""
    if anchors is None:
        return []
    if not isinstance(anchors, Mapping):
        raise TypeError(
            f"anchors must be a mapping such as {_FORM}; got {type(anchors).__name__}. "
            "skprior.anchors.read_anchors makes one from a file."
        )
    entries = []
    for name, poles in anchors.items():
        if not isinstance(name, str) or not name:
            raise TypeError(f"anchors must name dimensions by strings; got {name!r}.")
        if not isinstance(poles, Mapping):
            raise TypeError(
                f"anchors[{name!r}] must map poles to words, as in {_FORM}."
            )
        for key in poles:
            if key not in POLES:
                raise ValueError(
                    f"anchors[{name!r}] has the key {key!r}; the keys are 'positive', "
                    "'negative' and, optionally, 'neutral'."
                )
        words = {p: _read_pole(poles.get(p), name, p, lowercase) for p in POLES}
        if both := sorted(set(words["positive"]) & set(words["negative"])):
            raise ValueError(
                f"anchors[{name!r}] has {', '.join(map(repr, both))} on both poles. "
                "Keep each word on one."
            )
        entries += [Entry(str(name), p, text) for p in POLES for text in words[p]]
    return entries


def _read_pole(words: Any, name: str, pole: str, lowercase: bool) -> list[str]:
    where = f"anchors[{name!r}][{pole!r}]"
    words = [] if words is None else words
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise TypeError(f"{where} must be a list of words, such as [{words!r}].")
    if isinstance(words, Mapping) or hasattr(words, "columns"):
        raise TypeError(
            f"{where} must be a list of words, not a table. To split words by their "
            "scores, use skprior.anchors.from_scores."
        )
    if iter(words) is words:
        raise TypeError(f"{where} is an iterator, which one fit uses up. Pass a list.")
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"{where} holds {word!r}, which is not a string.")
    texts = [normalise_entry(word, lowercase) for word in words]
    texts = [text for text in dict.fromkeys(texts) if text]
    if not texts and pole != "neutral":
        raise ValueError(f"{where} is empty; each pole needs at least one word.")
    return sorted(texts) if isinstance(words, Set) else texts


def match_pattern(pattern: str, sorted_words: Sequence[str]) -> list[str]:
    """Find the words that fit, where ``*`` is any letters and ``?`` is one."""
    if not is_pattern(pattern):
        at = bisect_left(sorted_words, pattern)
        return [word for word in sorted_words[at : at + 1] if word == pattern]
    prefix = _WILDCARD.split(pattern)[0]
    low = bisect_left(sorted_words, prefix)
    high = bisect_left(sorted_words, prefix + "\U0010ffff")
    expression = re.escape(re.sub(r"\*+", "*", pattern))
    expression = expression.replace(r"\*", r"\S*").replace(r"\?", r"\S")
    return list(filter(re.compile(expression).fullmatch, sorted_words[low:high]))


def find_phrases(
    entries: Iterable[Entry],
    types: Collection[str],
    tokenizer: Tokenizer | None,
    lowercase: bool,
) -> list[Phrase]:
    """List the runs of tokens that must be joined for entries to be found."""
    phrases: dict[tuple[str, ...], str] = {}
    patterns = []
    for entry in entries:
        if entry.is_pattern:
            patterns += [entry.text] if " " in entry.text else []
            continue
        # Text splits "well-known" by the tokenizer; token lists may not have.
        for parts in (
            entry.text.split(),
            split_words(entry.text, tokenizer, lowercase),
        ):
            if len(parts) > 1:
                phrases.setdefault(tuple(parts), entry.text)
    sorted_types = sorted(types) if patterns else []
    for pattern in patterns:
        choices = [match_pattern(part, sorted_types) for part in pattern.split()]
        if math.prod(map(len, choices)) > _MOST_PHRASES_PER_PATTERN:
            raise ValueError(
                f"The anchor {pattern!r} stands for over {_MOST_PHRASES_PER_PATTERN:,} "
                "phrases. Spell more of it out."
            )
        for run in itertools.product(*choices):
            phrases.setdefault(run, " ".join(run))
    return [(name, parts) for parts, name in phrases.items()]

"""Words that users type (anchors, stop words, queries), read as their text is read."""

import itertools
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from skprior._runtime.parallel import split_by_size
from skprior._text.encoded import EncodedCorpus, Phrase
from skprior._text.quoting import name_words, quote
from skprior._text.rules import TextRules
from skprior._text.spelling import normalise_entry
from skprior._text.tokens import Tokens, split_words
from skprior._text.wildcards import WordIndex, has_wildcard

_MOST_PHRASES_PER_PATTERN = 100_000
_MOST_NAMED_PER_CAUSE = 8
# Letters that carry a wildcard through a tokeniser, which would drop it.
_STAND_INS = {"*": "qzanyqz", "?": "qzoneqz"}
# Punctuation that does not change the word beside it, as the ":" of ":p" would.
_OPENING = "\"'“”„«»‹›([{¿¡.…-–—_ "
_CLOSING = "\"'“”„«»‹›)]}.…-–—_,;:! "
_BLANKED_OUT = re.compile(r"\w\*\*")
# The star of "solar *" is any one word; that of "solar.*" is not.
_STAR_AS_WORD = re.compile(r"(^|[ _-])\*($|[ _-])")

# French and Italian elision, which the built-in tokeniser leaves inside the word.
_ELIDED = frozenset(
    "c d j l m n s t qu jusqu lorsqu puisqu quoiqu "  # noqa: SIM905
    "un all coll dall dell nell quell quest sull".split()
)
_VOWELS = "aeiouyhœæ"
# Names such as "d'Arcy" hide a few uses of a word in any language.
_SHARE_WORTH_A_WARNING = 0.1


@dataclass(frozen=True)
class Entry:
    """The ways in which something typed may stand in tokenised text.

    It may be the one token ``text``, the one token ``bare`` that the tokeniser makes
    of it ("etc" of "etc."), or one of the ``runs`` of several tokens. ``is_lost``
    says that the tokeniser leaves too little of it to go by, as of "#joy" or ":d".
    """

    text: str
    bare: str | None = None
    runs: tuple[tuple[str, ...], ...] = ()
    is_pattern: bool = False
    is_lost: bool = False

    @property
    def is_censored(self) -> bool:
        return _BLANKED_OUT.search(self.text) is not None

    @property
    def joined(self) -> list[str]:
        """The single tokens that other tools make of its runs, such as "new_york"."""
        return [glue.join(run) for run in self.runs for glue in "_-"]


def read_entry(typed: str, rules: TextRules) -> Entry:
    """Take an anchor, a stop word or a query through the text's own tokeniser."""
    text = normalise_entry(typed, rules.lowercase, rules.spelling)
    if not text or (rules.is_built_in and text.isalnum()):
        return Entry(text)
    is_pattern = has_wildcard(text) and not _BLANKED_OUT.search(text)
    tokens = _split(text, rules, is_pattern)
    readings = [tuple(text.split()), tokens]
    if "_" in text:
        readings.append(_split(text.replace("_", " "), rules, is_pattern))
    runs = tuple(run for run in dict.fromkeys(readings) if len(run) > 1)
    if len(tokens) > 1 or tokens == (text,):
        return Entry(text, None, runs, is_pattern)
    if tokens and _is_same_word(text, tokens[0], rules, is_pattern):
        return Entry(text, tokens[0], runs, is_pattern)
    return Entry(text, None, runs, is_pattern, is_lost=True)


def _split(text: str, rules: TextRules, is_pattern: bool) -> tuple[str, ...]:
    if not is_pattern:
        return tuple(split_words(text, rules))
    tokens = split_words(text.translate(str.maketrans(_STAND_INS)), rules)
    for wildcard, letters in _STAND_INS.items():
        tokens = [token.replace(letters, wildcard) for token in tokens]
        if "".join(tokens).count(wildcard) != text.count(wildcard):
            return (text,)  # The tokeniser cut a stand-in, so it cannot be asked.
    return tuple(tokens)


def _is_same_word(text: str, token: str, rules: TextRules, is_pattern: bool) -> bool:
    """Tell whether the tokeniser took only punctuation, or an ending, off ``text``."""
    core = text.lstrip(_OPENING).rstrip(_CLOSING)
    if len(core) < 2:
        return False
    built_in = TextRules(rules.lowercase, spelling=rules.spelling)
    return token == core or _split(core, built_in, is_pattern) == (core,)


def find_entries(
    entries: Iterable[Entry], types: WordIndex, tokens: Tokens | None = None
) -> tuple[dict[Entry, list[str]], list[Phrase]]:
    """Give the words that each entry names in a corpus, and the phrases to join.

    An exact entry names one word, which need not occur. A pattern names only its
    phrases here; ``match_words`` finds its single words. With the corpus's
    ``tokens``, a pattern may stand for any number of phrases.
    """
    words: dict[Entry, list[str]] = {}
    names: dict[tuple[str, ...], str] = {}
    for entry in sorted(dict.fromkeys(entries), key=lambda entry: entry.is_pattern):
        if entry.is_pattern:
            runs = [r for run in entry.runs for r in _expand(run, entry, types, tokens)]
            found = [names.setdefault(run, _name_run(run, types)) for run in runs]
            words[entry] = list(dict.fromkeys(found))
            continue
        word = entry.text
        if (entry.bare or entry.runs) and word not in types:
            # "well known" is the word that "well-known" has already named.
            taken = (names[run] for run in entry.runs if run in names)
            joined = (token for token in entry.joined if token in types)
            word = entry.bare or next(itertools.chain(taken, joined), word)
        for run in entry.runs:
            names.setdefault(run, word)
        words[entry] = [word]
    return words, [(name, run) for run, name in names.items()]


def _name_run(run: tuple[str, ...], types: WordIndex) -> str:
    return "_".join(run) if "_".join(run) in types else " ".join(run)


def _expand(
    run: tuple[str, ...], entry: Entry, types: WordIndex, tokens: Tokens | None
) -> Iterable[tuple[str, ...]]:
    has_gap = _STAR_AS_WORD.search(entry.text) is not None
    choices = [list(types) if has_gap and p == "*" else types.match(p) for p in run]
    is_many = math.prod(map(len, choices)) > _MOST_PHRASES_PER_PATTERN
    if tokens is not None and (has_gap or is_many):
        return _occurring_runs(choices, tokens)
    if is_many:
        raise ValueError(
            f"The entry {quote(entry.text)} stands for over "
            f"{_MOST_PHRASES_PER_PATTERN:,} phrases. Spell more of it out."
        )
    return itertools.product(*choices)


def _occurring_runs(choices: list[list[str]], tokens: Tokens) -> list[tuple[str, ...]]:
    """List the runs in the documents that take each word from its own choices."""
    type_ids = {word: at for at, word in enumerate(tokens.types)}
    allowed = np.zeros((len(choices), len(type_ids)), dtype=bool)
    for place, words in zip(allowed, choices, strict=True):
        place[[type_ids[word] for word in words]] = True
    text, found = EncodedCorpus(tokens, type_ids), set[tuple[int, ...]]()
    for part in split_by_size(tokens.lengths, 1 << 22):
        ids, bounds = text.gather(part)
        room = np.repeat(bounds[1:], np.diff(bounds)) - np.arange(len(ids))
        starts = np.flatnonzero(room >= len(choices))
        for offset, place in enumerate(allowed):
            starts = starts[place[ids[starts + offset]]]
        found.update(
            map(tuple, ids[starts[:, None] + np.arange(len(choices))].tolist())
        )
    return sorted(tuple(tokens.types[at] for at in run) for run in found)


def match_words(entry: Entry, words: WordIndex) -> list[str]:
    """List the words that fit a pattern."""
    found = words.match(entry.text) or (words.match(entry.bare) if entry.bare else [])
    is_phrase = "*" not in itertools.chain(*entry.runs) or _STAR_AS_WORD.search(
        entry.text
    )
    joined = [word for each in entry.joined if is_phrase for word in words.match(each)]
    return list(dict.fromkeys([*found, *joined]))


def explain_misses(entries: Sequence[Entry], rules: TextRules) -> list[str]:
    """Give a sentence for each way in which tokenising hides some of these entries."""
    sentences = []
    if lost := [e.text for e in entries if e.is_lost and not e.is_censored]:
        remedy = "Set a token_pattern" if rules.tokenizer is None else "Use a tokenizer"
        sentences.append(
            f"Tokenising drops all or part of {name_some(lost)}. {remedy} that keeps "
            "such hashtags, emoji or punctuation."
        )
    if censored := [entry.text for entry in entries if entry.is_censored]:
        sentences.append(
            f"The stars in {name_some(censored)} are taken for blanked-out letters. "
            "For a wildcard, write one star."
        )
    return sentences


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


def name_some(words: Sequence[str]) -> str:
    return name_words(list(dict.fromkeys(words)), _MOST_NAMED_PER_CAUSE)

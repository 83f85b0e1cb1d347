"""The ``stop_words`` parameter, as the words and runs of tokens to leave out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skprior._runtime.validation import warn
from skprior._text.encoded import DROPPED, Phrase
from skprior._text.entries import explain_misses, find_entries, match_words, read_entry
from skprior._text.frames import plain_values
from skprior._text.quoting import quote
from skprior._text.rules import TextRules
from skprior._text.wildcards import WordIndex

# scikit-learn's list is made for a tokeniser that splits at apostrophes.
_SUBJECTS = "i you he she it we they that there here who what where when why how"
_NEGATED = (
    "ai are ca could did does do had has have is must sha should was were wo would"
)
NEGATED_VERBS = [f"{verb}n't" for verb in _NEGATED.split()]
_CONTRACTIONS = frozenset(
    ["i'm", "let's", "could've", "might've", "must've", "should've", "would've"]
    + NEGATED_VERBS
    + [f"{s}'{end}" for s in _SUBJECTS.split() for end in ["s", "d", "ll", "re", "ve"]]
)


@dataclass(frozen=True)
class StopWords:
    """Words to leave out, and runs of tokens to leave out only where they are whole."""

    words: frozenset[str]
    phrases: list[Phrase]


def find_stop_words(
    stop_words: object, rules: TextRules, types: Collection[str], *, quiet: bool = False
) -> StopWords:
    """Read the parameter as the text was read, given the corpus's distinct tokens."""
    entries = [read_entry(word, rules) for word in _list_words(stop_words)]
    index = WordIndex(types)
    found, phrases = find_entries(entries, index)
    words = {word for entry in entries for word in [entry.text, *found[entry]]}
    for entry in entries:
        if entry.is_pattern:
            words.update(match_words(entry, index))
    if isinstance(stop_words, str):
        words |= _CONTRACTIONS
    else:
        # Punctuation and single letters that tokenising has dropped are gone anyway.
        idle = [
            entry
            for entry in entries
            if entry.is_lost
            and sum(map(str.isalnum, entry.text)) > 1
            and not index.match(entry.text)
        ]
        if idle and not quiet:
            causes = " ".join(explain_misses(idle, rules))
            warn(f"Some stop_words have no effect. {causes}")
    return StopWords(frozenset(words), [(DROPPED, run) for _, run in phrases])


def _list_words(stop_words: object) -> list[str]:
    if stop_words is None:
        return []
    wanted = "stop_words must be 'english', a collection of strings or None"
    if isinstance(stop_words, str):
        if stop_words != "english":
            raise ValueError(f"{wanted}; got {quote(stop_words)}.")
        return sorted(ENGLISH_STOP_WORDS)
    stop_words = plain_values(stop_words)
    if not isinstance(stop_words, Iterable) or iter(stop_words) is stop_words:
        raise TypeError(f"{wanted}; got {quote(stop_words)}.")
    for word in stop_words:
        if not isinstance(word, str):
            raise TypeError(f"{wanted}; it holds {quote(word)}.")
    return sorted(stop_words)

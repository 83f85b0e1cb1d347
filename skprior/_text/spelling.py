"""Which characters make a word, and which spellings count as the same word."""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_APOSTROPHES = "'\u2018\u2019\u02bc\uff07"
_SOFT_HYPHEN = "\u00ad"
_JOINERS = _APOSTROPHES + _SOFT_HYPHEN + "_\u200c\u200d"
_RESPELL = str.maketrans({**dict.fromkeys(_APOSTROPHES, "'"), _SOFT_HYPHEN: None})
_DOTTED_I = re.compile("i\u0307+")
_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class Role(IntEnum):
    """A character's part in a word. The values are those of _tokenizer.pyx."""

    SEPARATOR = 1
    JOINER = 2  # part of a word only between two letters
    MARK = 3  # continues a word but cannot start one
    LETTER = 4
    UNSPACED = 5  # a letter of a script that puts no spaces between words


def character_role(character: str) -> Role:
    if character in _JOINERS:
        return Role.JOINER
    category = unicodedata.category(character)[0]
    if category == "M":
        # Variation selectors choose a glyph; they do not change the word.
        return Role.SEPARATOR if "\ufe00" <= character <= "\ufe0f" else Role.MARK
    if category not in "LN":
        return Role.SEPARATOR
    unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    return Role.UNSPACED if unspaced else Role.LETTER


def normalise(word: str, lowercase: bool) -> str:
    """Give the one spelling under which a token is counted."""
    if word.isascii():
        return word.lower() if lowercase else str(word)
    word = unicodedata.normalize("NFC", word.translate(_RESPELL))
    if lowercase:
        # Python lowers "İ" to "i" and a combining dot, which nobody types.
        word = unicodedata.normalize("NFC", _DOTTED_I.sub("i", word.lower()))
    return word


def normalise_entry(entry: str, lowercase: bool) -> str:
    """Normalise a word or phrase that a user typed, stray spaces included."""
    return normalise(" ".join(entry.split()), lowercase)


def normalise_stop_words(stop_words: object, lowercase: bool) -> frozenset[str]:
    if stop_words is None:
        return frozenset()
    wanted = "stop_words must be 'english', a collection of strings or None"
    if isinstance(stop_words, str):
        if stop_words != "english":
            raise ValueError(f"{wanted}; got {stop_words!r}.")
        return ENGLISH_STOP_WORDS
    if not isinstance(stop_words, Iterable) or iter(stop_words) is stop_words:
        raise TypeError(f"{wanted}; got {stop_words!r}.")
    for word in stop_words:
        if not isinstance(word, str):
            raise TypeError(f"{wanted}; it holds {word!r}.")
    return frozenset(normalise_entry(word, lowercase) for word in stop_words)

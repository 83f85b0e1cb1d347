"""Which characters make a word, and which spellings count as the same word."""

import re
import unicodedata
from enum import IntEnum

# Models and corpora record the rules that spelt their words. Those of version 1
# keep ligatures, and end a word at a direction mark.
SPELLING = 2
SPELLINGS = (1, 2)

_CURLY_APOSTROPHES = "\u2018\u2019\u02bc\uff07"
_SOFT_HYPHEN = "\u00ad"
_ZERO_WIDTH_JOINERS = "\u200c\u200d"
# Word joiners, and the marks that set the direction of writing.
_FORMAT_MARKS = (
    "\u034f\u2060\ufeff\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2066\u2067\u2068\u2069"
)
_JOINERS = "'_" + _CURLY_APOSTROPHES + _SOFT_HYPHEN + _ZERO_WIDTH_JOINERS
_INVISIBLE = _FORMAT_MARKS + _SOFT_HYPHEN + _ZERO_WIDTH_JOINERS
# Zero-width spaces and variation selectors separate words, so only tokens lose them.
_INVISIBLE_SEPARATORS = "\u200b\ufe00-\ufe0f"
# Latin and Armenian ligatures, and the presentation forms of Hebrew and Arabic.
_LIGATURES = "\u0132\u0133\ufb00-\ufdff\ufe70-\ufefc"
# In Arabic and Indic scripts, and between emoji, a joiner is part of the spelling.
_TAKES_JOINERS = "\u0600-\u0dff\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"

_CURLY_APOSTROPHE = re.compile(f"[{_CURLY_APOSTROPHES}]")
_TYPOGRAPHY = re.compile(f"[{_INVISIBLE}{_INVISIBLE_SEPARATORS}{_LIGATURES}]")
_FORMAT_MARK = re.compile(f"[{_FORMAT_MARKS}{_SOFT_HYPHEN}]")
_INVISIBLE_SEPARATOR = re.compile(f"[{_INVISIBLE_SEPARATORS}]")
_LIGATURE = re.compile(f"[{_LIGATURES}]")
_IDLE_JOINER = re.compile(
    f"(?<![{_TAKES_JOINERS}])[{_ZERO_WIDTH_JOINERS}]+|[{_ZERO_WIDTH_JOINERS}]+\\Z"
)
_DOTTED_I = re.compile("i\u0307+")
_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class Role(IntEnum):
    """A character's part in a word. The values are those of _tokenizer.pyx."""

    SEPARATOR = 1
    JOINER = 2  # part of a word only between two letters
    INVISIBLE = 3  # neither starts nor ends a word
    MARK = 4  # continues a word but cannot start one
    LETTER = 5
    UNSPACED = 6  # a letter of a script that puts no spaces between words


def character_role(character: str, spelling: int = SPELLING) -> Role:
    if spelling > 1 and character in _INVISIBLE:
        return Role.INVISIBLE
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


def normalise(word: str, lowercase: bool, spelling: int = SPELLING) -> str:
    """Give the one spelling under which a token is counted."""
    if word.isascii():
        return word.lower() if lowercase else str(word)
    if spelling == 1:
        word = word.replace(_SOFT_HYPHEN, "")
    elif has_typography(word):
        word = _drop_typography(_INVISIBLE_SEPARATOR.sub("", word))
    return _compose(_CURLY_APOSTROPHE.sub("'", word), lowercase)


def normalise_text(text: str, lowercase: bool, *, straighten: bool) -> str:
    """Spell a whole text as its words will be spelt, ready for a token pattern."""
    if text.isascii():
        return text.lower() if lowercase else text
    if has_typography(text):
        text = _drop_typography(text)
    return _compose(_CURLY_APOSTROPHE.sub("'", text) if straighten else text, lowercase)


def has_typography(text: str) -> bool:
    """Tell whether the versions of the rules may spell this text differently."""
    return not text.isascii() and _TYPOGRAPHY.search(text) is not None


def _drop_typography(text: str) -> str:
    text = _LIGATURE.sub(_expand_ligature, _FORMAT_MARK.sub("", text))
    return _IDLE_JOINER.sub("", text)


def _expand_ligature(found: re.Match[str]) -> str:
    letters = unicodedata.normalize("NFKC", found[0])
    return found[0] if " " in letters else letters  # A few stand for whole phrases.


def _compose(text: str, lowercase: bool) -> str:
    text = unicodedata.normalize("NFC", text)
    if lowercase:
        # Python lowers "İ" to "i" and a combining dot, which nobody types.
        text = unicodedata.normalize("NFC", _DOTTED_I.sub("i", text.lower()))
    return text


def normalise_entry(entry: str, lowercase: bool, spelling: int = SPELLING) -> str:
    """Normalise a word or phrase that a user typed, stray spaces included."""
    words = (normalise(word, lowercase, spelling) for word in entry.split())
    return " ".join(filter(None, words))

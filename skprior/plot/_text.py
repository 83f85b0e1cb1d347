"""Users' text, made fit for a figure."""

import re
from collections.abc import Iterable
from typing import Any

# Words are text even if they look like TeX: "$x$", "a_b", "50%".
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LONGEST_WORD = 40
_LONGEST_LINE = 120
# What XML forbids, line breaks, and marks that would reverse the text around them.
_UNDRAWABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def show_word(word: object, longest: int = _LONGEST_WORD) -> str:
    """Spell out control characters, and cut the middle out of a very long word."""
    text = _UNDRAWABLE.sub(lambda found: ascii(found[0])[1:-1], str(word))
    if len(text) <= longest:
        return text
    tail = longest // 4
    return f"{text[: longest - tail - 1]}…{text[-tail:]}"


def show_words(words: Iterable[object]) -> list[str]:
    return [show_word(word) for word in words]


def show_label(label: object) -> str:
    """Do the same for an axis label, which may be longer and have several lines."""
    return "\n".join(show_word(line, _LONGEST_LINE) for line in str(label).split("\n"))

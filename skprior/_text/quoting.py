"""Users' words in messages, kept short whatever they hold."""

from collections.abc import Iterable

_LONGEST_QUOTED = 60
_MOST_NAMED = 40


def quote(value: object) -> str:
    """Give the ``repr`` of a value, without the end of a long one."""
    if isinstance(value, str):
        if len(value) <= _LONGEST_QUOTED:
            return repr(str(value))
        return f"{value[:_LONGEST_QUOTED]!r}... ({len(value):,} characters)"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTED else f"{text[:_LONGEST_QUOTED]}..."


def name_words(words: Iterable[object], most: int = _MOST_NAMED) -> str:
    """List words for a message, without letting a dictionary fill the screen."""
    words = list(words)
    listed = ", ".join(map(quote, words[:most]))
    n_more = len(words) - most
    return listed + (f" and {n_more:,} more" if n_more > 0 else "")

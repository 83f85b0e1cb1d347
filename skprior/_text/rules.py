"""The settings that decide how text becomes words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from skprior._runtime.validation import check_flag
from skprior._text.quoting import quote
from skprior._text.spelling import SPELLING, normalise, normalise_text

Tokenizer = Callable[[str], Iterable[str]]

_NAMES_CURLY_APOSTROPHE = re.compile(r"[\u2018\u2019\u02bc]|\\u(2018|2019|02bc)", re.I)


@dataclass(frozen=True)
class TextRules:
    """The text parameters, checked, and the version of the spelling rules."""

    lowercase: bool = True
    tokenizer: Tokenizer | None = None
    token_pattern: str | None = None
    spelling: int = SPELLING

    def __post_init__(self) -> None:
        check_flag("lowercase", self.lowercase)
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise TypeError(
                f"tokenizer must be a function or None; got {quote(self.tokenizer)}. "
                "A regular expression goes in token_pattern."
            )
        if self.token_pattern is None:
            return
        if not isinstance(self.token_pattern, str):
            raise TypeError(
                "token_pattern must be a regular expression as a string, or None; got "
                f"{quote(self.token_pattern)}."
            )
        if self.tokenizer is not None:
            raise ValueError("Set tokenizer or token_pattern, not both.")
        self.splitter()

    @property
    def is_built_in(self) -> bool:
        return self.tokenizer is None and self.token_pattern is None

    def splitter(self) -> Tokenizer | None:
        """Give the function that splits a string, or None for the built-in one."""
        if self.token_pattern is None:
            return self.tokenizer
        return _pattern_splitter(self.token_pattern, bool(self.lowercase))

    def normalise(self, word: str) -> str:
        return normalise(word, self.lowercase, self.spelling)


@lru_cache(maxsize=32)
def _pattern_splitter(token_pattern: str, lowercase: bool) -> Tokenizer:
    try:
        expression = re.compile(token_pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"token_pattern={quote(token_pattern)} is not a regular expression of "
            f"Python's re module: {error}."
        ) from None
    if expression.groups > 1:
        raise ValueError(
            f"token_pattern has {expression.groups} capturing groups, and may have one "
            "at most, which is then the token. Write the others as (?:...)."
        )
    # A pattern that looks for curly apostrophes must find them in the text.
    straighten = _NAMES_CURLY_APOSTROPHE.search(token_pattern) is None

    def split(text: str) -> list[str]:
        return expression.findall(
            normalise_text(text, lowercase, straighten=straighten)
        )

    return split

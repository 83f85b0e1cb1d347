"""The settings that decide how text becomes words, and a corpus's record of them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from skprior._runtime.validation import check_flag
from skprior._text.quoting import quote
from skprior._text.spelling import SPELLING, SPELLINGS, normalise, normalise_text

Tokenizer = Callable[[str], Iterable[str]]

_NAMES_CURLY_APOSTROPHE = re.compile(r"[\u2018\u2019\u02bc]|\\u(2018|2019|02bc)", re.I)


@dataclass(frozen=True)
class TextRules:
    """The text parameters, checked, and the version of the spelling rules.

    A fitted model (``is_fitted``) takes any text, since no row may depend on others.
    """

    lowercase: bool = True
    tokenizer: Tokenizer | None = None
    token_pattern: str | None = None
    spelling: int = SPELLING
    is_fitted: bool = field(default=False, compare=False)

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


@dataclass(frozen=True)
class Tokenisation:
    """``TextRules`` as plain data: a tokenizer is known only by its name."""

    lowercase: bool
    tokenizer: str | None = None
    token_pattern: str | None = None
    spelling: int = SPELLING

    @classmethod
    def of(cls, rules: TextRules) -> Self:
        name = None
        if (tokenizer := rules.tokenizer) is not None:
            # Unlike its repr, this is the same in another process.
            name = str(getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__))
        return cls(bool(rules.lowercase), name, rules.token_pattern, rules.spelling)

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> Self:
        names = ["lowercase", "tokenizer", "token_pattern", "spelling"]
        found = cls(*(entries[name] for name in names))
        if not (
            isinstance(found.lowercase, bool)
            and isinstance(found.tokenizer, str | None)
            and isinstance(found.token_pattern, str | None)
            and type(found.spelling) is int
            and found.spelling in SPELLINGS
        ):
            raise ValueError("it does not say how it was tokenised")
        return found

    def to_entries(self) -> dict[str, Any]:
        return dict(vars(self))

    def check_readable(self, rules: TextRules) -> None:
        """Refuse rules that would have made other tokens.

        Rules without a tokenizer or a pattern take any tokens as they are.
        """
        for name, wanted in self.of(rules).to_entries().items():
            built = getattr(self, name)
            if name != "spelling" and wanted is not None and wanted != built:
                show = repr if name == "token_pattern" else str
                raise ValueError(
                    f"The Corpus was built with {name}={show(built)}, but the "
                    f"estimator has {name}={show(wanted)}. Give both the same value."
                )

    def reread(self, rules: TextRules) -> Self:
        """Describe these tokens once ``rules`` have spelt them anew."""
        own = self if rules.is_built_in else self.of(rules)
        return replace(own, lowercase=bool(rules.lowercase), spelling=rules.spelling)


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

"""What a corpus records of the rules that made its tokens."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from skprior._text.rules import TextRules
from skprior._text.spelling import SPELLING, SPELLINGS


@dataclass(frozen=True)
class Tokenisation:
    """``TextRules`` as plain data: a tokenizer is known only by its name."""

    lowercase: bool
    tokenizer: str | None = None
    token_pattern: str | None = None
    spelling: int = SPELLING

    # What the entries that version 2 added would have been in a stored version 1.
    NEW_IN_2: ClassVar[dict[str, Any]] = {"token_pattern": None, "spelling": 1}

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

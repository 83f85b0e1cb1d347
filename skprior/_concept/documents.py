"""Documents as written, and as tokens."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self

from skprior._corpus.corpus import Corpus
from skprior._text.documents import find_documents


class Documents:
    """Reads ``X`` once, and tokenises it with ``read`` only if that is needed."""

    def __init__(self, X: Any, text_column: Any, read: Callable[[Any], Corpus]) -> None:
        self._read = read
        self.is_corpus = isinstance(X, Corpus)
        self._given: Any = X
        if not self.is_corpus:
            found = find_documents(X, text_column)
            self._given = [list(d) if isinstance(d, Iterator) else d for d in found]

    def __len__(self) -> int:
        return len(self._given)

    @cached_property
    def corpus(self) -> Corpus:
        return self._read(self._given)

    @cached_property
    def texts(self) -> list[str]:
        """Give each document as one string; tokens are joined by spaces."""
        if not self.is_corpus:
            if all(isinstance(document, str) for document in self._given):
                return [str.__str__(text) for text in self._given]
            _ = self.corpus  # Tokenising names a row that is no document.
        return [str(d) if isinstance(d, str) else " ".join(d) for d in self._given]

    @property
    def identity(self) -> object:
        """Give something that is equal only for the same documents."""
        if self.is_corpus:
            return self._given  # It cannot be changed.
        return self.texts, [d if isinstance(d, str) else list(d) for d in self._given]

    def checked(self) -> Self:
        """Raise now for a row that is no document."""
        _ = self.texts
        return self

"""The documents that a scorer is given: as written, and as tokens."""

from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._text.documents import find_documents
from skprior._text.frames import as_table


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

    def number_copies(self) -> NDArray[np.int64]:
        """Give documents with the same words the same number."""
        tokens = tokens_of(self.corpus)
        keys: list[object] = [
            blake2b(tokens.ids[start:stop].tobytes(), digest_size=16).digest()
            for start, stop in zip(
                tokens.starts.tolist(), tokens.stops.tolist(), strict=True
            )
        ]
        if not self.is_corpus:  # An encoder tells apart texts of emoji alone.
            for row in np.flatnonzero(tokens.lengths == 0):
                keys[row] = self.texts[row]
        return number_alike(keys)


def number_alike(keys: list[Any]) -> NDArray[np.int64]:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(k, len(numbers)) for k in keys], dtype=np.int64)


def as_one_document(document: Any) -> Any:
    """Give ``explain``'s argument as an ``X``."""
    labels = getattr(document, "index", ()) if hasattr(document, "to_frame") else ()
    if any(isinstance(label, str) for label in labels):  # a row of a DataFrame
        return document.to_frame().T.infer_objects()
    is_whole = isinstance(document, Corpus) or as_table(document) is not None
    return document if is_whole else [document]

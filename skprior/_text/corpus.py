"""The public container of tokenised documents."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.documents import find_documents, find_timed_documents
from skprior._text.times import Times, parse_times
from skprior._text.tokens import Tokenizer, Tokens, tokenise
from skprior._validation import check_flag


class Corpus:
    """Documents tokenised once, accepted as ``X`` by every estimator.

    An integer index gives a document's tokens. A slice, an array of indices or
    a mask gives a corpus that shares the tokens of this one.
    """

    __module__ = "skprior"

    _tokens: Tokens
    _times: Times | None
    _lowercase: bool
    _tokenizer_name: str | None

    def __init__(self) -> None:
        raise TypeError("Build a Corpus with Corpus.from_texts, from_files or load.")

    @classmethod
    def _of(
        cls,
        tokens: Tokens,
        times: Times | None,
        lowercase: bool,
        tokenizer_name: str | None,
    ) -> "Corpus":
        if times is not None and len(times.values) != len(tokens):
            raise ValueError(
                f"times has {len(times.values)} entries for {len(tokens)} documents."
            )
        corpus = cls.__new__(cls)
        corpus._tokens, corpus._times = tokens, times
        corpus._lowercase, corpus._tokenizer_name = bool(lowercase), tokenizer_name
        return corpus

    @classmethod
    def from_texts(
        cls,
        X: Any,
        times: Any = None,
        tokenizer: Tokenizer | None = None,
        lowercase: bool = True,
    ) -> "Corpus":
        """Tokenise strings or token lists in one pass."""
        check_flag("lowercase", lowercase)
        tokens = tokenise(find_documents(X), tokenizer, lowercase)
        parsed = None if times is None else parse_times(times)
        return cls._of(tokens, parsed, lowercase, name_tokenizer(tokenizer))

    @property
    def times(self) -> NDArray[Any] | None:
        """The time of each document, or ``None``."""
        return None if self._times is None else self._times.as_array()

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all documents."""
        return int(self._tokens.lengths.sum())

    @property
    def shape(self) -> tuple[int]:
        """``(n_documents,)``, by which scikit-learn knows that it can be sliced."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._tokens)

    def __iter__(self) -> Iterator[list[str]]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # as scikit-learn indexes anything with a shape
        tokens = self._tokens
        if isinstance(key, int | np.integer):
            ids = tokens.ids[tokens.starts[key] : tokens.stops[key]]
            return [tokens.types[type_id] for type_id in ids.tolist()]
        if np.ndim(tokens.starts[key]) != 1:
            raise IndexError("A Corpus takes one index, slice, index array or mask.")
        selection = copy.copy(self)
        selection._tokens = tokens.select(key)
        selection._times = None if self._times is None else self._times.select(key)
        return selection

    def _with_times(self, times: Times | None) -> "Corpus":
        """Give the same documents with other times."""
        corpus = copy.copy(self)
        corpus._times = times
        return corpus

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents and {self.n_tokens:,} tokens>"


def name_tokenizer(tokenizer: Tokenizer | None) -> str | None:
    """Describe a tokenizer in a way that is the same in another process."""
    if tokenizer is None:
        return None
    return str(getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__))


def read_corpus(
    X: Any, *, tokenizer: Tokenizer | None, lowercase: bool, text_column: Any
) -> Corpus:
    """Tokenise ``X`` as an estimator with these parameters does."""
    if isinstance(X, Corpus):
        _check_agreement(X, tokenizer, lowercase)
        return X
    tokens = tokenise(find_documents(X, text_column), tokenizer, lowercase)
    return Corpus._of(tokens, None, lowercase, name_tokenizer(tokenizer))


def read_timed_corpus(
    X: Any,
    *,
    tokenizer: Tokenizer | None,
    lowercase: bool,
    text_column: Any,
    time_column: Any,
    labels: list[str] | None = None,
) -> Corpus:
    """As ``read_corpus``, with a time for each document."""
    if isinstance(X, Corpus):
        _check_agreement(X, tokenizer, lowercase)
        if X._times is None:
            raise ValueError("This Corpus has no times. Pass them when you build it.")
        return X
    documents, times = find_timed_documents(X, text_column, time_column)
    tokens = tokenise(documents, tokenizer, lowercase)
    parsed = parse_times(times, labels)
    return Corpus._of(tokens, parsed, lowercase, name_tokenizer(tokenizer))


def _check_agreement(
    corpus: Corpus, tokenizer: Tokenizer | None, lowercase: bool
) -> None:
    if corpus._lowercase != lowercase:
        raise ValueError(
            f"The Corpus was built with lowercase={corpus._lowercase}, but the "
            f"estimator has lowercase={lowercase}. Give both the same value."
        )
    # Without a tokenizer of its own, an estimator takes any tokens as they are.
    if tokenizer is not None and name_tokenizer(tokenizer) != corpus._tokenizer_name:
        raise ValueError(
            f"The Corpus was built with tokenizer={corpus._tokenizer_name}, but the "
            f"estimator has tokenizer={name_tokenizer(tokenizer)}. Give both the same."
        )

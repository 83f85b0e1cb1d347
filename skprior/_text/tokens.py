"""Documents as one array of type ids: the form that all input is brought to."""

import os
from array import array
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._text._tokenizer import Interner
from skprior._text.quoting import quote
from skprior._text.rules import TextRules

# Takes a corpus's ids, a piece at a time.
Spill = Callable[[NDArray[np.int32]], object]

_UNSPACED_SHARE = 0.3
# Chinese or Thai that has been cut into words has fewer letters than this to a space.
_LETTERS_PER_SPACE = 5


@dataclass(frozen=True)
class Tokens:
    """Document ``i`` is ``ids[starts[i]:stops[i]]``, and an id indexes ``types``.

    Kernels trust these ranges, so whoever builds one from a file checks them.
    """

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    types: list[str]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.stops - self.starts

    def select(self, documents: Any) -> "Tokens":
        """Pick documents by any NumPy index, sharing the ids."""
        return replace(
            self,
            starts=np.ascontiguousarray(self.starts[documents]),
            stops=np.ascontiguousarray(self.stops[documents]),
        )

    def cut(self, longest: int) -> tuple["Tokens", NDArray[np.int64]]:
        """Cut documents into even pieces; also give each piece's document."""
        lengths = self.lengths
        n_pieces = np.maximum(1, -(-lengths // longest))
        source = np.repeat(np.arange(len(self), dtype=np.int64), n_pieces)
        rank = np.arange(len(source)) - (np.cumsum(n_pieces) - n_pieces)[source]
        base, size, parts = self.starts[source], lengths[source], n_pieces[source]
        starts, stops = base + size * rank // parts, base + size * (rank + 1) // parts
        return replace(self, starts=starts, stops=stops), source


def tokenise(
    documents: Iterable[Any], rules: TextRules, spill: Spill | None = None
) -> Tokens:
    """Read strings or token lists in one pass.

    With ``spill``, the ids go to that function a few million at a time, and the
    result's ``ids`` is empty.
    """
    interner, split = Interner(rules.lowercase, rules.spelling), rules.splitter()
    bounds, n_spilled = array("q", [0]), 0
    unspaced_rows, sentence_row = array("q"), None
    unspaced_lead = 0  # The characters in those rows, less those in the others.
    for row, document in enumerate(documents):
        if not isinstance(document, str):
            _add_tokens(interner, document, "Row {} is", row)
            if interner.most_words and sentence_row is None:
                n_tokens = n_spilled + interner.n_tokens - bounds[-1]
                if _is_sentence(interner.most_words, n_tokens, document):
                    sentence_row = row
                interner.most_words = 0
        elif split is not None:
            _add_tokens(interner, split(document), "For row {}, tokenizer gave", row)
            interner.most_words = 0
        elif (n := interner.add_text(document)) and _is_unspaced(document, n):
            unspaced_rows.append(row)
            unspaced_lead += len(document)
        else:
            unspaced_lead -= len(document)
        bounds.append(n_spilled + interner.n_tokens)
        if spill is not None and interner.n_tokens > 1 << 22:
            n_spilled = bounds[-1]
            spill(interner.take_ids())
    if spill is not None:
        spill(interner.take_ids())
    if sentence_row is not None:
        warn(
            f"Row {sentence_row} is read as a list of tokens, but holds a whole "
            "sentence as one of them. Pass each document as one string. Pairs of a "
            "document and its time or category are only for DynamicPriorEmbedding "
            "and CategoricalPriorEmbedding."
        )
    if unspaced_rows:
        message = (
            f"Row {unspaced_rows[0]} is in a script that puts no spaces between words, "
            "such as Chinese, Japanese or Thai, so whole clauses would count as words. "
            "Pass a tokenizer for the language; tokenizer=list takes each character."
        )
        if not rules.is_fitted and (
            unspaced_lead > 0 or 2 * len(unspaced_rows) > row + 1
        ):
            raise ValueError(message)
        warn(message)
    edges = np.frombuffer(bounds, dtype=np.int64)
    return Tokens(interner.take_ids(), edges[:-1], edges[1:], interner.types)


def _is_unspaced(text: str, n_unspaced_letters: int) -> bool:
    most = max(_UNSPACED_SHARE * len(text), _LETTERS_PER_SPACE * (text.count(" ") + 1))
    return n_unspaced_letters > most


def _is_sentence(n_words: int, n_tokens: int, document: object) -> bool:
    """Tell a token that is a sentence from one that is a name, like "new york"."""
    if n_tokens > 2:
        return n_words >= 5
    return n_words >= (2 if isinstance(document, tuple) else 3)


def _add_tokens(interner: Interner, tokens: Any, subject: str, source: object) -> None:
    """Add a list of tokens; ``subject.format(source)`` opens an error message."""
    if type(tokens) is not list:
        tokens = _list_tokens(tokens, subject.format(source))
    try:
        interner.add_tokens(tokens)
    except TypeError as error:
        raise TypeError(
            f"{subject.format(source)} a sequence in which {error}. A document is a "
            "string or a list of strings."
        ) from None


def _list_tokens(tokens: Any, subject: str) -> list[Any]:
    if isinstance(tokens, bytes | bytearray):
        raise TypeError(f"{subject} bytes. Decode it to str first.")
    if isinstance(tokens, os.PathLike):
        raise TypeError(f"{subject} a path. Read files with Corpus.from_files.")
    if isinstance(tokens, str | Set | Mapping):
        kind = type(tokens).__name__
        raise TypeError(f"{subject} a {kind}, where a list of tokens is needed.")
    if not isinstance(tokens, Iterable):
        raise ValueError(
            f"{subject} {quote(tokens)}, which is neither text nor a list of tokens. "
            "Drop missing rows, or fill them with an empty string."
        )
    return list(tokens)


def split_words(text: str, rules: TextRules) -> list[str]:
    """Give the normalised words of one short text."""
    interner, split = Interner(rules.lowercase, rules.spelling), rules.splitter()
    if split is None:
        interner.add_text(text)
    else:
        _add_tokens(interner, split(text), "For {}, tokenizer gave", quote(text))
    return [interner.types[type_id] for type_id in interner.take_ids().tolist()]

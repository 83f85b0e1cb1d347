"""A corpus seen through a vocabulary, a few documents at a time."""

import copy
from collections.abc import Collection, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import split_by_size
from skprior._text._encoding import Encoder
from skprior._text.tokens import Tokens

# A vocabulary word, and the run of tokens that is joined into it.
Phrase = tuple[str, tuple[str, ...]]


class EncodedCorpus:
    """Documents as vocabulary rows.

    Rows are looked up when asked for, so a memory-mapped corpus is never copied
    whole. ``lengths`` counts the tokens outside the vocabulary too.
    """

    def __init__(
        self,
        tokens: Tokens,
        vocabulary: Mapping[str, int],
        phrases: Collection[Phrase] = (),
    ) -> None:
        self.tokens = tokens
        self.vocabulary = vocabulary
        rows = np.fromiter(
            map(vocabulary.get, tokens.types, repeat(-1)), np.int32, len(tokens.types)
        )
        self._encoder = Encoder(rows, *_index_phrases(tokens, vocabulary, phrases))

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.tokens.lengths

    def with_tokens(self, tokens: Tokens) -> "EncodedCorpus":
        """View a selection, or the pieces, of the same tokens."""
        other = copy.copy(self)
        other.tokens = tokens
        return other

    def gather(
        self, documents: Any = slice(None), *, keep_gaps: bool = False
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Give the rows of these documents, end to end, and where each begins.

        Words outside the vocabulary are left out, or are -1 with ``keep_gaps``.
        """
        chosen = self.tokens.select(documents)
        return self._encoder.gather(chosen.ids, chosen.starts, chosen.stops, keep_gaps)

    def count_words(self, documents: Any = slice(None)) -> NDArray[np.int64]:
        """Count the occurrences of each vocabulary word in these documents."""
        chosen = self.tokens.select(documents)
        counts = np.zeros(len(self.vocabulary), dtype=np.int64)
        for part in split_by_size(chosen.lengths, 1 << 24):
            starts, stops = chosen.starts[part], chosen.stops[part]
            self._encoder.count(chosen.ids, starts, stops, counts)
        return counts


def _index_phrases(
    tokens: Tokens, vocabulary: Mapping[str, int], phrases: Collection[Phrase]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    first = np.zeros(len(tokens.types) + 1 if phrases else 1, dtype=np.int64)
    type_ids = {word: i for i, word in enumerate(tokens.types)} if phrases else {}
    records = [
        [vocabulary[name], len(parts), *(type_ids[part] for part in parts)]
        for name, parts in phrases
        if all(part in type_ids for part in parts)
    ]
    records.sort(key=lambda record: (record[2], -record[1]))
    for record in records:
        first[record[2] + 1] += len(record)
    flat = [number for record in records for number in record]
    return np.cumsum(first), np.array(flat, dtype=np.int32)

"""A corpus seen through a vocabulary, a few documents at a time."""

import copy
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._runtime.parallel import split_by_size
from skprior._text._encoding import RowEncoder
from skprior._text.tokens import Tokens

# A vocabulary word, and the run of tokens that is joined into it.
Phrase = tuple[str, tuple[str, ...]]
# In place of the word: the run is a stop word, and is left out.
DROPPED = ""

# Looking up only the types that occur pays when the tokens are this much fewer.
_FEW_TOKENS = 4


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
        used, words = used_types(tokens)
        rows = np.zeros(len(tokens.types), dtype=np.int32)
        rows[used] = np.fromiter(map(vocabulary.get, words, repeat(-1)), np.int32)
        type_ids = dict(zip(words, used.tolist(), strict=True)) if phrases else {}
        runs = ((-1 if w == DROPPED else vocabulary[w], run) for w, run in phrases)
        index = index_runs(runs, type_ids, len(rows) if phrases else 0)
        self._encoder = RowEncoder(rows, *index)

    @classmethod
    def with_sorted_phrases(
        cls, tokens: Tokens, vocabulary: Mapping[str, int], phrases: Sequence[Phrase]
    ) -> "EncodedCorpus":
        """Build the same, without visiting every phrase for a few documents."""
        if phrases and tokens.lengths.sum() < len(phrases):
            words = used_types(tokens)[1]
            if len(words) < len(phrases):
                phrases = list(_phrases_among(phrases, set(words)))
        return cls(tokens, vocabulary, phrases)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.tokens.lengths

    def with_tokens(self, tokens: Tokens) -> "EncodedCorpus":
        """View a selection, or the pieces, of these documents; never other ones."""
        other = copy.copy(self)
        other.tokens = tokens
        return other

    def cut(self, longest: int) -> tuple["EncodedCorpus", NDArray[np.int64]]:
        """As ``Tokens.cut``, but a cut inside a phrase moves to the phrase's end."""
        pieces, source = self.tokens.cut(longest)
        if len(pieces) > len(self):
            self._encoder.move_cuts(
                pieces.ids, pieces.starts, pieces.stops, source, self.tokens.stops
            )
        return self.with_tokens(pieces), source

    def gather(
        self, documents: Any = slice(None), *, keep_gaps: bool = False
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Give the rows of these documents, end to end, and where each begins.

        Words outside the vocabulary are left out, or are -1 with ``keep_gaps``.
        """
        chosen = self.tokens.select(documents)
        return self._encoder.gather(chosen.ids, chosen.starts, chosen.stops, keep_gaps)

    def incidence(self, documents: Any = slice(None)) -> sparse.csc_array:
        """Mark the words that each of these documents holds: documents x words."""
        rows, bounds = self.gather(documents)
        shape = len(bounds) - 1, len(self.vocabulary)
        marks = np.ones(len(rows), dtype=bool), rows, bounds.astype(np.int32)
        # Converting is a counting sort, after which a word's repeats are neighbours.
        held = sparse.csr_array(marks, shape).tocsc()
        held.sum_duplicates()
        return held

    def count_words(self, documents: Any = slice(None)) -> NDArray[np.int64]:
        """Count the occurrences of each vocabulary word in these documents."""
        chosen = self.tokens.select(documents)
        counts = np.zeros(len(self.vocabulary), dtype=np.int64)
        for part in split_by_size(chosen.lengths, 1 << 24):
            starts, stops = chosen.starts[part], chosen.stops[part]
            self._encoder.count(chosen.ids, starts, stops, counts)
        return counts


def sort_phrases(phrases: Collection[Phrase]) -> list[Phrase]:
    """Put phrases in the order in which a model keeps them, to be searched."""
    return sorted(phrases, key=_run_of)


def find_phrase(phrases: Sequence[Phrase], run: tuple[str, ...]) -> str | None:
    """Give the word that sorted phrases make of a run of tokens."""
    at = bisect_left(phrases, run, key=_run_of)
    return phrases[at][0] if at < len(phrases) and _run_of(phrases[at]) == run else None


def _run_of(phrase: Phrase) -> tuple[str, ...]:
    return tuple(phrase[1])


def _phrases_among(phrases: Sequence[Phrase], words: set[str]) -> Iterator[Phrase]:
    """Yield at least those sorted phrases whose first two tokens are among words."""

    def starting(run: tuple[str, ...]) -> range:
        after = (*run[:-1], run[-1] + "\0")
        low = bisect_left(phrases, run, key=_run_of)
        return range(low, bisect_left(phrases, after, low, key=_run_of))

    for first in words:
        spans = [starting((first,))]
        if len(spans[0]) > 16 * len(words):
            spans = [starting((first, second)) for second in words]
        yield from (phrases[at] for span in spans for at in span)


def used_types(tokens: Tokens) -> tuple[NDArray[Any], list[str]]:
    """Give the ids and words of the types to look up: those in use, if they are few."""
    lengths = tokens.lengths
    n_tokens = int(lengths.sum())
    if _FEW_TOKENS * n_tokens >= len(tokens.types):
        return np.arange(len(tokens.types)), tokens.types
    shifts = np.repeat(tokens.stops - np.cumsum(lengths), lengths)
    used = np.unique(tokens.ids[np.arange(n_tokens) + shifts])
    return used, [tokens.types[type_id] for type_id in used.tolist()]


def index_runs(
    runs: Iterable[tuple[int, Sequence[str]]], type_ids: Mapping[str, int], n_types: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Lay out runs of tokens, each with a number, as ``RowEncoder`` describes."""
    records = [
        [number, len(run), *(type_ids[part] for part in run)]
        for number, run in runs
        if all(part in type_ids for part in run)
    ]
    records.sort(key=lambda record: (record[2], -record[1]))
    spans = np.zeros((n_types, 2), dtype=np.int32)
    flat: list[int] = []
    for first, group in groupby(records, key=lambda record: record[2]):
        start = len(flat)
        flat.extend(chain.from_iterable(group))
        spans[first] = start, len(flat)
    return spans, np.array(flat, dtype=np.int32)


def join_tokens(first: Tokens, second: Tokens) -> Tokens:
    """Copy two sets of documents into one, the first before the second."""
    types = list(dict.fromkeys([*first.types, *second.types]))
    numbers = {word: number for number, word in enumerate(types)}
    lengths = np.concatenate([first.lengths, second.lengths])
    stops = np.cumsum(lengths)
    ids, n_copied = np.empty(lengths.sum(), dtype=np.int32), 0
    for tokens in first, second:
        corpus = EncodedCorpus(tokens, numbers)
        for part in split_by_size(corpus.lengths, 1 << 19):
            batch, _ = corpus.gather(part)
            ids[n_copied : n_copied + len(batch)] = batch
            n_copied += len(batch)
    return Tokens(ids, stops - lengths, stops, types)

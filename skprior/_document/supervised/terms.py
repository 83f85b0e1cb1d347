"""The terms of the class columns: words, n-grams and patterns, under one numbering."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skprior._document.constants import MOST_PATTERNS, PATTERN_SHARE
from skprior._patterns._kernels import match_documents
from skprior._patterns.access import patterns_of
from skprior._patterns.index import invert_rows
from skprior._patterns.miner import TPDMiner
from skprior._pvdbow._kernels import list_terms
from skprior._pvdbow.features import NgramIndex
from skprior._runtime.parallel import split_by_size
from skprior._text.encoded import EncodedCorpus

_BATCH_SIZE = 1 << 18  # tokens times orders
_MATCHING_WORK = 1 << 16


class Terms:
    """Numbers the features of ``ngrams`` first, then the miner's strongest patterns."""

    def __init__(
        self, ngrams: NgramIndex, lexicon: dict[str, int], miner: TPDMiner | None
    ) -> None:
        self.ngrams, self._lexicon = ngrams, lexicon
        self.size = ngrams.size + count_patterns(miner)
        self._patterns: Sequence[tuple[str, ...]] = ()
        if miner is not None and self.size > ngrams.size:
            self._patterns = miner.patterns_
            table = patterns_of(miner)
            self._trie = table.trie
            self._columns = invert_rows(
                table.nodes[:MOST_PATTERNS], len(self._trie.words)
            )
            # The miner's number for each word, with -1 last for edges and gaps.
            self._ranks = np.full(ngrams.n_words, -1, dtype=np.int32)
            for rank, word in enumerate(table.words):
                if word in lexicon:
                    self._ranks[lexicon[word]] = rank

    def split(self, corpus: EncodedCorpus, overhead: int = 0) -> list[slice]:
        """Cut a corpus into batches that take some tens of milliseconds."""
        if len(corpus) == 1:  # the usual call when a model is served
            return [slice(0, 1)]
        return split_by_size(corpus.lengths * self.ngrams.order + overhead, _BATCH_SIZE)

    def find(
        self, corpus: EncodedCorpus, part: slice
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Give the distinct terms of these documents, and where each one's begin."""
        found, offsets = self.ngrams.gather(corpus, part)
        patterns = [np.empty(0, dtype=np.int32)]
        bounds, n_done = np.zeros(len(offsets), dtype=np.int64), 0
        for columns, ends in self._match(found[0], offsets):
            patterns.append(columns)
            bounds[n_done : n_done + len(ends)] = bounds[n_done] + ends
            n_done += len(ends) - 1
        return list_terms(
            found, offsets, np.concatenate(patterns), bounds, self.ngrams.size
        )

    def _match(
        self, words: NDArray[np.int32], offsets: NDArray[np.int64]
    ) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int64]]]:
        if self.size == self.ngrams.size:
            return
        ranks = self._ranks[words]
        places = np.flatnonzero(ranks >= 0)
        ranks, offsets = ranks[places], places.searchsorted(offsets).astype(np.int64)
        while len(offsets) > 1:
            columns, ends = match_documents(
                self._trie, self._columns, ranks, offsets, _MATCHING_WORK
            )
            offsets = offsets[len(ends) - 1 :]
            yield columns, ends

    def squared_values(
        self, document_counts: NDArray[np.int64], n_documents: int
    ) -> NDArray[np.float32]:
        """Give the square of each term's value in a document: its IDF, or 0."""
        squares = 1 + np.log((1 + n_documents) / (1 + document_counts))
        squares[self.ngrams.size :] *= PATTERN_SHARE
        squares[document_counts == 0] = 0
        # Edges alone say nothing: a document with no known word gets the intercept.
        edge = self.ngrams.n_words - 1
        squares[edge] = 0
        squares[edge + 1 + np.flatnonzero(self.ngrams.keys == edge << 32 | edge)] = 0
        return squares.astype(np.float32)

    @cached_property
    def words(self) -> list[str]:
        return list(self._lexicon)

    def describe(self, term: int) -> tuple[str, str]:
        """Give a term's text, and its kind."""
        if term >= self.ngrams.size:
            return " & ".join(self._patterns[term - self.ngrams.size]), "pattern"
        return self.ngrams.describe(term, self.words)


def count_patterns(miner: TPDMiner | None) -> int:
    return 0 if miner is None else min(len(miner.support_), MOST_PATTERNS)

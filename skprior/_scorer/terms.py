"""TF-IDF of a text's words and pairs of words, and of the fragments of its words.

A term is known by a 64-bit hash of its spelling, so whole arrays of them are made and
looked up at once, and a word that ``fit`` never saw still has its fragments.
"""

from dataclasses import dataclass
from hashlib import blake2b
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._runtime.parallel import split_by_size
from skprior._text.encoded import EncodedCorpus
from skprior._text.tokens import Tokens

Keys = NDArray[np.uint64]

_FRAGMENT_LENGTHS = (3, 4, 5)
_LONGEST_WORD = 100
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BATCH_TOKENS = 1 << 18
# Terms are chosen from a sample of about this size, which bounds a model's own.
_SAMPLE_TOKENS = 3_000_000


def hash_words(words: list[str]) -> Keys:
    spellings = (word.encode(errors="surrogatepass") for word in words)
    digests = b"".join(blake2b(s, digest_size=8).digest() for s in spellings)
    return np.frombuffer(digests, dtype="<u8").astype(np.uint64)


@dataclass(frozen=True)
class Spelled:
    """Documents as numbers of their own ``words``, which are in the order of ``keys``.

    That order makes a document's sums the same whatever documents it comes with.
    """

    text: EncodedCorpus
    words: list[str]
    keys: Keys
    counts: sparse.csr_array  # documents x words

    @classmethod
    def of(cls, tokens: Tokens, left_out: Keys) -> Self:
        numbers = {word: number for number, word in enumerate(tokens.types)}
        words = list(compress(numbers, EncodedCorpus(tokens, numbers).count_words()))
        keys = hash_words(words)
        order = np.argsort(keys)
        order = order[~np.isin(keys[order], left_out)]
        words = [words[i] for i in order.tolist()]
        numbers = {word: number for number, word in enumerate(words)}
        text = EncodedCorpus(tokens, numbers)
        return cls(text, words, keys[order], count_words(text))

    def list_pairs(
        self, documents: slice
    ) -> tuple[Keys, NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
        """Give each pair of neighbours: its key, document, first word and second."""
        words, bounds = self.text.gather(documents)
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        at = np.flatnonzero(owners[1:] == owners[:-1])
        first, second = words[at], words[at + 1]
        keys = self.keys[first] * _MULTIPLIER + self.keys[second]
        return keys, owners[at], first, second

    def list_fragments(self) -> tuple[Keys, NDArray[np.int64]]:
        """Give the key and the word of each run of letters, spaces around it too."""
        padded = [f" {word[:_LONGEST_WORD]} " for word in self.words]
        spelling = "".join(padded).encode("utf-32-le", "surrogatepass")
        letters = np.frombuffer(spelling, dtype="<u4").astype(np.uint64) + np.uint64(1)
        lengths = np.array([len(word) for word in padded], dtype=np.int64)
        owners = np.repeat(np.arange(len(padded)), lengths)
        runs, keys, words = letters, [], []
        for length in range(2, max(_FRAGMENT_LENGTHS) + 1):
            runs = runs[:-1] * _MULTIPLIER + letters[length - 1 :]
            if length in _FRAGMENT_LENGTHS:
                first = owners[: len(runs)]
                is_inside = first == owners[length - 1 :]
                keys.append(runs[is_inside])
                words.append(first[is_inside])
        return np.concatenate(keys), np.concatenate(words)


@dataclass(frozen=True)
class Lexicon:
    """Sorted keys, and their inverse document frequencies."""

    keys: Keys
    idf: NDArray[np.float32]

    @classmethod
    def of(cls, keys: Keys, counts: NDArray[np.number], n_documents: int) -> Self:
        """Keep what at least two documents have; the rest can teach nothing."""
        shares = (np.minimum(counts[counts > 1], n_documents) + 1) / (n_documents + 1)
        return cls(keys[counts > 1], (1 - np.log(shares)).astype(np.float32))

    def find(self, keys: Keys) -> tuple[NDArray[np.bool_], NDArray[np.int32]]:
        """Mark the keys that are known, and give their columns."""
        distinct, places = np.unique(keys, return_inverse=True)
        columns = np.searchsorted(self.keys, distinct).astype(np.int32)
        is_known = columns < len(self.keys)
        is_known[is_known] = self.keys[columns[is_known]] == distinct[is_known]
        is_known = is_known[places]
        return is_known, columns[places[is_known]]

    def count(
        self, keys: Keys, rows: NDArray[np.int64], n_rows: int
    ) -> sparse.csr_array:
        is_known, columns = self.find(keys)
        places = rows[is_known].astype(np.int32), columns
        ones = np.ones(len(columns), dtype=np.float32)
        return sparse.csr_array((ones, places), shape=(n_rows, len(self.keys)))


def choose_lexicons(spelled: Spelled) -> tuple[Lexicon, Lexicon]:
    """Give the terms and the fragments that a corpus has often enough."""
    step = max(1, round(spelled.text.lengths.sum() / _SAMPLE_TOKENS))
    sample = spelled.counts[::step]
    n_documents = sample.shape[0]
    word_counts = np.bincount(sample.indices, minlength=len(spelled.keys))
    keys, owners, *_ = spelled.list_pairs(slice(None, None, step))
    # One use for each document. np.unique would sort stably, at several times the cost.
    uses = keys + owners.astype(np.uint64)
    order = np.argsort(uses)
    uses = uses[order]
    is_first = np.append(True, uses[1:] != uses[:-1])[: len(uses)]
    terms, counts = np.unique(
        np.append(keys[order[is_first]], np.repeat(spelled.keys, word_counts)),
        return_counts=True,
    )

    # A fragment is taken to be in as many documents as its words are, added up.
    keys, words = spelled.list_fragments()
    fragments, places = np.unique(keys, return_inverse=True)
    totals = np.bincount(places, word_counts[words])
    return (
        Lexicon.of(terms, counts, n_documents),
        Lexicon.of(fragments, totals, n_documents),
    )


def weigh_terms(spelled: Spelled, lexicon: Lexicon) -> sparse.csr_array:
    """Give the TF-IDF of words and pairs, as documents x terms."""
    parts = [sparse.csr_array((0, len(lexicon.keys)), dtype=np.float32)]
    is_term, columns = lexicon.find(spelled.keys)
    for part in split_by_size(spelled.text.lengths, _BATCH_TOKENS):
        keys, owners, *_ = spelled.list_pairs(part)
        pairs = lexicon.count(keys, owners, part.stop - part.start)
        words = spelled.counts[part][:, np.flatnonzero(is_term)]
        found = pairs + sparse.csr_array(
            (words.data, columns[words.indices], words.indptr), pairs.shape
        )
        found.data = (1 + np.log(found.data)) * lexicon.idf[found.indices]
        parts.append(found)
    return sparse.csr_array(sparse.vstack(parts, format="csr"))


def weigh_fragments(
    spelled: Spelled, lexicon: Lexicon
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Give the TF-IDF of fragments as two factors, since their product is huge."""
    counts = spelled.counts.copy()
    counts.data = 1 + np.log(counts.data)
    spellings = lexicon.count(*spelled.list_fragments(), len(spelled.words))
    spellings.data *= lexicon.idf[spellings.indices]
    return counts, spellings


def count_words(text: EncodedCorpus) -> sparse.csr_array:
    """Give the counts, as documents x words."""
    n_words = len(text.vocabulary)
    parts = [sparse.csr_array((0, n_words), dtype=np.float32)]
    for part in split_by_size(text.lengths, _BATCH_TOKENS):
        words, bounds = text.gather(part)
        found = sparse.csr_array(
            (np.ones(len(words), dtype=np.float32), words, bounds.astype(np.int32)),
            shape=(len(bounds) - 1, n_words),
        )
        found.sum_duplicates()
        parts.append(found)
    return sparse.csr_array(sparse.vstack(parts, format="csr"))

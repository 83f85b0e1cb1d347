"""TF-IDF of a document's word n-grams, and of the character n-grams of its words."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import interruptible, run_tasks, split_by_size
from skprior._runtime.records import are_strings, check_floats, require
from skprior._runtime.validation import check_stored_array
from skprior._supervised import _kernels
from skprior._supervised.sparse import Indices, SparseRows
from skprior._text.encoded import DROPPED, EncodedCorpus, used_types
from skprior._text.stop_words import StopWords
from skprior._text.tokens import Tokens

Keys = NDArray[np.uint64]
# The keys of each document's distinct n-grams, their counts, and the offsets.
Ngrams = tuple[Keys, NDArray[np.float32], Indices]

FIRST_KEY = _kernels.EDGE + 1  # that of a vocabulary's first word
# What one document alone has would give that document away, and teaches little.
_LEAST_DOCUMENTS = 2
# Longer texts have words enough: characters would add nothing, at five times the cost.
_LONGEST_MEAN_FOR_CHARACTERS = 100
_LONGEST_WORD, _HIGHEST_ORDER = 100, 10
_BATCH_TOKENS = 1 << 16
# Terms are chosen from a sample of about this size, which bounds the memory.
_SAMPLE_TOKENS = 1 << 24


class TermFeatures(NamedTuple):
    """Documents as two blocks with rows of length 1 or 0.

    They are ``terms``, and the character n-grams ``words @ spellings``, which are never
    multiplied out for all documents. ``present`` tells which block a row has any of.
    """

    terms: SparseRows
    words: SparseRows
    spellings: SparseRows
    present: NDArray[np.float32]
    types: list[str]  # the columns of ``words``

    def select(self, rows: Indices) -> Self:
        terms, words = self.terms.select(rows), self.words.select(rows)
        return self._replace(terms=terms, words=words, present=self.present[rows])


@dataclass(frozen=True)
class Terms:
    """The terms of a corpus: sorted keys, with their inverse document frequencies.

    A term counts once in a document, however often it occurs (Wang and Manning 2012).
    """

    words: list[str]
    stop_words: list[str]
    stop_phrases: list[tuple[str, ...]]
    order: int
    keys: Keys
    idf: NDArray[np.float32]
    character_keys: Keys
    character_idf: NDArray[np.float32]

    @classmethod
    def fit(
        cls,
        tokens: Tokens,
        stop_words: StopWords,
        *,
        order: int = 2,
        max_words: int | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Find the terms of some distinct documents."""
        step = 1 + int(tokens.lengths.sum()) // _SAMPLE_TOKENS
        tokens = tokens.select(slice(None, None, step))
        left_out = sorted(stop_words.words), [run for _, run in stop_words.phrases]
        types, text = _number_words(tokens, *left_out)
        word_keys = np.arange(FIRST_KEY, FIRST_KEY + len(types), dtype=np.uint64)
        used = _list_keys(text, word_keys, 1, n_jobs).view(np.int64)
        counts = np.bincount(used - FIRST_KEY, minlength=len(types))
        common = np.flatnonzero(counts >= _LEAST_DOCUMENTS).tolist()
        common.sort(key=types.__getitem__)
        rows = np.array(common, dtype=np.int64)
        rows = rows[np.argsort(-counts[rows], kind="stable")][:max_words]

        word_keys = np.zeros(len(types), dtype=np.uint64)
        word_keys[rows] = np.arange(FIRST_KEY, FIRST_KEY + len(rows), dtype=np.uint64)
        found = _list_keys(text, word_keys, order, n_jobs)
        ngrams, uses = interruptible(np.unique, found, return_counts=True)

        is_short = tokens.lengths.sum() <= _LONGEST_MEAN_FOR_CHARACTERS * len(tokens)
        runs, offsets = _list_runs(types if is_short else [])
        keys, places = interruptible(np.unique, runs, return_inverse=True)
        # A run is taken to be in as many documents as its words are, added up.
        of_runs = np.repeat(counts[: len(offsets) - 1], np.diff(offsets))
        return cls(
            [types[row] for row in rows.tolist()],
            *left_out,
            order,
            *_keep_common(ngrams, uses, len(tokens)),
            *_keep_common(keys, np.bincount(places, of_runs), len(tokens)),
        )

    def transform(self, tokens: Tokens, n_jobs: int | None = None) -> TermFeatures:
        """Give the features of documents; a row depends on its document alone."""
        types, text = self._number_words(tokens)
        word_keys = self._find_keys(types)
        own_keys = np.arange(len(types), dtype=np.uint64) + np.uint64(FIRST_KEY)
        spellings = SparseRows.empty(len(types), 0)
        if n_runs := len(self.character_keys):
            found = self._character_index.find(*_list_runs(types))
            spellings = SparseRows(*found, n_runs)

        def weigh(part: slice) -> tuple[SparseRows, SparseRows, NDArray[np.bool_]]:
            ids, bounds = self._gather(text, part)
            keys, counts, offsets = self._list_terms(ids, bounds, word_keys)
            found = self._index.find(keys, offsets, self._counted(counts))
            terms = SparseRows(*found, len(self.keys))
            _kernels.normalise(terms.values, terms.offsets)
            words = SparseRows.empty(len(bounds) - 1, len(types))
            if n_runs:
                keys, counts, offsets = _kernels.list_ngrams(ids, bounds, own_keys, 1)
                values = np.ones_like(counts)
                if self._counted(counts) is not None:
                    values += np.log(counts)
                columns = keys.astype(np.int32) - np.int32(FIRST_KEY)
                words = SparseRows(columns, values, offsets, len(types))
            return terms, words, _kernels.normalise_product(words, spellings)

        parts = zip(*_in_batches(weigh, text, n_jobs), strict=True)
        terms, words = SparseRows.stack(next(parts)), SparseRows.stack(next(parts))
        present = np.empty((len(tokens), 2), dtype=np.float32)
        present[:, 0], present[:, 1] = terms.sizes > 0, np.concatenate(next(parts))
        return TermFeatures(terms, words, spellings, present, types)

    def name(
        self, terms: NDArray[np.integer], words: Sequence[str] | None = None
    ) -> list[tuple[str, str]]:
        """Give each term's text and kind. Knowing the ``words`` in them is quicker."""
        words = self.words if words is None else words
        keys = self._find_keys(words)
        return [self._spell(key, words, keys) for key in self.keys[terms]]

    def check(self) -> None:
        """Raise ValueError unless the kernels can safely read these arrays."""
        for keys, idf in (
            (self.keys, self.idf),
            (self.character_keys, self.character_idf),
        ):
            check_stored_array("the keys of terms", keys, np.uint64, (None,))
            check_floats("idf", idf, len(keys))
            # Repeated keys would make the hash table slow to build.
            require((keys[1:] > keys[:-1]).all())
        require(are_strings(self.words) and are_strings(self.stop_words))
        require(all(are_strings(run) and run[1:] for run in self.stop_phrases))
        require(type(self.order) is int and 1 <= self.order <= _HIGHEST_ORDER)

    def _spell(
        self, key: np.uint64, words: Sequence[str], keys: Keys
    ) -> tuple[str, str]:
        """Undo the hash, word by word: a term's prefix is a term, or the start."""
        inverse = np.uint64(pow(_kernels.MULTIPLIER, -1, 2**64))
        lasts = np.append(keys, np.uint64(_kernels.EDGE))
        parts: list[str] = []
        for _ in range(self.order):
            if len(found := np.flatnonzero(lasts == key)):
                parts.insert(0, words[found[0]] if found[0] < len(keys) else "<start>")
                break
            prefixes = (key - lasts) * inverse
            offsets = self._index.find(
                prefixes, np.arange(len(lasts) + 1, dtype=np.int64)
            )[2]
            is_term = (offsets[1:] > offsets[:-1]) | (prefixes == _kernels.EDGE)
            last = int(np.argmax(is_term & (lasts > 0)))
            key = prefixes[last]
            parts.insert(0, words[last] if last < len(keys) else "<end>")
        return " ".join(parts), "word" if len(parts) == 1 else "n-gram"

    @cached_property
    def _index(self) -> _kernels.KeyIndex:
        return _kernels.KeyIndex(self.keys, self.idf)

    @cached_property
    def _character_index(self) -> _kernels.KeyIndex:
        return _kernels.KeyIndex(self.character_keys, self.character_idf)

    @cached_property
    def word_keys(self) -> dict[str, int]:
        return {word: key for key, word in enumerate(self.words, FIRST_KEY)}

    @cached_property
    def _stop_set(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    # The classes of released.py change the steps below.
    def _number_words(self, tokens: Tokens) -> tuple[list[str], EncodedCorpus]:
        return _number_words(tokens, self._stop_set, self.stop_phrases)

    def _find_keys(self, types: Sequence[str]) -> Keys:
        return np.fromiter(map(self.word_keys.get, types, repeat(0)), np.uint64)

    def _gather(
        self, text: EncodedCorpus, part: slice
    ) -> tuple[NDArray[np.int32], Indices]:
        return text.gather(part, keep_gaps=True)

    def _list_terms(
        self, ids: NDArray[np.int32], bounds: Indices, word_keys: Keys
    ) -> Ngrams:
        return _kernels.list_ngrams(ids, bounds, word_keys, self.order)

    def _counted(self, counts: NDArray[np.float32]) -> NDArray[np.float32] | None:
        return None


def _number_words(
    tokens: Tokens, stop_words: Collection[str], stop_phrases: list[tuple[str, ...]]
) -> tuple[list[str], EncodedCorpus]:
    """View documents as numbers of their own words, known or not."""
    types = used_types(tokens)[1]
    if stop_words:
        left_out = frozenset(stop_words)
        types = [word for word in types if word not in left_out]
    numbers = dict(zip(types, range(len(types)), strict=True))
    phrases = [(DROPPED, run) for run in stop_phrases]
    return types, EncodedCorpus(tokens, numbers, phrases)


def _in_batches(
    function: Callable[[slice], object], text: EncodedCorpus, n_jobs: int | None
) -> list:
    if len(text) <= 1:  # the usual call when a model is served
        return [function(slice(None))]
    return run_tasks(function, split_by_size(text.lengths, _BATCH_TOKENS), n_jobs)


def _list_keys(
    text: EncodedCorpus, word_keys: Keys, order: int, n_jobs: int | None
) -> Keys:
    """List each n-gram once for each document that has it."""

    def list_part(part: slice) -> Keys:
        ids, bounds = text.gather(part, keep_gaps=True)
        return _kernels.list_ngrams(ids, bounds, word_keys, order)[0]

    return np.concatenate(_in_batches(list_part, text, n_jobs))


def _list_runs(words: list[str]) -> tuple[Keys, Indices]:
    """List the character n-grams of words that have a space on each side."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if lengths.max(initial=0) > _LONGEST_WORD:
        return _list_runs([word[:_LONGEST_WORD] for word in words])
    spelling = f" {'  '.join(words)} ".encode("utf-32-le", "surrogatepass")
    bounds = np.zeros(len(words) + 1, dtype=np.int64)
    np.cumsum(lengths + 2, out=bounds[1:])
    letters = np.frombuffer(spelling, dtype="<u4").astype(np.uint32, copy=False)
    return _kernels.list_runs(letters, bounds)


def _keep_common(
    keys: Keys, counts: NDArray[np.number], n_documents: int
) -> tuple[Keys, NDArray[np.float32]]:
    """Give the keys that enough documents have, and their smoothed IDF."""
    is_kept = counts >= _LEAST_DOCUMENTS
    shares = (np.minimum(counts[is_kept], n_documents) + 1) / (n_documents + 1)
    return keys[is_kept], (1 - np.log(shares)).astype(np.float32)

"""The terms of models from releases 0.2.0 and 0.3.0, which keep their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._runtime.records import require, to_state
from skprior._runtime.validation import check_fits_in_memory, check_stored_array
from skprior._supervised._kernels import EDGE, MULTIPLIER
from skprior._supervised.sparse import Indices
from skprior._supervised.terms import FIRST_KEY, Keys, Ngrams, Terms
from skprior._text.encoded import EncodedCorpus, used_types
from skprior._text.tokens import Tokens

# The key of a pattern is its number plus this, which is far from any word's.
FIRST_PATTERN = 1 << 40
# So many patterns were terms, each with this share of a word's squared value.
_MOST_PATTERNS, _PATTERN_SHARE = 10_000, 0.1


def terms_from_state(state: Mapping[str, Any]) -> Terms:
    if "stop_keys" in state:
        return HashedTerms(**state)
    return PatternTerms(**state) if "patterns" in state else Terms(**state)


@dataclass(frozen=True)
class HashedTerms(Terms):
    """A scorer's: words by a hash of their spelling, and sublinear term frequencies."""

    stop_keys: Keys

    def check(self) -> None:
        super().check()
        check_stored_array("stop_keys", self.stop_keys, np.uint64, (None,))

    def _number_words(self, tokens: Tokens) -> tuple[list[str], EncodedCorpus]:
        types = used_types(tokens)[1]
        kept = np.flatnonzero(~np.isin(self._find_keys(types), self.stop_keys))
        numbers = {types[at]: number for number, at in enumerate(kept.tolist())}
        return list(numbers), EncodedCorpus(tokens, numbers)

    def _find_keys(self, types: Sequence[str]) -> Keys:
        spellings = (word.encode(errors="surrogatepass") for word in types)
        digests = b"".join(blake2b(s, digest_size=8).digest() for s in spellings)
        return np.frombuffer(digests, dtype="<u8").astype(np.uint64)

    def _gather(
        self, text: EncodedCorpus, part: slice
    ) -> tuple[NDArray[np.int32], Indices]:
        return text.gather(part)

    def _counted(self, counts: NDArray[np.float32]) -> NDArray[np.float32]:
        return counts


@dataclass(frozen=True)
class PatternTerms(Terms):
    """A document model's, with mined patterns: a row of words each, padded with -1."""

    patterns: NDArray[np.int32]

    def check(self) -> None:
        super().check()
        check_stored_array("patterns", self.patterns, np.int32, (None, None))
        require(((self.patterns >= -1) & (self.patterns < len(self.words))).all())

    @cached_property
    def _members(self) -> sparse.csr_array:
        """Give keys of words x patterns."""
        columns, places = np.nonzero(self.patterns >= 0)
        rows = self.patterns[columns, places] + FIRST_KEY
        shape = (len(self.words) + FIRST_KEY, len(self.patterns))
        return sparse.csr_array((np.ones(len(rows), np.int8), (rows, columns)), shape)

    def _list_terms(
        self, ids: NDArray[np.int32], bounds: Indices, word_keys: Keys
    ) -> Ngrams:
        keys, _, offsets = super()._list_terms(ids, bounds, word_keys)
        documents = np.arange(len(offsets) - 1)
        owners = np.repeat(documents, np.diff(offsets))
        at = np.flatnonzero(keys < self._members.shape[0])
        entries = np.ones(len(at), np.int8), (owners[at], keys[at].astype(np.int64))
        held = sparse.csr_array(entries, (len(documents), self._members.shape[0]))
        met = (held @ self._members).tocoo()
        is_whole = met.data == (self.patterns >= 0).sum(axis=1)[met.col]
        owners = np.append(owners, met.row[is_whole])
        keys = np.append(
            keys, met.col[is_whole].astype(np.uint64) + np.uint64(FIRST_PATTERN)
        )
        order = np.argsort(owners, kind="stable")
        offsets = owners[order].searchsorted(np.arange(len(offsets))).astype(np.int64)
        return keys[order], np.ones(len(keys), dtype=np.float32), offsets

    def _spell(
        self, key: np.uint64, words: Sequence[str], keys: Keys
    ) -> tuple[str, str]:
        if not 0 <= int(key) - FIRST_PATTERN < len(self.patterns):
            return super()._spell(key, words, keys)
        rows = self.patterns[int(key) - FIRST_PATTERN]
        return " & ".join(self.words[row] for row in rows[rows >= 0]), "pattern"


def convert_columns(
    old: Mapping[str, Any],
    words: list[str],
    stop_phrases: list[tuple[str, ...]],
    patterns: Sequence[tuple[str, ...]],
) -> dict[str, Any]:
    """Give the state of a ``ClassColumns`` for a document model's stored columns.

    Their terms were numbered: the words, the edge, the n-grams (each a prefix's number
    times 2**32, plus a word's), and the patterns.
    """
    patterns, n_words = patterns[:_MOST_PATTERNS], len(words)
    prefixes, lasts = np.divmod(old["keys"], 2**32)
    keys = np.arange(n_words + 1 + len(lasts) + len(patterns), dtype=np.uint64)
    ngrams = slice(n_words + 1, n_words + 1 + len(lasts))
    keys[:n_words] += np.uint64(FIRST_KEY)
    keys[n_words] = EDGE
    keys[ngrams.stop :] += np.uint64(FIRST_PATTERN - ngrams.stop)
    for _ in range(min(old["order"], 10)):
        keys[ngrams] = keys[prefixes] * np.uint64(MULTIPLIER) + keys[lasts]

    counts = old["document_counts"]
    squares = 1 + np.log((1 + old["n_documents"]) / (1.0 + counts.clip(0)))
    squares[ngrams.stop :] *= _PATTERN_SHARE
    kept = np.flatnonzero((counts > 0) & (keys != EDGE) & (squares > 0))
    kept = kept[np.argsort(keys[kept])]
    idf = np.sqrt(squares[kept]).astype(np.float32)
    shape = (len(keys), len(old["names"]))
    weights = sparse.csr_array((old["weights"], old["columns"], old["starts"]), shape)
    weights.check_format()
    check_fits_in_memory(
        4.0 * len(kept) * shape[1], "The class columns", "Load it on a larger machine."
    )
    term_coef = weights[kept].toarray()
    term_coef /= idf[:, np.newaxis]

    rows = {word: row for row, word in enumerate(words)}
    members = np.full((len(patterns), max(map(len, patterns), default=1)), -1, np.int32)
    for row, pattern in zip(members, patterns, strict=True):
        row[: len(pattern)] = [rows[word] for word in pattern]
    terms = PatternTerms(
        words,
        [],
        stop_phrases,
        old["order"],
        keys[kept],
        idf,
        keys[:0],
        idf[:0],
        members,
    )
    predictor = {
        "term_coef": term_coef,
        "character_coef": np.empty((0, shape[1]), dtype=np.float32),
        "dense_coef": {"vector": old["dense_weights"]},
        "intercepts": old["intercepts"].astype(np.float64),
    }
    return {
        "names": old["names"],
        "terms": to_state(terms),
        "predictor": predictor,
        "term_counts": counts[kept],
    }

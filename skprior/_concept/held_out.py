"""Recognise the documents that a fit learned from, by a hash and not by their text."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from skprior._concept.documents import Documents
from skprior._corpus.access import tokens_of
from skprior._runtime.records import require
from skprior._runtime.validation import check_stored_array
from skprior._supervised._kernels import hash_rows
from skprior._supervised.design import Floats
from skprior._text.encoded import EncodedCorpus, used_types

Hashes = NDArray[np.uint64]


def hash_documents(documents: Documents, stop_words: Collection[str]) -> Hashes:
    """Give documents with the same words the same hash, in any corpus."""
    tokens, left_out = tokens_of(documents.corpus), frozenset(stop_words)
    words = {w: _hash(w) for w in used_types(tokens)[1] if w not in left_out}
    ids, bounds = EncodedCorpus(tokens, words).gather()
    hashes = hash_rows(ids, bounds[:-1], bounds[1:])
    for row in np.flatnonzero(hashes == 0):  # An encoder tells emoji apart.
        hashes[row] = _hash(documents.texts[row].strip())
    return hashes


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass")) >> 1


def find_hashes(known: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    """Give each one's place among the sorted ``known`` ones, or -1."""
    places = known.searchsorted(wanted)
    is_found = places < len(known)
    is_found[is_found] = known[places[is_found]] == wanted[is_found]
    return np.where(is_found, places, -1)


@dataclass(frozen=True)
class HeldOut:
    """What turns the in-sample scores of some documents into their held-out ones."""

    hashes: Hashes
    corrections: Floats

    @classmethod
    def of(cls, hashes: Hashes, corrections: Floats) -> Self:
        distinct, firsts = np.unique(hashes, return_index=True)
        return cls(distinct, corrections[firsts])

    def correct(self, hashes: Hashes) -> Floats:
        """Give documents x targets, which is 0 for a new document."""
        places = find_hashes(self.hashes, hashes)
        found = np.zeros((len(hashes), self.corrections.shape[1]))
        found[places >= 0] = self.corrections[places[places >= 0]]
        return found

    def check(self, n_targets: int) -> None:
        check_stored_array("the hashes", self.hashes, np.uint64, (None,))
        shape = len(self.hashes), n_targets
        check_stored_array("the corrections", self.corrections, np.float64, shape)
        require(np.isfinite(self.corrections).all())

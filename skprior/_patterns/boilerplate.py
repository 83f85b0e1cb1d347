"""Find the words of running text that go with its form, not with its topics."""

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skprior._text.encoding import EncodedCorpus

from . import _index
from .index import split_documents

_NOUNS = {"amount", "bill", "detail", "fire", "interest", "mill", "name", "system"}
_FUNCTION_WORDS = ENGLISH_STOP_WORDS - _NOUNS
_N_BUCKETS = 32
_SKIPPED_SHARE = 0.01
_MAX_SAME_NEIGHBOR = 0.15
_MAX_EVENNESS = 1.05
_MIN_FORMULAIC_WORDS = 200


def find_boilerplate(
    corpus: EncodedCorpus, occurrences: np.ndarray, supports: np.ndarray, force: bool
) -> np.ndarray:
    """Return a mask of the vocabulary; unless forced, empty except on running text."""
    letterless = np.array([not any(map(str.isalpha, w)) for w in corpus.vocabulary])
    # Numbers vary within a fixed form, and "the" precedes almost anything.
    skipped = letterless | (occurrences > _SKIPPED_SHARE * occurrences.sum())
    formulaic = measure_same_neighbor(corpus, skipped, supports) > _MAX_SAME_NEIGHBOR
    if not (force or _is_running_text(formulaic, occurrences, supports)):
        return np.zeros_like(formulaic)
    even = supports > _MAX_EVENNESS * expect_supports(corpus.lengths, occurrences)
    function = np.array([_is_function_word(word) for word in corpus.vocabulary])
    return formulaic | even | function | letterless


def measure_same_neighbor(
    corpus: EncodedCorpus, skipped: np.ndarray, supports: np.ndarray
) -> np.ndarray:
    """Estimate the chance that two documents put the same word next to each word.

    Only a document's last use counts: for a word of a signature that is the
    signature, while a word of the title has by then been used freely.
    """
    buckets = np.zeros((len(supports), 2, _N_BUCKETS), dtype=np.int32)
    for part in split_documents(corpus):
        _index.count_neighbors(*corpus.gather(part), skipped.view(np.uint8), buckets)
    squares = np.einsum("wsb,wsb->ws", buckets, buckets, dtype=np.int64)
    alike = (squares - buckets.sum(axis=2)).max(axis=1)
    chance = alike / np.maximum(supports * (supports - 1), 1)
    # Different neighbours also meet in a bucket, one time in _N_BUCKETS.
    return (chance * _N_BUCKETS - 1) / (_N_BUCKETS - 1)


def expect_supports(lengths: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """Return the documents that each word would reach if its tokens fell at random."""
    sizes, n_of_size = np.unique(lengths, return_counts=True)
    counts = np.maximum(occurrences, 1)
    grid = np.geomspace(1, counts.max() + 1, 200)
    reached = -np.expm1(-np.outer(grid, sizes / max(lengths.sum(), 1))) @ n_of_size
    return counts * np.interp(counts, grid, reached / grid)


def _is_running_text(
    formulaic: np.ndarray, occurrences: np.ndarray, supports: np.ndarray
) -> bool:
    """Rule out small examples, random words, lists of terms and mere templates."""
    repeated = supports >= 5
    return bool(
        (formulaic & repeated).sum() >= _MIN_FORMULAIC_WORDS
        and (~formulaic & repeated).sum() >= _MIN_FORMULAIC_WORDS
        and (occurrences > supports).any()
    )


def _is_function_word(word: str) -> bool:
    return word.lower() in _FUNCTION_WORDS or (len(word) <= 2 and word.isascii())

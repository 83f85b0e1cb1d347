"""Find the words of running text that go with its form, not with its topics."""

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skprior._runtime.parallel import run_tasks
from skprior._text.encoded import EncodedCorpus

from . import _kernels
from .index import split_documents

# scikit-learn's stop words include these, which can well be a topic.
_NOUNS = {"amount", "bill", "detail", "fire", "interest", "mill", "name", "system"}
_FUNCTION_WORDS = ENGLISH_STOP_WORDS - _NOUNS
_N_BUCKETS = 32
_SKIPPED_SHARE = 0.01
_MAX_SAME_NEIGHBOR = 0.15
_MAX_EVENNESS = 1.05
_MIN_FORMULAIC_WORDS = 200
_MIN_COPIES = 5
_PASSAGE_LENGTH = 8
# Reviews and speeches measure under 0.1%, and newsgroup posts 2% to 8%.
_MIN_COPIED_SHARE = 0.01
_PASSAGES_SAMPLED = 1 << 19
_DOCUMENT_BITS = np.uint64(2**24 - 1)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def find_boilerplate(
    corpus: EncodedCorpus,
    occurrences: np.ndarray,
    supports: np.ndarray,
    force: bool,
    n_jobs: int | None,
) -> np.ndarray:
    """Return a mask of the vocabulary; unless forced, empty on clean text."""
    if not (force or measure_copied_share(corpus, n_jobs) >= _MIN_COPIED_SHARE):
        return np.zeros(len(supports), dtype=bool)
    letterless = np.array([not any(map(str.isalpha, w)) for w in corpus.vocabulary])
    # These do not count as neighbours: the numbers change from one copy of a header
    # to the next, and a word like "the" precedes almost anything.
    skipped = letterless | (occurrences > _SKIPPED_SHARE * occurrences.sum())
    formulaic = measure_same_neighbor(corpus, skipped, supports) > _MAX_SAME_NEIGHBOR
    if not (force or _is_running_text(formulaic, occurrences, supports)):
        return np.zeros_like(formulaic)
    even = supports > _MAX_EVENNESS * expect_supports(corpus.lengths, occurrences)
    function = np.array([_is_function_word(word) for word in corpus.vocabulary])
    return formulaic | even | function | letterless


def measure_copied_share(corpus: EncodedCorpus, n_jobs: int | None = None) -> float:
    """Estimate the share of passages that stand, word for word, in several documents.

    Passages are sampled by their hash, so that all copies of one are taken or none,
    in whatever order the documents come.
    """
    rate = min(1.0, _PASSAGES_SAMPLED / max(int(corpus.lengths.sum()), 1))
    highest = np.uint64(min(int(rate * 2**64), 2**64 - 1))
    sampled = run_tasks(
        lambda part: _hash_passages(*corpus.gather(part), highest),
        split_documents(corpus),
        n_jobs,
    )
    _, copies = np.unique(np.concatenate(sampled or [np.empty(0)]), return_counts=True)
    return float(copies[copies >= _MIN_COPIES].sum() / max(copies.sum(), 1))


def _hash_passages(
    ids: np.ndarray, offsets: np.ndarray, highest: np.uint64
) -> np.ndarray:
    """Return the hashes, up to `highest`, of each document's distinct passages."""
    n_passages = max(len(ids) - _PASSAGE_LENGTH + 1, 0)
    words = ids.astype(np.uint64) + np.uint64(1)
    hashes = np.zeros(n_passages, dtype=np.uint64)
    for shift in range(_PASSAGE_LENGTH):
        hashes += words[shift : shift + n_passages]
        hashes *= _HASH_FACTOR
    # Passages that repeat a word at once are left out. Documents given as sorted bags
    # of words all begin "a a a and and", and would look like copies of each other.
    documents = np.repeat(
        np.arange(len(offsets) - 1, dtype=np.uint64), np.diff(offsets)
    )
    goes_on = (ids[1:] != ids[:-1]) & (documents[1:] == documents[:-1])
    kept = hashes <= highest
    for shift in range(_PASSAGE_LENGTH - 1):
        kept &= goes_on[shift : shift + n_passages]
    # The document's number takes the lowest bits, so that one sort finds its repeats.
    starts = np.flatnonzero(kept)
    keys = np.sort(hashes[starts] & ~_DOCUMENT_BITS | documents[starts])
    return keys[np.diff(keys, prepend=~keys[:1]) != 0] & ~_DOCUMENT_BITS


def measure_same_neighbor(
    corpus: EncodedCorpus, skipped: np.ndarray, supports: np.ndarray
) -> np.ndarray:
    """Estimate the chance that two documents put the same word next to each word.

    Only a document's last use counts: for a word of a signature that is the
    signature, while a word of the title has by then been used freely.
    """
    buckets = np.zeros((len(supports), 2, _N_BUCKETS), dtype=np.int32)
    for part in split_documents(corpus):
        _kernels.count_neighbors(*corpus.gather(part), skipped.view(np.uint8), buckets)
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
    repeated = supports >= _MIN_COPIES
    return bool(
        (formulaic & repeated).sum() >= _MIN_FORMULAIC_WORDS
        and (~formulaic & repeated).sum() >= _MIN_FORMULAIC_WORDS
        and (occurrences > supports).any()
    )


def _is_function_word(word: str) -> bool:
    return word.lower() in _FUNCTION_WORDS or (len(word) <= 2 and word.isascii())

"""What a document predicts: its words and n-grams, each with a weight."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._pvdbow import _kernels
from skprior._pvdbow.settings import HIGHEST_ORDER
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import check_stored_array
from skprior._text.encoded import EncodedCorpus

# Links in the tree are twice a feature's number, and must fit in 32 bits.
MOST_FEATURES = 2**30 - 2**20
_LAST_WORD = 2**32 - 1  # the bits of a key that hold its last word
_BATCH_TOKENS = 1 << 19
# weighting="nb": a feature weighs _NB_FLOOR * exp(_NB_SLOPE * |log ratio|), at most 1.
# The floor keeps words that say nothing of the classes, which still shape the space.
_NB_FLOOR, _NB_SLOPE = 0.2, 2.0

Batch = tuple[NDArray[np.int32], NDArray[np.int64]]


class NgramIndex(NamedTuple):
    """Numbers words by their rows, and the n-gram of ``keys[i]`` as ``n_words + i``."""

    n_words: int
    order: int
    keys: NDArray[np.int64]
    slots: NDArray[np.int32]

    @property
    def size(self) -> int:
        return self.n_words + len(self.keys)

    def gather(self, corpus: EncodedCorpus, documents: Any) -> Batch:
        """Give the n-gram that ends at each token (or -1), a row for each order."""
        words, offsets = corpus.gather(documents, keep_gaps=True)
        if len(corpus.vocabulary) > self.n_words:
            words[words >= self.n_words] = -1  # rare words, which have no vectors
        features = np.empty((self.order, len(words)), dtype=np.int32)
        features[0] = words
        for row in range(1, self.order):
            keys = _kernels.make_keys(features[row - 1], words, offsets)
            _kernels.find_keys(keys, self.keys, self.slots, self.n_words, features[row])
        return features, offsets

    def distinct(self, corpus: EncodedCorpus, documents: Any) -> Batch:
        """List each document's features once, and where each document's begin."""
        return _kernels.list_distinct(*self.gather(corpus, documents), self.size)

    def describe(self, feature: int, words: Sequence[str]) -> tuple[str, str]:
        """Give a feature's text, and its kind."""
        rows = [feature]
        while rows[0] >= self.n_words:
            rows[:1] = divmod(int(self.keys[rows[0] - self.n_words]), 2**32)
        kind = "word" if len(rows) == 1 else "n-gram"
        return " ".join(words[row] for row in rows), kind


def index_ngrams(n_words: int, order: int, keys: NDArray[np.int64]) -> NgramIndex:
    return NgramIndex(n_words, order, keys, _kernels.index_keys(keys))


def index_words(n_words: int) -> NgramIndex:
    """Give the index of single words alone."""
    return index_ngrams(n_words, 1, np.empty(0, dtype=np.int64))


def check_ngrams(n_words: int, order: int, keys: NDArray[np.int64]) -> None:
    """Raise ValueError unless stored keys spell n-grams of these words."""
    check_stored_array("the n-gram keys", keys, np.int64, (None,))
    # Keys rise, order by order. Repeated ones would make the table slow to build.
    if not (
        type(order) is int
        and 1 <= order <= HIGHEST_ORDER
        and n_words + len(keys) <= MOST_FEATURES
        and (keys[1:] > keys[:-1]).all()
        and (keys >= 0).all()
        and (keys >> 32 < n_words + np.arange(len(keys))).all()
        and (keys & _LAST_WORD < n_words).all()
    ):
        raise ValueError("The model is damaged: its n-grams are inconsistent.")


def find_ngrams(
    corpus: EncodedCorpus, min_counts: Sequence[int]
) -> tuple[NgramIndex, list[NDArray[np.int64]]]:
    """Find the bigrams, trigrams and so on that reach ``min_counts``, and count them.

    N-grams are numbered by their keys, so the order of the documents plays no part.
    """
    n_words, keys = len(corpus.vocabulary), np.empty(0, dtype=np.int64)
    features, counts = index_ngrams(n_words, 1, keys), []
    for n, min_count in enumerate(min_counts, start=2):
        counter = _kernels.KeyCounter()
        for part in split_by_size(corpus.lengths, _BATCH_TOKENS):
            found, offsets = features.gather(corpus, part)
            counter.add(_kernels.make_keys(found[-1], found[0], offsets))
        new_keys, new_counts = counter.frequent(min_count)
        if features.size + len(new_keys) > MOST_FEATURES:
            raise ValueError(
                f"There are more than {MOST_FEATURES:,} words and n-grams. Raise "
                "min_count or narrow ngram_range."
            )
        keys = np.concatenate([keys, new_keys])
        features = index_ngrams(n_words, n, keys)
        counts.append(new_counts)
    return features, counts


def naive_bayes_weights(
    features: NgramIndex, corpus: EncodedCorpus, classes: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Weigh each feature by how well it tells any one class from the others."""

    def count_documents(documents: Any) -> NDArray[np.int64]:
        counts = np.zeros(features.size, dtype=np.int64)
        chosen = corpus.with_tokens(corpus.tokens.select(documents))
        for part in split_by_size(chosen.lengths, _BATCH_TOKENS):
            np.add.at(counts, features.distinct(chosen, part)[0], 1)
        return counts

    everywhere = count_documents(np.flatnonzero(classes >= 0))
    strongest = np.zeros(features.size)
    n_classes = classes.max() + 1
    for label in range(n_classes if n_classes > 2 else 1):
        inside = count_documents(np.flatnonzero(classes == label))
        sides = inside, everywhere - inside
        sizes = [max(1, side.sum()) for side in sides]
        # The same share on both sides, so that a feature without evidence has ratio 0
        # however unequal they are. More classes give more chances of a lucky extreme.
        smoothing = np.log2(n_classes) / min(sizes)
        ratio = np.log(
            (sides[0] / sizes[0] + smoothing) / (sides[1] / sizes[1] + smoothing)
        )
        np.maximum(strongest, np.abs(ratio), out=strongest)
    return np.minimum(1.0, _NB_FLOOR * np.exp(_NB_SLOPE * strongest))

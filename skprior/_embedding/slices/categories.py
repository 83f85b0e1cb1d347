"""A slice for each category."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus import access
from skprior._corpus.corpus import Corpus
from skprior._embedding.slices.partition import SHARED, Partition
from skprior._runtime.validation import warn
from skprior._text.labels import Factor, read_categories
from skprior._text.quoting import name_words, quote

MOST_CATEGORIES = 1000
_OUTERMOST = 64


@dataclass(frozen=True)
class CategorySlices(Partition):
    """``names`` holds the categories, in the order of their slices."""

    kind = "category"

    def locate(self, corpus: Corpus) -> NDArray[np.int64]:
        categories = categories_of(corpus)
        slices = self.find_all(categories.levels)[categories.codes]
        if (slices == SHARED).any():
            unseen = np.unique(
                categories.levels[categories.codes[slices == SHARED]]
            ).tolist()
            warn(
                f"fit saw no document of {name_words(unseen)}, so the shared vectors "
                f"stand in. The categories are {name_words(self.names.tolist())}."
            )
        return slices

    def find(self, value: Any) -> int:
        (index,) = self.find_all(read_categories([value], check=False).levels)
        if index == SHARED:
            raise ValueError(
                f"category must be one of {name_words(self.names.tolist())}, or None "
                f"for the shared vectors; got {quote(value)}."
            )
        return int(index)

    def match(self, other: "CategorySlices") -> NDArray[np.int64]:
        return other.find_all(self.names)

    def training_order(self, slices: NDArray[np.int64]) -> NDArray[np.int64]:
        # By first document, so that what the categories are called plays no part.
        firsts = np.full(len(self) + 1, len(slices))  # The last is for SHARED.
        np.minimum.at(firsts, slices, np.arange(len(slices)))
        return np.argsort(firsts[:-1], kind="stable").astype(np.int64)

    def find_all(self, labels: NDArray[Any]) -> NDArray[np.int64]:
        # As text, since a file gives "1" where a DataFrame gives 1.
        index_of = {str(name): index for index, name in enumerate(self.names.tolist())}
        found = [index_of.get(str(label), SHARED) for label in labels.tolist()]
        return np.array(found, dtype=np.int64)


def categories_of(corpus: Corpus) -> Factor:
    categories = access.categories_of(corpus)
    assert categories is not None  # The estimator's _read has seen to it.
    return categories


def make_categories(corpus: Corpus) -> CategorySlices:
    labels = categories_of(corpus).compact().levels
    if len(labels) > MOST_CATEGORIES:
        raise ValueError(
            f"There are {len(labels):,} categories, and each would have its own vector "
            f"for every word (the limit is {MOST_CATEGORIES:,}). Check "
            "category_column, or merge the rare ones into one such as 'other'."
        )
    return CategorySlices(labels)


def widest_gaps(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Give each word's greatest distance between two categories.

    Trying all pairs would take quadratic time, so one end is sought only among the
    categories that lie furthest from the word's mean.
    """
    n_categories, n_words, n_components = vectors.shape
    step = max(1, 1_000_000 // (n_categories * (_OUTERMOST + n_components)))
    gaps = np.empty(n_words)
    for first in range(0, n_words, step):
        part = vectors[:, first : first + step].transpose(1, 0, 2).astype(np.float64)
        part -= part.mean(axis=1, keepdims=True)
        squares = np.einsum("wcd,wcd->wc", part, part)
        outer = np.arange(len(part))[:, None], np.argsort(-squares)[:, :_OUTERMOST]
        products = part[outer] @ part.transpose(0, 2, 1)
        distances = squares[outer][:, :, None] + squares[:, None, :] - 2 * products
        gaps[first : first + step] = np.sqrt(distances.max(axis=(1, 2)).clip(0))
    return gaps

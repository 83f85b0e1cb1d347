"""Split a score among a document's terms, and list a column's strongest terms."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from skprior._stats.intervals import Table
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Matrix
from skprior._supervised.terms import Terms

# A feature's text, and its kind.
Name = tuple[str, str]
# The features behind a document's dense block, and the row that each adds to it.
Parts = tuple[list[Name], Matrix]

BASELINE = ("<baseline>", "baseline")
# The weight of a rarer term says more about one document than about its class.
_LEAST_DOCUMENTS = 3


def split_score(
    predictor: LinearPredictor,
    terms: Terms,
    features: Features,
    parts: Mapping[str, Parts],
    column: int,
) -> dict[Name, float]:
    """Give what each feature of one document adds; the rest is the baseline.

    A word also gets what its character n-grams add, and its part in dense blocks.
    """
    text, shares = features.text, defaultdict[Name, float](float)

    def add(names: list[Name], values: NDArray[np.floating]) -> None:
        for name, value in zip(names, values.tolist(), strict=True):
            shares[name] += predictor.gain * value

    held, words = text.terms.columns, text.words.columns
    add(
        terms.name(held, text.types),
        text.terms.values * predictor.term_coef[held, column],
    )
    if len(words):
        by_word = text.spellings.times(predictor.character_coef)[words, column]
        add(
            [(text.types[w], "word") for w in words.tolist()],
            text.words.values * by_word,
        )
    for block in sorted(parts.keys() & predictor.dense_coef.keys()):
        names, rows = parts[block]
        add(names, rows @ predictor.dense_coef[block][:, column].astype(np.float64))
    return {name: share for name, share in shares.items() if share}


def rank_terms(
    weights: NDArray[np.floating], counts: NDArray[np.int32], n: int, either_sign: bool
) -> NDArray[np.intp]:
    """Give the ``n`` strongest terms, with rare ones only to make up that number."""
    strength = np.abs(weights) if either_sign else weights
    ranked = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 0)]
    is_rare = counts[ranked] < _LEAST_DOCUMENTS
    return ranked[np.sort(np.argsort(is_rare, kind="stable")[:n])]


def name_rows(names: list[Name]) -> Table:
    return {
        "feature": np.array([text for text, _ in names], dtype=object),
        "kind": np.array([kind for _, kind in names], dtype=object),
    }

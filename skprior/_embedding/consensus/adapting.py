"""Learn, without labels, how the documents of a corpus vary along a named dimension."""

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space, unit_rows
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus import constants as tuned
from skprior._embedding.consensus.topics import PooledPassages

_MOST_PASSAGES = 200_000


def adapt_scores(
    scores: NDArray[np.floating],
    topics: Space,
    anchors: AnchorTable,
    passages: PooledPassages,
) -> NDArray[np.float32]:
    """Give word scores whose mean over a document is its adapted score.

    A first guess for each passage comes from its words' scores and from the anchors
    in it. Each step turns the guesses into soft labels, and fits those by ridge
    regression in the topic space. That pulls the axis towards a split that the
    passages really show.
    """
    n_topics, n_named = topics.shape[1], scores.shape[1]
    given = np.nan_to_num(anchors.pinned_scores)
    # Each side's anchors weigh the same in all, however frequent they are.
    masses = given * (passages.word_weights * passages.word_counts)[:, np.newaxis]
    sides = [np.maximum(sign * masses, 0).sum(axis=0) for sign in (1, -1)]
    own_side = np.where(given > 0, *sides)
    given = given / np.where(given == 0, 1, own_side) * (sides[0] + sides[1])
    table = np.hstack([topics, scores, given], dtype=np.float32)
    pooled = np.vstack([vectors for _, vectors in _sample(passages).batches(table)])
    vectors, plain, counted = np.split(pooled, [n_topics, n_topics + n_named], axis=1)

    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    units = unit_rows(vectors.copy())
    units -= units.mean(axis=0)
    products = (units.T @ units).astype(np.float64)
    penalty = tuned.ADAPTING_PENALTY * np.trace(products) / n_topics + 1e-9
    inverse = np.linalg.inv(products + penalty * np.eye(n_topics)).astype(np.float32)

    axes = inverse @ (units.T @ (counted / lengths))
    first = _standardise(plain / lengths) + tuned.ANCHOR_WEIGHT * _standardise(
        units @ axes
    )
    guess = _standardise(first)
    for _ in range(tuned.ADAPTING_STEPS):
        axes = inverse @ (units.T @ np.tanh(guess))
        guess = _standardise(units @ axes)

    # The passages keep the mean and the spread that they have without adapting.
    spreads = (vectors @ axes).std(axis=0)
    varies = spreads > 0  # If all passages are alike, there is nothing to learn.
    adapted = topics @ (axes * plain.std(axis=0) / np.where(varies, spreads, 1))
    adapted += passages.mean(scores.astype(np.float32)) - passages.mean(adapted)
    return np.where(varies, adapted, scores).astype(np.float32)


def _sample(passages: PooledPassages) -> PooledPassages:
    text, step = passages.text, -(-len(passages.text) // _MOST_PASSAGES)
    chosen = text.with_tokens(text.tokens.select(slice(None, None, step)))
    return PooledPassages(chosen, passages.word_weights, passages.word_counts)


def _standardise(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-30)

"""Where training starts: random or given vectors, turned to face the anchors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space, polar
from sklearn.base import BaseEstimator

from skprior._embedding.prior import NEGATIVE, POSITIVE, Prior
from skprior._embedding.weights import Weights
from skprior._native.arrays import padded_zeros
from skprior._text.spelling import normalise

_SPREAD = 0.002
_BATCH = 16_384


def random_weights(n_words: int, n_components: int, seed: int) -> Weights:
    generator = np.random.default_rng(seed)
    arrays = [padded_zeros(n_words, n_components) for _ in range(2)]
    for array in arrays:
        for first in range(0, n_words, _BATCH):
            rows = array[first : first + _BATCH, :n_components]
            rows[:] = (generator.random(rows.shape, np.float32) - 0.5) * (2 * _SPREAD)
    return Weights(arrays[0], arrays[1], n_components)


def copy_init(
    init: Any, weights: Weights, vocabulary: Mapping[str, int], lowercase: bool
) -> None:
    """Overwrite the rows of the words that the ``init`` parameter knows."""
    if isinstance(init, BaseEstimator):
        keys, tables = _read_estimator(init)
    elif hasattr(init, "key_to_index"):  # gensim's KeyedVectors
        keys, tables = init.key_to_index, [init]
    elif hasattr(init, "keys"):
        keys, tables = init.keys(), [init]
    else:
        raise TypeError(
            "init must be a mapping of words to vectors, or a fitted embedding in "
            f"FrozenEstimator; got {type(init).__name__}."
        )
    # An exact spelling beats one that only normalises to the word.
    sources: dict[str, str] = {}
    for key in keys:
        word = normalise(key, lowercase) if isinstance(key, str) else None
        if word in vocabulary and (word not in sources or word == key):
            sources[word] = key
    if not sources:
        raise ValueError("init has no word in common with the vocabulary.")
    for array, table in zip((weights.words, weights.contexts), tables, strict=False):
        for word, key in sources.items():
            vector = _check_vector(table[key], key, weights.n_components)
            array[vocabulary[word], : weights.n_components] = vector


def _read_estimator(init: Any) -> tuple[list[str], list[Any]]:
    if not hasattr(init, "word_vectors_"):
        raise ValueError(
            "init is not a fitted embedding. Fit it, and pass it as "
            "sklearn.frozen.FrozenEstimator(embedding): clone unfits a bare one."
        )
    words = list(init.vocabulary_)
    vectors = init.word_vectors_
    matrices = [vectors.mean(axis=0) if vectors.ndim == 3 else vectors]
    if hasattr(init, "context_vectors_"):
        matrices.append(init.context_vectors_)
    return words, [dict(zip(words, matrix, strict=True)) for matrix in matrices]


def _check_vector(value: Any, word: str, n_components: int) -> NDArray[np.float64]:
    try:
        vector = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"init[{word!r}] is not a vector of numbers.") from None
    if vector.shape != (n_components,):
        raise ValueError(
            f"init[{word!r}] has shape {vector.shape}, but n_components={n_components}."
        )
    if not (np.abs(vector) < 1e6).all():
        raise ValueError(f"init[{word!r}] holds NaN or a huge value.")
    return vector


def face_anchors(weights: Weights, prior: Prior) -> None:
    """Rotate all vectors so that each named axis runs from pole to pole.

    A rotation of both kinds of vector leaves the likelihood as it is. Gradient
    steps would need many passes to find the same turn, above all under the
    truncated prior, which pins only signs.
    """
    n = weights.n_components
    arrays = (weights.words[:, :n], weights.contexts[:, :n])
    directions = [_find_axis(arrays, roles) for roles in prior.word_roles.T]
    axes = polar(np.array(directions))[0]
    rotation = np.vstack([null_space(axes).T, axes]).T.astype(np.float32)
    for array in arrays:
        for first in range(0, len(array), _BATCH):
            array[first : first + _BATCH] = array[first : first + _BATCH] @ rotation


def _find_axis(
    arrays: Sequence[NDArray[np.float32]], roles: NDArray[np.int8]
) -> NDArray[np.float64]:
    positive, negative = (
        np.vstack([array[roles == role] for array in arrays]).astype(float).mean(axis=0)
        for role in (POSITIVE, NEGATIVE)
    )
    direction, middle = _unit(positive - negative), _unit(positive + negative)
    # What the poles have in common (being a person, say) should score 0. With very
    # few components there may be no room for that.
    overlap = direction @ middle
    return _unit(direction - overlap * middle) if abs(overlap) < 0.7 else direction


def _unit(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / (np.linalg.norm(vector) or 1)


def move_anchors_to_poles(weights: Weights, prior: Prior) -> None:
    """Start pole anchors at their prior's mean, or at least within its bounds."""
    n_free = weights.n_components - prior.roles.shape[1]
    anchors = np.flatnonzero(prior.row_of_word)
    _, mean, low, high = np.moveaxis(prior.named[prior.row_of_word[anchors]], -1, 0)
    for array in (weights.words, weights.contexts):
        named = array[:, n_free : weights.n_components]
        named[anchors] = np.where(mean != 0, mean, np.clip(named[anchors], low, high))

"""The steps of a fit, from a vocabulary to frozen weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._document.settings import Settings
from skprior._document.vectors.features import (
    Features,
    find_features,
    naive_bayes_weights,
)
from skprior._document.vectors.inference import FrozenModel, fit_leaf_vectors, freeze
from skprior._document.vectors.patterns import PatternIndex
from skprior._document.vectors.training import start_model, train_model
from skprior._native.arrays import unpad_in_place
from skprior._native.sampling import keep_probabilities
from skprior._text.encoded import EncodedCorpus


class TrainedVectors(NamedTuple):
    features: Features
    frozen: FrozenModel
    document_vectors: NDArray[np.float32]
    word_vectors: NDArray[np.float32]
    dependence_vectors: NDArray[np.float32]
    loss_curve: list[float]


def fit_vectors(
    settings: Settings,
    corpus: EncodedCorpus,
    word_counts: NDArray[np.int64],
    patterns: PatternIndex,
    classes: NDArray[np.intp] | None,
    seed: int,
) -> TrainedVectors:
    """Train all vectors. ``classes`` belong to the first documents of the corpus."""
    features, counts, weights, n_skipped = _weigh_features(
        settings, corpus, word_counts, classes
    )
    model = start_model(settings, corpus, patterns, counts, weights, n_skipped, seed)
    loss_curve = train_model(settings, model, features, corpus, seed)

    def plain(padded: NDArray[np.float32]) -> NDArray[np.float32]:
        return unpad_in_place(padded, settings.n_components)

    weights[:n_skipped] = 0
    frozen = freeze(
        plain(model.output_vectors), model.layer, weights, settings.n_negative
    )
    own_vectors = frozen.vectors
    # A word has no output vector in a tree, nor if only n-grams were predicted.
    if len(frozen.links) or (n_skipped and not model.context_weight):
        own_vectors = fit_leaf_vectors(
            frozen, features, corpus, n_jobs=settings.n_jobs, verbose=settings.verbose
        )
    if len(frozen.links):
        frozen = frozen._replace(leaf_vectors=own_vectors)
    if model.context_weight:
        word_vectors = plain(model.word_vectors)
    else:  # Without a window, the input vectors of most words were never trained.
        word_vectors = own_vectors[: features.n_words].copy()
    return TrainedVectors(
        features,
        frozen,
        plain(model.document_vectors),
        word_vectors,
        plain(model.dependence_vectors),
        loss_curve,
    )


def _weigh_features(
    settings: Settings,
    corpus: EncodedCorpus,
    word_counts: NDArray[np.int64],
    classes: NDArray[np.intp] | None,
) -> tuple[Features, NDArray[np.int64], NDArray[np.float64], int]:
    """Give the features, their counts and chances to be kept in training, and the
    number of them that are shorter than ``ngram_range`` asks for."""
    low, high = settings.ngram_range
    features, by_order = find_features(corpus, [settings.min_count] * (high - 1))
    by_order.insert(0, word_counts)
    counts, n_skipped = np.concatenate(by_order), sum(map(len, by_order[: low - 1]))
    if len(counts) == n_skipped:
        raise ValueError(
            f"No run of {low} words reaches min_count={settings.min_count}. Lower "
            "min_count, or the start of ngram_range."
        )
    # The threshold is a share of the words, so that n-grams do not move it.
    share_of_words = word_counts.sum() / counts.sum()
    weights = keep_probabilities(counts, (settings.subsample or 0) * share_of_words)
    if classes is not None:
        weights *= naive_bayes_weights(features, corpus, classes)
    return features, counts, weights, n_skipped

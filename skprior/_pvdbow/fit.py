"""The steps of a fit, from a vocabulary to frozen weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._native.arrays import unpad_in_place
from skprior._native.sampling import keep_probabilities
from skprior._pvdbow.features import (
    NgramIndex,
    find_ngrams,
    naive_bayes_weights,
)
from skprior._pvdbow.inference import FrozenModel, freeze, infer
from skprior._pvdbow.pooling import fit_feature_vectors
from skprior._pvdbow.settings import PVDBOWSettings
from skprior._pvdbow.training import (
    PatternIndex,
    index_patterns,
    start_model,
    train_model,
)
from skprior._text.encoded import EncodedCorpus


class TrainedVectors(NamedTuple):
    features: NgramIndex
    frozen: FrozenModel
    document_vectors: NDArray[np.float32]
    word_vectors: NDArray[np.float32]
    dependence_vectors: NDArray[np.float32]
    loss_curve: list[float]


def fit_vectors(
    settings: PVDBOWSettings,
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
    table = fit_feature_vectors(
        infer(frozen, features, corpus, 0, settings.n_jobs, settings.verbose),
        features,
        frozen.feature_weights,
        corpus,
        settings.n_jobs,
    )
    if model.context_weight:
        word_vectors = plain(model.word_vectors)
    else:  # Without a window, the input vectors of most words were never trained.
        word_vectors = table[: features.n_words].copy()
    return TrainedVectors(
        features,
        frozen._replace(feature_vectors=table),
        plain(model.document_vectors),
        word_vectors,
        plain(model.dependence_vectors),
        loss_curve,
    )


def fit_topic_vectors(
    corpus: EncodedCorpus,
    word_counts: NDArray[np.int64],
    seed: int,
    n_jobs: int | None,
    *,
    n_components: int = 100,
    reproducible: bool = False,
    verbose: int | str = 0,
) -> NDArray[np.float32]:
    """Train plain PV-DBOW, and give a vector for each word, for ``pool_documents``.

    ``word_counts`` holds a positive count for each word of the corpus's vocabulary.
    """
    settings = PVDBOWSettings(n_components, reproducible, n_jobs, verbose)
    no_patterns = index_patterns(len(word_counts))
    frozen = fit_vectors(settings, corpus, word_counts, no_patterns, None, seed).frozen
    return frozen.feature_vectors * frozen.feature_weights[:, np.newaxis]


def _weigh_features(
    settings: PVDBOWSettings,
    corpus: EncodedCorpus,
    word_counts: NDArray[np.int64],
    classes: NDArray[np.intp] | None,
) -> tuple[NgramIndex, NDArray[np.int64], NDArray[np.float64], int]:
    """Give the features, their counts and chances to be kept in training, and the
    number of them that are shorter than ``ngram_range`` asks for."""
    low, high = settings.ngram_range
    features, by_order = find_ngrams(corpus, [settings.min_count] * (high - 1))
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

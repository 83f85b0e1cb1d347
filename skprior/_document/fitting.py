"""The steps of a fit, from a vocabulary to frozen weights."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._document.features import Features, find_features, naive_bayes_weights
from skprior._document.inference import (
    SPARE_ROWS,
    FrozenModel,
    fit_leaf_vectors,
    freeze,
)
from skprior._document.layer import hierarchical_layer, negative_layer
from skprior._document.patterns import PatternIndex
from skprior._document.settings import Settings
from skprior._document.training import Model, random_rows, train_model
from skprior._native.arrays import padded_zeros, unpad_in_place
from skprior._native.sampling import alias_table, keep_probabilities, thresholds
from skprior._runtime.training import auto_passes
from skprior._runtime.validation import check_fits_in_memory
from skprior._text.encoded import EncodedCorpus


class Fitted(NamedTuple):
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
) -> Fitted:
    """Train all vectors. ``classes`` belong to the first documents of the corpus."""
    features, counts, weights, n_skipped = _weigh_features(
        settings, corpus, word_counts, classes
    )
    model = _start_model(
        settings,
        len(corpus),
        features.n_words,
        patterns,
        counts,
        weights,
        n_skipped,
        seed,
    )
    loss_curve = train_model(
        model,
        features,
        corpus,
        learning_rate=float(settings.learning_rate),
        n_passes=auto_passes(settings.max_iter, int(corpus.lengths.sum()), least=10),
        shuffle=bool(settings.shuffle),
        seed=seed,
        n_jobs=settings.n_jobs,
        verbose=settings.verbose,
        reproducible=bool(settings.reproducible),
    )

    def plain(padded: Any) -> NDArray[np.float32]:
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
    return Fitted(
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


def _start_model(
    settings: Settings,
    n_documents: int,
    n_words: int,
    patterns: PatternIndex,
    counts: NDArray[np.int64],
    weights: NDArray[np.float64],
    n_skipped: int,
    seed: int,
) -> Model:
    n_components = int(settings.n_components)
    copies = 2 if settings.loss == "hierarchical" else 1  # for the leaves' own vectors
    n_rows = copies * (n_documents + len(counts)) + n_words + len(patterns)
    n_rows += 8 * n_components  # the square matrices of inference
    check_fits_in_memory(
        4 * (n_components + 16) * n_rows,
        f"The vectors of {n_documents:,} documents and {len(counts):,} features",
        "Lower n_components, raise min_count or narrow ngram_range.",
    )
    context_weight = float(settings.context_weight) if settings.window else 0.0
    pattern_weight = float(settings.pattern_weight) if len(patterns) else 0.0
    # Features that are never predicted keep their rows, so that numbers stay the same.
    # A tiny frequency keeps them out of the negatives and the top of the tree.
    frequencies = counts * weights
    frequencies[n_words if context_weight or pattern_weight else 0 : n_skipped] *= 1e-9
    if settings.loss == "hierarchical" and len(counts) > 1:  # one leaf makes no tree
        layer, noise = hierarchical_layer(frequencies), np.empty((0, 2), np.uint32)
    else:
        layer = negative_layer(frequencies, settings.n_negative)
        noise = alias_table(layer.noise)
    generator = np.random.default_rng(seed)
    return Model(
        document_vectors=random_rows(n_documents, n_components, generator),
        word_vectors=random_rows(n_words, n_components, generator),
        dependence_vectors=random_rows(len(patterns), n_components, generator),
        output_vectors=padded_zeros(len(layer.offsets) + SPARE_ROWS, n_components),
        layer=layer,
        patterns=patterns,
        keep=thresholds(weights),
        noise=noise,
        window=int(settings.window),
        n_negative=int(settings.n_negative),
        first_order=int(settings.ngram_range[0]),
        context_weight=context_weight,
        pattern_weight=pattern_weight,
        n_components=n_components,
    )

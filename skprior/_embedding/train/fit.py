"""The word fit. ``fit_words`` is its one entrance, and ``_train`` its outline."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.reading import read_corpus
from skprior._embedding.anchors.report import RARE, AnchorTable, with_rare_anchors
from skprior._embedding.consensus import scores as consensus
from skprior._embedding.consensus.adapting import adapt_scores
from skprior._embedding.consensus.constants import LEAST_MAIN_PASSES
from skprior._embedding.consensus.scores import Scores, Views
from skprior._embedding.consensus.topics import PooledPassages, topic_space
from skprior._embedding.fitted import FittedWords, auto_min_count
from skprior._embedding.pooling import frequency_weights
from skprior._embedding.slices.partition import SHARED, Coupling
from skprior._embedding.slices.scores import SliceScores, place_words, static_scores
from skprior._embedding.slices.uses import collect_uses
from skprior._embedding.train.held_out import evaluation_offsets, split_validation
from skprior._embedding.train.inputs import PreparedCorpus, TrainingData, WordSettings
from skprior._embedding.train.optimiser import Optimiser, Weights
from skprior._embedding.train.passes import History, Passes
from skprior._embedding.train.prior import LEVEL, Prior, build_prior
from skprior._embedding.train.sampling import Sampling, SlicedText
from skprior._embedding.train.start import (
    Earlier,
    Start,
    copy_init,
    move_to_prior,
    random_weights,
    read_init,
)
from skprior._embedding.train.views import fit_beside_views
from skprior._native.arrays import padded_zeros, unpad_in_place
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.training import auto_passes
from skprior._text.encoded import EncodedCorpus

_LEAST_PASSES = 5
# Categories train at this share of the learning rate, and share the automatic number of
# passes with the pooled stage. A second whole fit would overfit a small corpus by more
# than the categories gain. Time slices need its long steps to follow a sudden change.
_CATEGORY_RATE = 0.4
# An anchor with a looser prior than this moves between slices as any word does.
_HOLDING_PRECISION = 10


class WordFit(NamedTuple):
    """The result of a fit, and what it was made from."""

    settings: WordSettings
    prepared: PreparedCorpus
    words: FittedWords
    score_offsets: NDArray[np.float32]  # periods x words
    history: History
    views: Views | None


class _Trained(NamedTuple):
    word_vectors: NDArray[np.float32]  # periods x words x components
    context_vectors: NDArray[np.float32]
    score_offsets: NDArray[np.float32]
    history: History
    views: Views | None
    text: EncodedCorpus  # without the documents that early stopping held out


def fit_words(
    settings: WordSettings, prepared: PreparedCorpus, views: Views | None = None
) -> WordFit:
    """Fit a word model; nothing that is passed in changes.

    ``views`` are those of a fit that differed at most in its anchors and their prior.
    """
    data, vocabulary = TrainingData.of(prepared), prepared.vocabulary
    order = data.partition.training_order(data.slices)
    start = read_init(settings, data, prepared.rules.lowercase)
    outside = _score_pretrained(prepared)
    data_in_order, coupling = data.in_order(order), settings.coupling
    joined = data_in_order.by_period(coupling.periods) if coupling else data_in_order
    trained = _train(settings, joined, start, outside, views)
    # Except in the paper's model, a slice's scores are taken from its uses of words.
    slice_scores = None
    if coupling is not None and settings.n_views > 1:
        found = _place(data_in_order, prepared.groups, trained, coupling, settings)
        places = np.argsort(order)
        slice_scores = found._replace(
            means=found.means[places], stds=found.stds[places]
        )
    # For pooling="adapted", the scores adapt to how the documents vary.
    adapted = _adapt(data, trained) if settings.pooling == "adapted" else None
    _move_slices(trained.word_vectors, order)
    _move_slices(trained.score_offsets, order)
    words = FittedWords(
        vocabulary.rows,
        vocabulary.counts,
        trained.word_vectors,
        prepared.rules,
        vocabulary.phrases,
        context_vectors=trained.context_vectors,
        words=np.array(list(vocabulary.rows), dtype=object),
        partition=data.partition,
        slice_counts=data.slice_counts,
        slice_scores=slice_scores,
        dimension_names=data.names,
        anchor_report=prepared.report,
        auto_min_count=auto_min_count(vocabulary.counts),
        pool_weights=frequency_weights(vocabulary.counts),
        learned_adapted_scores=adapted,
        vectors_option=settings.vectors,
        pooling_option=settings.pooling,
        n_jobs=settings.n_jobs,
        read=partial(read_corpus, rules=prepared.rules, text_column=None),
    )
    return WordFit(
        settings, prepared, words, trained.score_offsets, trained.history, trained.views
    )


def _train(
    settings: WordSettings,
    data: TrainingData,
    start: Start,
    outside: Scores | None,
    views: Views | None,
) -> _Trained:
    passes = _plan_passes(settings, data)
    sampling = passes.optimiser.sampling
    offsets = sampling.base_log_odds() * settings.frequency_offset

    # 1. The views, which are small fits without anchors, and the main fit, which is
    # the paper's, on all documents as one slice. Neither needs the other.
    prior = build_prior(data.anchors, settings.variances)
    view_passes, passes = passes.n_passes, _shorten_main(settings, passes)
    main = partial(_fit_main, settings, data, start, offsets, prior)
    if settings.n_views == 1 or views is not None:
        weights, history = main(passes)
    else:
        weights, history, views = fit_beside_views(main, passes, settings, view_passes)

    # 2. Every word moves to their consensus on the named dimensions.
    if views is not None or outside is not None:
        prior = _turn_to_consensus(settings, data, views, outside, start, weights)

    # 3. Each slice, if there are any, gets vectors of its own under that prior.
    offsets = offsets[np.newaxis]
    if settings.coupling is not None:
        passes.set_prior(weights, prior)
        ratios = sampling.slice_log_ratios(data.slice_counts)
        offsets = offsets + ratios * settings.frequency_offset
        weights, history = _fit_slices(
            passes, data, weights, prior, offsets, settings.coupling, start
        )
    by_slice = unpad_in_place(weights.words, settings.n_components)
    by_slice = by_slice.reshape(*offsets.shape, -1)
    contexts = unpad_in_place(weights.contexts, settings.n_components)
    score_offsets = evaluation_offsets(offsets, sampling)
    text = passes.optimiser.text.encoded
    return _Trained(by_slice, contexts, score_offsets, history, views, text)


def _score_pretrained(prepared: PreparedCorpus) -> Scores | None:
    """Score the vocabulary in the pretrained vectors, by any anchor they know."""
    if prepared.pretrained is None:
        return None
    report, names = prepared.report, prepared.dimension_names
    words = with_rare_anchors(prepared.vocabulary.rows, report)
    used = report["used"] | np.isin(report["reason"], RARE)
    rows = {word: row for row, word in enumerate(words)}
    anchors = AnchorTable.of(report | {"used": used}, rows, names)
    with one_blas_thread():
        scores = consensus.outside_scores(prepared.pretrained, anchors, names)
    return scores[: len(prepared.vocabulary.rows)]


def _plan_passes(settings: WordSettings, data: TrainingData) -> Passes:
    counts = data.word_counts
    sampling = Sampling(
        counts, settings.window, settings.n_negative, settings.subsample
    )
    chunk_size = sampling.chunk_size(settings.n_components)
    text = SlicedText.cut(data.text, data.slices, chunk_size)
    validation = None
    if settings.validation_fraction is not None:
        text, validation = split_validation(
            text, settings.validation_fraction, settings.seed
        )
    optimiser = Optimiser(
        sampling=sampling,
        text=text,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        n_jobs=settings.n_jobs,
        reproducible=settings.reproducible,
        verbose=settings.verbose,
    )
    n_passes = auto_passes(settings.max_iter, int(counts.sum()), _LEAST_PASSES)
    return Passes(
        optimiser, n_passes, validation, settings.n_iter_no_change, settings.tol
    )


def _shorten_main(settings: WordSettings, passes: Passes) -> Passes:
    """Halve the automatic passes where categories or views do part of the work."""
    coupling = settings.coupling
    if settings.max_iter == "auto" and coupling is not None and coupling.is_star:
        return replace(passes, n_passes=math.ceil(passes.n_passes / 2))
    if settings.max_iter == "auto" and settings.n_views > 1:
        # The smallest corpora have fewer passes than they need already.
        n_tokens = int(passes.optimiser.sampling.counts.sum())
        needed = auto_passes("auto", n_tokens, _LEAST_PASSES, most=2 * passes.n_passes)
        return replace(passes, n_passes=max(LEAST_MAIN_PASSES, math.ceil(needed / 2)))
    return passes


def _fit_main(
    settings: WordSettings,
    data: TrainingData,
    start: Start,
    offsets: NDArray[np.float64],
    prior: Prior,
    passes: Passes,
) -> tuple[Weights, History]:
    weights = random_weights(len(offsets), settings.n_components, settings.seed)
    copy_init(start, weights)
    passes.start(weights, offsets)
    if not isinstance(start, Earlier):
        return weights, passes.fit_static(weights, offsets, prior, facing=data.anchors)
    passes.recall_steps(weights, prior, start.rows, start.n_passes)
    if start.has_slices:
        return weights, History([], None)
    facing = None if start.has_axes else data.anchors
    return weights, passes.fit_static(
        weights, offsets, prior, facing=facing, is_trained=True
    )


def _turn_to_consensus(
    settings: WordSettings,
    data: TrainingData,
    views: Views | None,
    outside: Scores | None,
    start: Start,
    weights: Weights,
) -> Prior:
    """Join the main fit, the views, the pretrained vectors and an earlier model."""
    anchors, counts = data.anchors, data.word_counts
    named = slice(settings.n_components - len(data.names), settings.n_components)
    scores = ((weights.words[:, named] + weights.contexts[:, named]) / 2).astype(float)
    if views is not None:
        with one_blas_thread():
            scores = consensus.corpus_scores(views, scores, anchors, counts)
    if outside is not None:
        scores = consensus.blend_with_outside(
            scores, outside, anchors, counts, settings.tau
        )
    scores = consensus.zero_at_neutral_words(scores, anchors, settings.variances.psi)
    resumed = start if isinstance(start, Earlier) and start.has_axes else None
    if resumed is not None:
        before, rows = resumed.model.counts[resumed.sources], resumed.rows
        share = (before / (before + counts[rows]))[:, np.newaxis]
        scores[rows] += share * (resumed.scores() - scores[rows])
    found = consensus.consensus_prior(scores, counts)
    if views is None and outside is not None:
        found.variances[np.isnan(outside)] = np.inf  # Nothing new is known.
    prior = build_prior(anchors, settings.variances, found)
    if resumed is None or not resumed.has_slices:
        move_to_prior(weights, prior, only=LEVEL)
    return prior


def _fit_slices(
    passes: Passes,
    data: TrainingData,
    static: Weights,
    prior: Prior,
    offsets: NDArray[np.float64],
    coupling: Coupling,
    start: Start,
) -> tuple[Weights, History]:
    words = padded_zeros(offsets.size, static.n_components)
    by_slice = words.reshape(*offsets.shape, -1)
    by_slice[:] = static.words
    if isinstance(start, Earlier) and start.has_slices:
        start.copy_slices(by_slice, data.partition)
    weights = Weights(words, static.contexts, static.n_components)
    optimiser, held_out = passes.optimiser, passes.validation
    text = optimiser.text.select(optimiser.text.slices != SHARED)
    rate = optimiser.learning_rate * (_CATEGORY_RATE if coupling.is_star else 1)
    if held_out is not None and (is_in := held_out.slices != SHARED).any():
        held_out = held_out.select(is_in)
    optimiser = replace(optimiser, text=text, learning_rate=rate)
    passes = replace(passes, optimiser=optimiser, validation=held_out)
    # Weighted as the evidence is, holding a word's level favours no slice.
    counts = data.slice_counts + ~data.slice_counts.any(axis=0)
    shares = (counts / counts.sum(axis=0)).astype(np.float32)
    return weights, passes.fit_slices(weights, static, offsets, prior, coupling, shares)


def _place(
    data: TrainingData,
    groups: NDArray[np.int64] | None,
    trained: _Trained,
    coupling: Coupling,
    settings: WordSettings,
) -> SliceScores:
    named = np.s_[..., -len(data.names) :]
    static = static_scores(
        trained.word_vectors[named], trained.context_vectors[named], data.slice_counts
    )
    weights = frequency_weights(data.word_counts)
    units, uses = collect_uses(
        data.text, data.slices, len(data.partition), groups, static, weights
    )
    prior = build_prior(data.anchors, settings.variances)
    precisions, _, low, high = prior.named[prior.row_of_word].T
    is_held = data.anchors.is_given.T & (precisions >= _HOLDING_PRECISION)
    found = place_words(uses, units, static, is_held, coupling, settings.n_jobs)
    found.means.clip(low.T, high.T, out=found.means)
    return found


def _adapt(data: TrainingData, trained: _Trained) -> NDArray[np.float32]:
    """Adapt the named columns; the fitted vectors stand in if there are no views."""
    views = trained.views
    vectors = (trained.word_vectors.mean(axis=0) + trained.context_vectors) / 2
    scores = vectors[:, vectors.shape[1] - len(data.names) :].copy()
    passages = PooledPassages.of(trained.text, data.word_counts)
    with one_blas_thread():
        if views is None:
            topics = topic_space(
                consensus.join_columns(vectors, data.word_counts), passages
            )
        else:
            topics = views.topics
        return adapt_scores(scores, topics, data.anchors, passages)


def _move_slices(array: NDArray[np.float32], destinations: NDArray[np.int64]) -> None:
    """Move slice ``i`` to ``destinations[i]``, without a second copy of the model."""
    destinations = destinations.copy()
    for index in range(len(array)):
        while (other := destinations[index]) != index:
            array[[index, other]] = array[[other, index]]
            destinations[[index, other]] = destinations[[other, index]]

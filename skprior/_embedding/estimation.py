"""From encoded text to vectors: the whole of a fit, apart from any estimator."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.evaluation import evaluation_offsets, split_validation
from skprior._embedding.fitting import Record, Stages
from skprior._embedding.guidance import (
    Guidance,
    find_adapted_scores,
    find_consensus,
    find_guidance,
)
from skprior._embedding.likelihood import Passages, Sampling
from skprior._embedding.optimiser import Optimiser
from skprior._embedding.partition import Coupling
from skprior._embedding.prior import LEVEL, Prior, build_prior
from skprior._embedding.settings import Evidence, Settings
from skprior._embedding.starting import (
    Earlier,
    Start,
    copy_init,
    face_anchors,
    move_to_prior,
    random_weights,
    read_init,
)
from skprior._embedding.weights import Weights
from skprior._native.arrays import padded_zeros, unpad_in_place
from skprior._runtime.training import auto_passes

# Categories train at this share of the learning rate, and share the automatic number of
# passes with the pooled stage. A second whole fit would overfit a small corpus by more
# than the categories gain. Time slices need its long steps to follow a sudden change.
_CATEGORY_RATE = 0.4


class Estimate(NamedTuple):
    word_vectors: NDArray[np.float32]  # slices x words x components
    context_vectors: NDArray[np.float32]
    score_offsets: NDArray[np.float32]  # slices x words
    adapted_scores: NDArray[np.float32] | None  # words x dimensions
    record: Record


def estimate(
    settings: Settings, evidence: Evidence, coupling: Coupling | None
) -> Estimate:
    """Fit one slice and then, if there is a ``coupling``, all of them."""
    order = evidence.partition.training_order(evidence.slices)
    places = np.argsort(order).astype(np.int64)
    reordered = replace(
        evidence,
        partition=replace(evidence.partition, names=evidence.partition.names[order]),
        slices=places[evidence.slices],
        slice_counts=evidence.slice_counts[order],
    )
    found = _estimate(settings, reordered, coupling)
    _move_slices(found.word_vectors, order)
    _move_slices(found.score_offsets, order)
    return found


def _move_slices(array: NDArray[np.float32], destinations: NDArray[np.int64]) -> None:
    """Move slice ``i`` to ``destinations[i]``, without a second copy of the model."""
    destinations = destinations.copy()
    for index in range(len(array)):
        while (other := destinations[index]) != index:
            array[[index, other]] = array[[other, index]]
            destinations[[index, other]] = destinations[[other, index]]


class _Pooled(NamedTuple):
    """The model with one slice, and the prior that it ends under."""

    weights: Weights
    offsets: NDArray[np.float64]
    prior: Prior
    record: Record


def _estimate(
    settings: Settings, evidence: Evidence, coupling: Coupling | None
) -> Estimate:
    stages = _plan_stages(settings, evidence)
    given = read_init(settings, evidence)
    guidance = find_guidance(settings, evidence, stages)
    if coupling is not None and coupling.is_star and settings.max_iter == "auto":
        stages = replace(stages, n_passes=-(-stages.n_passes // 2))
    pooled = _fit_pooled(settings, evidence, stages, guidance, given)
    weights, offsets, record = pooled.weights, pooled.offsets[np.newaxis], pooled.record
    sampling = stages.optimiser.sampling
    if coupling is not None:
        ratios = sampling.slice_log_ratios(evidence.slice_counts)
        offsets = offsets + ratios * settings.frequency_offset
        weights, record = _fit_slices(
            stages, evidence, pooled, offsets, coupling, given
        )
    elif guidance:
        stages.settle(weights, pooled.prior)

    by_slice = unpad_in_place(weights.words, settings.n_components)
    by_slice = by_slice.reshape(*offsets.shape, -1)
    contexts = unpad_in_place(weights.contexts, settings.n_components)
    adapted = None
    if settings.adapts:
        vectors = (by_slice.mean(axis=0) + contexts) / 2
        adapted = find_adapted_scores(
            settings, evidence, stages, guidance.topics, vectors
        )
    score_offsets = evaluation_offsets(offsets, sampling)
    return Estimate(by_slice, contexts, score_offsets, adapted, record)


def _fit_pooled(
    settings: Settings,
    evidence: Evidence,
    stages: Stages,
    guidance: Guidance,
    given: Start,
) -> _Pooled:
    """Make the paper's fit on all documents, and then turn to the consensus."""
    anchors, n_words = evidence.anchors, len(evidence.word_counts)
    earlier = given if isinstance(given, Earlier) else None
    resumed = earlier if earlier is not None and earlier.has_axes else None
    weights = random_weights(n_words, settings.n_components, settings.seed)
    copy_init(given, weights)
    offsets = stages.optimiser.sampling.base_log_odds() * settings.frequency_offset
    prior = build_prior(anchors, settings.variances)

    def align() -> None:
        if resumed is None:
            face_anchors(weights, anchors)
            move_to_prior(weights, prior)

    stages.start(weights, offsets)
    record = Record([], None)
    if earlier is not None:
        stages.recall_steps(weights, prior, earlier.rows, earlier.model.n_iter_)
    if earlier is None or not earlier.has_slices:
        record = stages.fit_static(
            weights, offsets, prior, align=align, is_trained=earlier is not None
        )
    if guidance:
        named = slice(settings.n_components - prior.n_named, settings.n_components)
        fitted = (weights.words[:, named] + weights.contexts[:, named]) / 2
        consensus = find_consensus(settings, evidence, guidance, fitted, resumed)
        prior = build_prior(anchors, settings.variances, consensus)
        if resumed is None:
            move_to_prior(weights, prior, only=LEVEL)
    stages.set_prior(weights, prior)
    return _Pooled(weights, offsets, prior, record)


def _plan_stages(settings: Settings, evidence: Evidence) -> Stages:
    counts = evidence.word_counts
    sampling = Sampling(
        counts, settings.window, settings.n_negative, settings.subsample
    )
    chunk_size = sampling.chunk_size(settings.n_components)
    passages = Passages.cut(evidence.text, evidence.slices, chunk_size)
    validation = None
    if settings.validation_fraction is not None:
        passages, validation = split_validation(
            passages, settings.validation_fraction, settings.seed
        )
    optimiser = Optimiser(
        sampling=sampling,
        passages=passages,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        n_jobs=settings.n_jobs,
        reproducible=settings.reproducible,
        verbose=settings.verbose,
    )
    n_passes = auto_passes(settings.max_iter, int(counts.sum()), least=5)
    return Stages(
        optimiser, n_passes, validation, settings.n_iter_no_change, settings.tol
    )


def _fit_slices(
    stages: Stages,
    evidence: Evidence,
    pooled: _Pooled,
    offsets: NDArray[np.float64],
    coupling: Coupling,
    given: Start,
) -> tuple[Weights, Record]:
    static, prior = pooled.weights, pooled.prior
    words = padded_zeros(offsets.size, static.n_components)
    by_slice = words.reshape(*offsets.shape, -1)
    by_slice[:] = static.words
    if isinstance(given, Earlier) and given.has_slices:
        given.copy_slices(by_slice, evidence.partition)
    weights = Weights(words, static.contexts, static.n_components)
    if coupling.is_star:
        rate = _CATEGORY_RATE * stages.optimiser.learning_rate
        stages = replace(
            stages, optimiser=replace(stages.optimiser, learning_rate=rate)
        )
    # Weighted as the evidence is, holding a word's level favours no slice.
    shares = (evidence.slice_counts / evidence.word_counts).astype(np.float32)
    return weights, stages.fit_slices(weights, static, offsets, prior, coupling, shares)

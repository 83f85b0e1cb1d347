"""From encoded text to vectors: the whole of a fit, apart from any estimator."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.evaluation import evaluation_offsets, split_validation
from skprior._embedding.fitting import Record, Stages
from skprior._embedding.likelihood import Passages, Sampling
from skprior._embedding.optimiser import Optimiser
from skprior._embedding.partition import Coupling, Partition
from skprior._embedding.prior import AnchorTable, Prior, Variances, build_prior
from skprior._embedding.starting import (
    Earlier,
    copy_init,
    face_anchors,
    move_to_prior,
    random_weights,
)
from skprior._embedding.weights import Weights
from skprior._native.arrays import padded_zeros, unpad_in_place
from skprior._runtime.training import auto_passes
from skprior._text.encoded import EncodedCorpus


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, once they are checked."""

    n_components: int
    variances: Variances
    window: int
    n_negative: int
    subsample: float | None
    frequency_offset: bool
    max_iter: int | str
    learning_rate: float
    validation_fraction: float | None  # None unless the fit stops early
    n_iter_no_change: int
    tol: float
    init: Any
    lowercase: bool
    seed: int
    n_jobs: int | None
    verbose: int


@dataclass(frozen=True)
class Evidence:
    """The text and the anchors that a fit learns from."""

    text: EncodedCorpus
    word_counts: NDArray[np.int64]
    names: list[str]
    anchors: AnchorTable
    partition: Partition
    slices: NDArray[np.int64]  # of each document
    slice_counts: NDArray[np.int64]


class Estimate(NamedTuple):
    word_vectors: NDArray[np.float32]  # slices x words x components
    context_vectors: NDArray[np.float32]
    score_offsets: NDArray[np.float32]  # slices x words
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


def _estimate(
    settings: Settings, evidence: Evidence, coupling: Coupling | None
) -> Estimate:
    stages = _plan_stages(settings, evidence)
    sampling, n_words = stages.optimiser.sampling, len(evidence.word_counts)
    weights = random_weights(n_words, settings.n_components, settings.seed)
    earlier = None
    if settings.init is not None:
        vocabulary = evidence.text.vocabulary
        earlier = copy_init(settings.init, weights, vocabulary, settings.lowercase)
    keeps_axes = earlier is not None and earlier.has_axes(
        evidence.names, evidence.anchors
    )
    prior = build_prior(evidence.anchors, settings.variances)
    offsets = (
        sampling.base_log_odds() if settings.frequency_offset else np.zeros(n_words)
    )

    def align() -> None:
        if not keeps_axes:
            face_anchors(weights, evidence.anchors)
            move_to_prior(weights, prior)

    stages.start(weights, offsets)
    if earlier is not None:
        stages.recall_steps(weights, prior, earlier.rows, earlier.model.n_iter_)
    resumed = earlier if keeps_axes else None
    if resumed is not None and resumed.has_slices(evidence.partition):
        weights.context_states["prior"] = prior.row_of_word
    else:
        record = stages.fit_static(
            weights, offsets, prior, align=align, is_trained=earlier is not None
        )
        resumed = None
    offsets = offsets[np.newaxis]
    if coupling is not None:
        ratios = sampling.slice_log_ratios(evidence.slice_counts)
        offsets = offsets + ratios * settings.frequency_offset
        weights, record = _fit_slices(
            stages, evidence, weights, offsets, prior, coupling, resumed
        )
    words = unpad_in_place(weights.words, settings.n_components)
    return Estimate(
        words.reshape(*offsets.shape, -1),
        unpad_in_place(weights.contexts, settings.n_components),
        evaluation_offsets(offsets, sampling),
        record,
    )


def _plan_stages(settings: Settings, evidence: Evidence) -> Stages:
    counts = evidence.word_counts
    sampling = Sampling(
        counts, settings.window, settings.n_negative, settings.subsample
    )
    chunk_size = sampling.chunk_size(settings.n_components)
    passages, validation = (
        Passages.cut(evidence.text, evidence.slices, chunk_size),
        None,
    )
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
        verbose=settings.verbose,
    )
    n_passes = auto_passes(settings.max_iter, int(counts.sum()), least=5)
    return Stages(
        optimiser, n_passes, validation, settings.n_iter_no_change, settings.tol
    )


def _fit_slices(
    stages: Stages,
    evidence: Evidence,
    static: Weights,
    offsets: NDArray[np.float64],
    prior: Prior,
    coupling: Coupling,
    resumed: Earlier | None,
) -> tuple[Weights, Record]:
    words = padded_zeros(offsets.size, static.n_components)
    by_slice = words.reshape(*offsets.shape, -1)
    by_slice[:] = static.words
    if resumed is not None:
        resumed.copy_slices(by_slice, evidence.partition)
    weights = Weights(words, static.contexts, static.n_components)
    # Weighted as the evidence is, holding a word's level favours no slice.
    shares = (evidence.slice_counts / evidence.word_counts).astype(np.float32)
    return weights, stages.fit_slices(weights, static, offsets, prior, coupling, shares)

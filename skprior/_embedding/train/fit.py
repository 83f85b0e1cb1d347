"""From encoded text to vectors. ``_fit`` is the outline; its steps follow in order."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space
from skprior._embedding.consensus import scores as consensus
from skprior._embedding.consensus.adapting import adapt_scores
from skprior._embedding.consensus.constants import LEAST_MAIN_PASSES
from skprior._embedding.consensus.scores import Views
from skprior._embedding.consensus.topics import PooledPassages, topic_space
from skprior._embedding.slices.partition import Coupling
from skprior._embedding.train.held_out import evaluation_offsets, split_validation
from skprior._embedding.train.inputs import (
    Settings,
    Shortcut,
    TrainingData,
    ViewVectors,
)
from skprior._embedding.train.optimiser import Optimiser, Weights
from skprior._embedding.train.passes import Passes, Record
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
from skprior._embedding.train.views import fit_view, join_views
from skprior._native.arrays import padded_zeros, unpad_in_place
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import count_threads, progress_bar, run_tasks
from skprior._runtime.training import auto_passes

LEAST_PASSES = 5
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
    views: Views | None
    for_brief_refits: Shortcut  # its view_vectors only if the fit was asked for them


def fit_vectors(
    settings: Settings, data: TrainingData, coupling: Coupling | None
) -> Estimate:
    """Fit one slice and then, if there is a ``coupling``, all of them."""
    order = data.partition.training_order(data.slices)
    places = np.argsort(order).astype(np.int64)
    reordered = replace(
        data,
        partition=replace(data.partition, names=data.partition.names[order]),
        slices=places[data.slices],
        slice_counts=data.slice_counts[order],
    )
    found = _fit(settings, reordered, coupling)
    _move_slices(found.word_vectors, order)
    _move_slices(found.score_offsets, order)
    return found


def _fit(settings: Settings, data: TrainingData, coupling: Coupling | None) -> Estimate:
    passes, start = _plan_passes(settings, data), read_init(settings, data)
    sampling = passes.optimiser.sampling
    offsets = sampling.base_log_odds() * settings.frequency_offset

    # 1. The views, which are small fits without anchors, and the main fit, which is
    # the paper's, on all documents as one slice. Neither needs the other.
    prior = build_prior(data.anchors, settings.variances)
    view_passes, passes = passes.n_passes, _shorten_main(settings, passes, coupling)
    main = partial(_fit_main, settings, data, start, offsets, prior)
    (weights, record), views, view_vectors = _fit_beside_views(
        main, passes, settings, data.shortcut, view_passes
    )

    # 2. Every word moves to their consensus on the named dimensions.
    spreads = None
    if views is not None or data.outside is not None:
        prior, spreads = _turn_to_consensus(settings, data, views, start, weights)

    # 3. Each slice, if there are any, gets vectors of its own under that prior.
    offsets = offsets[np.newaxis]
    if coupling is not None:
        passes.set_prior(weights, prior)
        ratios = sampling.slice_log_ratios(data.slice_counts)
        offsets = offsets + ratios * settings.frequency_offset
        weights, record = _fit_slices(
            passes, data, weights, prior, offsets, coupling, start
        )
    by_slice = unpad_in_place(weights.words, settings.n_components)
    by_slice = by_slice.reshape(*offsets.shape, -1)
    contexts = unpad_in_place(weights.contexts, settings.n_components)

    # 4. For pooling="adapted", the scores adapt to how the documents vary.
    adapted = None
    if settings.adapts:
        vectors = (by_slice.mean(axis=0) + contexts) / 2
        adapted = _adapt(data, passes, views, vectors)
    score_offsets = evaluation_offsets(offsets, sampling)
    brief = Shortcut(view_vectors=view_vectors, spreads=spreads)
    return Estimate(by_slice, contexts, score_offsets, adapted, record, views, brief)


def _plan_passes(settings: Settings, data: TrainingData) -> Passes:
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
    n_passes = auto_passes(settings.max_iter, int(counts.sum()), LEAST_PASSES)
    return Passes(
        optimiser, n_passes, validation, settings.n_iter_no_change, settings.tol
    )


def _shorten_main(
    settings: Settings, passes: Passes, coupling: Coupling | None
) -> Passes:
    """Halve the automatic passes where categories or views do part of the work."""
    if settings.max_iter == "auto" and coupling is not None and coupling.is_star:
        return replace(passes, n_passes=math.ceil(passes.n_passes / 2))
    if settings.max_iter == "auto" and coupling is None and settings.n_views > 1:
        # The smallest corpora have fewer passes than they need already.
        n_tokens = int(passes.optimiser.sampling.counts.sum())
        needed = auto_passes("auto", n_tokens, LEAST_PASSES, most=2 * passes.n_passes)
        return replace(passes, n_passes=max(LEAST_MAIN_PASSES, math.ceil(needed / 2)))
    return passes


def _fit_beside_views(
    main: Callable[[Passes], tuple[Weights, Record]],
    passes: Passes,
    settings: Settings,
    shortcut: Shortcut,
    view_passes: int,
) -> tuple[tuple[Weights, Record], Views | None, list[ViewVectors]]:
    """Make the main fit and each view a task, with an equal share of the threads."""
    if settings.n_views == 1 or shortcut.views is not None:
        return main(passes), shortcut.views, []
    n_threads, sigma = count_threads(settings.n_jobs), settings.variances.sigma
    n_views, optimiser = settings.n_views, passes.optimiser
    share = max(1, n_threads // (n_views + 1))
    for_view = replace(optimiser, n_jobs=share)
    for_main = replace(optimiser, n_jobs=max(1, n_threads - n_views * share))
    tasks: list[Callable[[], Any]] = [
        partial(main, replace(passes, optimiser=for_main))
    ]
    total = n_views * view_passes
    with progress_bar(total, settings.verbose, "Views", "passes") as count:
        for index, start in enumerate(shortcut.view_vectors or [None] * n_views):
            view = for_view, index, view_passes, sigma, start, count
            tasks.append(partial(fit_view, *view))
        result, *vectors = run_tasks(lambda task: task(), tasks, n_threads)
    views = join_views(optimiser, vectors)
    return result, views, vectors if shortcut.keeps_view_vectors else []


def _fit_main(
    settings: Settings,
    data: TrainingData,
    start: Start,
    offsets: NDArray[np.float64],
    prior: Prior,
    passes: Passes,
) -> tuple[Weights, Record]:
    weights = random_weights(len(offsets), settings.n_components, settings.seed)
    copy_init(start, weights)
    if data.shortcut.spreads is not None:
        # A brief refit needs only its anchors in place.
        move_to_prior(weights, prior)
        return weights, Record([], None)
    passes.start(weights, offsets)
    if not isinstance(start, Earlier):
        return weights, passes.fit_static(weights, offsets, prior, facing=data.anchors)
    passes.recall_steps(weights, prior, start.rows, start.n_passes)
    if start.has_slices:
        return weights, Record([], None)
    facing = None if start.has_axes else data.anchors
    return weights, passes.fit_static(
        weights, offsets, prior, facing=facing, is_trained=True
    )


def _turn_to_consensus(
    settings: Settings,
    data: TrainingData,
    views: Views | None,
    start: Start,
    weights: Weights,
) -> tuple[Prior, NDArray[np.float64]]:
    """Join the main fit, the views, the pretrained vectors and an earlier model.

    Give the new prior, and the scale that the main fit has set for each dimension.
    """
    anchors, counts = data.anchors, data.word_counts
    named = slice(settings.n_components - len(data.names), settings.n_components)
    scores = ((weights.words[:, named] + weights.contexts[:, named]) / 2).astype(float)
    fitted, spreads = None, data.shortcut.spreads
    if spreads is None:
        fitted, spreads = scores, consensus.spreads_of(scores, anchors, counts)
    if views is not None:
        with one_blas_thread():
            scores = consensus.corpus_scores(views, fitted, spreads, anchors, counts)
    if data.outside is not None:
        scores = consensus.blend_with_outside(
            scores, data.outside, anchors, counts, settings.tau
        )
    scores = consensus.zero_at_neutral_words(scores, anchors, settings.variances.psi)
    resumed = start if isinstance(start, Earlier) and start.has_axes else None
    if resumed is not None:
        before, rows = resumed.model.counts[resumed.sources], resumed.rows
        share = (before / (before + counts[rows]))[:, np.newaxis]
        scores[rows] += share * (resumed.scores() - scores[rows])
    found = consensus.firm_consensus(scores, counts)
    if views is None and data.outside is not None:
        found.variances[np.isnan(data.outside)] = np.inf  # Nothing new is known.
    prior = build_prior(anchors, settings.variances, found)
    if resumed is None or not resumed.has_slices:
        move_to_prior(weights, prior, only=LEVEL)
    return prior, spreads


def _fit_slices(
    passes: Passes,
    data: TrainingData,
    static: Weights,
    prior: Prior,
    offsets: NDArray[np.float64],
    coupling: Coupling,
    start: Start,
) -> tuple[Weights, Record]:
    words = padded_zeros(offsets.size, static.n_components)
    by_slice = words.reshape(*offsets.shape, -1)
    by_slice[:] = static.words
    if isinstance(start, Earlier) and start.has_slices:
        start.copy_slices(by_slice, data.partition)
    weights = Weights(words, static.contexts, static.n_components)
    if coupling.is_star:
        rate = _CATEGORY_RATE * passes.optimiser.learning_rate
        passes = replace(
            passes, optimiser=replace(passes.optimiser, learning_rate=rate)
        )
    # Weighted as the evidence is, holding a word's level favours no slice.
    shares = (data.slice_counts / data.word_counts).astype(np.float32)
    return weights, passes.fit_slices(weights, static, offsets, prior, coupling, shares)


def _adapt(
    data: TrainingData,
    passes: Passes,
    views: Views | None,
    vectors: Space,
) -> NDArray[np.float32]:
    """Adapt the last columns of the fitted ``vectors``, which stand in for views."""
    scores = vectors[:, vectors.shape[1] - len(data.names) :].copy()
    passages = PooledPassages.of(passes.optimiser.text.encoded, data.word_counts)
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

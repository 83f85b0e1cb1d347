"""Maximise the posterior: first with one slice, then, if there are more, with all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from skprior._embedding._bernoulli import BLOCK
from skprior._embedding._chain import apply_chain_prior
from skprior._embedding.evaluation import (
    EarlyStopping,
    evaluation_offsets,
    evaluation_sampling,
    log_likelihood,
)
from skprior._embedding.likelihood import Passages, Sampling
from skprior._embedding.prior import Prior
from skprior._embedding.starting import face_anchors, move_anchors_to_poles
from skprior._embedding.weights import Weights
from skprior._native.arrays import padded_zeros
from skprior._runtime.parallel import run_tasks
from skprior._runtime.training import Chunk, check_converged, train

# AdaGrad's sum starts here, so that a tiny first gradient takes a small step.
_FIRST_SQUARES = 10.0
# The kernel's rate is the length of a step: that of 100 coordinates at learning_rate.
# A vector has as far to go with few components as with many.
_STEP_LENGTH = 10
# The share of the static fit's AdaGrad sums that the slices inherit. With all of it,
# their steps are too short to follow a sudden change.
_INHERITED_SQUARES = 0.1
# Past this many passes AdaGrad's sums fade, or steps get too short to leave a plateau.
_LONG_FIT, _FADING = 100, 0.995
_CHAIN_STEPS_PER_PASS = 8


def rate_schedule(share_done: float) -> float:
    """Give the share of the learning rate to use: it rises, holds and falls to 0.

    AdaGrad's first steps are its longest. Taken at the full rate, before the
    gradients mean anything, they leave noise that rare words never lose.
    """
    return min(0.05 + 5 * share_done, 1.0, 2.5 * (1 - share_done))


@dataclass
class Fitting:
    """The settings of one fit, and the record of its latest stage."""

    sampling: Sampling
    prior: Prior
    passages: Passages
    validation: Passages | None
    learning_rate: float
    n_passes: int
    n_iter_no_change: int
    tol: float
    seed: int
    n_jobs: int | None
    verbose: int
    loss_curve: list[float] = field(default_factory=list)
    validation_scores: list[float] | None = None

    def fit_static(
        self, weights: Weights, offsets: NDArray[np.float64], *, is_trained: bool
    ) -> None:
        """Train ``weights`` in place; ``is_trained`` if they come from ``init``."""
        self._share_prior(weights)
        weights.word_states["offset"] = offsets
        # Anchors join once there is a space in which to find their direction,
        # but before it has settled so well that they cannot reshape it.
        n_free_passes = 0
        if self.prior.roles.size and not is_trained:
            n_free_passes = min(self._n_warm_up_passes, 10)

        def start_anchors(n_done: int) -> None:
            if n_done == n_free_passes and self.prior.roles.size:
                check_converged(weights.words)
                check_converged(weights.contexts)
                face_anchors(weights, self.prior)
                move_anchors_to_poles(weights, self.prior)
                weights.word_states["prior"] = self.prior.row_of_word
                weights.context_states["prior"] = self.prior.row_of_word

        start_anchors(0)
        self._train(
            weights,
            offsets,
            self.passages.as_one_slice(),
            self.validation and self.validation.as_one_slice(),
            after_pass=start_anchors,
        )

    def fit_slices(
        self,
        static: Weights,
        offsets: NDArray[np.float64],
        variances: NDArray[np.float64],
    ) -> Weights:
        """Give each slice a copy of the word vectors, and train them as a walk.

        Data steps leave out the prior of the word vectors. A few times a pass,
        one exact step applies the share of it that those data steps skipped.
        """
        n_slices, n_words = offsets.shape
        words = padded_zeros(n_slices * n_words, static.n_components)
        by_slice = words.reshape(n_slices, n_words, -1)
        by_slice[:] = static.words
        weights = Weights(words, static.contexts, static.n_components)
        weights.context_states[:] = static.context_states
        weights.word_states["offset"] = offsets.ravel()
        squares = weights.word_states["squares"].reshape(n_slices, n_words)
        sizes = np.bincount(self.passages.slices, self.passages.lengths, n_slices)
        # An empty slice gets almost no inertia, and simply follows its neighbours.
        shares = np.maximum(sizes / sizes.sum(), 1e-12)
        squares[:] = np.outer(
            shares * _INHERITED_SQUARES, static.word_states["squares"]
        )
        prior = self.prior
        words_per_task = max(1, 4_000_000 // by_slice[:, 0].size)

        def apply_prior(weight: float) -> None:
            step = partial(
                apply_chain_prior,
                by_slice,
                squares,
                variances,
                prior.row_of_word,
                prior.roles,
                prior.free_precision,
                prior.named,
                weights.n_components - prior.roles.shape[1],
                max(weight, 1e-30),
            )
            run_tasks(
                lambda first: step(first, min(first + words_per_task, n_words)),
                range(0, n_words, words_per_task),
                self.n_jobs,
            )

        self.seed += 1
        self._train(
            weights,
            offsets,
            self.passages,
            self.validation,
            apply_prior=apply_prior,
        )
        return weights

    @property
    def _n_warm_up_passes(self) -> int:
        return min(self.n_passes - 1, math.ceil(self.n_passes / 5))

    def _chunk_size(self, weights: Weights) -> int:
        # Small corpora need several chunks too, for threads and the chain's steps.
        some_tokens = max(4096, int(self.passages.lengths.sum()) // 16)
        return min(self.sampling.chunk_size(weights.n_components), some_tokens)

    def _share_prior(self, weights: Weights) -> None:
        """Spread each row's prior over the updates that it expects in a pass."""
        n_tokens = int(self.passages.lengths.sum())
        n_held_out = int(self.validation.lengths.sum()) if self.validation else 0
        kept = self.sampling.kept_counts * (n_tokens / (n_tokens + n_held_out))
        n_chunks = math.ceil(n_tokens / self._chunk_size(weights))
        n_blocks = max(1, n_chunks * math.ceil(kept.sum() / max(1, n_chunks) / BLOCK))
        as_negative = n_blocks * self.sampling.n_negative * self.sampling.noise
        weights.word_states["share"] = 1 / (kept + as_negative)
        weights.context_states["share"] = 1 / np.maximum(kept, 1e-6)
        for states in (weights.word_states, weights.context_states):
            states["squares"] = _FIRST_SQUARES

    def _train(
        self,
        weights: Weights,
        offsets: NDArray[np.float64],
        passages: Passages,
        validation: Passages | None,
        *,
        apply_prior: Callable[[float], None] | None = None,
        after_pass: Callable[[int], None] = lambda n_done: None,
    ) -> None:
        run = partial(self._run_passes, weights, passages, apply_prior)
        if validation is None:
            self.loss_curve = run(self.n_passes, rate_schedule, after_pass)
            return
        score = partial(
            log_likelihood,
            weights,
            evaluation_offsets(offsets, self.sampling),
            evaluation_sampling(self.sampling.counts, self.sampling.window),
            validation,
            self.n_jobs,
        )
        stopping = EarlyStopping(weights, score, self.n_iter_no_change, self.tol)

        def end_pass(n_done: int) -> bool:
            # Gains are small during the warm-up, and the anchors may not have joined.
            stop = stopping.should_stop(is_candidate=n_done > self._n_warm_up_passes)
            after_pass(n_done)
            return stop

        self.loss_curve = run(self.n_passes, rate_schedule, end_pass)
        if len(self.loss_curve) < self.n_passes:
            # A stop skips the fall of the rate, which is what removes the noise.
            stopping.restore_best()
            self.loss_curve += run(
                1, lambda share: (1 - share) / 2, lambda _: stopping.should_stop()
            )
        stopping.restore_best()
        self.validation_scores = stopping.scores

    def _run_passes(
        self,
        weights: Weights,
        passages: Passages,
        apply_prior: Callable[[float], None] | None,
        n_passes: int,
        schedule: Callable[[float], float],
        after_pass: Callable[[int], bool | None],
    ) -> list[float]:
        kernel = weights.kernel(self.sampling, self.prior)
        rate = self.learning_rate * _STEP_LENGTH

        def step(chunk: Chunk) -> tuple[float, int]:
            rates = rate * schedule(chunk.start), rate * schedule(chunk.stop)
            return passages.run(kernel, chunk, *rates)

        def end_round(chunks: Sequence[Chunk]) -> None:
            start, stop = chunks[0].start, chunks[-1].stop
            if apply_prior is not None:
                share_of_pass = (stop - start) * n_passes
                apply_prior(rate * schedule((start + stop) / 2) * share_of_pass)

        def end_pass(n_done: int) -> bool | None:
            if n_done > _LONG_FIT:
                for states in (weights.word_states, weights.context_states):
                    states["squares"] = np.maximum(states["squares"] * _FADING, 1e-12)
            return after_pass(n_done)

        return train(
            step,
            passages.lengths,
            parameters=(weights.words, weights.contexts),
            n_passes=n_passes,
            chunk_size=self._chunk_size(weights),
            seed=self.seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description="Training slices" if apply_prior else "Training",
            n_rounds=_CHAIN_STEPS_PER_PASS if apply_prior else 1,
            after_round=end_round,
            after_pass=end_pass,
        )

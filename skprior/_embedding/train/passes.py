"""The runs of passes that a fit is made of, with or without early stopping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.slices.partition import Coupling
from skprior._embedding.train._kernel import apply_coupling
from skprior._embedding.train.held_out import (
    EarlyStopping,
    evaluation_offsets,
    evaluation_sampling,
    log_likelihood,
)
from skprior._embedding.train.optimiser import Optimiser, Weights
from skprior._embedding.train.prior import Prior
from skprior._embedding.train.sampling import SlicedText
from skprior._embedding.train.start import move_to_prior, rotate_to_anchors
from skprior._runtime.parallel import run_tasks
from skprior._runtime.training import check_converged


def _cool_down(share_done: float) -> float:
    """Give the share of the learning rate for a last run on trained vectors."""
    return (1 - share_done) / 2


class History(NamedTuple):
    """How one run of passes went."""

    loss_curve: list[float]
    validation_scores: list[float] | None


@dataclass(frozen=True)
class Passes:
    """How long a fit trains. ``validation`` turns early stopping on."""

    optimiser: Optimiser
    n_passes: int
    validation: SlicedText | None = None
    n_iter_no_change: int = 1
    tol: float = 0.0

    def start(self, weights: Weights, offsets: NDArray[np.float64]) -> None:
        """Set the optimiser's state for the vectors of one slice."""
        n_held_out = int(self.validation.lengths.sum()) if self.validation else 0
        self.optimiser.start(weights, n_held_out)
        weights.word_states["offset"] = offsets

    def recall_steps(
        self, weights: Weights, prior: Prior, rows: NDArray[np.int64], n_passes: int
    ) -> None:
        """Give trained rows the AdaGrad sums that ``n_passes`` would have left them.

        Models do not store those sums, and without them the first steps would be long
        enough to undo the training. One pass that moves nothing measures them.
        """
        tables = weights.word_states["squares"], weights.context_states["squares"]
        before = [squares.copy() for squares in tables]
        optimiser = replace(self._as_one_slice().optimiser, description="Resuming")
        optimiser.run(weights, prior, 1, schedule=lambda share: 1e-12)
        for squares, first in zip(tables, before, strict=True):
            first[rows] += n_passes * (squares[rows] - first[rows])
            squares[:] = first

    def fit_static(
        self,
        weights: Weights,
        offsets: NDArray[np.float64],
        prior: Prior,
        *,
        facing: AnchorTable | None,
        is_trained: bool = False,
    ) -> History:
        """Train one slice in place; as the priors join, turn it to face anchors."""
        # The priors join once there is a space in which to find their direction,
        # but before it has settled so well that they cannot reshape it.
        n_free_passes = 0 if is_trained else min(self._n_warm_up_passes, 10)

        def join_priors(n_done: int) -> None:
            if n_done == n_free_passes and prior.n_named:
                check_converged(weights.words)
                check_converged(weights.contexts)
                if facing is not None:
                    rotate_to_anchors(weights, facing)
                    move_to_prior(weights, prior)
                self.set_prior(weights, prior)

        join_priors(0)
        return self._as_one_slice().train(
            weights, offsets, prior, after_pass=join_priors
        )

    @staticmethod
    def set_prior(weights: Weights, prior: Prior) -> None:
        weights.word_states["prior"] = prior.row_of_word
        weights.context_states["prior"] = prior.row_of_word

    def fit_slices(
        self,
        weights: Weights,
        static: Weights,
        offsets: NDArray[np.float64],
        prior: Prior,
        coupling: Coupling,
        shares: NDArray[np.float32],
    ) -> History:
        """Train every slice's word vectors in place, from the static fit's state.

        Data steps leave out the prior of the word vectors. A few times a pass,
        one exact step applies the share of it that those data steps skipped.
        ``shares`` is each slice's part in each word's level.
        """
        n_slices, n_words = offsets.shape
        by_slice = weights.words.reshape(n_slices, n_words, -1)
        weights.word_states["offset"] = offsets.ravel()
        optimiser = replace(
            self.optimiser, seed=self.optimiser.seed + 1, description="Training slices"
        )
        squares = optimiser.start_slices(weights, static)
        per_task = max(1, 1_000_000 // by_slice[:, 0].size)
        tasks = [range(n_words)[i : i + per_task] for i in range(0, n_words, per_task)]

        def couple(weight: float) -> None:
            step = partial(
                apply_coupling,
                by_slice,
                squares,
                shares,
                coupling=coupling,
                prior=prior,
                n_free=weights.n_components - prior.n_named,
                weight=max(weight, 1e-30),
            )
            run_tasks(lambda words: step(words=words), tasks, optimiser.n_jobs)

        passes = replace(self, optimiser=optimiser)
        return passes.train(weights, offsets, prior, couple=couple)

    @property
    def _n_warm_up_passes(self) -> int:
        return min(self.n_passes - 1, math.ceil(self.n_passes / 5))

    def _as_one_slice(self) -> "Passes":
        text = self.optimiser.text.as_one_slice()
        return replace(
            self,
            optimiser=replace(self.optimiser, text=text),
            validation=self.validation and self.validation.as_one_slice(),
        )

    def train(
        self,
        weights: Weights,
        offsets: NDArray[np.float64],
        prior: Prior,
        *,
        couple: Callable[[float], None] | None = None,
        after_pass: Callable[[int], None] = lambda n_done: None,
    ) -> History:
        run = partial(self.optimiser.run, weights, prior, couple=couple)
        if self.validation is None:
            return History(run(self.n_passes, after_pass=after_pass), None)
        sampling = self.optimiser.sampling
        score = partial(
            log_likelihood,
            evaluation_sampling(sampling.counts, sampling.window),
            weights.words.reshape(-1, *weights.contexts.shape),
            weights.contexts,
            evaluation_offsets(offsets, sampling),
            self.validation,
            self.optimiser.n_jobs,
        )
        stopping = EarlyStopping(weights, score, self.n_iter_no_change, self.tol)

        def end_pass(n_done: int) -> bool:
            # Gains are small during the warm-up, and the anchors may not have joined.
            stop = stopping.should_stop(is_candidate=n_done > self._n_warm_up_passes)
            after_pass(n_done)
            return stop

        loss_curve = run(self.n_passes, after_pass=end_pass)
        if len(loss_curve) < self.n_passes:
            # A stop skips the fall of the rate, which is what removes the noise.
            stopping.restore_best()
            loss_curve += run(
                1,
                schedule=_cool_down,
                after_pass=lambda _: stopping.should_stop(),
            )
        stopping.restore_best()
        return History(loss_curve, stopping.scores)

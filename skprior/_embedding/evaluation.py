"""Held-out log-likelihood under one fixed scheme, and early stopping by it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.likelihood import Passages, Sampling
from skprior._embedding.weights import Weights
from skprior._runtime.parallel import run_tasks
from skprior._runtime.training import check_converged, plan_pass


def evaluation_sampling(counts: NDArray[np.int64], window: int) -> Sampling:
    """Give the scheme that every model is scored by, whatever it was trained by."""
    return Sampling(counts, window, n_negative=20, subsample=1e-3)


def evaluation_offsets(
    offsets: NDArray[np.float64], training: Sampling
) -> NDArray[np.float32]:
    """Carry a model's offsets over from its own sampling to the fixed one."""
    fixed = evaluation_sampling(training.counts, training.window)
    change = fixed.base_log_odds() - training.base_log_odds()
    return (offsets + change).astype(np.float32)


def log_likelihood(
    weights: Weights,
    offsets: NDArray[np.float32],
    sampling: Sampling,
    passages: Passages,
    n_jobs: int | None,
) -> float:
    """Give the mean, over sampled tokens, for the true word and its negatives."""
    frozen = Weights(weights.words, weights.contexts, weights.n_components)
    frozen.word_states["offset"] = offsets.ravel()
    # Chunks carry the seeds, so their size must not vary with the model.
    chunks = plan_pass(passages.lengths, 50_000, seed=0)
    kernel = frozen.kernel(sampling)
    results = run_tasks(lambda chunk: passages.run(kernel, chunk, 0, 0), chunks, n_jobs)
    n_tokens = sum(n for _, n in results)
    if n_tokens == 0:
        raise ValueError(
            "The held-out text has too few words of the vocabulary to be scored. Pass "
            "more text; with early_stopping, you can raise validation_fraction."
        )
    return -math.fsum(loss for loss, _ in results) / n_tokens


def split_validation(
    passages: Passages, fraction: float, seed: int
) -> tuple[Passages, Passages]:
    """Give the passages to train on, and those held out."""
    n = len(passages.slices)
    if n < 2:
        raise ValueError("early_stopping needs at least two documents.")
    order = np.random.default_rng(seed).permutation(n)
    n_held_out = min(n - 1, math.ceil(fraction * n))
    return passages.select(order[n_held_out:]), passages.select(order[:n_held_out])


class EarlyStopping:
    """Scores each pass, keeps the best vectors and says when to give up."""

    def __init__(
        self, weights: Weights, score: Callable[[], float], patience: int, tol: float
    ) -> None:
        self.scores: list[float] = []
        self._arrays = (weights.words, weights.contexts)
        self._score, self._patience, self._tol = score, patience, tol
        self._best: list[NDArray[np.float32]] = []
        self._best_score = -math.inf
        self._n_without_gain = 0

    def should_stop(self, *, is_candidate: bool = True) -> bool:
        """Record a pass. One that is no candidate can be neither best nor last."""
        for array in self._arrays:
            check_converged(array)
        score = self._score()
        self.scores.append(score)
        if not is_candidate:
            return False
        gained = score > self._best_score + self._tol
        self._n_without_gain = 0 if gained else self._n_without_gain + 1
        if score > self._best_score:
            self._best.clear()
            self._best += [array.copy() for array in self._arrays]
            self._best_score = score
        return self._n_without_gain >= self._patience

    def restore_best(self) -> None:
        for array, best in zip(self._arrays, self._best, strict=False):
            array[:] = best

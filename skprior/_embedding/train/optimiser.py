"""Passes of AdaGrad over the text, with the prior spread over the updates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.train._kernel import (
    BLOCK,
    ROW_STATE,
    Kernel,
    PriorTable,
    Trainer,
)
from skprior._embedding.train.prior import Prior
from skprior._embedding.train.sampling import Sampling, SlicedText
from skprior._runtime._jobs import Copies
from skprior._runtime.sharing import Chunk
from skprior._runtime.training import train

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
_COUPLING_STEPS_PER_PASS = 8
# As ``PriorTable`` defines it. A quarter or four times this fits nearly as well.
_SENSITIVITY = 0.25


def rate_schedule(share_done: float) -> float:
    """Give the share of the learning rate to use: it rises, holds and falls to 0.

    AdaGrad's first steps are its longest. Taken at the full rate, before the
    gradients mean anything, they leave noise that rare words never lose.
    """
    return min(0.05 + 5 * share_done, 1.0, 2.5 * (1 - share_done))


@dataclass
class Weights:
    """Padded rows: ``words`` has one for each slice and word, slice by slice."""

    words: NDArray[np.float32]
    contexts: NDArray[np.float32]
    n_components: int

    def __post_init__(self) -> None:
        self.word_states = np.zeros(len(self.words), dtype=ROW_STATE)
        self.context_states = np.zeros(len(self.contexts), dtype=ROW_STATE)


@dataclass(frozen=True)
class Optimiser:
    """The text that one fit trains on, and how it steps through it.

    ``reproducible`` is as for ``train``.
    """

    sampling: Sampling
    text: SlicedText
    learning_rate: float
    seed: int
    n_jobs: int | None
    verbose: int | str
    description: str = "Training"
    reproducible: bool = False

    def start(self, weights: Weights, n_held_out: int = 0) -> None:
        """Spread each row's prior over the updates that it expects in a pass."""
        n_tokens = int(self.text.lengths.sum())
        kept = self.sampling.kept_counts * (n_tokens / (n_tokens + n_held_out))
        n_chunks = math.ceil(n_tokens / self._chunk_size(weights))
        n_blocks = max(1, n_chunks * math.ceil(kept.sum() / max(1, n_chunks) / BLOCK))
        as_negative = n_blocks * self.sampling.n_negative * self.sampling.noise
        weights.word_states["share"] = 1 / (kept + as_negative)
        weights.context_states["share"] = 1 / np.maximum(kept, 1e-6)
        for states in (weights.word_states, weights.context_states):
            states["squares"] = _FIRST_SQUARES

    def start_slices(self, weights: Weights, static: Weights) -> NDArray[np.float32]:
        """Hand the static fit's state on; give the AdaGrad sums as slices x words."""
        weights.context_states[:] = static.context_states
        squares = weights.word_states["squares"].reshape(-1, len(static.words))
        sizes = np.bincount(self.text.slices, self.text.lengths, len(squares))
        # An empty slice gets almost no inertia, and simply follows its neighbours.
        shares = np.maximum(sizes / sizes.sum(), 1e-12)
        squares[:] = np.outer(
            shares * _INHERITED_SQUARES, static.word_states["squares"]
        )
        return squares

    def run(
        self,
        weights: Weights,
        prior: Prior,
        n_passes: int,
        *,
        schedule: Callable[[float], float] = rate_schedule,
        after_pass: Callable[[int], bool | None] = lambda n_done: None,
        couple: Callable[[float], None] | None = None,
    ) -> list[float]:
        """Train in place, and give the loss of each pass.

        ``couple`` is called a few times a pass, with the rate times the share of a
        pass since its last call. ``after_pass`` ends the run by returning true.
        """
        kernel = Kernel(
            sampling=self.sampling,
            prior=prior,
            n_components=weights.n_components,
            width=weights.words.shape[1],
        )
        rate = self.learning_rate * _STEP_LENGTH

        def begin(chunk: Chunk, copies: Sequence[Copies]) -> Trainer:
            rates = rate * schedule(chunk.start), rate * schedule(chunk.stop)
            text = self.text.gather(chunk.items)
            return Trainer(kernel, copies, text=text, rates=rates, seed=chunk.seed)

        def end_stage(chunks: Sequence[Chunk]) -> None:
            start, stop = chunks[0].start, chunks[-1].stop
            if couple is not None:
                share_of_pass = (stop - start) * n_passes
                couple(rate * schedule((start + stop) / 2) * share_of_pass)

        def end_pass(n_done: int) -> bool | None:
            if n_done > _LONG_FIT:
                for states in (weights.word_states, weights.context_states):
                    states["squares"] = np.maximum(states["squares"] * _FADING, 1e-12)
            return after_pass(n_done)

        return train(
            begin,
            self.text.lengths,
            tables=self._tables(weights, prior),
            n_passes=n_passes,
            chunk_size=self._chunk_size(weights),
            seed=self.seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description=self.description,
            n_stages=_COUPLING_STEPS_PER_PASS if couple else 1,
            after_stage=end_stage,
            after_pass=end_pass,
            reproducible=self.reproducible,
        )

    def _tables(self, weights: Weights, prior: Prior) -> list[PriorTable]:
        sampling, text = self.sampling, self.text
        kept = sampling.kept_counts / sampling.counts.sum()
        as_negative = kept.sum() / BLOCK * sampling.n_negative * sampling.noise
        n_slices = len(weights.words) // len(weights.contexts)
        sizes = np.bincount(text.slices, text.lengths, n_slices)
        word_rates = np.outer(sizes / max(1, sizes.sum()), kept + as_negative).ravel()
        return [
            PriorTable(
                vectors,
                rates,
                states=states,
                sensitivity=_SENSITIVITY,
                prior=prior,
                n_components=weights.n_components,
            )
            for vectors, states, rates in (
                (weights.words, weights.word_states, word_rates),
                (weights.contexts, weights.context_states, kept),
            )
        ]

    def _chunk_size(self, weights: Weights) -> int:
        # Small corpora need several chunks too, for threads and the coupling's steps.
        some_tokens = max(4096, int(self.text.lengths.sum()) // 16)
        return min(self.sampling.chunk_size(weights.n_components), some_tokens)

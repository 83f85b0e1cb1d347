"""The model while it trains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._document._train import PATTERNS_PER_TOKEN, Trainer
from skprior._document.features import Features
from skprior._document.layer import Layer
from skprior._document.patterns import PatternIndex
from skprior._native.arrays import padded_zeros
from skprior._runtime.training import Chunk, train
from skprior._text.encoded import EncodedCorpus

# Multiply-adds in a chunk of some tens of milliseconds.
_CHUNK_WORK = 1e9


@dataclass(frozen=True)
class Model:
    """All that ``Trainer`` reads. Vectors are padded; an absent term has weight 0."""

    document_vectors: NDArray[np.float32]
    word_vectors: NDArray[np.float32]
    dependence_vectors: NDArray[np.float32]
    output_vectors: NDArray[np.float32]
    layer: Layer
    patterns: PatternIndex
    keep: NDArray[np.uint32]
    noise: NDArray[np.uint32]
    window: int
    n_negative: int
    first_order: int
    context_weight: float
    pattern_weight: float
    threaded: bool

    @property
    def has_word_terms(self) -> bool:
        return self.context_weight > 0 or self.pattern_weight > 0

    def work_per_token(self, order: int) -> float:
        """Estimate the multiply-adds that one token takes."""
        n_inputs = (
            order
            + 2 * self.window * min(1, self.context_weight)
            + 2 * PATTERNS_PER_TOKEN * min(1, self.pattern_weight)
        )
        n_outputs = self.layer.trials.sum()
        return 3 * (n_inputs + 1) * n_outputs * (self.output_vectors.shape[1] + 32)


def random_rows(
    n_rows: int, n_columns: int, generator: np.random.Generator
) -> NDArray[np.float32]:
    """Draw small padded rows, a few at a time to spare memory."""
    rows = padded_zeros(n_rows, n_columns)
    for first in range(0, n_rows, 4096):
        part = rows[first : first + 4096, :n_columns]
        part[:] = (2 * generator.random(part.shape, np.float32) - 1) / n_columns
    return rows


def train_model(
    model: Model,
    features: Features,
    corpus: EncodedCorpus,
    *,
    learning_rate: float,
    n_passes: int,
    shuffle: bool,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> list[float]:
    """Train in place, at a rate that falls to zero; give each pass's mean loss."""
    chunk_size = max(64, int(_CHUNK_WORK / model.work_per_token(features.order)))
    tokens, documents = corpus.tokens.cut(max(chunk_size // 4, 8 * model.window))
    pieces = corpus.with_tokens(tokens)

    def step(chunk: Chunk) -> tuple[float, int]:
        return Trainer(model, chunk.seed).train(
            *features.gather(pieces, chunk.items),
            documents[chunk.items],
            learning_rate * (1 - chunk.start),
            learning_rate * (1 - chunk.stop),
        )

    return train(
        step,
        pieces.lengths,
        parameters=[
            model.document_vectors,
            model.word_vectors,
            model.dependence_vectors,
            model.output_vectors,
        ],
        n_passes=n_passes,
        chunk_size=chunk_size,
        seed=seed,
        n_jobs=n_jobs,
        verbose=verbose,
        shuffle=shuffle,
    )

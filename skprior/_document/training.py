"""The model while it trains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skprior._document._train import PATTERNS_PER_TOKEN, Trainer
from skprior._document.features import Features
from skprior._document.layer import Layer
from skprior._document.patterns import PatternIndex
from skprior._native.arrays import padded_zeros
from skprior._runtime._copies import Table
from skprior._runtime.sharing import Chunk, Lane
from skprior._runtime.training import train
from skprior._text.encoded import EncodedCorpus

# Multiply-adds in a chunk of some tens of milliseconds.
_CHUNK_WORK = 1e9
# How much one update corrects a row, as ``Table`` defines it. A rough value will do.
_SENSITIVITY = 0.5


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
    n_components: int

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
        # Not the padded width: chunks must not depend on the instruction set.
        return 3 * (n_inputs + 1) * n_outputs * (self.n_components + 44)

    def tables(self, order: int, document_rates: NDArray[np.float64]) -> list[Table]:
        """Give the tables in ``Trainer``'s order, with estimates of their use."""
        words = self._feature_shares()[: len(self.word_vectors)] * order
        index = self.patterns
        n_patterns = np.diff(index.first_pattern)
        chances = min(1, self.pattern_weight) * words * PATTERNS_PER_TOKEN
        chances /= np.maximum(n_patterns, PATTERNS_PER_TOKEN)
        patterns = np.bincount(
            index.patterns, np.repeat(chances, n_patterns), len(index)
        ).astype(np.float64)
        as_member = np.bincount(
            index.members, np.repeat(patterns, np.diff(index.first_member)), len(words)
        )
        as_context = 2 * self.window * min(1, self.context_weight) * words
        return [
            Table(vectors, rates, sensitivity=_SENSITIVITY)
            for vectors, rates in (
                (self.document_vectors, document_rates),
                (self.word_vectors, as_context + as_member),
                (self.dependence_vectors, patterns),
                (self.output_vectors, self.layer.trials * order),
            )
        ]

    def _feature_shares(self) -> NDArray[np.float64]:
        layer = self.layer
        if not len(layer.links):
            return layer.trials - self.n_negative * layer.noise
        parents, sides = np.divmod(layer.links[: len(self.keep)], 2)
        return layer.trials[parents] * expit((2 * sides - 1) * layer.offsets[parents])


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
    reproducible: bool,
) -> list[float]:
    """Train in place, at a rate that falls to zero; give each pass's mean loss."""
    work = model.work_per_token(features.order)
    chunk_size = max(64, int(_CHUNK_WORK / work))
    tokens, documents = corpus.tokens.cut(max(chunk_size // 4, 8 * model.window))
    pieces = corpus.with_tokens(tokens)
    # Only a document in several pieces can be in two threads' hands at once.
    is_cut = np.bincount(documents, minlength=len(corpus)) > 1
    document_rates = is_cut * corpus.lengths / max(1, corpus.lengths.sum())

    def begin(chunk: Chunk, lane: Lane) -> Trainer:
        found, offsets = features.gather(pieces, chunk.items)
        return Trainer(
            model,
            lane,
            features=found,
            offsets=offsets,
            documents=documents[chunk.items],
            rates=(learning_rate * (1 - chunk.start), learning_rate * (1 - chunk.stop)),
            seed=chunk.seed,
        )

    return train(
        begin,
        pieces.lengths,
        tables=model.tables(features.order, document_rates),
        n_passes=n_passes,
        chunk_size=chunk_size,
        seed=seed,
        n_jobs=n_jobs,
        verbose=verbose,
        shuffle=shuffle,
        reproducible=reproducible,
    )

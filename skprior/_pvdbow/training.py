"""The model while it trains: its output layer, its first vectors and its passes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skprior._native.arrays import padded_zeros
from skprior._native.sampling import alias_table, noise_distribution, thresholds
from skprior._pvdbow._kernels import PATTERNS_PER_TOKEN, DocumentTrainer, build_tree
from skprior._pvdbow.features import NgramIndex
from skprior._pvdbow.settings import PVDBOWSettings
from skprior._runtime._jobs import Copies, SharedMatrix
from skprior._runtime.sharing import Chunk
from skprior._runtime.training import auto_passes, train
from skprior._runtime.validation import check_fits_in_memory
from skprior._text.encoded import EncodedCorpus

# Inference reads whole SIMD vectors, of up to 16 floats, past the end of a row.
SPARE_ROWS = 16
# Multiply-adds in a chunk of some tens of milliseconds.
_CHUNK_WORK = 1e9
# Roughly how much one update corrects a row, as ``SharedMatrix`` defines it.
_SENSITIVITY = 0.5


@dataclass(frozen=True)
class PatternIndex:
    """The words of each pattern, and the patterns of each word."""

    members: NDArray[np.int32]
    first_member: NDArray[np.int64]
    patterns: NDArray[np.int32]
    first_pattern: NDArray[np.int64]
    longest: int

    def __len__(self) -> int:
        return len(self.first_member) - 1


def index_patterns(
    n_words: int, members: ArrayLike = (), first_member: ArrayLike = (0,)
) -> PatternIndex:
    """Invert the lists of the patterns' words; by default there is no pattern."""
    words, bounds = np.asarray(members, np.int32), np.asarray(first_member, np.int64)
    orders = np.diff(bounds)
    owners = np.repeat(np.arange(len(orders), dtype=np.int32), orders)
    has_others = orders[owners] > 1  # A single word is no context for itself.
    owners, listed = owners[has_others], words[has_others]
    return PatternIndex(
        words,
        bounds,
        owners[np.argsort(listed, kind="stable")],
        np.append(0, np.cumsum(np.bincount(listed, minlength=n_words), dtype=np.int64)),
        int(orders.max(initial=0)),
    )


@dataclass(frozen=True)
class OutputLayer:
    """A row is an inner node of the tree or, if ``links`` is empty, a feature.

    ``offsets`` are added to the rows' logits. They are fixed so that a zero input
    predicts the features' frequencies, which the vectors then need not store.
    ``trials`` is how often a token scores each row. ``shares`` is each feature's share
    of the predictions, and ``noise`` of the negatives.
    """

    links: NDArray[np.int32]
    offsets: NDArray[np.float32]
    trials: NDArray[np.float64]
    shares: NDArray[np.float64]
    noise: NDArray[np.float64]


def hierarchical_layer(frequencies: NDArray[np.float64]) -> OutputLayer:
    shares = frequencies / frequencies.sum()
    links, branches = build_tree(shares)
    offsets = np.log(branches[:, 1] / branches[:, 0]).astype(np.float32)
    return OutputLayer(links, offsets, branches.sum(axis=1), shares, np.empty(0))


def negative_layer(frequencies: NDArray[np.float64], n_negative: int) -> OutputLayer:
    shares, noise = frequencies / frequencies.sum(), noise_distribution(frequencies)
    offsets = np.log(shares / (n_negative * noise)).astype(np.float32)
    trials = shares + n_negative * noise
    return OutputLayer(np.empty(0, np.int32), offsets, trials, shares, noise)


@dataclass(frozen=True)
class TrainingModel:
    """All that the kernel reads. Vectors are padded; an absent term has weight 0."""

    document_vectors: NDArray[np.float32]
    word_vectors: NDArray[np.float32]
    dependence_vectors: NDArray[np.float32]
    output_vectors: NDArray[np.float32]
    layer: OutputLayer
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

    def tables(
        self, order: int, document_rates: NDArray[np.float64]
    ) -> list[SharedMatrix]:
        """Give the tables in the kernel's order, with estimates of their use."""
        words = self.layer.shares[: len(self.word_vectors)] * order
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
            SharedMatrix(vectors, rates, sensitivity=_SENSITIVITY)
            for vectors, rates in (
                (self.document_vectors, document_rates),
                (self.word_vectors, as_context + as_member),
                (self.dependence_vectors, patterns),
                (self.output_vectors, self.layer.trials * order),
            )
        ]


def start_model(
    settings: PVDBOWSettings,
    corpus: EncodedCorpus,
    patterns: PatternIndex,
    counts: NDArray[np.int64],
    weights: NDArray[np.float64],
    n_skipped: int,
    seed: int,
) -> TrainingModel:
    """Draw the first vectors; the first ``n_skipped`` features are not predicted."""
    n_documents, n_words = len(corpus), len(corpus.vocabulary)
    n_components = int(settings.n_components)
    # Documents and features have a second vector each, for pooling.
    n_rows = 2 * (n_documents + len(counts)) + n_words + len(patterns)
    n_rows += 8 * n_components  # the square matrices of inference
    check_fits_in_memory(
        4 * (n_components + 16) * n_rows,
        f"The vectors of {n_documents:,} documents and {len(counts):,} features",
        "Lower n_components, raise min_count or narrow ngram_range.",
    )
    context_weight = float(settings.context_weight) if settings.window else 0.0
    pattern_weight = float(settings.pattern_weight) if patterns.longest > 1 else 0.0
    # Features that are never predicted keep their rows, so that numbers stay the same.
    # A tiny frequency keeps them out of the negatives and the top of the tree.
    frequencies = counts * weights
    frequencies[n_words if context_weight or pattern_weight else 0 : n_skipped] *= 1e-9
    if settings.loss == "hierarchical" and len(counts) > 1:  # one leaf makes no tree
        layer, noise = hierarchical_layer(frequencies), np.empty((0, 2), np.uint32)
    else:
        layer = negative_layer(frequencies, settings.n_negative)
        noise = alias_table(layer.noise)
    generator = np.random.default_rng(seed)
    return TrainingModel(
        document_vectors=_random_rows(n_documents, n_components, generator),
        word_vectors=_random_rows(n_words, n_components, generator),
        dependence_vectors=_random_rows(len(patterns), n_components, generator),
        output_vectors=padded_zeros(len(layer.offsets) + SPARE_ROWS, n_components),
        layer=layer,
        patterns=patterns,
        keep=thresholds(weights),
        noise=noise,
        window=int(settings.window),
        n_negative=int(settings.n_negative),
        first_order=int(settings.ngram_range[0]),
        context_weight=context_weight,
        pattern_weight=pattern_weight,
        n_components=n_components,
    )


def _random_rows(
    n_rows: int, n_columns: int, generator: np.random.Generator
) -> NDArray[np.float32]:
    """Draw small padded rows, a few at a time to spare memory."""
    rows = padded_zeros(n_rows, n_columns)
    for first in range(0, n_rows, 4096):
        part = rows[first : first + 4096, :n_columns]
        part[:] = (2 * generator.random(part.shape, np.float32) - 1) / n_columns
    return rows


def train_model(
    settings: PVDBOWSettings,
    model: TrainingModel,
    features: NgramIndex,
    corpus: EncodedCorpus,
    seed: int,
) -> list[float]:
    """Train in place, at a rate that falls to zero; give each pass's mean loss."""
    # A weight above 1 multiplies a term's step, which must not outgrow the rate.
    heaviest = max(1, model.context_weight, model.pattern_weight)
    rate = float(settings.learning_rate) / heaviest
    chunk_size = max(64, int(_CHUNK_WORK / model.work_per_token(features.order)))
    tokens, documents = corpus.tokens.cut(max(chunk_size // 4, 8 * model.window))
    pieces = corpus.with_tokens(tokens)
    # Only a document in several pieces can be in two threads' hands at once.
    is_cut = np.bincount(documents, minlength=len(corpus)) > 1
    document_rates = is_cut * corpus.lengths / max(1, corpus.lengths.sum())

    def begin(chunk: Chunk, copies: Sequence[Copies]) -> DocumentTrainer:
        found, offsets = features.gather(pieces, chunk.items)
        return DocumentTrainer(
            model,
            copies,
            features=found,
            offsets=offsets,
            documents=documents[chunk.items],
            rates=(rate * (1 - chunk.start), rate * (1 - chunk.stop)),
            seed=chunk.seed,
        )

    return train(
        begin,
        pieces.lengths,
        tables=model.tables(features.order, document_rates),
        n_passes=auto_passes(settings.max_iter, int(corpus.lengths.sum()), least=2),
        chunk_size=chunk_size,
        seed=seed,
        n_jobs=settings.n_jobs,
        verbose=settings.verbose,
        shuffle=bool(settings.shuffle),
        reproducible=bool(settings.reproducible),
    )

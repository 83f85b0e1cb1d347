"""Run the refits of one model on altered data, and measure each word by word."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone

from skprior._embedding.access import fit_model, read_for_fit
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.consensus.scores import Views
from skprior._embedding.fitted import FittedWords
from skprior._embedding.train.fit import fit_words
from skprior._embedding.train.inputs import PreparedCorpus, WordSettings
from skprior._runtime.parallel import count_threads, progress_bar
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import check_verbose

_SEEDS = 2**32

# What is read from a refit: an array whose last axis is its vocabulary.
Measure = Callable[[FittedWords], NDArray[Any]]


@dataclass(frozen=True)
class Variation:
    """How one refit differs from the reference fit; ``None`` changes nothing."""

    seed: int | None = None
    documents: NDArray[np.int64] | None = None
    dropped_anchors: NDArray[np.bool_] | None = None  # rows of anchor_report_


class Refitter:
    """Tokenise once, and run the reference fit and its variations."""

    def __init__(
        self,
        estimator: PriorEmbedding,
        X: Any,
        random_state: Any,
        n_jobs: Any,
        verbose: Any,
    ) -> None:
        if not estimator.anchors:
            raise ValueError("estimator has no named dimension. Give it anchors.")
        count_threads(n_jobs)
        check_verbose(verbose)
        self.n_jobs, self.verbose = n_jobs, verbose
        self.model: PriorEmbedding = clone(estimator)
        source = self.model.random_state if random_state is None else random_state
        self.generator = np.random.default_rng([draw_seed(source), 1])
        if not isinstance(self.model.random_state, numbers.Integral):
            self.model.set_params(random_state=self.new_seed())
        self.corpus = read_for_fit(self.model, X)

    def new_seed(self) -> int:
        return int(self.generator.integers(_SEEDS))

    def fit_reference(self, groups: NDArray[np.int64] | None = None) -> FittedWords:
        self.reference = fit_model(self.model, self.corpus, groups)
        return self.reference.words

    def run(
        self, variations: Iterable[Variation], total: int, measure: Measure
    ) -> Iterator[NDArray[Any]]:
        """Yield each refit's measure, with NaN for the words that its text lacks."""
        fit = self.reference
        settings = replace(fit.settings, verbose=0, memory=None)
        tasks = (
            delayed(_refit)(settings, fit.prepared, fit.views, variation, measure)
            for variation in variations
        )
        with progress_bar(total, self.verbose, "Refitting", "fits") as advance:
            for values in Parallel(self.n_jobs, return_as=_return_as())(tasks):
                advance(1)
                yield values


def _return_as() -> str:
    # Generators drive the progress bar, but not every backend offers them.
    try:
        Parallel(2, return_as="generator")
    except ValueError:
        return "list"
    return "generator"


def _refit(
    settings: WordSettings,
    prepared: PreparedCorpus,
    views: Views | None,
    variation: Variation,
    measure: Measure,
) -> NDArray[Any]:
    """Fit with the reference's words and slices, and learn all else from the text."""
    rows = prepared.vocabulary.rows
    if variation.documents is not None:
        prepared, views = prepared.with_documents(variation.documents), None
    if variation.seed is not None:
        settings, views = replace(settings, seed=draw_seed(variation.seed)), None
    if variation.dropped_anchors is not None:
        prepared = prepared.without_anchors(variation.dropped_anchors)
    words = fit_words(settings, prepared, views).words
    found = measure(words)
    values = np.full((*found.shape[:-1], len(rows)), np.nan, dtype=found.dtype)
    values[..., [rows[word] for word in words.vocabulary]] = found
    return values

"""Fit a word model, and then run refits that keep its words and slices."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone

from skprior._embedding.access import fit_model, read_for_fit
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import FittedWords
from skprior._runtime.parallel import count_threads, progress_bar
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import check_verbose

_SEEDS = 2**32

Result = TypeVar("Result")


class Refitter:
    """Tokenise once, and run the reference fit and its refits."""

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
        self, refit: Callable[..., Result], variations: Iterable[Any], total: int
    ) -> Iterator[Result]:
        """Yield ``refit(settings, prepared, variation)`` for each variation."""
        settings = replace(self.reference.settings, verbose=0, memory=None)
        task = partial(delayed(refit), settings, self.reference.prepared)
        with progress_bar(total, self.verbose, "Refitting", "fits") as advance:
            for values in Parallel(self.n_jobs, return_as=_return_as())(
                map(task, variations)
            ):
                advance(1)
                yield values


def _return_as() -> str:
    # Generators drive the progress bar, but not every backend offers them.
    try:
        Parallel(2, return_as="generator")
    except ValueError:
        return "list"
    return "generator"

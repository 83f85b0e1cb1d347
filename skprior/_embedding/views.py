"""Several small fits without anchors, joined into one space for the named dimensions.

One fit wastes most of a small corpus: much of what it learns about a word is an
accident of its seed. Narrow windows also see other things than wide ones, so the
errors of these fits differ, and cancel in part when they are joined.
"""

from dataclasses import replace
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np

from skprior._embedding.likelihood import Sampling
from skprior._embedding.optimiser import Optimiser
from skprior._embedding.prior import AnchorTable, Variances, build_prior
from skprior._embedding.space import Space, principal_components, standardise_rows
from skprior._embedding.starting import random_weights
from skprior._runtime.long_tasks import run_long_tasks
from skprior._runtime.parallel import progress_bar


class Recipe(NamedTuple):
    """How a view differs from the main fit."""

    window: float  # times the model's
    sigma: float  # times the model's
    subsample: float


_RECIPES = [
    Recipe(1.0, 0.05, 1e-4),
    Recipe(0.5, 0.05, 1e-4),
    Recipe(4.0, 0.02, 1e-3),
    Recipe(0.25, 0.1, 1e-4),
    Recipe(1.0, 0.02, 1e-3),
]
N_COMPONENTS = 48
_N_NEGATIVE = 5
_JOINT_COMPONENTS = 96
# Thinning starts at this count at the earliest, or a small corpus would all but vanish.
_LEAST_THINNED_COUNT = 100
# From this many tokens on, one fit has seen enough of any word that matters.
_LARGE_CORPUS = 50_000_000


def count_views(n_views: int | str, n_tokens: int, has_anchors: bool) -> int:
    """Resolve the ``n_views`` parameter."""
    if not has_anchors:
        return 1
    if isinstance(n_views, str):
        return len(_RECIPES) if n_tokens < _LARGE_CORPUS else 1
    return int(n_views)


def fit_views(main: Optimiser, n_views: int, n_passes: int, sigma: float) -> Space:
    """Fit the views on the main fit's text, each on a thread, and join them."""
    counts = main.sampling.counts
    joined = np.empty((len(counts), n_views, N_COMPONENTS), dtype=np.float32)
    seeds = np.random.default_rng([main.seed, 2]).integers(2**63 - 1, size=n_views)

    def fit_view(index: int, stop: Event) -> None:
        recipe = _RECIPES[index % len(_RECIPES)]
        sampling = Sampling(
            counts,
            max(1, round(recipe.window * main.sampling.window)),
            _N_NEGATIVE,
            max(recipe.subsample, _LEAST_THINNED_COUNT / counts.sum()),
        )
        optimiser = replace(
            main,
            sampling=sampling,
            passages=main.passages.as_one_slice(),
            seed=int(seeds[index]),
            n_jobs=1,
            reproducible=False,  # One thread repeats anyway.
            verbose=0,
            stop=stop,
        )
        joined[:, index] = _fit_plain(optimiser, n_passes, recipe.sigma * sigma)
        standardise_rows(joined[:, index])

    with progress_bar(n_views, main.verbose, "Training views", "views") as advance:
        tasks = [partial(fit_view, index) for index in range(n_views)]
        run_long_tasks(tasks, main.n_jobs, advance)
    return principal_components(
        joined.reshape(len(counts), -1), counts, _JOINT_COMPONENTS
    )


def _fit_plain(optimiser: Optimiser, n_passes: int, sigma: float) -> Space:
    n_words = len(optimiser.sampling.counts)
    weights = random_weights(n_words, N_COMPONENTS, optimiser.seed)
    optimiser.start(weights)
    weights.word_states["offset"] = optimiser.sampling.base_log_odds()
    no_anchors = AnchorTable(np.empty((n_words, 0)), np.empty((n_words, 0), dtype=bool))
    variances = Variances(sigma, sigma, sigma, sigma, is_truncated=False)
    optimiser.run(weights, build_prior(no_anchors, variances), n_passes)
    weights.words += weights.contexts
    return weights.words[:, :N_COMPONENTS]

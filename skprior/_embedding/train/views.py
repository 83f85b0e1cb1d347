"""Several small fits without anchors, joined into one space for the named dimensions.

One fit wastes most of a small corpus: much of what it learns about a word is an
accident of its seed. Narrow windows also see other things than wide ones, so the
errors of these fits differ, and cancel in part when they are joined.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skprior._base.linalg import Space, standardise_rows
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus.constants import (
    LEAST_THINNED_COUNT,
    RECIPES,
    VIEW_COMPONENTS,
    VIEW_NEGATIVES,
)
from skprior._embedding.train.optimiser import Optimiser
from skprior._embedding.train.prior import Variances, build_prior
from skprior._embedding.train.sampling import Sampling
from skprior._embedding.train.start import random_weights
from skprior._runtime.parallel import progress_bar, run_tasks


def fit_views(main: Optimiser, n_views: int, n_passes: int, sigma: float) -> Space:
    """Fit the views on the main fit's text, each on a thread; give all columns."""
    counts = main.sampling.counts
    joined = np.empty((len(counts), n_views, VIEW_COMPONENTS), dtype=np.float32)
    seeds = np.random.default_rng([main.seed, 2]).integers(2**63 - 1, size=n_views)

    def fit_view(index: int) -> None:
        recipe = RECIPES[index % len(RECIPES)]
        sampling = Sampling(
            counts,
            max(1, round(recipe.window * main.sampling.window)),
            VIEW_NEGATIVES,
            max(recipe.subsample, LEAST_THINNED_COUNT / counts.sum()),
        )
        optimiser = replace(
            main,
            sampling=sampling,
            text=main.text.as_one_slice(),
            seed=int(seeds[index]),
            n_jobs=1,
            reproducible=False,  # One thread repeats anyway.
            verbose=0,
        )
        joined[:, index] = _fit_plain(optimiser, n_passes, recipe.sigma * sigma, count)
        standardise_rows(joined[:, index])

    with progress_bar(n_views * n_passes, main.verbose, "Views", "passes") as count:
        run_tasks(fit_view, range(n_views), main.n_jobs)
    return joined.reshape(len(counts), -1)


def _fit_plain(
    optimiser: Optimiser, n_passes: int, sigma: float, count: Callable[[int], None]
) -> Space:
    n_words = len(optimiser.sampling.counts)
    weights = random_weights(n_words, VIEW_COMPONENTS, optimiser.seed)
    optimiser.start(weights)
    weights.word_states["offset"] = optimiser.sampling.base_log_odds()
    no_anchors = AnchorTable(np.empty((n_words, 0)), np.empty((n_words, 0), dtype=bool))
    variances = Variances(sigma, sigma, sigma, sigma, is_truncated=False)
    optimiser.run(
        weights,
        build_prior(no_anchors, variances),
        n_passes,
        after_pass=lambda _: count(1),
    )
    weights.words += weights.contexts
    return weights.words[:, :VIEW_COMPONENTS]

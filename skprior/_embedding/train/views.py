"""Several small fits without anchors, joined into one space for the named dimensions.

One fit wastes most of a small corpus: much of what it learns about a word is an
accident of its seed. Narrow windows also see other things than wide ones, so the
errors of these fits differ, and cancel in part when they are joined.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from skprior._base.linalg import Space, standardise_rows
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus import constants as tuned
from skprior._embedding.consensus.relatives import borrow_from_relatives
from skprior._embedding.consensus.scores import Views, join_columns
from skprior._embedding.consensus.topics import PooledPassages, topic_space
from skprior._embedding.train.cache import cached_views
from skprior._embedding.train.inputs import WordSettings
from skprior._embedding.train.optimiser import Optimiser, Weights
from skprior._embedding.train.passes import History, Passes
from skprior._embedding.train.prior import Variances, build_prior
from skprior._embedding.train.sampling import Sampling
from skprior._embedding.train.start import random_weights
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import count_threads, progress_bar, run_tasks


def fit_beside_views(
    main: Callable[[Passes], tuple[Weights, History]],
    passes: Passes,
    settings: WordSettings,
    n_passes: int,
) -> tuple[Weights, History, Views]:
    """Make the main fit and each view a task, with an equal share of the threads."""
    n_threads, sigma = count_threads(settings.n_jobs), settings.variances.sigma
    n_views, optimiser = settings.n_views, passes.optimiser
    share = max(1, n_threads // (n_views + 1))
    for_main = replace(optimiser, n_jobs=max(1, n_threads - n_views * share))
    # One thread repeats itself anyway, and faster than the reproducible mode.
    for_view = replace(
        optimiser, n_jobs=1 if optimiser.reproducible else share, reproducible=False
    )
    fit_main = cache(partial(main, replace(passes, optimiser=for_main)))

    def fit_all() -> Views:
        tasks: list[Callable[[], Any]] = [fit_main]
        total = n_views * n_passes
        with progress_bar(total, settings.verbose, "Views", "passes") as count:
            for index in range(n_views):
                tasks.append(partial(fit_view, for_view, index, n_passes, sigma, count))
            _, *spaces = run_tasks(lambda task: task(), tasks, n_threads)
        return _join_views(optimiser, spaces)

    if settings.memory is None:
        views = fit_all()
    else:
        # Without a random_state, the views of any seed will do.
        seed = settings.seed if settings.is_seeded else None
        steps = n_passes, settings.learning_rate, for_view.n_jobs, seed
        inputs = (
            n_views,
            settings.window,
            sigma,
            steps,
            optimiser.sampling.counts.tolist(),
        )
        views = cached_views(settings.memory, optimiser.text.encoded, inputs, fit_all)
    return *fit_main(), views  # The main fit has yet to run if the views were cached.


def fit_view(
    main: Optimiser,
    index: int,
    n_passes: int,
    sigma: float,
    count_passes: Callable[[int], None],
) -> Space:
    """Fit view number ``index`` on the main fit's text and threads."""
    recipe, counts = tuned.RECIPES[index % len(tuned.RECIPES)], main.sampling.counts
    sampling = Sampling(
        counts,
        max(1, round(recipe.window * main.sampling.window)),
        tuned.VIEW_NEGATIVES,
        max(recipe.subsample, tuned.LEAST_THINNED_COUNT / counts.sum()),
    )
    optimiser = replace(
        main,
        sampling=sampling,
        text=main.text.as_one_slice(),
        seed=int(np.random.default_rng([main.seed, 2, index]).integers(2**63 - 1)),
        verbose=0,
    )
    weights = random_weights(len(counts), tuned.VIEW_COMPONENTS, optimiser.seed)
    optimiser.start(weights)
    weights.word_states["offset"] = sampling.base_log_odds()
    sigma *= recipe.sigma
    nothing = np.empty((len(counts), 0))
    variances = Variances(sigma, sigma, sigma, sigma, is_truncated=False)
    prior = build_prior(AnchorTable(nothing, nothing > 0), variances)

    optimiser.run(weights, prior, n_passes, after_pass=lambda _: count_passes(1))
    columns = slice(tuned.VIEW_COMPONENTS)
    return standardise_rows(weights.words[:, columns] + weights.contexts[:, columns])


def _join_views(main: Optimiser, vectors: list[Space]) -> Views:
    """Make one space of words from the views' vectors, and one of topics."""
    counts, text = main.sampling.counts, main.text.encoded
    with one_blas_thread():
        words = join_columns(np.hstack(vectors), counts)
        borrow_from_relatives(words, text.vocabulary, counts)
        return Views(words, topic_space(words, PooledPassages.of(text, counts)))

"""Test whether words move along a dimension more than chance would move them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from skprior._resampling.refit import (
    Refitter,
    Units,
    Variation,
    check_embedding,
    dimension_index,
    is_anchor,
    is_dynamic,
    named_scores,
    number_groups,
)
from skprior._runtime.validation import check_integer, check_real, warn

_AUTO_PERMUTATIONS = 10
_WORDS_PER_BAND = 500
# Below this, a variance of float32 scores is rounding error.
_LEAST_VARIANCE = 1e-14


def drift_test(
    estimator: Any,
    X: Any,
    *,
    words: str | Iterable[str] | None = None,
    dimension: str | None = None,
    groups: Any = None,
    n_permutations: int | str = "auto",
    alpha: float = 0.05,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = None,
) -> dict[str, NDArray[Any]]:
    """Test which words change along a named dimension, by permuting times.

    A word's drift is the variance of its trajectory, so a rise and fall counts as
    well as a trend. It is compared with the word's drift in refits on shuffled
    times. Once standardised, the shuffled drifts of the whole vocabulary form one
    null distribution, so a few refits give fine p-values. See :ref:`robustness`.

    Parameters
    ----------
    estimator : DynamicPriorEmbedding
        The model, with anchors. It is cloned, so it need not be fitted.
    X : documents with times
        Whatever the estimator accepts. It is tokenised once.
    words : iterable of str, default=None
        The words to test, chosen before looking at their trajectories. Unknown ones
        get NaN, and one warning. By default, all words that are not anchors.
    dimension : str, default=None
        May be left out if the model has only one.
    groups : array-like of shape (n_documents,), default=None
        Labels such as speakers. A group's documents in one slice move together.
    n_permutations : int or "auto", default="auto"
        The number of refits. "auto" is 10, or as many as a single changing word
        needs to be significant among those tested: ``1 / alpha`` for all words.
    alpha : float, default=0.05
        The false discovery rate at which ``significant`` is set.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int, default=0
        1 shows a progress bar.
    random_state : int, RandomState or Generator, default=None
        Seeds the permutations and their fits. ``None`` uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row a word, in the order of `words`, or else the strongest drift first:

        ``word``, ``count``
            The word and its occurrences.
        ``change``
            Its last score minus its first.
        ``statistic``
            Its drift, standardised to mean 0 and variance 1 under shuffled time.
        ``pvalue``
            The share of the null that is at least as large.
        ``qvalue``, ``significant``
            The Benjamini-Hochberg adjusted p-value, and whether it is at most `alpha`.

    Examples
    --------
    >>> from skprior import DynamicPriorEmbedding
    >>> from skprior.inspection import drift_test
    >>> steady = ["good warm sun day", "bad cold rain night"]
    >>> X = [(text, 1950) for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, 2000) for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = DynamicPriorEmbedding(3, anchors=anchors, sigma_d=1.0, subsample=None)
    >>> drift_test(model, X, words=["wicked"], random_state=0)["significant"].tolist()
    [True]
    """
    check_integer("n_permutations", n_permutations, low=2, also=["auto"])
    check_real("alpha", alpha, high=1)
    check_embedding(estimator)
    if not is_dynamic(estimator):
        raise TypeError("drift_test needs a DynamicPriorEmbedding, and times in X.")
    refitter = Refitter(estimator, X, random_state, n_jobs, verbose)
    group_numbers = number_groups(groups, len(refitter.corpus))
    model = refitter.fit_reference()
    index = dimension_index(model, dimension)
    units = Units.of(group_numbers, refitter.slices())
    _check_units(units)

    pooled = np.flatnonzero(~is_anchor(model, model.dimension_names_[index]))
    if words is None:
        rows, names = pooled, np.array(list(model.vocabulary_))[pooled]
    else:
        words = [words] if isinstance(words, str) else list(words)
        rows, names = model._find_rows(words), np.array(words, dtype=str)
    tested = np.unique(rows[rows >= 0])
    if not len(tested) or not len(pooled):
        raise ValueError(
            "No word is left to test. Give words that are in the vocabulary, and keep "
            "some of it out of the anchors."
        )
    n_refits = _count_refits(n_permutations, len(tested), len(pooled), alpha)

    times = refitter.corpus._times
    assert times is not None
    variations = (
        Variation(refitter.new_seed(), times=units.permute(times, refitter.generator))
        for _ in range(n_refits)
    )
    shuffled = [_drift(each[index]) for each in refitter.run(variations, n_refits)]
    trajectories = named_scores(model)[index]
    statistic, null = standardise(_drift(trajectories), np.array(shuffled), pooled)
    null = np.sort(null, axis=None)
    pvalue = (1 + len(null) - np.searchsorted(null, statistic)) / (1 + len(null))
    qvalue = np.full(len(pvalue), np.nan)
    qvalue[tested] = false_discovery_control(pvalue[tested])

    def column(values: NDArray[Any], unknown: float = np.nan) -> NDArray[Any]:
        return np.where(rows >= 0, values[rows], unknown)

    table = {
        "word": names,
        "count": column(model.word_counts_, 0),
        "change": column(trajectories[-1] - trajectories[0]),
        "statistic": column(statistic),
        "pvalue": column(pvalue),
        "qvalue": column(qvalue),
        "significant": column(qvalue) <= alpha,
    }
    if words is not None:
        return table
    order = np.argsort(-table["statistic"], kind="stable")
    return {name: values[order] for name, values in table.items()}


def _drift(trajectories: NDArray[np.float32]) -> NDArray[np.float64]:
    return trajectories.var(axis=0, dtype=np.float64) + _LEAST_VARIANCE


def standardise(
    observed: NDArray[np.float64], shuffled: NDArray[np.float64], pooled: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give each word's statistic, and the null values of the ``pooled`` words.

    A drift is divided by the word's mean drift in the (other) shuffles. That ratio
    is like an F statistic, whose cube root is nearly normal. It spreads more for
    rare words, so it is then scaled within bands of the frequency ranking.
    """
    n_shuffles, total = len(shuffled), shuffled.sum(axis=0)
    statistic = np.cbrt(observed / (total / n_shuffles))
    others = np.maximum((total - shuffled) / (n_shuffles - 1), _LEAST_VARIANCE)
    null = np.cbrt(shuffled / others)[:, pooled]

    bands = np.array_split(
        np.arange(len(pooled)), max(1, len(pooled) // _WORDS_PER_BAND)
    )
    starts = [0, *(pooled[band[0]] for band in bands[1:]), len(observed)]
    for band, start, stop in zip(bands, starts, starts[1:], strict=False):
        mean, spread = null[:, band].mean(), null[:, band].std() or 1.0
        null[:, band] = (null[:, band] - mean) / spread
        statistic[start:stop] = (statistic[start:stop] - mean) / spread
    return statistic, null


def _check_units(units: Units) -> None:
    if units.slices.min() == units.slices.max():
        raise ValueError(
            "All documents lie in one slice, so nothing can drift. Give times that "
            "differ, or more time_bins."
        )
    if len(units.slices) == len(np.unique(units.slices)):
        raise ValueError(
            "Every slice holds one document or group, so shuffling would only reorder "
            "the slices. Use wider time_bins, smaller groups or shorter documents."
        )


def _count_refits(wanted: Any, n_tested: int, n_pooled: int, alpha: float) -> int:
    # The least p-value is 1 / (refits * n_pooled + 1); FDR multiplies it by n_tested.
    needed = math.ceil((n_tested / alpha - 1) / n_pooled)
    if isinstance(wanted, str):
        return max(_AUTO_PERMUTATIONS, needed)
    if wanted < needed:
        warn(
            f"With n_permutations={wanted}, one changing word among {n_tested:,} "
            f"cannot reach alpha={alpha:g}. Test fewer words, or use {needed} "
            "permutations."
        )
    return int(wanted)

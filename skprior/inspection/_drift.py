"""Test whether words differ between times or categories more than by chance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.slices.categories import widest_gaps
from skprior._stats.intervals import Table
from skprior.inspection._permutation import Comparison, permutation_test


def drift_test(
    estimator: Any,
    X: Any,
    *,
    words: str | Iterable[str] | None = None,
    dimension: str | None = None,
    whole_vector: bool = False,
    groups: Any = None,
    n_permutations: int | str = "auto",
    alpha: float = 0.05,
    n_jobs: int | None = None,
    verbose: int | str = "auto",
    random_state: Any = None,
) -> Table:
    """Test which words change along a named dimension, by permuting times.

    A word's drift is the variance of its trajectory, so a rise and fall counts as
    well as a trend. It is compared with the word's drift in refits on shuffled
    times. Once standardised, the shuffled drifts of the whole vocabulary form one
    null distribution, so a few refits give fine p-values. See :ref:`robustness`.

    Parameters
    ----------
    estimator : DynamicPriorEmbedding
        The model, or a pipeline, search or BootstrapEmbedding that holds it. It is
        cloned, so it need not be fitted.
    X : documents with times
        Whatever the estimator accepts. It is tokenised once.
    words : iterable of str, default=None
        The words to test, chosen before looking at their trajectories. Unknown ones
        get NaN, and one warning. By default, all but the dimension's anchors.
    dimension : str, default=None
        May be left out if the model has only one.
    whole_vector : bool, default=False
        Test for any change in the company that a word keeps, as :func:`usage_change`
        does. This takes one fit, and no anchors, `dimension` or `n_permutations`. A
        word in too few documents or slices to be tested gets a p-value of 1.
    groups : array-like of shape (n_documents,) or str, default=None
        Labels such as speakers, or their column in a DataFrame. A group's documents
        in one slice move together, and a group that spans slices trades all of them
        with another group.
    n_permutations : int or "auto", default="auto"
        The number of refits. "auto" is 10, or as many as a single changing word
        needs to be significant among those tested: ``1 / alpha`` for all words.
    alpha : float, default=0.05
        The false discovery rate at which ``significant`` is set.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState or Generator, default=None
        Seeds the permutations and their fits. ``None`` uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row a word, in the order of `words`, or else the strongest drift first:

        ``word``, ``count``
            The word and its occurrences.
        ``change``
            Its last score minus its first; with `whole_vector`, the distance from its
            first vector to its last.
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
    return permutation_test(
        _TIMES,
        estimator,
        X,
        words=words,
        dimension=dimension,
        whole_vector=whole_vector,
        groups=groups,
        n_permutations=n_permutations,
        alpha=alpha,
        n_jobs=n_jobs,
        verbose=verbose,
        random_state=random_state,
    )


def _first_to_last(vectors: NDArray[np.float32], whole_vector: bool) -> NDArray[Any]:
    change = vectors[-1] - vectors[0]
    return np.linalg.norm(change, axis=1) if whole_vector else change[:, 0]


_TIMES = Comparison(
    kind="time",
    change=_first_to_last,
    needs="drift_test needs a DynamicPriorEmbedding, and times in X.",
    one_slice="All documents lie in one slice, so nothing can drift. Give times that "
    "differ, or more time_bins.",
    larger_slices="Use wider time_bins",
)


def difference_test(
    estimator: Any,
    X: Any,
    *,
    words: str | Iterable[str] | None = None,
    dimension: str | None = None,
    whole_vector: bool = False,
    groups: Any = None,
    n_permutations: int | str = "auto",
    alpha: float = 0.05,
    n_jobs: int | None = None,
    verbose: int | str = "auto",
    random_state: Any = None,
) -> Table:
    """Test which words differ between categories, by permuting the categories.

    The variance of a word's scores over the categories is compared with that in
    refits on shuffled categories, as :func:`drift_test` does for time. It says that
    some categories differ; :meth:`~skprior.BootstrapEmbedding.word_contrast`
    compares two of them. See :ref:`robustness`.

    Parameters
    ----------
    estimator : CategoricalPriorEmbedding
        The model, or a pipeline, search or BootstrapEmbedding that holds it. It is
        cloned, so it need not be fitted.
    X : documents with categories
        Whatever the estimator accepts. It is tokenised once.
    words : iterable of str, default=None
        The words to test, chosen before looking at their scores. Unknown ones
        get NaN, and one warning. By default, all but the dimension's anchors.
    dimension : str, default=None
        May be left out if the model has only one.
    whole_vector : bool, default=False
        Test for any difference in the company that a word keeps, as
        :func:`usage_change` does. This takes one fit, and no anchors, `dimension` or
        `n_permutations`. A word too rare to be tested gets a p-value of 1.
    groups : array-like of shape (n_documents,) or str, default=None
        Labels such as speakers, or their column in a DataFrame. A group's documents
        in one category move together, and a group that spans categories trades all
        of them with another group.
    n_permutations : int or "auto", default="auto"
        The number of refits. "auto" is 10, or as many as a single differing word
        needs to be significant among those tested: ``1 / alpha`` for all words.
    alpha : float, default=0.05
        The false discovery rate at which ``significant`` is set.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState or Generator, default=None
        Seeds the permutations and their fits. ``None`` uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row a word, in the order of `words`, or else the clearest difference first:

        ``word``, ``count``
            The word and its occurrences.
        ``change``
            Its highest score minus its lowest; with `whole_vector`, the largest
            distance between two categories' vectors.
        ``statistic``
            Its variance, standardised to mean 0 and variance 1 under shuffling.
        ``pvalue``
            The share of the null that is at least as large.
        ``qvalue``, ``significant``
            The Benjamini-Hochberg adjusted p-value, and whether it is at most `alpha`.

    Examples
    --------
    >>> from skprior import CategoricalPriorEmbedding
    >>> from skprior.inspection import difference_test
    >>> steady = ["good warm sun day", "bad cold rain night"]
    >>> X = [(text, "old") for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, "young") for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = CategoricalPriorEmbedding(
    ...     3, anchors=anchors, sigma_c=1.0, subsample=None, random_state=0
    ... )
    >>> difference_test(model, X, words=["wicked"])["significant"].tolist()
    [True]
    """
    return permutation_test(
        _CATEGORIES,
        estimator,
        X,
        words=words,
        dimension=dimension,
        whole_vector=whole_vector,
        groups=groups,
        n_permutations=n_permutations,
        alpha=alpha,
        n_jobs=n_jobs,
        verbose=verbose,
        random_state=random_state,
    )


def _widest_gap(vectors: NDArray[np.float32], whole_vector: bool) -> NDArray[Any]:
    return widest_gaps(vectors) if whole_vector else np.ptp(vectors[..., 0], axis=0)


_CATEGORIES = Comparison(
    kind="category",
    change=_widest_gap,
    needs="difference_test needs a CategoricalPriorEmbedding, and categories in X.",
    one_slice="All documents lie in one category, so there is nothing to compare.",
    larger_slices="Merge categories",
)

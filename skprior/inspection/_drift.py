"""Test whether words differ between times or categories more than by chance."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control
from sklearn.base import clone

from skprior._corpus.corpus import Corpus
from skprior._embedding.access import (
    embedding_input,
    find_template,
    fit_model,
    fitted_words,
    read_for_fit,
    slice_kind,
)
from skprior._embedding.fitted import FittedWords
from skprior._embedding.slices.categories import widest_gaps
from skprior._embedding.slices.partition import SHARED
from skprior._embedding.slices.scores import static_scores
from skprior._embedding.slices.uses import Floats, Integers, collect_uses
from skprior._resampling.words import list_words
from skprior._runtime.parallel import count_threads, progress_bar
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import (
    check_flag,
    check_integer,
    check_real,
    check_verbose,
    warn,
)
from skprior._stats.intervals import Table
from skprior._text.labels import mark_labels, number_groups
from skprior._text.quoting import name_words
from skprior.inspection._cells import Cells, Values
from skprior.inspection._permutation import permutation_test
from skprior.inspection._profiles import ContextProfiles

# A small vocabulary is shuffled more often, until the null has so many values.
_LEAST_NULL = 5000
_NEEDS = {
    "time": "drift_test needs a DynamicPriorEmbedding, and times in X.",
    "category": "difference_test needs a CategoricalPriorEmbedding, and categories "
    "in X.",
}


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

    It looks for a lasting or a brief change in the scores of the words around a word's
    uses, beyond the shift that all words share. Only those uses are shuffled, so
    nothing is refitted. See :ref:`drift-tests`.

    Parameters
    ----------
    estimator : DynamicPriorEmbedding
        The model, or a pipeline, search or BootstrapEmbedding that holds it. If it is
        not fitted, a clone is fitted on `X`.
    X : documents with times
        Those of ``fit``, or others, which then fall into the fitted slices.
    words : iterable of str, default=None
        The words to test, chosen before looking at their trajectories. Unknown ones
        get NaN, and one warning. By default, all but the dimension's anchors.
    dimension : str, default=None
        May be left out if the model has only one.
    whole_vector : bool, default=False
        Test for any change in the company that a word keeps, as :func:`usage_change`
        does. This takes no anchors, `dimension` or `n_permutations`.
    groups : array-like of shape (n_documents,) or str, default=None
        Labels such as speakers, or their column in a DataFrame. A group's documents
        in one slice move together, and a group that spans slices trades all of them
        with another group. A model that was fitted with groups needs them here too.
    n_permutations : int or "auto", default="auto"
        The number of shuffles. "auto" is as many as one changing word needs to be
        significant among all words, ``1 / alpha``, and more in a small vocabulary.
    alpha : float, default=0.05
        The false discovery rate at which ``significant`` is set.
    n_jobs : int, default=None
        Threads for the shuffles. The result does not depend on it.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState or Generator, default=None
        Seeds the shuffles, and a fit that has no seed. ``None`` uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row a word, in the order of `words`, or else the strongest drift first:

        ``word``, ``count``
            The word and its occurrences.
        ``change``
            Its last score minus its first, as in ``most_changed``; with
            `whole_vector`, the distance from its first vector to its last.
        ``statistic``
            Its drift, as about a z-score under shuffled time.
        ``pvalue``
            The share of all words' shuffled statistics that is at least as large. It is
            1 for a word in too few documents or slices to be tested.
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
    >>> model = DynamicPriorEmbedding(3, anchors=anchors, subsample=None)
    >>> drift_test(model, X, words=["wicked"], random_state=0)["significant"].tolist()
    [True]
    """
    return _test_slices("time", **locals())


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

    This is :func:`drift_test` for slices without an order. It says that some categories
    differ; :meth:`~skprior.BootstrapEmbedding.word_contrast` compares two of them.

    Parameters
    ----------
    estimator : CategoricalPriorEmbedding
        The model, or one that holds it. If it is not fitted, a clone is fitted on `X`.
    X : documents with categories
        Those of ``fit``, or others. Those of a new category are left out.
    words, dimension, whole_vector, groups, n_permutations, alpha
        As in :func:`drift_test`.
    n_jobs, verbose, random_state
        As in :func:`drift_test`.

    Returns
    -------
    dict of ndarray
        The table of :func:`drift_test`. ``change`` is a word's highest score minus its
        lowest or, with `whole_vector`, the largest distance between two of its vectors.

    Examples
    --------
    >>> from skprior import CategoricalPriorEmbedding
    >>> from skprior.inspection import difference_test
    >>> steady = ["good warm sun day", "bad cold rain night"]
    >>> X = [(text, "old") for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, "young") for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = CategoricalPriorEmbedding(
    ...     3, anchors=anchors, subsample=None, random_state=0
    ... )
    >>> difference_test(model, X, words=["wicked"])["significant"].tolist()
    [True]
    """
    return _test_slices("category", **locals())


def _test_slices(
    kind: str,
    estimator: Any,
    X: Any,
    words: str | Iterable[str] | None,
    dimension: str | None,
    whole_vector: bool,
    groups: Any,
    n_permutations: int | str,
    alpha: float,
    n_jobs: int | None,
    verbose: int | str,
    random_state: Any,
) -> Table:
    check_integer("n_permutations", n_permutations, low=2, also=["auto"])
    check_real("alpha", alpha, high=1)
    check_flag("whole_vector", whole_vector)
    check_verbose(verbose)
    count_threads(n_jobs)
    if whole_vector and (dimension is not None or n_permutations != "auto"):
        raise ValueError(
            "whole_vector=True tests all dimensions, without shuffles; leave dimension "
            "and n_permutations out."
        )
    model, corpus, groups, seed = _read(kind, estimator, X, groups, random_state)
    slices = model.partition.locate(corpus)
    _check_design(kind, slices, groups)

    is_pooled = np.ones(len(model.vocabulary), dtype=bool)
    if not whole_vector:
        dimension, column = model.find_dimension(dimension)
        is_pooled = ~model.is_anchor(dimension)
    if words is None:
        rows = np.flatnonzero(is_pooled)
        names = model.words[rows].astype(str)
    else:
        words = list_words(words)
        rows, names = model.find_rows(words), np.array(words, dtype=str)
    tested = np.unique(rows[rows >= 0])
    if not len(tested) or not is_pooled.any():
        raise ValueError(
            "No word is left to test. Give words that are in the vocabulary, and keep "
            "some of it out of the anchors."
        )

    if whole_vector:
        statistic, pvalue = _test_usage(model, corpus, slices, groups, tested, seed)
        change = _distances(model)
    else:
        named = model.word_vectors[..., [column]], model.context_vectors[:, [column]]
        scores = static_scores(*named, model.slice_counts)
        text, n_slices = model.encode(corpus), len(model.partition)
        units, uses = collect_uses(
            text, slices, n_slices, groups, scores, model.pool_weights
        )
        n = _count_shuffles(n_permutations, len(tested), int(is_pooled.sum()), alpha)
        seeds = np.random.SeedSequence([seed, 1]).spawn(n)
        with progress_bar(n, verbose, "Shuffling", "shuffles") as advance:
            statistic, pvalue = permutation_test(
                list(uses), units, is_pooled, kind == "time", seeds, n_jobs, advance
            )
        change = model.changes(dimension)
    if words is not None and (
        rare := model.words[tested[np.isnan(pvalue[tested])]].tolist()
    ):
        warn(
            "Not tested, so given a p-value of 1, since they are absent or too rare on "
            f"one side: {name_words(rare)}."
        )
    pvalue = np.nan_to_num(pvalue, nan=1)
    qvalue = np.ones_like(pvalue)
    qvalue[tested] = false_discovery_control(pvalue[tested])

    def of_rows(values: NDArray[Any], unknown: float = np.nan) -> NDArray[Any]:
        return np.where(rows >= 0, values[rows], unknown)

    table = {
        "word": names,
        "count": of_rows(model.counts, 0),
        "change": of_rows(change),
        "statistic": of_rows(np.nan_to_num(statistic)),
        "pvalue": of_rows(pvalue),
        "qvalue": of_rows(qvalue),
        "significant": of_rows(qvalue) <= alpha,
    }
    if words is not None:
        return table
    order = np.argsort(-statistic[rows], kind="stable")  # NaN goes last.
    return {name: values[order] for name, values in table.items()}


def _read(
    kind: str, estimator: Any, X: Any, groups: Any, random_state: Any
) -> tuple[FittedWords, Corpus, Integers, int]:
    """Give the fitted model, the documents, each one's group, and a seed."""
    embedding = find_template(estimator)
    if slice_kind(embedding) != kind:
        raise TypeError(_NEEDS[kind])
    if embedding.vectors == "context":
        raise ValueError("All slices share the context vectors; set vectors='word'.")
    seed = draw_seed(embedding.random_state if random_state is None else random_state)
    documents = mark_labels(embedding_input(estimator, X), groups)
    if not hasattr(embedding, "vocabulary_"):
        embedding = clone(embedding)
        if embedding.random_state is None:
            embedding.set_params(random_state=seed % 2**32)
        corpus = read_for_fit(embedding, documents)
        numbers = number_groups(groups, X, len(corpus))
        return fit_model(embedding, corpus, numbers).words, corpus, numbers, seed
    model = fitted_words(embedding)
    if groups is None and model.slice_scores and model.slice_scores.has_groups:
        raise ValueError(
            "The model was fitted with groups, so its documents are not independent. "
            "Pass groups here too."
        )
    corpus = model.read(documents)
    return model, corpus, number_groups(groups, X, len(corpus)), seed


def _check_design(kind: str, slices: Integers, groups: Integers) -> None:
    units = np.unique((slices * len(groups) + groups)[slices != SHARED])
    n_slices = len(np.unique(units // len(groups)))
    if n_slices < 2:
        raise ValueError(
            "All documents lie in one slice, so there is nothing to compare. Give more "
            f"than one {kind}."
        )
    # The order of many times can still be told from chance.
    if len(units) == n_slices and (kind != "time" or n_slices < 8):
        raise ValueError(
            f"Every {kind} holds one document or group, so shuffling would only "
            "reorder them. Use wider slices, smaller groups or shorter documents."
        )


def _test_usage(
    model: FittedWords,
    corpus: Corpus,
    slices: Integers,
    groups: Integers,
    tested: Integers,
    seed: int,
) -> tuple[Floats, Floats]:
    """Give every word's statistic and p-value; NaN where it is not tested."""
    kept = np.flatnonzero(slices != SHARED)
    used, codes = np.unique(slices[kept], return_inverse=True)
    values = Values(model.partition.names[used], codes, model.partition.kind == "time")
    cells = Cells.deal(values, np.unique(groups[kept], return_inverse=True)[1], seed)
    cells.check_testable(values.names)
    profiles = ContextProfiles(model, corpus[kept], cells)
    found = profiles.changes(profiles.targets(tested))
    statistic, pvalue = np.full((2, len(model.vocabulary)), np.nan)
    statistic[tested], pvalue[tested] = found.statistic, found.pvalue
    return statistic, pvalue


def _distances(model: FittedWords) -> NDArray[np.floating]:
    if model.partition.kind == "time":
        return np.linalg.norm(model.vectors(-1) - model.vectors(0), axis=1)
    return widest_gaps(model.vectors(slice(None)))


def _count_shuffles(wanted: Any, n_tested: int, n_pooled: int, alpha: float) -> int:
    # The least p-value is 1 / (shuffles * n_pooled + 1), which the FDR multiplies.
    if isinstance(wanted, str):
        return math.ceil(max(n_tested / alpha, _LEAST_NULL, 5 * n_pooled) / n_pooled)
    if wanted < (needed := math.ceil((n_tested / alpha - 1) / n_pooled)):
        warn(
            f"With n_permutations={wanted}, one changing word among {n_tested:,} "
            f"cannot reach alpha={alpha:g}. Test fewer words, or use {needed} "
            "permutations."
        )
    return int(wanted)

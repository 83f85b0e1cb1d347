"""Test whether a word depends on its slice: its score by refits, or its whole usage."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from skprior._embedding.access import (
    embedding_input,
    find_template,
    fitted_words,
    slice_kind,
)
from skprior._embedding.fitted import FittedWords
from skprior._resampling.refit import Refitter, Variation
from skprior._resampling.units import find_units
from skprior._resampling.words import list_words
from skprior._runtime.validation import check_flag, check_integer, check_real, warn
from skprior._stats.designs import Units, chance_spreads, excess_spread
from skprior._stats.intervals import Table
from skprior._text.labels import mark_labels, number_groups
from skprior._text.quoting import name_words
from skprior.inspection._cells import TOO_FEW_BLOCKS, Cells, Values
from skprior.inspection._company import Company

_AUTO_PERMUTATIONS = 10
_WORDS_PER_BAND = 500
# Below this, a variance of float32 scores is rounding error.
_LEAST_VARIANCE = 1e-14


@dataclass(frozen=True)
class Comparison:
    """What tells the test of times from that of categories: a column, and messages.

    ``change`` takes an array of slices x words x columns, and ``whole_vector``.
    """

    kind: str
    change: Callable[[NDArray[np.float32], bool], NDArray[Any]]
    needs: str
    one_slice: str
    larger_slices: str


def permutation_test(
    comparison: Comparison,
    estimator: Any,
    X: Any,
    *,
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
    template = find_template(estimator)
    if slice_kind(template) != comparison.kind:
        raise TypeError(comparison.needs)
    if whole_vector and dimension is not None:
        raise ValueError("whole_vector=True tests all dimensions; leave dimension out.")
    if template.vectors == "context":
        raise ValueError("All slices share the context vectors; set vectors='word'.")
    refitter = Refitter(
        template,
        mark_labels(embedding_input(estimator, X), groups),
        random_state,
        n_jobs,
        verbose,
        needs_anchors=not whole_vector,
    )
    group_numbers = number_groups(groups, X, len(refitter.corpus))
    model = refitter.fit_reference()
    units = find_units(model, refitter.corpus, group_numbers)
    _check_units(units, comparison)

    columns, pooled = slice(None), np.arange(len(model.vocabulary))
    if not whole_vector:
        index = model.dimension_index(dimension)
        first = model.named_columns.start + index
        columns = slice(first, first + 1)
        pooled = pooled[~model.is_anchor(model.dimension_names[index])]
    if words is None:
        rows, names = pooled, np.array(list(model.vocabulary))[pooled]
    else:
        words = list_words(words)
        rows, names = model.find_rows(words), np.array(words, dtype=str)
    tested = np.unique(rows[rows >= 0])
    if not len(tested) or not len(pooled):
        raise ValueError(
            "No word is left to test. Give words that are in the vocabulary, and keep "
            "some of it out of the anchors."
        )
    if whole_vector:
        statistic, pvalue = _compare_usage(refitter, units, tested, words is not None)
    else:
        n_refits = _count_refits(n_permutations, len(tested), len(pooled), alpha)
        statistic, pvalue = _compare_with_shuffles(
            refitter, units, columns, pooled, n_refits
        )
    change, qvalue = np.full((2, len(pvalue)), np.nan)
    vectors = model.vectors(slice(None), columns, tested)
    change[tested] = comparison.change(vectors, whole_vector)
    qvalue[tested] = false_discovery_control(pvalue[tested])

    def column(values: NDArray[Any], unknown: float = np.nan) -> NDArray[Any]:
        return np.where(rows >= 0, values[rows], unknown)

    table = {
        "word": names,
        "count": column(model.counts, 0),
        "change": column(change),
        "statistic": column(statistic),
        "pvalue": column(pvalue),
        "qvalue": column(qvalue),
        "significant": column(qvalue) <= alpha,
    }
    if words is not None:
        return table
    order = np.argsort(-table["statistic"], kind="stable")
    return {name: values[order] for name, values in table.items()}


def _compare_usage(
    refitter: Refitter, units: Units, tested: NDArray[Any], are_named: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give every word's statistic and p-value, which is 1 if it cannot be tested."""
    model = fitted_words(refitter.model)
    slices, codes = np.unique(units.slices[units.of_document], return_inverse=True)
    values = Values(
        model.partition.names[slices], codes, model.partition.kind == "time"
    )
    cells = Cells.deal(values, units.groups[units.of_document], refitter.new_seed())
    statistic, pvalue = np.zeros(len(model.vocabulary)), np.ones(len(model.vocabulary))
    if not cells.is_testable:
        warn(f"{TOO_FEW_BLOCKS} Every p-value is 1.")
        return statistic, pvalue
    cells.warn_of_lone_categories(values.names)
    company = Company(model, refitter.corpus, cells)
    found = company.changes(company.targets(tested))
    if are_named and (rare := model.words[tested[np.isnan(found.pvalue)]].tolist()):
        warn(
            "Not tested, so given a p-value of 1, since they are absent or too rare on "
            f"one side: {name_words(rare)}."
        )
    statistic[tested] = np.nan_to_num(found.statistic)
    pvalue[tested] = np.nan_to_num(found.pvalue, nan=1)
    return statistic, pvalue


def _compare_with_shuffles(
    refitter: Refitter,
    units: Units,
    columns: slice,
    pooled: NDArray[Any],
    n_refits: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give every word's statistic and p-value."""
    by_chance = []

    def variations() -> Iterator[Variation]:
        for _ in range(n_refits):
            seed, sources = refitter.new_seed(), units.shuffle(refitter.generator)
            by_chance.append(chance_spreads(units.moved(sources)))
            yield Variation(seed, label_sources=units.source_documents(sources))

    measure = partial(_drift, columns=columns)
    shuffled = np.array(list(refitter.run(variations(), n_refits, measure)))
    excess = excess_spread(chance_spreads(units), by_chance)
    statistic, null = standardise(
        measure(fitted_words(refitter.model)), shuffled, pooled, excess
    )
    null = np.sort(null, axis=None)
    pvalue = (1 + len(null) - np.searchsorted(null, statistic)) / (1 + len(null))
    return statistic, pvalue


def _drift(model: FittedWords, columns: slice) -> NDArray[np.float64]:
    """Give each word's variance over the slices, summed over the columns."""
    n_slices = len(model.partition)
    mean = model.vectors(None, columns).astype(np.float64)
    # A slice at a time, since a copy of all their vectors may not fit in memory.
    squares = sum(
        np.square(model.vectors(index, columns) - mean).sum(axis=1)
        for index in range(n_slices)
    )
    return np.asarray(squares / n_slices + _LEAST_VARIANCE)


def standardise(
    observed: NDArray[np.float64],
    shuffled: NDArray[np.float64],
    pooled: NDArray[Any],
    excess: float = 1.0,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give each word's statistic, and the null values of the ``pooled`` words.

    A drift is divided by the word's mean drift in the (other) shuffles. That ratio
    is like an F statistic, whose cube root is nearly normal. It spreads more for
    rare words, so it is then scaled within bands of the frequency ranking.

    Where a whole band drifts more than in the shuffles, up to a factor of ``excess``
    is put down to the sizes of the groups, and divided out.
    """
    n_shuffles, total = len(shuffled), shuffled.sum(axis=0)
    ratios = observed / (total / n_shuffles)
    statistic = np.cbrt(ratios)
    others = np.maximum((total - shuffled) / (n_shuffles - 1), _LEAST_VARIANCE)
    null = np.cbrt(shuffled / others)[:, pooled]

    bands = np.array_split(
        np.arange(len(pooled)), max(1, len(pooled) // _WORDS_PER_BAND)
    )
    starts = [0, *(pooled[band[0]] for band in bands[1:]), len(observed)]
    for band, start, stop in zip(bands, starts, starts[1:], strict=False):
        inflation = ratios[pooled[band]].mean() / np.mean(null[:, band] ** 3)
        statistic[start:stop] /= np.cbrt(np.clip(inflation, 1, excess))
        mean, spread = null[:, band].mean(), null[:, band].std() or 1.0
        null[:, band] = (null[:, band] - mean) / spread
        statistic[start:stop] = (statistic[start:stop] - mean) / spread
    return statistic, null


def _check_units(units: Units, comparison: Comparison) -> None:
    if np.count_nonzero(units.per_slice) < 2:
        raise ValueError(comparison.one_slice)
    if units.per_slice.max() < 2:
        raise ValueError(
            f"Every {comparison.kind} holds one document or group, so shuffling would "
            f"only reorder them. {comparison.larger_slices}, or use smaller groups or "
            "shorter documents."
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

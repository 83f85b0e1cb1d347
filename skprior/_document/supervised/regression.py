"""Fit one class column: a linear model with a prior for each term."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from skprior._document import constants
from skprior._document.supervised._kernels import Descent
from skprior._runtime.parallel import check_stop, split_by_size

_TOLERANCE, _MOST_ROUNDS, _SWEEPS_A_ROUND = 0.05, 15, 4
_BATCH_SIZE = 1 << 21
_SAMPLE_TERMS = 1 << 17
# Keeps the prior in bounds where no term tells the classes apart.
_TINY = 0.01


class TermLists(NamedTuple):
    """Document ``i`` holds ``terms[offsets[i]:offsets[i + 1]]``.

    ``scales[i]`` brings the values of these terms to length 1.
    """

    terms: NDArray[np.int32]
    offsets: NDArray[np.int64]
    scales: NDArray[np.float32]

    def batches(self, documents: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """Cut a list of documents into runs short enough for Ctrl-C to get through."""
        sizes = self.offsets[documents + 1] - self.offsets[documents]
        for part in split_by_size(sizes + 64, _BATCH_SIZE):
            check_stop()
            yield documents[part]

    def gather(
        self, documents: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Give the terms of these documents, end to end, and how many each holds."""
        stops = self.offsets[documents + 1]
        sizes = stops - self.offsets[documents]
        places = np.repeat(stops - np.cumsum(sizes), sizes)
        return self.terms[places + np.arange(len(places))], sizes


class Sample(NamedTuple):
    """Some documents, their terms, and each term's place among those documents."""

    documents: NDArray[np.int64]
    terms: NDArray[np.int32]
    owners: NDArray[np.intp]


def draw_sample(held: TermLists, seed: int) -> Sample:
    n_documents = len(held.scales)
    size = max(32, _SAMPLE_TERMS * n_documents // (len(held.terms) + 1))
    documents = np.random.default_rng(seed).permutation(n_documents)[:size]
    terms, sizes = held.gather(documents)
    return Sample(documents, terms, np.repeat(np.arange(len(documents)), sizes))


class TrainingSet(NamedTuple):
    """What all columns of a model are fitted on."""

    held: TermLists
    sample: Sample
    document_counts: NDArray[np.int64]
    squares: NDArray[np.float32]
    vectors: NDArray[np.float32]
    seed: int


class Column(NamedTuple):
    terms: NDArray[np.int32]
    weights: NDArray[np.float32]
    dense_weights: NDArray[np.float32]
    intercept: float

    def rescale(self, factor: float, shift: float) -> "Column":
        weights, dense_weights = factor * self.weights, factor * self.dense_weights
        return Column(
            self.terms, weights, dense_weights, factor * self.intercept + shift
        )


def fit_numbers(data: TrainingSet, values: NDArray[np.float64]) -> Column:
    documents = np.arange(len(values), dtype=np.int64)
    # For the prior, a document belongs to the high side in proportion to its rank.
    shares = (rankdata(values) - 1) / (len(values) - 1)
    inside = _count_terms(data, documents, shares)
    terms, table = _make_prior(data, inside, None, 0.0)
    mean, spread = float(values.mean()), float(values.std())
    targets = (values - mean) / spread
    column = _solve(data, documents, targets, terms, table, hinge=False)
    return column.rescale(spread, mean)


def fit_class(data: TrainingSet, is_member: NDArray[np.bool_], alone: bool) -> Column:
    """Set a class against the rest.

    Unless its column is ``alone``, the cost goes with the size of the class: it meets
    only some of the other documents, and gives no weight to rare terms that it lacks.
    """
    members = np.flatnonzero(is_member).astype(np.int64)
    inside = _count_terms(data, members, is_member)
    if alone:
        documents, is_used = np.arange(len(is_member), dtype=np.int64), None
    else:
        documents = np.concatenate([members, _choose_rivals(data.vectors, is_member)])
        least = int(constants.LEAST_EXPECTED * len(is_member) / len(members))
        is_used = (inside > 0) | (data.document_counts > least)
    terms, table = _make_prior(data, inside, is_used, constants.MEAN_SPREAD)
    column = _solve(data, documents, 2 * is_member - 1, terms, table, hinge=True)
    return column if alone else column.rescale(constants.MARGIN_OF_MANY, 0.0)


def _choose_rivals(
    vectors: NDArray[np.float32], is_member: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Give the other documents; of too many, the nearest and a sample of the rest."""
    others = np.flatnonzero(~is_member).astype(np.int64)
    n_rivals = constants.RIVALS_A_MEMBER * int(is_member.sum())
    half = max(constants.MOST_RIVALS, n_rivals) // 2
    if len(others) <= 2 * half:
        return others
    # Unlike BLAS, einsum gives the same bits on any number of threads.
    likeness = np.einsum("ij,j->i", vectors, vectors[is_member].sum(axis=0))[others]
    is_chosen = np.zeros(len(others), dtype=bool)
    is_chosen[np.argpartition(likeness, -half)[-half:]] = True
    is_chosen[np.linspace(0, len(others) - 1, half).astype(np.int64)] = True
    return others[is_chosen]


def _count_terms(
    data: TrainingSet, documents: NDArray[np.int64], shares: NDArray[np.generic]
) -> NDArray[np.float64]:
    """Sum ``shares`` over those of these documents that hold each term."""
    totals = np.zeros(len(data.squares))
    for batch in data.held.batches(documents):
        terms, sizes = data.held.gather(batch)
        np.add.at(totals, terms, np.repeat(shares[batch].astype(np.float64), sizes))
    return totals


def _make_prior(
    data: TrainingSet,
    inside: NDArray[np.float64],
    is_used: NDArray[np.bool_] | None,
    spread: float,
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Give the terms in use, and every term's prior mean and variance (0 if unused).

    Both grow with the term's naive Bayes ratio. They are scaled on a sample of the
    documents, so that a score's prior variance is about 1 for texts of any length.
    """
    used = np.flatnonzero(data.squares if is_used is None else is_used)
    terms = used[data.squares[used] > 0].astype(np.int32)
    held, inside, squares = data.held, inside[terms], data.squares[terms]
    outside = data.document_counts[terms] - inside
    n_inside = max(1.0, inside.sum())
    n_outside = max(1.0, len(held.terms) - n_inside)
    smoothing = (n_inside * n_outside) ** -0.5
    ratios = np.log((inside / n_inside + smoothing) / (outside / n_outside + smoothing))
    table = np.zeros((len(data.squares), 2), dtype=np.float32)
    table[terms, 0], table[terms, 1] = ratios, squares * ratios**2

    sample, found, owners = data.sample
    means, variances = (
        np.bincount(owners, table[found, i], len(sample)) for i in (0, 1)
    )
    scales = held.scales[sample]
    table[terms, 0] = ratios * (spread / ((means * scales).std() + _TINY))
    by_ratio = ratios**2 / ((variances * scales**2).mean() + _TINY)
    share = constants.RATIO_SHARE
    table[terms, 1] = squares * (1 - share + share * by_ratio)
    return terms, table


def _solve(
    data: TrainingSet,
    documents: NDArray[np.int64],
    targets: NDArray[np.generic],
    terms: NDArray[np.int32],
    table: NDArray[np.float32],
    hinge: bool,
) -> Column:
    """Fit the targets of these documents under the prior ``table``, which changes."""
    descent = Descent(
        data.held,
        data.vectors,
        targets.astype(np.float32),
        table,
        constants.DENSE_VARIANCE,
        constants.CLASS_NOISE if hinge else constants.NUMBER_NOISE,
        hinge,
    )
    generator, duals = np.random.default_rng(data.seed), np.asarray(descent.duals)

    def sweep(chosen: NDArray[np.int64]) -> float:
        batches = data.held.batches(generator.permutation(chosen))
        return max(map(descent.sweep, batches), default=0.0)

    for _ in range(_MOST_ROUNDS):
        if sweep(documents) < _TOLERANCE:
            break
        # Documents beyond the margin seldom come back, so most sweeps skip them.
        for _ in range(_SWEEPS_A_ROUND):
            if sweep(documents[duals[documents] != 0]) < _TOLERANCE:
                break
    dense_weights = np.asarray(descent.dense_weights)
    return Column(terms, table[terms, 0], dense_weights, descent.intercept)

"""The search: pairs first, then the cliques of the accepted pairs, then their tests."""

import math
import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from skprior._native import dispatch
from skprior._parallel import progress_bar, run_tasks, split_by_size, task_runner
from skprior._validation import check_fits_in_memory

from ._cliques import CliqueSearch
from ._pairs import find_pairs
from ._statistics import score_nodes
from .index import Index
from .significance import (
    compute_critical_value,
    control_fdr,
    mark_largest,
    rank_largest,
)
from .trie import MAX_NODES, Trie

Result = TypeVar("Result")

_WORK_PER_TASK = 1 << 22
_CELLS_PER_TASK = 1 << 18
_PEAK_BYTES_PER_SET = 64
_REMEDY = "Raise min_support{}, lower order_range or max_features, or pass stop_words"


@dataclass(frozen=True)
class Plan:
    """The estimator's parameters, resolved for one corpus."""

    method: str
    min_order: int
    max_order: int
    min_support: int
    theta0: float
    alpha: float
    likelihood_ratio: bool
    positive_only: bool
    fdr: bool
    n_words: int  # those too rare to be indexed included
    max_patterns: int | None
    max_pairs: int | None
    max_candidates: int | None
    n_jobs: int | None
    verbose: int


class Mined(NamedTuple):
    trie: Trie  # of all candidates
    nodes: np.ndarray  # the patterns, strongest first


class Budget:
    """Counts candidates over all threads, and stops them at the limit or on request."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lock = threading.Lock()
        self._spent = 0
        self.cancelled = False

    def spend(self, n_sets: int) -> None:
        with self._lock:
            self._spent += n_sets
        self.check(self._spent)
        if self.cancelled:
            raise CancelledError

    def check(self, n_sets: int) -> None:
        limit = self._plan.max_candidates
        tested = self._plan.method != "apriori"
        remedy = _REMEDY.format(" or theta0, set a lower max_pairs" if tested else "")
        if limit is not None and n_sets > limit:
            raise ValueError(
                f"There are more than max_candidates={limit:,} candidate sets of up to "
                f"{self._plan.max_order} words. {remedy}; remove repeated documents; "
                "or raise max_candidates."
            )
        what = f"With max_candidates={limit}, the {n_sets:,} candidates found so far"
        if n_sets > MAX_NODES - self._plan.n_words:
            raise ValueError(f"{what} are more than can be numbered. {remedy}.")
        check_fits_in_memory(n_sets * _PEAK_BYTES_PER_SET, what, f"{remedy}.")


def mine(index: Index, plan: Plan) -> Mined:
    trie = _find_candidates(index, plan)
    first = trie.get_nodes(plan.min_order).start
    if plan.method == "apriori":
        nodes = rank_largest(trie.supports[first:], plan.max_patterns)
        return Mined(trie, (nodes + first).astype(np.int32, copy=False))
    n_cliques = _count_cliques(index, trie, plan)
    found = [
        _test_order(trie, order, index.n_documents, n_cliques.get(order), plan)
        for order in range(plan.min_order, plan.max_order + 1)
    ]
    nodes, statistics = map(np.concatenate, zip(*found, strict=True))
    return Mined(trie, nodes[rank_largest(statistics, plan.max_patterns)])


def score_in_parts(
    trie: Trie,
    nodes: np.ndarray,
    order: int,
    test: tuple[int, float, bool],
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return theta and the statistic of nodes of at most this order."""
    theta, statistics = np.empty((2, len(nodes)))
    step = _CELLS_PER_TASK >> order

    def score(start: int) -> None:
        part = slice(start, start + step)
        theta[part], statistics[part] = score_nodes(trie, nodes[part], *test)

    run_tasks(score, range(0, len(nodes), step), n_jobs)
    return theta, statistics


def _over_roots(
    search: Callable[[slice], Result],
    index: Index,
    plan: Plan,
    budget: Budget,
    label: str,
) -> Generator[Result, None, None]:
    parts = split_by_size(index.work, _WORK_PER_TASK)
    with (
        progress_bar(int(index.work.sum()), plan.verbose, label, "pairs") as advance,
        task_runner(plan.n_jobs) as run,
    ):
        try:
            for part, result in zip(parts, run(search, parts), strict=True):
                yield result
                advance(int(index.work[part].sum()))
        except BaseException:
            budget.cancelled = True  # The search from one root can take very long.
            raise


def _accept_pairs(index: Index, plan: Plan) -> np.ndarray:
    """Return sorted (root, partner, support) rows."""
    tested = plan.method != "apriori"
    bar = compute_critical_value(plan.alpha) if tested else -1.0
    test = plan.theta0, plan.likelihood_ratio, plan.positive_only
    budget = Budget(plan)

    def search(roots: slice) -> tuple[np.ndarray, np.ndarray]:
        pairs, statistics = find_pairs(
            index, roots.start, roots.stop, plan.min_support, *test, bar
        )
        keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
        order = np.argsort(keys, kind="stable")
        return pairs.take(order, axis=0), statistics[order]

    def keep_strongest() -> tuple[np.ndarray, np.ndarray]:
        pairs, statistics = map(np.concatenate, zip(*held, strict=True))
        kept = mark_largest(statistics, plan.max_pairs)
        return pairs.compress(kept, axis=0), statistics[kept]

    held = [(np.empty((0, 3), dtype=np.int32), np.empty(0))]
    n_held = 0
    with closing(_over_roots(search, index, plan, budget, "Pairs")) as results:
        for result in results:
            held.append(result)
            n_held += len(result[1])
            if plan.max_pairs is not None and n_held > 2 * plan.max_pairs:
                held, n_held = [keep_strongest()], plan.max_pairs
                bar = held[0][1].min()  # Weaker pairs can no longer be kept.
            budget.check(min(n_held, plan.max_pairs or n_held))
    pairs, statistics = keep_strongest()
    if tested and plan.fdr:
        return pairs[control_fdr(statistics, math.comb(plan.n_words, 2), plan.alpha)]
    return pairs


def _search_cliques(
    index: Index,
    edges: np.ndarray,
    edge_offsets: np.ndarray,
    plan: Plan,
    min_support: int,
    collect: Callable[[CliqueSearch, list[int]], Result],
) -> list[Result]:
    budget = Budget(plan)
    budget.spend(len(edges))

    def search(roots: slice) -> Result:
        kernel = CliqueSearch(
            index,
            edges,
            edge_offsets,
            plan.max_order,
            min_support,
            # Without tests, every pair within a frequent set is an edge.
            check_edges=plan.method != "apriori",
            report=budget.spend,
            portable=dispatch.active_variant() == "portable",
        )
        return collect(kernel, kernel.run(roots.start, roots.stop))

    with closing(_over_roots(search, index, plan, budget, "Cliques")) as results:
        return list(results)


def _find_candidates(index: Index, plan: Plan) -> Trie:
    roots, edges, pair_supports = _accept_pairs(index, plan).T.copy()
    n_words = len(index.supports)
    degrees = np.bincount(roots, minlength=n_words).astype(np.int32)
    levels = [
        (np.arange(n_words, dtype=np.int32), index.supports, degrees[:0]),
        (edges, pair_supports, degrees),
    ]
    if plan.max_order > 2 and len(edges):
        orders = range(3, plan.max_order + 1)
        found = _search_cliques(
            index,
            edges,
            np.append(0, np.cumsum(degrees, dtype=np.int64)),
            plan,
            plan.min_support,
            lambda kernel, _: [kernel.get_level(order) for order in orders],
        )
        levels += [part for level in zip(*found, strict=True) for part in level]
    return Trie.from_counts(*map(np.concatenate, zip(*levels, strict=True)))


def _count_cliques(index: Index, trie: Trie, plan: Plan) -> dict[int, int]:
    """Count, for FDR control, the cliques of each order above 2, frequent or not."""
    if not (plan.fdr and plan.method == "tpd" and trie.get_nodes(3)):
        return {}
    edge_offsets = trie.first_child[: trie.n_words + 1].astype(np.int64) - trie.n_words
    edges = trie.words[trie.n_words : trie.get_nodes(2).stop]
    found = _search_cliques(index, edges, edge_offsets, plan, 0, lambda _, sizes: sizes)
    return dict(enumerate(np.sum(found, axis=0).tolist(), start=3))


def _test_order(
    trie: Trie, order: int, n_documents: int, n_tests: int | None, plan: Plan
) -> tuple[np.ndarray, np.ndarray]:
    """Return the accepted nodes of one order, and their statistics."""
    level = trie.get_nodes(order)
    nodes = np.arange(level.start, level.stop, dtype=np.int32)
    test = n_documents, plan.theta0, plan.likelihood_ratio
    _, statistics = score_in_parts(trie, nodes, order, test, plan.n_jobs)
    if plan.method == "tpd" and order > 2:
        kept = statistics >= compute_critical_value(plan.alpha)
        nodes, statistics = nodes[kept], statistics[kept]
    if n_tests is not None:
        kept = control_fdr(statistics, n_tests, plan.alpha)
        nodes, statistics = nodes[kept], statistics[kept]
    return nodes, statistics

"""The search: pairs first, then the cliques of the accepted pairs, then their tests.

A set is counted from its rarest word, which is called its root.
"""

import math
import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from skprior._runtime.parallel import (
    check_stop,
    progress_bar,
    run_tasks,
    split_by_size,
    task_runner,
)
from skprior._runtime.validation import check_fits_in_memory

from ._kernels import CliqueSearch, find_pairs, score_nodes
from .index import InvertedIndex
from .parameters import SearchPlan
from .significance import (
    compute_critical_value,
    control_fdr,
    mark_largest,
    rank_largest,
)
from .trie import MAX_NODES, Trie

Result = TypeVar("Result")
Nodes = TypeVar("Nodes", range, np.ndarray)

_WORK_PER_TASK = 1 << 22
_WORK_PER_JOIN = 32
_CELLS_PER_TASK = 1 << 18
_PEAK_BYTES_PER_SET = 100


class Mined(NamedTuple):
    trie: Trie  # of all candidates
    nodes: np.ndarray  # the patterns, strongest first


class Budget:
    """Counts candidates over all threads, and stops them at the limit or on request."""

    def __init__(self, plan: SearchPlan) -> None:
        self._plan = plan
        self._lock = threading.Lock()
        self._spent = 0

    def spend(self, n_sets: int) -> None:
        with self._lock:
            self._spent += n_sets
        self.check(self._spent)
        check_stop()

    def check(self, n_sets: int) -> None:
        limit = self._plan.max_candidates
        remedy = "Raise min_support, lower order_range or max_features, pass stop_words"
        if self._plan.method != "apriori":
            remedy += ", raise theta0, lower max_pairs"
        if limit is not None and n_sets > limit:
            raise ValueError(
                f"There are more than max_candidates={limit:,} candidate sets of up to "
                f"{self._plan.max_order} words. {remedy}, drop repeated documents, "
                "or raise max_candidates."
            )
        what = f"With max_candidates={limit}, the {n_sets:,} candidates found so far"
        if n_sets > MAX_NODES - self._plan.n_words:
            raise ValueError(f"{what} are more than can be numbered. {remedy}.")
        check_fits_in_memory(n_sets * _PEAK_BYTES_PER_SET, what, f"{remedy}.")


def mine(index: InvertedIndex, plan: SearchPlan) -> Mined:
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


def add_single_words(mined: Mined, supports: np.ndarray, plan: SearchPlan) -> Mined:
    """Make a pattern of each word of the trie, and of others with these supports."""
    trie = mined.trie.add_words(supports)
    singles = rank_largest(trie.supports[: trie.n_words], None)
    nodes = np.append(mined.nodes + len(supports), singles)
    if plan.method == "apriori":
        nodes = nodes[rank_largest(trie.supports[nodes], None)]
    return Mined(trie, nodes)


def split_nodes(nodes: Nodes, order: int) -> list[Nodes]:
    """Cut nodes of at most this order into runs that are quick to score."""
    step = _CELLS_PER_TASK >> order
    return [nodes[start : start + step] for start in range(0, len(nodes) or 1, step)]


def _search_roots(
    search: Callable[[slice], Result],
    receive: Callable[[Result], None],
    work: np.ndarray,
    plan: SearchPlan,
    label: str,
) -> None:
    """Search runs of roots on threads, and receive the results in order."""
    parts = split_by_size(work, _WORK_PER_TASK)
    with (
        progress_bar(int(work.sum()), plan.verbose, label, "steps") as advance,
        task_runner(plan.n_jobs) as run,
    ):
        for part, result in zip(parts, run(search, parts), strict=True):
            receive(result)
            advance(int(work[part].sum()))


def _accept_pairs(index: InvertedIndex, plan: SearchPlan) -> np.ndarray:
    """Return sorted (root, partner, support) rows."""
    tested = plan.method != "apriori"
    # The strength that a pair needs: a test statistic, or for Apriori a support.
    bar = compute_critical_value(plan.alpha) if tested else plan.min_support
    budget = Budget(plan)
    held, n_held = [(np.empty((0, 3), dtype=np.int32), np.empty(0))], 0

    def search(roots: slice) -> tuple[np.ndarray, np.ndarray]:
        if tested:
            pairs, strengths = find_pairs(
                index,
                roots.start,
                roots.stop,
                plan.min_support,
                test_name=plan.deciding_test,
                theta0=plan.theta0,
                min_statistic=bar,
                positive_only=plan.pair_sign == "positive",
            )
        else:
            pairs, strengths = find_pairs(index, roots.start, roots.stop, int(bar))
        keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
        order = np.argsort(keys, kind="stable")
        return pairs.take(order, axis=0), strengths[order]

    def keep_strongest() -> tuple[np.ndarray, np.ndarray]:
        pairs, statistics = map(np.concatenate, zip(*held, strict=True))
        kept = mark_largest(statistics, plan.max_pairs)
        return pairs.compress(kept, axis=0), statistics[kept]

    def receive(result: tuple[np.ndarray, np.ndarray]) -> None:
        nonlocal held, n_held, bar
        held.append(result)
        n_held += len(result[1])
        if plan.max_pairs is not None and n_held > 2 * plan.max_pairs:
            held, n_held = [keep_strongest()], plan.max_pairs
            bar = held[0][1].min()  # Weaker pairs can no longer be kept.
        budget.check(min(n_held, plan.max_pairs or n_held))

    _search_roots(search, receive, index.work, plan, "Pairs")
    pairs, statistics = keep_strongest()
    if tested and plan.fdr:
        return pairs[control_fdr(statistics, math.comb(plan.n_words, 2), plan.alpha)]
    return pairs


def _search_cliques(
    index: InvertedIndex,
    edges: np.ndarray,
    edge_offsets: np.ndarray,
    plan: SearchPlan,
    min_support: int,
    collect: Callable[[CliqueSearch, list[int]], Result],
) -> list[Result]:
    budget = Budget(plan)
    budget.spend(len(edges))

    def search(roots: slice) -> Result:
        budget.spend(0)  # Start no task once another has used up the budget.
        kernel = CliqueSearch(
            index,
            edges,
            edge_offsets,
            plan.max_order,
            min_support,
            # Apriori has accepted all pairs of a frequent set: they are frequent too.
            check_edges=plan.method != "apriori",
            report=budget.spend,
        )
        return collect(kernel, kernel.run(roots.start, roots.stop))

    degrees = np.diff(edge_offsets)
    work = np.where(degrees > 1, index.work, 0) + _WORK_PER_JOIN * degrees**2
    results: list[Result] = []
    _search_roots(search, results.append, work, plan, "Cliques")
    return results


def _find_candidates(index: InvertedIndex, plan: SearchPlan) -> Trie:
    roots, edges, pair_supports = _accept_pairs(index, plan).T.copy()
    n_words = len(index.supports)
    degrees = np.bincount(roots, minlength=n_words).astype(np.int32)
    levels = [
        (np.arange(n_words, dtype=np.int32), index.supports, degrees[:0]),
        (edges, pair_supports, degrees),
    ]
    if plan.max_order > 2 and len(edges):
        orders, min_support = range(3, plan.max_order + 1), plan.min_support
        if plan.method == "apriori" and len(edges) == plan.max_pairs:
            # To be kept, a larger set must displace one of these pairs.
            min_support = int(pair_supports.min()) + 1
        found = _search_cliques(
            index,
            edges,
            np.append(0, np.cumsum(degrees, dtype=np.int64)),
            plan,
            min_support,
            lambda kernel, _: [kernel.get_level(order) for order in orders],
        )
        levels += [part for level in zip(*found, strict=True) for part in level]
    return Trie.from_counts(*map(np.concatenate, zip(*levels, strict=True)))


def _count_cliques(
    index: InvertedIndex, trie: Trie, plan: SearchPlan
) -> dict[int, int]:
    """Count, for FDR control, the cliques of each order above 2, frequent or not."""
    if not (plan.fdr and plan.method == "tpd" and trie.get_nodes(3)):
        return {}
    edge_offsets = trie.first_child[: trie.n_words + 1].astype(np.int64) - trie.n_words
    edges = trie.words[trie.n_words : trie.get_nodes(2).stop]
    found = _search_cliques(index, edges, edge_offsets, plan, 0, lambda _, sizes: sizes)
    return dict(enumerate(np.sum(found, axis=0).tolist(), start=3))


def _test_order(
    trie: Trie, order: int, n_documents: int, n_tests: int | None, plan: SearchPlan
) -> tuple[np.ndarray, np.ndarray]:
    """Return the accepted nodes of one order, and their statistics."""
    tested = plan.method == "tpd" and order > 2  # Pairs have passed already.
    bar = compute_critical_value(plan.alpha) if tested else 0

    def accept(part: range) -> tuple[np.ndarray, np.ndarray]:
        nodes = np.arange(part.start, part.stop, dtype=np.int32)
        _, statistics = score_nodes(trie, nodes, n_documents, plan.theta0, plan.test)
        kept = statistics >= bar
        return nodes[kept], statistics[kept]

    found = run_tasks(accept, split_nodes(trie.get_nodes(order), order), plan.n_jobs)
    nodes, statistics = map(np.concatenate, zip(*found, strict=True))
    if n_tests is not None:
        test = n_documents, plan.theta0, plan.deciding_test
        deciding = run_tasks(
            lambda part: score_nodes(trie, part, *test)[1],
            split_nodes(nodes, order),
            plan.n_jobs,
        )
        kept = control_fdr(np.concatenate(deciding), n_tests, plan.alpha)
        nodes, statistics = nodes[kept], statistics[kept]
    return nodes, statistics

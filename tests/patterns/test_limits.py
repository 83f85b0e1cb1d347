"""Budgets, limits and interruptions."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from skprior import TPDMiner
from skprior._patterns import matching, mining, parameters

TEN_COPIES = 10 * [[f"w{i}" for i in range(200)]]


@pytest.fixture
def spending(monkeypatch):
    """Record the running total of candidates at each check of the budget."""
    totals, check = [], mining.Budget.check

    def record(self, n_sets):
        totals.append(n_sets)
        check(self, n_sets)

    monkeypatch.setattr(mining.Budget, "check", record)
    return totals


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_explosion_stops_at_the_budget(spending, n_jobs):
    miner = TPDMiner((2, 5), method="apriori", n_jobs=n_jobs)
    with pytest.raises(ValueError, match=r"max_candidates.*min_support"):
        miner.fit(TEN_COPIES)
    assert max(spending) < 1.1 * miner.max_candidates
    assert not hasattr(miner, "vocabulary_")


def test_tasks_that_are_cancelled_late_spend_nothing(spending, monkeypatch):
    @contextmanager
    def never_cancelling(n_jobs):
        with ThreadPoolExecutor(1) as pool:
            yield lambda function, tasks: (
                each.result() for each in [pool.submit(function, x) for x in tasks]
            )

    monkeypatch.setattr(mining, "task_runner", never_cancelling)
    miner = TPDMiner((2, 5), method="apriori", max_candidates=1_000_000)
    with pytest.raises(ValueError, match="max_candidates"):
        miner.fit(TEN_COPIES)
    assert max(spending) < 1.5 * miner.max_candidates


@pytest.mark.parametrize("order", [2, 4])
def test_the_budget_is_exact(table, order):
    settings = {"order_range": (2, order), "method": "pairwise", "theta0": 0}
    n_candidates = len(table.mine(**settings).patterns_)
    table.mine(max_candidates=n_candidates, **settings)
    with pytest.raises(ValueError, match="max_candidates"):
        table.mine(max_candidates=n_candidates - 1, **settings)


def test_without_a_budget_memory_is_the_limit(machine_memory):
    machine_memory(80_000_000)
    miner = TPDMiner((2, 5), method="apriori", max_candidates=None, max_patterns=None)
    with pytest.raises(ValueError, match=r"max_candidates.*memory"):
        miner.fit(TEN_COPIES)
    miner.set_params(order_range=(2, 2)).fit(TEN_COPIES)
    with pytest.raises(ValueError, match=r"memory.*max_patterns"):
        miner.transform(100 * TEN_COPIES)


def test_too_large_a_vocabulary_is_refused(monkeypatch):
    monkeypatch.setattr(parameters, "MAX_WORDS", 100)
    with pytest.raises(ValueError, match=r"200 words.*max_features"):
        TPDMiner().fit(TEN_COPIES)
    assert len(TPDMiner(max_features=100).fit(TEN_COPIES).vocabulary_) == 100


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_long_search(monkeypatch, table, n_jobs):
    miner = table.mine(n_jobs=n_jobs)
    before, threads = miner.patterns_[:], threading.active_count()
    spent, spend = [], mining.Budget.spend
    once = threading.Lock()

    def interrupt(self, n_sets):
        spent.append(n_sets)
        if sum(spent) > 500_000 and once.acquire(blocking=False):
            raise KeyboardInterrupt
        spend(self, n_sets)

    monkeypatch.setattr(mining.Budget, "spend", interrupt)
    miner.set_params(order_range=(2, 10), method="apriori", max_candidates=10**8)
    with pytest.raises(KeyboardInterrupt):
        miner.fit(TEN_COPIES)  # It has 10**16 sets.
    assert sum(spent) < 20_000_000
    assert threading.active_count() == threads
    assert miner.patterns_ == before


def test_transform_returns_to_python_between_heavy_documents(monkeypatch):
    miner = TPDMiner(method="apriori", max_patterns=None).fit(TEN_COPIES)
    sizes, match = [], matching.match_documents

    def record(*arguments):
        found, ends = match(*arguments)
        sizes.append(len(ends) - 1)
        return found, ends

    monkeypatch.setattr(matching, "match_documents", record)
    marks = miner.transform(TEN_COPIES[:3])
    assert sizes == [2, 1]
    np.testing.assert_array_equal(marks.getnnz(axis=1), len(miner.patterns_))


def test_a_document_of_a_million_tokens_counts_to_its_end():
    documents = 5 * [["filler"] * 1_000_000 + ["last", "words"]]
    miner = TPDMiner((3, 3), method="apriori").fit(documents)
    assert miner.patterns_ == [("filler", "last", "words")]

"""Random corpora, and the published procedure written out by brute force."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from skprior import TPDMiner


class Table:
    """A documents x words table of presence."""

    def __init__(self, presence):
        self.presence = np.asarray(presence, dtype=bool)
        self.words = [f"w{column:03}" for column in range(self.presence.shape[1])]

    @classmethod
    def draw(cls, seed, n_documents=300, n_words=9):
        """Mix a few topics, so that pairs both attract and avoid each other."""
        rng = np.random.default_rng(seed)
        rates = rng.beta(0.35, 0.5, (4, n_words))
        topics = rng.integers(4, size=n_documents)
        return cls(rng.random((n_documents, n_words)) < rates[topics])

    @property
    def documents(self):
        return [[self.words[i] for i in np.flatnonzero(row)] for row in self.presence]

    def mine(self, **parameters):
        parameters = {"min_count": 1, "max_patterns": None, **parameters}
        return TPDMiner(**parameters).fit(self.documents)

    def holds(self, pattern):
        return self.presence[:, [self.words.index(word) for word in pattern]]

    def cells(self, pattern):
        index = self.holds(pattern) @ (1 << np.arange(len(pattern)))
        return np.bincount(index, minlength=1 << len(pattern)) + 0.5

    def signs(self, order):
        return np.array([(-1) ** (order - x.bit_count()) for x in range(1 << order)])

    def test(self, pattern, theta0):
        """Give theta, the Wald statistic, its p-value and the support."""
        cells = self.cells(pattern)
        theta = self.signs(len(pattern)) @ np.log(cells)
        statistic = max(abs(theta) - theta0, 0) ** 2 / (1 / cells).sum()
        return theta, statistic, 2 * stats.norm.sf(statistic**0.5), cells[-1] - 0.5

    def cautious_pvalue(self, pattern, theta0):
        cells = self.cells(pattern)
        theta, statistic, pvalue, _ = self.test(pattern, theta0)
        if statistic < 1e-12 or cells.min() >= 100:
            return pvalue
        signs = self.signs(len(pattern)) * np.sign(theta)
        shift = optimize.brentq(
            lambda shift: signs @ np.log(cells - signs * shift) - theta0,
            0,
            cells[signs > 0].min() - 1e-13,
        )
        deviance = 2 * cells @ np.log(cells / (cells - signs * shift))
        return max(pvalue, stats.chi2.sf(deviance, 1))

    def brute_force(
        self, order_range, method, theta0, alpha, min_support, pair_sign, correction
    ):
        words = [w for w in self.words if self.holds([w]).any()]
        found, pairs = {}, None
        for word in words if order_range[0] == 1 else ():
            theta, _, _, support = self.test((word,), theta0)
            if support >= min_support:
                found[word,] = theta, 0, 1, support
        for order in range(2, order_range[1] + 1):
            tests = {
                pattern: self.test(pattern, theta0)
                for pattern in itertools.combinations(words, order)
                if order == 2 or pairs.issuperset(itertools.combinations(pattern, 2))
            }
            eligible = [p for p in tests if tests[p][3] >= min_support]
            if order == 2 and pair_sign == "positive" and method != "apriori":
                eligible = [p for p in eligible if tests[p][0] > 0]
            if eligible and (method == "tpd" or (method, order) == ("pairwise", 2)):
                pvalues = [tests[p][2] for p in eligible]
                if correction:
                    pvalues = [self.cautious_pvalue(p, theta0) for p in eligible]
                    pvalues += [1] * (len(tests) - len(eligible))
                    pvalues = stats.false_discovery_control(pvalues)
                passed = np.array(pvalues) <= alpha
                eligible = list(itertools.compress(eligible, passed))
            if order == 2:
                pairs = set(eligible)
            if order >= order_range[0]:
                found.update({pattern: tests[pattern] for pattern in eligible})
        return found


@pytest.fixture(scope="session")
def tables():
    return Table


@pytest.fixture
def table():
    return Table.draw(0, n_documents=600, n_words=12)


@pytest.fixture
def tiny_tasks(monkeypatch):
    """Make small corpora cross every boundary between tasks and batches."""
    for name, size in {
        "index._TOKENS_PER_TASK": 50,
        "index._TASKS_AT_ONCE": 3,
        "mining._WORK_PER_TASK": 100,
        "mining._CELLS_PER_TASK": 128,
        "matching._WORK_PER_CALL": 200,
        "significance._VALUES_AT_ONCE": 7,
        "table._BATCH_SIZE": 5,
    }.items():
        monkeypatch.setattr(f"skprior._patterns.{name}", size)

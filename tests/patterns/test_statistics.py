"""The tests of theta: their values, and how often they err."""

import math

import numpy as np
import pytest
import statsmodels.api as sm

from skprior import TPDMiner


@pytest.mark.parametrize("theta0", [0, 0.4, 2])
@pytest.mark.filterwarnings("ignore:Perfect separation")
def test_likelihood_ratio_equals_a_poisson_fit(tables, theta0):
    table = tables.draw(5, n_documents=2000, n_words=6)
    miner = table.mine(
        order_range=(2, 5), method="apriori", test="likelihood_ratio", theta0=theta0
    )
    beyond = np.abs(miner.theta_) > theta0
    assert beyond.sum() > 3
    assert not miner.statistic_[~beyond].any()
    for i in np.flatnonzero(beyond):
        cells = table.cells(miner.patterns_[i])
        cell = np.arange(len(cells))
        terms = (cell[:, None] & cell == cell).astype(float)
        top_term = terms[:, -1] * math.copysign(theta0, miner.theta_[i])
        model = sm.GLM(cells, terms[:, :-1], sm.families.Poisson(), offset=top_term)
        deviance = model.fit(tol=1e-12).deviance
        assert miner.statistic_[i] == pytest.approx(deviance, rel=1e-6, abs=1e-7)


def test_likelihood_ratio_decides(table):
    every = table.mine(method="apriori", test="likelihood_ratio", order_range=(2, 2))
    passing = (every.pvalues_ <= 0.02) & (every.theta_ > 0)
    miner = table.mine(test="likelihood_ratio", order_range=(2, 2))
    assert 0 < passing.sum() < len(passing)
    assert set(miner.patterns_) == set(every.patterns_[passing])


def test_likelihood_ratio_of_an_extreme_table(tables):
    # The fitted smallest cell is far below the rounding error of the observed one.
    rows = (np.arange(32)[:, None] >> np.arange(5)) & 1
    odd = rows[rows.sum(axis=1) % 2 == 1]
    table = tables(np.repeat(odd, [0] + [2000] * 15, axis=0))
    settings = {"order_range": (5, 5), "method": "apriori", "theta0": 0}
    miner = table.mine(test="likelihood_ratio", **settings)
    cells = table.cells(table.words)
    grown, full = cells[table.signs(5) < 0], cells[cells > 1]
    gap = math.exp(np.log(grown + 0.5).sum() - np.log(full - 0.5).sum())
    expected = 2 * (
        0.5 * math.log(0.5 / gap)
        + full @ np.log(full / (full - 0.5))
        + grown @ np.log(grown / (grown + 0.5))
    )
    assert gap < 1e-40
    assert miner.statistic_[0] == pytest.approx(expected)


def draw_three_words(case, rng, n=20_000):
    if case == "independent":
        return rng.random((n, 3)) < [0.2, 0.3, 0.4]
    if case == "independent given the third":
        third = rng.random((n, 1)) < 0.3
        others = rng.random((n, 2)) < np.where(third, 0.8, 0.1)
        return np.hstack([others, third])
    rows = (np.arange(8)[:, None] >> np.arange(3)) & 1
    weights = np.exp(-1.5 * rows.sum(axis=1) + 4 * rows.prod(axis=1))
    return rng.choice(rows, n, p=weights / weights.sum())


@pytest.mark.parametrize("test", ["wald", "likelihood_ratio"])
@pytest.mark.parametrize(
    ("case", "orders"),
    [
        ("independent", []),
        ("independent given the third", [2, 2, 2]),
        ("three-way", [2, 2, 2, 3]),
    ],
)
def test_only_a_three_way_dependence_is_pure(test, case, orders):
    for seed in range(5):
        X = draw_three_words(case, np.random.default_rng(seed))
        assert sorted(map(len, TPDMiner(test=test).fit(X).patterns_)) == orders


@pytest.mark.parametrize("test", ["wald", "likelihood_ratio"])
@pytest.mark.parametrize("pair_sign", ["positive", "both"])
def test_independent_zipfian_words_are_rarely_accepted(test, pair_sign):
    n_words, alpha, runs_with_errors = 400, 0.02, 0
    for seed in range(10):
        rates = 0.9 / np.arange(1, n_words + 1) ** 0.8
        X = np.random.default_rng(seed).random((3000, n_words)) < rates
        miner = TPDMiner(
            theta0=0, alpha=alpha, test=test, pair_sign=pair_sign, max_patterns=None
        )
        n_pairs = sum(len(pattern) == 2 for pattern in miner.fit(X).patterns_)
        assert 0 < n_pairs <= alpha * math.comb(n_words, 2)
        runs_with_errors += bool(miner.set_params(correction="fdr").fit(X).patterns_)
    assert runs_with_errors <= 1

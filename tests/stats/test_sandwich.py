import numpy as np
import pytest
from numpy.testing import assert_allclose

from skprior._stats.corrected import CodedSample, fit_corrected
from skprior._stats.least_squares import LeastSquares
from skprior._stats.sandwich import Clusters, Sandwich


def test_blocks_of_rows_give_the_same_fit():
    random = np.random.default_rng(0)
    design, outcome = random.normal(size=(4099, 6)), random.normal(size=4099)
    expected = np.linalg.lstsq(design, outcome, rcond=None)[0]
    assert_allclose(LeastSquares(design).solve(outcome)[0], expected)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_groups", [9, 60])
def test_the_moments_equal_those_of_the_whole_quadratic_form(is_weighted, n_groups):
    random = np.random.default_rng(0)
    groups = np.append(np.arange(n_groups), random.integers(4, size=60 - n_groups))
    design = np.column_stack([np.ones(60), random.exponential(size=(60, 2))])
    weights = random.uniform(1, 5, 60) if is_weighted else np.ones(60)
    fit, clusters = LeastSquares(design, weights), Clusters(60, groups)
    residuals = fit.solve(random.normal(size=60) + np.cos(2 * groups))[1]
    found = Sandwich.of(fit, residuals, clusters)

    correlation = clusters.correlation(residuals)
    assert (correlation > 0) == (n_groups < 60)
    errors = np.eye(60) * (1 - correlation) + correlation * (groups[:, None] == groups)
    solver = np.linalg.solve(design.T * weights @ design, design.T * weights)
    for term, row in enumerate(solver):
        members = np.arange(n_groups)[:, None] == groups
        moves = members * row @ (np.eye(60) - design @ solver)
        roots = np.linalg.eigvalsh(moves @ errors @ moves.T)
        fair = max(row @ errors @ row / roots.sum(), found.factor[term])
        assert_allclose(found.unbiased_factor[term], fair)
        assert_allclose(found.degrees[term], roots.sum() ** 2 / (roots @ roots))


@pytest.mark.parametrize("drawn", ["rows", "rows by score", "rows in groups", "groups"])
def test_corrected_intervals_cover(drawn):
    random, n_rows, n_trials = np.random.default_rng(0), 600, 200
    groups = None if "groups" not in drawn else np.arange(n_rows) // 10
    clusters, side = Clusters(n_rows, groups), np.arange(n_rows) // 10 % 2
    design = np.column_stack([np.ones(n_rows), side])
    fit, n_covered, gains = LeastSquares(design), 0, []
    for _ in range(n_trials):
        habits = random.normal(size=(2, len(clusters)))[:, clusters.of_row]
        truth, error = habits + random.normal(size=(2, n_rows))
        scores = truth + 0.5 * error + side
        chances = np.full(n_rows, 0.2)
        if drawn == "rows by score":
            chances = np.where(scores > 1, 0.4, 0.1)
        draws = random.random(n_rows)[groups if drawn == "groups" else slice(None)]
        rows = np.flatnonzero(draws < chances + 0.1 * (drawn == "groups"))
        sample = CodedSample(
            rows,
            LeastSquares(design[rows], 1 / chances[rows]),
            Clusters(len(rows), None if groups is None else groups[rows]),
        )
        found, gain = fit_corrected(fit, clusters, scores, sample, truth[rows])
        n_covered += found.tests(0.8)["pvalue"] > 0.2
        gains.append(gain)
    assert_allclose(n_covered / n_trials, 0.8, atol=0.08)
    assert np.nanmedian(gains) > 1.4

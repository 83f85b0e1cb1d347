"""The correction for few or unequal groups, and the sampling error of means."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks._speeches import separate_speakers
from skprior._stats.designs import Units
from skprior._stats.variance import (
    Means,
    SamplingDesign,
    add_sampling_error,
    with_model_error,
)


def units_of(plan, n_slices=None):
    speakers, slices, sizes = np.transpose(plan)
    return Units.of(speakers, slices, sizes, n_slices or slices.max() + 1)


def correct(units, weights):
    design = SamplingDesign.restore(units.per_slice, SamplingDesign.describe(units))
    return design.correct(np.array(weights, dtype=float))


def test_each_slice_has_its_own_correction():
    factor, degrees = correct(units_of(separate_speakers(*[(2, 5)] * 6)), np.eye(6))
    assert_allclose([factor, degrees], [[2] * 6, [1] * 6])
    units = units_of(separate_speakers((3, 1), (300, 1)), n_slices=3)
    factor, degrees = correct(units, np.eye(3))
    assert_allclose(factor, [3 / 2, 300 / 299, 1], rtol=0.01)
    assert_allclose(degrees, [2, 299, 301], rtol=0.01)


def test_a_difference_of_slices_has_welchs_degrees_unless_it_is_paired():
    _, degrees = correct(units_of(separate_speakers((4, 1), (9, 1))), [[1, -1]])
    assert_allclose(degrees, (1 / 4 + 1 / 9) ** 2 / (1 / 16 / 3 + 1 / 81 / 8))
    paired = units_of([(speaker, at, 1) for speaker in range(5) for at in range(2)])
    assert_allclose(correct(paired, [[1, -1]])[1], 4)


def test_a_dominant_group_leaves_few_degrees_of_freedom():
    units = units_of([(0, 0, 100), *((speaker, 0, 1) for speaker in range(1, 30))])
    assert_allclose(correct(units, [[1]])[1], 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_error_of_a_mean_is_the_jackknife_over_groups(seed):
    rng = np.random.default_rng(seed)
    scores, groups = rng.normal(size=80), rng.integers(7, size=80)
    left_out = np.array([scores[groups != g].mean() for g in range(7)])
    expected = np.sqrt(6 / 7 * np.sum((left_out - scores.mean()) ** 2))
    assert_allclose(Means.of(scores, groups * 0, groups).each().std, expected)


def test_groups_on_both_sides_make_a_paired_test():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 10)) + 50 * rng.normal(size=10)
    means = Means.of(scores.ravel(), np.repeat([0, 1], 10), np.tile(np.arange(10), 2))
    found = means.difference(0, 1)
    assert_allclose(
        [found.std, found.degrees], [[stats.sem(scores[0] - scores[1])], [9]]
    )


@pytest.mark.parametrize("sizes", [(4, 20), (12, 3), (8, 8)])
def test_separate_groups_make_welchs_test(sizes):
    labels = np.repeat([0, 1], sizes)
    scores = np.random.default_rng(0).normal(size=len(labels)) * (1 + 2 * labels)
    found = Means.of(scores, labels, np.arange(len(labels))).difference(0, 1)
    expected = stats.ttest_ind(
        scores[labels == 0], scores[labels == 1], equal_var=False
    )
    assert_allclose(found.tests(0.95)["pvalue"], expected.pvalue)


@pytest.mark.parametrize("n_resamples", [5, 20])
@pytest.mark.parametrize(
    ("slope", "n_shared"), [(-0.7, 30), (0, 30), (1, 30), (-0.7, 15), (-0.7, 0)]
)
def test_means_cover_however_the_two_errors_are_related(slope, n_shared, n_resamples):
    """A model of 30 groups errs by ``slope`` times their mean, and by its seed."""
    rng, n, n_trials = np.random.default_rng(0), 30, 4000
    learned, scored = rng.normal(size=(2, n_trials, n))
    scored[:, :n_shared] = learned[:, :n_shared]
    # Trials stand side by side as means, each over groups of its own.
    draws = rng.multinomial(n, np.full(n, 1 / n), (n_trials, n_resamples))
    seeds = rng.normal(0, 0.1, (1 + n_resamples, n_trials))
    resampled = slope * np.einsum("trg,tg->rt", draws, learned) / n + seeds[1:]
    score = scored.mean(axis=1) + slope * learned.mean(axis=1) + seeds[0]
    labels = np.repeat(np.arange(n_trials), n)
    means = Means.of(scored.ravel(), labels, np.arange(n_trials * n))
    shared = np.flatnonzero(np.arange(n_trials * n) % n < n_shared)
    found = add_sampling_error(
        with_model_error(score, resampled, (n / (n - 1), n - 1)),
        resampled,
        means.each(),
        means.deviations[:, shared],
        draws.swapaxes(0, 1).reshape(n_resamples, -1)[:, shared],
    ).intervals(0.95)
    covered = np.mean((found["low"] < 0) & (found["high"] > 0))
    if n_resamples == 20:
        assert 0.935 < covered < 0.965
        assert np.mean(found["std"] ** 2) == pytest.approx(score.var(), rel=0.15)
    else:
        assert covered > 0.925  # So few resamples may cost width, but not coverage.

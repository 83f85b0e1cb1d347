import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import pearson3, skew

from skprior._stats.pairs import compare_pairs


def compare(vectors, weights, blocks, sides):
    nearness = np.tile(sides[:, None] == sides, (len(vectors), 1, 1)).astype(np.float32)
    weights, blocks = (np.tile(each, (len(vectors), 1)) for each in (weights, blocks))
    return compare_pairs(
        vectors.astype(np.float32), weights.astype(np.float32), blocks, nearness
    )


@pytest.mark.parametrize("blocks", [range(10), [0, 1, 2, 3, 4, 0, 1, 2, 5, 6]])
def test_it_is_least_squares_on_pairs_held_against_all_signs(blocks):
    rng, blocks, sides = np.random.default_rng(0), np.array(blocks), np.arange(10) // 5
    vectors = rng.normal(size=(10, 3)) + 1.5 * sides[:, None]
    weights = np.array([2, 2, 1, 1, 0, 1, 1, 2, 2, 1]) / 13
    i, j = np.nonzero((blocks[:, None] != blocks) & (np.outer(weights, weights) > 0))
    roots = np.sqrt(weights[i] * weights[j])[:, None]
    intercepts = (np.eye(10)[i] + np.eye(10)[j]) * roots
    both = np.c_[sides[i] == sides[j], (vectors[i] * vectors[j]).sum(axis=1)] * roots
    x, y = (both - intercepts @ np.linalg.lstsq(intercepts, both, rcond=None)[0]).T
    signs = np.array(list(itertools.product([-1, 1], repeat=blocks.max() + 1)))
    null = signs[:, blocks[i]] * signs[:, blocks[j]] @ (2 * x * y / (x @ x))
    n_blocks = 1 / np.square(np.bincount(blocks, weights)).sum()
    squared, std = null[0], null.std() * np.sqrt((n_blocks - 1) / (n_blocks - 3))
    expected = squared, std, pearson3.sf(squared / std, skew(null))
    found = compare(vectors[None], weights, blocks, sides)
    assert_allclose(np.ravel(found), expected, rtol=1e-3)


@pytest.mark.parametrize("gap", [0, 0.5])
def test_unequal_sides_and_variances_bias_neither_distance_nor_test(gap):
    sides = (np.arange(40) < 12).astype(int)
    noise = np.random.default_rng(0).normal(size=(3000, 40, 16)) * (1 + sides[:, None])
    weights = np.r_[500, 1 + np.arange(39) % 3]
    found = compare(noise + gap * sides[:, None] + 3, weights, np.arange(40), sides)
    assert found.squared.mean() == pytest.approx(16 * gap**2, abs=0.15)
    share = np.mean(found.pvalue <= 0.05)
    assert share > 0.2 if gap else 0.03 < share < 0.07


@pytest.mark.parametrize(
    ("sides", "blocks"),
    [("aaaaaa", range(6)), ("aaaaab", range(6)), ("ababab", [0, 0, 1, 1, 2, 2])],
)
def test_too_few_blocks_give_nan(sides, blocks):
    vectors = np.random.default_rng(0).normal(size=(1, 6, 4))
    weights = np.arange(1.0, 7)
    assert np.isnan(compare(vectors, weights, blocks, np.array(list(sides)))).all()

"""Drawing and shuffling groups, and what unequal ones do to a shuffle."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks._speeches import terms_of_office
from skprior._stats.designs import Units


def units_of(plan, n_slices=None):
    speakers, slices, sizes = np.transpose(plan)
    return Units.of(speakers, slices, sizes, n_slices or slices.max() + 1)


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_drawn_whole_and_within_the_slices_they_link(seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(200) % 10)
    slices = np.where(groups < 4, 0, rng.integers(1, 4, size=200))
    units = Units.of(groups, slices, np.ones(200, dtype=np.int64), 4)
    draws = pd.Series(
        np.bincount(units.documents(units.draw(rng)), minlength=200)
    ).groupby(groups)
    assert (draws.nunique() == 1).all()
    assert [draws.first()[:4].sum(), draws.first()[4:].sum()] == [4, 6]
    assert draws.first().min() == 0


def test_a_shuffle_keeps_the_pattern_of_shared_groups():
    units, rng = units_of(terms_of_office(16, 6, 3, 1)), np.random.default_rng(0)

    def terms(units):
        return sorted(sorted(units.slices[units.groups == g]) for g in range(16))

    shuffles = [
        replace(units, slices=units.slices[units.shuffle(rng)]) for _ in range(600)
    ]
    assert all(terms(each) == terms(units) for each in shuffles[:20])
    # Each unit of a full term is equally likely to take the place of any such unit.
    is_full = np.bincount(units.groups)[units.groups] == 3
    expected = np.bincount(units.slices[is_full]) / is_full.sum()
    for taken in np.array([each.slices[is_full] for each in shuffles]).T:
        assert_allclose(np.bincount(taken) / 600, expected, atol=0.07)


def test_groups_in_every_slice_are_shuffled_within_themselves():
    units = units_of([(speaker, at, 1) for speaker in range(6) for at in range(3)])
    moved = replace(units, slices=units.slices[units.shuffle(np.random.default_rng(0))])
    assert len({tuple(moved.slices[units.groups == g]) for g in range(6)}) > 2

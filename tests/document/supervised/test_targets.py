"""Labels of unusual kinds: how they are read, and that what fits can be saved."""

import datetime
import enum
import uuid
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

import skprior
from skprior._document.supervised.targets import encode_classes, read_target
from tests.estimators import two_topics

TEXTS, _ = two_topics(30)
THREE = np.arange(30) % 3


class Colour(str, enum.Enum):  # noqa: UP042
    BLUE, GREEN, RED = "b", "g", "r"


LABELS = {
    "bins": pd.cut(THREE, 3),
    "two bins": pd.cut(THREE, 2),
    "periods": pd.Series(pd.period_range("2020", periods=3, freq="Y")[THREE]),
    "durations": pd.Series(pd.to_timedelta(THREE, "D")),
    "timestamps": pd.Series(pd.date_range("2020", periods=3, tz="UTC")[THREE]),
    "times": [datetime.time(n) for n in THREE],
    "decimals": [Decimal(int(n)) for n in THREE],
    "bytes": [b"class %d" % n for n in THREE],
    "uuids": [uuid.UUID(int=int(n)) for n in THREE],
    "enums": [list(Colour)[n] for n in THREE],
    "huge": [10 ** (20 * int(n)) for n in THREE],
}


@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_whatever_fits_is_saved_and_answers_to_its_labels(y, tmp_path):
    model = skprior.GlobalPVDBOW(4, supervised=True, miner=None, max_iter=1)
    skprior.save(model.fit(TEXTS, y), tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    assert len(loaded.classes_) == len(set(y))
    assert_array_equal(loaded.transform(TEXTS), model.transform(TEXTS))
    assert list(map(str, loaded.classes_)) == list(map(str, model.classes_))
    expected = model.top_features(model.classes_[-1])["weight"]
    for label in max(y), model.get_feature_names_out()[-1]:
        assert_equal(loaded.top_features(label)["weight"], expected)


@pytest.mark.parametrize("kind", [Decimal, Fraction])
def test_exact_numbers_are_numbers(kind):
    target = read_target([kind("0.25"), kind("2"), kind("-1.5")], 3)
    assert target.classes is None
    assert target.values.tolist() == [0.25, 2, -1.5]


def test_hashes_stay_distinct_classes():
    hashes = [5, *range(2**63, 2**63 + 29)]
    for y in hashes * 4, pd.Series(hashes * 4, dtype="uint64"):
        assert read_target(y, 120).classes.tolist() == hashes


@pytest.mark.parametrize("y", [[0.5, 1e300], [-1e39, 0.5], [1e-300, 2e-300]])
def test_a_target_beyond_float32_is_refused(y):
    with pytest.raises(ValueError, match=r"y runs from.*Rescale"):
        read_target(y, 2)


@pytest.mark.parametrize("read", [read_target, encode_classes])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([f"{n}.5" for n in range(30)], "30 classes for 30 documents"),
        (pd.Series(pd.date_range("2020", periods=30)), "single document"),
        (pd.Series(pd.to_timedelta(range(30), "h")), "single document"),
    ],
)
def test_doubtful_classes_are_pointed_out(read, y, message):
    with pytest.warns(UserWarning, match=message):
        read(y, len(y))


@pytest.mark.parametrize("y", [[-1, 1], [-1, 0, 1], [-2, -1, 0, 1], ["for", "none"]])
def test_scales_and_real_classes_are_read_in_silence(y):
    with warnings.catch_warnings(action="error"):
        assert read_target(y, len(y)).classes.tolist() == y

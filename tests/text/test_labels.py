"""The label parser, which every estimator and function shares."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skprior import Corpus
from skprior._text.labels import list_groups, number_sorted, read_target


class Tensor:
    """What PyTorch offers for a tensor that may need gradients or sit on a GPU."""

    def __init__(self, values):
        self.numpy = lambda: np.array(values)
        self.detach = self.cpu = lambda: self


def read(y, **options):
    return read_target(y, None, len(y), **options)


CONTAINERS = [
    list,
    iter,
    np.array,
    pd.Series,
    pd.Categorical,
    pl.Series,
    pa.array,
    Tensor,
    lambda values: np.array(values)[:, None],
    lambda values: [[value] for value in values],
    lambda values: pd.DataFrame({"y": values}),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("values", [["b", "c", "a", "b"], [9, 10, 2, 9]])
def test_every_container_gives_the_same_classes(container, values):
    target = read_target(container(values), None, 4)
    assert target.kind == "classes"
    assert_array_equal(target.classes, np.unique(values), strict=True)
    assert target.values.tolist() == [1, 2, 0, 1]
    assert list_groups(container(values), None, 4)[1].tolist() == [0, 1, 2, 0]
    assert number_sorted("by", container(values), None, 4)[0] == sorted(set(values))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, np.ma.masked], ids=str)
@pytest.mark.parametrize("values", [["b", "a"], [7, 3], [True, False]])
def test_a_gap_is_no_label_in_y_and_an_error_in_groups(gap, values):
    y = [values[0], gap, values[1]]
    target = read(y)
    assert target.classes.tolist() == values[::-1]
    assert (target.values.tolist(), target.weights.tolist()) == ([1, -1, 0], [1, 0, 1])
    with pytest.raises(ValueError, match="groups is missing in row 1"):
        list_groups(y, None, 3)


def test_a_weight_of_zero_removes_the_label_and_its_class():
    X = pd.DataFrame({"topic": ["a", "NA", "c", None], "w": [2, 0, 1, 5]})
    target = read_target("topic", X, 4, sample_weight="w")
    assert (target.name, target.classes.tolist()) == ("topic", ["a", "c"])
    assert target.values.tolist() == [0, -1, 1, -1]
    assert target.weights.tolist() == [2, 0, 1, 0]
    with pytest.raises(ValueError, match="missing or negative in row 1"):
        read([0, 1], sample_weight=[1, -1])


def test_one_class_or_none_is_left_to_the_caller():
    assert read(["a", "a"]).classes.tolist() == ["a"]
    for y in None, [None, None]:
        target = read_target(y, None, 2)
        assert (len(target.classes), target.weights.tolist()) == (0, [0, 0])
        assert np.isnan(read_target(y, None, 2, kind="numbers").values).all()


def test_numbers_keep_their_units_and_two_names_become_0_and_1():
    assert read([1, -1], kind="numbers").values.tolist() == [1, -1]
    assert read([Decimal("0.25"), 2]).values.tolist() == [0.25, 2]
    target = read(["warm", None, "cold"], kind="numbers")
    assert target.classes.tolist() == ["cold", "warm"]
    assert_array_equal(target.values, [1, np.nan, 0])


@pytest.mark.parametrize(
    ("y", "kind", "message"),
    [
        (["1", "2", "x"], "numbers", "'x' in row 2"),
        (["9", "10"], "numbers", "'9' in row 0"),
        ([0.5, 1.0], "classes", "continuous"),
        ([0.5, np.inf], "auto", "infinite in row 1"),
        ([{"a"}, {"b"}], "auto", "MultiLabelBinarizer"),
        ([["a"], ["a", "b"]], "auto", "MultiLabelBinarizer"),
        ([[0.5, 1], [1, 0]], "auto", "several columns, and 0.5"),
        ([[np.nan, 1], [1, 0]], "auto", "only some columns of row 0"),
        (["a", 1], "auto", "cannot be sorted"),
        (["a", "b", ""], "auto", "''.*None or NaN.*To keep it"),
        (["a", "b", "NA "], "auto", "'NA '"),
        (["Sun", "SUN", "Sun ", "Post"], "auto", "'Sun', 'SUN', 'Sun ', which"),
        ([1, 2, 5, -1], "numbers", "holds -1.*To keep it"),
        ([0, 1, 2, 3, -1], "auto", "holds -1"),
        ([0, 1, 2, -1, -1], "auto", "holds -1"),
        ([-2.5, 0.3, 3, -99], "auto", "holds -99"),
        ([1, 5, -8, -9], "auto", "holds -9"),
        ([0, 1, 2, 2, -1] * 10, "classes", "holds -1"),
        ([0.1, 0.5, 1, -1], "numbers", "holds -1"),
        ([1, 2, 7, 98, 99], "numbers", "holds 99"),
        ([0, 35, 100, 999], "numbers", "holds 999"),
        (["a", "b", "?"], "auto", r"holds '\?'"),
    ],
)
def test_doubtful_labels_are_refused(y, kind, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(y, kind=kind)


@pytest.mark.parametrize(
    "y",
    [
        [-1, 1],
        [-1, -1, 0, 1],
        [-1, 0, 1, 2],
        [-2, -1, 5],
        list(range(-9, 10)),
        [-1, 0.5, 1],
        [0, 99],
        [3, 40, 99],
        [97, 98, 99],
    ],
)
def test_a_scale_holds_no_mark(y):
    assert read(y, kind="numbers").values.tolist() == y


def test_whole_numbers_are_classes_until_most_are_rare():
    ids = np.arange(770) % 77
    assert len(read(ids).classes) == len(read([*ids, np.nan]).classes) == 77
    assert read(ids.astype(float)).kind == "numbers"
    for y in np.arange(30), np.r_[np.zeros(5000, int), np.arange(200)]:
        with pytest.warns(UserWarning, match="read as numbers"):
            assert_array_equal(read(y).values, y)
    hashes = [5, *range(2**63, 2**63 + 29)]
    assert read(hashes * 4).classes.tolist() == hashes


def test_a_matrix_holds_several_labels_a_row():
    matrix = np.array([[1, 0], [1, 1], [0, 0]])
    for y in matrix, matrix.tolist(), sparse.csr_array(matrix), matrix == 1:
        target = read_target(y, None, 3, sample_weight=[1, 0, 1])
        assert (target.kind, target.classes.tolist()) == ("multilabel", [0, 1])
        assert_array_equal(target.values, [[1, 0], [np.nan, np.nan], [0, 0]])
    frame = pd.DataFrame(matrix, columns=["tax", "jobs"])
    for y in frame, pl.from_pandas(frame), ["tax", "jobs"]:
        target = read_target(y, frame, 3)
        assert target.classes.tolist() == ["tax", "jobs"]
        assert_array_equal(target.values, matrix)


def test_an_index_in_another_order_is_refused():
    X = pd.Series(["a day", "a night", "a week"])
    turned = pd.Series([0, 1, 1])[::-1]
    for call in [
        lambda: read_target(turned, X, 3),
        lambda: read_target(pd.DataFrame({"a": turned, "b": turned}), X.to_frame(), 3),
        lambda: read_target([0, 1, 1], X, 3, sample_weight=turned),
        lambda: list_groups(turned, X, 3),
        lambda: Corpus.from_texts(X, times=turned),
        lambda: Corpus.from_texts(X, categories=turned),
    ]:
        with pytest.raises(ValueError, match=r"index of .* another order"):
            call()
    assert read_target(turned, X[::-1], 3).values.tolist() == [1, 1, 0]

"""Read ``groups``, ``by`` and categories, which give every document a label."""

import datetime
from collections.abc import Container, Hashable
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import ordered_categories
from skprior._text.labels.columns import column_names, find_column
from skprior._text.labels.factors import Factor, as_column, check_levels, read_factor
from skprior._text.quoting import name_words, quote
from skprior._text.times import parse_times


def number_groups(groups: Any, X: Any, n_documents: int) -> NDArray[np.int64]:
    """Number the groups by first appearance; by default each document is one."""
    return list_groups(groups, X, n_documents)[1]


def list_groups(
    groups: Any, X: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    """Give the groups' labels, if there are any, and ``number_groups``."""
    if groups is None:
        return [], np.arange(n_documents, dtype=np.int64)
    factor = _read_complete("groups", groups, X, n_documents)
    factor = factor.take(np.argsort(np.unique(factor.codes, return_index=True)[1]))
    return _listed(factor), factor.codes


def number_sorted(
    name: str, labels: Any, X: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    """Give the distinct labels in sorted order, and each document's place in it."""
    if len(columns := column_names(labels, X)) > 1:
        each = [number_sorted(name, column, X, n_documents) for column in columns]
        values, places = zip(*each, strict=True)
        cells, codes = np.unique(np.transpose(places), axis=0, return_inverse=True)
        rows = [tuple(map(list.__getitem__, values, cell)) for cell in cells]
        return rows, codes.astype(np.int64).ravel()
    labels = find_column(name, labels, X)
    factor = _read_complete(name, labels, None, n_documents)
    if (categories := ordered_categories(labels)) is None:
        factor = factor.sort(name)
    else:
        factor = factor.take(np.argsort(list(map(categories.index, _listed(factor)))))
    return _listed(factor), factor.codes


def read_categories(values: Any, *, check: bool = True) -> Factor:
    """Read categories as sorted strings, integers or booleans, as a corpus stores them.

    Labels that were read before need no ``check`` for marks and misspellings.
    """
    factor = _read_complete("categories", values, None, None, check=check)
    if factor.levels.dtype.kind not in "bU":
        levels = as_column(list(map(_as_category, _listed(factor))))
        levels = levels.astype(np.int64) if levels.dtype.kind == "i" else levels
        factor = Factor(levels, factor.codes)
    return factor.sort("categories")


def _as_category(level: Any) -> int | str:
    if isinstance(level, np.datetime64):
        level = level.astype("M8[us]").item()
    is_of_pandas = type(level).__name__ in ("Interval", "Period")
    if is_of_pandas or isinstance(level, str | datetime.date):
        return str(level).removesuffix(" 00:00:00")
    # pandas holds integers as floats in a column that once had a gap.
    if isinstance(level, int | float) and abs(level) < 2**63 and level == int(level):
        return int(level)
    raise ValueError(
        f"categories holds {quote(level)}, which is not a string, a whole number, a "
        "boolean, a date or a bin. Convert the categories to strings."
    )


def find_label(name: str, label: Any, labels: list[Any]) -> int:
    """Give the place of a label; a time may be written in any of the usual ways."""
    label = tuple(label) if isinstance(label, list) else label
    if isinstance(label, Hashable) and label in set(labels):
        return labels.index(label)
    found = [place for place, each in enumerate(labels) if _stands_for(label, each)]
    if len(found) != 1:
        listed = [x if isinstance(x, tuple | Number) else str(x) for x in labels]
        raise ValueError(
            f"{name}={quote(label)} is not among the values of by: "
            f"{name_words(as_column(listed).tolist())}."
        )
    return found[0]


def _stands_for(given: Any, label: Any) -> bool:
    if isinstance(given, tuple) and isinstance(label, tuple):
        return len(given) == len(label) and all(map(_stands_for, given, label))
    if isinstance(given, str) and given == str(label):
        return True
    try:
        first, second = parse_times([given, label]).values
    except ValueError:
        return isinstance(given, Hashable) and given in {label}
    return bool(first == second)


def label_columns(
    by: Any, X: Any, labels: list[Any], besides: Container[str]
) -> dict[str, NDArray[Any]]:
    """Split the labels that several columns gave into those columns again."""
    names = column_names(by, X)
    return {
        name: as_column([label[place] for label in labels])
        for place, name in enumerate(names)
        if len(names) > 1 and name not in besides
    }


def _read_complete(
    name: str, labels: Any, X: Any, n_documents: int | None, *, check: bool = True
) -> Factor:
    factor = read_factor(name, labels, X, n_documents)
    if (is_missing := factor.codes < 0).any():
        raise ValueError(
            f"{name} is missing in row {is_missing.argmax()}. Give each row a label, "
            "such as a name or a number."
        )
    if check:
        check_levels(name, factor)
    return factor


def _listed(factor: Factor) -> list[Any]:
    levels = factor.levels  # tolist would turn nanoseconds into integers.
    return list(levels) if levels.dtype.kind in "mM" else levels.tolist()

"""Read arguments that give each document a label, such as ``groups`` and ``by``."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import as_table, list_column, ordered_categories
from skprior._text.quoting import name_words, quote


def number_groups(groups: Any, X: Any, n_documents: int) -> NDArray[np.int64]:
    """Number the groups by first appearance; by default each document is one."""
    if groups is None:
        return np.arange(n_documents, dtype=np.int64)
    return _number("groups", find_labels("groups", groups, X), n_documents)[1]


def number_sorted(
    name: str, labels: Any, X: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    """Give the distinct labels in sorted order, and each document's place in it."""
    labels = find_labels(name, labels, X)
    distinct, codes = _number(name, labels, n_documents)
    keys = distinct
    if (categories := ordered_categories(labels)) is not None:
        keys = [categories.index(label) for label in distinct]
    try:
        order = sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError as error:
        raise TypeError(
            f"The values of {name} cannot be sorted ({error}). Make them all strings "
            "or all numbers."
        ) from None
    return [distinct[i] for i in order], np.argsort(order).astype(np.int64)[codes]


def find_label(name: str, label: Any, labels: list[Any]) -> int:
    if not isinstance(label, Hashable) or label not in labels:
        raise ValueError(
            f"{name}={quote(label)} is not among the values of by: "
            f"{name_words(as_column(labels).tolist())}."
        )
    return labels.index(label)


def as_column(labels: list[Any]) -> NDArray[Any]:
    """Make a table's column, in which a tuple stays one value."""
    if all(np.isscalar(label) for label in labels):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def find_labels(name: str, labels: Any, X: Any) -> Any:
    if isinstance(labels, str) and (table := as_table(X)) is not None:
        return table.column(name, labels)
    return labels


def _number(
    name: str, labels: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    numbers: dict[Any, int] = {}
    codes = []
    for row, label in enumerate(list_column(labels, name, "label")):
        try:
            code = numbers.setdefault(label, len(numbers))
            is_valid = label is not None and bool(label == label)
        except TypeError:  # unhashable, or pandas' NA
            is_valid = False
        if not is_valid:
            raise ValueError(
                f"{name} has {quote(label)} in row {row}. Give each document a label, "
                "such as a name or a number."
            )
        codes.append(code)
    if len(codes) != n_documents:
        raise ValueError(
            f"{name} has {len(codes)} entries for {n_documents} documents."
        )
    return list(numbers), np.array(codes, dtype=np.int64)

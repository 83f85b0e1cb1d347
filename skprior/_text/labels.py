"""Read arguments that give each document a label, such as ``groups`` and ``by``."""

from collections.abc import Container, Hashable
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.categories import warn_of_missing_marks
from skprior._text.frames import Table, as_table, list_column, ordered_categories
from skprior._text.quoting import name_words, quote
from skprior._text.times import parse_times


def mark_labels(X: Any, *arguments: Any) -> Any:
    """Give ``X`` to be read, so that a column of labels is not taken for its text."""
    if isinstance(X, np.ndarray) or (table := as_table(X)) is None:
        return X
    names = list(table.labels)
    for labels in arguments:
        names += [labels] if isinstance(labels, str) else _column_names(labels, table)
    return replace(table, labels=tuple(names))


def find_stray_text(values: list[Any]) -> int | None:
    """Give the row of the first string that spells no number, or else of the first.

    One stray mark makes a reader take a whole column of numbers for text.
    """
    rows = [row for row, value in enumerate(values) if isinstance(value, str)]
    for row in rows:
        try:
            float(values[row])
        except ValueError:
            return row
    return rows[0] if rows else None


def number_groups(groups: Any, X: Any, n_documents: int) -> NDArray[np.int64]:
    """Number the groups by first appearance; by default each document is one."""
    return list_groups(groups, X, n_documents)[1]


def list_groups(
    groups: Any, X: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    """Give the groups' labels, if there are any, and ``number_groups``."""
    if groups is None:
        return [], np.arange(n_documents, dtype=np.int64)
    return _number("groups", find_labels("groups", groups, X), n_documents)


def number_sorted(
    name: str, labels: Any, X: Any, n_documents: int
) -> tuple[list[Any], NDArray[np.int64]]:
    """Give the distinct labels in sorted order, and each document's place in it."""
    if columns := _column_names(labels, as_table(X)):
        each = [number_sorted(name, column, X, n_documents) for column in columns]
        values, places = zip(*each, strict=True)
        cells, codes = np.unique(np.transpose(places), axis=0, return_inverse=True)
        rows = [tuple(map(list.__getitem__, values, cell)) for cell in cells]
        return rows if len(columns) > 1 else values[0], codes.astype(np.int64).ravel()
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
    names = _column_names(by, as_table(X))
    return {
        name: as_column([label[place] for label in labels])
        for place, name in enumerate(names)
        if len(names) > 1 and name not in besides
    }


def as_column(labels: list[Any]) -> NDArray[Any]:
    """Make a table's column, in which a tuple stays one value."""
    if all(np.isscalar(label) for label in labels):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def find_labels(name: str, labels: Any, X: Any) -> Any:
    """Give the values of the column or columns of ``X`` that ``labels`` names."""
    if (table := as_table(X)) is None:
        return labels
    if columns := _column_names(labels, table):
        n_rows = len(table.column(name, columns[0]))
        distinct, codes = number_sorted(name, columns, table, n_rows)
        return [distinct[code] for code in codes]
    return table.column(name, labels) if isinstance(labels, str) else labels


def _column_names(labels: Any, table: Table | None) -> list[str]:
    """Tell a list of columns' names from one that has a label for each row."""
    if table is None or not isinstance(labels, list | tuple):
        return []
    if len(labels) > len(table.names) or not all(isinstance(x, str) for x in labels):
        return []
    known = [label for label in labels if label in table.names]
    return list(labels) if known and len(table.get(known[0])) != len(labels) else []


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
    warn_of_missing_marks(numbers, name, "If so, drop those rows.")
    return list(numbers), np.array(codes, dtype=np.int64)

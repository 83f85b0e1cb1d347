"""Find the column that an argument holds or names, and match its rows to ``X``."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import name_words, quote


def find_column(name: str, values: Any, X: Any) -> Any:
    """Give the argument ``name`` as a series, an array, a list or an iterator.

    It may name a column of ``X``, or be a tensor, a column vector or a frame of one
    column. The names of several columns give a tuple for each row.
    """
    if isinstance(values, str):
        if (table := as_table(X)) is None:
            raise ValueError(
                f"{name}={quote(values)} names a column, but there is no data frame. "
                "Pass one, or a value for each row."
            )
        values = table.column(name, values)
    elif names := column_names(values, X):
        columns = [find_column(name, column, X) for column in names]
        if len(names) == 1:
            return columns[0]
        if name == "groups":
            raise ValueError(
                f"groups names several columns, {name_words(names)}, but clustering is "
                "one-way. Name the one whose units are independent, usually that with "
                "fewer values. If each combination is a unit, join them in one column."
            )
        return list(zip(*map(plain_values, columns), strict=True))
    if (table := as_table(values)) is not None and len(table.names) == 1:
        values = table.get(table.names[0])
    _check_index(name, values, X)
    if hasattr(values, "detach"):  # a tensor, on any device
        values = values.detach().cpu().numpy()
    elif hasattr(values, "__array__") and not hasattr(values, "__iter__"):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = np.ravel(values)
    return values


def column_names(values: Any, X: Any) -> list[str]:
    """Tell a list of columns' names from one that has a label for each row."""
    if not isinstance(values, list | tuple) or (table := as_table(X)) is None:
        return []
    if len(values) > len(table.names) or not all(isinstance(x, str) for x in values):
        return []
    known = [value for value in values if value in table.names]
    return list(values) if known and len(table.get(known[0])) != len(values) else []


def mark_labels(X: Any, *arguments: Any) -> Any:
    """Give ``X`` to be read, so that a column of labels is not taken for its text."""
    if isinstance(X, np.ndarray) or (table := as_table(X)) is None:
        return X
    names = list(table.labels)
    for labels in arguments:
        names += [labels] if isinstance(labels, str) else column_names(labels, table)
    return replace(table, labels=tuple(names))


def _check_index(name: str, values: Any, X: Any) -> None:
    """Refuse to guess where pandas would match rows by index, and we by position."""
    if (index := _index(values)) is None or (wanted := _index(X)) is None:
        return
    if not index.equals(wanted) and set(index) == set(wanted):
        raise ValueError(
            f"The index of {name} has the data's rows in another order. To match them "
            f"by index, pass {name}.loc[data.index]; to match them by position, pass "
            f"{name}.to_numpy()."
        )


def _index(values: Any) -> Any:
    """Give the pandas index of a series or of a table's first series, or None."""
    table = as_table(values)
    for column in [values] if table is None else map(table.get, table.names):
        if nw.dependencies.is_pandas_like_series(column):
            return column.index
    return None

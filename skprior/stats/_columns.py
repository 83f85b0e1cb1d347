"""The data of ``regress`` and ``validate``, and its rows in messages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._text.frames import Frame, as_table
from skprior._text.quoting import name_words


def read_data(data: Any) -> tuple[Frame, int]:
    """View a data frame or a dict of arrays as a table, and count its rows."""
    is_dict = isinstance(data, Mapping)
    table = Frame(list(data), data.__getitem__) if is_dict else as_table(data)
    if table is None:
        raise TypeError(
            f"data must be a data frame or a dict of arrays; got {type(data).__name__}."
        )
    first: Any = next(filter(np.iterable, map(table.get, table.names)), ())
    if not len(first):
        raise ValueError("data has no rows.")
    return table, len(first)


def check_complete(name: str, is_missing: NDArray[np.bool_]) -> None:
    if is_missing.any():
        raise ValueError(
            f"{name} is missing in {name_rows(is_missing)}. No row is dropped for "
            "you: fill in the values, or drop those rows first."
        )


def name_rows(marks: NDArray[np.bool_]) -> str:
    rows = np.flatnonzero(marks)
    if len(rows) == 1:
        return f"row {rows[0]}"
    return f"{len(rows):,} rows ({name_words(rows.tolist(), 5)})"

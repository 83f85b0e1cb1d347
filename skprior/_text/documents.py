"""Find the documents, and their times, in the containers that users pass."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

_EXPECTED = "a list, array, Series or iterator of strings or of token lists"


def is_frame(X: object) -> bool:
    """Tell a pandas or polars DataFrame without importing either."""
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def find_documents(X: Any, text_column: Any = None) -> Iterable[Any]:
    if is_frame(X):
        X = _text_column(X, text_column)
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 1:
        X = X[:, 0]
    return _rows(X)


def find_timed_documents(
    X: Any, text_column: Any, time_column: Any
) -> tuple[Iterable[Any], Any]:
    """Give documents and times; the times are whole once the documents are read."""
    if is_frame(X):
        times = _column(X, "time_column", time_column)
        return _rows(_text_column(X, text_column, besides=[time_column])), times
    times = []

    def documents() -> Iterator[Any]:
        for row, pair in enumerate(_rows(X)):
            if (
                not isinstance(pair, tuple | list | np.ndarray | np.record)
                or len(pair) != 2
            ):
                raise ValueError(
                    f"Row {row} has no time. Pass (document, time) pairs, or a "
                    f"DataFrame with a text column and a {time_column!r} column."
                )
            times.append(pair[1])
            yield pair[0]

    return documents(), times


def _rows(X: Any) -> Iterable[Any]:
    if isinstance(X, str | bytes | bytearray | os.PathLike):
        raise ValueError(
            f"X is one {type(X).__name__} object, where {_EXPECTED} is needed. Wrap "
            "a single string in a list; read files with Corpus.from_files."
        )
    if (
        isinstance(X, Set | Mapping)
        or sparse.issparse(X)
        or getattr(X, "ndim", 1) == 0
        or not (isinstance(X, Iterable) or hasattr(X, "__getitem__"))
    ):
        raise TypeError(f"X must be {_EXPECTED}; got {type(X).__name__}.")
    if hasattr(X, "to_pylist"):  # pyarrow, whose rows are not Python strings
        return X.to_pylist()
    # Iterating a polars Series of lists would build a Series for every row.
    return X.to_list() if hasattr(X, "to_list") else X


def _column(frame: Any, parameter: str, name: Any) -> Any:
    columns = list(frame.columns)
    if columns.count(name) != 1:
        raise ValueError(
            f"{parameter}={name!r} must name one column of the DataFrame, whose "
            f"columns are {columns}."
        )
    return frame[name]


def _text_column(frame: Any, name: Any, besides: Iterable[Any] = ()) -> Any:
    if name is None:
        columns = list(frame.columns)
        candidates = [column for column in columns if column not in besides]
        if len(candidates) > 1:
            candidates = [c for c in candidates if _holds_text(frame[c])]
        if len(candidates) != 1:
            raise ValueError(
                f"Found {len(candidates)} columns of text among {columns}. Name the "
                "one to read with text_column."
            )
        name = candidates[0]
    return _column(frame, "text_column", name)


def _holds_text(column: Any) -> bool:
    for value in column:
        if isinstance(value, str):
            return True
        if isinstance(value, Iterable):
            for token in value:
                return isinstance(token, str)
        elif isinstance(value, int | float) and value == value:
            return False
    return False

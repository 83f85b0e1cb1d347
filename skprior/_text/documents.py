"""Find the documents, and their times or categories, in what users pass as ``X``."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

from skprior._text.frames import Frame, as_table, plain_values
from skprior._text.quoting import name_words, quote

_EXPECTED = "a list, array, Series or iterator of strings or of token lists"
_ROWS_TO_LOOK_AT = 1000


def find_documents(X: Any, text_column: Any = None) -> Iterable[Any]:
    if _is_grid(X) and (text_column is not None or not _holds_tokens(X)):
        return _rows(_text_column(X, text_column))
    table = as_table(X)
    return _rows(X if table is None else _text_column(table, text_column))


def find_labelled_documents(
    X: Any, text_column: Any, column: Any, what: str
) -> tuple[Iterable[Any], Any]:
    """Give the documents, and the "time" or "category" (``what``) of each.

    The second is whole once the documents have been read.
    """
    table = as_table(X)
    if _is_grid(X) and isinstance(column, numbers.Integral):
        labels = _grid_table(X).column(f"{what}_column", column)
        return _rows(_text_column(X, text_column, besides=[column])), labels
    # Records of two fields are pairs, whatever the fields are called.
    if table is not None and (column in table.names or not isinstance(X, np.ndarray)):
        labels = table.column(f"{what}_column", column)
        return _rows(_text_column(table, text_column, besides=[column])), labels
    if _is_grid(X):
        if X.shape[1] > 2:
            raise ValueError(
                f"X is an array of {X.shape[1]} columns without names. Give "
                f"{what}_column as a position, from 0, or pass the DataFrame."
            )
        if X.shape[1] == 2 and _holds_prose(X[:, 1]) and not _holds_prose(X[:, 0]):
            raise ValueError(
                f"The second column of X looks like the text, where (document, "
                f"{what}) pairs are expected. Swap the columns, or give text_column "
                f"and {what}_column as positions."
            )
    labels = []

    def documents() -> Iterator[Any]:
        for row, pair in enumerate(_rows(X)):
            if not _is_pair(pair):
                raise ValueError(
                    f"Row {row} has no {what}. Pass (document, {what}) pairs, or a "
                    f"DataFrame with a text column and a {quote(column)} column."
                )
            labels.append(pair[1])
            yield pair[0]

    return documents(), labels


def _is_pair(row: Any) -> bool:
    if isinstance(row, np.ndarray | np.void):
        row = row.tolist()
    return isinstance(row, tuple | list) and len(row) == 2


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
    return plain_values(X)


def _text_column(table: Any, name: Any, besides: Iterable[Any] = ()) -> Any:
    remedy = "Name the one to read with text_column."
    if _is_grid(table):
        table = _grid_table(table)
        name = name if isinstance(name, numbers.Integral) else None
        remedy = (
            "Give text_column as a position, from 0, or pass the DataFrame. If each "
            "row is a list of tokens, pass X.tolist()."
        )
    if name is None:
        candidates = [column for column in table.names if column not in besides]
        if len(candidates) > 1:
            candidates = [c for c in candidates if _holds_text(table.get(c))]
            candidates = [c for c in candidates if c not in table.labels] or candidates
        if len(candidates) != 1:
            raise ValueError(
                f"Found {len(candidates)} columns of text among "
                f"[{name_words(table.names)}]. {remedy}"
            )
        name = candidates[0]
    return table.column("text_column", name)


def _holds_text(column: Any) -> bool:
    """Judge a column by its first value that is neither missing nor an empty list."""
    for start in range(0, len(column), _ROWS_TO_LOOK_AT):
        for value in plain_values(column[start : start + _ROWS_TO_LOOK_AT]):
            if isinstance(value, str):
                return True
            if isinstance(value, Iterable):
                for token in value:
                    return isinstance(token, str)
            elif isinstance(value, numbers.Number) and value == value:
                return False
    return False


# A two-dimensional array is token lists of one length, or a frame that has lost its
# column names on its way through scikit-learn.


def _is_grid(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.ndim == 2


def _grid_table(X: Any) -> Frame:
    return Frame(list(range(X.shape[1])), lambda position: X[:, position])


def _holds_tokens(X: Any) -> bool:
    if X.shape[1] == 1:
        return False
    if X.dtype.kind not in "OUT" or not X.size:
        return True  # No column is text, and reading the rows will say so.
    return all(map(_holds_text, X.T)) and not any(map(_holds_prose, X.T))


def _holds_prose(column: Any) -> bool:
    cells = column[:_ROWS_TO_LOOK_AT]
    is_prose = (
        len(cell.split(maxsplit=1)) > 1
        if isinstance(cell, str)
        else isinstance(cell, list | tuple | np.ndarray)
        for cell in cells
    )
    return 2 * sum(is_prose) > len(cells)

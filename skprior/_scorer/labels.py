"""Read ``y``: a number for each coded document, and a gap for each other one."""

import numbers
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from skprior._scorer.blocks import Vector
from skprior._text.frames import as_table, list_column
from skprior._text.labels import find_column
from skprior._text.labels.factors import spells_number
from skprior._text.quoting import quote

_LARGEST_LABEL = 1e100


def read_labels(y: Any, X: Any, n_documents: int) -> Vector:
    """Give the labels as floats, with NaN where a document is not coded."""
    if y is None:
        return np.full(n_documents, np.nan)
    y = find_column("y", y, X)
    if (table := as_table(y)) is not None and len(table.names) == 1:
        y = table.get(table.names[0])
    if not isinstance(y, Iterable) and hasattr(y, "__array__"):
        y = np.asarray(y)
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = y[:, 0]
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf":
        labels = y.astype(np.float64)
    else:
        listed = list_column(y, "y", "label")
        if rows := [row for row, v in enumerate(listed) if isinstance(v, str)]:
            row = min(rows, key=lambda row: spells_number(listed[row]))
            raise ValueError(
                f"y has the text {quote(listed[row])} in row {row}, and must hold "
                "numbers or booleans, with NaN or None for a document that is not "
                "coded. Correct any stray mark and use pandas.to_numeric, or map "
                "words to the concept, as in y.map({'against': -1, 'for': 1})."
            )
        labels = np.array([_read_one(v, row) for row, v in enumerate(listed)], float)
    if len(labels) != n_documents:
        raise ValueError(
            f"y has {len(labels):,} entries for {n_documents:,} documents. Give NaN or "
            "None for each document that is not coded."
        )
    if (is_huge := np.abs(labels) > _LARGEST_LABEL).any():
        raise ValueError(
            f"y has {labels[is_huge][0]} in row {is_huge.argmax()}. Give finite labels "
            "of an ordinary size, and NaN for a document that is not coded."
        )
    return labels


def check_aligned(X: Any, **columns: Any) -> None:
    """Refuse a pandas column that has the rows of ``X`` in another order."""
    index: Any = getattr(X, "index", None)
    for name, values in columns.items():
        other: Any = getattr(values, "index", None)
        if (
            hasattr(index, "equals")
            and hasattr(other, "equals")
            and not index.equals(other)
            and set(index) == set(other)
        ):
            raise ValueError(
                f"{name} has the index of X in another order, and rows are matched by "
                f"position. Pass {name}.loc[X.index] or, if the order is right, "
                f"{name}.to_numpy()."
            )


def find_levels(labels: Vector) -> Vector:
    """Give the two values of labels that have only two, and otherwise nothing."""
    distinct = np.unique(labels[~np.isnan(labels)])
    if len(distinct) == 1:
        raise ValueError(
            f"All coded documents have the label {distinct[0]:g}, so y cannot say what "
            "is higher or lower. Code documents of another value too, or leave y out."
        )
    if len(distinct) > 2 and np.ptp(distinct) < 1 / _LARGEST_LABEL:
        raise ValueError(f"The labels differ by only {np.ptp(distinct):g}. Rescale y.")
    return distinct if len(distinct) == 2 else np.empty(0)


def as_shares(labels: Vector, levels: Vector) -> Vector:
    """Put the two ``levels``, if there are any, at 0 and 1."""
    return (labels - levels[0]) / np.ptp(levels) if len(levels) else labels


def _read_one(value: Any, row: int) -> float:
    if isinstance(value, numbers.Real | np.bool_ | Decimal):
        return float(value)
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return np.nan
    raise TypeError(
        f"y has {quote(value)} in row {row}, and must hold one number or boolean for "
        "each document. If there are several coders, pass their mean."
    )

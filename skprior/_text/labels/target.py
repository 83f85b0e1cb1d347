"""Read ``y`` and ``sample_weight``."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.multiclass import type_of_target

from skprior._runtime.validation import warn
from skprior._text.frames import Frame, as_table
from skprior._text.labels.columns import column_names, find_column
from skprior._text.labels.factors import (
    Factor,
    as_column,
    check_levels,
    read_factor,
    read_numbers,
    spells_number,
)
from skprior._text.quoting import quote

# Up to this many distinct whole numbers are always classes.
_FEW_CLASSES = 20
_MOST_SINGLETONS = 100


@dataclass(frozen=True)
class Target:
    """The labels of the documents. A row without one has a weight of 0.

    ``values`` holds, by ``kind``: int64 positions in ``classes``, with -1 for no label;
    floats, with NaN; or a 0/1 matrix with a column for each class, and rows of NaN.
    Numbers have ``classes`` only where 0 and 1 stand for two names.
    """

    kind: Literal["classes", "numbers", "multilabel"]
    classes: NDArray[Any] | None
    values: NDArray[Any]
    weights: NDArray[np.float64]
    name: str | None


def read_target(
    y: Any,
    X: Any,
    n_documents: int,
    *,
    kind: Literal["auto", "classes", "numbers"] = "auto",
    sample_weight: Any = None,
) -> Target:
    """Read ``y``, which may be None. ``kind="classes"`` also takes a 0/1 matrix."""
    weights = _read_weights(sample_weight, X, n_documents)
    if y is None:
        y = np.full(n_documents, np.nan)
    if kind != "numbers" and (table := _as_matrix(y, X)) is not None:
        return _read_multilabel(table, X, weights)
    column = find_column("y", y, X)
    name = y if isinstance(y, str) else getattr(column, "name", None)
    name = name if isinstance(name, str) and name else None

    given = read_factor("y", column, None, n_documents)
    factor = _without_unweighted(given, weights)
    check_levels("y", factor, may_lack=True)
    weights[factor.codes < 0] = 0

    if kind == "numbers":
        levels = factor.levels
        if not 0 < len(levels) <= 2 or any(map(spells_number, levels)):
            return Target("numbers", None, factor.as_floats("y"), weights, name)
        factor = factor.sort("y")
        values = np.where(factor.codes < 0, np.nan, factor.codes)
        return Target("numbers", factor.levels, values, weights, name)
    if _is_numeric(factor, kind, has_gaps=bool((given.codes < 0).any())):
        return Target("numbers", None, factor.as_floats("y"), weights, name)
    factor = factor.sort("y")
    return Target("classes", factor.levels, factor.codes, weights, name)


def _without_unweighted(factor: Factor, weights: NDArray[np.float64]) -> Factor:
    return Factor(factor.levels, np.where(weights > 0, factor.codes, -1)).compact()


def _is_numeric(factor: Factor, kind: str, *, has_gaps: bool) -> bool:
    """Follow ``type_of_target``, unless whole numbers are too many to be classes."""
    levels, counts = factor.levels, factor.counts()
    if levels.dtype.kind == "f" and len(levels):
        factor.as_floats("y")  # Names the row of an infinity.
        if abs(levels).max() >= 2**63 or type_of_target(levels) == "continuous":
            if kind == "classes":
                raise ValueError(
                    "y holds continuous values, where classes are needed. Put them in "
                    "bins, or use a regressor."
                )
            return True
    if len(levels) <= _FEW_CLASSES:
        return False
    # NaN turns integers into floats, so only without it do floats say "numbers".
    if kind == "auto" and levels.dtype.kind == "f" and not has_gaps:
        return True
    if 2 * len(levels) <= counts.sum() and (counts == 1).sum() < _MOST_SINGLETONS:
        return False
    is_numeric = kind == "auto" and levels.dtype.kind in "iuf"
    warn(
        f"y holds {len(levels):,} different values for {counts.sum():,} documents, "
        + (
            "so it is read as numbers. If they are classes, pass them as strings."
            if is_numeric
            else "so many classes have a single document. If they are amounts, dates "
            "or durations, convert them to floats or put them in bins."
        )
    )
    return is_numeric


def _as_matrix(y: Any, X: Any) -> Frame | None:
    """View ``y`` as a table, if it has several columns."""
    if names := column_names(y, X):
        table: Frame | None = Frame(names, lambda name: find_column("y", name, X))
    elif (table := as_table(y)) is None:
        y = y.toarray() if sparse.issparse(y) else find_column("y", y, X)
        if isinstance(y, list | tuple) and len(y) and np.ndim(y[0]) == 1:
            y = np.array(y, dtype=object)
        if isinstance(y, np.ndarray) and y.ndim == 2:
            table = Frame(list(range(y.shape[1])), lambda column: y[:, column])
    return table if table is not None and len(table.names) > 1 else None


def _read_multilabel(table: Frame, X: Any, weights: NDArray[np.float64]) -> Target:
    remedy = (
        "For several labels a row, pass a 0/1 matrix, as MultiLabelBinarizer makes. "
        "For several targets, fit a model to each."
    )
    values = np.empty((len(weights), len(table.names)))
    for place, name in enumerate(table.names):
        factor = read_factor("y", table.column("y", name), X, len(weights))
        factor = _without_unweighted(factor, weights)
        if odd := [level for level in factor.levels.tolist() if level not in (0, 1)]:
            raise ValueError(
                f"y has several columns, and {quote(odd[0])} in one of them. {remedy}"
            )
        values[:, place] = factor.as_floats("y")
    is_missing = np.isnan(values)
    if (is_partial := is_missing.any(axis=1) & ~is_missing.all(axis=1)).any():
        raise ValueError(
            f"y is missing in only some columns of row {is_partial.argmax()}. Put 0 "
            "where a label does not apply, or NaN in the whole of an unlabelled row."
        )
    weights[is_missing.all(axis=1)] = 0
    return Target("multilabel", as_column(table.names), values, weights, None)


def _read_weights(sample_weight: Any, X: Any, n_documents: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_documents)
    if isinstance(sample_weight, int | float | np.number):
        sample_weight = np.full(n_documents, sample_weight)
    weights = read_numbers("sample_weight", sample_weight, X, n_documents)
    if (is_wrong := ~(weights >= 0)).any():
        raise ValueError(
            f"sample_weight is missing or negative in row {is_wrong.argmax()}. Give "
            "each row a weight, and 0 to leave its label out."
        )
    return weights

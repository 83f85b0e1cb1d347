"""Read ``y`` as classes or as numbers."""

import datetime
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._text.frames import as_table, list_column
from skprior._text.labels import Factor, check_levels
from skprior._text.quoting import quote

# Up to this many distinct whole numbers are always classes.
_FEW_VALUES = 20
# The size and the spread of a target that float32 weights can carry.
_LARGEST, _NARROWEST = 1e30, 1e-30
_AS_UNLABELED = "Leave such documents out of X, and pass them to fit as unlabeled."


class Target(NamedTuple):
    """``values`` are positions in ``classes``, or the numbers if that is None."""

    values: NDArray[Any]
    classes: NDArray[Any] | None
    name: str


def read_target(y: Any, n_documents: int) -> Target:
    """Read the target of ``supervised=True``."""
    labels, name = _list_labels(y, n_documents, "supervised=True")
    distinct, codes = _number_labels(labels, "supervised=True")
    if _is_numeric(distinct, n_documents):
        low, high = distinct[[0, -1]].tolist()
        if max(-low, high) > _LARGEST or high - low < _NARROWEST:
            raise ValueError(
                f"y runs from {quote(low)} to {quote(high)}, which a float32 column "
                "cannot hold. Rescale it, or drop any code for a missing value."
            )
        return Target(distinct[codes].astype(np.float64), None, name)
    _warn_of_odd_classes(distinct, codes)
    return Target(codes, distinct, name)


def encode_classes(y: Any, n_documents: int) -> NDArray[np.intp]:
    """Number the classes of ``y``, for ``weighting="nb"``."""
    labels, _ = _list_labels(y, n_documents, "weighting='nb'")
    distinct, codes = _number_labels(labels, "weighting='nb'")
    if _has_fractions(distinct):
        raise ValueError(
            "weighting='nb' needs classes, but y holds continuous values. Pass class "
            "labels, or use weighting=None."
        )
    _warn_of_odd_classes(distinct, codes)
    return codes


def storable_classes(classes: NDArray[Any], model: object) -> NDArray[Any]:
    """Name by their text the classes that are objects, such as bins and periods."""
    if classes.dtype.kind in "OS" and not all(
        isinstance(label, int | datetime.date) for label in classes
    ):
        return np.array(list(map(str, classes)))
    return classes


def _list_labels(y: Any, n_documents: int, option: str) -> tuple[list[Any], str]:
    """Give one plain value for each document, and the name that ``y`` goes by."""
    if y is None:
        raise ValueError(f"{option} requires y to be passed, but the target y is None.")
    name = getattr(y, "name", None)
    if (table := as_table(y)) is not None:
        name = table.names[0] if len(table.names) else None
    if table is not None or (hasattr(y, "__array__") and not hasattr(y, "__iter__")):
        y = np.asarray(y)
    labels = [] if hasattr(y, "toarray") else list_column(y, "y", "label")
    # A column of shape (n, 1) is one label a document; a set or a longer row is not.
    labels = [row[0] if _is_row(row) and len(row) == 1 else row for row in labels]
    if hasattr(y, "toarray") or any(
        _is_row(label) or isinstance(label, set | frozenset) for label in labels
    ):
        raise ValueError(
            f"{option} needs one label or number in y for each document, but y is "
            "multi-label or multi-output. Fit a pipeline for each target, as "
            "OneVsRestClassifier(pipeline) does for a matrix of labels."
        )
    if len(labels) != n_documents:
        raise ValueError(
            f"{option} needs one label in y for each of the {n_documents:,} "
            f"documents; y has {len(labels):,}."
        )
    return list(map(_plain, labels)), name if isinstance(
        name, str
    ) and name else "target"


def _plain(label: Any) -> Any:
    if isinstance(label, Decimal | Fraction):
        return float(label)
    # NumPy would store the name of a string Enum's member, cut to its value's length.
    return str.__str__(label) if isinstance(label, str) else label


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _is_missing(label: Any) -> bool:
    try:
        return label is None or label is np.ma.masked or bool(label != label)
    except TypeError:  # pandas' NA is neither true nor false.
        return True


def _number_labels(
    labels: list[Any], option: str
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Give the distinct labels in order, and each document's position among them."""
    for row, label in enumerate(labels):
        if _is_missing(label):
            raise ValueError(
                f"{option} needs a label for every document, but y is missing "
                f"({label}) in row {row}. {_AS_UNLABELED}"
            )
    try:
        distinct = sorted(set(labels))
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels}))
        raise ValueError(
            f"{option} needs labels of one type that can be sorted, but y holds "
            f"{kinds}. Convert them all to strings or to numbers."
        ) from None
    if len(distinct) < 2:
        raise ValueError(
            f"{option} needs at least two classes or values, but y holds one class, "
            f"{quote(distinct[0])}."
        )
    if any(isinstance(end, float | np.floating) and np.isinf(end) for end in distinct):
        raise ValueError(f"{option} needs finite numbers, but y holds infinity.")
    positions = {label: position for position, label in enumerate(distinct)}
    codes = np.fromiter(map(positions.__getitem__, labels), np.intp, len(labels))
    if all(isinstance(label, Integral) for label in distinct) and distinct[-1] >= 2**63:
        # Left to itself, NumPy would round such hashes to floats.
        fits = distinct[0] >= 0 and distinct[-1] < 2**64
        return np.array(distinct, np.uint64 if fits else object), codes
    return np.array(distinct), codes


def _warn_of_odd_classes(classes: NDArray[Any], codes: NDArray[np.intp]) -> None:
    if len(classes) > max(_FEW_VALUES, len(codes) / 2):
        warn(
            f"y holds {len(classes):,} classes for {len(codes):,} documents, such as "
            f"{quote(str(classes[0]))}, so most have a single document. If they are "
            "amounts, dates or durations, convert them to floats or put them in bins."
        )
    check_levels("y", Factor(classes, codes.astype(np.int64)))


def _has_fractions(distinct: NDArray[Any]) -> bool:
    return distinct.dtype.kind == "f" and bool((distinct % 1).any())


def _is_numeric(distinct: NDArray[Any], n_documents: int) -> bool:
    if _has_fractions(distinct):
        return True
    if len(distinct) <= _FEW_VALUES:
        return False
    if isinstance(distinct[0], Integral) and 2 * len(distinct) > n_documents:
        warn(
            f"y holds {len(distinct):,} different integers for {n_documents:,} "
            "documents, so supervised=True reads it as a numeric target. Pass floats "
            "to say so, or strings if they are classes."
        )
        return True
    return distinct.dtype.kind == "f"

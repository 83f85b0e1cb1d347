"""Data frames and series of any library, read through narwhals."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skprior._text.quoting import name_words, quote


@dataclass(frozen=True)
class Frame:
    """Named columns. ``get`` gives one as its own library's series, or an array.

    ``labels`` names the columns that ``by`` or ``groups`` has spoken for.
    """

    names: list[Any]
    get: Callable[[Any], Any]
    labels: tuple[Any, ...] = ()

    def column(self, parameter: str, name: Any) -> Any:
        if self.names.count(name) != 1:
            raise ValueError(
                f"{parameter}={quote(name)} must name one column of the DataFrame, "
                f"whose columns are [{name_words(self.names)}]."
            )
        return self.get(name)


def as_table(X: Any) -> Frame | None:
    """View a data frame, lazy or not, or an array of records; else give None."""
    if type(X) is list:  # Asking narwhals takes longer than reading one document.
        return None
    if isinstance(X, Frame):
        return X
    if isinstance(X, np.ndarray):
        return Frame(list(X.dtype.names), X.__getitem__) if X.dtype.names else None
    if nw.dependencies.is_pandas_like_dataframe(X) and not X.columns.is_unique:
        # narwhals refuses repeated names, even of columns that nobody reads.
        return Frame(list(X.columns), X.__getitem__)
    if nw.dependencies.get_pyarrow() and type(X).__name__ == "RecordBatch":
        X = nw.dependencies.get_pyarrow().table(X)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    return Frame(list(frame.columns), lambda name: frame.get_column(name).to_native())


def _as_series(values: Any) -> "nw.Series[Any] | None":
    if type(values) is list:
        return None
    pyarrow = nw.dependencies.get_pyarrow()
    if pyarrow and isinstance(values, pyarrow.Array):
        values = pyarrow.chunked_array([values])
    if isinstance(values, nw.Series):
        return values
    if not nw.dependencies.is_into_series(values):
        return None
    return nw.from_native(values, series_only=True)


def plain_values(values: Any) -> Any:
    """Give a series as a list of Python's own objects, and anything else as it is."""
    series = _as_series(values)
    return values if series is None else series.to_list()


def list_column(values: Any, name: str, what: str) -> list[Any]:
    """List the argument ``name``, which holds one ``what`` for each document."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(
            f"{name} must hold one {what} for each document; got {quote(values)}."
        )
    if isinstance(values, Mapping | Set) or as_table(values) is not None:
        raise TypeError(
            f"{name} must hold one {what} for each document, in order, as a list, an "
            f"array or a Series does; got a {type(values).__name__}."
        )
    return list(plain_values(values))


def ordered_categories(values: Any) -> list[Any] | None:
    """Give the categories of an ordered categorical, in their order; else None."""
    dtype: Any = getattr(values, "dtype", None)
    if getattr(dtype, "ordered", False):  # pandas, whose Categorical is no series
        return list(dtype.categories)
    series = _as_series(values)
    if series is None or not nw.is_ordered_categorical(series):
        return None
    if isinstance(series.dtype, nw.Enum):
        return list(series.dtype.categories)
    return series.cat.get_categories().to_list()

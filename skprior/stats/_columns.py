"""Read data, and the arguments that hold a value a row or name a column."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from skprior._stats.least_squares import Floats
from skprior._text.frames import Table, as_table, list_column
from skprior._text.labels import find_column, number_groups, read_numbers
from skprior._text.quoting import name_words, quote


class Data:
    """A data frame or a dict of arrays, or only a number of rows."""

    def __init__(self, table: Table | None, n_rows: int, index: Any = None) -> None:
        self.table, self.n_rows, self._index = table, n_rows, index

    @classmethod
    def read(cls, data: Any) -> "Data":
        table = as_table(data)
        if isinstance(data, Mapping):
            table = Table(list(data), data.__getitem__)
        if table is None:
            raise TypeError(
                "data must be a data frame or a dict of arrays; got "
                f"{type(data).__name__}."
            )
        columns = (table.get(name) for name in table.names)
        first: Any = next((column for column in columns if np.iterable(column)), ())
        if not len(first):
            raise ValueError("data has no rows.")
        return cls(table, len(first), pandas_index(first))

    @property
    def names(self) -> list[Any]:
        return [] if self.table is None else self.table.names

    def column(self, parameter: str, values: Any) -> Any:
        """Give an argument's values, which it holds or names, one for each row."""
        if isinstance(values, str):
            if self.table is None:
                raise ValueError(
                    f"{parameter}={quote(values)} names a column, but there is no "
                    "data frame. Pass data, or the values themselves."
                )
            values = self.table.column(parameter, values)
        if getattr(values, "ndim", 1) == 2 and values.shape[1] == 1:
            values = np.asarray(values)[:, 0]  # what a transformer gives
        if getattr(values, "ndim", 1) > 1:
            raise ValueError(
                f"{parameter} must hold one value for each row; its shape is "
                f"{values.shape}. Choose one column."
            )
        if not getattr(values, "shape", None):
            values = list_column(values, parameter, "value")
        if len(values) != self.n_rows:
            raise ValueError(
                f"{parameter} has {len(values):,} values for {self.n_rows:,} rows. "
                "Give one for each row"
                + (", with NaN where it is not coded." if parameter == "coded" else ".")
            )
        self._check_order(parameter, pandas_index(values))
        return values

    def numbers(self, parameter: str, values: Any) -> Floats:
        """Read numbers or booleans, with NaN for those missing."""
        return read_numbers(parameter, self.column(parameter, values), None, None)

    def labels(self, parameter: str, values: Any) -> Any:
        """As ``column``; the names of several columns give a tuple for each row."""
        if isinstance(values, list | tuple):
            values = find_column(parameter, values, self.table)
        return self.column(parameter, values)

    def groups(self, groups: Any) -> NDArray[np.int64] | None:
        if groups is None:
            return None
        return number_groups(self.labels("groups", groups), None, self.n_rows)

    def _check_order(self, parameter: str, index: Any) -> None:
        """Refuse to guess where pandas would match rows by label, and we by place."""
        if index is None or self._index is None or index.equals(self._index):
            return
        if index.isin(self._index).all() and self._index.isin(index).all():
            raise ValueError(
                f"The index of {parameter} has the data's rows in another order. To "
                "match them by index, make it a column of the data; to match them by "
                "position, pass its .to_numpy()."
            )


def pandas_index(values: Any) -> Any:
    return values.index if nw.dependencies.is_pandas_series(values) else None


def check_complete(name: str, is_missing: NDArray[np.bool_]) -> None:
    if is_missing.any():
        raise ValueError(
            f"{name} is missing in {name_rows(is_missing)}. No row is dropped for "
            "you: fill in the values, or drop those rows first."
        )


def are_nested(inner: NDArray[np.int64], outer: NDArray[np.int64]) -> bool:
    """Tell whether rows that share an ``inner`` label also share an ``outer`` one."""
    _, firsts, places = np.unique(inner, return_index=True, return_inverse=True)
    return np.array_equal(outer[firsts][places], outer)


def name_rows(marks: NDArray[np.bool_]) -> str:
    rows = np.flatnonzero(marks)
    if len(rows) == 1:
        return f"row {rows[0]}"
    return f"{len(rows):,} rows ({name_words(rows.tolist(), 5)})"

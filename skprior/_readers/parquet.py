"""The rows of a Parquet file, with what pandas and Spark keep outside its columns."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from skprior._readers.source import Source
from skprior._readers.tables import find_name, opened

PARQUET = (".parquet", ".parq", ".pq")


def parquet_records(
    source: Source,
    wanted: Sequence[str] | None = None,
    orders: dict[str, list[Any]] | None = None,
) -> Iterator[dict[str, Any]]:
    """Stream rows as dicts: of the ``wanted`` columns, or all if one is not there.

    ``orders`` is given the categories of each ordered column, before its rows come.
    """
    with opened(source, "pyarrow.parquet", "parquet", "Parquet") as (parquet, file):
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        schema = table.schema_arrow
        pandas = schema.pandas_metadata or {}
        types = {c["name"]: str(c["numpy_type"]) for c in pandas.get("columns", [])}
        # The row numbers of a filtered data frame are no data.
        stored = [f.name for f in schema if not _is_row_number(f)]
        outside = _partitions(source.path, types) | _ranges(pandas, table.metadata)
        names = [*stored, *(name for name in outside if name not in stored)]
        found = [find_name(names, name) for name in wanted or ()]
        chosen = {names[at] for at in found if at is not None}
        read = [n for n in stored if n in chosen or not found or None in found]
        for batch in table.iter_batches(256, columns=read, use_threads=False):
            columns = {}
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                columns[name] = _values(column, types.get(name, ""))
                if orders is not None and _keeps_order(column, name, table.metadata):
                    orders[name] = column.dictionary.to_pylist()
            for name in chosen.difference(stored):
                columns[name] = list(itertools.islice(outside[name], len(batch)))
            for row in zip(*columns.values(), strict=True):
                yield dict(zip(columns, row, strict=True))


def _is_row_number(field: Any) -> bool:
    return field.name.startswith("__index_level_") and "int" in str(field.type)


def _partitions(path: Path, types: dict[str, str]) -> dict[str, Iterator[Any]]:
    """Read the columns that live in the names of folders, such as ``party=left``."""
    columns: dict[str, Iterator[Any]] = {}
    for folder in path.absolute().parents:
        name, is_partition, text = map(unquote, folder.name.partition("="))
        if not is_partition:
            break
        value: Any = None if text == "__HIVE_DEFAULT_PARTITION__" else text
        kind = types.get(name, "").lower()
        if kind.startswith(("int", "uint")) and text.removeprefix("-").isdecimal():
            value = int(text)
        elif kind.startswith("bool") and value:
            value = text.lower() == "true"
        columns.setdefault(name, itertools.repeat(value))
    return columns


def _ranges(pandas: dict[str, Any], metadata: Any) -> dict[str, Iterator[Any]]:
    """Read an evenly spaced index, of which pandas stores only the ends."""
    ranges = {
        index["name"]: range(index["start"], index["stop"], index["step"])
        for index in pandas.get("index_columns", [])
        if isinstance(index, dict) and index["name"] is not None
    }
    # Each part of a partitioned frame describes the index of the whole.
    return {name: iter(r) for name, r in ranges.items() if len(r) == metadata.num_rows}


def _values(column: Any, pandas_type: str) -> list[Any]:
    values = column.to_pylist()
    if not pandas_type.startswith("period["):
        return values
    import pandas  # A period is stored as a count that only pandas can place.

    unit = pandas.api.types.pandas_dtype(pandas_type).freq
    return [v if v is None else pandas.Period(ordinal=v, freq=unit) for v in values]


def _keeps_order(column: Any, name: str, metadata: Any) -> bool:
    if not getattr(column.type, "ordered", False):
        return False
    # Without a dictionary in the file, Arrow lists the categories as they appear.
    chunks = map(metadata.row_group(0).column, range(metadata.num_columns))
    return any(c.path_in_schema == name and c.has_dictionary_page for c in chunks)

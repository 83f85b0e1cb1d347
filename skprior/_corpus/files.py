"""Find the files that users name, and stream their documents."""

import glob
import numbers
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skprior._corpus import records
from skprior._corpus.folder import holds_corpus
from skprior._readers import tables
from skprior._readers.json_values import json_values
from skprior._readers.parquet import PARQUET, parquet_records
from skprior._readers.source import Source, check_encoding, unpacked
from skprior._readers.workbooks import WORKBOOKS, workbook_rows
from skprior._runtime.atomic import as_path
from skprior._runtime.validation import check_option, warn
from skprior._text.labels import Factor, read_categories
from skprior._text.times import (
    Times,
    decode_dates,
    ordered_labels,
    parse_formatted,
    parse_time,
    parse_times,
)

_FORMATS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys(WORKBOOKS, "excel"),
    **dict.fromkeys(PARQUET, "parquet"),
}
# What systems, Office, Spark and Dask leave among the files.
_CLUTTER = re.compile(
    r"(?is)(\.|~\$).*|thumbs\.db|desktop\.ini|__macosx|_success|_(common_)?metadata"
    r"|_(started|committed)_\d+"
)
_PLAIN = ["text", "lines"]
_TABLES = ["csv", "jsonl", "parquet", "excel"]
_FORMATS_OF_OPTION = {f"{x}_column": _TABLES for x in ["text", "time", "category"]}
_FORMATS_OF_OPTION |= {"delimiter": ["csv"], "sheet": ["excel"]}


def find_files(paths: Any, besides: Path | None) -> tuple[list[Path], bool]:
    """List the files in reading order, and tell whether ``paths`` is just one."""
    if isinstance(paths, str | os.PathLike):
        path = as_path("paths", paths)
        return _expand(path, besides), path.exists() and not path.is_dir()
    is_list = isinstance(paths, Iterable) and not isinstance(paths, bytes)
    if not is_list or hasattr(paths, "read"):
        raise TypeError(
            f"paths must be a path or a list of paths; got a {type(paths).__name__}. "
            "Read an open file with Corpus.from_texts."
        )
    if not (given := [as_path("Each of paths", path) for path in paths]):
        raise ValueError("paths is empty. Name at least one file or folder.")
    given = sorted(given) if isinstance(paths, Set) else given
    return [file for path in given for file in _expand(path, besides)], False


def _expand(path: Path, besides: Path | None) -> list[Path]:
    if os.path.isdir(path):
        if holds_corpus(path):
            raise ValueError(f"{path} is a saved Corpus. Open it with Corpus.load.")
        if not (files := list(_walk(path, besides and besides.resolve()))):
            raise ValueError(f"The folder {path} holds no files.")
        return files
    if os.path.exists(path):
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))
    if files := [match for match in matches if match.is_file()]:
        return files
    raise FileNotFoundError(
        f"No file or folder matches {str(path)!r:.200}. For text that is already in "
        "memory, use Corpus.from_texts."
    )


def _walk(folder: Path, besides: Path | None) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda e: os.path.normcase(e.name)):
        if _CLUTTER.fullmatch(entry.name):
            continue
        path = folder / entry.name
        if not entry.is_dir():
            yield path
        elif not (
            path.resolve() == besides
            or holds_corpus(path)
            or folder.resolve().is_relative_to(path.resolve())  # a link back up
        ):
            yield from _walk(path, besides)


def choose_format(format: str, files: list[Path], is_single: bool) -> str:
    check_option("format", format, ["auto", *_PLAIN, *_TABLES])
    if format != "auto":
        return format
    plain = "lines" if is_single else "text"
    examples = {_FORMATS.get(unpacked(f).suffix.lower(), plain): f for f in files}
    if len(examples) > 1:
        raise ValueError(
            f"The files are of several kinds: {', '.join(map(str, examples.values()))}"
            ". Pick one kind with a pattern such as 'folder/*.txt', or set format."
        )
    return next(iter(examples))


@dataclass
class FileReader:
    """Streams documents, and keeps their times and categories to give afterwards."""

    files: list[Path]
    format: str
    text_column: str | int | None
    time_column: str | int | None
    time_of_file: Callable[[Path], Any] | None
    time_format: str | None
    delimiter: str | None
    encoding: str | None
    decode_error: str
    category_column: str | int | None = None
    category_of_file: Callable[[Path], Any] | None = None
    quoting: str = "auto"
    sheet: str | int | None = None
    allows_markup: bool = False

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        check_option("decode_error", self.decode_error, ["strict", "replace", "ignore"])
        check_option("quoting", self.quoting, ["auto", "csv", "none"])
        tables.check_delimiter(self.delimiter)
        self._has_times = self.time_column is not None or bool(self.time_of_file)
        if self.time_format is not None and not self._has_times:
            raise ValueError("time_format needs time_column, or a function as times.")
        if not isinstance(self.time_format, str | None):
            raise TypeError(f"time_format must be a string; got {self.time_format!r}.")
        has_rows = self.format in ("csv", "excel")
        self._columns: records.Columns = {"text_column": "text" if has_rows else None}
        for name, formats in _FORMATS_OF_OPTION.items():
            if (value := getattr(self, name)) is None:
                continue
            if self.format not in formats:
                raise ValueError(
                    f"{name} does not apply to {self.files[0]}, which is read as "
                    f"{self.format!r}. Pass its format, such as format={formats[0]!r}."
                )
            is_position = isinstance(value, numbers.Integral) and int(value) >= 0
            if not (isinstance(value, str) or (is_position and has_rows)):
                raise TypeError(
                    f"{name} must be a name, or a position from 0 in a table without "
                    f"a header; got {value!r}."
                )
            self._columns |= {name: value} if name.endswith("_column") else {}
        self._times: list[Any] = []
        self._time_labels: list[str] | None = None  # Of an ordered categorical.
        self._categories: list[Any] = []

    def __iter__(self) -> Iterator[Any]:
        empty_files, files_of_note = [], defaultdict(list)
        for path in self.files:
            source = Source(path, self.encoding, self.decode_error, self.allows_markup)
            where, time = None, self.time_of_file and self.time_of_file(path)
            label = self.category_of_file and self.category_of_file(path)
            for where, row in self._records(source):
                if self._has_times:
                    time = time if self.time_of_file else row[1]
                    self._add_time(time, f"The time for {where} of {path}")
                if self.category_column is not None or self.category_of_file:
                    label = label if self.category_of_file else row[-1]
                    self._add_category(label, f"In {path}, {where}")
                yield row[0]
            empty_files += [] if where else [str(path)]
            for note in source.notes:
                files_of_note[note].append(path)
        message = f"There are no documents in {', '.join(empty_files):.500}."
        if len(empty_files) == len(self.files):
            raise ValueError(message)
        if empty_files:
            warn(message)
        for note, (path, *others) in list(files_of_note.items())[:10]:
            warn(f"{path}{f' and {len(others)} more' if others else ''}: {note}")

    def _records(self, source: Source) -> records.Records:
        columns, skips = self._columns, self.quoting == "auto"
        try:
            if self.format in _PLAIN:
                yield from records.plain_records(source, self.format == "lines")
            elif self.format == "jsonl":
                yield from records.object_records(json_values(source.text()), columns)
            elif self.format == "parquet":
                yield from records.object_records(self._parquet_rows(source), columns)
            else:
                rows, is_sheet = self._rows(source), self.format == "excel"
                yield from records.row_records(
                    rows, columns, source.notes, skips, is_sheet
                )
        except ValueError as error:
            message = [f"In {source.path}, {error}", *source.notes]
            # Only in Unicode are bad bytes rare enough to be passed over.
            if re.match(r"line \d+ is not utf|the file is UTF-8", str(error)):
                message += [
                    "If the rest is right, decode_error='replace' skips bad bytes."
                ]
            if "has a double quote" in str(error):
                message += [
                    "Check delimiter, or pass quoting='none' if quotes are text."
                ]
            raise ValueError(" ".join(message)) from None

    def _rows(self, source: Source) -> tables.Rows:
        if self.format == "excel":
            return workbook_rows(source, self.sheet, self._columns.values())
        name = self._columns["text_column"]
        return records.delimited_rows(source, name, self.delimiter, self.quoting)

    def _parquet_rows(self, source: Source) -> Iterator[tuple[str, Any]]:
        wanted = [name or "text" for name in self._columns.values()]
        orders: dict[str, list[Any]] = {}
        for number, row in enumerate(parquet_records(source, wanted, orders), 1):
            if orders and self.time_column is not None:
                at = tables.find_name(list(orders), self.time_column)
                order = None if at is None else list(orders.values())[at]
                # Categories that are real times need no order, so they may differ.
                labels = None if self.time_format else ordered_labels(order)
                if self._times and labels != self._time_labels:
                    raise ValueError(
                        f"the ordered categories of {self.time_column!r} differ from "
                        "those of earlier rows. Give all parts the same categories."
                    )
                self._time_labels = labels
                orders.clear()
            yield f"row {number}", row

    def _add_time(self, time: Any, subject: str) -> None:
        """Parse each time as it comes, so that a wrong column fails early."""
        if self.time_format:
            time = parse_formatted(str(time).strip(), self.time_format, subject)
        elif self._time_labels is None:
            try:
                time = parse_time(time, subject)
            except ValueError as error:
                raise ValueError(
                    f"{error} For dates in another form, pass time_format, such as "
                    "'%d/%m/%Y'."
                ) from None
            first = self._times[0] if self._times else time
            if isinstance(time, np.datetime64) != isinstance(first, np.datetime64):
                raise ValueError(
                    f"{subject} is {time}, but the first is {first}. Use numbers "
                    "throughout, or dates throughout."
                )
        self._times.append(time)

    def _add_category(self, label: Any, subject: str) -> None:
        if isinstance(label, list) and len(label) == 1:  # as annotation tools write it
            (label,) = label
        label = sys.intern(label.strip()) if type(label) is str else label
        if label in (None, "", []):
            raise ValueError(f"{subject} has no category.")
        self._categories.append(label)

    def times(self) -> Times | None:
        if not self._times:
            return None
        times = parse_times(self._times, self._time_labels)
        return Times(decode_dates(times.values), times.labels)

    def categories(self) -> Factor | None:
        return read_categories(self._categories) if self._categories else None

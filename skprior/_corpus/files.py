"""Find the files that users name, and stream their documents."""

import datetime
import glob
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.folder import holds_corpus
from skprior._readers.decoding import check_encoding, read_lines
from skprior._readers.records import (
    Column,
    Record,
    choose_delimiters,
    read_json_lines,
    read_table,
)
from skprior._runtime.atomic import as_path
from skprior._runtime.validation import check_option, warn
from skprior._text.times import Times, parse_times

_COMPRESSED = (".gz", ".bz2", ".xz")
_FORMATS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
_TIMES_PER_BATCH = 1 << 14


def find_files(paths: Any, besides: Path | None) -> tuple[list[Path], bool]:
    """List the files in reading order, and tell whether ``paths`` is just one."""
    if isinstance(paths, str | os.PathLike):
        path = as_path("paths", paths)
        return _expand(path, besides), path.exists() and not path.is_dir()
    if (
        not isinstance(paths, Iterable)
        or isinstance(paths, bytes)
        or hasattr(paths, "read")
    ):
        raise TypeError(
            f"paths must be a path or a list of paths; got a {type(paths).__name__}. "
            "Read an open file with Corpus.from_texts."
        )
    given = [as_path("Each of paths", path) for path in paths]
    if not given:
        raise ValueError("paths is empty. Name at least one file or folder.")
    given = sorted(given) if isinstance(paths, Set) else given
    return [file for path in given for file in _expand(path, besides)], False


def _expand(path: Path, besides: Path | None) -> list[Path]:
    if os.path.isdir(path):
        if holds_corpus(path):
            raise ValueError(f"{path} is a saved Corpus. Open it with Corpus.load.")
        files = list(_walk(path, besides and besides.resolve()))
        if not files:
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
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if not path.is_dir():
            yield path
        elif not (
            path.resolve() == besides
            or holds_corpus(path)
            or folder.resolve().is_relative_to(path.resolve())  # a link back up
        ):
            yield from _walk(path, besides)


def _suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix


def choose_format(format: str, files: list[Path], is_single: bool) -> str:
    check_option("format", format, ["auto", "text", "lines", "jsonl", "csv"])
    if format != "auto":
        return format
    plain = "lines" if is_single else "text"
    examples = {_FORMATS.get(_suffix(file), plain): file for file in files}
    if len(examples) > 1:
        raise ValueError(
            f"The files are of several kinds: {', '.join(map(str, examples.values()))}"
            ". Pick one kind with a pattern such as 'folder/*.txt', or set format."
        )
    return next(iter(examples))


@dataclass
class FileReader:
    """Streams documents, and keeps their times for ``times`` to give afterwards."""

    files: list[Path]
    format: str
    text_column: Column
    time_column: Column
    time_of_file: Callable[[Path], Any] | None
    time_format: str | None
    delimiter: str | None
    encoding: str | None
    decode_error: str
    category_column: Column = None
    category_of_file: Callable[[Path], Any] | None = None
    _categories: list[Any] = field(default_factory=list)
    _parsed: list[NDArray[Any]] = field(default_factory=list)
    _pending: list[tuple[Any, Path, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        check_option("decode_error", self.decode_error, ["strict", "replace", "ignore"])
        choose_delimiters(self.delimiter, "")
        for name in ["text_column", "time_column", "category_column"]:
            self._check_column(name, getattr(self, name))
        if self.delimiter is not None and self.format != "csv":
            raise ValueError("delimiter is for tables. Pass format='csv' with it.")
        if self.time_format is not None and not self._has_times:
            raise ValueError("time_format needs time_column, or a function as times.")
        if not isinstance(self.time_format, str | None):
            raise TypeError(f"time_format must be a string; got {self.time_format!r}.")

    def _check_column(self, name: str, column: Any) -> None:
        if column is None:
            return
        if self.format in ("text", "lines"):
            raise ValueError(
                f"{name} is for tables, and {self.files[0]} is read as plain text. "
                "Pass format='csv' or format='jsonl'."
            )
        is_position = isinstance(column, numbers.Integral) and int(column) >= 0
        if not (isinstance(column, str) or (is_position and self.format == "csv")):
            raise TypeError(
                f"{name} must be a name, or a position from 0 in a CSV file without "
                f"a header; got {column!r}."
            )

    @property
    def _has_times(self) -> bool:
        return self.time_column is not None or self.time_of_file is not None

    def __iter__(self) -> Iterator[Any]:
        has_times = self._has_times
        empty_files = []
        for path in self.files:
            where = None
            file_time = self.time_of_file(path) if self.time_of_file else None
            file_label = self.category_of_file(path) if self.category_of_file else None
            for where, document, time, label in self._records(path):
                if self.category_of_file or self.category_column is not None:
                    self._categories.append(file_label if label is None else label)
                if has_times:
                    time = file_time if self.time_of_file else time
                    self._pending.append((time, path, where))
                    # The first is parsed at once, so that a wrong column fails early.
                    if len(self._pending) == _TIMES_PER_BATCH or not self._parsed:
                        self._parse_pending()
                yield document
            if where is None:
                empty_files.append(str(path))
        message = f"There are no documents in {', '.join(empty_files):.500}."
        if len(empty_files) == len(self.files):
            raise ValueError(message)
        if empty_files:
            warn(message)

    def _records(self, path: Path) -> Iterator[Record]:
        lines = read_lines(path, self.encoding, self.decode_error)
        columns = self.text_column, self.time_column, self.category_column
        try:
            if self.format == "text":
                yield "", "".join(lines), None, None
            elif self.format == "lines":
                for number, line in enumerate(lines, 1):
                    yield f"line {number}", line.rstrip("\n"), None, None
            elif self.format == "jsonl":
                yield from read_json_lines(lines, *columns)
            else:
                delimiters = choose_delimiters(self.delimiter, _suffix(path))
                yield from read_table(lines, *columns, delimiters)
        except ValueError as error:
            raise ValueError(f"In {path}, {error}") from None
        finally:
            lines.close()

    def categories(self) -> list[Any] | None:
        return self._categories or None

    def times(self) -> Times | None:
        if not self._has_times:
            return None
        self._parse_pending()
        return Times(np.concatenate(self._parsed))

    def _parse_pending(self) -> None:
        if not self._pending:
            return
        # The first time leads each batch, so that numbers and dates cannot mix.
        first = list(self._parsed[0][:1]) if self._parsed else []
        try:
            values = self._parse(first, [time for time, _, _ in self._pending], "{}")
        except ValueError:
            for time, path, where in self._pending:
                place = path if self.time_of_file else f"{where} of {path}"
                self._parse(first, [time], f"The time for {place}")
            raise
        self._parsed.append(values)
        self._pending.clear()

    def _parse(self, first: list[Any], times: list[Any], subject: str) -> NDArray[Any]:
        if self.time_format is not None:
            form = self.time_format
            try:
                times = [
                    datetime.datetime.strptime(str(t).strip(), form) for t in times
                ]
            except ValueError as error:
                raise ValueError(f"{subject} misses time_format: {error}.") from None
        subject = subject.replace("{", "{{").replace("}", "}}")
        try:
            return parse_times(first + times, subject=subject).values[len(first) :]
        except ValueError as error:
            raise ValueError(
                f"{error} For dates in another form, pass time_format, such as "
                "'%d/%m/%Y'."
            ) from None

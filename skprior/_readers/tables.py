"""Rows of cells from delimited text, and what all kinds of table share."""

import csv
import importlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from skprior._readers.source import Source

Rows = Iterator[tuple[int, list[str]]]  # Each row's first line, and its cells.

DELIMITERS = ",\t;|"
# What a spreadsheet shows in place of a cell, such as text that began with - or +.
ERRORS = frozenset(
    ["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#N/A", "#ERROR!"]
)
LOST_CELL = (
    "an error or a formula with no value. A spreadsheet takes text that starts with =, "
    "+ or - for a formula: put an apostrophe before it, or write the table as CSV."
)
_SAMPLE_CHARACTERS = 20_000
_CR = "\udc0d"  # Stands for a CR, at which csv would end the row. No text holds it.


def check_delimiter(delimiter: Any) -> None:
    mark = "," if delimiter is None else delimiter
    if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n':
        raise ValueError(f"delimiter must be one character; got {mark!r}.")


def sniff_delimiter(lines: Iterable[str]) -> str | None:
    """Give the delimiter that CleverCSV finds, or None for a single column."""
    from clevercsv import Detector  # It is slow to import, and seldom needed.

    sample = "\n".join(lines)[:_SAMPLE_CHARACTERS].replace("\0", "")
    dialect = Detector().detect(sample, list(DELIMITERS), method="consistency")
    if dialect is None and set(DELIMITERS).intersection(sample):
        raise ValueError("it is unclear what parts the cells. Pass delimiter.")
    return (dialect and dialect.delimiter) or None


def split_rows(
    lines: Iterable[str],
    delimiter: str,
    notes: list[str],
    quoting: str = "auto",
    *,
    is_padded: bool = True,
    first: int = 1,
) -> Rows:
    """Split lines, numbered from ``first``, with ``csv``.

    ``is_padded`` says that spaces after a delimiter are no part of the next cell.
    """
    # The limit is global, and 128 kB by default: less than a long speech.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    lines, taken, number = iter(lines), list[str](), first
    # Tab-separated files are often written without quoting, so quotes may be text.
    may_be_unquoted = delimiter == "\t" and quoting == "auto"

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            body = line.rstrip("\r")
            yield body.replace("\r", _CR) + line[len(body) :] + "\n"

    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": is_padded}
    dialect["quoting"] = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    try:
        for cells in csv.reader(feed(), strict=True, **dialect):
            if may_be_unquoted and taken[1:]:
                may_be_unquoted = _doubt_quotes(taken, len(cells), number, notes)
            yield number, [cell.replace(_CR, "\r") for cell in cells]
            number += len(taken)
            taken.clear()
    except csv.Error:
        if not may_be_unquoted:
            raise ValueError(
                f"line {number} has a double quote that is not closed, or one in a "
                'cell that is not doubled ("").'
            ) from None
        yield from split_rows(chain(taken, lines), "\t", notes, "none", first=number)


def _doubt_quotes(lines: list[str], width: int, number: int, notes: list[str]) -> bool:
    """Tell whether the lines of one row would also be full rows, were quotes text."""
    rows = [line.split("\t") for line in lines if line.strip()]
    is_quoted = width == 1 or any('""' in line for line in lines)
    if is_quoted or any(len(row) != width or not all(row) for row in rows):
        return False
    doubt = (
        f"the quotes from line {number} could be text, or enclose one cell. Choose "
        "with quoting='none' or 'csv'."
    )
    if rows[2:]:
        raise ValueError(doubt)
    notes.append(f"Two lines were read as one row, but {doubt}")
    return True


def find_name(names: Sequence[Any], wanted: Any) -> int | None:
    """Find a name as it is written, or else in another case or with stray spaces."""
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if _plain(name) == _plain(wanted)
    ]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {wanted!r}. Rename one.")
    return found[0] if found else None


def _plain(name: Any) -> list[str]:
    return str(name)[:500].replace("_", " ").lstrip("\ufeff").casefold().split()


@contextmanager
def opened(source: Source, module: str, extra: str, kind: str) -> Iterator[Any]:
    """Give an optional library and the open file, and word the library's errors."""
    try:
        library = importlib.import_module(module)
    except ImportError:
        raise ImportError(f"To read {kind}: pip install 'skprior[{extra}]'.") from None
    with open(source.path, "rb") as file:
        try:
            yield library, file
        except Exception as error:
            if isinstance(error, MemoryError | Warning) or type(error) is ValueError:
                raise  # These say nothing about the file, or are ours.
            cause = f"the file cannot be read as {kind} ({error!r:.200})"
            raise ValueError(f"{cause}. Save it anew, or export it as text.") from None


def as_text(cell: Any) -> str:
    """Write a typed cell as a person sees it: 2001 and not 2001.0."""
    if isinstance(cell, bytes):  # Older writers of Parquet do not mark their strings.
        return cell.decode(errors="backslashreplace")
    if type(cell).__name__ == "CellError":  # of calamine
        return cell.value if cell.value in ERRORS else "#ERROR!"
    is_whole = isinstance(cell, float) and cell.is_integer()
    return "" if cell is None else str(int(cell) if is_whole else cell)

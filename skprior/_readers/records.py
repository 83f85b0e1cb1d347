"""Lines of JSON Lines, CSV or TSV to documents and their times, as a stream."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any

# Where in its file a document starts, the document, its time and its category.
Record = tuple[str, Any, Any, Any]
Column = str | int | None

_DELIMITERS = ",\t;|"
_HEAD_LINES = 50
_LONGEST_HEAD = 10_000
_LONGEST_CELL = 2**31 - 1
_COMMENT = re.compile(r"\s*(#+(\s|$)|//\s|```\w*\s*$|\x1a)")


def read_json_lines(
    lines: Iterator[str], text_column: Column, time_column: Column, category: Column
) -> Iterator[Record]:
    name = text_column
    for where, record in _json_records(lines):
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            raise ValueError(f'{where} is not an object such as {{"text": "..."}}.')
        if name is None:
            name = _guess_text_field(record, time_column)
        elif text_column is None and name != "text":
            for other in _text_fields(record, time_column):
                if _plain(other) != _plain(str(name)):
                    raise ValueError(
                        f"{where} has text in {other!r}, which the first record lacks. "
                        "Name the field to read with text_column."
                    )
        document = _field(record, "text_column", name, where)
        if not _is_document(document):
            raise ValueError(
                f"{where} has {json.dumps(document):.40} as {name!r}, which is neither "
                "text nor a list of tokens. Drop it, or give it an empty string."
            )
        time, label = (
            None if column is None else _field(record, parameter, column, where)
            for parameter, column in [
                ("time_column", time_column),
                ("category_column", category),
            ]
        )
        yield where, document, time, label


def _json_records(lines: Iterator[str]) -> Iterator[tuple[str, Any]]:
    """Give the value on each line, or the items of a file that is one array."""
    is_first = True
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end keep their byte-order marks.
        line = line.lstrip("\ufeff")
        if not line.strip() or _COMMENT.match(line):
            continue
        if is_first and line.lstrip().startswith("["):
            items = _parse_json("".join([line, *lines]), number)
            yield from ((f"item {n}", item) for n, item in enumerate(items, 1))
        else:
            yield f"line {number}", _parse_json(line.rstrip("\n"), number)
        is_first = False


def _parse_json(text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise ValueError(
            f"line {line} is not JSON ({getattr(error, 'msg', error)}). Write one "
            "whole object on each line, or one array of objects."
        ) from None


def _text_fields(record: dict[str, Any], time_column: Column) -> list[str]:
    names = list(record)
    time_at = None if time_column is None else _find(names, time_column)
    return [n for i, n in enumerate(names) if i != time_at and _is_document(record[n])]


def _guess_text_field(record: dict[str, Any], time_column: Column) -> str:
    """Give the only text's name, unless the documents could be in another field."""
    texts = _text_fields(record, time_column)
    # Beside a null or a nested value, the only string may well be an identifier.
    is_plain = all(
        isinstance(value, int | float) or _is_document(value)
        for value in record.values()
    )
    is_clear = len(texts) == 1 and is_plain and _find(list(record), "text") is None
    return texts[0] if is_clear else "text"


def _is_document(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, list) and set(map(type, value)) <= {str}
    )


def _field(record: dict[str, Any], parameter: str, name: Any, where: str) -> Any:
    if name in record:
        return record[name]
    position = _find(list(record), name)
    if position is None:
        raise ValueError(
            f"{where} has no field {name!r}, only {list(record)}. Name one "
            f"with {parameter}."
        )
    return list(record.values())[position]


def _find(names: Sequence[str], wanted: Any) -> int | None:
    """Find a name as it is written, or else in another case or with stray spaces."""
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if _plain(name) == _plain(str(wanted))
    ]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {wanted!r}. Rename one.")
    return found[0] if found else None


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").lstrip("\ufeff").split()).casefold()


def read_table(
    lines: Iterator[str],
    text_column: Column,
    time_column: Column,
    category_column: Column,
    delimiters: str,
) -> Iterator[Record]:
    """Read CSV or TSV. Columns given by position mean that there is no header."""
    head = list(islice(lines, _HEAD_LINES))
    if not any(line.strip() for line in head):
        return
    # The limit is global, and 128 kB by default: less than a long speech.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    text_column = "text" if text_column is None else text_column
    if isinstance(text_column, str):
        skipped, delimiter, header = _find_header(head, text_column, delimiters)
        width = len(header)
    else:
        skipped, header = 0, []
        _finish_row(head, lines)
        delimiter, width = _find_sure_delimiter(head, delimiters)
    text_at = _position(header, width, "text_column", text_column)
    time_at = _position(header, width, "time_column", time_column)
    label_at = _position(header, width, "category_column", category_column)
    # A row that lacks a named cell may be the first half of one that a line break cut.
    named = [at for at, name in enumerate(header) if name.strip()] or [width - 1]
    needed = max(named[-1], time_at or 0, label_at or 0, min(width - 1, 1)) + 1

    rows = _split(chain(head[skipped:], lines), skipped + 1, delimiter, width)
    for number, cells in rows:
        if width > 1 and not any(cell.strip() for cell in cells):
            continue
        is_document = text_at == 0 and len(cells) >= needed
        if cells and not (is_document or any(cells[1:])) and _COMMENT.match(cells[0]):
            continue
        if not cells or (width > 1 and _repeats(cells, header)):
            continue
        if len(cells) < needed or any(cell.strip() for cell in cells[width:]):
            raise ValueError(
                f"line {number} has {len(cells)} cells, where the table has {width}. "
                f"Put text that holds {delimiter!r} or a line break in double quotes, "
                "and remove notes that are not rows."
            )
        time = None if time_at is None else cells[time_at]
        label = None if label_at is None else cells[label_at]
        yield f"line {number}", cells[text_at or 0], time, label


def choose_delimiters(delimiter: Any, suffix: str) -> str:
    """Give the delimiters to try, the likeliest first."""
    if delimiter is None:
        return _DELIMITERS if suffix not in (".tsv", ".tab") else "\t,;|"
    if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError(f"delimiter must be one character; got {delimiter!r}.")
    return delimiter


def _repeats(cells: list[str], header: list[str]) -> bool:
    return cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(
    head: list[str], name: str, delimiters: str
) -> tuple[int, str, list[str]]:
    """Give the lines up to the header, its delimiter and its cells."""
    opening = re.compile(rf'(^|[{re.escape(delimiters)}]) *"')
    is_in_cell = False
    for number, line in enumerate(head, 1):
        # What lies in a quoted cell of several lines is prose, and names no column.
        outside = line.partition('"')[2] if is_in_cell else line
        if line.count('"') % 2:
            is_in_cell = not is_in_cell and bool(opening.search(line))
        for delimiter in delimiters:
            cells = _cells(outside, delimiter)
            if (
                not _is_in_table(head[:number], delimiter)
                and _find(cells, name) is not None
            ):
                return number, delimiter, cells
    delimiter, width = _find_delimiter(head, delimiters)
    rows = [_cells(line, delimiter) for line in head]
    first = next((cells for cells in rows if len(cells) == width), rows[0])
    raise ValueError(
        f"no column is named {name!r}; the first row is {[c[:30] for c in first]}. "
        "Name the column with text_column, or give its position, from 0, if the file "
        "has no header."
    )


def _is_in_table(lines: list[str], delimiter: str) -> bool:
    """Tell a last line that follows rows like it, and so is data, from a header."""

    def n_filled(line: str) -> int:
        return sum(bool(cell.strip()) for cell in _cells(line, delimiter))

    above = takewhile(n_filled, reversed(lines[:-1]))
    return any(
        n_filled(line) >= n_filled(lines[-1]) and not _COMMENT.match(line)
        for line in above
    )


def _finish_row(head: list[str], lines: Iterator[str]) -> None:
    """Read on to the end of a quoted cell, since one document may fill the head."""
    n_quotes = sum(line.count('"') for line in head)
    while n_quotes % 2 and len(head) < _LONGEST_HEAD and (line := next(lines, "")):
        head.append(line)
        n_quotes += line.count('"')


def _table_rows(head: list[str], delimiter: str) -> list[list[str]]:
    """Give the head's rows if this delimiter makes a table of it, and else none."""
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    rows = [cells for cells in reader if cells]
    if len(head) >= _HEAD_LINES:
        rows = rows[:-1] or rows  # The head may end inside a row.
    return rows if len(set(map(len, rows))) == 1 and len(rows[0]) > 1 else []


def _find_sure_delimiter(head: list[str], delimiters: str) -> tuple[str, int]:
    """Choose for a table without a header, where a wrong choice would not show."""
    if delimiters[0] == "\t":
        return _find_delimiter(head, "\t")
    fitting = [
        delimiter
        for delimiter in delimiters
        if (rows := _table_rows(head, delimiter))
        # The wrong delimiter cuts quoted cells in two.
        and not any(cell.count('"') % 2 for cell in chain(*rows))
    ]
    if len(fitting) > 1:
        raise ValueError(
            f"the cells could be split at any of {fitting}. Pass delimiter."
        )
    return _find_delimiter(head, "".join(fitting) or delimiters)


def _find_delimiter(head: list[str], delimiters: str) -> tuple[str, int]:
    """Give the first delimiter that makes a table of the head, and its width."""
    for delimiter in delimiters:
        if rows := _table_rows(head, delimiter):
            return delimiter, len(rows[0])
    first = next(line for line in head if line.strip())
    delimiter = next((mark for mark in delimiters if mark in first), delimiters[0])
    return delimiter, len(_cells(first, delimiter))


def _position(header: list[str], width: int, parameter: str, name: Any) -> int | None:
    if name is None:
        return None
    position = _find(header, name) if isinstance(name, str) else name
    if position is None or position >= width:
        columns = header or f"0 to {width - 1}"
        raise ValueError(f"{parameter}={name!r} is not among the columns {columns}.")
    return int(position)


def _split(
    lines: Iterator[str], number: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Give each row's first line and its cells.

    Many tab-separated files use no quoting, so that a quotation mark is only text.
    Where quoting fails, or would swallow lines that are whole rows, a line is a row.
    """
    taken: list[str] = []
    given_back: deque[str] = deque()

    def next_line() -> str | None:
        line = given_back.popleft() if given_back else next(lines, None)
        if line is not None:
            taken.append(line)
        return line

    def start_reader() -> Iterator[list[str]]:
        return csv.reader(
            iter(next_line, None),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=True,
        )

    def is_whole_row(line: str) -> bool:
        return delimiter == "\t" and line.count("\t") == width - 1

    def swallows_rows() -> bool:
        first, *between, last = taken
        rows = [line for line in between if line.strip() and not _COMMENT.match(line)]
        return width > 1 and all(map(is_whole_row, [first, *rows, last]))

    reader = start_reader()
    while True:
        taken.clear()
        try:
            cells = next(reader)
            is_quoted = len(taken) == 1 or not swallows_rows()
        except StopIteration:
            return
        except csv.Error:
            if not is_whole_row(taken[0]):
                raise ValueError(
                    f"the row on line {number} has a double quote that is not closed, "
                    'or one inside a cell that is not doubled ("").'
                ) from None
            is_quoted = False
        if not is_quoted:
            cells = taken[0].rstrip("\n").split("\t")
            given_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = start_reader()
        yield number, cells
        number += len(taken)

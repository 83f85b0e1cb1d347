"""Delimited text to rows of cells."""

import csv
import re
from typing import Any, NamedTuple

from ._entries import parse_number, pole_named

_SEPARATORS = "\t;|,"  # In order of preference: commas also occur inside cells.
_COMMENT = re.compile(r"\s*(#(#|\s|$)|//)")


class Row(NamedTuple):
    where: str
    cells: list[str]
    before_blank: bool = False


def split_rows(text: str) -> list[Row]:
    """Return the rows that hold something, all padded to one width."""
    lines = text.split("\n")
    hint = re.match(r'\s*"?sep=(.)"?\n', text)
    lines = [
        "" if _COMMENT.match(line) or (hint and line == hint[0].strip("\n")) else line
        for line in lines
    ]
    separator = hint[1] if hint else _find_separator(lines)
    records = _split_at(lines, separator) if separator else _split_at_space(lines)

    rows: list[Row] = []
    for number, cells in records:
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            if rows:
                rows[-1] = rows[-1]._replace(before_blank=True)
        # "#happy,2" rates a hashtag; a lone "#note" or a quoted "# note" is a comment.
        elif not (
            _COMMENT.match(cells[0]) or (cells[0][:1] == "#" and not any(cells[1:]))
        ):
            rows.append(Row(f"line {number}", cells))
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return rows


def _find_separator(lines: list[str]) -> str | None:
    # Quoted text, decimal commas and tabs that only pad are no evidence.
    lines = [
        re.sub(r'"[^"]*"|\[[^][]*\]|(?<=\d),(?=\d+\s*($|[;\t|]))', "x", line)
        for line in [line.strip(" ") for line in lines if line.strip()][-1000:]
    ]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    if all(re.search("[,;]\t", line) for line in lines if "\t" in line):
        counts["\t"] = 0
    best = max(_SEPARATORS, key=counts.__getitem__)
    return best if counts[best] else None


def _split_at(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    def reader(lines: list[str]) -> Any:
        return csv.reader(
            lines, delimiter=separator, skipinitialspace=True, strict=True
        )

    try:
        whole = reader([line.rstrip(" ") + "\n" for line in lines])
        records, start = [], 1
        for cells in whole:
            records.append((start, cells))
            start = whole.line_num + 1
    except csv.Error:
        # Quotation marks that do not pair up are part of the words (emoticons).
        records = []
        for number, line in enumerate(lines, 1):
            try:
                cells = next(reader([line.rstrip(" ")]), [])
            except csv.Error:
                cells = [
                    re.sub(r'^\s*"(.*)"\s*$', r"\1", cell)
                    for cell in line.split(separator)
                ]
                if any(re.match(r'\s*"\w', cell) for cell in cells):
                    raise ValueError(
                        f"line {number} has a quotation mark that is not closed; "
                        "close or remove it."
                    ) from None
            records.append((number, cells))
    return records


def _split_at_space(lines: list[str]) -> list[tuple[int, list[str]]]:
    """Split "not good -2". Two plain words could be a phrase, so they stay whole."""
    records = []
    for number, line in enumerate(lines, 1):
        cells = line.rsplit(maxsplit=1)
        is_rated = cells and (
            parse_number(cells[-1]) is not None or pole_named(cells[-1])
        )
        records.append((number, cells if is_rated else [line]))
    return records

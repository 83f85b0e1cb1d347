"""A dictionary's rows of cells, without its notes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from skprior._readers.tables import ERRORS, Rows, sniff_delimiter, split_rows

from ._entries import parse_number, pole_named

COMMENT = re.compile(r"\s*(#(#|\s|$)|//)")
_BLANK = re.compile("(:?-{2,}:?)?")  # Or the rule below a header in Markdown.


class Row(NamedTuple):
    where: str
    cells: list[str]
    before_blank: bool = False


Grid = list[Row]


def is_rating(cell: str) -> bool:
    return parse_number(cell.strip()) is not None or bool(pole_named(cell))


def delimited_rows(lines: list[str], notes: list[str], mark: str | None = None) -> Rows:
    """Split lines at ``mark`` or the likeliest delimiter, and leave comments empty."""
    hint = re.fullmatch(r'\s*"?sep=(.)"?', lines[0])
    kept = ["" if COMMENT.match(line) else line.rstrip(" ") for line in lines]
    kept[0] = "" if hint else kept[0]
    sample = [line for line in kept if line[:1] not in ";"][-200:]
    is_given = mark is not None
    # No word holds a tab, though a cell beside one may list several, as in SentiWS.
    has_tabs = all(re.search(r"[^,;]\t", line) for line in sample)
    mark = mark or (hint[1] if hint else "\t" if has_tabs else None)
    mark = mark or sniff_delimiter(sample) or " "
    if mark != ";":  # Hu and Liu's notes start with a semicolon, as does ";)".
        note = re.compile(rf";(;| \w|[^{re.escape(mark)}]*$)")
        kept = ["" if note.match(line) else line for line in kept]
    # "not good -2" is rated, but in a list "catch 22" is an entry.
    if mark == " " and not is_given:
        split = [line.rsplit(maxsplit=1) or [""] for line in kept]
        rated = [cells if cells[1:] and is_rating(cells[1]) else [] for cells in split]
        is_table = 2 * sum(map(bool, rated)) > sum(map(bool, kept))
        whole = enumerate(line.strip('"') for line in kept)
        return ((at + 1, (is_table and rated[at]) or [line]) for at, line in whole)
    # Above pairs, the header may be a comment, as NumPy writes it.
    for at, line in enumerate(lines[:-1][:20]):
        names, below = re.findall(r"[^\W\d][\w ]*", line), kept[at + 1].split(mark)
        is_header = len(names) == 2 and mark in line and all(map(pole_named, names))
        if is_header and COMMENT.match(line.lstrip('"')) and below[1:]:
            has_ratings = any(is_rating(cell.strip('"')) for cell in below)
            kept[at] = "" if has_ratings else mark.join(names)
    return split_rows(kept, mark, notes)


def tidy_rows(numbered: Iterable[tuple[int, list[str]]]) -> Grid:
    """Keep the rows that hold something, all padded to one width."""
    rows: Grid = []
    for number, cells in numbered:
        if all(map(_BLANK.fullmatch, cells := [cell.strip() for cell in cells])):
            rows[-1:] = [row._replace(before_blank=True) for row in rows[-1:]]
        # "#happy,2" rates a hashtag; a lone "#note" or a quoted "# note" is a comment.
        elif not COMMENT.match(cells[0]) and (
            cells[0][:1] != "#" or any(cells[1:]) or cells[0] in ERRORS
        ):
            rows.append(Row(f"line {number}", cells))
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return rows

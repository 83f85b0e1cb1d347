"""The rows of a workbook's sheet, as a person sees them. calamine reads the cells."""

import numbers
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

from skprior._readers.source import Source
from skprior._readers.tables import Rows, as_text, opened
from skprior._text.quoting import name_words

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# calamine allocates 32 bytes for each cell of the rectangle around those in use.
# Beyond this many, one in a hundred must be in use.
_MOST_CELLS = 4_000_000
_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_DOCUMENT_TAG = re.compile(
    rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])[^>]*"
)
# A formula that was never computed. One that gave "" has the type "str".
_UNCOMPUTED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]* t="str")[^>]*>\s*'
    rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v ?/>|<v></v>|</c>)"
)
_HIDDEN_ROW = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"')


def workbook_rows(
    source: Source, sheet: str | int | None, columns: Iterable[Any]
) -> Rows:
    """Give a sheet's cells as text. Positions among ``columns`` count from column A."""
    positions = [int(at) for at in columns if isinstance(at, numbers.Integral)]
    with opened(source, "python_calamine", "excel", "a workbook") as (calamine, file):
        archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
        if archive and "content.xml" in archive.namelist():  # It is loaded whole.
            _check_extent(_open_document_cells(archive.read("content.xml")))
        file.seek(0)
        book = calamine.load_workbook(file)
        names, visible = book.sheet_names, calamine.SheetVisibleEnum.Visible
        hidden = [s.name for s in book.sheets_metadata if s.visible != visible]
        chosen = [name for at, name in enumerate(names) if sheet in (None, at, name)]
        chosen.sort(key=hidden.__contains__)
        sheets = (_load_sheet(book, archive, name) for name in chosen)
        filled = (each for each in sheets if each.cells.start)
        first, second = next(filled, None), next(filled, None)
    if not chosen:
        raise ValueError(f"sheet={sheet!r} is not among the sheets {names}.")
    if not first:
        return
    name = first.cells.name
    if second and (second.cells.name not in hidden or name in hidden):
        source.notes.append(f"Read {name!r} of {names}; choose with sheet=.")
    if rows := list(map(int, _HIDDEN_ROW.findall(first.xml))):
        source.notes.append(
            f"Rows that are hidden or filtered out were read too: {name_words(rows, 5)}"
            ". Delete those that do not belong."
        )
    lost = [(int(row) - 1, _column(at)) for at, row in _UNCOMPUTED.findall(first.xml)]
    left = min(column for _, column in [first.cells.start, *lost])
    if empty := [at for at in positions if at < left]:
        raise ValueError(
            f"the column at position {empty[0]} is empty. Positions count from column "
            f"A, which is 0, and the first that holds anything is {left}."
        )
    yield from _rows(first, lost, 0 if positions else left)


class _Sheet(NamedTuple):
    cells: Any
    merged: list[Any]
    xml: bytes  # of xlsx only


def _load_sheet(book: Any, archive: zipfile.ZipFile | None, name: str) -> _Sheet:
    parts = archive.namelist() if archive else []
    xml = _sheet_xml(archive, name) if archive and "xl/workbook.xml" in parts else b""
    _check_extent((int(cell[2]), _column(cell[1]) + 1) for cell in _CELL.finditer(xml))
    is_ods = "content.xml" in parts
    # calamine reads no merged cells from OpenDocument.
    cells = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    return _Sheet(cells, [] if is_ods else cells.merged_cell_ranges, xml)


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    part = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read("xl/" + part.lstrip("/").removeprefix("xl/"))


def _open_document_cells(xml: bytes) -> Iterator[tuple[int, int]]:
    """Give the row and column, from 1, of each cell with a value."""
    row = column = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(xml):
        times = re.search(rb'-repeated="(\d+)"', tag[0])
        step = int(times[1]) if times else 1
        if tag[1] == b"-cell":
            column += step
            yield from [(row, column)] * (b"value-type" in tag[0])
        else:
            row, column = row + step if tag[1] else 0, 0


def _check_extent(cells: Iterable[tuple[int, int]]) -> None:
    """Refuse a sheet that a stray cell has made far larger than its table."""
    n_cells = height = width = 0
    for row, column in cells:
        n_cells, height, width = n_cells + 1, max(height, row), max(width, column)
    if height * width > max(_MOST_CELLS, 100 * n_cells):
        raise ValueError(
            f"a sheet reaches to row {height:,} and column {width:,}, but is almost "
            "empty, and would fill the memory. Delete the stray cells."
        )


@cache
def _column(letters: bytes) -> int:
    return sum((c - ord("@")) * 26**at for at, c in enumerate(letters[::-1])) - 1


def _rows(sheet: _Sheet, lost: list[tuple[int, int]], left: int) -> Rows:
    """Stream rows of one width, up to the last that holds more than spaces."""
    bottom, right = map(max, zip(*[sheet.cells.end, *lost], strict=True))
    lost_in = defaultdict(list)
    for row, column in lost:
        lost_in[row].append(column)
    merges, spread = sorted(sheet.merged, reverse=True), dict[int, tuple[int, str]]()
    rows, n_given = sheet.cells.iter_rows(preserve_errors=True), sheet.cells.start[0]
    for row in range(bottom + 1):
        cells = [""] * sheet.cells.start[1] + list(map(as_text, next(rows, ())))
        cells += [""] * (right + 1 - len(cells))
        for column in lost_in.pop(row, ()):
            cells[column] = "#ERROR!"
        if not "".join(cells).strip():
            continue
        # A merged cell is repeated in each of its rows that holds anything else.
        while merges and merges[-1][0][0] <= row:
            (top, column), (last, _) = merges.pop()
            if top == row and column <= right:
                spread[column] = last, cells[column]
        for column, (last, text) in spread.items():
            cells[column] = text if row <= last else cells[column]
        yield from ((at + 1, [""] * (right + 1 - left)) for at in range(n_given, row))
        yield (n_given := row + 1), cells[left:]

"""The rows of a workbook's sheet, as a person sees them. calamine reads the cells."""

import numbers
import re
import zipfile
from collections.abc import Iterable
from typing import IO, Any
from xml.etree import ElementTree

from skprior._readers.source import Source
from skprior._readers.tables import Rows, as_text, opened
from skprior._text.quoting import name_words

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# An error, or a formula that was never computed. One that gave "" has the type "str".
_LOST_CELL = re.compile(
    rb'<c r="(\w+)"(?:[^>]* t="e"|(?![^>]* t="str")[^>]*>\s*'
    rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v ?/>|<v></v>|</c>))"
)
_HIDDEN_ROW = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"')


def workbook_rows(
    source: Source, sheet: str | int | None, columns: Iterable[Any]
) -> Rows:
    """Give a sheet's cells as text. Positions among ``columns`` count from column A."""
    positions = [at for at in columns if isinstance(at, numbers.Integral)]
    with opened(source, "python_calamine", "excel", "a workbook") as (calamine, file):
        book = calamine.load_workbook(file)
        names, visible = book.sheet_names, calamine.SheetVisibleEnum.Visible
        hidden = [s.name for s in book.sheets_metadata if s.visible != visible]
        chosen = [name for at, name in enumerate(names) if sheet in (None, at, name)]
        chosen.sort(key=hidden.__contains__)
        is_ods = _is_open_document(file)  # calamine reads no merged cells from these.
        sheets = (
            book.get_sheet_by_name(n, load_merged_cells=not is_ods) for n in chosen
        )
        filled = (found for found in sheets if found.start)
        first, second = next(filled, None), next(filled, None)
        remarks = _remark_on_cells(file, first.name) if first else []
    if not chosen:
        raise ValueError(f"sheet={sheet!r} is not among the sheets {names}.")
    if not first:
        return
    if second and (second.name not in hidden or first.name in hidden):
        source.notes.append(f"Read {first.name!r} of {names}; choose with sheet=.")
    source.notes += remarks
    rows = first.to_python(skip_empty_area=False)
    _fill_merged(rows, [] if is_ods else first.merged_cell_ranges)
    top, left = first.start
    if empty := [int(at) for at in positions if int(at) in range(left)]:
        raise ValueError(
            f"the column at position {empty[0]} is empty. Positions count from column "
            f"A, which is 0, and the first that holds anything is {left}."
        )
    for number, row in enumerate(rows[top:], top + 1):
        yield number, list(map(as_text, row if positions else row[left:]))


def _is_open_document(file: IO[bytes]) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return "content.xml" in archive.namelist()


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> None:
    """Repeat a merged cell in each of its rows, unless the row holds nothing else."""
    is_used = [any(cell != "" for cell in row) for row in rows] if ranges else []
    for (top, left), (bottom, _) in ranges:
        for at in range(top + 1, min(bottom + 1, len(rows))):
            if is_used[at] and left < len(rows[at]):
                rows[at][left] = rows[top][left]


def _remark_on_cells(file: IO[bytes], name: str) -> list[str]:
    """Name the cells of an xlsx sheet that calamine gives as empty, and hidden rows."""
    if not zipfile.is_zipfile(file):
        return []
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return []
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        part = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = archive.read("xl/" + part.lstrip("/").removeprefix("xl/"))
    remarks = []
    if lost := [cell.decode() for cell in _LOST_CELL.findall(xml)]:
        remarks.append(
            "Cells that hold an error, or a formula with no value, were read as empty: "
            f"{name_words(lost, 5)}. A spreadsheet takes text that starts with =, + or "
            "- for a formula; put an apostrophe before it."
        )
    if rows := list(map(int, _HIDDEN_ROW.findall(xml))):
        remarks.append(
            f"Rows that are hidden or filtered out were read too: {name_words(rows, 5)}"
            ". Delete those that do not belong."
        )
    return remarks

"""Pick each document, with its time and category, from a file's rows or objects."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from typing import Any

from skprior._readers import tables
from skprior._readers.json_values import unfold_frame
from skprior._readers.source import Source, unpacked
from skprior._readers.tables import Rows, find_name

# The columns to read by parameter name, starting with "text_column".
Columns = dict[str, Any]
# Where in its file a document starts, and its value in each of those columns.
Records = Iterator[tuple[str, list[Any]]]

_HEAD_ROWS, _HEAD_LINES = 50, 250
_NO_DELIMITER = "\udc1f"  # For a table of one column. No text holds it.
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__\S+")
_COMMENT = re.compile(r"\s*(#+(\s|$)|//\s|```\w*\s*$|sep=.?$|\x1a)")
_NUMBERING = re.compile(r"\s*\d[\d\s./:-]*")
_QUOTE = "Put text that holds the delimiter or a line break in double quotes."
_FILLED = f"Rows lack cells from line {{}}, which were taken as empty. {_QUOTE}"
_SKIPPED = "Skipped empty rows, notes or headers from line {}. See quoting='csv'."
_NULLS = "Skipped blank lines from line {}. If they are rows, pass quoting='csv'."
_MISSING = (
    "From line {}, some texts are NA or an error such as #NAME?, which was read as it "
    "stands. If it marks a missing value, drop those rows; if not, pass quoting='csv'."
)
_NO_VALUE = tables.ERRORS | {"NA", "<NA>", "NaN", "NULL", "\\N"}
# A column's name, and what Qualtrics writes below it.
_SURVEY_LABELS = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}


def plain_records(source: Source, by_line: bool) -> Records:
    """Give the whole file as a document, or each of its lines."""
    texts, text = source.lines() if by_line else ["".join(source.text())], "none"
    for number, text in enumerate(texts, 1):
        if "\0" in text and source.errors == "strict":
            number += text.count("\n", 0, text.index("\0"))
            raise ValueError(f"line {number} holds a NUL. Remove it, or pass encoding.")
        if "\r" in text:
            text = text.rstrip("\r") if by_line else re.sub("\r\n?", "\n", text)
        if "__label__" in text:  # As words, the labels would leak into the features.
            text = _FASTTEXT_LABEL.sub("", text)
        yield f"line {number}", [text]
    if by_line and not text.strip():
        source.notes.append("It ends in blank lines, and each is an empty document.")


def object_records(values: Iterable[tuple[str, Any]], columns: Columns) -> Records:
    """Read JSON values, or rows of Parquet."""
    name, *others = columns.values()
    for where, record in _objects(values):
        if columns["text_column"] is None and name != "text":
            name = _guess_text_field(record, others, name, where)
        row = [
            record[key] if key in record else _field(record, parameter, key, where)
            for parameter, key in zip(columns, [name, *others], strict=True)
        ]
        if not _is_document(row[0]):
            raise ValueError(
                f"{where} has {'null' if row[0] is None else row[0]!s:.40} as "
                f"{name!r}, which is neither text nor a list of tokens. Drop it, or "
                "give it an empty string."
            )
        yield where, row


def _objects(values: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for number, (where, value) in enumerate(values):
        if not isinstance(value, str | dict):
            raise ValueError(f'{where} is not an object such as {{"text": "..."}}.')
        if number == 0 and isinstance(value, dict) and (rows := unfold_frame(value)):
            yield from _objects((f"row {n}", row) for n, row in enumerate(rows, 1))
        else:
            yield where, {"text": value} if isinstance(value, str) else value


def _guess_text_field(
    record: dict[str, Any], others: list[Any], earlier: str | None, where: str
) -> str:
    """Give the only text's name, unless the documents could be in another field."""
    others = list(dict.fromkeys(others))  # One field may give time and category.
    rest = {k: v for k, v in record.items() if find_name(others, k) is None}
    texts = [name for name, value in rest.items() if _is_document(value)]
    if earlier is None:
        # Beside a null or a nested value, the only string may well be an identifier.
        vague = [k for k, v in rest.items() if isinstance(v, str | list | dict | None)]
        is_clear = len(texts) == len(vague) == 1 and find_name([*rest], "text") is None
        return texts[0] if is_clear else "text"
    if new := [name for name in texts if find_name([earlier], name) is None]:
        raise ValueError(
            f"{where} has text in {new[0]!r}, which the first record lacks. Name the "
            "field to read with text_column."
        )
    return earlier


def _is_document(value: Any) -> bool:
    is_tokens = isinstance(value, list) and set(map(type, value)) <= {str}
    return is_tokens or isinstance(value, str)


def _field(record: Any, parameter: str, name: str, where: str) -> Any:
    """Give a field, or a nested one such as ``data.text`` or ``labels.0``."""
    rest = name
    while isinstance(record, dict | list):
        keys = list(record if isinstance(record, dict) else range(len(record)))
        if (at := find_name(keys, rest)) is not None:
            return record[keys[at]]
        first, _, rest = rest.partition(".")
        if (at := find_name(keys, first)) is None:
            raise ValueError(
                f"{where} has no field {name!r}, only {keys!s:.300}. Name one with "
                f"{parameter}, or a nested one as in 'data.text'."
            )
        record = record[keys[at]]
    return None


def delimited_rows(
    source: Source, name: Any, delimiter: str | None, quoting: str
) -> Rows:
    """Split at the delimiter that stands beside ``name`` in the header, if any does."""
    lines = source.lines()
    head, is_padded = list(islice(lines, _HEAD_LINES)), True
    tab = "\t" if unpacked(source.path).suffix.lower() in (".tsv", ".tab") else None
    marks = delimiter or tables.DELIMITERS
    for line, mark in product(head if isinstance(name, str) else [], marks):
        # "text\t" is no lone name with stray space after it.
        is_split = mark in line or not set(marks).intersection(line)
        if is_split and find_name(line.replace('"', "").split(mark), name) is not None:
            delimiter = mark if mark in line else delimiter or tab or _NO_DELIMITER
            padded_quote = re.search(rf'{re.escape(mark)} +"\w', "\n".join(head))
            is_padded = f"{mark} " in line or padded_quote is not None
            break
    delimiter = delimiter or tab or tables.sniff_delimiter(head) or ","
    return tables.split_rows(
        chain(head, lines), delimiter, source.notes, quoting, is_padded=is_padded
    )


def _header(rows: Rows, name: str) -> list[str]:
    """Read up to the row that holds the name and, unlike data, follows none like it."""
    widest, above = list[str](), 0
    for _, cells in islice(rows, _HEAD_ROWS):
        filled = [cell[:30] for cell in cells if cell.strip()]
        if len(filled) > above and find_name(cells, name) is not None:
            return cells
        if not (filled and _COMMENT.match(filled[0])):
            widest = max(widest, filled, key=len)
            above = max(above, len(filled)) if filled else 0
    if widest:
        raise ValueError(
            f"no column is named {name!r}; the first row is {widest}. Name the column "
            "with text_column, or give its position, from 0, if there is no header."
        )
    return []


def row_records(
    rows: Rows, columns: Columns, notes: list[str], skips: bool, is_sheet: bool
) -> Records:
    """Take the columns from each row. ``skips`` passes over rows that hold no data."""
    name = columns["text_column"]
    header = _header(rows, name) if isinstance(name, str) else []
    if len(header) == 1:
        rows = _with_null_rows(rows, notes, skips)
    if header and skips:
        rows = _without_survey_headers(rows, header)
    if not (first := next((row for row in rows if row[1]), None)):
        return
    width = len(header or first[1])
    positions = [_position(header, width, *column) for column in columns.items()]
    named = [at for at, name in enumerate(header) if name.strip()] or [width - 1]
    needed, text_at = max(named[-1], *positions) + 1, positions[0]
    is_numbered = text_at and _NUMBERING.fullmatch(first[1][0])
    repeats = [header, ["\ufeff" + "".join(header[:1]), *header[1:]]]  # Joined files.
    if is_sheet and header and first[1][text_at] == header[text_at]:
        repeats.append(first[1])  # The name is merged over two rows of the header.
    short, remarks = None, dict[str, int]()
    for number, cells in chain([first], rows):
        if is_sheet and any(cells[at] in tables.ERRORS for at in positions):
            raise ValueError(f"line {number} holds {tables.LOST_CELL}")
        is_plain = len(cells) == width and cells[text_at].strip() and not short
        if is_plain and skips and len(text := cells[text_at]) < 8 and text in _NO_VALUE:
            remarks.setdefault(_MISSING, number)
        if is_plain and cells not in repeats:  # Nearly every row, so it goes first.
            yield f"line {number}", [cells[at] for at in positions]
            continue
        is_short = len(cells) < needed
        is_note = cells and _COMMENT.match(cells[0]) and not any(cells[1:])
        is_blank = not "".join(cells).strip(None if is_short else " ")
        is_empty = is_blank or (is_note and (text_at or is_short))
        if (is_empty or cells in repeats) and (is_short or (skips and width > 1)):
            if not is_short:
                remarks.setdefault(_SKIPPED, number)
            continue
        # A short row lacks its empty cells, or is half of one that a line break cut.
        # Where rows are numbered, the second half shows by having no number.
        short = short or ((number, cells) if is_short else None)
        is_cut = short and is_numbered and not _NUMBERING.fullmatch(cells[0])
        if is_cut or (len(cells) > width and any(map(str.strip, cells[width:]))):
            number, cells = short if short and is_cut else (number, cells)
            raise ValueError(
                f"line {number} has {len(cells)} cells, where the table has {width}. "
                f"{_QUOTE} Remove notes that are not rows."
            )
        short = (number, cells) if is_short else None
        if is_short and not is_numbered:
            remarks.setdefault(_FILLED, number)
        yield f"line {number}", [cells[p] if p < len(cells) else "" for p in positions]
    notes.extend(remark.format(number) for remark, number in remarks.items())


def _with_null_rows(rows: Rows, notes: list[str], skips: bool) -> Rows:
    """In a table of one column, a blank line is spacing, or a null from polars."""
    blank, is_inside = None, False
    for number, cells in rows:
        if skips and cells in ([], ["```"]):  # The second ends a block of Markdown.
            blank = blank or number
        else:
            is_inside = blank is not None
            yield number, cells or [""]
    notes += [_NULLS.format(blank)] * is_inside


def _without_survey_headers(rows: Rows, header: list[str]) -> Rows:
    """Drop the questions and codes that Qualtrics and SurveyMonkey put below names."""
    head = list(islice(rows, 2))
    for at, (_, cells) in reversed(list(enumerate(head))):
        is_codes = cells and all(cell.startswith('{"ImportId":') for cell in cells)
        is_labels = _SURVEY_LABELS.intersection(zip(header, cells, strict=False))
        if is_codes or (at == 0 and (is_labels or "Open-Ended Response" in cells)):
            return chain(head[at + 1 :], rows)
    return chain(head, rows)


def _position(header: list[str], width: int, parameter: str, name: Any) -> int:
    position = find_name(header, name) if isinstance(name, str) else name
    if position is None or position >= width:
        columns = header or f"0 to {width - 1}"
        raise ValueError(f"{parameter}={name!r} is not among the columns {columns}.")
    return int(position)

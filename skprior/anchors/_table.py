"""Read tables of words with scores, poles or antonyms."""

import math
from collections.abc import Mapping, Sequence
from statistics import mode

from ._categories import Contents, Path
from ._columns import Roles, find_columns, is_numeric
from ._entries import POLES, clean_word, fold, is_missing, listing, parse_number
from ._rows import Row


def read_table(
    rows: list[Row],
    contents: Contents,
    *,
    columns: Mapping[str, str | int] | None = None,
    header: bool | None = None,
    categories: Sequence[str] = (),
    prefer_scores: bool = False,
    parent: Path = (),
) -> None:
    """Add a table's words to `contents`."""
    roles, names, rows = find_columns(rows, columns, header, categories, contents.notes)
    if "score" in roles and "pole" in roles:
        flags = {row.cells[roles["score"]] for row in rows}
        words = [row.cells[roles["word"]] for row in rows]
        if flags == {"0", "1"} and len(set(words)) < len(words):
            # The NRC lexicon lists every word under every category, with 0 or 1.
            rows = [row for row in rows if row.cells[roles["score"]] == "1"]
        elif prefer_scores:
            del roles["pole"]

    dimensions = {parent: rows}
    if "dimension" in roles:
        groups = _group(rows, roles["dimension"], "dimension")
        dimensions = {(*parent, name): group for name, group in groups.items()}
    for path, own_rows in dimensions.items():
        if "pole" in roles:
            _read_poles(own_rows, roles, path, contents)
        elif "score" in roles:
            _read_scores(own_rows, roles, path, contents)
        else:
            _read_columns(own_rows, roles, names, path, contents)


def _label(row: Row, column: int, role: str) -> str:
    if not row.cells[column]:
        raise ValueError(
            f"{row.where} has no {role}: {listing(filter(None, row.cells))}. Fill it "
            "in, or start the line with '# ' to make it a comment."
        )
    return clean_word(row.cells[column], row.where)


def _group(rows: list[Row], column: int, role: str) -> dict[str, list[Row]]:
    """Group rows by a label, under its most common spelling."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(fold(_label(row, column, role)), []).append(row)
    return {
        mode(_label(row, column, role) for row in group): group
        for group in groups.values()
    }


def _read_poles(rows: list[Row], roles: Roles, path: Path, contents: Contents) -> None:
    for label, group in _group(rows, roles["pole"], "pole").items():
        for row in group:
            contents.add((*path, label), _label(row, roles["word"], "word"))


def _read_scores(rows: list[Row], roles: Roles, path: Path, contents: Contents) -> None:
    rated = []
    decimal_marks: dict[str, Row] = {}
    for row in rows:
        cell = row.cells[roles["score"]]
        if not row.cells[roles["word"]] and is_missing(cell):
            continue
        score = math.nan if is_missing(cell) else parse_number(cell)
        if score is None:
            raise ValueError(
                f"{row.where}: the score {cell[:60]!r} is not a plain number. Correct "
                "it, or start the line with '# ' to make it a comment."
            )
        for mark in ".,":
            if mark in cell and not is_missing(cell):
                decimal_marks.setdefault(mark, row)
        rated.append((_label(row, roles["word"], "word"), score))
    if len(decimal_marks) > 1:
        raise ValueError(
            f"{decimal_marks['.'].where} has a point in its score and "
            f"{decimal_marks[','].where} a comma. Use one decimal mark, and no "
            "thousands separator."
        )
    if len(rated) > 2 and rated[-1][0].lower() in ("total", "sum"):
        total = sum(score for _, score in rated[:-1])
        if math.isclose(rated[-1][1], total, abs_tol=1e-9):
            contents.notes.append(f"Skipped {rows[-1].where} as a row of totals.")
            rated.pop()
    contents.scores.setdefault(path, []).extend(rated)


def _read_columns(
    rows: list[Row],
    roles: Roles,
    names: list[str] | None,
    path: Path,
    contents: Contents,
) -> None:
    """Read a column a category: its words, or marks beside a column of words."""
    for role, column in roles.items():
        if role in ("word", "dimension"):
            continue
        label = role if role in POLES or not names else names[column]
        words = contents.lists.setdefault((*path, label), [])
        if "word" not in roles and is_numeric(rows, column):
            raise ValueError(
                f"the column {label!r} holds numbers, and no column is named 'word'. "
                "Pass the column of words too, as in columns={'word': 0, "
                "'positive': 1, 'negative': 2}."
            )
        for row in rows:
            cell = row.cells[column]
            if "word" in roles:
                if cell == label or _is_marked(cell, row.where):
                    words.append(_label(row, roles["word"], "word"))
            elif cell:
                words.append(clean_word(cell, row.where))
            elif names is None and role != "neutral":
                _label(row, column, "antonym")


def _is_marked(cell: str, where: str) -> bool:
    number = parse_number(cell)
    if number is not None and number.is_integer():
        return number > 0  # Loughran and McDonald mark by year; negative if withdrawn.
    if cell.lower() in ("x", "true", "yes"):
        return True
    if cell.lower() in ("false", "no") or is_missing(cell):
        return False
    raise ValueError(
        f"{where}: {cell[:60]!r} does not say whether the word is in the category; "
        "mark it with 1 or 0. For ratings, pass columns={'word': ..., 'score': ...}."
    )

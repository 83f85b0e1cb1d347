"""Read tables of words with scores, poles or antonyms."""

import math
import re
from itertools import compress
from statistics import mode

from skprior._text.quoting import name_words

from ._categories import SPLIT, Contents, Path
from ._columns import Roles, find_roles, is_numeric, split_header
from ._entries import clean_word, fold, is_missing, parse_number, pole_named
from ._rows import Grid, Row

_LISTED = re.compile(r"(?<=[\w*])[,;] ?(?=[^\W\d])")  # A pole's words in one cell.
_INTENSITY = re.compile("intensity", re.I)
_FIX = "or start the line with '# ' to make it a comment."


def read_rows(rows: Grid, contents: Contents, stem: str) -> None:
    """Read a file's table, or its list of words as the category ``stem``."""
    contents.has_table = True
    if any(any(row.cells[1:]) for row in rows):
        names, rows = split_header(rows, contents)
        return read_table(rows, contents, (), names)
    if any(contents.columns.values()):
        raise ValueError(f"it has one column, so columns= cannot apply. {SPLIT}")
    for row in rows[1:] if contents.header else rows:
        contents.add((stem,), row.cells[0], row.where)


def read_table(rows: Grid, contents: Contents, path: Path, names: list[str]) -> None:
    """Add the words in a table's rows of data to `contents`."""
    if not rows:
        raise ValueError("the table has a header but no rows of words.")
    contents.has_table = True
    if _is_total(rows):
        contents.notes.append(f"Skipped {rows.pop().where} as a row of totals.")
    roles = find_roles(names, rows, contents)
    has_intensities = False
    if "pole" in roles:
        # The NRC lexicon lists every word under every category, with 0 or 1.
        spare = [at for at in range(len(rows[0].cells)) if at not in roles.values()]
        repeats = len(rows) / len({row.cells[roles["word"]] for row in rows})
        for at in [roles["score"]] if "score" in roles else spare * (repeats >= 2):
            cells = [row.cells[at].lower() for row in rows]
            flags = [parse_number(cell) or cell == "true" for cell in cells]
            if set(flags) == {0, 1} and repeats > 1:
                rows = list(compress(rows, flags))
                break
        else:
            named = [at for at in spare if names and _INTENSITY.search(names[at])]
            if contents.prefer_scores and ("score" in roles or len(named) == 1):
                roles = roles if "score" in roles else roles | {"score": named[0]}
                scores = (parse_number(row.cells[roles["score"]]) or 0 for row in rows)
                has_intensities = min(scores) >= 0 and not contents.midpoint
                if not has_intensities:
                    del roles["pole"]
    for own_path, own_rows in _group(rows, roles, "dimension", path).items():
        if has_intensities:
            for category, group in _group(own_rows, roles, "pole", own_path).items():
                rated = _read_scores(group, roles, contents)
                contents.intensities.setdefault(category, []).extend(rated)
        elif "pole" in roles:
            for category, group in _group(own_rows, roles, "pole", own_path).items():
                for row in group:
                    cell = _cell(row, roles["word"], "word")
                    is_one = group[1:] or cell.startswith("[")
                    for word in [cell] if is_one else _LISTED.split(cell):
                        contents.add(category, word, row.where)
        elif "score" in roles:
            rated = _read_scores(own_rows, roles, contents)
            contents.scores.setdefault(own_path, []).extend(rated)
        else:
            _read_columns(own_rows, roles, bool(names), own_path, contents)


def _is_total(rows: Grid) -> bool:
    """Tell a last row of sums from an entry for the word "total"."""
    if len(rows) < 3 or not {"total", "sum"} & set(map(fold, rows[-1].cells)):
        return False
    columns = zip(*(map(parse_number, row.cells) for row in rows), strict=True)
    gaps = [c[-1] - sum(filter(None, c[:-1])) for c in columns if c[-1] is not None]
    return bool(gaps) and max(map(abs, gaps)) < 1e-9


def _cell(row: Row, column: int, role: str) -> str:
    if not row.cells[column]:
        shown = name_words(filter(None, row.cells))
        hint = " If each column lists a category, pass header=True." * (
            role == "antonym"
        )
        raise ValueError(
            f"{row.where} has no {role}: {shown}. Fill it in, {_FIX}{hint}"
        )
    return clean_word(row.cells[column], row.where)


def _group(rows: Grid, roles: Roles, role: str, path: Path) -> dict[Path, Grid]:
    """Group rows by a label, if they have one, under its most common spelling."""
    if role not in roles:
        return {path: rows}
    groups: dict[str, Grid] = {}
    for row in rows:
        groups.setdefault(fold(_cell(row, roles[role], role)), []).append(row)
    return {
        (*path, mode(_cell(row, roles[role], role) for row in group)): group
        for group in groups.values()
    }


def _read_scores(
    rows: Grid, roles: Roles, contents: Contents
) -> list[tuple[str, float]]:
    rated, marks = [], dict[str, str]()
    for row in rows:
        cell = row.cells[roles["score"]]
        if (score := math.nan if is_missing(cell) else parse_number(cell)) is None:
            cause = f"the score {cell[:60]!r} is not a plain number"
            raise ValueError(f"{row.where}: {cause}. Correct it, {_FIX}")
        if row.cells[roles["word"]] or not is_missing(cell):
            entries = [_cell(row, roles["word"], "word")]
            entries += row.cells[roles["forms"]].split(",") if "forms" in roles else []
            for entry in filter(None, entries):
                rated += [(word, score) for word in contents.words(entry, row.where)]
            marks = {mark: row.where for mark in ".," if mark in cell != "."} | marks
    if len(marks) > 1:
        raise ValueError(
            f"{marks['.']} has a point in its score and {marks[',']} a comma. Use one "
            "decimal mark, and no thousands separator."
        )
    return rated


def _read_columns(
    rows: Grid, roles: Roles, has_header: bool, path: Path, contents: Contents
) -> None:
    """Read a column a category: its words, or marks beside a column of words."""
    for role in [role for role in roles if role not in ("word", "dimension")]:
        column, category = roles[role], (*path, role.removeprefix("="))
        contents.lists.setdefault(category, [])
        if "word" not in roles and is_numeric(rows, column):
            raise ValueError(
                f"the column {category[-1]!r} holds numbers, and no column is named "
                "'word'. Pass columns={'word': 0, 'positive': 1, 'negative': 2}."
            )
        for row in rows:
            if "word" in roles:
                if _is_marked(row.cells[column], category[-1], row.where):
                    contents.add(category, _cell(row, roles["word"], "word"), row.where)
            elif row.cells[column] or not (has_header or role == "neutral"):
                contents.add(category, _cell(row, column, "antonym"), row.where)


def _is_marked(cell: str, label: str, where: str) -> bool:
    number = parse_number(cell)
    if number is not None and number.is_integer():
        return number > 0  # Loughran and McDonald mark by year; negative if withdrawn.
    if cell.lower() in ("x", "true", "yes", label.lower()) or pole_named(cell) == label:
        return True
    if cell.lower() in ("false", "no") or is_missing(cell):
        return False
    raise ValueError(
        f"{where}: {cell[:60]!r} does not say whether the word is in the category; "
        "mark it with 1 or 0. For ratings, pass columns={'word': ..., 'score': ...}."
    )

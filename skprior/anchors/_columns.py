"""Find a table's header, and which column plays which role."""

import re
from collections.abc import Mapping, Sequence

from ._entries import (
    POLES,
    fold,
    is_missing,
    listing,
    misspelt_pole,
    parse_number,
    pole_named,
)
from ._rows import Row

ROLES = ("word", "score", "pole", "dimension", *POLES)
Roles = dict[str, int]

_NAMES = {
    "word": "word words term terms token entry lemma phrase dicterm anchor feature "
    "pattern wort mot palabra",
    "dimension": "dimension dim axis concept foundation",
    # Scores or poles: the column's content decides.
    "value": "score value valence rating mean weight pole polarity sentiment label "
    "category class side sign orientation direction emotion",
    "antonym": "antonym opposite",
}
_KIND_OF_NAME = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_PAIR_NAME = re.compile(r"(word|term|pole|antonym) ?[12ab]")
# Marks a column as scores, so that "(2)" or "40%" is reported as a faulty score.
_FIGURE = re.compile(r"[(+$-]*\d[\d.,\s]*[)%-]?")
_HEADER_WITHIN = 20
_ASK = (
    "Say which column is which, by name or by position from 0: for example "
    "columns={'word': 0, 'score': 1}, {'word': 0, 'pole': 1} or "
    "{'positive': 0, 'negative': 1}."
)


def find_columns(
    rows: list[Row],
    columns: Mapping[str, str | int] | None,
    header: bool | None,
    categories: Sequence[str],
    notes: list[str],
) -> tuple[Roles, list[str] | None, list[Row]]:
    """Return the role of each column, the header if any, and the data rows."""
    wanted = {fold(c) for c in (columns or {}).values() if isinstance(c, str)}
    top = None if header is False else _known_header(rows, wanted, categories, notes)
    if top is None:
        rows = _without_titles(rows, notes, expect_header=bool(header))
        if header or (header is None and _unknown_header(rows)):
            top = 0
    names = None if top is None else rows[top].cells
    if top is not None:
        rows = rows[top + 1 :]
    if not rows:
        raise ValueError("the table has a header but no rows of words.")
    if columns:
        return _chosen_roles(columns, names, len(rows[0].cells)), names, rows
    if names is not None:
        _refuse_cells_beyond(names, rows)
    roles = _named_roles(names, rows, categories) if names else None
    return roles or _guessed_roles(names, rows, categories), names, rows


def _kind(name: str) -> str | None:
    name = fold(name)
    if _PAIR_NAME.fullmatch(name):
        return "word" if name[-1] in "1a" else "antonym"
    if name.endswith((" score", " label")):
        return "value"
    return _KIND_OF_NAME.get(name)


def _known_header(
    rows: list[Row], wanted: set[str], categories: Sequence[str], notes: list[str]
) -> int | None:
    chosen = {fold(category) for category in categories}
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        folded = {fold(cell) for cell in row.cells}
        kinds = {_kind(cell) for cell in row.cells}
        poles = {pole_named(cell) for cell in row.cells}
        full = [r for r in rows[:index] if _n_filled(r) >= _n_filled(row)]
        is_certain = (wanted and wanted <= folded) or (
            "word" in kinds and kinds & {"value", "antonym"} and len(full) < 3
        )
        # Below a row of plain words, "positive,negative" is just another pair.
        names_poles = ((chosen and chosen <= folded) or poles >= set(POLES[:2])) and (
            not any(map(_is_terse, full))
        )
        if is_certain or names_poles:
            notes.extend(_skipped(row) for row in full if not row.before_blank)
            return index
    return None


def _skipped(row: Row) -> str:
    return f"Skipped {row.where} as a title: {listing(filter(None, row.cells))}."


def _n_filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_terse(row: Row) -> bool:
    return all(" " not in cell and not cell.endswith(":") for cell in row.cells)


def _without_titles(
    rows: list[Row], notes: list[str], expect_header: bool
) -> list[Row]:
    first = next((i for i, row in enumerate(rows) if _n_filled(row) > 1), None)
    if first is None:
        raise ValueError(
            "found no table of two or more columns. Give each word a score, a pole or "
            "an antonym, separated by a comma, a semicolon or a tab."
        )
    for row in rows[:first]:
        if _is_terse(row) and not (row.before_blank or expect_header):
            notes.append(_skipped(row))
    rows = rows[first:]
    # A title with a comma in it: wordier than any entry, and set off by a blank line.
    if len(rows) > 2 and rows[0].before_blank:
        spaces = [max(cell.count(" ") for cell in row.cells) for row in rows]
        if spaces[0] > max(spaces[1:]) and parse_number(rows[0].cells[1]) is None:
            notes.append(_skipped(rows[0]))
            return rows[1:]
    return rows


def _values(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column] for row in rows if row.cells[column]]


def is_numeric(rows: list[Row], column: int) -> bool:
    cells = [cell for cell in _values(rows[:1000], column) if not is_missing(cell)]
    numbers = [c for c in cells if parse_number(c) is not None or _FIGURE.fullmatch(c)]
    return 2 * len(numbers) > len(cells)


def _mostly_poles(rows: list[Row], column: int) -> bool:
    return 2 * sum(bool(pole_named(c)) for c in _values(rows, column)) > len(rows)


def _holds_poles(rows: list[Row], column: int, categories: Sequence[str]) -> bool:
    labels = set(_values(rows, column))
    if categories:
        return {fold(c) for c in categories} <= {fold(label) for label in labels}
    return {"positive", "negative"} <= {pole_named(label) for label in labels} and (
        len(labels) <= max(3, len(rows) / 2) or _mostly_poles(rows, column)
    )


def _unknown_header(rows: list[Row]) -> bool:
    """Tell whether the first row is a header, by how it differs from the rest."""
    verdicts = []
    for column, cell in enumerate(rows[0].cells):
        if is_numeric(rows[1:], column) and cell:
            # "n/a", "#DIV/0!" and "about 3" are faulty scores, not names.
            is_name = not (is_missing(cell) or re.search(r"(?<!\w)\d|^[-+]?inf", cell))
            verdicts.append(is_name)
        elif _holds_poles(rows[1:], column, ()) and cell:
            is_label = pole_named(cell) or misspelt_pole(cell)
            verdicts.append(not is_label and cell not in _values(rows[1:], column))
    if verdicts:
        return all(verdicts)
    return bool({"word", "words", "term", "terms"} & set(map(fold, rows[0].cells)))


def _refuse_cells_beyond(names: list[str], rows: list[Row]) -> None:
    width = max(column for column, name in enumerate(names) if name) + 1
    for row in rows:
        if any(row.cells[width:]):
            raise ValueError(
                f"{row.where} has more cells than the header: {listing(row.cells)}. "
                f"Put a cell that holds the separator in quotation marks. {_ASK}"
            )


def _chosen_roles(
    columns: Mapping[str, str | int], names: list[str] | None, width: int
) -> Roles:
    folded = [fold(name) for name in names or []]
    roles = {}
    for role, column in columns.items():
        if isinstance(column, str) and folded.count(fold(column)) == 1:
            roles[role] = folded.index(fold(column))
        elif isinstance(column, int) and 0 <= column < width:
            roles[role] = column
        else:
            found = listing(names, 30) if names else f"0 to {width - 1}, without names"
            raise ValueError(
                f"columns[{role!r}] is {column!r}, which is not exactly one of the "
                f"table's columns: {found}."
            )
    if roles.keys() & {"score", "pole"} and "word" not in roles:
        words = [c for c, name in enumerate(names or []) if _kind(name) == "word"]
        roles["word"] = words[0] if words else 0
    is_complete = roles.keys() & {"score", "pole"} or roles.keys() >= set(POLES[:2])
    if not is_complete or len(set(roles.values())) < len(roles):
        raise ValueError(f"columns={dict(columns)!r} does not describe a table. {_ASK}")
    return roles


def _named_roles(
    names: list[str], rows: list[Row], categories: Sequence[str]
) -> Roles | None:
    """Assign roles by the header's names, if they suffice."""
    chosen = {fold(category) for category in categories}
    found: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        kind = _kind(name)
        if fold(name) in chosen or (not chosen and pole_named(name)):
            kind = f"category {name}"
        elif kind == "value":
            kind = "score" if is_numeric(rows, column) else "pole"
        if kind:
            found.setdefault(kind, []).append(column)
    if sum(kind.startswith("category") for kind in found) > 1:
        found = {
            k: v
            for k, v in found.items()
            if k.startswith(("word", "category", "dimension"))
        }
        if "word" in found:
            found.pop("dimension", None)
    elif "word" in found and found.keys() & {"score", "pole"}:
        found = {k: v for k, v in found.items() if k in ROLES}
        if "pole" not in found:
            labelled = [
                c for c in range(len(names)) if _holds_poles(rows, c, categories)
            ]
            if categories and labelled:
                found["pole"] = labelled
    elif "word" in found and "antonym" in found:
        found["positive"], found["negative"] = found.pop("word"), found.pop("antonym")
    else:
        return None
    for kind, candidates in found.items():
        if len(candidates) > 1:
            raise ValueError(
                f"several columns could hold the {kind}: "
                f"{listing(names[c] for c in candidates)}. {_ASK}"
            )
    return {kind: candidates[0] for kind, candidates in found.items()}


def _is_row_number(rows: list[Row], column: int) -> bool:
    first = 0 if rows[0].cells[column] == "0" else 1
    return all(row.cells[column] == str(n) for n, row in enumerate(rows, first))


def _guessed_roles(
    names: list[str] | None, rows: list[Row], categories: Sequence[str]
) -> Roles:
    """Assign roles by what the columns hold, where only one reading fits."""
    used = [c for c in range(len(rows[0].cells)) if _values(rows, c)]
    if len(used) > 2 and _is_row_number(rows, used[0]):
        used = used[1:]
    numeric = [c for c in used if is_numeric(rows, c)]
    labelled = [
        c for c in used if _holds_poles(rows, c, categories) or _mostly_poles(rows, c)
    ]
    text = [c for c in used if c not in numeric + labelled]
    distinct = {c: len(set(map(fold, _values(rows, c)))) for c in text}
    named = [c for c in text if names and _kind(names[c]) == "word"]

    # VADER: word, mean, standard deviation, the list of ratings.
    if numeric == [1, 2] and text == [0, 3] and rows[0].cells[3].startswith("["):
        return {"word": 0, "score": 1}
    words = named or text
    if len(words) == len(labelled) == 1 and len(numeric) <= 1:
        scores = {"score": numeric[0]} if numeric else {}
        return {"word": words[0], "pole": labelled[0], **scores}
    if len(words) == 1 and len(numeric) == 1:
        return {"word": words[0], "score": numeric[0]}
    if len(named) == 1 and len(text) == 2 and not numeric:
        return {"word": named[0], "pole": sum(text) - named[0]}
    if len(text) == 2 and not numeric:
        few, many = sorted(text, key=distinct.__getitem__)
        repeats = 3 * distinct[few] <= 2 * min(distinct[many], len(_values(rows, few)))
        if labelled and repeats:
            return {"word": many, "pole": labelled[0], "dimension": few}
        if not labelled and not repeats:
            return {"positive": text[0], "negative": text[1]}
        if not labelled:
            raise ValueError(
                f"column {few} repeats {listing(dict.fromkeys(_values(rows, few)))}, "
                "so it could hold poles or antonyms. For poles, pass the categories "
                "as positive= and negative=; for antonyms, pass "
                f"columns={{'positive': {text[0]}, 'negative': {text[1]}}}."
            )
    shown = f"the header is {listing(names, 30)} and " if names else ""
    raise ValueError(
        f"cannot tell which columns hold the words and their scores or poles: {shown}"
        f"{rows[-1].where} reads {listing(rows[-1].cells)}. {_ASK}"
    )

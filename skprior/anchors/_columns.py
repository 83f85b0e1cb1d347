"""Find a table's header, and which column plays which role."""

import re
from statistics import mode
from typing import Any

from skprior._text.quoting import name_words, quote

from ._categories import MORAL, Contents, misspelt_pole, split_label
from ._entries import LIST_NOUN, POLES, fold, is_missing, pole_named
from ._rows import Grid, Row, is_rating

ROLES = ("word", "score", "pole", "dimension", *POLES)
Roles = dict[str, int]  # A column of one category has "=" and its name as its role.

_BOTH = set(POLES[:2])
# A first pair that, in either order, may well name the ends of a scale.
_SCALE_ENDS = r"low\b.*,high\b.*|minus,plus|left,right|(con|anti),pro|neg.*,po[sz].*"
_SCALE_ENDS += r"|against,for|.*\d,.*\d"
_MARKS = {"0", "1", "0.0", "1.0", "x", "true", "false", "yes", "no"}
_WORDS = re.compile("(key ?|seed |anchor )?words?|terms?|dicterm")
_KINDS = {
    "word": f"{_WORDS.pattern}|token|entry|lemma|phrase|anchor|feature|pattern|"
    "wort|mot|palabra|(word|term|pole|antonym) ?[1a]",
    "dimension": "dimension|dim|axis|concept|foundation",
    # Scores or poles: the column's content decides. The last is Warriner's valence.
    "value": "(.* )?(score|label)|value|valence|rating|mean|weight|pole|polarity|side|"
    "sentiment|category|class|sign|orientation|direction|emotion|v.mean.sum",
    "antonym": "antonym|opposite|(word|term|pole|antonym) ?[2b]",
}
# Marks a column as scores, so that "(2)" or "40%" is reported as a faulty score.
_FIGURE = re.compile(r"[(+$−–-]*[.,]?\d[\d.,\s]*([eE][+-]?\d+)?[)%-]?")
_ASK = (
    "Say which column is which, by name or by position from 0: columns={'word': 0, "
    "'score': 1}, {'word': 0, 'pole': 1} or {'positive': 0, 'negative': 1}."
)


def column_kind(name: str) -> str | None:
    return next((k for k in _KINDS if re.fullmatch(_KINDS[k], fold(name))), None)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _values(rows: Grid, column: int) -> list[str]:
    return [row.cells[column] for row in rows if row.cells[column]]


def _is_terse(row: Row) -> bool:
    return all(" " not in cell and not cell.endswith(":") for cell in row.cells)


def split_header(rows: Grid, contents: Contents) -> tuple[list[str], Grid]:
    """Give the header's names, if there is one, and the rows of data."""
    has_header = contents.header
    if has_header is not False and (top := _known_header(rows, contents)) is not None:
        has_header, size = True, len(_filled(rows[top]))
        skipped = [row for row in rows[:top] if len(_filled(row)) >= size]
        skipped = [row for row in skipped if not row.before_blank]
    else:
        top = _preamble_length(rows)
        lone = [r for r in rows[:top] if _is_terse(r) and not r.before_blank]
        skipped = [r for r in rows[:top] if _filled(r)[1:] or r in lone]
        has_header = has_header or (has_header is None and _stands_out(rows[top:]))
    for row in skipped[:3]:
        contents.notes += [
            f"Skipped {row.where} as a title: {name_words(_filled(row))}."
        ]
    if not has_header:
        return [], rows[top:]
    return _join_second_header(rows[top].cells, rows[top + 1 :])


def _join_second_header(names: list[str], rows: Grid) -> tuple[list[str], Grid]:
    """Name columns "VAL M" and "VAL SD", if a scale's name stands above its figures."""
    below = rows[0].cells if rows[1:] else []
    own = [at for at, cell in enumerate(below) if cell and cell != names[at]]
    is_name = [is_numeric(rows[1:], at) and below[at][0].isalpha() for at in own]
    if len(own) < 2 or not all(is_name) or all(is_missing(below[at]) for at in own):
        return names, rows
    joined = {
        at: f"{next(filter(None, names[at::-1]), '')} {below[at]}".strip() for at in own
    }
    return [joined.get(at, name) for at, name in enumerate(names)], rows[1:]


def _known_header(rows: Grid, contents: Contents) -> int | None:
    wanted = {fold(c) for c in contents.columns.values() if isinstance(c, str)}
    for index, row in enumerate(rows[:60]):
        cells = _filled(row)
        folded, kinds = set(map(fold, cells)), set(map(column_kind, cells))
        full = [above for above in rows[:index] if len(_filled(above)) >= len(cells)]
        is_known = "word" in kinds and kinds & {"value", "antonym"} and len(full) < 3
        if is_known or set() < wanted <= folded:
            return index
        # Below a row of plain words, "positive,negative" is just another pair.
        if any(map(_is_terse, full)) or len(full) >= 20:
            continue
        is_plain = set(map(pole_named, folded - MORAL)) >= _BOTH
        if is_plain or set() < contents.categories <= folded:
            return index
        if not full and {part[1] for part in map(split_label, cells) if part} >= _BOTH:
            if len(cells) == 2 and not contents.header:
                contents.notes.append(
                    f"Took {row.where}, {name_words(cells)}, as the names of the "
                    "poles; pass header=False if it is a pair of words."
                )
            return index
    return None


def _preamble_length(rows: Grid) -> int:
    """Count lone cells, and prose that is wordier than entries and set apart."""
    spaces = [max(cell.count(" ") for cell in row.cells) for row in rows]
    wide = [at for at, row in enumerate(rows) if len(_filled(row)) > 1] or [0]
    first = 0
    for index, row in enumerate(rows[:-2][:100]):
        if is_rating(row.cells[1]):
            break
        fewest = min((spaces[at] for at in wide[:100] if at <= index), default=0)
        if row.before_blank and fewest > max(spaces[index + 1 :]):
            first = index + 1
    return next((at for at in wide if at >= first), first)


def is_numeric(rows: Grid, column: int) -> bool:
    cells = [cell for cell in _values(rows[:1000], column) if not is_missing(cell)]
    return 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells)


def _pole_column(rows: Grid, categories: set[str]) -> int | None:
    """Find the column of labels. That of words may hold "positive" too, but rarely."""
    found = []
    for column in range(len(rows[0].cells) if rows else 0):
        labels = set(map(fold, cells := _values(rows, column)))
        is_mostly = 2 * sum(bool(pole_named(cell)) for cell in cells) > len(rows)
        is_mostly |= 1 < len(labels) < 8 and all(map(split_label, labels))
        is_few = len(labels) <= max(3, len(rows) / 2)
        has_both = is_few and set(map(pole_named, labels)) >= _BOTH
        if is_mostly or (categories <= labels if categories else has_both):
            found.append((is_mostly, -len(labels), column))
    return max(found)[2] if found else None


def _stands_out(rows: Grid) -> bool:
    """Tell whether the first row is a header, by how it differs from the rest."""
    verdicts, first, rest = [], rows[0].cells, rows[1:]
    labelled = _pole_column(rest, set())
    for column, cell in enumerate(first):
        if cell and is_numeric(rest, column):
            # "n/a", "#DIV/0!" and "about 3" are faulty scores, not names.
            is_faulty = is_missing(cell) or re.search(r"(?<!\w)\d|^[-+]?inf", cell)
            verdicts.append(not is_faulty or _filled(rows[0]) == ["0", "1"])  # pandas
        elif cell and column == labelled and len(set(_values(rest, column))) > 1:
            is_label = pole_named(cell) or misspelt_pole(cell)
            verdicts.append(not (is_label or cell in _values(rest, column)))
    return all(verdicts or [any(_WORDS.fullmatch(fold(cell)) for cell in first)])


def find_roles(names: list[str], rows: Grid, contents: Contents) -> Roles:
    if contents.columns:
        return _chosen_roles(contents.columns, names, len(rows[0].cells))
    width = max((at + 1 for at, name in enumerate(names) if name), default=None)
    if long := width and next((row for row in rows if any(row.cells[width:])), None):
        raise ValueError(
            f"{long.where} has more cells than the header: {name_words(long.cells)}. "
            f"Put a cell that holds the separator in quotation marks. {_ASK}"
        )
    found = _named_roles(names, rows, contents.categories)
    for kind, columns in found.items():
        if len(columns) > 1:
            shown = f"{kind.lstrip('=')}: {name_words(names[at] for at in columns)}"
            raise ValueError(f"several columns could hold the {shown}. {_ASK}")
    return {k: c[0] for k, c in found.items()} or _guessed_roles(names, rows, contents)


def _chosen_roles(columns: dict[str, str | int], names: list[str], width: int) -> Roles:
    folded, roles = [fold(name) for name in names], {}
    for role, column in columns.items():
        if isinstance(column, str):
            # A scale's name stands for its mean.
            spellings = (fold(column) + end for end in ["", " m", " mean"])
            name = next((name for name in spellings if name in folded), "")
            column = folded.index(name) if name and folded.count(name) == 1 else column
        if not (isinstance(column, int) and 0 <= column < width):
            raise ValueError(
                f"columns[{role!r}] is {column!r}, which is not exactly one of the "
                f"table's columns: {name_words(names, 30) or f'0 to {width - 1}'}."
            )
        roles[role] = column
    if has_values := roles.keys() & {"score", "pole"}:
        words = (at for at, name in enumerate(names) if column_kind(name) == "word")
        roles.setdefault("word", next(words, 0))
    if len(set(roles.values())) < len(roles) or not (has_values or set(roles) >= _BOTH):
        raise ValueError(f"columns={columns!r} does not describe a table. {_ASK}")
    return roles


def _named_roles(names: list[str], rows: Grid, chosen: set[str]) -> dict[str, Any]:
    """List the columns for each role by the header's names, if they suffice."""
    named = {at: fold(name) for at, name in enumerate(names) if name}
    found: dict[str, list[int]] = {}
    for at, kind in enumerate(map(column_kind, names)):
        if kind == "value":
            kind = "score" if is_numeric(rows, at) else "pole"
        if kind:
            found.setdefault(kind, []).append(at)
    has_values = "word" in found and found.keys() & {"score", "pole"}
    held = {at: set(map(fold, _values(rows[:1000], at))) - {named[at]} for at in named}
    marked = [at for at in named if held[at] <= _MARKS and _values(rows, at)]
    if {"pos", "positive"} <= {*named.values()}:  # Then "pos" is the part of speech.
        named = {at: name for at, name in named.items() if name != "pos"}
    is_category = chosen.__contains__ if chosen else pole_named
    options = [[at for at, name in named.items() if is_category(name)]]
    if not (has_values or chosen):
        options += [[at for at in named if split_label(names[at])], marked]
    if listed := next((columns for columns in options if len(columns) > 1), None):
        words = [at for at in found.get("word", []) if at not in listed]
        if not words and set(listed) <= set(marked):
            words = [c for c in range(min(listed)) if not is_numeric(rows, c)][:1]
        dimension = {key: found[key] for key in found if key == "dimension"}
        found = {"word": words} if words else dimension
        for at in listed:
            found.setdefault(f"={names[at]}", []).append(at)
    elif has_values:
        found.pop("antonym", None)
        if chosen and (labelled := _pole_column(rows, chosen)) is not None:
            found.setdefault("pole", [labelled])
    elif "word" in found and "antonym" in found:
        found["positive"], found["negative"] = found.pop("word"), found.pop("antonym")
    return found if listed or has_values or "positive" in found else {}


def _guessed_roles(names: list[str], rows: Grid, contents: Contents) -> Roles:
    """Assign roles by what the columns hold, where only one reading fits."""
    used = [c for c in range(len(rows[0].cells)) if _values(rows, c)]
    index = [row.cells[used[0]] for row in rows]
    if used[2:] and index == [str(n + (index[0] != "0")) for n in range(len(rows))]:
        used = used[1:]
    numeric = [c for c in used if is_numeric(rows, c)]
    pole = _pole_column(rows, contents.categories) if used[len(numeric) + 1 :] else None
    text = [c for c in used if c not in [*numeric, pole]]
    named = [c for c in text if names and column_kind(names[c]) == "word"]
    roles = {} if pole is None else {"pole": pole}
    roles |= {"score": numeric[0]} if numeric else {}
    if numeric == [1, 2] and text == [0, 3] and rows[0].cells[3].startswith("["):
        return {"word": 0, "score": 1}  # VADER adds the deviation and the ratings.
    if numeric == [1] and text == [0, 2] and "|" in rows[0].cells[0]:
        return {"word": 0, "score": 1, "forms": 2}  # SentiWS adds inflected forms.
    if len(named or text) == 1 >= len(numeric) and roles:
        return {"word": (named or text)[0], **roles}
    if len(text) == 2 and not numeric:
        if len(named) == 1:
            return {"word": named[0], "pole": sum(text) - named[0]}
        distinct = {c: len(set(map(fold, _values(rows, c)))) for c in text}
        few, many = sorted(text, key=distinct.__getitem__)
        repeats = 3 * distinct[few] <= 2 * min(distinct[many], len(_values(rows, few)))
        if roles and repeats:
            return {"word": many, "dimension": few, **roles}
        if repeats:
            raise ValueError(
                f"column {few} repeats {quote(mode(_values(rows, few)))}, so it could "
                "hold categories, poles or antonyms. For poles, pass them as positive= "
                f"and negative=. {_ASK}"
            )
        is_ragged = len({len(_values(rows, c)) for c in text}) > 1
        if not roles and not (is_ragged and contents.header):
            _doubt_first_pair(rows, contents)
            return {"positive": text[0], "negative": text[1]}
    if contents.header and text == used and all(names[c] for c in text):
        return {f"={names[c]}": c for c in text}
    raise ValueError(
        "cannot tell which columns hold the words and their scores or poles in "
        f"{name_words(names or rows[-1].cells, 30)}. {_ASK} If each column lists a "
        "category's words under its name, pass header=True."
    )


def _doubt_first_pair(rows: Grid, contents: Contents) -> None:
    first, rest = _filled(rows[0]), [cell for row in rows[1:] for cell in row.cells]
    is_titled = all(cell[0].isupper() for cell in first) and any(map(str.islower, rest))
    is_label = any(split_label(cell) or LIST_NOUN.search(fold(cell)) for cell in first)
    pair, turned = (",".join(map(fold, first[::step])) for step in (1, -1))
    is_label |= bool(re.fullmatch(rf"un(.+),\1|bad,good|{_SCALE_ENDS}", pair))
    is_label |= bool(re.fullmatch(_SCALE_ENDS, turned))
    if contents.header is None and rest and (is_titled or is_label):
        raise ValueError(
            f"{name_words(first)} could be a pair of words or the names of the poles. "
            "If it is a header, pass its names as positive= and negative=; else pass "
            "header=False, and the first column is positive."
        )

"""Read LIWC's .dic format: numbered categories between two % lines, then words."""

import re

from ._categories import Contents
from ._entries import clean_word, listing

_PERCENT_LINE = re.compile(r"(?m)^[ \t]*%[ \t,;]*$")
_SEPARATORS = " \t,;\xa0"
_CATEGORY = re.compile(rf"(\d{{1,9}})[{_SEPARATORS}]+(.+)")
# "like (02 134)125/464" or "kind <of>131/125": the category depends on the neighbours.
_CONDITION = re.compile(r"(?<=\s)(\([\d ]+\)|<[^<>]*>)\d+(/\d+)?")


def is_liwc(text: str) -> bool:
    return len(_PERCENT_LINE.findall(text)) >= 2


def read_liwc(text: str, contents: Contents) -> None:
    if not is_liwc(text):
        raise ValueError(
            "a LIWC dictionary lists its categories between two '%' lines."
        )
    categories: dict[int, str] = {}
    conditional = []
    n_percent_lines = 0
    for number, line in enumerate(text.split("\n"), 1):
        where, line = f"line {number}", line.strip().rstrip(_SEPARATORS)
        if line == "%":
            n_percent_lines += 1
        elif not line or not n_percent_lines or re.match(r"#(\s|$)|//", line):
            continue
        elif n_percent_lines == 1:
            code, name = _category(line, where)
            if categories.setdefault(code, name) != name:
                raise ValueError(f"{where}: category {code} is defined twice.")
            contents.lists.setdefault((name,), [])
        else:
            line, n_conditions = _CONDITION.subn("", line)
            word, codes = _entry(line)
            if n_conditions or re.search(r"\([\w ]+\)", word):
                conditional.append(word)
                continue
            if not codes or not categories.keys() >= set(codes):
                raise ValueError(
                    f"{where}: {line[:60]!r} must be a word followed by numbers of "
                    f"categories ({listing(categories)})."
                )
            for code in codes:
                contents.add((categories[code],), clean_word(word, where))
    if conditional:
        contents.notes.append(
            f"Left out, as they depend on their neighbours: {listing(conditional)}."
        )


def _category(line: str, where: str) -> tuple[int, str]:
    match = _CATEGORY.fullmatch(line)
    if not match:
        raise ValueError(
            f"{where}: {line[:60]!r} must be a category's number and name, like "
            "'1 posemo'."
        )
    # LIWC2015 follows each name with a description in brackets.
    name = re.split(r"\t|(?<=\S) +\(", match[2])[0]
    return int(match[1]), clean_word(name, where)


def _entry(line: str) -> tuple[str, list[int]]:
    """Split off the trailing codes; the number in "catch 22<tab>5" is no code."""
    parts = re.split(f"([{_SEPARATORS}]+)", line.rstrip(_SEPARATORS))
    n_tabs_left = sum("\t" in part for part in parts)
    has_tabs = n_tabs_left > 0
    codes = []
    while len(parts) > 2 and re.fullmatch(r"\d{1,9}", parts[-1]):
        if has_tabs and not n_tabs_left:
            break
        codes.append(int(parts.pop()))
        n_tabs_left -= "\t" in parts.pop()
    return "".join(parts), codes

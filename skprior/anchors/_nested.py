"""Read JSON and YAML. Both load as dicts, lists and strings, then share one walk."""

import json
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

from skprior._readers.json_values import unfold_frame
from skprior._text.quoting import name_words

from ._categories import Contents, Path, split_label
from ._columns import column_kind, split_header
from ._entries import clean_word, fold, is_missing, parse_number, pole_named
from ._rows import Row, is_rating
from ._table import read_table

_SCALAR = str | bool | None  # Numbers are loaded as text.
_VALUE = re.compile(r"\S")
_REMARK = re.compile(
    "name|title|description|comments?|notes?|remarks|version|source|authors?|"
    "licen[sc]e|url|citation|language|date|id"
)


def _unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise ValueError("a key is itself a list or a mapping; keys must be text.")
        if mapping.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} appears twice; merge the two entries.")
    return mapping


def load_json(text: str) -> Any:
    # Blanked rather than removed, so that messages count lines as an editor does.
    text = re.sub(r"(?m)^[ \t]*(//|#).*$", "", text)
    as_text: Any = {"parse_int": str, "parse_float": str, "parse_constant": str}
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys, **as_text)
    values, at = [], 0
    try:
        while start := _VALUE.search(text, at):  # JSON Lines has several.
            value, at = decoder.raw_decode(text, start.start())
            values.append(value)
        return values[0] if len(values) == 1 else values
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg})"
            "; look there for a missing or extra comma, bracket or quotation mark."
        ) from None


def load_yaml(text: str) -> Any:
    try:
        import yaml
    except ImportError:
        raise ImportError("Reading YAML needs PyYAML: pip install pyyaml.") from None
    # Aliases can blow a small file up without end; nothing else outgrows the text.
    budget = 10 * len(text)

    # Nodes, not yaml.load, which reads the words "no", "on" and "null" as constants.
    def plain(node: Any) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise ValueError("the YAML aliases repeat too much; write the lists out.")
        if isinstance(node, yaml.MappingNode):
            return _unique_keys((plain(k), plain(v)) for k, v in node.value)
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        if node.style is None and node.start_mark.line < node.end_mark.line:
            raise ValueError(
                f"the entry on line {node.start_mark.line + 1} runs on into the next "
                "line; start each word with '- ', at the same indentation."
            )
        return node.value

    try:
        return [plain(node) for node in yaml.compose_all(text, yaml.BaseLoader)]
    except yaml.YAMLError as error:
        raise ValueError(
            f"the file is not valid YAML: {' '.join(str(error).split())}. Indent with "
            "spaces, and put entries that start with * or ? in quotation marks."
        ) from None


def read_nested(node: Any, contents: Contents, path: Path = ()) -> None:
    """Add the word lists and tables under `node` to `contents`."""
    where = repr(".".join(path)) if path else "the top level"
    if table := _as_table(node, contents):
        names, body = table
        rows = [Row(f"{where}, entry {n}", cells) for n, cells in enumerate(body, 1)]
        names, rows = (names, rows) if names else split_header(rows, contents)
        read_table(rows, contents, path, names)
    elif isinstance(node, dict):
        is_plain = not (path or contents.categories or any(map(split_label, node)))
        if is_plain and len(node) > 1 and _is_flat(node):
            raise ValueError(
                f"{name_words(node, 3)} could be words, or categories of one word "
                "each. Give each category a list of its words."
            )
        has_remarks = not _is_flat(node) and not any(map(pole_named, path))
        for key, value in node.items():
            is_remark = isinstance(value, _SCALAR) and _REMARK.fullmatch(fold(key))
            if not (has_remarks and is_remark) or fold(key) in contents.categories:
                inner = () if key == "scores" and path else (clean_word(key, where),)
                read_nested(value, contents, path + inner)
    elif isinstance(node, list):
        for number, item in enumerate(node, 1):
            if isinstance(item, _SCALAR):
                contents.add(path, _text(item), f"{where}, entry {number}")
            else:
                read_nested(item, contents, path)
    elif re.search(r"\w[,;] ?\w", _text(node)):
        raise ValueError(f"{where} is the single string {node!r:.80}; make it a list.")
    elif _text(node):  # quanteda writes a category of one word as a plain string.
        contents.add(path, _text(node), where)
    else:
        contents.lists.setdefault(path, [])


def _is_flat(node: Any) -> bool:
    values = node.values() if isinstance(node, dict) else node
    return isinstance(node, dict | list) and all(isinstance(v, _SCALAR) for v in values)


def _names_a_table(names: Iterable[str]) -> bool:
    return {"word", "value"} <= set(map(column_kind, names))


def _is_row(node: Any) -> bool:
    if isinstance(node, dict) and _names_a_table(node):  # A cell may list words.
        return not any(isinstance(cell, dict) for cell in node.values())
    return _is_flat(node)


def _holds_columns(node: dict[str, Any], contents: Contents) -> bool:
    """Tell the columns of a table from the word lists of categories."""
    if not all(type(column) is list and _is_flat(column) for column in node.values()):
        return False
    if contents.columns or _names_a_table(node):
        return True
    has_numbers = any(
        len(column) > 1
        and all(parse_number(_text(cell)) is not None for cell in column)
        for column in node.values()
    )
    is_even = len(node) > 1 and len(set(map(len, node.values()))) == 1
    has_poles = any(pole_named(key) or fold(key) in contents.categories for key in node)
    has_words = "word" in map(column_kind, node) or not has_poles
    return has_numbers and is_even and has_words


def _text(scalar: Any) -> str:
    return "" if scalar is None else str(scalar).strip()


def _as_table(node: Any, contents: Contents) -> tuple[list[str], list[Any]] | None:
    """Give the header, if any, and rows of a word-to-value mapping, rows or records."""
    if isinstance(node, dict) and _is_flat(node):
        values = [text for text in map(_text, node.values()) if not is_missing(text)]
        chosen = contents.categories and contents.categories <= set(map(fold, values))
        body = [[key.strip(), _text(value)] for key, value in node.items()]
        if chosen or 2 * sum(map(is_rating, values)) > len(values):
            return ["word", "value"], body
    elif isinstance(node, dict):  # A data frame, if it has words beside ratings.
        if _holds_columns(node, contents):
            if len(set(map(len, node.values()))) > 1:
                raise ValueError(f"the columns {name_words(node)} differ in length.")
            cells = zip(*node.values(), strict=True)
            return list(node), [list(map(_text, row)) for row in cells]
        rows = unfold_frame(node) or [{}]
        node = rows if _names_a_table(rows[0]) else None
    if not (isinstance(node, list) and node and all(map(_is_row, node))):
        return None
    widths = set(map(len, node))
    if all(isinstance(row, list) for row in node) and len(widths) == 1 < min(widths):
        body = [list(map(_text, row)) for row in node]
        has_options = contents.columns or contents.header or contents.categories
        if has_options or 2 * sum(any(map(is_rating, row)) for row in body) > len(body):
            return [], body
        if widths == {2}:  # A first row of two poles is the header of the pairs.
            return [] if all(map(pole_named, body[0])) else ["word", "antonym"], body
    if not all(isinstance(row, dict) for row in node):
        return None
    if widths == {1}:
        return _as_table(_unique_keys(chain(*map(dict.items, node))), contents)
    names = list(dict.fromkeys(chain(*node)))
    body = [[_text(record.get(name)) for name in names] for record in node]
    return (names, body) if len(body) > 1 else None

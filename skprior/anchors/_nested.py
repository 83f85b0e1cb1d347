"""Read JSON and YAML. Both load as dicts, lists and strings, then share one walk."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ._categories import Contents, Path
from ._entries import clean_word, fold, is_missing, parse_number, pole_named
from ._rows import Row
from ._table import read_table

_MAX_DEPTH = 20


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
    try:
        return json.loads(
            text,
            object_pairs_hook=_unique_keys,
            parse_int=str,
            parse_float=str,
            parse_constant=str,
        )
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg})"
            "; look there for a missing or extra comma, bracket or quotation mark."
        ) from None


def load_yaml(text: str) -> Any:
    try:
        import yaml
    except ImportError:
        raise ImportError(
            "Reading a YAML dictionary needs PyYAML: pip install pyyaml."
        ) from None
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
        documents = [plain(node) for node in yaml.compose_all(text, yaml.BaseLoader)]
    except yaml.YAMLError as error:
        raise ValueError(
            f"the file is not valid YAML: {' '.join(str(error).split())}. Indent with "
            "spaces, and put entries that start with * or ? in quotation marks."
        ) from None
    return [document for document in documents if document]


def read_nested(
    node: Any,
    contents: Contents,
    categories: Sequence[str],
    prefer_scores: bool,
    path: Path = (),
) -> None:
    """Add the word lists and tables under `node` to `contents`."""
    where = repr(".".join(path)) if path else "the top level"
    if len(path) > _MAX_DEPTH:
        raise ValueError(f"categories are nested more than {_MAX_DEPTH} deep.")
    if table := _as_table(node, where, categories):
        rows, header = table
        read_table(
            rows,
            contents,
            columns=None if header else {"positive": 0, "negative": 1},
            header=header,
            categories=categories,
            prefer_scores=prefer_scores,
            parent=path,
        )
    elif isinstance(node, dict):
        has_lists = not all(map(_is_scalar, node.values()))
        chosen = {fold(category) for category in categories}
        for key, value in node.items():
            is_pole = pole_named(key) or fold(key) in chosen
            if (
                has_lists
                and _is_scalar(value)
                and not is_pole
                and _is_remark(key, path)
            ):
                continue
            inner = (*path, clean_word(key, where))
            read_nested(value, contents, categories, prefer_scores, inner)
    elif isinstance(node, list):
        for index, item in enumerate(node):
            if _is_scalar(item):
                contents.add(
                    path, clean_word(_text(item), f"{where}, entry {index + 1}")
                )
            else:
                read_nested(item, contents, categories, prefer_scores, path)
    elif not _text(node):
        contents.lists.setdefault(path, [])
    elif re.search(r"\w[,;] ?\w", _text(node)):
        raise ValueError(f"{where} is the single string {node!r}; make it a list.")
    else:
        # quanteda writes a category of one word as a plain string.
        contents.add(path, clean_word(_text(node), where))


def _is_remark(key: str, path: Path) -> bool:
    """Tell "version: 2" from a category of one word."""
    remarks = "name title description comment comments note notes remarks version "
    remarks += "source author authors license licence url citation language date id"
    return not any(map(pole_named, path)) and fold(key) in remarks.split()


def _is_scalar(node: Any) -> bool:
    return not isinstance(node, dict | list)


def _text(scalar: Any) -> str:
    return "" if scalar is None else str(scalar).strip()


def _as_table(
    node: Any, where: str, categories: Sequence[str]
) -> tuple[list[Row], bool] | None:
    """Recognise word-to-value mappings, pairs and records; say if there is a header."""
    if isinstance(node, dict):
        if not node or not all(map(_is_scalar, node.values())):
            return None
        body = [[key.strip(), _text(value)] for key, value in node.items()]
        names = _value_header(body, categories)
        if names is None:
            return None
    elif not isinstance(node, list) or not node:
        return None
    elif all(
        isinstance(r, list) and len(r) == 2 and all(map(_is_scalar, r)) for r in node
    ):
        body = [[_text(cell) for cell in pair] for pair in node]
        names = _value_header(body, categories)
    elif all(isinstance(r, dict) and all(map(_is_scalar, r.values())) for r in node):
        if all(len(record) == 1 for record in node):
            return _as_table(
                _unique_keys(next(iter(r.items())) for r in node), where, categories
            )
        if len(node) == 1:
            return None
        names = list(dict.fromkeys(key for record in node for key in record))
        body = [[_text(record.get(name)) for name in names] for record in node]
    else:
        return None
    rows = [Row(f"{where}, entry {n}", cells) for n, cells in enumerate(body, 1)]
    return ([Row(where, names), *rows], True) if names else (rows, False)


def _value_header(body: list[list[str]], categories: Sequence[str]) -> list[str] | None:
    chosen = {fold(category) for category in categories}
    values = [value for _, value in body if not is_missing(value)]
    if 2 * sum(parse_number(value) is not None for value in values) > len(values):
        return ["word", "score"]
    if 2 * sum(bool(pole_named(value)) for value in values) > len(values) or (
        chosen and chosen <= set(map(fold, values))
    ):
        return ["word", "pole"]
    return None

"""Stream JSON Lines, an array or indented objects, one value at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

# Files that were joined end to end keep their byte-order marks.
_GAP = re.compile(r"(?:[\s\ufeff\x1a]+|(?:#|//|```)[^\r\n]*[\r\n])*")
_DECODER = json.JSONDecoder(strict=False)


def json_values(blocks: Iterator[str]) -> Iterator[tuple[str, Any]]:
    """Give each value, or each item of an array at the top, with its place."""
    text, at, counted, line = "", 0, 0, 1
    item, marks, is_whole = 0, "[", False  # marks: what may come in place of a value
    while True:
        at = _GAP.match(text, at).end()  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        mark = text[at : at + 1]
        if mark and mark in marks:
            item, marks = (0, "") if mark == "]" else (item + 1, "]")
            at += 1
            continue
        if is_whole and not mark and not item:
            return
        try:
            if "," in marks:
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause, stop = getattr(error, "msg", str(error)), getattr(error, "pos", at)
            # With a whole line after it, the fault is not that the block ended.
            if is_whole or ("Unterminated" not in cause and "\n" in text[stop:-1]):
                raise ValueError(
                    f"line {line} is not JSON ({cause}). Write one whole object on "
                    "each line, or one array of objects."
                ) from None
            # Doubling keeps the time for a long value linear.
            parts, missing = [text[at:]], len(text) - at
            while missing >= 0 and (block := next(blocks, "")):
                parts.append(block)
                missing -= len(block)
            is_whole = missing >= 0
            text, at, counted = "".join(parts) + "\n" * is_whole, 0, 0
            continue
        marks = ",]" if item else ""
        yield f"item {item}" if item else f"line {line}", value


def unfold_frame(value: Any) -> list[dict[str, Any]] | None:
    """Give the rows of a data frame that pandas wrote as one object."""
    with suppress(TypeError, AttributeError, ValueError):  # Only the keys were alike.
        if value.keys() == {"schema", "data"}:
            return [dict(row.items()) for row in value["data"]]
        if value.keys() - {"index"} == {"columns", "data"}:
            return [dict(zip(value["columns"], r, strict=True)) for r in value["data"]]
    parts = list(value.values())
    if not (parts and all(isinstance(part, dict) for part in parts)):
        return None
    if all(map(str.isdigit, value)):
        return parts
    if all(map(str.isdigit, parts[0])):
        return [{name: value[name].get(row) for name in value} for row in parts[0]]
    return None

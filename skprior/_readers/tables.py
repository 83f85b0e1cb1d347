"""Rows of cells from delimited text, and what all kinds of table share."""

import csv
import importlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from skprior._readers.source import Source

Rows = Iterator[tuple[int, list[str]]]  # Each row's first line, and its cells.

# What a spreadsheet shows in place of a cell, such as text that began with - or +.
ERRORS = frozenset(["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#ERROR!"])
# Quoted text, lists, decimal commas, the bar in "Word|NN," and a tab that only pads.
_NO_DELIMITER = re.compile(
    r'(?m)"[^"]*"|\[[^][\n]*\]|(?<=\d),(?=\d+\s*($|[;\t|]))|\|[A-Z]{2,6}(?=[,;\t])'
    r"|(?<=[,;])\t"
)
_OPEN_QUOTE = r'\s*"(?=\w|.*\w\w)[^"]*("[^"]*"[^"]*)*$'  # Not an emoticon's.
_CR = "\udc0d"  # Stands for a CR, at which csv would end the row. No text holds it.


def check_delimiter(delimiter: Any) -> None:
    mark = "," if delimiter is None else delimiter
    if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n':
        raise ValueError(f"delimiter must be one character; got {mark!r}.")


def best_delimiters(lines: Iterable[str]) -> list[str]:
    """Give those that are in the most rows, and then in most rows equally often."""
    rows = _NO_DELIMITER.sub("x", "\n".join(lines)).split("\n")
    counts = {m: Counter(row.count(m) for row in rows if m in row) for m in "\t;|,"}
    ranks = {mark: (n.total(), max(n.values())) for mark, n in counts.items() if n}
    return [mark for mark, rank in ranks.items() if rank == max(ranks.values())]


def split_rows(
    lines: Iterable[str], delimiter: str, notes: list[str], quoting: str = "auto"
) -> Rows:
    """Split as ``csv`` does, or at every delimiter where quotes are only text."""
    # The limit is global, and 128 kB by default: less than a long speech.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    read = partial(csv.reader, delimiter=delimiter, strict=True)
    lines, taken, given_back = iter(lines), list[str](), list[str]()
    number, is_unquoted, has_warned = 1, False, False
    one_line_rows = read(iter((only_line := list[str]()).pop, None))

    def take(line: str | None) -> Iterator[str]:
        while line is not None:
            taken.append(line)
            body = line.rstrip("\r")
            yield body.replace("\r", _CR) + line[len(body) :] + "\n"
            line = given_back.pop() if given_back else next(lines, None)

    while (line := given_back.pop() if given_back else next(lines, None)) is not None:
        if is_bare := '"' not in line or quoting == "none":
            cells = line.split(delimiter) if (line := line.rstrip("\r")) else []
        else:  # Most rows are one line, and have no space before a quote.
            only_line[:], cells = [line], [" "]
            with suppress(csv.Error, IndexError):  # It asked for a second line.
                cells = next(one_line_rows)
        if is_bare or not [cell for cell in cells if cell[:1] == " "]:
            yield number, cells
            number += 1
            continue
        taken.clear()
        pads = re.search(rf'{re.escape(delimiter)} +"(?!")', delimiter + line)
        try:
            cells = next(read(take(line), skipinitialspace=bool(pads)))
        except csv.Error:
            cells, is_unquoted = [], True
        if len(taken) > 1 < len(cells) and delimiter == "\t" and quoting == "auto":
            inner = [s for s in taken[1:-1] if s.strip() and s[:2] != "# "]
            plain = [s.split("\t") for s in [line, *inner, taken[-1]]]
            # Only a program that quotes would double a quote.
            if set(map(len, plain)) == {len(cells)} and '""' not in "".join(taken):
                are_rows = is_unquoted or _are_numbered_alike(plain)
                if are_rows is not False and not (is_unquoted or has_warned):
                    has_warned = True
                    notes.append(
                        f"The quotes from line {number} could be text or enclose one "
                        "cell. For a corpus, choose with quoting='none' or 'csv'."
                    )
                cells = [] if are_rows else cells
        if not cells:
            cells = line.rstrip("\r").split(delimiter)
            cells = [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in cells]
            is_open = any(re.match(_OPEN_QUOTE, cell) for cell in cells)
            if quoting == "csv" or (is_open and delimiter != "\t"):
                raise ValueError(
                    f"line {number} has a double quote that is not closed, or one in a "
                    'cell that is not doubled ("").'
                )
            given_back += reversed(taken[1:])
            del taken[1:]
        yield number, [cell.replace(_CR, "\r") for cell in cells]
        number += len(taken)


def _are_numbered_alike(rows: list[list[str]]) -> bool | None:
    """Tell whether a column of numbers runs through all rows; None if there is none."""
    verdicts = [
        len({re.sub(r"-?[\d.]+", "0", cell.strip()) for cell in column}) == 1
        for column in zip(*rows, strict=True)
        if any(re.fullmatch(r'("?)[^"]*\d[^"]*\1\r?', column[at]) for at in (0, -1))
    ]
    return any(verdicts) if verdicts else None


def find_name(names: Sequence[Any], wanted: Any) -> int | None:
    """Find a name as it is written, or else in another case or with stray spaces."""
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if _plain(name) == _plain(wanted)
    ]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {wanted!r}. Rename one.")
    return found[0] if found else None


def _plain(name: Any) -> list[str]:
    return str(name)[:500].replace("_", " ").lstrip("\ufeff").casefold().split()


@contextmanager
def opened(source: Source, module: str, extra: str, kind: str) -> Iterator[Any]:
    """Give an optional library and the open file, and word the library's errors."""
    try:
        library = importlib.import_module(module)
    except ImportError:
        raise ImportError(f"To read {kind}: pip install 'skprior[{extra}]'.") from None
    with open(source.path, "rb") as file:
        try:
            yield library, file
        except (MemoryError, Warning):  # Neither says anything about the file.
            raise
        except Exception as error:
            cause = f"the file cannot be read as {kind} ({error!r:.200})"
            raise ValueError(f"{cause}. Save it anew, or export it as text.") from None


def as_text(cell: Any) -> str:
    """Write a typed cell as a person sees it: 2001 and not 2001.0."""
    if isinstance(cell, bytes):  # Older writers of Parquet do not mark their strings.
        return cell.decode(errors="backslashreplace")
    is_whole = isinstance(cell, float) and cell.is_integer()
    return "" if cell is None else str(int(cell) if is_whole else cell)

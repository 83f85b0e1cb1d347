"""Read files of word vectors: word2vec's binary format, and rows of text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._readers.source import Source, detect_encoding, read_bytes
from skprior._text.quoting import name_words, quote
from skprior._text.spelling import normalise

# A word with its values, which are left unparsed until they are wanted.
RawVector = tuple[str, bytes | list[str]]
# From a line and the length of a vector (0 if unknown) to the word and its values.
Splitter = Callable[[str, int], list[str]]

_SIZES = re.compile(r"\s*(\d+)[ \t]+([1-9]\d*)\s*")
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|\.\d+|nan|inf)(e[-+]?\d+)?\s*", re.I)
_REST_OF_KEY = re.compile(rb"[^\0- ]{1,100} ")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_LONGEST_WORD = 1 << 20
_KEYS_EXAMINED = 20_000
_AS_FRAME = "Read a table with other columns as a DataFrame, and pass that."


def loose_spelling(word: str) -> str:
    """Spell a word without what vector files disagree on: case and phrase joiners."""
    return normalise(word, True).replace("_", " ").replace("-", " ")


def explain_keys(keys: Iterable[Any]) -> str:
    """Show, for a message, how the keys are spelt that words failed to match."""
    first = name_words(islice(keys, 3))
    advice = "If they carry a prefix or a tag, make a dict of the plain words."
    return f" Its first keys are {first}. {advice}" if first else ""


def parse_vector(word: str, values: bytes | list[str]) -> NDArray[np.float32]:
    try:
        if isinstance(values, bytes):
            return np.frombuffer(values, "<f4").astype(np.float32)
        return np.array(values, dtype=np.float32)
    except ValueError as error:
        raise ValueError(
            f"the row of {quote(word)} is no vector ({error}). {_AS_FRAME}"
        ) from None


def read_entries(
    path: Path, encoding: str | None, notes: list[str]
) -> Iterator[RawVector]:
    """Stream a file's entries, and add to ``notes`` what the user should know."""
    head = next(read_bytes(path), b"")
    entries: Iterable[RawVector]
    if sizes := _binary_sizes(head):
        keys = (key for key, _ in _binary_entries(path, *sizes))
        codec = encoding or _find_encoding(keys, notes)
        entries = (
            (key.decode(codec, "surrogateescape"), values)
            for key, values in _binary_entries(path, *sizes)
        )
    else:
        if encoding is None and b"\0" not in head:  # Source tells UTF-16 and 32 apart.
            lines = (line for block in read_bytes(path) for line in block.splitlines())
            keys = (re.split(rb"[ \t,;]", line, maxsplit=1)[0] for line in lines)
            encoding = _find_encoding(keys, notes)
        source = Source(path, encoding, "surrogateescape", notes=notes)
        entries = _text_entries(source.lines())
    damaged = []
    for word, values in entries:
        # word2vec cuts long words short, even inside a character.
        if not word.isascii() and _UNDECODED.search(word):
            damaged.append(word := _UNDECODED.sub("\ufffd", word))
        yield word, values
    if damaged:
        notes.append(
            f"The words {name_words(damaged, 3)} are damaged, or in another encoding. "
            "If so, pass it, such as encoding='cp1252'."
        )


def _find_encoding(keys: Iterable[bytes], notes: list[str]) -> str:
    """Judge by the words alone, which the numbers would drown."""
    telling = (key for key in islice(keys, _KEYS_EXAMINED) if not key.isascii())
    return detect_encoding(b" ".join(islice(telling, 2000)), notes) or "utf-8"


def _binary_sizes(head: bytes) -> tuple[int, int, int] | None:
    """Give a binary file's first entry's place, its words' count and their length."""
    if head.startswith(b"\xba\x16\x4f\x2f"):
        raise ValueError("it is a fastText model. Use the .vec file that goes with it.")
    first, _, rest = head.partition(b"\n")
    if sizes := _SIZES.fullmatch(first.decode("latin-1")):
        n_words, length = int(sizes[1]), int(sizes[2])
        row = rest.lstrip().partition(b"\n")[0]
        is_text = re.fullmatch(rb"(?s).+?([ \t]+[-+.\w]+){%d}\s*" % min(length, 9), row)
        if not is_text and re.search(rb"[^\t\n\r -~]", rest):
            return len(first) + 1, n_words, length
    return None


def _binary_entries(
    path: Path, at: int, n_words: int, length: int
) -> Iterator[tuple[bytes, bytes]]:
    blocks, data, size = read_bytes(path), b"", 4 * length
    for count in range(n_words):
        while (end := data.find(b" ", at)) < 0 or len(data) <= end + size:
            block = next(blocks, b"")
            if not block or (end < 0 and len(data) - at > _LONGEST_WORD):
                raise ValueError(
                    f"it is cut short or damaged after {count} of {n_words} vectors."
                )
            data, at = (data[at:] + block, 0) if data else (block, at)
        key = data[at:end].lstrip(b"\n")
        at = end + 1 + size
        values = data[end + 1 : at]
        if (rest := _REST_OF_KEY.match(data, end + 1)) and _is_garbled(values):
            whole = b"%s %s" % (key, rest[0].rstrip())
            raise ValueError(
                f"the key {quote(whole.decode(errors='replace'))} holds a space, which "
                "in the binary format ends a word. Save the vectors as text, or with "
                "underscores for spaces."
            )
        yield key, values
    if data[at:].strip() or any(map(bytes.strip, blocks)):
        raise ValueError(f"it holds more than the {n_words} vectors that it announces.")


def _is_garbled(values: bytes) -> bool:
    """Letters, and numbers read out of step, give sizes that no vector has."""
    sizes = np.abs(np.frombuffer(values, "<f4"))
    return bool(0 < sizes[0] < 1e-15 or not (sizes < 1e10).all())


def _text_entries(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    stripped = (line.replace("\t", " ").rstrip(" \r,;") for line in lines)
    rows = ((number, line) for number, line in enumerate(stripped, 1) if line)
    first = list(islice(rows, 2))
    n_words, length, count = None, 0, 0
    split: Splitter = _split_plain
    if first and (sizes := _SIZES.fullmatch(first[0][1])):
        n_words, length, first = int(sizes[1]), int(sizes[2]), first[1:]
    elif first:
        split = _find_splitter(first[0][1], first[-1][1])
        top, below = split(first[0][1], 0), split(first[-1][1], 0)
        if len(first) == 2 and _is_header(top, below, split is _split_plain):
            first, top = first[1:], below
        if all("." in row[0] and _NUMBER.fullmatch(row[0]) for row in (top, below)):
            raise ValueError(
                "its rows start with numbers, not with words. Load the matrix with "
                "numpy.loadtxt, and pass dict(zip(words, matrix))."
            )
        length = len(top) - 1
    for number, line in chain(first, rows):
        word, *values = split(line, length)
        if not values or len(values) != length or re.search(r" -?\d+\.\d+$", word):
            raise ValueError(
                f"line {number} is not a word and {length or 'some'} numbers: "
                f"{quote(line)}. {_AS_FRAME}"
            )
        count += 1
        yield word, values
    if not count or n_words not in (None, count):
        raise ValueError(
            f"it holds {count} vectors, and should hold {n_words or 'some'}. Fetch it "
            "anew or, if it was shortened on purpose, correct its first line."
        )


def _split_plain(line: str, length: int) -> list[str]:
    if "  " in line:
        line = re.sub(" +", " ", line)
    if not length:
        return line.lstrip(" ").split(" ")
    # From the right, as some of GloVe's words hold spaces.
    word, *values = line.rsplit(" ", length)
    return [word.lstrip(" "), *values]


def _find_splitter(top: str, row: str) -> Splitter:
    """Tell CSV, and the quoted words of R's write.table, from the plain format."""
    for delimiter in ";,":
        last = row.split(delimiter)[1:][-2:]
        is_numeric = last and all(_NUMBER.fullmatch(cell.strip('"')) for cell in last)
        if is_numeric and delimiter in top:
            break
    else:
        if not (top.startswith('"') and re.match('"[^"]+" ', row)):
            return _split_plain
        delimiter = " "

    def split(line: str, length: int) -> list[str]:
        escape = "\\" if delimiter == " " else None
        reader = csv.reader(
            [line], delimiter=delimiter, skipinitialspace=True, escapechar=escape
        )
        try:
            word, *values = next(reader)
        except csv.Error:
            return [line]
        if delimiter == ";":  # which is written where the comma is decimal
            values = [value.replace(",", ".") for value in values]
        return [word.rstrip(" "), *values]

    return split


def _is_header(top: list[str], below: list[str], is_plain: bool) -> bool:
    """Tell R's names of columns, or pandas' numbers for them, from a word's row."""
    if len(below) - len(top) not in (0, 1):  # R gives the words' column no name.
        return False
    names = top[1 - len(below) :]
    for start in 0, 1:
        if names == list(map(str, range(start, start + len(names)))):
            # "up 0 1" is as likely a word's short vector, which must not be lost.
            is_telling = len(names) > 3 or not (is_plain or start)
            has_decimals = any("." in value for value in below[1:])
            is_unnamed = not top[0] or len(top) < len(below)
            return is_unnamed or (is_telling and has_decimals)
    return not any(map(_NUMBER.fullmatch, names))

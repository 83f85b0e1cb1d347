"""Bytes to text, for files saved by any common editor, spreadsheet or script."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

ASK_FOR_ENCODING = "Save it as UTF-8, or pass its encoding, such as encoding='cp1251'."

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
# Windows-1252 decodes nearly any bytes, so look for signs of another encoding: a run
# of non-ASCII letters (Cyrillic, Greek, CJK), stray UTF-8, or Mac Roman accents.
NOT_WESTERN = re.compile(
    rb"[\xa1-\xff]{4}|[\xc2\xc3][\x80-\xbf]|[a-z][\x8a\x8c\x8e\x9f]|[\x83\x87-\x89\x98]"
)
_COMPRESSIONS: list[tuple[bytes, Callable[..., Any]]] = [
    (rb"\x1f\x8b", gzip.open),
    (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    (rb"\xfd7zXZ", lzma.open),
]
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive, a workbook or a Word file",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"PAR1\x15": "Parquet",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
}
_HEAD_BYTES = 4096


def evident_encoding(head: bytes) -> str | None:
    """Give the encoding that a byte-order mark, or the NULs of UTF-16, give away."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(1, len(head) / 20) and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def check_encoding(encoding: Any) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        raise ValueError(f"encoding={encoding!r} is not a text encoding.") from None


def read_lines(
    path: Path, encoding: str | None, errors: str
) -> Generator[str, None, None]:
    """Stream the lines of a plain or compressed file, with Unix line ends."""
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(open(path, "rb", buffering=1 << 16))
            for magic, decompress in _COMPRESSIONS:
                if re.match(magic, file.peek(16)):
                    unpacked = stack.enter_context(decompress(file))
                    file = io.BufferedReader(unpacked, 1 << 16)
                    break
            yield from _decode(file, encoding, errors)
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        if getattr(error, "errno", None) is not None:
            raise  # The disk's fault, not the content's.
        raise ValueError(f"the file is cut short or damaged ({error}).") from None


def _decode(file: Any, encoding: str | None, errors: str) -> Iterator[str]:
    head = file.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise ValueError(f"the file is {what}. Unpack it or export it as text.")
    encoding = encoding or evident_encoding(head)
    is_strict = errors == "strict"
    is_guess = encoding is None and is_strict
    encoding = encoding or "utf-8"
    # Bad bytes come through as surrogates, so that the error can name their line.
    with io.TextIOWrapper(
        file, encoding, "surrogateescape" if is_strict else errors
    ) as text:
        number = 0
        try:
            first = text.readline().lstrip("\ufeff")
            for number, line in enumerate(chain([first] if first else [], text), 1):
                if is_strict and "\0" in line:
                    raise _undecodable(f"line {number} holds a NUL character")
                if is_strict and not line.isascii():
                    is_clean = _is_clean(line)
                    # All before was ASCII, so the first other line settles it.
                    if is_guess and not is_clean:
                        yield from _as_western(chain([line], text), number)
                        return
                    if not is_clean:
                        raise _undecodable(f"line {number} is not {encoding} text")
                    is_guess = False
                yield line
        except UnicodeError:
            where = f"line {number + 1} or a later one"
            raise _undecodable(f"{where} is not {encoding} text") from None


def _is_clean(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True


def _as_western(lines: Iterator[str], first_number: int) -> Iterator[str]:
    for number, line in enumerate(lines, first_number):
        data = line.encode("utf-8", "surrogateescape")
        western = data.decode("cp1252", "replace")
        if not line.isascii() and (
            _is_clean(line) or NOT_WESTERN.search(data) or "\ufffd" in western
        ):
            raise _undecodable(
                f"the encoding is neither UTF-8 nor Windows-1252 (line {number})"
            )
        if "\0" in line:
            raise _undecodable(f"line {number} holds a NUL character")
        yield western


def _undecodable(cause: str) -> ValueError:
    return ValueError(
        f"{cause}. {ASK_FOR_ENCODING} To pass over a few bad bytes, use "
        "decode_error='replace'."
    )

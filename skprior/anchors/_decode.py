"""Bytes to text, for files saved by any common editor or spreadsheet."""

import re

from skprior._text.decoding import ASK_FOR_ENCODING, NOT_WESTERN, evident_encoding

_CONTAINERS = {
    b"PK\x03\x04": "a workbook or a zip archive; save the dictionary as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file; save the dictionary as CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
}


def decode(data: bytes, encoding: str | None) -> str:
    """Return the text with Unix line ends, and without byte-order mark or fence."""
    for magic, what in _CONTAINERS.items():
        if data.startswith(magic):
            raise ValueError(f"the file is {what}.")
    encoding = encoding or _detect(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is not a text encoding.") from None
    except UnicodeError as error:
        raise ValueError(
            f"the file is not {encoding} text ({error}). {ASK_FOR_ENCODING}"
        ) from None
    text = re.sub("\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} holds a NUL character. {ASK_FOR_ENCODING}")
    # A fence comes along when a table is copied from Markdown. Its lines stay, empty,
    # so that messages count lines as an editor does.
    text = re.sub(r"(?m)^```\w*$", "", text)
    if not text.strip():
        raise ValueError("the file is empty.")
    return text


def _detect(data: bytes) -> str:
    if encoding := evident_encoding(data):
        return encoding
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        if odd_bytes := NOT_WESTERN.search(data):
            line = data.count(b"\n", 0, odd_bytes.start()) + 1
            raise ValueError(
                f"the file's encoding is neither UTF-8 nor Windows-1252 (line {line}). "
                + ASK_FOR_ENCODING
            ) from None
        return "cp1252"
    return "utf-8"

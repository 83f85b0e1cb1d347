"""Bytes to text, for files saved by any common editor or spreadsheet."""

import codecs
import re

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_CONTAINERS = {
    b"PK\x03\x04": "a workbook or a zip archive; save the dictionary as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file; save the dictionary as CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
}
# Windows-1252 decodes nearly any bytes, so look for signs of another encoding: a run
# of non-ASCII letters (Cyrillic, Greek, CJK), stray UTF-8, or Mac Roman accents.
_NOT_WESTERN = re.compile(
    rb"[\xa1-\xff]{4}|[\xc2\xc3][\x80-\xbf]|[a-z][\x8a\x8c\x8e\x9f]|[\x83\x87-\x89\x98]"
)
_ASK = "Save it as UTF-8, or pass its encoding, such as encoding='cp1251'."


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
        raise ValueError(f"the file is not {encoding} text ({error}). {_ASK}") from None
    text = re.sub("\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} holds a NUL character. {_ASK}")
    # A fence comes along when a table is copied from Markdown. Its lines stay, empty,
    # so that messages count lines as an editor does.
    text = re.sub(r"(?m)^```\w*$", "", text)
    if not text.strip():
        raise ValueError("the file is empty.")
    return text


def _detect(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 20 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        if odd_bytes := _NOT_WESTERN.search(data):
            line = data.count(b"\n", 0, odd_bytes.start()) + 1
            raise ValueError(
                f"the file's encoding is neither UTF-8 nor Windows-1252 (line {line}). "
                + _ASK
            ) from None
        return "cp1252"
    return "utf-8"

"""Stream a file's bytes, text or lines. xopen unpacks; chardet names the encoding."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import chardet
from xopen import xopen

_BLOCK_BYTES = 1 << 16
# Offered EBCDIC, chardet takes some English prose with a pound sign for it.
_ERAS = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME
_ASK = (
    "Save it as UTF-8, or pass its encoding, such as encoding='cp1252' for Western "
    "European text from Windows."
)
_OTHER_FORMATS = {
    "a zip archive, a workbook or a Word file": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "a tar, 7z or RAR archive": rb"(?s:.{257})ustar *\0|7z\xbc\xaf|Rar!\x1a",
    "a PDF or rich text (RTF)": rb"%PDF-|\{\\rtf",
    "Parquet, Arrow (Feather) or SQLite": rb"PAR1\x15|ARROW1\0|SQLite format 3\0",
    "a pickle, or R, Stata or SPSS data": rb"\x80[\2-\5]|RDX\d\n|X\n\0|<stata_|\$FL\d@",
}
_OTHER_FORMAT = re.compile(b"|".join(b"(%s)" % s for s in _OTHER_FORMATS.values()))
_MARKUP = re.compile(
    r"\s*<(\?xml|!doctype|!--|html\b|(head|body|div|p|dictionary)(>|\s+\S+=))", re.I
)
_MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".xml")


def check_encoding(encoding: Any) -> None:
    try:
        "".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        raise ValueError(f"encoding={encoding!r} is not a text encoding.") from None


def detect_encoding(data: bytes, notes: list[str]) -> str | None:
    """Name the encoding, and note a guess. None: ASCII, which fits any that follows."""
    if data.isascii() and b"\0" not in data and b"\x1b$" not in data:
        return None
    if _is_mostly_utf_8(data):  # chardet rules UTF-8 out for one damaged byte.
        return "utf-8"
    found = chardet.detect(
        data, encoding_era=_ERAS, prefer_superset=True, compat_names=False
    )
    if (guess := found["encoding"]) is None:
        raise ValueError(f"the file holds NUL or binary data. If text: {_ASK}")
    if guess == "cp1252" and data.isascii():
        return None
    # A list of words never scores high, but is in Windows-1252 more often than not.
    if found["confidence"] < chardet.MINIMUM_THRESHOLD and guess != "cp1252":
        raise ValueError(f"the file is not UTF-8, and its encoding is unclear. {_ASK}")
    if not guess.startswith("utf"):
        notes.append(
            f"It is not Unicode, so it was read as {guess}, which is a guess. Confirm "
            f"it with encoding={guess!r}, or pass another."
        )
    return guess


def _is_mostly_utf_8(data: bytes) -> bool:
    """Compare the whole characters beyond ASCII with the bytes that belong to none."""
    text = data.decode(errors="ignore")
    n_whole = len(text) - len(text.encode("ascii", "ignore"))
    return n_whole >= max(1, len(data) - len(text.encode()))


def unpacked(path: Path) -> Path:
    """Give a file's name without the suffix of its compression."""
    is_packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
    return path.with_suffix("") if is_packed else path


def read_bytes(path: Path) -> Iterator[bytes]:
    """Stream a plain or compressed file in blocks of whole lines, where it can."""
    with open(path, "rb", buffering=1 << 13) as raw:
        raw.raw.name = ""  # type: ignore[attr-defined]  # So xopen goes by content.
        try:
            with xopen(raw, "rb", threads=0) as file:
                while block := file.read(_BLOCK_BYTES):
                    yield block + file.readline(_BLOCK_BYTES)
        except Exception as error:  # Each decompressor has errors of its own.
            is_of_system = getattr(error, "errno", None) is not None
            if is_of_system or isinstance(error, MemoryError | Warning):
                raise
            raise ValueError(f"the file is cut short or damaged ({error}).") from None


@dataclass
class Source:
    """A file, how to decode it, and remarks on it for the caller to pass on."""

    path: Path
    encoding: str | None = None
    errors: str = "strict"
    allows_markup: bool = False
    notes: list[str] = field(default_factory=list)

    def text(self) -> Iterator[str]:
        """Stream the text in blocks. The file is read once, so it may be a pipe."""
        encoding, decoder, line = self.encoding, None, 1
        for number, block in enumerate(chain(read_bytes(self.path), [b""])):
            if number == 0 and (other := _OTHER_FORMAT.match(block)):
                what = list(_OTHER_FORMATS)[(other.lastindex or 1) - 1]
                raise ValueError(f"the file is {what}. Unpack it or export it as text.")
            is_guess = encoding and not (self.encoding or encoding.startswith("utf"))
            if is_guess and _is_mostly_utf_8(block):
                raise ValueError(
                    f"the file is UTF-8 from about line {line}, but not before. If "
                    "those bytes are only damaged, pass encoding='utf-8'."
                )
            encoding = encoding or detect_encoding(block, self.notes)
            if encoding and not decoder:
                decoder = codecs.getincrementaldecoder(encoding)(self.errors)
            try:
                text = decoder.decode(block, not block) if decoder else block.decode()
            except UnicodeError as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                raise ValueError(f"line {line} is not {encoding}. {_ASK}") from None
            line += block.count(b"\n")
            text = text if number else text.lstrip("\ufeff")
            if number == 0 and not self.allows_markup:
                self._refuse_markup(text)
            yield from filter(None, [text])

    def _refuse_markup(self, start: str) -> None:
        is_named = unpacked(self.path).suffix.lower() in _MARKUP_SUFFIXES
        if _MARKUP.match(start) or (is_named and "<" in start):
            raise ValueError(
                "the file is XML or HTML, whose tags would count as words. Extract its "
                "text first, or export a table."
            )

    def lines(self) -> Iterator[str]:
        """Stream the lines without their LF. CR ends lines only where no LF does."""
        end, unfinished = "", list[str]()
        for text in self.text():
            if not end and ("\n" in text or "\r" in text):
                outside = re.sub('"[^"]*"?', "", text) if "\r" in text else ""
                end = "\r" if "\r" in outside and "\n" not in outside else "\n"
            *lines, rest = text.split(end or "\n")
            if lines:
                lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            yield from lines
            unfinished.append(rest)
        yield from filter(None, ["".join(unfinished)])

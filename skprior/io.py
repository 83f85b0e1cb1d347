"""Exchange word vectors with other tools."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from skprior._base.unwrap import find_model
from skprior._base.vectors import summarise_if_long
from skprior._base.words import WordModel, words_of
from skprior._embedding.fitted import FittedWords
from skprior._readers.source import Source, read_bytes, unpacked
from skprior._runtime.atomic import as_path, replacing
from skprior._runtime.validation import check_flag, warn
from skprior._text.quoting import name_words, quote
from skprior._text.spelling import normalise

__all__ = ["read_word2vec", "write_word2vec"]

# The format ends a word at white space, and its readers expect valid UTF-8.
_UNWRITABLE = re.compile("[\\s\0\ud800-\udfff]")
_SIZES = re.compile(r"\s*(\d+)[ \t]+([1-9]\d*)\s*")
_LONGEST_WORD = 1 << 20


def read_word2vec(
    path: str | os.PathLike[str], words: Iterable[str] | None = None
) -> dict[str, NDArray[np.float32]]:
    """Read word vectors, to pass as ``pretrained``.

    Reads word2vec's text and binary formats, fastText's ``.vec`` and GloVe's text,
    which are told apart by their content. The file is streamed, so only the vectors
    that are kept take memory.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed with gzip, bzip2, xz or Zstandard.
    words : iterable of str, default=None
        Keep only these words, in any case. "new york" finds the file's "new_york".

    Returns
    -------
    dict
        Each word's vector, in the file's order. A repeated word keeps its first.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skprior.io import read_word2vec
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "glove.txt")
    ...     _ = path.write_text("sun 0.5 1\\nnew_york -1 0\\n")
    ...     read_word2vec(path, ["new york"])
    {'new york': array([-1.,  0.], dtype=float32)}
    """
    file = as_path("path", path)
    listed = [] if words is None else list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise TypeError(f"words must be a list of strings; got {quote(words)}.")
    asked = {_UNWRITABLE.sub("_", word): word for word in listed}
    asked |= {word: word for word in listed}
    wanted = {normalise(word, True) for word in asked}
    vectors: dict[str, NDArray[np.float32]] = {}
    try:
        for word, values in _entries(file):
            if words is None or normalise(word, True) in wanted:
                vectors.setdefault(asked.get(word, word), _vector(word, values))
    except ValueError as error:
        raise ValueError(f"Cannot read {file}: {error}") from None
    return summarise_if_long(vectors)


def _vector(word: str, values: bytes | list[str]) -> NDArray[np.float32]:
    try:
        if isinstance(values, bytes):
            return np.frombuffer(values, "<f4").astype(np.float32)
        return np.array(values, dtype=np.float32)
    except ValueError as error:
        raise ValueError(f"the row of {quote(word)} is no vector ({error}).") from None


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    """Give each word with its values, which are left unparsed until they are wanted."""
    head = next(read_bytes(path), b"")
    if head.startswith(b"\xba\x16\x4f\x2f"):
        raise ValueError("it is a fastText model. Use the .vec file that goes with it.")
    first, _, rest = head.partition(b"\n")
    if sizes := _SIZES.fullmatch(first.decode("latin-1")):
        n_words, length = int(sizes[1]), int(sizes[2])
        row = rest.lstrip().partition(b"\n")[0]
        is_text = re.fullmatch(rb"(?s).+?([ \t]+[-+.\w]+){%d}\s*" % min(length, 9), row)
        if not is_text and re.search(rb"[^\t\n\r -~]", rest):
            return _binary_entries(path, len(first) + 1, n_words, length)
    return _text_entries(path)


def _text_entries(path: Path) -> Iterator[tuple[str, list[str]]]:
    n_words, length, count = None, 0, 0
    # word2vec cuts long words short, even inside a character.
    for number, line in enumerate(Source(path, errors="replace").lines(), 1):
        if not (line := line.replace("\t", " ").rstrip(" \r")):
            continue
        if not length and (sizes := _SIZES.fullmatch(line)):
            n_words, length = int(sizes[1]), int(sizes[2])
            continue
        length = length or line.count(" ")
        # From the right, as some of GloVe's words hold spaces.
        word, *values = line.rsplit(" ", length)
        if not values or len(values) < length or re.search(r" -?\d+\.\d+$", word):
            raise ValueError(
                f"line {number} is not a word and {length or 'some'} numbers with "
                f"spaces between them: {quote(line)}."
            )
        count += 1
        yield word, values
    if not count or n_words not in (None, count):
        raise ValueError(
            f"it holds {count} vectors, and should hold {n_words or 'some'}. Fetch it "
            "anew or, if it was shortened on purpose, correct its first line."
        )


def _binary_entries(
    path: Path, at: int, n_words: int, length: int
) -> Iterator[tuple[str, bytes]]:
    blocks, data, size = read_bytes(path), b"", 4 * length
    for count in range(n_words):
        while (end := data.find(b" ", at)) < 0 or len(data) <= end + size:
            block = next(blocks, b"")
            if not block or (end < 0 and len(data) - at > _LONGEST_WORD):
                raise ValueError(
                    f"it is cut short or damaged after {count} of {n_words} vectors."
                )
            data, at = (data[at:] + block, 0) if data else (block, at)
        word = data[at:end].lstrip(b"\n").decode(errors="replace")
        at = end + 1 + size
        yield word, data[end + 1 : at]
    if data[at:].strip() or any(map(bytes.strip, blocks)):
        raise ValueError(f"it holds more than the {n_words} vectors that it announces.")


def write_word2vec(
    estimator: Any,
    path: str | os.PathLike[str],
    binary: bool = False,
    *,
    time: Any = None,
    category: Any = None,
) -> None:
    """Write word vectors in the word2vec format, which gensim and others read.

    The vectors are those that the model's own queries use, named dimensions last.
    The format allows no white space in a word, so "new york" becomes "new_york".
    If writing fails, an earlier file of that name stays intact.

    Parameters
    ----------
    estimator : fitted embedding
        Any skprior embedding, or a pipeline or search that holds one.
    path : str or path-like
        The file to write; compressed if it ends in ``.gz``, ``.bz2``, ``.xz`` or
        ``.zst``.
    binary : bool, default=False
        Write the binary format, which is smaller. Both keep float32 exactly.
    time : number, date or category, default=None
        For a dynamic model, the slice; ``None`` is the mean over slices.
    category : default=None
        For a categorical model, the category whose vectors to write.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.io import write_word2vec
    >>> model = PriorBernoulliEmbedding(5).fit(["the cat sat"] * 20)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "vectors.txt")
    ...     write_word2vec(model, path)
    ...     print(path.read_text().splitlines()[0])
    3 5
    """
    check_flag("binary", binary)
    target = as_path("path", path)
    model = find_model(estimator, WordModel)
    if isinstance(words := words_of(model), FittedWords):
        vectors = words.vectors(words.find_slice(time, category))
    elif time is None and category is None:
        vectors = words.vectors()
    else:
        raise ValueError(
            f"{type(model).__name__} has no slices; leave out time and category."
        )
    n_words, n_components = vectors.shape
    numbers = b" ".join([b"%.9g"] * n_components)  # Nine digits identify a float32.
    names = _writable_names(list(model.vocabulary_))
    with replacing(target) as raw, _compressing(raw, target) as file:
        file.write(b"%d %d\n" % (n_words, n_components))
        for name, vector in zip(names, np.asarray(vectors, "<f4"), strict=True):
            values = vector.tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(name.encode() + b" " + values + b"\n")


def _compressing(file: Any, target: Path) -> Any:
    # gensim unpacks a file by its suffix, so the content has to match.
    if unpacked(target) == target:
        return nullcontext(file)
    return xopen(file, "wb", 6, threads=0, format=target.suffix.lower()[1:])


def _writable_names(words: list[str]) -> list[str]:
    taken = set(words)
    names, renamed = [], []
    for word in words:
        name = _UNWRITABLE.sub("_", word) or "_"
        if name != word and name in taken:
            while name in taken:
                name += "_"
            renamed.append(f"{word} -> {name}")
        taken.add(name)
        names.append(name)
    if renamed:
        warn(
            "The format allows no spaces in a word, and another word has the spelling "
            f"with underscores, so these got one more: {name_words(renamed)}."
        )
    return names

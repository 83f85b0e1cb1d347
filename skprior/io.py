"""Exchange word vectors with other tools."""

import os
import re
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from skprior._base.stored import summarise_if_long
from skprior._base.unwrap import find_model
from skprior._base.words import WordModel, words_of
from skprior._embedding.fitted import FittedWords
from skprior._readers.source import check_encoding, unpacked
from skprior._readers.vectors import (
    explain_keys,
    loose_spelling,
    parse_vector,
    read_entries,
)
from skprior._runtime.atomic import as_path, replacing
from skprior._runtime.validation import check_flag, warn
from skprior._text.quoting import name_words, quote

__all__ = ["read_word2vec", "write_word2vec"]

# The format ends a word at white space, and its readers expect valid UTF-8.
_UNWRITABLE = re.compile("[\\s\0\ud800-\udfff]")


def read_word2vec(
    path: str | os.PathLike[str],
    words: Iterable[str] | None = None,
    *,
    encoding: str | None = None,
) -> dict[str, NDArray[np.float32]]:
    """Read word vectors, to pass as ``pretrained``.

    Reads word2vec's text and binary formats, fastText's ``.vec``, GloVe's text, and a
    matrix that R or pandas wrote as a table or CSV with the words first. They are told
    apart by their content. The file is streamed, so only the vectors that are kept take
    memory.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed with gzip, bzip2, xz or Zstandard.
    words : iterable of str, default=None
        Keep only these words, in any case. "new york" finds the file's "new_york"
        or "new-york".
    encoding : str, default=None
        That of the words. ``None`` reads Unicode, and warns if it has to guess another.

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
    check_encoding(encoding)
    listed = [] if words is None else list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise TypeError(f"words must be a list of strings; got {quote(words)}.")
    asked = {_UNWRITABLE.sub("_", word): word for word in listed}
    asked |= {word: word for word in listed}
    wanted = set(map(loose_spelling, asked))
    vectors: dict[str, NDArray[np.float32]] = {}
    notes: list[str] = []
    first: list[str] = []
    try:
        for word, values in read_entries(file, encoding, notes):
            if len(first) < 3:
                first.append(word)
            if words is None or loose_spelling(word) in wanted:
                vectors.setdefault(asked.get(word, word), parse_vector(word, values))
    except ValueError as error:
        raise ValueError(f"Cannot read {file}: {error}") from None
    if listed and not vectors:
        notes.append(f"It holds none of the words.{explain_keys(first)}")
    if notes:
        warn(f"{file}: {' '.join(notes)}")
    return summarise_if_long(vectors)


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

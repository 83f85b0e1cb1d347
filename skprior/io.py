"""Export word vectors for other tools."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from skprior._base.unwrap import find_model
from skprior._base.words import name_words
from skprior._embedding.base import PriorEmbedding
from skprior._resampling.refit import time_slice
from skprior._runtime.atomic import as_path, replacing
from skprior._runtime.validation import check_flag, warn

__all__ = ["write_word2vec"]

# The format ends a word at white space, and its readers expect valid UTF-8.
_UNWRITABLE = re.compile("[\\s\0\ud800-\udfff]")
# gensim unpacks a file by its suffix, so the content has to match.
_COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}


def write_word2vec(
    estimator: Any,
    path: str | os.PathLike[str],
    binary: bool = False,
    *,
    time: Any = None,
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
        The file to write; compressed if it ends in ``.gz``, ``.bz2`` or ``.xz``.
    binary : bool, default=False
        Write the binary format, which is smaller. Both keep float32 exactly.
    time : number, date or category, default=None
        For a dynamic model, the slice; ``None`` is the mean over slices.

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
    model = find_model(estimator)
    index = time_slice(model, time)
    if isinstance(model, PriorEmbedding):
        vectors = model._query_vectors(index)
    else:
        vectors = model.word_vectors_
    n_words, n_components = vectors.shape
    numbers = b" ".join([b"%.9g"] * n_components)  # Nine digits identify a float32.
    names = _writable_names(list(model.vocabulary_))
    compress = _COMPRESSORS.get(target.suffix.lower(), nullcontext)
    with replacing(target) as raw, compress(raw) as file:
        file.write(b"%d %d\n" % (n_words, n_components))
        for name, vector in zip(names, np.asarray(vectors, "<f4"), strict=True):
            values = vector.tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(name.encode() + b" " + values + b"\n")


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

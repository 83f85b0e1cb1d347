"""Word vectors in the forms that people hold them: tables, models and encoders."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import name_words

WordEncoder = Callable[[list[str]], Any]

# A column's kind is told from this many of its cells; a few may be missing.
_FIRST_CELLS = 20


class VectorTable(NamedTuple):
    """``take(places)`` gives the vectors of the keys at those places."""

    keys: Sequence[Any]
    take: Callable[[list[int]], Any]


def keyed_vectors(source: Any) -> Any:
    """Give gensim's ``KeyedVectors``, alone or in a model; else None."""
    keyed = getattr(source, "wv", source)
    return keyed if hasattr(keyed, "index_to_key") else None


def find_encoder(source: Any) -> WordEncoder | None:
    """Give the function with which a source makes vectors for a list of words."""
    if (keyed := keyed_vectors(source)) is not None:  # FastText has subword buckets.
        return keyed.__getitem__ if getattr(keyed, "bucket", 0) else None
    if isinstance(source, str) or hasattr(source, "keys") or hasattr(source, "columns"):
        return None
    if hasattr(source, "encode"):  # Calling such a model would run it on tensors.
        return source.encode
    if hasattr(source, "get_word_vector"):  # the fasttext package
        return lambda words: map(source.get_word_vector, words)
    if hasattr(vocab := getattr(source, "vocab", source), "get_vector"):  # spaCy
        return lambda words: map(vocab.get_vector, words)
    return source if callable(source) else None


def find_table(source: Any, name: str) -> VectorTable | None:
    """View the vectors that the parameter ``name`` lists, if it lists any."""
    if (keyed := keyed_vectors(source)) is not None:
        return VectorTable(keyed.index_to_key, keyed.vectors.__getitem__)
    if (frame := as_table(source)) is not None:
        if hasattr(source, "iloc"):  # by position, since names may be repeated
            columns = [source.iloc[:, place] for place in range(len(frame.names))]
        else:
            columns = list(map(frame.get, frame.names))
        return _read_frame(frame.names, columns, getattr(source, "index", ()), name)
    if hasattr(source, "keys"):
        keys = list(source.keys())
        return VectorTable(keys, lambda places: (source[keys[i]] for i in places))
    return None


def _read_frame(
    names: list[Any], columns: list[Any], index: Any, name: str
) -> VectorTable:
    """Read a data frame with a row for each word, or else a column for each."""
    heads = [list(plain_values(column[:_FIRST_CELLS])) for column in columns]
    texts = [i for i, head in enumerate(heads) if any(isinstance(c, str) for c in head)]
    lists = [i for i, head in enumerate(heads) if any(map(_is_vector, head))]
    keys = list(plain_values(columns[texts[0]]) if texts else index)
    if not any(isinstance(key, str) for key in keys):
        return VectorTable(names, lambda places: (columns[i] for i in places))
    if len(lists) == 1:
        cells = columns[lists[0]]
        if isinstance(heads[lists[0]][0], Mapping):
            cells = np.fromiter(map(_from_spark, plain_values(cells)), object)
        return VectorTable(keys, np.asarray(cells).__getitem__)
    if lists or len(texts) > 1 or len(texts) == len(columns):
        raise TypeError(
            f"{name} must hold the words in its index or one column, and their vectors "
            "in one column of lists or in columns of numbers. Drop or convert what "
            f"else is among {name_words([names[i] for i in texts + lists])}."
        )
    numbers = {i: np.asarray(c) for i, c in enumerate(columns) if i not in texts}
    if counts := _find_counts(numbers):
        warn(
            f"Left out of the vectors of {name}, as row numbers or counts: "
            f"{name_words([names[i] for i in counts])}. Convert them to floats to keep "
            "them."
        )
    numbers = {i: column for i, column in numbers.items() if i not in counts}
    return VectorTable(
        keys, lambda places: np.column_stack([c[places] for c in numbers.values()])
    )


def _is_vector(cell: Any) -> bool:
    return hasattr(cell, "__len__") and not isinstance(cell, str | bytes)


def _from_spark(cell: Any) -> Any:
    """In Parquet, a vector of Spark's is a record; type 1 is the dense kind."""
    return cell["values"] if cell and cell.get("type") == 1 else cell


def _find_counts(numbers: dict[int, NDArray[Any]]) -> list[int]:
    """Find the columns of integers that exceed every real coordinate."""
    reals = (np.abs(c).max() for c in numbers.values() if c.dtype.kind == "f")
    largest = max(reals, default=np.inf)
    return [i for i, c in numbers.items() if c.dtype.kind in "iu" and c.max() > largest]

"""Read the two sides of a contrast of words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.fitted import FittedWords
from skprior._resampling.words import list_words
from skprior._runtime.validation import warn
from skprior._text.quoting import name_words


@dataclass(frozen=True)
class Sides:
    names: tuple[str, str]
    rows: tuple[NDArray[np.int64], NDArray[np.int64]]
    slices: tuple[int | None, int | None]


def find_sides(
    model: FittedWords,
    a: str | Iterable[str],
    b: str | Iterable[str] | None,
    time: Any,
    category: Any,
) -> Sides:
    first = list_words(a)
    second = first if b is None else list_words(b)
    if not first or not second:
        raise ValueError("Each side of a contrast needs at least one word.")
    places = zip(_as_pair("time", time), _as_pair("category", category), strict=True)
    slice_a, slice_b = (model.find_slice(*place) for place in places)
    row_of = {word: model.find_row(word) for word in first + second}
    if unknown := [word for word, row in row_of.items() if row < 0]:
        warn(f"Not in the vocabulary, so left out: {name_words(unknown)}.")
    rows_a, rows_b = (
        np.array(sorted({row_of[word] for word in words} - {-1}) or [-1])
        for words in (first, second)
    )
    if slice_a == slice_b and np.array_equal(rows_a, rows_b) and rows_a[0] >= 0:
        raise ValueError(
            "Both sides are the same words in the same slice. Give other words as b, "
            "or a pair of different slices, such as category=('left', 'right')."
        )
    names = (_name(model, first, slice_a), _name(model, second, slice_b))
    return Sides(names, (rows_a, rows_b), (slice_a, slice_b))


def _as_pair(name: str, value: Any) -> Any:
    if isinstance(value, str) or not np.iterable(value):
        return value, value
    pair = list(value)
    if len(pair) != 2:
        raise ValueError(f"{name} must be one value or a pair; got {len(pair)} values.")
    return pair


def _name(model: FittedWords, words: list[str], index: int | None) -> str:
    place = "" if index is None else f" ({model.partition.names[index]})"
    return ", ".join(words) + place

"""Look words up in outside vectors, in any form that ``pretrained`` may take."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from skprior._base.unwrap import find_models
from skprior._base.words import WordModel, words_of
from skprior._text.spelling import normalise

# What a model file holds in place of a function, which it cannot store.
NOT_SAVED = "<a function, which was not saved>"

_BATCH = 4096
_LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class OutsideVectors:
    """``vectors[i]`` belongs to word number ``rows[i]``; the rows rise."""

    rows: NDArray[np.int64]
    vectors: NDArray[np.float32]

    def select(self, is_kept: NDArray[np.bool_]) -> "OutsideVectors":
        """Keep the marked words, and number them afresh."""
        kept = is_kept[self.rows]
        numbers = np.cumsum(is_kept, dtype=np.int64) - 1
        return OutsideVectors(numbers[self.rows[kept]], self.vectors[kept])


def look_up(
    source: Any, words: Sequence[str], lowercase: bool, name: str = "pretrained"
) -> OutsideVectors:
    """Give the vectors of those words that the parameter ``name`` knows."""
    if isinstance(source, str) and source == NOT_SAVED:
        raise ValueError(
            f"{name} was a function, which a model file cannot hold. To fit again, "
            f"give it back with set_params({name}=...), or set it to None."
        )
    if callable(source) and not hasattr(source, "keys"):
        rows, values = np.arange(len(words)), _call(source, words, name)
    else:
        keys, get = _as_table(source, name)
        places = match_keys(keys, words, lowercase)
        rows = np.array(sorted(places), dtype=np.int64)
        values = [get(places[row]) for row in rows.tolist()]
    rows = rows[[value is not None for value in values]]
    values = [value for value in values if value is not None]
    vectors = _stack(values, [words[row] for row in rows.tolist()], name)
    known = vectors.any(axis=1)  # Encoders give zeros for a word that they lack.
    if not known.any():
        message = f"{name} has no word in common with the vocabulary."
        if hasattr(source, "columns"):
            message += " A DataFrame needs the words as its index or first column."
        raise ValueError(message)
    if known.all():
        return OutsideVectors(rows, vectors)
    return OutsideVectors(rows[known], vectors[known])


def storable_pretrained(source: Any, model: Any) -> Any:
    """Keep of ``pretrained`` what the fitted ``model``, if any, has looked up."""
    if source is None or isinstance(source, str):
        return source
    if callable(source) and not hasattr(source, "keys"):
        return NOT_SAVED
    if model is not None:
        words = list(getattr(model, "_pretrained_words", model.vocabulary_.keys)())
        # It fails if it was set after the fit. The next fit will say what is wrong.
        with suppress(TypeError, ValueError):
            found = look_up(source, words, model.lowercase)
            known = [words[row] for row in found.rows.tolist()]
            return dict(zip(known, found.vectors, strict=True))
    if not isinstance(source, BaseEstimator) and hasattr(source, "columns"):
        keys, get = _as_table(source, "pretrained")
        return {key: get(place).astype(np.float32) for place, key in enumerate(keys)}
    return source


def match_keys(
    keys: Iterable[Any], words: Sequence[str], lowercase: bool
) -> dict[int, int]:
    """Map each word's number to that of its key. An exact spelling comes first."""
    numbers = {word: row for row, word in enumerate(words)}
    # Vector files spell a phrase with underscores.
    for row, word in enumerate(words):
        numbers.setdefault(word.replace(" ", "_"), row)
    places: dict[int, int] = {}
    for place, key in enumerate(keys):
        if isinstance(key, str):
            found = numbers.get(key, numbers.get(normalise(key, lowercase)))
            if found is not None and (found not in places or words[found] == key):
                places[found] = place
    return places


def fitted_source(estimator: Any, name: str) -> WordModel:
    """Give the fitted embedding that the parameter ``name`` holds."""
    models = find_models(estimator, WordModel)
    if len(models) != 1 or not hasattr(models[0], "vocabulary_"):
        raise ValueError(
            f"{name} is not a fitted embedding. Fit it, and pass it as "
            "sklearn.frozen.FrozenEstimator(embedding): clone unfits a bare one."
        )
    return models[0]


def _as_table(source: Any, name: str) -> tuple[Sequence[Any], Callable[[int], Any]]:
    """Give the words of a source, and a function from a word's place to its vector."""
    if isinstance(source, BaseEstimator):
        words = words_of(fitted_source(source, name))
        return list(words.vocabulary), words.vectors().__getitem__
    if hasattr(source, "index_to_key"):  # gensim's KeyedVectors
        return source.index_to_key, source.vectors.__getitem__
    if hasattr(source, "columns") and hasattr(source, "to_numpy"):
        table = source.to_numpy()
        if table.size and isinstance(table[0, 0], str):
            return table[:, 0].tolist(), table[:, 1:].__getitem__
        return list(getattr(source, "index", ())), table.__getitem__
    if hasattr(source, "keys"):
        keys = list(source.keys())
        return keys, lambda place: source[keys[place]]
    hint = " Read a file with skprior.io.read_word2vec." * (name == "pretrained")
    raise TypeError(
        f"{name} must be a mapping of words to vectors, a DataFrame with a row for "
        "each word, a fitted embedding in FrozenEstimator, or a function from a list "
        f"of words to an array; got {type(source).__name__}.{hint}"
    )


def _call(function: Callable[..., Any], words: Sequence[str], name: str) -> list[Any]:
    values: list[Any] = []
    for first in range(0, len(words), _BATCH):
        batch = list(words[first : first + _BATCH])
        result = function(batch)
        if sparse.issparse(result):
            result = result.toarray()
        if isinstance(result, Mapping):
            result = [result.get(word) for word in batch]
        if not hasattr(result, "__len__") or len(result) != len(batch):
            raise ValueError(
                f"{name} must give one vector for each word of a list, but its result "
                f"for {len(batch):,} words has the shape {np.shape(result)}."
            )
        values.extend(result.to_numpy() if hasattr(result, "to_numpy") else result)
    return values


def _stack(values: list[Any], words: list[str], name: str) -> NDArray[np.float32]:
    vectors = np.empty((0, 0), dtype=np.float32)
    for row, (word, value) in enumerate(zip(words, values, strict=True)):
        try:
            vector = np.asarray(value, dtype=np.float64)
        except (TypeError, ValueError):
            vector = np.empty(())
        if vector.ndim != 1 or not len(vector):
            raise TypeError(f"{name}[{word!r}] is not a vector of numbers.")
        if row == 0:
            vectors = np.empty((len(words), len(vector)), dtype=np.float32)
        if len(vector) != vectors.shape[1]:
            raise ValueError(
                f"The vectors of {name} are of unequal length: {words[0]!r} has "
                f"{vectors.shape[1]} numbers and {word!r} has {len(vector)}."
            )
        if not np.abs(vector).max() < _LARGEST_VALUE:
            raise ValueError(f"{name}[{word!r}] holds NaN or a huge value.")
        vectors[row] = vector
    return vectors

"""Look words up in outside vectors, and keep those in a model file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from skprior._base.unwrap import find_models
from skprior._base.vectors import (
    VectorTable,
    WordEncoder,
    find_encoder,
    find_table,
    keyed_vectors,
)
from skprior._base.words import WordModel, words_of
from skprior._readers.vectors import explain_keys, loose_spelling
from skprior._runtime.validation import check_fits_in_memory, warn
from skprior._text.quoting import name_words, quote
from skprior._text.spelling import normalise

# What a model file holds in place of a function, which it cannot store.
NOT_SAVED = "<a function, which was not saved>"

_BATCH = 4096
_LARGEST_VALUE = 1e6
# Any vectors lack many rare words, so coverage is judged on the most frequent.
_N_FREQUENT, _LEAST_COVERAGE = 1000, 0.5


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
    """Give the vectors of those words that the parameter ``name`` knows.

    The most frequent words come first.
    """
    found, keys = _find_vectors(source, words, lowercase, name)
    known, frequent = set(found.rows.tolist()), words[:_N_FREQUENT]
    lacking = [word for row, word in enumerate(frequent) if row not in known]
    if not known:
        message = f"{name} has no word in common with the vocabulary."
        if hasattr(source, "columns"):
            message += " A DataFrame needs the words as its index or in a column."
        raise ValueError(message + explain_keys(keys))
    n_known = len(frequent) - len(lacking)
    # Unlike pretrained, init may be meant for a few words.
    if name == "pretrained" and n_known < _LEAST_COVERAGE * len(frequent):
        warn(
            f"pretrained knows only {n_known:,} of the {len(frequent):,} most frequent "
            f"words, and lacks {name_words(lacking, 5)}. Check that it is for this "
            f"language and spelling.{explain_keys(keys)}"
        )
    return found


def storable_pretrained(source: Any, model: WordModel | None) -> Any:
    """Keep of ``pretrained`` what the fitted ``model``, if any, has looked up."""
    if find_encoder(source) is not None and keyed_vectors(source) is None:
        return NOT_SAVED
    if model is not None and source is not None:
        words = model._pretrained_words()
        # It may have been set after the fit. The next fit will say what is wrong.
        with suppress(TypeError, ValueError):
            found, _ = _find_vectors(source, words, model.lowercase, "pretrained")
            if known := [words[row] for row in found.rows.tolist()]:
                return dict(zip(known, found.vectors, strict=True))
    return storable_table(source, model)


def storable_table(source: Any, model: object) -> Any:
    """Turn another library's table of vectors into a dict, which loads without it."""
    if isinstance(source, BaseEstimator | Mapping):
        return source
    if (table := find_table(source, "A table of vectors")) is None:
        return source
    rows = table.take(list(range(len(table.keys))))
    return {
        key: np.asarray(row, np.float32)
        for key, row in zip(table.keys, rows, strict=True)
        if isinstance(key, str) and row is not None
    }


def match_keys(
    keys: Iterable[Any], words: Sequence[str], lowercase: bool
) -> dict[int, int]:
    """Map each word's number to that of its key.

    An exact spelling comes first, then one that the text's rules make the same, and
    last one that differs in case, hyphens or underscores.
    """
    numbers = {word: row for row, word in enumerate(words)}
    # Vector files spell a phrase with underscores.
    for row, word in enumerate(words):
        numbers.setdefault(word.replace(" ", "_"), row)
    loose_words = list(map(loose_spelling, words))
    loose_places: dict[str, int] = dict.fromkeys(loose_words, -1)
    places: dict[int, int] = {}
    for place, key in enumerate(keys):
        if not isinstance(key, str):
            continue
        found = numbers.get(key, numbers.get(normalise(key, lowercase)))
        if found is not None and (found not in places or words[found] == key):
            places[found] = place
        if loose_places.get(loose := loose_spelling(key)) == -1:
            loose_places[loose] = place
    for row, loose in enumerate(loose_words):
        if loose_places[loose] >= 0:
            places.setdefault(row, loose_places[loose])
    return places


def fitted_source(estimator: Any, name: str) -> WordModel:
    """Give the fitted embedding that the parameter ``name`` holds."""
    models = find_models(estimator, WordModel)
    if len(models) != 1 or not hasattr(models[0], "vocabulary_"):
        raise ValueError(
            f"{name} is not a fitted embedding. Fit it, and pass it as "
            "sklearn.frozen.FrozenEstimator(embedding): clone unfits a bare one. Of "
            "another library's transformer, pass the method, as in model.transform."
        )
    return models[0]


def _find_vectors(
    source: Any, words: Sequence[str], lowercase: bool, name: str
) -> tuple[OutsideVectors, Sequence[Any]]:
    """Take words from the source's table and the rest from its encoder; give keys."""
    if isinstance(source, str) and source == NOT_SAVED:
        raise ValueError(
            f"{name} was a function or an encoder, which a model file cannot hold. To "
            f"fit again, give it back with set_params({name}=...), or set it to None."
        )
    table, encoder = find_table(source, name), find_encoder(source)
    if isinstance(source, BaseEstimator) and encoder is None:
        fitted = words_of(fitted_source(source, name))
        table = VectorTable(list(fitted.vocabulary), fitted.vectors().__getitem__)
    if table is None and encoder is None:
        hint = " Read a file with skprior.io.read_word2vec." * (name == "pretrained")
        raise TypeError(
            f"{name} must be a mapping of words to vectors, a DataFrame with a row for "
            "each word, a fitted embedding in FrozenEstimator, a model with an encode "
            "method, or a function from a list of words to an array; got "
            f"{type(source).__name__}.{hint}"
        )
    keys, take = table or ((), list)
    places = match_keys(keys, words, lowercase) if table else {}
    rows = sorted(places)
    values = take([places[row] for row in rows])
    if encoder is not None:
        others = [row for row in range(len(words)) if row not in places]
        values = chain(values, _encode(encoder, [words[row] for row in others], name))
        rows += others
    vectors = _stack(values, [words[row] for row in rows], name)
    numbers = np.array(rows, dtype=np.int64)
    order = np.argsort(numbers)
    order = order[np.take(vectors.any(axis=1), order)]  # Zeros mean an unknown word.
    if not np.array_equal(order, np.arange(len(rows))):
        numbers, vectors = numbers[order], vectors[order]
    return OutsideVectors(numbers, vectors), keys


def _encode(encoder: WordEncoder, words: list[str], name: str) -> Iterator[Any]:
    for first in range(0, len(words), _BATCH):
        batch = words[first : first + _BATCH]
        result = encoder(list(batch))
        if sparse.issparse(result):  # Row by row: it may be far too wide to be dense.
            result = sparse.csr_matrix(result)
        elif isinstance(result, Mapping):
            result = [result.get(word) for word in batch]
        elif isinstance(result, Iterator):
            result = list(result)
        elif hasattr(result, "to_numpy"):
            result = result.to_numpy()
        shape = (len(result),) if isinstance(result, Sequence) else np.shape(result)
        if shape[:1] != (len(batch),):
            raise ValueError(
                f"{name} must give one vector for each word of a list, but its result "
                f"for {len(batch):,} words has the shape {tuple(shape)}."
            )
        for row in result:
            yield row.toarray()[0] if sparse.issparse(row) else row


def _stack(values: Iterable[Any], words: list[str], name: str) -> NDArray[np.float32]:
    """Check each word's vector, and give them as rows; zeros for None."""
    vectors, first = np.zeros((len(words), 0), dtype=np.float32), None
    for row, (word, value) in enumerate(zip(words, values, strict=True)):
        if value is None:
            continue
        vector = _as_vector(value, f"{name}[{quote(word)}]")
        if first is None:
            check_fits_in_memory(
                12.0 * len(words) * len(vector),  # A fit makes two working copies.
                f"The {len(words):,} vectors of {name}, of {len(vector):,} numbers,",
                "Use shorter vectors, or lower max_features.",
            )
            vectors, first = np.zeros((len(words), len(vector)), np.float32), word
        if len(vector) != vectors.shape[1]:
            raise ValueError(
                f"The vectors of {name} are of unequal length: {quote(first)} has "
                f"{vectors.shape[1]} numbers and {quote(word)} has {len(vector)}."
            )
        vectors[row] = vector
    return vectors


def _as_vector(value: Any, where: str) -> NDArray[np.float64]:
    if isinstance(value, Iterator):
        raise TypeError(
            f"{where} is an iterator, which can be read only once. Make each vector a "
            "list or an array, as in list(map(float, values))."
        )
    try:
        vector = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        vector = np.empty(())
    if vector.ndim != 1 or not len(vector):
        raise TypeError(f"{where} is not a vector of numbers: {quote(value)}.")
    if not np.abs(vector).max() < _LARGEST_VALUE:
        raise ValueError(f"{where} holds NaN or a huge value.")
    return vector

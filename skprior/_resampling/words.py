"""Estimates of word scores and their differences, from the resampled scores.

A row of -1 is an unknown word, and a slice of ``None`` is the mean over slices.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._embedding.fitted import FittedWords
from skprior._resampling.resamples import Resamples
from skprior._runtime.validation import warn
from skprior._stats.intervals import Estimates, Table
from skprior._stats.variance import Correction, with_model_error
from skprior._text.quoting import name_words

# A word in one document or group is missing from 37% of resamples, and in two from
# 14%. The other resamples repeat the same few contexts, and agree far too well.
_MOST_MISSING = 0.1
_NEEDS = {
    "time": "Trajectories need a DynamicPriorEmbedding.",
    "category": "Categories need a CategoricalPriorEmbedding.",
}


def list_words(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def estimate_in_slice(
    resamples: Resamples, dimension: int, rows: NDArray[np.int64], index: int | None
) -> Estimates:
    _warn_of_anchors(resamples.model, dimension, rows)
    _warn_of_unused(resamples.model, rows, [index])
    correction = resamples.correct(_slice_weights(resamples, index))
    return _estimate(
        resamples, dimension, rows, index, _usable(resamples, rows), correction
    )


def _estimate(
    resamples: Resamples,
    dimension: int,
    rows: NDArray[np.int64],
    index: int | None,
    usable: NDArray[np.bool_],
    correction: Correction,
) -> Estimates:
    model, fits = resamples.model, resamples.word_scores(dimension, rows, index)
    found = with_model_error(fits[0], np.where(usable, fits[1:], np.nan), correction)
    if model.slice_scores is None or index is None:
        return found
    # Refits agree wherever a score is borrowed, so take the fit's error if larger.
    own = model.mix[0] * model.slice_scores.stds[index, rows, dimension]
    return replace(found, std=np.maximum(found.std, own))


def slice_intervals(
    resamples: Resamples, kind: str, words: Any, dimension: int, confidence: float
) -> Table:
    """Give intervals of shape words x slices, which must be of this ``kind``."""
    model = resamples.model
    if model.partition.kind != kind:
        raise ValueError(f"{_NEEDS[kind]} Use word_intervals or word_table.")
    rows = model.find_rows(words)
    _warn_of_anchors(model, dimension, rows)
    _warn_of_unused(model, rows, range(len(model.partition)))
    found = _estimate_by_slice(resamples, [dimension], rows).intervals(confidence)
    return {name: values[..., 0] for name, values in found.items()}


def tabulate_words(
    resamples: Resamples, words: Any, dimension: str | None, confidence: float
) -> Table:
    """Give a row for each word, slice and dimension."""
    model, partition = resamples.model, resamples.model.partition
    indices = list(range(len(model.dimension_names)))
    if dimension is not None:
        indices = [model.dimension_index(dimension)]
    if words is None:
        words, rows = list(model.vocabulary), np.arange(len(model.vocabulary))
    else:
        words = list_words(words)
        rows = model.find_rows(words)
        for index in indices:
            _warn_of_anchors(model, index, rows)
    names = np.array(model.dimension_names, dtype=object)[indices]
    is_anchor = np.array([model.is_anchor(name)[rows] for name in names])
    table = {
        "word": np.array(words, dtype=object)[:, None, None],
        "count": (model.slice_counts[:, rows] * (rows >= 0)).T[..., None],
        **({partition.kind: partition.names[:, None]} if partition.kind else {}),
        "dimension": names,
        **_estimate_by_slice(resamples, indices, rows).intervals(confidence),
        "anchor": (is_anchor & (rows >= 0)).T[:, None],
    }
    shape = table["score"].shape
    return {k: np.broadcast_to(v, shape).flatten() for k, v in table.items()}


def _estimate_by_slice(
    resamples: Resamples, dimensions: list[int], rows: NDArray[np.int64]
) -> Estimates:
    """Give estimates of shape words x slices x dimensions."""
    usable, n_slices = _usable(resamples, rows), len(resamples.model.partition)
    factors, degrees = resamples.correct(sparse.identity(n_slices, format="csr"))
    columns = np.empty((3, len(rows), n_slices, len(dimensions)))
    for index, at in np.ndindex(columns.shape[2:]):
        correction = factors[index], degrees[index]
        found = _estimate(resamples, dimensions[at], rows, index, usable, correction)
        columns[:, :, index, at] = found.score, found.std, found.degrees
    return Estimates(*columns)


def contrast_words(
    resamples: Resamples, dimension: int, a: Any, b: Any, time: Any, category: Any
) -> tuple[list[str], Estimates]:
    """Name ``a`` and ``b``, and give the mean of the first less that of the second."""
    model, first = resamples.model, list_words(a)
    second = first if b is None else list_words(b)
    if not first or not second:
        raise ValueError("Each side of a contrast needs at least one word.")
    places = zip(_as_pair("time", time), _as_pair("category", category), strict=True)
    slices = [model.find_slice(*place) for place in places]
    row_of = {word: model.find_row(word) for word in first + second}
    if unknown := [word for word, row in row_of.items() if row < 0]:
        warn(f"Not in the vocabulary, so left out: {name_words(unknown)}.")
    rows = [
        np.array(sorted({row_of[word] for word in words} - {-1}) or [-1])
        for words in (first, second)
    ]
    if slices[0] == slices[1] and np.array_equal(rows[0], rows[1]) and rows[0][0] >= 0:
        raise ValueError(
            "Both sides are the same words in the same slice. Give other words as b, "
            "or a pair of different slices, such as category=('left', 'right')."
        )
    names = [
        ", ".join([word for word in words if row_of[word] >= 0] or words)
        + ("" if at is None else f" ({model.partition.names[at]})")
        for words, at in zip((first, second), slices, strict=True)
    ]
    usable = _usable(resamples, np.concatenate(rows)).all()
    _warn_of_anchors(model, dimension, np.concatenate(rows))
    means = []
    for own, index in zip(rows, slices, strict=True):
        _warn_of_unused(model, own, [index])
        if index is not None:  # A side must use its words, and have several groups.
            usable &= model.slice_counts[index, own].any()
            usable &= resamples.design.n_units[index] > 1
        means.append(resamples.word_scores(dimension, own, index).mean(axis=1))
    fits = (means[0] - means[1])[:, np.newaxis]
    correction = resamples.correct(sum(_slice_weights(resamples, at) for at in slices))
    resampled = np.where(usable, fits[1:], np.nan)
    return names, with_model_error(fits[0], resampled, correction)


def _warn_of_anchors(
    model: FittedWords, dimension: int, rows: NDArray[np.int64]
) -> None:
    name = model.dimension_names[dimension]
    if len(anchors := np.intersect1d(rows, model.anchor_rows(name))):
        warn(
            f"The prior holds the anchors {name_words(model.words[anchors].tolist())} "
            f"in place on {name!r}, so their scores and narrow intervals are no "
            "finding. anchor_influence tells where the text would put them."
        )


def _warn_of_unused(
    model: FittedWords, rows: NDArray[np.int64], slices: Iterable[int | None]
) -> None:
    rows = np.unique(rows[rows >= 0])
    places = np.array([at for at in slices if at is not None], dtype=np.int64)
    is_unused = model.slice_counts[np.ix_(places, rows)] == 0
    if is_unused.any():
        words = model.words[rows[is_unused.any(axis=0)]].tolist()
        names = model.partition.names[places[is_unused.any(axis=1)]]
        warn(
            f"No use of {name_words(words)} in one or more of the slices "
            f"{name_words(names.astype(str).tolist())}. A score there is borrowed from "
            "other slices, and a contrast with a side that never uses its words has "
            "no interval. word_table gives the counts."
        )


def _as_pair(name: str, value: Any) -> Any:
    if isinstance(value, str) or not np.iterable(value):
        return value, value
    pair = list(value)
    if len(pair) != 2:
        raise ValueError(f"{name} must be one value or a pair; got {len(pair)} values.")
    return pair


def _slice_weights(resamples: Resamples, index: int | None) -> NDArray[np.float64]:
    n_slices = len(resamples.model.partition)
    if index is None:
        return np.full((1, n_slices), 1 / n_slices)
    return np.eye(1, n_slices, index)


def _usable(resamples: Resamples, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark the words that can have an interval, and warn of the doubtful."""
    n_missing = np.isnan(resamples.scores[:, 0, 0, rows]).sum(axis=0)
    lacking = resamples.model.words[rows[(n_missing > 0) & (rows >= 0)]]
    if names := list(dict.fromkeys(lacking)):
        warn(
            f"Some resamples lack {name_words(names)}, which occur in few "
            "documents or groups. Their intervals rest on the other resamples, "
            f"and are NaN where more than {_MOST_MISSING:.0%} lack the word."
        )
    return (rows >= 0) & (n_missing <= _MOST_MISSING * len(resamples.scores))

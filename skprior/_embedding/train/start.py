"""Where training starts: random or given vectors, turned to face the anchors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space, polar
from sklearn.base import BaseEstimator

from skprior._base.pretrained import OutsideVectors, fitted_source, look_up, match_keys
from skprior._base.words import words_of
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.fitted import FittedWords
from skprior._embedding.slices.partition import SHARED, Partition
from skprior._embedding.train.inputs import TrainingData, WordSettings
from skprior._embedding.train.optimiser import Weights
from skprior._embedding.train.prior import Prior
from skprior._native.arrays import padded_zeros

_SPREAD = 0.002
_BATCH = 16_384


def random_weights(n_words: int, n_components: int, seed: int) -> Weights:
    generator = np.random.default_rng(seed)
    arrays = [padded_zeros(n_words, n_components) for _ in range(2)]
    for array in arrays:
        for first in range(0, n_words, _BATCH):
            rows = array[first : first + _BATCH, :n_components]
            rows[:] = (generator.random(rows.shape, np.float32) - 0.5) * (2 * _SPREAD)
    return Weights(arrays[0], arrays[1], n_components)


@dataclass(frozen=True)
class Earlier:
    """A fitted word model, whose row ``sources[i]`` is row ``rows[i]`` of a new fit.

    It ``has_axes`` if its named dimensions are those of the new fit, and ``has_slices``
    if, besides, both models are dynamic or both categorical.
    """

    model: FittedWords
    n_passes: int
    rows: NDArray[np.int64]
    sources: NDArray[np.int64]
    has_axes: bool = False
    has_slices: bool = False

    def scores(self) -> NDArray[np.float32]:
        """Give the named coordinates of the words in common."""
        return self.model.vectors(None, self.model.named_columns, self.sources)

    def copy_slices(self, by_slice: NDArray[np.float32], partition: Partition) -> None:
        """Start each slice that the earlier model has from that model's vectors."""
        vectors = self.model.word_vectors
        for index, source in enumerate(partition.match(self.model.partition)):
            if source != SHARED:
                found = vectors[self.model.periods[source], self.sources]
                by_slice[index, self.rows, : vectors.shape[2]] = found


Start = Earlier | OutsideVectors | None


def read_init(settings: WordSettings, data: TrainingData, lowercase: bool) -> Start:
    """Find the words that the ``init`` parameter knows."""
    if (init := settings.init) is None:
        return None
    n_components, words = settings.n_components, list(data.text.vocabulary)
    source = fitted_source(init, "init") if isinstance(init, BaseEstimator) else None
    if source is None or not isinstance(model := words_of(source), FittedWords):
        given = look_up(init, words, lowercase, "init")
        _check_length(given.vectors, words[given.rows[0]], n_components)
        return given
    places = match_keys(model.vocabulary, words, lowercase)
    if not places:
        raise ValueError("init has no word in common with the vocabulary.")
    _check_length(model.context_vectors, words[min(places)], n_components)
    rows, sources = np.array(list(places.items()), dtype=np.int64).T
    earlier = Earlier(model, source.n_iter_, rows, sources)
    if not _has_same_axes(earlier, data):
        return earlier
    kind = data.partition.kind
    has_slices = kind is not None and kind == model.partition.kind
    return replace(earlier, has_axes=True, has_slices=has_slices)


def _has_same_axes(earlier: Earlier, data: TrainingData) -> bool:
    """Tell whether each dimension keeps its name, its direction and enough anchors.

    A name alone says little: it may be a default, or be reused for another concept.
    """
    model, names = earlier.model, data.names
    if model.dimension_names != names:
        return False
    before = AnchorTable.of(model.anchor_report, model.vocabulary, names)
    old = np.nan_to_num(before.scores[earlier.sources])
    new = np.nan_to_num(data.anchors.scores[earlier.rows])
    n_kept = np.count_nonzero(old * new > 0, axis=0)
    n_fewer = np.minimum(np.count_nonzero(old, axis=0), np.count_nonzero(new, axis=0))
    runs_alike = (new * earlier.scores()).sum(axis=0) > 0
    return bool((runs_alike & (2 * n_kept >= np.maximum(n_fewer, 1))).all())


def copy_init(given: Start, weights: Weights) -> None:
    columns = slice(weights.n_components)
    if isinstance(given, Earlier):
        model, sources = given.model, given.sources
        weights.words[given.rows, columns] = model.word_vectors.mean(axis=0)[sources]
        weights.contexts[given.rows, columns] = model.context_vectors[sources]
    elif given is not None:
        weights.words[given.rows, columns] = given.vectors


def _check_length(vectors: NDArray[np.float32], word: str, n_components: int) -> None:
    if vectors.shape[1] != n_components:
        raise ValueError(
            f"init[{word!r}] has shape {vectors.shape[1:]}, but "
            f"n_components={n_components}. pretrained takes vectors of any length."
        )


def rotate_to_anchors(weights: Weights, anchors: AnchorTable) -> None:
    """Rotate all vectors so that each named axis runs from pole to pole.

    A rotation of both kinds of vector leaves the likelihood as it is. Gradient
    steps would need many passes to find the same turn, above all under the
    truncated prior, which pins only signs.

    A dimension without anchors becomes 0 in both tables, where it has no gradient.
    """
    n = weights.n_components
    arrays = (weights.words[:, :n], weights.contexts[:, :n])
    directions = [_find_axis(arrays, scores) for scores in anchors.scores.T]
    axes = polar(np.array(directions))[0]
    rotation = np.vstack([null_space(axes).T, axes]).T.astype(np.float32)
    rotation[:, n - len(axes) :] *= anchors.is_pinned.any(axis=0)
    for array in arrays:
        for first in range(0, len(array), _BATCH):
            array[first : first + _BATCH] = array[first : first + _BATCH] @ rotation


def _find_axis(
    arrays: Sequence[NDArray[np.float32]], scores: NDArray[np.float64]
) -> NDArray[np.float64]:
    positive, negative = (
        np.average(
            np.vstack([array[on_side] for array in arrays]).astype(float),
            axis=0,
            weights=np.tile(np.abs(scores[on_side]), len(arrays)),
        )
        if on_side.any()
        else np.zeros(arrays[0].shape[1])
        for on_side in (scores > 0, scores < 0)
    )
    direction, middle = _unit(positive - negative), _unit(positive + negative)
    # What the poles have in common (being a person, say) should score 0. With very
    # few components there may be no room for that.
    overlap = direction @ middle
    return _unit(direction - overlap * middle) if abs(overlap) < 0.7 else direction


def _unit(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / (np.linalg.norm(vector) or 1)


def move_to_prior(weights: Weights, prior: Prior, only: int | None = None) -> None:
    """Start named coordinates at their prior's mean, or at least within its bounds.

    With ``only``, just those whose prior has that scope move.
    """
    n_free = weights.n_components - prior.n_named
    words = np.flatnonzero(prior.row_of_word)
    rows = prior.row_of_word[words]
    _, mean, low, high = np.moveaxis(prior.named[rows], -1, 0)
    moves = (mean != 0) & (only is None or prior.scopes[rows] == only)
    for array in (weights.words, weights.contexts):
        named = array[:, n_free : weights.n_components]
        named[words] = np.where(moves, mean, np.clip(named[words], low, high))

"""Measure a word in each slice by its uses: the scores of the words around it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.slices.partition import SHARED
from skprior._runtime.parallel import check_stop, split_by_size
from skprior._stats.designs import Units
from skprior._text.encoded import EncodedCorpus

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

WINDOW = 10
# The correlation of one unit's uses, as assumed in the weights (Kish's design effect).
# A wrong value costs only efficiency, since the variance is estimated from the units.
_WORKING_CORRELATION = 0.3
# The degrees of freedom of the prior that moderates each word's variance.
_PRIOR_DEGREES = 4
_VALUES_AT_ONCE = 1 << 17


class Uses(NamedTuple):
    """An entry for each word in each unit: a document, or a group in one slice."""

    units: Integers
    words: Integers
    weights: Floats  # the number of independent uses that the entry is worth
    means: Floats  # dimensions x entries


def collect_uses(
    text: EncodedCorpus,
    slices: Integers,
    n_slices: int,
    groups: Integers | None,
    scores: NDArray[np.float32],
    word_weights: NDArray[np.float32],
) -> tuple[Units, Iterator[Uses]]:
    """Find the units, and stream over their uses. ``scores`` is dimensions x words."""
    documents = np.flatnonzero(slices != SHARED)
    labels = documents if groups is None else groups[documents]
    groups = np.unique(labels, return_inverse=True)[1]
    units = Units.of(groups, slices[documents], text.lengths[documents], n_slices)
    return units, _stream(text, documents, units.of_document, scores, word_weights)


def _stream(
    text: EncodedCorpus,
    documents: Integers,
    units: Integers,
    scores: NDArray[np.float32],
    word_weights: NDArray[np.float32],
) -> Iterator[Uses]:
    """Read the documents by unit, and hold back a unit until all of it is read."""
    order, n_words = np.argsort(units, kind="stable"), len(word_weights)
    size = max(_VALUES_AT_ONCE // len(scores), 10_000)
    pieces, source = text.with_tokens(text.tokens.select(documents[order])).cut(size)
    units = np.append(units[order][source], -1)
    table = np.vstack([word_weights, word_weights * scores])
    keys, sums = np.zeros(0, dtype=np.int64), np.zeros((len(table), 0))
    for part in split_by_size(pieces.lengths, size):
        check_stop()
        rows, bounds = pieces.gather(part)
        piece = np.repeat(np.arange(part.start, part.stop), np.diff(bounds))
        near = _sum_neighbours(rows, piece, table[:, rows])  # weights, then scores
        is_use = near[0] > 0
        new_keys = (units[piece] * n_words + rows)[is_use]  # one a word and unit
        keys, places = np.unique(np.append(keys, new_keys), return_inverse=True)
        # The first row counts the uses, and the others add up their scores.
        values = np.hstack([sums, near[:, is_use] / near[0, is_use]])
        sums = np.array([np.bincount(places, row, len(keys)) for row in values])
        is_open = keys // n_words == units[part.stop]  # The next part goes on with it.
        counts, totals = sums[0, ~is_open], sums[1:, ~is_open]
        weights = counts / (1 + _WORKING_CORRELATION * (counts - 1))
        done, words = np.divmod(keys[~is_open], n_words)
        yield Uses(done, words, weights, totals / counts)
        keys, sums = keys[is_open], sums[:, is_open]


def _sum_neighbours(
    rows: NDArray[np.int32], piece: Integers, values: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Add up the values of the other words near each token, over √distance."""
    values = np.ascontiguousarray(values)
    sums = np.zeros_like(values)
    for step in range(1, WINDOW + 1):
        is_pair = (piece[step:] == piece[:-step]) & (rows[step:] != rows[:-step])
        weights = is_pair * np.float32(step**-0.5)
        sums[:, step:] += weights * values[:, :-step]
        sums[:, :-step] += weights * values[:, step:]
    return sums


class SliceMeans(NamedTuple):
    """Each word's mean use, and how far each slice's lies from it.

    A deviation has the variance ``dispersions / weights``.
    """

    overall: Floats  # dimensions x words
    deviations: Floats  # dimensions x slices x words; 0 where there is no use
    dispersions: Floats  # dimensions x words
    weights: Floats  # slices x words

    @classmethod
    def of(
        cls, uses: Iterable[Uses], slices: Integers, shape: tuple[int, int, int]
    ) -> Self:
        """Run a one-way analysis of variance for each word, given units' slices."""
        n_dimensions, _, n_words = shape
        weights, sums = np.zeros(shape[1:]), np.zeros(shape)
        n_units, squares = np.zeros(n_words), np.zeros((n_dimensions, n_words))
        for part in uses:
            cells = slices[part.units] * n_words + part.words
            np.add.at(weights.ravel(), cells, part.weights)
            np.add.at(n_units, part.words, 1.0)
            for index, means in enumerate(part.means):
                np.add.at(sums[index].ravel(), cells, part.weights * means)
                np.add.at(squares[index], part.words, part.weights * means**2)

        totals = weights.sum(axis=0)
        overall = sums.sum(axis=1) / np.maximum(totals, 1)
        deviations, is_used = sums, weights > 0  # in place, since they may be large
        np.divide(deviations, weights, out=deviations, where=is_used)
        np.subtract(deviations, overall[:, np.newaxis], out=deviations, where=is_used)
        total = np.maximum(squares - overall**2 * totals, 0)
        within = total - np.einsum("dsw,dsw,sw->dw", deviations, deviations, weights)

        # Empirical Bayes: the variance within slices leans on the word's total one, and
        # that on the vocabulary's. So a slice's only unit is never taken at its word.
        degrees = np.maximum(n_units - 1, 0)
        usual = (total / np.maximum(degrees, 1)).sum(axis=1, keepdims=True)
        usual = usual / np.count_nonzero(degrees) if degrees.any() else usual + 1
        prior = (total + _PRIOR_DEGREES * usual) / (degrees + _PRIOR_DEGREES)
        inner = n_units - is_used.sum(axis=0)
        dispersions = (within + _PRIOR_DEGREES * prior) / (inner + _PRIOR_DEGREES)
        # Student's t has more variance than the normal.
        dispersions *= (degrees + _PRIOR_DEGREES) / (degrees + _PRIOR_DEGREES - 2)
        return cls(overall, deviations, np.maximum(dispersions, 1e-12), weights)


def beyond_common_shift(values: NDArray[np.floating], weights: Floats) -> Floats:
    """Centre each word's values, slices x words, and take out what all words share.

    Style and mood move every word alike, which is no change of any one. A word loses
    only as much of that shift as it shows, so one that stood still does not move.
    """
    totals = np.maximum(weights.sum(axis=0), 1e-30)
    centred = values - np.einsum("sw,sw->w", values, weights) / totals
    roots = np.sqrt(weights)
    shift = np.einsum("sw,sw->s", centred, roots) / np.maximum(roots.sum(axis=1), 1e-30)
    means = shift @ weights / totals
    whole = np.maximum(shift**2 @ weights - means**2 * totals, 1e-30)
    shown = np.clip(shift @ (weights * centred) / whole, 0, 1)
    return centred - shown * (shift[:, np.newaxis] - means)

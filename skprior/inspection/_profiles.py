"""Each word's mean context in each cell of a corpus, and how far those differ.

A use's vector is the weighted mean of its neighbours' vectors, cut to unit length: the
"à la carte" embedding of Khodak et al. (2018), without its linear map.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import unit_rows
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.fitted import FittedWords
from skprior._embedding.pooling import frequency_weights
from skprior._embedding.slices.uses import WINDOW
from skprior._native.arrays import pad, padded_zeros
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import check_stop, run_tasks, split_by_size
from skprior._stats.pairs import Singles, compare_pairs
from skprior._text.encoded import index_runs
from skprior.inspection._cells import Cells, Integers
from skprior.inspection._uses import add_uses

# The runs of tokens that count as one word.
TokenRuns = tuple[tuple[str, ...], ...]

# So many frequent words show how the whole language differs from cell to cell.
_REFERENCE_WORDS = 1000
# A change is measured against how specific the word's company is. This floor keeps
# words that go with anything, such as "the", from leading.
_LEAST_SPECIFICITY = 0.03

_FLOATS_AT_ONCE = 1 << 24
_PAIRS_AT_ONCE = 1 << 17
_TOKENS_AT_ONCE = 1 << 18


class ContextSums(NamedTuple):
    """For each word and cell, the sum of the uses' vectors and their number.

    ``totals`` counts a word's uses without a known neighbour too.
    """

    sums: Singles
    counts: Integers
    totals: Integers


class Changes(NamedTuple):
    """One entry a word. The largest step is between the bins ``first`` and ``last``."""

    totals: Integers
    change: NDArray[np.float64]
    statistic: NDArray[np.float64]
    pvalue: NDArray[np.float64]
    first: Integers
    last: Integers


class ContextProfiles:
    """Streams over a corpus, once for as many words as fit in a fixed memory."""

    def __init__(self, model: FittedWords, corpus: Corpus, cells: Cells) -> None:
        self.model, self.tokens, self.cells = model, tokens_of(corpus), cells
        self.counts = model.encode(corpus).count_words()
        self.vectors = _neighbour_vectors(model)
        types = self.tokens.types
        self.rows = np.array([model.vocabulary.get(t, -1) for t in types], np.int32)
        self._type_ids = {word: number for number, word in enumerate(types)}
        self._n_at_once = max(1, _FLOATS_AT_ONCE // len(cells) // self.vectors.shape[1])

        frequent = np.argsort(-self.counts, kind="stable")
        frequent = frequent[: min(_REFERENCE_WORDS, self._n_at_once)]
        self._reference = self.targets(frequent)
        self._reference_uses = self.collect(self._reference)
        if not self._reference_uses.counts.any():
            raise ValueError(
                "No word of X has a neighbour that is in the model's vocabulary. Pass "
                "running text like that of fit."
            )
        self.centre, self.shifts = _find_shifts(self._reference_uses)

    def targets(self, rows: Iterable[int]) -> list[TokenRuns]:
        """Give the ways in which these words of the vocabulary are written."""
        runs: dict[str, list[tuple[str, ...]]] = {}
        for name, run in self.model.phrases:
            runs.setdefault(name, []).append(tuple(run))
        return [((word,), *runs.get(word, ())) for word in self.model.words[list(rows)]]

    def collect(self, targets: Sequence[TokenRuns]) -> ContextSums:
        shape = len(targets), len(self.cells)
        uses = ContextSums(
            padded_zeros(shape[0] * shape[1], self.vectors.shape[1]).reshape(
                *shape, -1
            ),
            np.zeros(shape, dtype=np.int64),
            np.zeros(len(targets), dtype=np.int64),
        )
        # A cell at a time, so that its sums stay in the cache.
        order = np.argsort(self.cells.of_document, kind="stable")
        tokens, cells = self.tokens.select(order), self.cells.of_document[order]
        runs = ((at, run) for at, target in enumerate(targets) for run in target)
        index = index_runs(runs, self._type_ids, len(self._type_ids))
        lookup = *index, self.rows, self.vectors
        for part in split_by_size(tokens.lengths, _TOKENS_AT_ONCE):
            check_stop()
            text = tokens.ids, tokens.starts[part], tokens.stops[part], cells[part]
            add_uses(uses.sums, uses.counts, uses.totals, *text, *lookup, WINDOW)
        return uses

    def changes(self, targets: Sequence[TokenRuns], min_count: int = 0) -> Changes:
        """Test each word that has ``min_count`` uses outside its main bin."""
        known = set(self._reference)
        others = [target for target in dict.fromkeys(targets) if target not in known]
        wanted, step = set(targets), self._n_at_once

        def test(batch: Sequence[TokenRuns]) -> Changes:
            is_known = batch is self._reference
            uses = self._reference_uses if is_known else self.collect(batch)
            by_bin = self.cells.by_bin(uses.counts)
            is_tested = by_bin.sum(axis=1) - by_bin.max(axis=1) >= max(min_count, 1)
            is_tested &= [target in wanted for target in batch]
            return self._test(uses, np.flatnonzero(is_tested))

        batches = [
            others[first : first + step] for first in range(0, len(others), step)
        ]
        with one_blas_thread():
            parts = run_tasks(test, [self._reference, *batches], self.model.n_jobs)
        place = {target: i for i, target in enumerate(chain(self._reference, others))}
        order = [place[target] for target in targets]
        return Changes(*(np.concatenate(c)[order] for c in zip(*parts, strict=True)))

    def change_from(self, uses: ContextSums, reference: int) -> NDArray[np.float64]:
        """Give one word's change from one bin to each of the others."""
        bins, found = self.cells.bins, np.zeros(len(self.cells.edges) - 1)
        for other in np.setdiff1d(bins, reference):
            chosen = np.flatnonzero((bins == reference) | (bins == other))
            found[other] = self._compare(uses, np.array([0]), chosen[np.newaxis])[0][0]
        return found

    def _test(self, uses: ContextSums, words: Integers) -> Changes:
        n_words = len(uses.totals)
        numbers, steps = np.full((3, n_words), np.nan), np.zeros((2, n_words), np.int64)
        # Words that are in equally many cells go together, without their empty cells.
        sizes = np.count_nonzero(uses.counts, axis=1)
        words = words[np.argsort(-sizes[words], kind="stable")]
        while len(words):
            check_stop()
            size = sizes[words[0]]
            some, words = np.split(words, [1 + _PAIRS_AT_ONCE // max(size, 32) ** 2])
            chosen = np.argsort(uses.counts[some] == 0, axis=1, kind="stable")[:, :size]
            found = self._compare(uses, some, chosen)
            numbers[:, some], steps[:, some] = found[:3], found[3:]
        return Changes(uses.totals, *numbers, *steps)

    def _compare(
        self, uses: ContextSums, words: Integers, chosen: Integers
    ) -> list[NDArray]:
        """Give all but the totals of ``Changes``, from each word's chosen cells."""
        cells, index = self.cells, (words[:, np.newaxis], chosen)
        counts, bins = uses.counts[index].astype(np.float32), cells.bins[chosen]
        vectors = uses.sums[index]
        vectors /= np.maximum(counts, 1)[:, :, np.newaxis]
        # A group's uses share its habits, so each further one tells less.
        weights = np.sqrt(counts * np.minimum(counts, cells.n_groups[chosen]))
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        weights = weights.astype(np.float32)
        mean = _centre(vectors, self.shifts[chosen], weights) - self.centre

        is_in = bins[:, np.newaxis] == np.arange(len(cells.edges) - 1)[:, np.newaxis]
        spread = is_in * weights[:, np.newaxis]
        if not cells.is_time:  # A category's only cell plays no part in the test.
            spread *= np.count_nonzero(spread, axis=2, keepdims=True) > 1
        shares = spread.sum(axis=2)
        nearness, step = _NEARNESS_AND_STEP[cells.is_time]
        squared, std, pvalue = compare_pairs(
            vectors, weights, cells.blocks[chosen], nearness(bins, shares)
        )
        # For two bins, the first two terms are the sum of their means' squared lengths.
        yardstick = 2 * np.square(mean).sum(axis=(1, 2)) + np.maximum(squared, 0) / 2
        # The standard error holds back the words whose distance may well be noise.
        change = squared / (yardstick + _LEAST_SPECIFICITY + std)
        statistic = np.where(pvalue == 1, 0, squared / np.maximum(std, 1e-30))
        return [change, statistic, pvalue, *step(spread @ vectors, shares)]


def _neighbour_vectors(model: FittedWords) -> Singles:
    weights = frequency_weights(model.counts)
    vectors = model.word_vectors.mean(axis=0) + model.context_vectors
    vectors -= np.average(vectors, axis=0, weights=model.counts * weights)
    return pad(unit_rows(vectors) * weights[:, np.newaxis])


def _find_shifts(uses: ContextSums) -> tuple[Singles, Singles]:
    """Give the mean use, and for each cell the shift that its words have in common.

    Style and spelling move every word alike, which is no change of any one. The shift
    is taken within words, so a topic that only grows does not cause one.
    """
    sums, counts = uses.sums, uses.counts.astype(np.float32)
    by_word = sums.sum(axis=1)
    shifts = sums / np.maximum(counts, 1)[:, :, np.newaxis]
    shifts -= (by_word / np.maximum(counts.sum(axis=1), 1)[:, np.newaxis])[
        :, np.newaxis
    ]
    weights = np.sqrt(counts)
    weights /= np.maximum(weights.sum(axis=0), 1)
    common = np.einsum("wc,wcd->cd", weights, shifts)
    return by_word.sum(axis=0) / counts.sum(), common


def _centre(vectors: Singles, shifts: Singles, weights: Singles) -> Singles:
    """Take the common shift and the mean from each word's vectors, and give the mean.

    A word loses only as much of the shift as it shows: taking all of it from one that
    stood still would make it move.
    """
    mean, mean_shift = weights[:, np.newaxis] @ vectors, weights[:, np.newaxis] @ shifts
    vectors -= mean
    shifts -= mean_shift
    shown, whole = (
        (np.einsum("wcd,wcd->wc", each, shifts) * weights).sum(axis=1)
        for each in (vectors, shifts)
    )
    share = np.clip(shown / np.maximum(whole, 1e-30), 0, 1)[:, None, None]
    vectors -= share * shifts
    return mean - share * mean_shift


def _near_in_time(bins: Integers, shares: Singles) -> Singles:
    """Measure time in the word's own uses, from 0 at the first bin to 1 at the last."""
    places, is_used = np.cumsum(shares, axis=1) - shares / 2, shares > 0
    spans = (places * is_used).max(axis=1) - np.where(is_used, places, 1).min(axis=1)
    # Two or more bins span at least a half.
    places = np.take_along_axis(places / np.maximum(spans, 0.25)[:, None], bins, axis=1)
    # Like minus the distance, but for the intercepts.
    return 2 * np.minimum(places[:, :, np.newaxis], places[:, np.newaxis])


def _same_category(bins: Integers, shares: Singles) -> Singles:
    return (bins[:, :, np.newaxis] == bins[:, np.newaxis]).astype(np.float32)


def _best_cut(sums: Singles, shares: Singles) -> tuple[Integers, Integers]:
    """Give the used bins on each side of the cut that best parts before from after."""
    used = np.cumsum(shares > 0, axis=1)
    is_cut = (shares > 0) & (used < used[:, -1:])
    before = np.tri(shares.shape[1], dtype=np.float32) @ sums  # faster than cumsum
    gains = _gains(before, np.cumsum(shares, axis=1))
    first = np.where(is_cut, gains, -1).argmax(axis=1)
    return first, (used > np.take_along_axis(used, first[:, None], 1)).argmax(axis=1)


def _widest_pair(sums: Singles, shares: Singles) -> tuple[Integers, Integers]:
    """Give the category that stands most apart, after the one most opposed to it."""
    last = np.where(shares > 0, _gains(sums, shares), -1).argmax(axis=1)
    products = np.einsum("wbd,wd->wb", sums, sums[np.arange(len(sums)), last])
    products /= np.sqrt(np.maximum(shares, 1e-9))
    return np.where(shares > 0, products, np.inf).argmin(axis=1), last


def _gains(sums: Singles, shares: Singles) -> Singles:
    """Give the variance that is explained by parting these shares from the rest."""
    return np.einsum("wbd,wbd->wb", sums, sums) / np.maximum(
        shares * (1 - shares), 1e-9
    )


_NEARNESS_AND_STEP = {
    True: (_near_in_time, _best_cut),
    False: (_same_category, _widest_pair),
}

"""A fitted word model, as queries, plots and resampling read it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.words import Ranking, Words
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.report import Report, used_rows
from skprior._embedding.pooling import POOLINGS, Pooling
from skprior._embedding.slices.partition import (
    Partition,
    beyond_frequency,
    find_periods,
    renumber,
)
from skprior._embedding.slices.scores import SliceScores, movement
from skprior._runtime.validation import check_integer, check_option, warn
from skprior._stats.intervals import Table
from skprior._text.encoded import EncodedCorpus
from skprior._text.frames import plain_values
from skprior._text.quoting import quote

# The weights of the word vector and of the context vector.
VECTORS = {"word": (1.0, 0.0), "context": (0.0, 1.0), "mean": (0.5, 0.5)}


_ALL = slice(None)
_MODEL_WITH = {"time": "DynamicPriorEmbedding", "category": "CategoricalPriorEmbedding"}
# Rankings trust a word from this count on or, in a corpus too small for that, from this
# share of a typical token's count.
_TRUSTED_COUNT, _TRUSTED_SHARE = 50, 0.1


@dataclass(frozen=True)
class FittedWords(Words):
    """A view of an estimator's arrays, under its present ``vectors`` and ``pooling``.

    ``word_vectors`` is periods x words x components, as trained; a static model has
    one. ``slice_scores``, if there are any, stand in for its named coordinates. Queries
    take a slice by its number, and ``None`` is the mean over slices.
    """

    context_vectors: NDArray[np.float32]
    words: NDArray[np.object_]
    partition: Partition
    slice_counts: NDArray[np.int64]
    slice_scores: SliceScores | None
    dimension_names: list[str]
    anchor_report: Report
    auto_min_count: int
    pool_weights: NDArray[np.float32]
    learned_adapted_scores: NDArray[np.float32] | None
    # These may have been set after the fit, so they are checked where they are used.
    vectors_option: str
    pooling_option: str
    n_jobs: int | None
    read: Callable[[Any], Corpus]  # tokenises any input as ``transform`` does

    @property
    def mix(self) -> tuple[float, float]:
        check_option("vectors", self.vectors_option, VECTORS)
        return VECTORS[self.vectors_option]

    @property
    def pooling(self) -> Pooling:
        check_option("pooling", self.pooling_option, POOLINGS)
        weights = None if self.pooling_option == "mean" else self.pool_weights
        return Pooling(len(self.vocabulary), weights, self.n_jobs)

    @property
    def adapted_scores(self) -> NDArray[np.float32] | None:
        """Give the scores that the named columns pool in place of the words' own."""
        if self.pooling_option != "adapted":
            return None
        if self.learned_adapted_scores is None:
            raise ValueError(
                "pooling='adapted' is learned in fit. Fit the model again."
            )
        return self.learned_adapted_scores

    @property
    def named_columns(self) -> slice:
        return slice(self.context_vectors.shape[1] - len(self.dimension_names), None)

    @property
    def periods(self) -> NDArray[np.int64]:
        return find_periods(len(self.partition), len(self.word_vectors))

    def vectors(
        self, slice_index: Any = None, columns: Any = _ALL, rows: Any = _ALL
    ) -> NDArray[np.float32]:
        """Give the vectors that ``vectors`` selects; ``columns`` is no array."""
        periods = None if slice_index is None else self.periods[slice_index]
        words = _select(self.word_vectors[:, :, columns], periods, rows)
        if self.slice_scores is not None:
            # Each chosen column's dimension, which is negative if it has no name.
            named = np.arange(self.word_vectors.shape[2])[columns]
            named = named - self.named_columns.start
            scores = _select(self.slice_scores.means, slice_index, rows)
            words = np.where(named < 0, words, scores[..., named.clip(0)])
        contexts = self.context_vectors[:, columns][rows]
        word_weight, context_weight = self.mix
        return word_weight * words + context_weight * contexts

    def named_scores(self) -> NDArray[np.float32]:
        """Give every word's score, as dimensions x slices x words."""
        return np.moveaxis(self.vectors(_ALL, self.named_columns), -1, 0)

    def find_slice(self, time: Any = None, category: Any = None) -> int | None:
        """Give the slice that a query names, or ``None`` if it names none."""
        given = {"time": time, "category": category}
        for kind, value in given.items():
            if value is not None and kind != self.partition.kind:
                raise ValueError(f"{kind} needs a {_MODEL_WITH[kind]}; leave it out.")
        value = given.get(self.partition.kind or "")
        return None if value is None else self.partition.find(value)

    def find_dimension(self, dimension: Any) -> tuple[str, int]:
        """Give a dimension's name and column."""
        names = self.dimension_names
        if not names:
            raise ValueError("This model has no named dimension. Fit it with anchors.")
        if dimension is None and len(names) == 1:
            dimension = names[0]
        if isinstance(dimension, Integral | np.bool_):  # a class of a codebook
            dimension = str(dimension)
        if not isinstance(dimension, str) or dimension not in names:
            raise ValueError(f"dimension must be one of {names}; got {dimension!r}.")
        return dimension, names.index(dimension) - len(names)

    def word_scores(
        self, words: str | Iterable[str], dimension: str | None, slice_index: Any = None
    ) -> NDArray[np.float32]:
        return self.scores_of(self.find_rows(words), dimension, slice_index)

    def scores_of(
        self, rows: NDArray[np.int64], dimension: str | None, slice_index: Any
    ) -> NDArray[np.float32]:
        scores = self.vectors(slice_index, self.find_dimension(dimension)[1], rows)
        scores[..., rows < 0] = np.nan
        return scores

    def stds_of(
        self, rows: NDArray[np.int64], dimension: str | None
    ) -> NDArray[np.float32]:
        """Give the standard errors of the scores, as slices x rows."""
        _, column = self.find_dimension(dimension)
        if self.slice_scores is None:
            raise ValueError(
                "This model has no standard errors: it has n_views=1, or was fitted "
                "before skprior 0.4. Fit it with n_views='auto', or use "
                "BootstrapEmbedding."
            )
        stds = self.mix[0] * self.slice_scores.stds[:, rows, column]
        stds[:, rows < 0] = np.nan
        return stds

    def top_words(
        self,
        dimension: str | None,
        n: int,
        pole: str,
        min_count: int | str,
        slice_index: int | None,
    ) -> Ranking:
        check_option("pole", pole, ("positive", "negative"))
        name, column = self.find_dimension(dimension)
        scores = self.vectors(slice_index, column)
        hidden = ~self.trusted_words(min_count, slice_index)
        hidden[self.anchor_rows(name)] = True
        key = scores if pole == "positive" else -scores
        return self.rank(scores, n, key=key, leave_out=np.flatnonzero(hidden))

    def changes(self, dimension: str | None, slices: Any = _ALL) -> NDArray[np.float32]:
        """Give last score minus first or, for categories, highest minus lowest."""
        scores = self.vectors(slices, self.find_dimension(dimension)[1])
        # A score that is taken from uses says nothing of a slice that has none.
        is_known = (self.slice_counts[slices] > 0) | (self.slice_scores is None)
        ends = is_known.argmax(axis=0), -1 - is_known[::-1].argmax(axis=0)
        first, last = np.take_along_axis(scores, np.array(ends), axis=0)
        if self.partition.kind == "time":
            return last - first
        return np.ptp(np.where(is_known, scores, first), axis=0)

    def most_moved(self, dimension: str | None, n: int, slices: Any = _ALL) -> Ranking:
        """Rank the words by how far they move over these slices, with ``changes``."""
        name, column = self.find_dimension(dimension)
        moves = self.changes(name, slices)
        if self.slice_scores is None:
            key = beyond_frequency(np.abs(moves), self.counts, self.auto_min_count)
        else:
            means, stds = (each[slices, :, column] for each in self.slice_scores[:2])
            key = movement(means, stds, self.slice_counts[slices])
        # A rare word's score is mostly noise, so it stays out of the first tenth.
        key = np.where(self.trusted_words(), key, key.clip(None, np.quantile(key, 0.9)))
        return self.rank(moves, n, key=key, leave_out=self.anchor_rows(name))

    def neighbours(self, word: str, n: int, slice_index: int | None) -> Ranking:
        """Rank the words that a slice uses by their likeness to this one there."""
        unused = np.flatnonzero(~self.used_words(slice_index))
        ranking = self.most_similar(self.vectors(slice_index), word, n, unused)
        if self.find_row(word) in unused:
            warn(
                f"{quote(word)} does not occur at this {self.partition.kind}, so its "
                "vector there comes from the others."
            )
        return ranking

    def used_words(self, slice_index: int | None) -> NDArray[np.bool_]:
        """Mark the words that occur in a slice; an empty one is interpolated."""
        is_used = (
            self.counts if slice_index is None else self.slice_counts[slice_index]
        ) > 0
        return is_used | ~is_used.any()

    def trusted_words(
        self, min_count: int | str = "auto", slice_index: int | None = None
    ) -> NDArray[np.bool_]:
        """Mark the words that are frequent enough to rank, and that the slice uses."""
        check_integer("min_count", min_count, low=0, also=["auto"])
        least = self.auto_min_count if isinstance(min_count, str) else min_count
        trusted = self.counts >= least
        return trusted & self.used_words(slice_index) if min_count else trusted

    def anchor_rows(self, dimension: str) -> list[int]:
        return used_rows(self.anchor_report, self.vocabulary, dimension)

    def dimension_index(self, dimension: str | None) -> int:
        return self.dimension_names.index(self.find_dimension(dimension)[0])

    def is_anchor(self, *dimensions: str) -> NDArray[np.bool_]:
        """Mark the words that anchor any of these dimensions."""
        marks = np.zeros(len(self.vocabulary), dtype=bool)
        for dimension in dimensions:
            marks[self.anchor_rows(dimension)] = True
        return marks

    def word_table(self, words: str | Iterable[str] | None) -> Table:
        if words is None:
            names, rows = list(self.vocabulary), np.arange(len(self.vocabulary))
        else:
            names = [words] if isinstance(words, str) else list(plain_values(words))
            rows = self.find_rows(names)
        partition = self.partition
        table: Table = {
            "word": np.repeat(np.array(names, dtype=object), len(partition)),
            "count": (self.slice_counts[:, rows] * (rows >= 0)).T.ravel(),
        }
        if partition.kind is not None:
            table[partition.kind] = np.tile(partition.names, len(rows))
        scores = self.vectors(_ALL, self.named_columns, rows)
        scores[:, rows < 0] = np.nan
        for index, name in enumerate(self.dimension_names):
            column = f"{name}_score" if name in table else name
            table[column] = scores[:, :, index].T.ravel()
        return table

    def encode(self, corpus: Corpus) -> EncodedCorpus:
        """View a corpus as rows of the vocabulary."""
        return EncodedCorpus.with_sorted_phrases(
            tokens_of(corpus), self.vocabulary, self.phrases
        )

    def transform(self, corpus: Corpus) -> NDArray[np.float32]:
        text, slices = self.encode(corpus), self.partition.locate(corpus)
        word_weight, context_weight = self.mix
        vectors = self.pooling.pool(
            text,
            renumber(slices, self.periods),
            by_slice=self.word_vectors if word_weight else None,
            shared=self.context_vectors if context_weight else None,
        )
        if (adapted := self.adapted_scores) is not None:
            vectors[:, self.named_columns] = self.pooling.pool(
                text, slices, by_slice=None, shared=adapted
            )
        elif self.slice_scores is not None and word_weight:
            contexts = self.context_vectors[:, self.named_columns]
            vectors[:, self.named_columns] = self.pooling.pool(
                text,
                slices,
                by_slice=self.slice_scores.means,
                shared=np.ascontiguousarray(contexts) if context_weight else None,
            )
        return vectors

    def pooled_scores(self) -> NDArray[np.float32]:
        """Give what the named columns pool, as dimensions x slices x words."""
        if (adapted := self.adapted_scores) is None:
            return self.named_scores()
        return np.repeat(adapted.T[:, np.newaxis], len(self.partition), axis=1)

    def explain(self, corpus: Corpus, column: int, slice_index: int | None) -> Table:
        """Split the score of a corpus's one document among its words."""
        text = self.encode(corpus)
        rows, counts = np.unique(text.gather()[0], return_counts=True)
        if (adapted := self.adapted_scores) is not None:
            scores = adapted[rows, column]
        else:
            scores = self.vectors(slice_index, column, rows)
        contributions = self.pooling.matrix(text).data * scores
        order = np.argsort(-np.abs(contributions), kind="stable")
        return {
            "word": self.words[rows[order]],
            "count": counts[order],
            "contribution": contributions[order],
        }


def _select(table: NDArray[np.float32], index: Any, rows: Any) -> NDArray[np.float32]:
    """Take rows from some slices of a table, or for ``None`` from the mean of all."""
    if index is None and len(table) == 1:
        index = 0
    if isinstance(index, int | np.integer):  # Copy no other slice's rows.
        return table[index][rows]
    return table[:, rows].mean(axis=0) if index is None else table[:, rows][index]


def auto_min_count(counts: NDArray[np.int64]) -> int:
    """Give the count from which rankings trust a word."""
    falling = np.sort(counts)[::-1]
    typical = falling[np.searchsorted(np.cumsum(falling), counts.sum() / 2)]
    return int(min(_TRUSTED_COUNT, _TRUSTED_SHARE * typical))

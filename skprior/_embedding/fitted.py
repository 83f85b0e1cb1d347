"""A fitted word model, as queries, plots and resampling read it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.words import Ranking, Words
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.report import Report, used_rows
from skprior._embedding.pooling import POOLINGS, Pooling
from skprior._embedding.slices.partition import Partition, beyond_frequency
from skprior._runtime.validation import check_integer, check_option, warn
from skprior._text.encoded import EncodedCorpus
from skprior._text.frames import plain_values
from skprior._text.quoting import quote

# The weights of the word vector and of the context vector.
VECTORS = {"word": (1.0, 0.0), "context": (0.0, 1.0), "mean": (0.5, 0.5)}

Table = dict[str, NDArray[Any]]

_ALL = slice(None)
_MODEL_WITH = {"time": "DynamicPriorEmbedding", "category": "CategoricalPriorEmbedding"}
# Rankings trust a word from this count on or, in a corpus too small for that, from this
# share of a typical token's count.
_TRUSTED_COUNT, _TRUSTED_SHARE = 50, 0.1


@dataclass(frozen=True)
class FittedWords(Words):
    """A view of an estimator's arrays, under its present ``vectors`` and ``pooling``.

    ``word_vectors`` is slices x words x components; a static model has one slice.
    Queries take a slice by its number, and ``None`` is the mean over slices.
    """

    context_vectors: NDArray[np.float32]
    words: NDArray[np.object_]
    partition: Partition
    slice_counts: NDArray[np.int64]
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

    def vectors(
        self, slice_index: Any = None, columns: Any = _ALL, rows: Any = _ALL
    ) -> NDArray[np.float32]:
        """Give the vectors that ``vectors`` selects; ``columns`` is no array."""
        words = self.word_vectors[:, :, columns]
        if isinstance(slice_index, int):  # Copy no other slice's rows.
            words = words[slice_index][rows]
        elif slice_index is None:
            words = words[:, rows].mean(axis=0)
        else:
            words = words[:, rows][slice_index]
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

    def find_dimension(self, dimension: str | None) -> tuple[str, int]:
        """Give a dimension's name and column."""
        names = self.dimension_names
        if not names:
            raise ValueError("This model has no named dimension. Fit it with anchors.")
        if dimension is None and len(names) == 1:
            dimension = names[0]
        if not isinstance(dimension, str) or dimension not in names:
            raise ValueError(f"dimension must be one of {names}; got {dimension!r}.")
        return dimension, names.index(dimension) - len(names)

    def word_scores(
        self, words: str | Iterable[str], dimension: str | None, slice_index: Any = None
    ) -> NDArray[np.float32]:
        _, column = self.find_dimension(dimension)
        rows = self.find_rows(words)
        scores = self.vectors(slice_index, column, rows)
        scores[..., rows < 0] = np.nan
        return scores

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

    def most_moved(self, dimension: str | None, n: int, slices: Any = _ALL) -> Ranking:
        """Rank by last score minus first or, for categories, highest minus lowest."""
        name, column = self.find_dimension(dimension)
        scores = self.vectors(slices, column)
        is_time = self.partition.kind == "time"
        moves = scores[-1] - scores[0] if is_time else np.ptp(scores, axis=0)
        key = beyond_frequency(np.abs(moves), self.counts, self.auto_min_count)
        # A rare word's score is mostly noise, so it stays out of the first tenth.
        key = np.where(self.trusted_words(), key, key.clip(0, np.quantile(key, 0.9)))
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
            slices,
            by_slice=self.word_vectors if word_weight else None,
            shared=self.context_vectors if context_weight else None,
        )
        if (adapted := self.adapted_scores) is not None:
            vectors[:, self.named_columns] = self.pooling.pool(
                text, slices, by_slice=None, shared=adapted
            )
        return vectors

    def pooled_scores(self) -> NDArray[np.float32]:
        """Give what the named columns pool, as dimensions x slices x words."""
        if (adapted := self.adapted_scores) is None:
            return self.named_scores()
        return np.repeat(adapted.T[:, np.newaxis], len(self.word_vectors), axis=1)

    def explain(self, corpus: Corpus, column: int, slice_index: int | None) -> Table:
        """Split the score of a corpus's one document among its words."""
        tokens, _ = self.encode(corpus).gather()
        rows, counts = np.unique(tokens, return_counts=True)
        if (adapted := self.adapted_scores) is not None:
            scores = adapted[rows, column]
        else:
            scores = self.vectors(slice_index, column, rows)
        contributions = self.pooling.shares(rows, counts) * scores
        order = np.argsort(-np.abs(contributions), kind="stable")
        return {
            "word": self.words[rows[order]],
            "count": counts[order],
            "contribution": contributions[order],
        }


def auto_min_count(counts: NDArray[np.int64]) -> int:
    """Give the count from which rankings trust a word."""
    falling = np.sort(counts)[::-1]
    typical = falling[np.searchsorted(np.cumsum(falling), counts.sum() / 2)]
    return int(min(_TRUSTED_COUNT, _TRUSTED_SHARE * typical))

"""What a fit is given, once an estimator has checked and prepared it."""

import itertools
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from joblib import Memory
from numpy.typing import NDArray

from skprior._base.pretrained import OutsideVectors
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.report import (
    AnchorTable,
    Report,
    surviving_anchors,
    with_rare_anchors,
)
from skprior._embedding.slices.partition import WHOLE, Coupling, Partition, renumber
from skprior._embedding.train.prior import Variances
from skprior._text.encoded import EncodedCorpus
from skprior._text.rules import TextRules
from skprior._text.vocabulary import Vocabulary, keep_phrases


@dataclass(frozen=True)
class WordSettings:
    """An estimator's parameters, once they are checked."""

    n_components: int
    variances: Variances
    n_views: int
    tau: float
    coupling: Coupling | None  # None for a static model
    vectors: str
    pooling: str
    window: int
    n_negative: int
    subsample: float | None
    frequency_offset: bool
    max_iter: int | str
    learning_rate: float
    validation_fraction: float | None  # None unless the fit stops early
    n_iter_no_change: int
    tol: float
    init: Any
    seed: int
    is_seeded: bool  # whether the user chose a random_state
    memory: Memory | None
    n_jobs: int | None
    reproducible: bool
    verbose: int | str


@dataclass(frozen=True)
class PreparedCorpus:
    """A corpus, with the words, anchors and slices that were chosen for it.

    The rows of ``pretrained`` number ``with_rare_anchors(vocabulary.rows, report)``.
    ``slices`` and ``groups`` number each document's. One whose slice is ``SHARED``
    teaches only what all slices share.
    """

    corpus: Corpus
    rules: TextRules
    vocabulary: Vocabulary
    dimension_names: list[str]
    report: Report
    partition: Partition = WHOLE
    pretrained: OutsideVectors | None = None
    slices: NDArray[np.int64] | None = None  # None: as the partition locates them
    groups: NDArray[np.int64] | None = None  # None: each document is its own

    def encode(self) -> EncodedCorpus:
        words = self.vocabulary
        return EncodedCorpus(tokens_of(self.corpus), words.rows, words.phrases)

    def with_documents(self, documents: NDArray[np.int64]) -> Self:
        """Carry the choices over to a resample, less the words that it lacks.

        Choosing afresh would drop words that fall just under ``min_count``, and match
        wildcards differently. ``documents`` is sorted.
        """
        old, corpus, groups = self.vocabulary, self.corpus[documents], self.groups
        if groups is not None:  # Each copy of a group counts as another group.
            copies = np.arange(len(documents)) - np.searchsorted(documents, documents)
            keys = copies * len(groups) + groups[documents]
            groups = np.unique(keys, return_inverse=True)[1]
        counts = replace(self, corpus=corpus).encode().count_words()
        rows = {w: row for row, w in enumerate(itertools.compress(old.rows, counts))}
        is_kept = np.ones(len(with_rare_anchors(old.rows, self.report)), dtype=bool)
        is_kept[: len(counts)] = counts > 0
        phrases = keep_phrases(old.phrases, rows)
        return replace(
            self,
            corpus=corpus,
            slices=None if self.slices is None else self.slices[documents],
            groups=groups,
            vocabulary=replace(
                old, rows=rows, counts=counts[counts > 0], phrases=phrases
            ),
            report=surviving_anchors(self.report, rows),
            pretrained=self.pretrained and self.pretrained.select(is_kept),
        )


@dataclass(frozen=True)
class TrainingData:
    """A prepared corpus as arrays."""

    text: EncodedCorpus
    word_counts: NDArray[np.int64]
    names: list[str]
    anchors: AnchorTable
    partition: Partition
    slices: NDArray[np.int64]  # of each document
    slice_counts: NDArray[np.int64]

    @classmethod
    def of(cls, prepared: PreparedCorpus) -> Self:
        words, names = prepared.vocabulary, prepared.dimension_names
        text, partition = prepared.encode(), prepared.partition
        slices, counts = prepared.slices, words.counts[np.newaxis]
        if slices is None:
            slices = partition.locate(prepared.corpus)
        if partition.kind is not None:
            counts = np.array(
                [text.count_words(slices == i) for i in range(len(partition))]
            )
        anchors = AnchorTable.of(prepared.report, words.rows, names)
        return cls(text, words.counts, names, anchors, partition, slices, counts)

    def in_order(self, order: NDArray[np.int64]) -> Self:
        """Number the slices afresh: ``order`` lists their present numbers."""
        return replace(
            self,
            partition=replace(self.partition, names=self.partition.names[order]),
            slices=renumber(self.slices, np.argsort(order)),
            slice_counts=self.slice_counts[order],
        )

    def by_period(self, periods: NDArray[np.int64]) -> Self:
        """Join runs of slices, each under the name of its first."""
        firsts = np.unique(periods, return_index=True)[1]
        return replace(
            self,
            partition=replace(self.partition, names=self.partition.names[firsts]),
            slices=renumber(self.slices, periods),
            slice_counts=np.add.reduceat(self.slice_counts, firsts),
        )

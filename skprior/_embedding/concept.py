"""What a word model knows about one concept, which may have only one pole."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skprior._base.linalg import Space, standardise_rows, unit_rows
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.entries import list_anchors
from skprior._embedding.anchors.report import (
    AnchorTable,
    Match,
    Report,
    build_report,
    check_poles,
    empty_poles,
)
from skprior._embedding.consensus.scores import regress_on_anchors
from skprior._embedding.consensus.topics import PooledPassages, topic_space
from skprior._embedding.fitted import FittedWords
from skprior._embedding.pooling import frequency_weights
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._embedding.train.inputs import PreparedCorpus
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.validation import warn
from skprior._text.entries import match_words
from skprior._text.quoting import name_words
from skprior._text.wildcards import WordIndex

_PENALTY = 10.0


class Concept(NamedTuple):
    """Each array has a row for each word of the model."""

    report: Report
    grades: NDArray[np.float64]  # of the anchors, and 0 for other words
    scores: NDArray[np.float64]
    topics: Space
    pool_weights: NDArray[np.float32]


def fit_concept(
    model: PriorBernoulliEmbedding,
    anchors: Mapping[str, Any],
    corpus: Corpus,
    *,
    may_miss: bool,
    if_unnamed: Mapping[str, Any],
) -> tuple[PriorBernoulliEmbedding, Concept]:
    """Fit a clone of ``model``, with a named dimension if the corpus has both poles.

    If not, it is fitted without anchors, and with the settings ``if_unnamed``. With
    ``may_miss``, anchors that the corpus lacks give neither a warning nor an error.
    """
    model = clone(model).set_params(anchors=anchors)
    vocabulary, names, report = model._choose_words(
        corpus, lone_pole=True, may_miss=may_miss
    )
    prepared = PreparedCorpus(corpus, model._rules(corpus), vocabulary, names, report)
    if empty_poles(report):
        model = clone(model).set_params(anchors=None, **if_unnamed)
        prepared = replace(prepared, dimension_names=[], report=build_report([]))
    model._check_parameters()
    with model._fitting():
        fit = model._fit_prepared(prepared)
    topics = _find_topics(fit.words, corpus) if fit.views is None else fit.views.topics
    return model, _describe(fit.words, report, topics)


def read_concept(
    words: FittedWords, anchors: Mapping[str, Any], corpus: Corpus, *, may_miss: bool
) -> Concept:
    """Find a concept in a model that was fitted already, perhaps on other text."""
    matches, index = [], WordIndex(words.vocabulary)
    for anchor in list_anchors(anchors, words.rules, lone_pole=True):
        entry = anchor.entry
        found = match_words(entry, index) if entry.is_pattern else [entry.text]
        for word in sorted(found) or [""]:
            if word and (row := words.find_row(word)) >= 0:
                matches.append(Match(anchor, words.words[row], words.counts[row], True))
            else:
                matches.append(Match(anchor, word, 0, False))
    report = build_report(matches)
    if not may_miss:
        rule = "A frozen embedding knows only the words of its vocabulary_."
        check_poles(report, rule)
        if lost := [m.anchor.entry.text for m in matches if not m.is_known]:
            warn(f"Anchors not used: {name_words(lost)}. {rule} See anchor_report_.")
    # A word that this corpus lacks has no topic, but still has its own vector.
    is_used = words.encode(corpus).count_words() > 0
    topics = _find_topics(words, corpus) * is_used[:, np.newaxis]
    space = np.hstack([topics, standardise_rows(words.vectors())])
    return _describe(words, report, unit_rows(space))


def _find_topics(words: FittedWords, corpus: Corpus) -> Space:
    text = words.encode(corpus)
    if not (counts := text.count_words()).any():
        raise ValueError("The documents have no word that the embedding knows.")
    passages = PooledPassages.of(text, counts, frequency_weights(words.counts))
    with one_blas_thread():
        return topic_space(standardise_rows(words.vectors()), passages)


def _describe(words: FittedWords, report: Report, topics: Space) -> Concept:
    """Take the model's own dimension if it has these anchors, or else find one."""
    name = report["dimension"][0]
    given = AnchorTable.of(report, words.vocabulary, [name]).pinned_scores[:, 0]
    own = AnchorTable.of(words.anchor_report, words.vocabulary, words.dimension_names)
    same = [np.array_equal(given, each, equal_nan=True) for each in own.pinned_scores.T]
    grades = np.nan_to_num(given)
    if any(same):
        scores = words.pooled_scores()[same.index(True), 0].astype(np.float64)
    elif grades.any():
        with one_blas_thread():
            scores = regress_on_anchors(topics, given, _PENALTY)
    else:
        scores = np.zeros(len(grades))
    weights = frequency_weights(words.counts)
    if words.pooling_option == "mean":
        weights = np.ones_like(weights)
    return Concept(report, grades, scores, topics, weights)

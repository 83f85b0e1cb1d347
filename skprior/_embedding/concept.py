"""The word model of a concept, which may have one pole or no anchors at all."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skprior._base.linalg import Space, standardise_rows, unit_rows
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import fitted_words
from skprior._embedding.anchors.entries import list_anchors
from skprior._embedding.anchors.report import (
    Match,
    Report,
    build_report,
    check_poles,
    empty_poles,
)
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._embedding.tables import find_topics
from skprior._embedding.train.inputs import PreparedCorpus
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import warn
from skprior._text.encoded import DROPPED, EncodedCorpus
from skprior._text.entries import match_words
from skprior._text.quoting import name_words
from skprior._text.vocabulary import Vocabulary
from skprior._text.wildcards import WordIndex

# With fewer documents, a word that one of them uses often is no private detail.
_FEW_DOCUMENTS, _OFTEN = 10, 5


class Concept(NamedTuple):
    """A fitted word model, the anchors in it, and its words' topics."""

    model: PriorBernoulliEmbedding
    report: Report
    topics: Space


def fit_concept(
    model: PriorBernoulliEmbedding,
    anchors: Mapping[Any, Any] | None,
    corpus: Corpus,
    *,
    has_labels: bool,
    may_miss: bool,
    shared_words_only: bool,
    if_unnamed: Mapping[str, Any],
) -> Concept:
    """Fit a clone of ``model``, with named dimensions if the corpus has two poles.

    If not, it is fitted without anchors, and with the settings ``if_unnamed``. With
    ``may_miss``, anchors that the corpus lacks give neither a warning nor an error.
    """
    model = clone(model).set_params(anchors=anchors)
    vocabulary, names, report = model._choose_words(
        corpus, has_labels=has_labels, lone_pole=True, may_miss=may_miss
    )
    if shared_words_only:
        vocabulary = _keep_shared(vocabulary, report, corpus)
    prepared = PreparedCorpus(corpus, model._rules(corpus), vocabulary, names, report)
    if {name for name, _ in empty_poles(report)} == set(names):
        model = clone(model).set_params(anchors=None, **if_unnamed)
        prepared = replace(prepared, dimension_names=[], report=build_report([]))
    model._check_parameters()
    with model._fitting():
        fit = model._fit_prepared(prepared)
    topics = find_topics(fit.words, corpus) if fit.views is None else fit.views.topics
    return Concept(model, report, topics)


def _keep_shared(vocabulary: Vocabulary, report: Report, corpus: Corpus) -> Vocabulary:
    """Leave out the words of a single document, which would give it away."""
    text = EncodedCorpus(tokens_of(corpus), vocabulary.rows, vocabulary.phrases)
    owners = np.full(len(vocabulary.rows), -1)
    is_kept = (vocabulary.counts >= _OFTEN) & (len(corpus) < _FEW_DOCUMENTS)
    for part in split_by_size(text.lengths, 1 << 20):
        rows, bounds = text.gather(part)
        documents = np.repeat(np.arange(part.start, part.stop), np.diff(bounds))
        owners[rows] = np.where(owners[rows] < 0, documents, owners[rows])
        is_kept[rows[owners[rows] != documents]] = True
    is_kept[[vocabulary.rows[word] for word in report["word"][report["used"]]]] = True
    is_kept[0] |= not is_kept.any()
    kept = {word: row for row, word in enumerate(compress(vocabulary.rows, is_kept))}
    phrases = [p for p in vocabulary.phrases if p[0] in kept or p[0] == DROPPED]
    return replace(
        vocabulary, rows=kept, counts=vocabulary.counts[is_kept], phrases=phrases
    )


def read_concept(
    model: PriorBernoulliEmbedding,
    anchors: Mapping[Any, Any] | None,
    corpus: Corpus,
    *,
    has_labels: bool,
    may_miss: bool,
) -> Concept:
    """Find a concept in a model that was fitted already, perhaps on other text."""
    words = fitted_words(model)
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
        if not has_labels:
            check_poles(report, rule)
        if lost := [m.anchor.entry.text for m in matches if not m.is_known]:
            warn(f"Anchors not used: {name_words(lost)}. {rule} See anchor_report_.")
    # A word that this corpus lacks has no topic, but still has its own vector.
    is_used = words.encode(corpus).count_words() > 0
    topics = find_topics(words, corpus) * is_used[:, np.newaxis]
    space = np.hstack([topics, standardise_rows(words.vectors())])
    return Concept(model, report, unit_rows(space))

"""What the supervised engine takes from a word model: topics, and scores of words."""

import numpy as np

from skprior._base.linalg import Space, standardise_rows
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.report import (
    AnchorTable,
    Report,
    class_words,
    is_one_versus_rest,
    pole_classes,
)
from skprior._embedding.consensus.scores import regress_on_anchors
from skprior._embedding.consensus.topics import PooledPassages, topic_space
from skprior._embedding.fitted import FittedWords
from skprior._embedding.pooling import frequency_weights
from skprior._runtime.blas import one_blas_thread
from skprior._supervised.prior import WordTables

_PENALTY = 10.0


def find_topics(words: FittedWords, corpus: Corpus) -> Space:
    """Give the topic space of a model that has no views."""
    text = words.encode(corpus)
    if not (counts := text.count_words()).any():
        raise ValueError("The documents have no word that the embedding knows.")
    passages = PooledPassages.of(text, counts, frequency_weights(words.counts))
    with one_blas_thread():
        return topic_space(standardise_rows(words.vectors()), passages)


def make_tables(
    words: FittedWords, report: Report, topics: Space, *, with_neutral: bool = False
) -> WordTables:
    """Give an anchor score for each dimension of ``report``.

    ``with_neutral`` adds one for a class named "neutral", if there are such words.
    """
    names = list(dict.fromkeys(report["dimension"].tolist()))
    given = AnchorTable.of(report, words.vocabulary, names).pinned_scores
    scores, grades = _score_words(words, given, topics), np.nan_to_num(given)
    if is_one_versus_rest(report):
        grades = grades.clip(0)
    classes = [
        ({name, positive}, set() if negative is None else {negative})
        for name, (positive, negative) in zip(names, pole_classes(report), strict=True)
    ]
    if with_neutral and "class" not in report:
        rows = [words.vocabulary[w] for w in class_words(report).get("neutral", ())]
        if rows:
            scores = np.pad(scores, ((0, 0), (0, 1)))
            grades = np.pad(grades, ((0, 0), (0, 1)))
            grades[rows, -1] = 1
            classes.append(({"neutral"}, set()))
    weights = frequency_weights(words.counts)
    return WordTables(
        words.vocabulary,
        words.phrases,
        words.counts,
        np.ones_like(weights) if words.pooling_option == "mean" else weights,
        topics,
        scores,
        grades.astype(np.float32),
        classes,
        # "Not a game" is still about sport.
        negates=not is_one_versus_rest(report),
    )


def _score_words(words: FittedWords, given: np.ndarray, topics: Space) -> Space:
    """Take the model's own dimension if it has the same anchors, or else find one."""
    own = AnchorTable.of(words.anchor_report, words.vocabulary, words.dimension_names)
    places = {each.tobytes(): at for at, each in enumerate(own.pinned_scores.T)}
    pooled = words.pooled_scores().mean(axis=1)
    scores = np.zeros(given.shape, dtype=np.float32)
    for column, anchors in enumerate(given.T):
        if (at := places.get(anchors.tobytes())) is not None:
            scores[:, column] = pooled[at]
        elif np.nan_to_num(anchors).any():
            with one_blas_thread():
                scores[:, column] = regress_on_anchors(topics, anchors, _PENALTY)
    return scores

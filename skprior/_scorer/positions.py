"""Where parties, speakers or papers stand, from all of their documents together.

An anchor's neighbours share its topic more than its side. Over many documents that bias
stays, while the noise of counting averages out. So without labels a position rests on
the rates of the anchors themselves, and on the documents' scores where they are rare.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._embedding.anchors.report import Report
from skprior._embedding.fitted import FittedWords
from skprior._scorer.blocks import Vector
from skprior._scorer.terms import count_words
from skprior._stats.intervals import Estimates
from skprior._text.encoded import EncodedCorpus

Codes = NDArray[np.int64]

# How far the log rate of a positive anchor should rise with the documents' score.
_RATE_PER_SCORE = 0.5


class AnchorCounts(NamedTuple):
    """The matches of a pattern count as one anchor."""

    counts: sparse.csr_array  # documents x anchors
    lengths: Vector
    rates: Vector  # in the text that the word model learned from
    signs: Vector
    weights: Vector  # They add up to 1, and each pole has the same share.

    @classmethod
    def of(cls, words: FittedWords, report: Report, text: EncodedCorpus) -> Self:
        chosen = report["used"] & (report["score"] != 0)
        _, firsts, columns = np.unique(report["anchor"][chosen], True, True)
        rows = [words.vocabulary[word] for word in report["word"][chosen].tolist()]
        matches = sparse.csr_array(
            (np.ones(len(rows)), (np.array(rows, dtype=np.int64), columns)),
            shape=(len(words.counts), len(firsts)),
        )
        grades = report["score"][chosen][firsts]
        weights = np.abs(grades)
        for side in grades > 0, grades < 0:
            weights[side] /= weights[side].sum() or 1
        counts = count_words(text)
        return cls(
            counts @ matches,
            counts.sum(axis=1, dtype=np.float64),
            words.counts / words.counts.sum() @ matches,
            np.sign(grades),
            weights / (weights.sum() or 1),
        )


def place_by_means(scores: Vector, by: Codes, groups: Codes) -> Estimates:
    sizes = np.bincount(by)
    means = np.bincount(by, scores) / sizes
    return _with_errors(means, scores / sizes[by], by, groups)


def place_by_anchors(
    anchors: AnchorCounts, scores: Vector, by: Codes, groups: Codes
) -> Estimates:
    """Average, over the anchors, the log of how much more than expected each is used.

    One use is added to the expected count, and to the real one as many as the
    documents' scores predict. Without real uses, the result is their mean score.
    """
    if not len(anchors.signs):
        return place_by_means(scores, by, groups)
    sizes = np.bincount(by)
    positions, influences = np.empty(len(sizes)), np.empty(len(by))
    signed = anchors.signs * anchors.weights / _RATE_PER_SCORE
    members = np.split(np.argsort(by, kind="stable"), np.cumsum(sizes)[:-1])
    for value, rows in enumerate(members):
        counts, lengths = anchors.counts[rows], anchors.lengths[rows]
        added = np.exp(_RATE_PER_SCORE * anchors.signs * scores[rows].mean())
        seen = counts.sum(axis=0) + added
        expected = anchors.rates * lengths.sum() + 1
        positions[value] = signed @ np.log(seen / expected)
        influences[rows] = (
            counts @ (signed / seen)
            - lengths * (signed @ (anchors.rates / expected))
            + scores[rows] / len(rows) * (anchors.weights @ (added / seen))
        )
    return _with_errors(positions, influences, by, groups)


def _with_errors(
    positions: Vector, influences: Vector, by: Codes, groups: Codes
) -> Estimates:
    """Add standard errors, from how far each document moves its position."""
    sizes = np.bincount(by)
    centred = influences - (np.bincount(by, influences) / sizes)[by]
    cells, places = np.unique(by * len(by) + groups, return_inverse=True)
    owners, shares = cells // len(by), np.bincount(places, 1 / sizes[by])
    is_alone = np.bincount(owners) == 1
    # A large group pulls the position to itself, which hides that share of its error.
    squares = np.bincount(places, centred) ** 2 / np.maximum(1 - shares, 1e-12)
    std = np.where(is_alone, np.nan, np.sqrt(np.bincount(owners, squares)))
    degrees = np.maximum(1 / np.bincount(owners, shares**2) - 1, 1)
    return Estimates(positions, std, degrees)

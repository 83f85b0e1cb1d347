"""Where parties, speakers or papers stand, from all of their documents together.

An anchor's neighbours share its topic more than its side. Over many documents that bias
stays, while the noise of counting averages out. So without labels a position rests on
the rates of the anchors themselves, and on the documents' scores where they are rare.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from skprior._concept.held_out import Hashes, find_hashes
from skprior._embedding.anchors.report import Report
from skprior._embedding.fitted import FittedWords
from skprior._runtime.validation import check_stored_array
from skprior._stats.corrected import CodedSample, fit_corrected
from skprior._stats.intervals import Estimates
from skprior._stats.least_squares import Floats, LeastSquares
from skprior._stats.sandwich import Clusters
from skprior._supervised.sparse import Indices
from skprior._text.encoded import EncodedCorpus
from skprior._text.labels import Target
from skprior._text.tokens import Tokens

# How far the log rate of a positive anchor should rise with the documents' score.
_RATE_PER_SCORE = 0.5
# With fewer codes of its own, a position is better found from everyone's.
_FEW_CODES = 20
# The scores of one source err together, by about this share of the ratings' spread.
_SHARED_ERROR = 0.15


@dataclass(frozen=True)
class Ratings:
    """The coded documents of a fit, by hash, with their held-out scores."""

    hashes: Hashes
    ratings: Floats
    scores: Floats

    @classmethod
    def of(cls, hashes: Hashes, target: Target, scores: Floats) -> Self:
        hashes, rows = _tell_apart(hashes), np.flatnonzero(target.weights)
        rows = rows[np.argsort(hashes[rows])]
        return cls(hashes[rows], target.values[rows], scores[rows])

    def find(self, hashes: Hashes) -> Floats:
        """Give each document's rating, or NaN."""
        places = find_hashes(self.hashes, _tell_apart(hashes))
        return np.append(self.ratings, np.nan)[places]

    def place(
        self, ratings: Floats, scores: Floats, by: Indices, groups: Indices
    ) -> Estimates:
        """Estimate mean ratings, by their own codes where there are enough."""
        found = self._undo_shrinkage(place_by_means(scores, by, groups))
        counts = np.bincount(by, ~np.isnan(ratings))
        for value in np.flatnonzero(counts >= _FEW_CODES):
            rows = np.flatnonzero(by == value)
            coded, ones = (
                np.flatnonzero(~np.isnan(ratings[rows])),
                np.ones((len(rows), 1)),
            )
            units = Clusters(len(coded), groups[rows[coded]])
            if len(units) > 1:
                sample = CodedSample(coded, LeastSquares(ones[coded]), units)
                whole = LeastSquares(ones), Clusters(len(rows), groups[rows])
                mean = fit_corrected(
                    *whole, scores[rows], sample, ratings[rows[coded]]
                )[0]
                # A composite estimator (Fay and Herriot 1979), with the direct error.
                own, std = mean.estimate[0], mean.adjusted_std[0]
                share = np.nan_to_num(std**2 / (std**2 + found.std[value] ** 2))
                found.score[value] = own + share * (found.score[value] - own)
                found.std[value] = std
                found.degrees[value] = mean.degrees[0]
        return found

    def _undo_shrinkage(self, means: Estimates) -> Estimates:
        """Go halfway to the inverse of the scores' regression on the ratings.

        A source's scores shrink as its single documents' do if its words tell nothing
        of it, and not at all if they tell all. The interval takes in both ends.
        """
        n, spread = len(self.ratings), self.ratings.std()
        slope = np.cov(self.scores / spread, self.ratings / spread)[0, 1]
        stretch = 1 / np.clip(slope, 0.1, 1)
        gaps = means.score - self.scores.mean()
        middle = (1 + stretch) / 2
        std = np.hypot(middle * means.std, (stretch - 1) * gaps / 3)
        std = np.hypot(std, spread * np.hypot(n**-0.5, _SHARED_ERROR))
        return Estimates(self.ratings.mean() + middle * gaps, std, means.degrees)

    def check(self) -> None:
        check_stored_array("the hashes", self.hashes, np.uint64, (None,))
        for values in self.ratings, self.scores:
            check_stored_array("the ratings", values, np.float64, self.hashes.shape)


def _tell_apart(hashes: Hashes) -> Hashes:
    """Add to each hash the number of its earlier copies, which may not be coded."""
    order = np.argsort(hashes, kind="stable")
    ranks = np.arange(len(order)) - hashes[order].searchsorted(hashes[order])
    return hashes + ranks[np.argsort(order)].astype(np.uint64)


class AnchorCounts(NamedTuple):
    """The matches of a pattern count as one anchor."""

    counts: sparse.csr_array  # documents x anchors
    lengths: Floats
    rates: Floats  # in the text that the word model learned from
    signs: Floats
    weights: Floats  # They add up to 1, and each pole has the same share.

    @classmethod
    def of(cls, words: FittedWords, report: Report, tokens: Tokens) -> Self:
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
        text = EncodedCorpus.with_sorted_phrases(
            tokens, words.vocabulary, words.phrases
        )
        ids, bounds = text.gather()
        shape = len(tokens), len(words.counts)
        counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, bounds), shape)
        return cls(
            counts @ matches,
            counts.sum(axis=1, dtype=np.float64),
            words.counts / words.counts.sum() @ matches,
            np.sign(grades),
            weights / (weights.sum() or 1),
        )


def place_by_means(scores: Floats, by: Indices, groups: Indices) -> Estimates:
    sizes = np.bincount(by)
    means = np.bincount(by, scores) / sizes
    return _with_errors(means, scores / sizes[by], by, groups)


def place_by_anchors(
    anchors: AnchorCounts, scores: Floats, by: Indices, groups: Indices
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
    found = _with_errors(positions, influences, by, groups)
    found.std[found.std < 1e-9] = np.nan  # Copies do not show how texts vary.
    return found


def _with_errors(
    positions: Floats, influences: Floats, by: Indices, groups: Indices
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

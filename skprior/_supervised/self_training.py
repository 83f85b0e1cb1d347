"""Classes from anchors alone: sharper scores, and how common each class is."""

import numpy as np
from scipy.special import softmax

from skprior._supervised.design import Floats
from skprior._supervised.fit import AnchorPrior
from skprior._supervised.prior import invert_spreads
from skprior._supervised.sparse import Matrix, solve_ridge

# A class's logit is this many times its standardised score.
_SHARPNESS = 3.0
_N_ROUNDS, _PENALTY = 4, 0.3
# Between equal classes, anchors' counts often differ by up to this factor.
_USUAL_RATIO = 3.0


def self_train(prior: AnchorPrior, blocks: dict[str, Matrix]) -> dict[str, Matrix]:
    """Give coefficients of a standardised score for each class.

    A ridge regression on the dense vectors learns the soft labels that the score gives,
    and joins the anchor score to give the next ones.
    """
    names = [name for name in ("topics", "encoder") if name in blocks]
    vectors = np.hstack([blocks[name] for name in names])
    penalty = _PENALTY * max(float(np.vdot(vectors, vectors)), 1) / vectors.shape[1]
    anchored = prior.scores(blocks) @ prior.speaks
    own = invert_spreads(anchored.std(axis=0))
    scores = anchored = anchored * own
    for _ in range(_N_ROUNDS):
        chances = softmax(_to_logits(scores), axis=1)
        right = vectors.T @ (chances - chances.mean(axis=0))
        learned = solve_ridge(vectors, penalty, right)
        learned *= invert_spreads((vectors @ learned).std(axis=0))
        total = invert_spreads((scores := anchored + vectors @ learned).std(axis=0))
        scores = scores * total
    coef = {name: c * own * total for name, c in prior.towards_targets().items()}
    for name in names:
        part, learned = np.split(learned, [blocks[name].shape[1]])
        coef[name] = coef[name] + part * total
    return coef


def estimate_shares(uses: Matrix) -> Floats:
    """Estimate each class's share, from rows x classes of its anchors' uses.

    Each document with anchors votes for their classes. The log ratios of the votes are
    shrunk if they are small, and so tell more of the anchors than of the classes.
    A mixture model of the scores does worse, as they also cluster by other things.
    """
    totals = uses.sum(axis=1, keepdims=True)
    votes = (uses / np.where(totals, totals, 1)).sum(axis=0, dtype=np.float64)
    # An encoder reads anchors that the text lacks, and those say nothing of shares.
    votes[votes == 0] = np.median(votes[votes > 0]) if votes.any() else 1
    logs = np.log(votes + 5)
    logs -= np.median(logs)
    evidence = (logs * _count_twice(uses) / np.log(_USUAL_RATIO)) ** 4
    # Anchors also stray into other classes, which makes large ratios too small.
    return softmax(logs * (0.2 + 1.2 * evidence) / (1 + evidence))


def find_biases(scores: Matrix, shares: Floats) -> Floats:
    """Give the biases with which the mean probabilities are ``shares`` (Sinkhorn)."""
    odds, factors = softmax(_to_logits(scores).astype(float), axis=1), shares.copy()
    for _ in range(50):
        factors = shares / ((1 / (odds @ factors)) @ odds / len(odds))
    return np.log(factors / factors.max())


def find_gain(scores: Matrix) -> float:
    return _SHARPNESS / _count_twice(scores)


def _to_logits(scores: Matrix) -> Matrix:
    return np.float32(find_gain(scores)) * scores


def _count_twice(scores: Matrix) -> int:
    """Give 2 for two classes, whose scores are one piece of evidence with two signs."""
    return 2 if scores.shape[1] == 2 else 1

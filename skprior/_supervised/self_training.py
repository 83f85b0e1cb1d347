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
# Some classes have commoner anchors than others, so their counts are flattened.
_VOTE_POWER = 0.75
# In each step of EM, the anchors' counts keep this share of the say.
_N_STEPS, _VOTE_SAY = 15, 0.1


def self_train(prior: AnchorPrior, blocks: dict[str, Matrix]) -> dict[str, Matrix]:
    """Give coefficients of a standardised score for each class.

    A ridge regression on the dense vectors learns the soft labels that the score gives,
    and joins the anchor score to give the next ones.
    """
    names = [name for name in ("topics", "encoder") if name in blocks]
    vectors = np.hstack([blocks[name] for name in names])
    penalty = _PENALTY * max(np.vdot(vectors, vectors), 1) / vectors.shape[1]
    scores = anchored = prior.scores(blocks) @ prior.speaks
    own = invert_spreads(anchored.std(axis=0))
    scores = anchored = anchored * own
    for _ in range(_N_ROUNDS):
        chances = softmax(_to_logits(scores), axis=1)
        right = vectors.T @ (chances - chances.mean(axis=0))
        learned = solve_ridge(vectors, float(penalty), right)
        learned *= invert_spreads((vectors @ learned).std(axis=0))
        total = invert_spreads((scores := anchored + vectors @ learned).std(axis=0))
        scores = scores * total
    coef = {name: c * own * total for name, c in prior.towards_targets().items()}
    for name in names:
        part, learned = np.split(learned, [blocks[name].shape[1]])
        coef[name] = coef[name] + part * total
    return coef


def estimate_shares(scores: Matrix, uses: Matrix) -> Floats:
    """Estimate each class's share, from rows x classes of scores and anchors' uses.

    Each document with anchors votes for their classes. EM on a Gaussian mixture of the
    scores then corrects the votes: quickly if classes stand apart, and else hardly.
    """
    totals = uses.sum(axis=1, keepdims=True)
    votes = (uses / np.where(totals, totals, 1)).sum(axis=0, dtype=np.float64)
    # An encoder reads anchors that the text lacks, and those say nothing of shares.
    votes[votes == 0] = votes[votes > 0].mean() if votes.any() else 1
    expected = _VOTE_POWER * np.log(votes + 5)
    logits = _to_logits(scores) + find_biases(scores, softmax(expected))
    for _ in range(_N_STEPS):
        inside = softmax(logits, axis=1).clip(1e-9, 1 - 1e-9)
        high, low = (np.average(scores, 0, weights) for weights in (inside, 1 - inside))
        squares = inside * (scores - high) ** 2 + (1 - inside) * (scores - low) ** 2
        slopes = (high - low) / (squares.mean() + 1e-3) / _count_twice(scores)
        logits = slopes * (scores - (high + low) / 2) + _VOTE_SAY * expected
        logits += (1 - _VOTE_SAY) * np.log(inside.mean(axis=0))
    return softmax(logits, axis=1).mean(axis=0).clip(1e-6)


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

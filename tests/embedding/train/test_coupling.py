"""The step that ties slices together, against SciPy's bounded least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus.scores import Consensus
from skprior._embedding.slices.partition import Coupling
from skprior._embedding.train._kernel import apply_coupling
from skprior._embedding.train.prior import (
    EVERY_SLICE,
    LEVEL,
    LIKE_FREE,
    Variances,
    build_prior,
)

N_WORDS, WEIGHT = 10, 0.3


def random_prior(rng, kind):
    scores = rng.choice([np.nan, np.nan, np.nan, 1, -1, 0, 0.4], (N_WORDS, 2))
    firmness = rng.choice([np.inf, 0.1, 1e-3], scores.shape)
    gamma = rng.choice([1e-6, 0.5])
    return build_prior(
        AnchorTable(scores, scores == 0),
        Variances.of(kind, sigma=0.7, gamma=gamma, omega="auto", psi=0.05),
        Consensus(rng.normal(size=scores.shape), firmness),
    )


@pytest.mark.parametrize("is_star", [False, True], ids=["chain", "star"])
@pytest.mark.parametrize("kind", ["strict", "weak", "truncated"])
@pytest.mark.parametrize("n", [1, 2, 9])
@pytest.mark.parametrize("variance", [1e-9, 0.05, 30])
def test_the_step_solves_its_bounded_least_squares(is_star, kind, n, variance):
    rng = np.random.default_rng(n)
    prior = random_prior(rng, kind)
    before = rng.normal(size=(n, N_WORDS, 3)).astype(np.float32)
    squares = rng.uniform(0.01, 9, (n, N_WORDS)).astype(np.float32)
    shares = rng.dirichlet(np.ones(n), N_WORDS).T.astype(np.float32)
    variances = variance * (np.ones(n) if is_star else rng.uniform(0.5, 3, n))
    after = before.copy()
    apply_coupling(
        after,
        squares,
        shares,
        coupling=Coupling.of(1.0, 1.0, variances, is_star=is_star),
        prior=prior,
        n_free=1,
        weight=WEIGHT,
        words=range(N_WORDS),
    )

    # A star has one more unknown, its centre.
    identity = np.eye(n + is_star)
    slices, root = identity[:n], identity[-1:] if is_star else identity[:1]
    ties = slices - root if is_star else np.diff(identity, axis=0)
    ties = ties * np.sqrt(WEIGHT / variances[n - len(ties) :, None])
    seen = set()
    for word, column in np.ndindex(N_WORDS, 3):
        row = prior.row_of_word[word]
        scope = prior.scopes[row, column - 1] if column else LIKE_FREE
        precision, mean, low, high = prior.named[row, column - 1].astype(float)
        if scope == LIKE_FREE:
            precision, mean, low, high = prior.free_precision[row], 0, -np.inf, np.inf
        level = shares[np.newaxis, :, word] @ slices
        held = {LIKE_FREE: root, EVERY_SLICE: slices, LEVEL: level}[scope]
        data, pull = squares[:, word] ** 0.25, np.sqrt(WEIGHT * float(precision))
        matrix = np.vstack([data[:, None] * slices, ties, pull * held])
        targets = [
            data * before[:, word, column],
            [0] * len(ties),
            [pull * mean] * len(held),
        ]
        best = lsq_linear(matrix, np.concatenate(targets), (low, high), method="bvls")
        assert_allclose(after[:, word, column], best.x[:n], atol=2e-5)
        seen.add(scope)
    assert seen == {LIKE_FREE, EVERY_SLICE, LEVEL}

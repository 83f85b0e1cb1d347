import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

from skprior._embedding._chain import apply_chain_prior
from skprior._embedding.likelihood import Sampling
from skprior._embedding.prior import build_prior
from skprior._embedding.weights import Weights
from skprior._native.arrays import pad
from skprior._native.sampling import alias_table, thresholds
from tests.embedding import twin

N_WORDS = 23


def random_prior(rng, kind, n_named, n_words=N_WORDS):
    roles = rng.integers(0, 4, (n_words, n_named)) * (rng.random((n_words, 1)) < 0.6)
    gamma = rng.choice([1e-6, 0.5])
    return build_prior(
        roles.astype(np.int8), kind, sigma=0.7, gamma=gamma, omega="auto", psi=0.05
    )


@pytest.mark.parametrize("rates", [(0.1, 0.05), (0.0, 0.0)], ids=["train", "measure"])
@pytest.mark.parametrize(
    ("n_components", "n_named", "window", "n_negative", "n_slices", "kind"),
    [
        (100, 2, 4, 20, 1, "weak"),
        (100, 1, 4, 20, 3, "truncated"),
        (1, 1, 1, 1, 1, "truncated"),
        (7, 0, 2, 5, 2, "weak"),
        (33, 3, 3, 7, 1, "strict"),
        (70, 1, 40, 66, 2, "weak"),
    ],
)
def test_kernel_agrees_with_its_twin(
    simd, rates, n_components, n_named, window, n_negative, n_slices, kind
):
    rng = np.random.default_rng(n_components)
    prior = random_prior(rng, kind, n_named)
    documents = [rng.integers(N_WORDS, size=n) for n in (0, 1, 90, 2, 0, 33, 5, 70)]
    slices = np.sort(rng.integers(n_slices, size=len(documents)))
    sampling = Sampling(rng.integers(1, 100, N_WORDS), window, n_negative, 0.02)
    rho = rng.normal(0, 0.1, (n_slices * N_WORDS, n_components))
    alpha = rng.normal(0, 0.1, (N_WORDS, n_components))
    weights = Weights(pad(rho), pad(alpha), n_components)
    for states in (weights.word_states, weights.context_states):
        states["squares"] = rng.uniform(0.5, 2, len(states))
        states["share"] = rng.uniform(0.01, 0.3, len(states))
        states["offset"] = rng.normal(-2, 1, len(states))
        states["prior"] = np.resize(prior.row_of_word, len(states))
    model = (rho, alpha, weights.word_states.copy(), weights.context_states.copy())

    rows = np.concatenate(documents).astype(np.int32)
    offsets = np.cumsum([0, *map(len, documents)])
    loss, n = weights.kernel(sampling, prior).run(rows, offsets, slices, 7, *rates)
    tables = thresholds(sampling.keep), alias_table(sampling.noise)
    expected_loss, expected_n = twin.run(
        model, prior, documents, slices, *tables, window, n_negative, 7, rates
    )

    assert 100 < n == expected_n < len(rows)
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert_allclose(weights.words[:, :n_components], rho, atol=2e-5)
    assert_allclose(weights.contexts[:, :n_components], alpha, atol=2e-5)
    assert_allclose(weights.word_states["squares"], model[2]["squares"], rtol=1e-4)
    assert_allclose(weights.context_states["squares"], model[3]["squares"], rtol=1e-4)
    assert_array_equal(weights.words[:, n_components:], 0)


@pytest.mark.parametrize("kind", ["strict", "weak", "truncated"])
@pytest.mark.parametrize("n_slices", [1, 2, 9])
@pytest.mark.parametrize("sigma_d", [1e-9, 0.05, 30])
def test_chain_step_solves_its_bounded_least_squares(kind, n_slices, sigma_d):
    rng = np.random.default_rng(n_slices)
    n_words, weight = 8, 0.3
    prior = random_prior(rng, kind, 2, n_words)
    before = rng.normal(size=(n_slices, n_words, 3)).astype(np.float32)
    squares = rng.uniform(0.01, 9, (n_slices, n_words)).astype(np.float32)
    variances = sigma_d * rng.uniform(0.5, 3, n_slices)
    after = before.copy()
    tables = prior.row_of_word, prior.roles, prior.free_precision, prior.named
    apply_chain_prior(after, squares, variances, *tables, 1, weight, 0, n_words)

    identity = np.eye(n_slices)
    walk = np.diff(identity, axis=0) * np.sqrt(weight / variances[1:, None])
    for word, column in np.ndindex(n_words, 3):
        row = prior.row_of_word[word]
        held, (precision, mean, low, high) = identity, prior.named[row, column - 1]
        if column == 0 or prior.roles[row, column - 1] == 0:
            held, precision = identity[:1], prior.free_precision[row]
            mean, low, high = 0, -np.inf, np.inf
        data, pull = squares[:, word] ** 0.25, np.sqrt(weight * float(precision))
        matrix = np.vstack([np.diag(data), walk, pull * held])
        targets = [
            data * before[:, word, column],
            [0] * len(walk),
            [pull * mean] * len(held),
        ]
        best = lsq_linear(matrix, np.concatenate(targets), (low, high), method="bvls")
        assert_allclose(after[:, word, column], best.x, atol=1e-5)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus.scores import Consensus
from skprior._embedding.train._kernel import Kernel, Trainer
from skprior._embedding.train.optimiser import Weights
from skprior._embedding.train.prior import Variances, build_prior
from skprior._embedding.train.sampling import Sampling
from skprior._native.arrays import pad
from skprior._native.sampling import alias_table, thresholds
from skprior._runtime._jobs import Copies, SharedMatrix
from tests.embedding.train import twin

N_WORDS = 23


def random_prior(rng, kind, n_named):
    """Mix all roles; under the weak prior, a consensus leads the other words."""
    shape = N_WORDS, n_named
    scores = rng.choice([np.nan, -1, 0, 1], shape)
    scores[rng.random(N_WORDS) < 0.4] = np.nan
    variances = Variances.of(
        kind, sigma=0.7, gamma=rng.choice([1e-6, 0.5]), omega="auto", psi=0.05
    )
    consensus = Consensus(rng.normal(0, 0.3, shape), rng.uniform(0.01, 1, shape))
    return build_prior(
        AnchorTable(scores, scores == 0),
        variances,
        consensus if kind == "weak" else None,
    )


@pytest.mark.parametrize(
    ("n_components", "n_named", "window", "n_negative", "n_slices", "kind"),
    [
        (100, 2, 4, 20, 1, "weak"),
        (100, 1, 4, 20, 3, "truncated"),
        (1, 1, 1, 1, 1, "truncated"),
        (7, 0, 2, 5, 2, "weak"),
        (33, 3, 3, 7, 1, "strict"),
        (32, 1, 2, 5, 1, "weak"),
        (48, 0, 15, 10, 1, "strict"),
        (64, 2, 7, 6, 3, "truncated"),
        (20, 20, 3, 3, 1, "truncated"),
        (300, 5, 5, 13, 1, "weak"),
        (70, 1, 40, 66, 2, "weak"),
    ],
)
def test_kernel_agrees_with_its_twin(
    simd, n_components, n_named, window, n_negative, n_slices, kind
):
    rng, rates = np.random.default_rng(n_components), (0.1, 0.05)
    prior = random_prior(rng, kind, n_named)
    documents = [rng.integers(N_WORDS, size=n) for n in (0, 1, 90, 2, 0, 33, 5, 70)]
    slices = np.sort(rng.integers(n_slices, size=len(documents), dtype=np.int64))
    counts = rng.integers(1, 100, N_WORDS, dtype=np.int64)
    sampling = Sampling(counts, window, n_negative, 0.02)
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
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    sizes = {"n_components": n_components, "width": weights.words.shape[1]}
    kernel = Kernel(sampling=sampling, prior=prior, **sizes)
    copies = [
        Copies(SharedMatrix(weights.words, np.empty(0), states=weights.word_states)),
        Copies(
            SharedMatrix(weights.contexts, np.empty(0), states=weights.context_states)
        ),
    ]
    job = Trainer(
        kernel, copies, text=(rows, offsets, slices), rates=rates, seed=7
    ).run()
    tables = thresholds(sampling.keep), alias_table(sampling.noise)
    expected_loss, expected_n = twin.run(
        model, prior, documents, slices, *tables, window, n_negative, 7, rates
    )

    assert 100 < job.n_terms == expected_n < len(rows)
    assert job.loss == pytest.approx(expected_loss, rel=1e-5)
    assert_allclose(weights.words[:, :n_components], rho, atol=2e-5)
    assert_allclose(weights.contexts[:, :n_components], alpha, atol=2e-5)
    assert_allclose(weights.word_states["squares"], model[2]["squares"], rtol=1e-4)
    assert_allclose(weights.context_states["squares"], model[3]["squares"], rtol=1e-4)
    assert_array_equal(weights.words[:, n_components:], 0)

"""The tree, and inference against a general-purpose optimiser."""

import heapq

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.preprocessing import normalize

from skprior import Corpus
from skprior._document.vectors._kernels import Solver
from skprior._document.vectors.features import find_features
from skprior._document.vectors.inference import fit_leaf_vectors, freeze
from skprior._document.vectors.training import (
    SPARE_ROWS,
    hierarchical_layer,
    negative_layer,
)
from skprior._text.encoded import EncodedCorpus

N_WORDS, N_NEGATIVE, PENALTY = 60, 4, 2.0
COUNTS = 1000 / np.arange(1, N_WORDS + 1)


def turns(layer, n_words):
    """Give words x rows matrices: is the row scored, and is its label 1?"""
    trials, successes = np.zeros((2, n_words, n_words - 1))
    for word in range(n_words):
        item = word
        while item < len(layer.links):
            row, side = divmod(layer.links[item], 2)
            trials[word, row], successes[word, row] = 1, side
            item = n_words + row
    return trials, successes


@pytest.mark.parametrize("n_words", [2, 3, 17, 200])
def test_the_tree_is_optimal_and_its_offsets_give_the_frequencies(n_words):
    counts = np.random.default_rng(n_words).zipf(1.5, n_words).astype(float)
    layer = hierarchical_layer(counts)
    trials, successes = turns(layer, n_words)
    heap, least_cost = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        least_cost += joined
        heapq.heappush(heap, joined)
    assert counts @ trials.sum(axis=1) == least_cost
    chances = np.where(successes, expit(layer.offsets), expit(-layer.offsets))
    assert_allclose(np.prod(chances**trials, axis=1), counts / counts.sum(), rtol=1e-4)


def frozen(layer, n_components):
    rng = np.random.default_rng(1)
    vectors = rng.normal(0, 0.5, (len(layer.offsets) + SPARE_ROWS, n_components))
    weights = rng.uniform(0.2, 1, N_WORDS)
    return freeze(vectors.astype(np.float32), layer, weights, N_NEGATIVE)


def solve(model, documents, n_steps):
    words = np.array([[word for each in documents for word in each]], dtype=np.int32)
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    out = np.empty((len(documents), model.vectors.shape[1]), dtype=np.float32)
    Solver(model, n_steps, PENALTY).solve(words, offsets, out)
    return out


def bag(model, document):
    return np.isin(np.arange(N_WORDS), document) * model.feature_weights


DOCUMENTS = [[3, 0, 3, 59, -1, 17, 18, 40], [], [5], list(range(N_WORDS)), [-1]]


@pytest.mark.parametrize("n_components", [1, 27, 100])
@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
def test_enough_steps_reach_the_optimum(simd, loss, n_components):
    if loss == "hierarchical":
        layer = hierarchical_layer(COUNTS)
        trials, successes = turns(layer, N_WORDS)
    else:
        layer, successes = negative_layer(COUNTS, N_NEGATIVE), np.eye(N_WORDS)
    model = frozen(layer, n_components)
    if loss == "negative":
        assert_allclose(model.noise_weights, N_NEGATIVE * layer.noise, atol=0.005)
        trials = successes + model.noise_weights
    rows = model.vectors[:-SPARE_ROWS].astype(float)

    def objective(x, weights):
        logits = rows @ x + layer.offsets
        n, k = weights @ trials, weights @ successes
        value = n @ np.logaddexp(0, logits) - k @ logits + PENALTY / 2 * x @ x
        return value, (n * expit(logits) - k) @ rows + PENALTY * x

    for document, found in zip(DOCUMENTS, solve(model, DOCUMENTS, 40), strict=True):
        start, weights = np.zeros(n_components), bag(model, document)
        best = minimize(objective, start, (weights,), "L-BFGS-B", True, tol=1e-12)
        assert_allclose(found, best.x, atol=2e-3)


@pytest.mark.parametrize("n_components", [1, 27, 100])
def test_pooling_is_a_weighted_sum_over_distinct_words(simd, n_components):
    layer = hierarchical_layer(COUNTS)
    trials, successes = turns(layer, N_WORDS)
    for model, mixing in [
        (frozen(layer, n_components), successes - trials * expit(layer.offsets)),
        (frozen(negative_layer(COUNTS, N_NEGATIVE), n_components), np.eye(N_WORDS)),
    ]:
        bags = np.array([bag(model, document) for document in DOCUMENTS])
        expected = bags @ mixing @ model.vectors[:-SPARE_ROWS]
        assert_allclose(solve(model, DOCUMENTS, 0), expected, atol=1e-4)


def test_leaf_vectors_are_whitened_sums_of_their_documents(simd):
    rng, layer = np.random.default_rng(2), hierarchical_layer(COUNTS)
    documents = [rng.integers(N_WORDS, size=rng.integers(1, 20)) for _ in range(200)]
    tokens = Corpus.from_texts([list(map(str, each)) for each in documents])._tokens
    corpus = EncodedCorpus(tokens, {str(word): word for word in range(N_WORDS)})
    features, model = find_features(corpus, [])[0], frozen(layer, 9)

    bags = np.array([bag(model, document) for document in documents])
    trials, successes = turns(layer, N_WORDS)
    paths = (successes - trials * expit(layer.offsets)) @ model.vectors[:-SPARE_ROWS]
    pooled, lengths = normalize(bags @ paths), np.array([*map(len, documents)])
    pooled -= lengths @ pooled / (lengths.sum() + lengths.mean())
    held = (bags > 0).T
    leaves = held @ pooled / (held.sum(axis=1, keepdims=True) + 3) ** 0.75
    pooled = normalize(bags @ leaves)
    moments = 9 * pooled.T @ pooled / 200 + (1e-3 + 9 / 200) * np.eye(9)
    expected = leaves @ fractional_matrix_power(moments, -0.4)

    found = fit_leaf_vectors(model, features, corpus, n_jobs=2, verbose=0)
    assert_allclose(found[:N_WORDS], expected, atol=1e-4)

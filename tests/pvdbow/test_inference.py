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
from skprior._corpus.access import tokens_of
from skprior._pvdbow import pooling
from skprior._pvdbow._kernels import Solver
from skprior._pvdbow.features import index_words
from skprior._pvdbow.fit import fit_topic_vectors
from skprior._pvdbow.inference import freeze
from skprior._pvdbow.training import (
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
    words, offsets = index_words(N_WORDS).distinct(encode(documents), slice(None))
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
def test_the_gradient_at_zero_is_a_weighted_sum_over_distinct_words(simd, n_components):
    layer = hierarchical_layer(COUNTS)
    trials, successes = turns(layer, N_WORDS)
    for model, mixing in [
        (frozen(layer, n_components), successes - trials * expit(layer.offsets)),
        (frozen(negative_layer(COUNTS, N_NEGATIVE), n_components), np.eye(N_WORDS)),
    ]:
        bags = np.array([bag(model, document) for document in DOCUMENTS])
        expected = bags @ mixing @ model.vectors[:-SPARE_ROWS]
        assert_allclose(solve(model, DOCUMENTS, 0), expected, atol=1e-4)


def encode(documents):
    tokens = tokens_of(Corpus.from_texts([list(map(str, each)) for each in documents]))
    return EncodedCorpus(tokens, {str(word): word for word in range(N_WORDS)})


@pytest.mark.parametrize("n_components", [1, 27, 100])
def test_pooling_sums_the_distinct_words_that_the_table_has(simd, n_components):
    table = np.random.default_rng(0).normal(size=(50, n_components)).astype(np.float32)
    held = np.array([np.isin(np.arange(50), document) for document in DOCUMENTS])
    found = pooling.pool_documents(table, encode(DOCUMENTS))
    assert_allclose(found, normalize(held @ table), atol=1e-5)


def test_feature_vectors_are_whitened_sums_of_their_documents(simd, monkeypatch):
    monkeypatch.setattr(pooling, "_TASK_WORK", 2000)  # for many batches and tasks
    rng = np.random.default_rng(2)
    documents = [rng.integers(N_WORDS, size=rng.integers(20)) for _ in range(200)]
    vectors = rng.normal(1, 1, (200, 9)).astype(np.float32)
    weights = rng.uniform(0.2, 1, N_WORDS).astype(np.float32)

    held = np.array([np.isin(np.arange(N_WORDS), document) for document in documents])
    centred = vectors - 200 / 201 * np.average(vectors, 0, held.sum(axis=1))
    table = held.T @ centred / held.sum(axis=0)[:, np.newaxis] ** 0.75
    pooled = normalize(held * weights @ table)
    moments = 9 * pooled.T @ pooled / (pooled**2).sum() + 9 / 200 * np.eye(9)
    expected = table @ fractional_matrix_power(moments, -0.4)

    found = pooling.fit_feature_vectors(
        vectors, index_words(N_WORDS), weights, encode(documents), n_jobs=2
    )
    assert_allclose(found, expected, atol=1e-4)


def test_topic_vectors_tell_planted_topics_apart():
    rng, topics = np.random.default_rng(3), np.arange(300) % 3
    corpus = encode([20 * topic + rng.integers(20, size=8) for topic in topics])
    table = fit_topic_vectors(corpus, corpus.count_words(), 0, None, n_components=6)
    vectors = pooling.pool_documents(table, corpus)
    assert ((vectors[3:] @ vectors[:3].T).argmax(axis=1) == topics[3:]).all()

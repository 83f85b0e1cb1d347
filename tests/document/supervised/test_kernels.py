"""The kernels of the class columns, against sets, SciPy and scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from skprior._document.supervised._kernels import Descent, add_scores, find_scales
from skprior._pvdbow._kernels import list_terms

N_DOCUMENTS, N_TERMS = 60, 40


def random_documents(generator):
    offsets = np.cumsum([0, *generator.integers(9, size=N_DOCUMENTS)], dtype=np.int64)
    ngrams = generator.integers(-1, N_TERMS, (2, offsets[-1]), dtype=np.int32)
    return ngrams, offsets


def random_problem(generator):
    ngrams, offsets = random_documents(generator)
    terms, offsets = list_terms(ngrams, offsets, ngrams[0, :0], offsets * 0, N_TERMS)
    squares = generator.random(N_TERMS, np.float32)
    scales = find_scales(terms, offsets, squares)
    values = np.repeat(scales, np.diff(offsets))
    matrix = sparse.csr_matrix((values, terms, offsets), (N_DOCUMENTS, N_TERMS))
    return (terms, offsets, scales), squares, matrix.toarray()


@pytest.mark.parametrize("seed", range(3))
def test_terms_are_listed_once(seed):
    ngrams, offsets = random_documents(np.random.default_rng(seed))
    patterns = np.arange(N_DOCUMENTS, dtype=np.int32)
    each = np.arange(N_DOCUMENTS + 1, dtype=np.int64)
    terms, bounds = list_terms(ngrams, offsets, patterns, each, N_TERMS)
    for i, (start, stop) in enumerate(pairwise(offsets)):
        expected = {*ngrams[:, start:stop].ravel(), N_TERMS + i} - {-1}
        assert sorted(terms[bounds[i] : bounds[i + 1]]) == sorted(expected)


def test_scales_and_scores():
    generator = np.random.default_rng(0)
    held, squares, matrix = random_problem(generator)
    assert_allclose(matrix**2 @ squares, matrix.any(axis=1), rtol=1e-5)
    weights = sparse.random(N_TERMS, 5, 0.4, "csr", np.float32, generator)
    out = np.ones((N_DOCUMENTS, 5), dtype=np.float32)
    add_scores(
        out, *held, weights.indptr.astype(np.int64), weights.indices, weights.data
    )
    assert_allclose(out, 1 + matrix @ weights, rtol=1e-5)


@pytest.mark.parametrize("hinge", [False, True])
@pytest.mark.parametrize("width", [1, 19])
def test_descent_finds_the_optimum(width, hinge):
    generator = np.random.default_rng(width)
    held, _, matrix = random_problem(generator)
    vectors = generator.standard_normal((N_DOCUMENTS, width), np.float32)
    targets = generator.choice([-1, 1], N_DOCUMENTS).astype(np.float32)
    table = generator.random((N_TERMS, 2), np.float32)
    table[:, 0] *= not hinge  # LinearSVC has no way to take a prior mean.
    means, spreads = table[:, 0].copy(), np.sqrt(table[:, 1])
    descent = Descent(held, vectors, targets, table, 0.25, 0.5, hinge)
    for _ in range(1000):
        largest = descent.sweep(generator.permutation(N_DOCUMENTS).astype(np.int64))
    assert largest < 1e-4

    scaled = np.c_[matrix * spreads, vectors * 0.5, np.ones(N_DOCUMENTS)]
    if hinge:
        oracle = LinearSVC(C=1, fit_intercept=False, tol=1e-10, dual=False)
    else:
        oracle = Ridge(0.5, fit_intercept=False)
    expected = oracle.fit(scaled, targets - matrix @ means).coef_.ravel()
    assert_allclose(table[:, 0], means + spreads * expected[:N_TERMS], atol=1e-3)
    assert_allclose(descent.dense_weights, 0.5 * expected[N_TERMS:-1], atol=1e-3)
    assert descent.intercept == pytest.approx(expected[-1], abs=1e-3)

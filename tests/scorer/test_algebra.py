"""The factored features and the Gaussian process, beside plain dense twins."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel

from skprior import Corpus
from skprior._corpus.access import tokens_of
from skprior._scorer import regression, terms
from skprior._scorer.blocks import Block
from skprior._scorer.regression import Design, Regression, Uncertainty
from tests.scorer.planted import rated


def random_block(rng, n_rows, basis):
    """Give a centred block with an empty first row, and its rows multiplied out."""
    items = rng.random((n_rows, 30)) * (
        rng.random((n_rows, 30)) < np.linspace(0, 0.6, 30)
    )
    items[0] = 0
    rows = items if basis is None else items @ sparse.csr_array(basis).toarray()
    block = Block.of(sparse.csr_array(items, dtype=np.float32), basis)
    rows[1:] /= np.linalg.norm(rows[1:], axis=1, keepdims=True)
    rows[1:] -= rows[1:].mean(axis=0)
    return replace(block, centre=block.mean_row(), scale=0.7), rows / 0.7


@pytest.mark.parametrize("form", [None, np.asarray, sparse.csr_array])
def test_a_block_acts_as_its_centred_rows(form):
    rng = np.random.default_rng(0)
    basis = form and form(rng.normal(size=(30, 12)).astype(np.float32))
    block, rows = random_block(rng, 60, basis)
    weights, amounts = rng.normal(size=rows.shape[1]), rng.normal(size=60)
    assert_allclose(block.dot(weights.astype(np.float32)), rows @ weights, atol=1e-5)
    assert_allclose(block.combine(amounts), amounts @ rows, atol=1e-5)
    assert_allclose(
        block.select(slice(9)).products(block), rows[:9] @ rows.T, atol=1e-5
    )
    assert_allclose(block.squares(), [1, *np.sum(rows[1:] ** 2, axis=1)], atol=1e-5)


def test_terms_and_fragments_are_scikit_learns():
    texts = [*rated(40)[0], "", "naïve हिन्दी words", "naïve हिन्दी words"]
    spelled = terms.Spelled.of(
        tokens_of(Corpus.from_texts(texts)), terms.hash_words([])
    )
    pairs, fragments = terms.choose_lexicons(spelled)
    expected = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True, norm=None
    ).fit_transform(texts)
    found = terms.weigh_terms(spelled, pairs)
    assert_allclose(
        (found @ found.T).toarray(), (expected @ expected.T).toarray(), 1e-5
    )

    def cut(word):
        padded = f" {word} "
        return [
            padded[i : i + n] for n in (3, 4, 5) for i in range(len(padded) - n + 1)
        ]

    expected = CountVectorizer(analyzer=cut).fit_transform(spelled.words)
    found = fragments.count(*spelled.list_fragments(), len(spelled.words))
    assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray())


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    (words, a), (topics, b) = (random_block(rng, 120, None) for _ in range(2))
    z = rng.normal(size=120)
    y = 0.5 * z + b @ rng.normal(size=30) + 0.5 * rng.normal(size=120)
    anchors = Block.of(z[:, None].astype(np.float32), lengths=np.ones(120))
    blocks = {"scores": anchors, "terms": words, "topics": topics}
    weights = {"scores": np.ones(1, dtype=np.float32)}

    def twin(variances, is_used):
        """Give scikit-learn's process, the rows that it reads, and its mean."""
        v = np.sqrt(variances)
        rows = np.column_stack([0.25 * z, v[0] * a, v[1] * b])
        kernel = DotProduct(1.0) + WhiteKernel(variances[2])
        mean = y[is_used].mean() + y[is_used].std() * 0.4 * z
        targets = ((y - mean) / y[is_used].std())[is_used]
        process = GaussianProcessRegressor(kernel, optimizer=None)
        return process.fit(rows[is_used], targets), rows, mean

    def make():
        return Regression.of(Design.of(blocks, z), weights, y, np.arange(120), False)

    return make, blocks, twin, y


@pytest.mark.parametrize("most_exact", [1000, 50], ids=["exact", "iterative"])
def test_the_posterior_is_scikit_learns(problem, monkeypatch, most_exact):
    make, blocks, twin, y = problem
    monkeypatch.setattr(regression, "MOST_EXACT", most_exact)
    is_used = np.arange(120) < 90
    found = make().fit(is_used)
    process, rows, mean = twin(found.variances, is_used)
    expected = mean + y[:90].std() * process.predict(rows)
    assert_allclose(found.rule.apply(blocks), expected, atol=0.01)


def test_the_variance_is_scikit_learns(problem):
    make, _, twin, _ = problem
    variances, design = np.array([0.05, 0.6, 0.3]), make().design
    basis = design.select(slice(90))
    found = Uncertainty.of(basis, variances, basis.kernels(basis))
    process, rows, _ = twin(variances, np.arange(120) < 90)
    expected = process.predict(rows[90:], return_std=True)[1] ** 2
    assert_allclose(found.at(design.select(slice(90, None))), expected, rtol=1e-4)


def test_the_variances_are_the_most_probable(problem):
    make, _, twin, _ = problem
    everything = np.ones(120, dtype=bool)

    def cost(logs):
        prior = np.sum((logs - np.log([0.1, 0.1, 0.4])) ** 2) / 2
        return prior - twin(np.exp(logs), everything)[0].log_marginal_likelihood_value_

    best = optimize.minimize(cost, np.log([0.1, 0.1, 0.4]), tol=1e-2)
    found = cost(np.log(make().fit(everything).variances))
    assert found < best.fun + 0.3 < cost(np.log([0.1, 0.1, 0.4])) - 3

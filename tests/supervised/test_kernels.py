"""Each kernel and solver beside a plain twin."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from skprior import Corpus
from skprior._corpus.access import tokens_of
from skprior._supervised import _kernels
from skprior._supervised.design import Design, Split, fit_anchor_prior
from skprior._supervised.exact import solve_exactly
from skprior._supervised.folds import number_copies
from skprior._supervised.sparse import SparseRows
from skprior._supervised.terms import Terms
from skprior._text.rules import TextRules
from skprior._text.stop_words import find_stop_words

LANES = _kernels.LANES


def key_of(run):
    key = 0
    for part in run:
        key = (key * _kernels.MULTIPLIER + int(part)) % 2**64
    return key


def random_rows(rng, n_rows, low, high, longest=12):
    rows = [rng.integers(low, high, rng.integers(longest)) for _ in range(n_rows)]
    return rows, np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=np.int64)


def ngrams(words, order, start, end):
    padded = [start, *words, end] if len(words) else []
    runs = [(word,) for word in words]
    for n in range(2, order + 1):
        runs += [tuple(padded[i : i + n]) for i in range(len(padded) - n + 1)]
    return runs


def letter_runs(word):
    return [word[i : i + n] for n in (3, 4, 5) for i in range(len(word) - n + 1)]


@pytest.mark.parametrize("order", [1, 2, 4])
def test_ngrams(order):
    rows, words, bounds = random_rows(np.random.default_rng(order), 200, -1, 5)
    word_keys = np.array([2, 3, 0, 2**63 + 5, 9], dtype=np.uint64)
    keys, counts, offsets = _kernels.list_ngrams(
        words.astype(np.int32), bounds, word_keys, order
    )
    for row, start, stop in zip(rows, offsets[:-1], offsets[1:], strict=True):
        known = [int(word_keys[word]) if word >= 0 else 0 for word in row]
        runs = ngrams(known, order, _kernels.EDGE, _kernels.EDGE)
        expected = Counter(key_of(run) for run in runs if all(run))
        found = zip(keys[start:stop].tolist(), counts[start:stop], strict=True)
        assert sorted(found) == sorted(expected.items())


def test_character_ngrams():
    rows, letters, bounds = random_rows(np.random.default_rng(0), 200, 0, 0x10FFFF)
    keys, offsets = _kernels.list_runs(letters.astype(np.uint32), bounds)
    for row, found in zip(rows, np.split(keys, offsets[1:-1]), strict=True):
        assert sorted(found.tolist()) == sorted(map(key_of, letter_runs(row + 1)))


@pytest.mark.parametrize("n_keys", [0, 1, 500])
@pytest.mark.parametrize("is_counted", [False, True])
def test_the_hash_table(n_keys, is_counted):
    rng = np.random.default_rng(0)
    keys = rng.permutation(1000)[:n_keys].astype(np.uint64) << np.uint64(50)
    _, wanted, bounds = random_rows(rng, 100, 0, 1000)
    wanted = wanted.astype(np.uint64) << np.uint64(50)
    idf = rng.random(n_keys, dtype=np.float32)
    counts = rng.integers(1, 9 if is_counted else 2, len(wanted)).astype(np.float32)
    places, values, offsets = _kernels.KeyIndex(keys, idf).find(
        wanted, bounds, counts if is_counted else None
    )
    is_known = np.isin(wanted, keys)
    assert_array_equal(keys[places], wanted[is_known])
    assert_allclose(values, idf[places] * (1 + np.log(counts[is_known])), rtol=1e-6)
    assert_array_equal(offsets, np.append(0, np.cumsum(is_known))[bounds])


def random_sparse(rng, n_rows, n_columns):
    """Give rows in which columns repeat, and of which some are empty."""
    _, columns, offsets = random_rows(rng, n_rows, 0, n_columns, longest=6)
    values = 0.1 + rng.random(len(columns), dtype=np.float32)
    return SparseRows(columns.astype(np.int32), values, offsets, n_columns)


def test_the_norm_of_a_product():
    rng = np.random.default_rng(0)
    left, right = random_sparse(rng, 200, 12), random_sparse(rng, 12, 9)
    product = (left.to_scipy() @ right.to_scipy()).toarray()
    assert_array_equal(_kernels.normalise_product(left, right), product.any(axis=1))
    found = (left.to_scipy() @ right.to_scipy()).toarray()
    assert_allclose(found, normalize(product), atol=1e-6)


def test_copies_are_numbered_in_order_of_appearance():
    rows = random_rows(np.random.default_rng(0), 500, 0, 3, longest=5)[0]
    texts, numbers = [" ".join(f"w{i}" for i in row) for row in rows], {}
    expected = [numbers.setdefault(text, len(numbers)) for text in texts]
    assert number_copies(tokens_of(Corpus.from_texts(texts))).tolist() == expected


@pytest.mark.parametrize("order", [2, 3])
def test_terms_are_those_of_scikit_learn(order):
    rng = np.random.default_rng(0)
    texts = [[f"w{i}" for i in rng.zipf(1.5, rng.integers(9))] for _ in range(300)]
    tokens = tokens_of(Corpus.from_texts(texts))
    no_stop_words = find_stop_words(None, TextRules(True, None, None), tokens.types)
    terms = Terms.fit(tokens.select(slice(200)), no_stop_words, order=order)
    twin = TfidfVectorizer(
        analyzer=lambda words: map(" ".join, ngrams(words, order, "<start>", "<end>")),
        binary=True,
        min_df=2,
    ).fit(texts[:200])
    names = [name for name, _ in terms.name(np.arange(len(terms.keys)))]
    assert sorted(names) == sorted(twin.vocabulary_)
    expected = twin.transform(texts)[:, [twin.vocabulary_[name] for name in names]]
    found = terms.transform(tokens)
    assert_allclose(found.terms.to_scipy().toarray(), expected.toarray(), atol=1e-6)

    places = {key: place for place, key in enumerate(terms.character_keys.tolist())}
    expected = np.zeros((len(texts), len(places)))
    for row, words in zip(expected, texts, strict=True):
        for run in (run for word in set(words) for run in letter_runs(f" {word} ")):
            if (place := places.get(key_of(ord(c) + 1 for c in run))) is not None:
                row[place] += terms.character_idf[place]
    runs = found.words.to_scipy() @ found.spellings.to_scipy()
    assert_allclose(runs.toarray(), normalize(expected), atol=1e-6)


def random_design(n_rows=40, n_targets=1):
    rng = np.random.default_rng(0)
    values = rng.random((n_rows, 25), dtype=np.float32)
    terms = sparse.csr_array(values * (rng.random(values.shape) < 0.2))
    words, spellings = random_sparse(rng, n_rows, 12), random_sparse(rng, 12, 9)
    _kernels.normalise_product(words, spellings)
    return Design(
        SparseRows(terms.indices, terms.data, terms.indptr.astype(np.int64), 25),
        words,
        spellings,
        0.4 * rng.standard_normal((n_rows, 5), dtype=np.float32),
        rng.standard_normal((5, n_targets), dtype=np.float32),
        rng.uniform(0.3, 3, n_rows) * (np.arange(n_rows) % 9 > 0),
    )


def as_matrix(design):
    runs = design.words.to_scipy() @ design.spellings.to_scipy()
    blocks = design.terms.to_scipy().toarray(), runs.toarray(), design.dense
    return np.hstack(blocks, dtype=np.float64)


def ridge(X, y, noises, means, variances):
    precision = X.T / noises @ X + np.diag(1 / variances)
    return means + np.linalg.solve(precision, X.T / noises @ (y - X @ means))


@pytest.mark.parametrize("hinge", [False, True], ids=["squared error", "squared hinge"])
def test_descent_reaches_each_lanes_optimum(hinge):
    design, rng = random_design(), np.random.default_rng(1)
    X, y = as_matrix(design), rng.choice(np.float32([-1, 1]), 40)
    is_member = (rng.random((40, LANES)) < 0.8) & (design.weights > 0)[:, np.newaxis]
    means = 0.5 * rng.standard_normal((X.shape[1], LANES), dtype=np.float32)
    variances = np.ones_like(means)
    variances[:25] = rng.uniform(0.1, 2, (25, LANES))
    variances[25:34] = design.character_variance
    intercepts = 0.3 * rng.standard_normal(LANES, dtype=np.float32)
    table = np.hstack([means[:25], variances[:25]])
    rest = means[25:34].copy(), means[34:].copy()
    members = np.packbits(is_member, axis=1, bitorder="little").ravel()
    descent = _kernels.Descent(
        design, y, members, table, *rest, intercepts, design.character_variance, hinge
    )
    for _ in range(300):
        descent.sweep(rng.permutation(40))
    found = np.vstack([table[:, :LANES], *rest])

    def loss(coef, rows, lane):
        margins = y[rows] * (X[rows] @ coef + intercepts[lane])
        prior = (coef - means[:, lane]) ** 2 / variances[:, lane]
        return (
            np.maximum(1 - margins, 0) ** 2 / design.noises[rows]
        ).sum() + prior.sum()

    for lane, rows in enumerate(is_member.T):
        prior = means[:, lane], variances[:, lane]
        expected = ridge(
            X[rows], y[rows] - intercepts[lane], design.noises[rows], *prior
        )
        if hinge:
            expected = optimize.minimize(loss, expected, (rows, lane)).x
        assert_allclose(found[:, lane], expected, atol=2e-4)


@pytest.mark.parametrize("scores_unlabelled", [False, True])
def test_the_folds_of_the_closed_form_are_refits(scores_unlabelled):
    design = random_design(n_targets=3)
    X, y = as_matrix(design), np.random.default_rng(1).standard_normal((40, 3))
    is_labelled, folds = design.weights > 0, np.arange(40) % 4
    is_scored = is_labelled | scores_unlabelled
    splits = [
        Split(is_labelled & (folds != k), np.flatnonzero(is_scored & (folds == k)))
        for k in range(-1, 4)
    ]
    whole, scores = solve_exactly(design, y, splits)
    variances = np.repeat(
        [design.term_variance, design.character_variance, 1], [25, 9, 5]
    )
    for (rows, scored), found in zip(splits, scores, strict=True):
        weights = (rows * design.weights)[np.newaxis]
        [levels], [slopes] = fit_anchor_prior(y, design.dense @ design.speaks, weights)
        means = np.vstack([np.zeros((34, 3)), design.speaks * slopes])
        coef = ridge(X[rows], y[rows] - levels, design.noises[rows], means, variances)
        assert_allclose(found, X[scored] @ coef + levels, atol=1e-4)
        if not len(scored):
            assert_allclose(design.apply(whole), X @ coef + levels, atol=1e-4)

"""What is mined, against brute force and outside oracles."""

import itertools

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori
from scipy import sparse

from skprior import TPDMiner


def assert_same(miner, other):
    assert miner.patterns_ == other.patterns_
    for name in ("theta_", "statistic_", "pvalues_", "support_"):
        np.testing.assert_array_equal(getattr(miner, name), getattr(other, name))


@pytest.mark.parametrize("method", ["tpd", "pairwise", "apriori"])
@pytest.mark.parametrize("correction", [None, "fdr"])
def test_equals_brute_force(tables, tiny_tasks, method, correction):
    orders = set()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        table = tables.draw(seed, n_documents=rng.choice([3, 64, 65, 300, 700]))
        settings = {
            "order_range": (rng.choice([1, 2, 3]), rng.choice([3, 5, 6])),
            "method": method,
            "theta0": rng.choice([0, 0, 0.5]),
            "alpha": rng.choice([0.05, 0.6, 0.9]),
            "min_support": rng.choice([1, 3, 20]),
            "pair_sign": str(rng.choice(["positive", "both"])),
            "correction": correction,
        }
        miner, expected = table.mine(**settings), table.brute_force(**settings)
        assert sorted(miner.patterns_) == sorted(expected)
        values = [miner.theta_, miner.statistic_, miner.pvalues_, miner.support_]
        np.testing.assert_allclose(
            np.column_stack(values),
            np.reshape([expected[pattern] for pattern in miner.patterns_], (-1, 4)),
            atol=1e-9,
        )
        strength = miner.support_ if method == "apriori" else miner.statistic_
        assert (np.diff(strength) <= 0).all()
        marks = [table.holds(pattern).all(axis=1) for pattern in miner.patterns_]
        np.testing.assert_array_equal(
            miner.transform(table.documents).toarray().T,
            np.reshape(marks, (-1, len(table.presence))),
        )
        orders.update(map(len, expected))
    assert orders >= {1, 2, 3, 4}


def test_highest_order(tables):
    table = tables(np.random.default_rng(0).random((3000, 11)) < 0.8)
    miner = table.mine(order_range=(10, 10), method="apriori")
    assert len(miner.patterns_) == 11
    expected = [table.test(pattern, 1)[0] for pattern in miner.patterns_]
    np.testing.assert_allclose(miner.theta_, expected, atol=1e-9)


def test_apriori_equals_mlxtend(tables, simd):
    table = tables.draw(3, n_documents=1500, n_words=16)
    frame = pd.DataFrame(table.presence, columns=table.words)
    expected = apriori(frame, min_support=0.05, max_len=5, use_colnames=True)
    miner = table.mine(order_range=(2, 5), method="apriori", min_support=0.05)
    assert len(miner.patterns_) > 500
    assert dict(zip(miner.patterns_, miner.support_, strict=True)) == {
        tuple(sorted(words)): round(share * 1500)
        for share, words in zip(expected.support, expected.itemsets, strict=True)
        if len(words) > 1
    }


def test_pairs_of_a_large_sparse_vocabulary():
    rng = np.random.default_rng(0)
    n_words = 100_000
    columns = np.append(np.arange(n_words), rng.integers(n_words, size=n_words))
    rows = rng.integers(25_000, size=len(columns))
    X = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)))
    X = sparse.vstack([X, X[:500], X[:100]]).sign()
    miner = TPDMiner(
        (2, 2), method="apriori", min_support=2, min_count=1, max_patterns=None
    ).fit(X)
    assert len(miner.vocabulary_) == n_words
    together = sparse.triu(X.T @ X, 1).tocoo()
    assert dict(zip(miner.patterns_, miner.support_, strict=True)) == {
        tuple(sorted([f"x{a}", f"x{b}"])): count
        for a, b, count in zip(together.row, together.col, together.data, strict=True)
        if count >= 2
    }


@pytest.mark.parametrize("method", ["tpd", "apriori"])
@pytest.mark.parametrize("limits", [{}, {"max_patterns": 20, "max_pairs": 9}])
def test_threads_and_document_order_change_nothing(tables, tiny_tasks, method, limits):
    # Repeated columns tie in every count.
    presence = np.tile(tables.draw(1, n_words=7).presence, 2)
    settings = {"order_range": (2, 4), "method": method, "theta0": 0, **limits}
    miner = tables(presence).mine(**settings)
    shuffled = tables(np.random.default_rng(0).permutation(presence))
    other = TPDMiner(**{**miner.get_params(), "n_jobs": 3})
    other.fit(document[::-1] for document in shuffled.documents)
    assert len(miner.patterns_) >= 9
    assert_same(miner, other)
    documents = shuffled.documents
    assert (miner.transform(documents) != other.transform(documents)).nnz == 0


@pytest.mark.parametrize("method", ["tpd", "pairwise", "apriori"])
@pytest.mark.parametrize("order_range", [(2, 4), (3, 4)])
def test_max_patterns_keeps_the_strongest(table, method, order_range):
    settings = {"order_range": order_range, "method": method, "theta0": 0, "alpha": 0.5}
    every, best = table.mine(**settings), table.mine(max_patterns=7, **settings)
    assert best.patterns_ == every.patterns_[:7]
    np.testing.assert_array_equal(best.theta_, every.theta_[:7])
    marks = every.transform(table.documents)[:, :7]
    assert (best.transform(table.documents) != marks).nnz == 0


def test_apriori_stays_exact_when_max_patterns_raises_its_support(tables, tiny_tasks):
    table = tables.draw(4, n_documents=25, n_words=12)  # Many supports tie.
    settings = {"order_range": (2, 4), "method": "apriori", "min_support": 1}
    every = table.mine(**settings)
    for n in range(1, 70, 4):
        best = table.mine(max_patterns=n, **settings)
        assert best.patterns_ == every.patterns_[:n]
        np.testing.assert_array_equal(best.theta_, every.theta_[:n])
    assert max(map(len, best.patterns_)) > 2


def test_max_pairs_builds_on_the_strongest_pairs(tables, tiny_tasks):
    table = tables.draw(2, n_words=30)
    pairs = table.mine(order_range=(2, 2), theta0=0).patterns_
    assert len(pairs) > 100
    strongest = set(pairs[:30])
    triples = {
        triple
        for triple in itertools.combinations(table.words, 3)
        if strongest.issuperset(itertools.combinations(triple, 2))
    }
    miner = table.mine(method="pairwise", theta0=0, max_pairs=30, min_support=5)
    assert triples
    assert set(miner.patterns_) == {*pairs[:30], *triples}


def test_auto_cuts_no_pair_unless_pairs_fill_max_patterns(tables, monkeypatch):
    monkeypatch.setattr("skprior._patterns.parameters._AUTO_MAX_PAIRS", 1)
    table = tables.draw(2, n_words=30)
    settings = {"order_range": (3, 3), "method": "pairwise", "theta0": 0}
    every = table.mine(**settings).patterns_
    assert len(every) > 10
    assert table.mine(max_patterns=10, **settings).patterns_ == every[:10]


@pytest.mark.parametrize("share", [0.28, np.float32(0.28), 7])
def test_a_pattern_exactly_at_min_support_is_kept(share):
    documents = 7 * ["a b"] + 6 * ["c d"] + 12 * ["e"]
    miner = TPDMiner(method="apriori", min_support=share).fit(documents)
    assert miner.patterns_ == [("a", "b")]


def test_every_share_means_its_own_count():
    for count in range(1, 38):
        documents = count * ["a b"] + (count - 1) * ["c d"]
        documents += (77 - len(documents)) * [""]
        share = count / 77
        miner = TPDMiner(method="apriori", min_support=share, max_df=share, min_count=1)
        assert miner.fit(documents).patterns_ == [("a", "b")]

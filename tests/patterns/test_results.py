"""The sequence of patterns, and the stored state."""

import copy
import pickle
import sys
from collections.abc import Sequence

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from skprior import TPDMiner


@pytest.fixture
def miner(table):
    return table.mine(order_range=(2, 4), method="apriori", max_patterns=150)


def test_patterns_read_like_a_list(miner, tiny_tasks):
    patterns, plain = miner.patterns_, list(miner.patterns_)
    assert isinstance(patterns, Sequence)
    assert len(patterns) == len(set(plain)) == 150
    assert {type(word) for pattern in plain for word in pattern} == {str}
    assert patterns == plain == miner.patterns_
    assert patterns != plain[:-1]
    assert patterns != plain[::-1] == list(reversed(patterns))
    for key in (0, -1, np.int64(7), slice(3, 40, 4), slice(None, None, -1), slice(0)):
        assert patterns[key] == plain[key]
    assert patterns[np.array([5, 2])] == [plain[5], plain[2]]
    assert [patterns.index(pattern) for pattern in plain] == list(range(150))
    assert patterns.count(plain[9]) == 1
    assert repr(patterns).endswith(f"{plain[9]}, ... 140 more]")
    for absent in (plain[0][:1], plain[0][::-1], plain[0] * 2, (), ("x", "y"), [[]], 3):
        assert absent not in patterns
    with pytest.raises(ValueError, match="not among"):
        patterns.index(plain[0], 1)
    with pytest.raises(IndexError):
        patterns[150]
    with pytest.raises(TypeError):
        patterns["w000"]


def test_patterns_make_a_column_and_pickle_as_a_list(miner):
    frame = pd.DataFrame({"pattern": miner.patterns_, "theta": miner.theta_})
    assert frame.pattern.tolist() == miner.patterns_
    assert type(pickle.loads(pickle.dumps(miner.patterns_))) is list


def test_lazy_scores_keep_the_settings_of_the_fit(miner, tmp_path, table):
    joblib.dump(miner, tmp_path / "miner")
    loaded = joblib.load(tmp_path / "miner", mmap_mode="r")
    loaded._check_state()
    loaded.set_params(theta0=0, test="likelihood_ratio")
    expected = [table.test(pattern, 1)[1] for pattern in miner.patterns_]
    np.testing.assert_allclose(loaded.statistic_, expected, atol=1e-9)
    assert (
        loaded.transform(table.documents) != miner.transform(table.documents)
    ).nnz == 0
    assert b"skprior._" not in pickle.dumps(loaded)


@pytest.mark.parametrize("method", ["tpd", "apriori"])
def test_reading_results_changes_nothing_that_is_stored(table, method):
    miner = table.mine(method=method, theta0=0)
    before = joblib.hash(miner)
    loaded = pickle.loads(pickle.dumps(miner))
    for name in ("theta_", "statistic_", "pvalues_", "support_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(miner, name))
    assert loaded.patterns_.index(miner.patterns_[-1]) == len(miner.patterns_) - 1
    assert joblib.hash(miner) == before


@pytest.mark.parametrize("as_matrix", [False, True])
def test_one_document_costs_the_same_in_any_vocabulary(as_matrix):
    def count_steps(n_words):
        documents = 5 * [[f"a{i}", f"b{i}"] for i in range(n_words // 2)]
        counter = CountVectorizer(analyzer=list).fit(documents)
        X = counter.transform(documents) if as_matrix else documents
        miner = TPDMiner(vocabulary=counter.vocabulary_).fit(X)
        first, steps = X[:1], []

        def trace(frame, event, argument):
            steps.append(event)
            return trace

        miner.transform(first)
        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            marks, position = (
                miner.transform(first),
                miner.patterns_.index(("a0", "b0")),
            )
        finally:
            sys.settrace(previous)
        assert marks.indices.tolist() == [position]
        return len(steps)

    assert count_steps(4000) < count_steps(40) + 1000


@pytest.mark.parametrize("name", ["_trie_words", "_trie_first_child", "_nodes"])
def test_altered_state_is_refused_or_harmless(miner, table, name):
    rng, documents, n_refused = np.random.default_rng(0), table.documents[:30], 0
    for _ in range(150):
        damaged = copy.deepcopy(miner)
        array = getattr(damaged, name)
        i = rng.integers(len(array))
        array[i] = rng.choice([-1, -(2**31), 2**31 - 1, array[i] + 1, array[i] - 1, 0])
        try:
            damaged._check_state()
        except ValueError:
            n_refused += 1
        else:
            damaged._rebuild()
            damaged.transform(documents).check_format()
            assert len(damaged.theta_) == len(list(damaged.patterns_)) == 150
    assert n_refused >= 50


@pytest.mark.parametrize(
    "name", ["_trie_words", "_trie_supports", "_trie_first_child", "_words"]
)
def test_state_cut_short_is_refused(miner, name):
    setattr(miner, name, getattr(miner, name)[:-1])
    with pytest.raises(ValueError, match="damaged"):
        miner._check_state()


@pytest.mark.skipif(
    "sparse_interface" not in sklearn.get_config(), reason="older scikit-learn"
)
@pytest.mark.parametrize(
    ("interface", "kind"),
    [("sparray", sparse.csr_array), ("spmatrix", sparse.csr_matrix)],
)
def test_the_sparse_interface_is_scikit_learns(interface, kind):
    texts = ["a b", "a b", "c"]
    miner = TPDMiner(method="apriori", min_support=2, min_count=1)
    with sklearn.config_context(sparse_interface=interface):
        results = miner.fit_transform(texts), miner.transform(texts)
    for found in results:
        assert type(found) is kind
        assert found.toarray().tolist() == [[1], [1], [0]]

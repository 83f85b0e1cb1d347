"""``order_range`` from 1, which lets the miner stand alone before a classifier."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer

import skprior
from skprior import GlobalPVDBOW, TPDMiner

TEXTS = [*20 * ["red wine", "white wine", "the white house", "the red car"], "old car"]


def test_words_alone_are_a_binary_bag_of_words():
    miner, bag = TPDMiner((1, 1)).fit(TEXTS), CountVectorizer(binary=True).fit(TEXTS)
    columns = [bag.vocabulary_[word] for word in miner.get_feature_names_out()]
    assert sorted(columns) == list(range(7))
    new = ["car, old old car", "", "unseen wine"]
    assert_array_equal(
        miner.transform(new).toarray(), bag.transform(new).toarray()[:, columns]
    )


@pytest.mark.parametrize("method", ["tpd", "pairwise", "apriori"])
def test_words_are_added_to_the_same_sets_whatever_max_patterns(method, tmp_path):
    sets = TPDMiner(method=method, max_patterns=2).fit(TEXTS)
    skprior.save(
        TPDMiner((1, 3), method=method, max_patterns=2).fit(TEXTS), tmp_path / "m"
    )
    both = skprior.load(tmp_path / "m")
    is_set = np.array([len(pattern) > 1 for pattern in both.patterns_])
    assert both.patterns_[is_set] == sets.patterns_
    assert_array_equal(both.theta_[is_set], sets.theta_)
    assert sorted(both.patterns_[~is_set]) == sorted(zip(both.vocabulary_))
    assert_array_equal(both.transform(TEXTS).sum(axis=0).A1, both.support_)


@pytest.mark.parametrize("limit", ["min_count", "min_support"])
def test_a_given_threshold_holds_for_words(limit):
    assert ("old",) in TPDMiner((1, 2)).fit(TEXTS).patterns_
    assert ("old",) not in TPDMiner((1, 2), **{limit: 2}).fit(TEXTS).patterns_


def test_they_do_not_change_what_document_vectors_learn():
    model = GlobalPVDBOW(4, miner=TPDMiner((1, 1)), max_iter=3, random_state=0)
    rows = model.fit_transform(TEXTS)
    assert model.dependence_vectors_.shape == (6, 4)
    assert_array_equal(rows, model.set_params(pattern_weight=0).fit_transform(TEXTS))


def test_unlabeled_text_is_mined_but_not_transformed():
    whole, miner = TPDMiner((1, 3)).fit(TEXTS), TPDMiner((1, 3))
    rows = miner.fit_transform(TEXTS[:3], unlabeled=lambda: TEXTS[3:])
    assert miner.patterns_ == whole.patterns_
    assert_array_equal(rows.toarray(), whole.transform(TEXTS[:3]).toarray())
    with pytest.raises(ValueError, match="Stack matrices"):
        miner.fit(rows, unlabeled=rows)

"""The screen for words of headers, signatures and set phrases."""

from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from skprior import Corpus, GlobalPVDBOW, TPDMiner
from skprior._corpus.access import tokens_of
from skprior._patterns import _kernels
from skprior._patterns.boilerplate import expect_supports, measure_copied_share
from skprior._text.encoded import EncodedCorpus

pytestmark = pytest.mark.filterwarnings("error:Many passages recur")


@pytest.fixture(scope="module")
def posts():
    """Posts on 30 topics, with a header word and one of 30 signatures."""
    rng = np.random.default_rng(0)
    posts = []
    for topic, author in rng.integers(30, size=(2000, 2)):
        body = [f"topic{topic}n{i}" for i in rng.integers(5, size=8)]
        body += [f"filler{i}" for i in rng.integers(300, size=25)]
        body += ["writes"] + ["she", "1993", "qz"] * (topic % 2)
        posts.append([*rng.permutation(body), *(f"sig{author}n{i}" for i in range(9))])
    return posts


def kinds(miner):
    return {word[:3] for pattern in miner.patterns_[:200] for word in pattern}


def test_topics_remain(posts, tiny_tasks):
    with pytest.warns(UserWarning, match="left 274 of .*skip_boilerplate=False"):
        miner = TPDMiner().fit(posts[::-1])
    assert kinds(miner) == {"top"}
    signatures = {word for word in miner.vocabulary_ if word.startswith("sig")}
    assert set(miner.boilerplate_words_) == signatures | {"writes", "she", "1993", "qz"}
    assert miner.patterns_ == TPDMiner(skip_boilerplate=True).fit(posts).patterns_


def test_single_words_are_screened_only_on_request(posts):
    with pytest.warns(UserWarning, match="Many passages"):
        assert ("writes",) in TPDMiner((1, 2)).fit(posts).patterns_
    assert ("writes",) not in TPDMiner((1, 2), skip_boilerplate=True).fit(
        posts
    ).patterns_


def test_a_document_model_screens_without_a_warning(posts):
    assert "writes" in GlobalPVDBOW(2, max_iter=1).fit(posts).miner_.boilerplate_words_


def test_the_screen_changes_no_figure(posts):
    screened = TPDMiner(skip_boilerplate=True).fit(posts)
    plain = TPDMiner(max_patterns=None).fit(posts)
    skipped = set(screened.boilerplate_words_)
    assert dict(zip(screened.patterns_, screened.statistic_, strict=True)) == {
        pattern: statistic
        for pattern, statistic in zip(plain.patterns_, plain.statistic_, strict=True)
        if skipped.isdisjoint(pattern)
    }


@pytest.mark.parametrize(
    "parameters",
    [
        {"skip_boilerplate": False},
        {"max_patterns": None},
        {"method": "apriori"},
        {"vocabulary": ["sig0n0", "sig0n1"]},
    ],
)
def test_the_screen_can_be_off(posts, parameters):
    assert TPDMiner((2, 2), **parameters).fit(posts).boilerplate_words_ == []


def test_auto_leaves_lists_of_terms_and_small_examples_alone(posts):
    assert (
        TPDMiner().fit(list(dict.fromkeys(p)) for p in posts).boilerplate_words_ == []
    )
    texts = 20 * ["to be or not to be", "new york"]
    assert ("be", "not") in TPDMiner().fit(texts).patterns_
    assert TPDMiner(skip_boilerplate=True).fit(texts).patterns_ == []


def test_clean_text_keeps_its_phrases_and_agrees_with_its_matrix():
    rng = np.random.default_rng(0)
    units = [f"word{i}" for i in range(400)] + [f"new{i} york{i}" for i in range(150)]
    texts = [" ".join(rng.choice(units, 25)) for _ in range(600)]
    miner = TPDMiner().fit(texts)
    assert {(f"new{i}", f"york{i}") for i in range(150)} <= set(miner.patterns_)
    counter = CountVectorizer()
    counts = counter.fit_transform(texts)
    on_matrix = TPDMiner().fit(counts, vocabulary=counter.vocabulary_)
    assert on_matrix.patterns_ == miner.patterns_


@pytest.mark.parametrize("seed", range(3))
def test_the_copied_share_equals_its_twin(seed, tiny_tasks):
    rng = np.random.default_rng(seed)
    pieces = [rng.choice(list("abcdefgh"), n).tolist() for n in range(12)]
    draws = rng.integers(12, size=(200, 3))
    documents = [[word for i in draw for word in pieces[i]] for draw in draws]
    documents += [[], ["a"], list("ab") * 40]
    passages = Counter(
        passage
        for words in documents
        for passage in {tuple(words[i : i + 8]) for i in range(len(words) - 7)}
        if all(map(str.__ne__, passage, passage[1:]))
    )
    expected = sum(n for n in passages.values() if n >= 5) / passages.total()
    assert 0 < expected < 1
    rows = {word: row for row, word in enumerate("abcdefgh")}
    corpus = EncodedCorpus(tokens_of(Corpus.from_texts(documents)), rows)
    assert measure_copied_share(corpus) == pytest.approx(expected)


def test_a_matrix_cannot_be_screened():
    with pytest.raises(ValueError, match="skip_boilerplate"):
        TPDMiner(skip_boilerplate=True).fit(np.ones((9, 3)))


def test_neighbours_equal_their_twin():
    rng = np.random.default_rng(0)
    documents = [rng.integers(12, size=n) for n in rng.integers(15, size=80)]
    skipped = np.arange(12) < 2
    expected = np.zeros((12, 2, 32), dtype=np.int32)
    for document in documents:
        words = document[~skipped[document]].tolist()
        hashed = [word * 2654435761 % 2**32 >> 27 for word in words] + [0]
        for word, i in {word: i for i, word in enumerate(words)}.items():
            expected[word, 0, hashed[i - 1]] += i > 0
            expected[word, 1, hashed[i + 1]] += 1
    found = np.zeros_like(expected)
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    ids = np.concatenate(documents).astype(np.int32)
    _kernels.count_neighbors(ids, offsets, skipped.view(np.uint8), found)
    np.testing.assert_array_equal(found, expected)


def test_expected_supports_equal_their_twin():
    lengths = np.random.default_rng(0).integers(500, size=300)
    counts = np.array([1, 7, 150, 4000, 20_000])
    expected = (1 - np.exp(-np.outer(counts, lengths / lengths.sum()))).sum(axis=1)
    np.testing.assert_allclose(expect_supports(lengths, counts), expected, rtol=1e-3)

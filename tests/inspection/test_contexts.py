import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprior import Corpus, DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior.inspection import contexts
from tests.estimators import ANCHORS, two_topics

TEXTS, _ = two_topics()
SMALL = {"anchors": ANCHORS, "max_iter": 3, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return PriorBernoulliEmbedding(4, **SMALL).fit(TEXTS)


def test_words_wildcards_and_phrases(model):
    X = ["Sun, then rain; a well-known song.", "", "Rain of", "the sun of the sunny"]
    table = contexts(model, X, ["SUN*", "sun", "of the", "well-known"], window=1)
    assert list(table) == ["document", "word", "passage", "mood"]
    assert pd.DataFrame(table).iloc[:, :3].to_numpy().tolist() == [
        [0, "sun", "sun then"],
        [0, "well-known", "a well known song"],
        [3, "sun", "the sun of"],
        [3, "of the", "sun of the sunny"],
        [3, "sunny", "the sunny"],
    ]
    assert_allclose(table["mood"], model.transform(table["passage"])[:, -1])


@pytest.mark.parametrize("window", [0, 3, 10**20])
def test_agrees_with_a_plain_search_of_a_reordered_corpus(model, window):
    order = np.random.default_rng(0).integers(len(TEXTS), size=50)
    table = contexts(model, Corpus.from_texts(TEXTS)[order], "joy", window)
    expected = [
        (row, " ".join(words[max(at - window, 0) : at + window + 1]))
        for row, words in enumerate(TEXTS[i].split() for i in order)
        for at, word in enumerate(words)
        if word == "joy"
    ]
    assert list(zip(table["document"], table["passage"], strict=True)) == expected


def test_a_passage_is_scored_at_its_documents_time():
    X = [(text, row % 2) for row, text in enumerate(TEXTS)]
    model = DynamicPriorEmbedding(4, sigma_d=1.0, **SMALL).fit(X)
    table = contexts(model, X, "joy", window=2)
    passages = zip(table["passage"], table["document"] % 2, strict=True)
    assert_allclose(table["mood"], model.transform(passages)[:, -1])


def test_a_word_that_is_not_there_is_reported(model):
    with pytest.warns(UserWarning, match="Not found in the documents: 'nope', 'zz\\*'"):
        table = contexts(model, TEXTS, ["nope", "zz*"])
    assert pd.DataFrame(table).shape == (0, 4)
    with pytest.raises(TypeError, match="must be a string"):
        contexts(model, TEXTS, [3])
    with pytest.raises(ValueError, match="window"):
        contexts(model, TEXTS, "joy", -1)


def test_a_dimension_cannot_take_another_columns_name():
    anchors = {"word": ANCHORS["mood"]}
    model = PriorBernoulliEmbedding(4, anchors=anchors, max_iter=1).fit(TEXTS)
    assert list(contexts(model, TEXTS, "joy"))[1:] == ["word", "passage", "word_score"]

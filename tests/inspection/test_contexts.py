import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skprior import (
    ConceptScorer,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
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
    assert list(table) == ["document", "word", "passage", "mood", "text"]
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
    assert pd.DataFrame(table).shape == (0, 5)
    with pytest.raises(TypeError, match="must be a string"):
        contexts(model, TEXTS, [3])
    with pytest.raises(ValueError, match="window"):
        contexts(model, TEXTS, "joy", -1)


def test_a_dimension_cannot_take_another_columns_name():
    anchors = {"word": ANCHORS["mood"]}
    model = PriorBernoulliEmbedding(4, anchors=anchors, max_iter=1).fit(TEXTS)
    assert list(contexts(model, TEXTS, "joy"))[1:4] == ["word", "passage", "word_score"]


STORY = "Mr. Lee saw the Sun rise. “Joy, pure JOY!” he said—and\nrain fell. No sun"


def test_the_text_is_as_written(model):
    table = contexts(model, iter(["", STORY]), ["joy", "said", "sun rise"], window=1)
    assert table["text"].tolist() == [
        "the Sun rise. “Joy,",
        "rise. “Joy, pure",
        "pure JOY!” he",
        "he said—and",
    ]
    assert contexts(model, [["The", "Sun", "!"]], "sun")["text"] == "The Sun !"
    assert contexts(model, Corpus.from_texts([STORY]), "lee", 1)["text"] == "mr lee saw"


def test_sentences(model):
    table = contexts(model, [STORY], ["sun", "pure", "fell no"], "sentence")
    assert table["text"].tolist() == [
        "Mr. Lee saw the Sun rise.",
        "“Joy, pure JOY!” he said—and\nrain fell.",
        "“Joy, pure JOY!” he said—and\nrain fell. No sun",
        "No sun",
    ]
    assert_allclose(table["mood"], model.transform(table["text"])[:, -1])
    with pytest.raises(ValueError, match="no punctuation"):
        contexts(model, Corpus.from_texts([STORY]), "sun", "sentence")
    with pytest.warns(UserWarning, match="lack full stops"):
        contexts(model, ["sun" + " rain" * 200], "sun", "sentence")


def test_the_target_can_be_left_out_of_the_score(model):
    table = contexts(model, [STORY, "Joy"], "joy", "sentence", keep_target=False)
    assert table["passage"].tolist() == ["pure he said and rain fell"] * 2 + [""]
    assert table["text"][2] == "Joy"
    assert_allclose(table["mood"], model.transform(table["passage"])[:, -1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_other_columns_of_a_frame_are_passed_on(frame):
    X = {"body": TEXTS, "time": np.arange(len(TEXTS)) % 2, "word": TEXTS[::-1]}
    model = DynamicPriorEmbedding(4, text_column="body", **SMALL).fit(frame(X))
    table = contexts(model, frame(X), "joy")
    assert list(table)[3:] == ["mood", "text", "time", "word_in_X"]
    assert_allclose(table["time"], table["document"] % 2)
    assert table["word_in_X"].tolist() == [TEXTS[-1 - row] for row in table["document"]]


def test_tokens_that_cannot_be_placed_stand_in_for_the_text():
    model = PriorBernoulliEmbedding(
        4, tokenizer=lambda t: t.replace("New York", "nyc").split(), **SMALL
    )
    with pytest.warns(UserWarning, match="first in row 1"):
        table = contexts(model.fit(TEXTS), ["no", "New York Joy"], "joy")
    assert table["text"] == "nyc joy"


def test_a_scorer_reads_the_passage_as_written():
    seen = []

    def encode(texts):
        seen.extend(texts)
        return np.array([[len(t), t.count("o"), t.count("!")] for t in texts], float)

    embedding = PriorBernoulliEmbedding(4, max_iter=2, random_state=0)
    scorer = ConceptScorer(
        ANCHORS, encoder=encode, embedding=embedding, text_column="b"
    )
    pipeline = make_pipeline(
        FunctionTransformer(lambda X: X.rename(columns=str.lower)), scorer
    )
    pipeline.fit(pd.DataFrame({"A": "title", "B": TEXTS}))
    X = pd.DataFrame({"A": ["first", "second"], "B": ["Nothing.", STORY]})

    table = contexts(pipeline, X, "sun", "sentence")
    assert list(table) == ["document", "word", "passage", "mood", "text", "A"]
    assert table["A"].tolist() == ["second"] * 2
    assert_allclose(table["mood"], scorer.predict(table["text"]))
    table = contexts(pipeline, X, "sun", "sentence", keep_target=False)
    assert set(seen[-2:]) == {"Mr. Lee saw the rise.", "No"}
    assert_allclose(table["mood"], scorer.predict(["Mr. Lee saw the rise.", "No"]))
    table = contexts(scorer, Corpus.from_texts([STORY]), "pure", 1)
    assert_allclose(table["mood"], scorer.predict(["joy pure joy"]))
    with pytest.warns(UserWarning, match="Not found"):
        assert contexts(pipeline, X, "nope")["mood"].shape == (0,)


def test_a_scorer_with_one_pole_names_its_column():
    embedding = PriorBernoulliEmbedding(4, max_iter=2, random_state=0)
    anchors = {"cheer": {"positive": ANCHORS["mood"]["positive"]}}
    scorer = ConceptScorer(anchors, embedding=embedding).fit(TEXTS)
    table = contexts(scorer, TEXTS[:20], "joy")
    assert_allclose(table["cheer"], scorer.predict(table["text"]))

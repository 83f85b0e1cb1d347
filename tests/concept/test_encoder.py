"""What an encoder is asked, what it may answer, and how it is stored."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import skprior
from skprior._concept.encoder import cut_passages
from tests.concept.planted import first, r, rated, scorer
from tests.estimators import HAPPY, SAD, count_letters

TEXTS, Y = rated(120)
SENTENCES = {"mood": {"positive": ["Isn't it Splendid?"], "negative": ["How Grim."]}}


class Listener:
    """Knows two words that the corpus lacks, and notes what it is asked."""

    def __init__(self):
        self.asked = []

    def encode(self, texts):
        self.asked += texts
        sides = [*HAPPY, "Splendid"], [*SAD, "Grim"]
        return [[*(sum(map(text.count, side)) for side in sides), 3] for text in texts]


def test_each_distinct_text_is_seen_once_as_written():
    encoder, texts = Listener(), ["  A Good day,\nreally! ", *TEXTS, "", *TEXTS[:9]]
    model = scorer({"mood": {"positive": ["Good", "s??"], "negative": ["bad"]}})
    model.set_params(encoder=encoder).fit(texts, unlabeled=["more good text"])
    model.fit(texts, first(np.arange(len(texts)) % 3, 20), unlabeled=["more good text"])
    model.predict(["New.", *texts, "New."])
    assert sorted(encoder.asked) == sorted(
        {*texts, "Good", "sun", "bad", "New."} - {""}
    )
    assert model.fit(texts).predict([""]) == 0


@pytest.mark.filterwarnings("error")
def test_anchors_may_be_sentences_that_the_corpus_lacks():
    encoder = Listener()
    model = scorer(SENTENCES, encoder=encoder).fit(TEXTS)
    assert r(model.scores_, Y) > 0.7
    assert "Isn't it Splendid?" in encoder.asked
    assert not model.anchor_report_["used"].any()
    assert {word for word, _ in model.top_words(n=8)} == set(HAPPY)
    places = model.positions(TEXTS, Y > 65)["score"]
    assert_allclose(
        places, [model.scores_[Y <= 65].mean(), model.scores_[Y > 65].mean()]
    )


def test_the_end_of_a_long_document_counts():
    encoder = Listener()
    model = scorer(SENTENCES, encoder=encoder).fit(TEXTS)
    opening = " ".join(f"Line {i} says nothing." for i in range(300))
    up, down = model.predict([f"{opening} Splendid.", f"{opening} Grim."])
    assert up > down
    assert max(map(len, encoder.asked)) <= 1000


@pytest.mark.parametrize(
    "text", ["One two. " * 99, "word " * 199, "字" * 999, f"a{' ' * 500}b", "x"]
)
def test_passages_fit_and_lose_nothing(text):
    passages = cut_passages(text, lambda part: len(part) <= 50)
    assert max(map(len, passages)) <= 50
    assert "".join("".join(passages).split()) == "".join(text.split())
    if " " in text:
        assert all(
            part.endswith(". " if "." in text else " ") for part in passages[:-1]
        )


def test_the_encoders_share_is_shown_by_sentence():
    model = scorer(SENTENCES, encoder=Listener()).fit(TEXTS, first(Y, 40))
    text = "What a Splendid day. Nothing happened. The night was Grim."
    table = model.explain(text)
    is_sentence = table["kind"] == "sentence"
    shares = dict(
        zip(table["word"][is_sentence], table["contribution"][is_sentence], strict=True)
    )
    assert sorted(shares, key=shares.get) == [
        "The night was Grim.",
        "Nothing happened.",
        "What a Splendid day.",
    ]
    assert table["contribution"].sum() == pytest.approx(model.predict([text])[0])


def test_a_function_may_give_a_sparse_or_huge_result():
    expected = scorer(encoder=count_letters).fit(TEXTS).scores_
    for wrap in sparse.csr_array, lambda vectors: vectors * 1e300:
        model = scorer(encoder=lambda texts, wrap=wrap: wrap(count_letters(texts)))
        assert_allclose(model.fit(TEXTS).scores_, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (lambda texts: np.ones(len(texts)), r"shape \(124,\)"),
        (lambda texts: np.ones((3, len(texts))), r"124 texts has the shape \(3, 124\)"),
        (lambda texts: [[1] * len(text) for text in texts], "array of numbers"),
        (lambda texts: [[np.nan if t == "cold" else 1] for t in texts], "NaN.*'cold'"),
        (5, "encoder must be the name"),
    ],
)
def test_a_bad_encoder_is_named(encoder, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scorer(encoder=encoder).fit(TEXTS)


def test_clone_shares_the_encoder():
    encoder = Listener()
    assert clone(scorer(encoder=encoder)).encoder is encoder
    assert clone(scorer(encoder=encoder.encode)).encoder.__self__ is encoder


def test_a_saved_model_asks_for_its_function_again(tmp_path):
    model = scorer(encoder=count_letters).fit(TEXTS, first(Y, 40))
    expected = model.predict(TEXTS, return_std=True)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(TEXTS, True), expected)
    skprior.save(model, tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    assert loaded.top_words() == model.top_words()
    with pytest.raises(ValueError, match=r"set_params\(encoder="):
        loaded.predict(TEXTS)
    with pytest.raises(ValueError, match="3 numbers for each text, and 26 before"):
        loaded.set_params(encoder=Listener()).predict(TEXTS)
    with pytest.raises(ValueError, match="encoder is not the fit's"):
        loaded.set_params(encoder=lambda texts: -count_letters(texts)).predict(TEXTS)
    assert_array_equal(
        loaded.set_params(encoder=count_letters).predict(TEXTS, True), expected
    )


def test_a_saved_name_is_loaded_only_to_encode(tmp_path, monkeypatch):
    names = []
    library = SimpleNamespace(
        SentenceTransformer=lambda n: names.append(n) or Listener()
    )
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    model = scorer(encoder=tmp_path / "folder").fit(TEXTS)
    skprior.save(model, tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    loaded.top_words()
    assert names == [loaded.encoder] == [str(tmp_path / "folder")]
    assert_array_equal(loaded.predict(TEXTS), model.scores_)
    loaded.predict(["another"])
    assert len(names) == 2
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match=r"skprior\[encoder\]"):
        clone(model).fit(TEXTS)


def test_a_corpus_is_not_text_as_written():
    with pytest.warns(UserWarning, match="no capitals or punctuation"):
        scorer(encoder=count_letters).fit(skprior.Corpus.from_texts(TEXTS))


@pytest.mark.parametrize(
    ("name", "kind", "harsh"),
    [
        (
            "all-MiniLM-L6-v2",
            ["A delightful evening.", "The staff were so helpful!", "Superb food."],
            ["A dreadful evening.", "The staff were so rude!", "Disgusting food."],
        ),
        (
            "paraphrase-multilingual-MiniLM-L12-v2",
            ["Ein herrlicher Abend.", "Le personnel est adorable !", "Heerlijk eten."],
            ["Ein furchtbarer Abend.", "Le personnel est odieux !", "Vreselijk eten."],
        ),
    ],
    ids=["english", "multilingual"],
)
def test_a_real_encoder_by_name(name, kind, harsh):
    pytest.importorskip("sentence_transformers")
    poles = {"positive": ["It was wonderful."], "negative": ["It was terrible."]}
    model = skprior.ConceptScorer(poles, encoder=f"sentence-transformers/{name}")
    scores = model.fit(kind + harsh).scores_
    assert scores[:3].min() > scores[3:].max()
    opening = "We came at 7, 8 or 9. " * 30  # more tokens than either takes
    up, down = model.predict([opening + " ".join(side * 3) for side in (kind, harsh)])
    assert up > down

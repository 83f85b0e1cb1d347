"""Anchors that give each class a few words, and folds that lack some of them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
    load,
    save,
)
from skprior._embedding.anchors.report import class_words, pole_classes
from skprior.inspection import anchor_influence

KINDS = [PriorBernoulliEmbedding, DynamicPriorEmbedding, CategoricalPriorEmbedding]
CLASSES = ["sport", "art", "law"]
CODEBOOK = {name: [f"{name}0", f"{name}1"] for name in CLASSES}
_WORDS = np.random.default_rng(0).integers(8, size=(90, 10))
TEXTS = [
    " ".join(f"{CLASSES[row % 3]}{word}" for word in words) + " the"
    for row, words in enumerate(_WORDS)
]


def make(anchors, kind=PriorBernoulliEmbedding, **params):
    small = {"n_components": 6, "max_iter": 8, "subsample": None, "random_state": 0}
    return kind(anchors=anchors, **small | params)


@pytest.mark.parametrize("kind", KINDS)
def test_each_class_is_a_dimension_that_finds_its_documents(kind):
    slices = np.arange(90) % 2
    X = Corpus.from_texts(TEXTS, slices, categories=slices)
    model = make(CODEBOOK, kind).fit(X)
    assert model.get_feature_names_out()[-3:].tolist() == CLASSES
    assert_array_equal(model.transform(X)[:, -3:].argmax(axis=1), np.arange(90) % 3)
    assert model.anchor_report_["class"].tolist() == np.repeat(CLASSES, 2).tolist()
    ranked = [word for word, _ in model.top_words("art", 99, pole="negative")]
    assert set(ranked).isdisjoint(model.anchor_report_["word"])


def test_a_class_stands_against_the_words_of_the_others_that_it_does_not_share():
    codebook = {"sport": ["sport0", "the"], "art": ["art0", "the"], "law": ["law0"]}
    written_out = {
        "sport": {"positive": ["sport0", "the"], "negative": ["art0", "law0"]},
        "art": {"positive": ["art0", "the"], "negative": ["sport0", "law0"]},
        "law": {"positive": ["law0"], "negative": ["sport0", "art0", "the"]},
    }
    short, long = (make(each).fit(TEXTS) for each in (codebook, written_out))
    assert_array_equal(short.word_vectors_, long.word_vectors_)
    assert pole_classes(short.anchor_report_) == [(name, None) for name in CLASSES]
    assert class_words(short.anchor_report_) == codebook


@pytest.mark.parametrize(
    ("later", "earlier", "name"),
    [("sport", "art", "sport"), (10, 9, "10"), ("positive", "negative", "score")],
)
def test_two_classes_are_one_dimension_positive_for_the_later(later, earlier, name):
    poles = {"positive": ["sport0"], "negative": ["art0"]}
    expected = make({name: poles}).fit(TEXTS)
    for order in 1, -1:
        anchors = dict([(later, ["sport0"]), (earlier, ["art0"])][::order])
        model = make(anchors).fit(TEXTS)
        assert model.dimension_names_ == [name]
        assert_array_equal(model.word_vectors_, expected.word_vectors_)
        assert pole_classes(model.anchor_report_) == [(str(later), str(earlier))]


def test_a_word_of_both_classes_is_on_neither_pole():
    model = make({"sport": ["sport0", "the"], "art": ["art0", "the"]}).fit(TEXTS)
    assert model.anchor_report_["reason"].tolist() == ["", "listed by both classes"] * 2
    plain = make({"sport": ["sport0"], "art": ["art0"]}).fit(TEXTS)
    assert_array_equal(model.word_vectors_, plain.word_vectors_)


def test_a_codebook_joins_other_dimensions_and_may_outnumber_the_components():
    anchors = {"x": {"positive": ["art2"], "negative": ["law2"]}} | CODEBOOK
    model = make(anchors, n_components=2).fit(TEXTS)
    assert model.get_feature_names_out().tolist() == ["x", *CLASSES]
    assert_allclose(model.word_scores(["art2", "law2"], "x"), [1, -1], atol=0.01)
    assert_allclose(model.word_scores(["art0", "law0"], "art"), [1, -1], atol=0.01)


@pytest.mark.parametrize(
    "anchors",
    [{0: ["art0"], 1: ["law0"]}, {"scores": pd.Series({"art0": 0.5, "law0": -1})}],
)
def test_a_saved_model_keeps_its_anchors(anchors, tmp_path):
    model = make(anchors).fit(TEXTS)
    save(model, tmp_path / "model")
    assert_array_equal(
        load(tmp_path / "model").fit(TEXTS).word_vectors_, model.word_vectors_
    )


def test_anchor_influence_finds_a_word_in_the_wrong_class():
    codebook = CODEBOOK | {"art": ["art0", "art1", "art2", "law5"]}
    table = anchor_influence(make(codebook), TEXTS, dimension="art")
    assert table["word"][table["wrong_side"]].tolist() == ["law5"]


def test_labels_change_no_word_score():
    plain = make(CODEBOOK).fit(TEXTS)
    labelled = make(CODEBOOK).fit(TEXTS, CLASSES * 30)
    assert_array_equal(labelled.word_vectors_, plain.word_vectors_)


@pytest.mark.parametrize(
    "params",
    [{}, {"n_views": 1}, {"prior": "truncated"}, {"pooling": "adapted"}],
    ids=str,
)
def test_with_labels_a_fold_may_lack_a_pole_or_a_dimension(params):
    anchors = {
        "none": {"positive": ["absent"], "negative": ["gone"]},
        "half": {"positive": ["absent"], "negative": ["law0", "law1"]},
        "both": {"positive": ["sport0"], "negative": ["art0"]},
    }
    with pytest.warns(UserWarning, match="'absent', 'gone'") as caught:
        model = make(anchors, max_iter=30, **params).fit(TEXTS, CLASSES * 30)
    assert len(caught) == 1
    assert model.anchor_report_["reason"].tolist() == ["absent"] * 3 + [""] * 4
    none, half, both = model.transform(TEXTS)[:, -3:].T.reshape(3, 30, 3).mean(axis=1)
    assert not none.any()
    assert half.argmin() == 2
    assert (both.argmax(), both.argmin()) == (0, 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("extra", ["", " the"])
def test_with_labels_few_words_or_none_need_reach_min_count(kind, extra):
    texts = [f"word{row} other{row}{extra}" for row in range(16)]
    X = Corpus.from_texts(texts, [1, 2] * 8, categories=[1, 2] * 8)
    model = kind(anchors=CODEBOOK, max_iter=5)
    with warnings.catch_warnings(record=True, action="always") as caught:
        vectors = model.fit_transform(X, ["art"] * 8 + ["law"] * 8)
    assert len(caught) == 1
    assert model.get_feature_names_out()[-3:].tolist() == CLASSES
    assert np.isfinite(vectors).all()
    assert not vectors[:, -3:].any()


@pytest.mark.parametrize(
    ("keys", "meant"),
    [
        (["Positive", "negative"], "positive"),
        (["positive", "negativ"], "negative"),
        (["positive", "negative", "nuetral"], "neutral"),
    ],
)
def test_a_misspelt_pole_is_no_class(keys, meant):
    anchors = {key: [word] for key, word in zip(keys, "abc", strict=False)}
    with pytest.raises(ValueError, match=f"Write '{meant}'"):
        PriorBernoulliEmbedding(4, anchors=anchors).fit(["a b c"] * 5)


@pytest.mark.parametrize("classes", [np.array([False, True]), np.arange(3)])
def test_a_class_is_asked_for_as_the_codebook_names_it(classes):
    anchors = {key: [word] for key, word in zip(classes, "abc", strict=False)}
    model = PriorBernoulliEmbedding(4, anchors=anchors, max_iter=2, random_state=0)
    scores = model.fit(["a b c"] * 5).word_scores(["a", "b"], classes[1])
    assert scores == pytest.approx([-1, 1], abs=0.01)

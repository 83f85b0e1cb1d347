"""Anchors, word models, warm starts, explanations, and scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

import skprior
from tests.concept.planted import (
    MOOD,
    POLES,
    first,
    moods,
    r,
    rated,
    scorer,
    words_model,
)
from tests.estimators import HAPPY, SAD

TEXTS, Y = rated(200)


@pytest.mark.parametrize(
    "poles",
    [
        {"positive": ["good", "warm"]},
        {
            "positive": {"GOOD", "wa*"},
            "negative": pd.Series(["bad"]),
            "neutral": ["ban"],
        },
        {"scores": pd.Series({"good": 2.0, "joy": 1.0, "bad": -1.0})},
        {"scores": {"good": 2.0, "joy": 1.0}},
    ],
    ids=["one pole", "containers", "graded", "graded on one side"],
)
def test_anchors_in_any_form_reach_the_other_words_of_their_pole(poles, tmp_path):
    model = skprior.ConceptScorer(poles, random_state=0).fit(TEXTS)
    assert model.get_feature_names_out().tolist() == ["score"]
    assert r(model.scores_, moods(TEXTS)) > 0.75
    assert model.predict(HAPPY[2:]).min() > model.predict(SAD[2:]).max()
    skprior.save(model, tmp_path / "model")
    refitted = skprior.load(tmp_path / "model").fit(TEXTS)
    assert_array_equal(refitted.scores_, model.scores_)


@pytest.mark.parametrize(
    ("anchors", "message"),
    [
        (None, "needs anchors or labels"),
        ({"a": POLES, "b": POLES}, "got 2: 'a', 'b'"),
        (["good"], "must be a mapping"),
        ({"negative": ["bad"]}, "no positive words"),
        ({"positive": "good"}, "must be a list of words"),
        ({"positive": ["absent"]}, "positive pole of 'score' is left empty"),
        ({"positive": ["good"], "negative": ["absent"]}, "negative pole.*left empty"),
        ({"positive": ["good"], "negative": ["Good"]}, "both poles"),
    ],
)
def test_bad_anchors_are_named(anchors, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scorer(anchors).fit(TEXTS)


def test_an_absent_anchor_is_reported():
    with pytest.warns(UserWarning, match="Anchors not used: 'absent'"):
        model = scorer({"positive": ["good", "absent"]}).fit(TEXTS)
    assert model.anchor_report_["used"].tolist() == [True, False]


def test_the_embedding_lends_its_settings_and_stays_as_it_was():
    template = words_model(sigma=0.5, stop_words=["hooray"], anchors={"other": POLES})
    model = scorer(embedding=template).fit(TEXTS, Y)
    assert (model.embedding_.sigma, model.embedding_.dimension_names_) == (
        0.5,
        ["mood"],
    )
    assert (list(template.anchors), template.random_state) == (["other"], None)
    assert "hooray" not in model.explain("good joy hooray")["word"]
    with pytest.raises(TypeError, match="got a DynamicPriorEmbedding"):
        scorer(embedding=skprior.DynamicPriorEmbedding()).fit(TEXTS)


@pytest.mark.parametrize("anchors", [None, {"any name": POLES}])
def test_a_frozen_embedding_brings_words_that_the_documents_lack(anchors, tmp_path):
    words = words_model(anchors=anchors, random_state=0).fit(TEXTS)
    texts = [text.replace("joy", "").replace("pain", "") for text in TEXTS[:60]]
    model = clone(scorer(embedding=FrozenEstimator(words))).fit(texts)
    assert model.embedding_.word_vectors_ is words.word_vectors_
    joy, pain = model.predict(["joy", "pain"])
    assert joy > pain + 0.1
    skprior.save(model, tmp_path / "model")
    assert_array_equal(skprior.load(tmp_path / "model").predict(texts), model.scores_)
    with pytest.warns(UserWarning, match="'absent'.*frozen"):
        model.set_params(anchors={"positive": ["goo?", "absent"]}).fit(texts)
    words.fit(TEXTS[:20])
    assert_array_equal(model.predict(texts), model.scores_)


def test_the_default_word_model_can_be_tuned_without_being_given():
    model = skprior.ConceptScorer(MOOD).set_params(embedding__max_iter=2).fit(TEXTS)
    assert model.embedding_.n_iter_ == 2


def test_unlabeled_text_teaches_only_the_word_model():
    model = scorer().fit(TEXTS[:20], unlabeled=lambda: iter(TEXTS[20:]))
    assert_array_equal(
        model.embedding_.word_vectors_, scorer().fit(TEXTS).embedding_.word_vectors_
    )
    assert model.scores_.shape == (20,)
    assert model.scores_.std() == pytest.approx(1)
    with pytest.raises(ValueError, match=r"In unlabeled.*Row 1"):
        model.fit(TEXTS, unlabeled=["a", None])


def test_a_warm_fit_keeps_the_word_model_and_forgets_the_old_labels():
    model = scorer(warm_start=False).fit(TEXTS, first(Y**2, 80))
    words = model.embedding_
    model.set_params(warm_start=True).fit(pd.Series(TEXTS), first(Y, 30))
    assert model.embedding_ is words
    assert_array_equal(model.scores_, scorer().fit(TEXTS, first(Y, 30)).scores_)


@pytest.mark.parametrize(
    "change",
    [
        lambda model, texts, more: texts.reverse(),
        lambda model, texts, more: more.append("good joy"),
        lambda model, texts, more: model.anchors["positive"].append("sun"),
        lambda model, texts, more: model.embedding.stop_words.append("ban"),
        lambda model, texts, more: model.set_params(embedding__sigma=0.3),
        lambda model, texts, more: model.set_params(random_state=1),
        lambda model, texts, more: model.set_params(warm_start=False),
    ],
)
def test_a_warm_fit_starts_afresh_when_anything_else_has_changed(change):
    texts, more = TEXTS[:40], TEXTS[40:60]
    model = scorer({"positive": ["good"]}, embedding=words_model(stop_words=["bin"]))
    words = model.fit(texts, unlabeled=more).embedding_
    change(model, texts, more)
    assert model.fit(texts, unlabeled=more).embedding_ is not words


def test_a_pipeline_learns_from_held_out_scores():
    pipeline = make_pipeline(scorer(), LinearRegression()).set_output(
        transform="pandas"
    )
    frame = pd.DataFrame({"text": TEXTS}, index=np.arange(200) + 7)
    model = pipeline.fit(frame, Y)[0]
    expected = LinearRegression().fit(model.scores_[:, np.newaxis], Y).coef_
    assert_allclose(pipeline[1].coef_, expected)
    for table in model.transform(frame), model.fit_transform(frame, Y):
        assert table.columns.tolist() == ["mood"]
        assert table.index.equals(frame.index)


def test_searches_and_cross_validation_take_gaps_and_groups():
    y, groups = np.where(np.arange(200) % 3, np.nan, Y), np.arange(200) // 10
    search = GridSearchCV(scorer(), {"embedding__sigma": [0.5, 2.0]}, cv=2).fit(
        TEXTS, y
    )
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.best_score_ > 0.6
    scores = cross_val_predict(scorer(), TEXTS, y, cv=2, params={"groups": groups})
    assert r(scores, Y) > 0.8


@pytest.mark.parametrize("y", [None, Y, Y > 65], ids=["anchors", "ratings", "classes"])
def test_an_explanation_adds_up_and_shows_the_words_that_matter(y):
    model, text = scorer().fit(TEXTS, y), "Joy, JOY ban pain unheard"
    table = pd.DataFrame(model.explain(text)).set_index("word")
    assert table["contribution"].sum() == pytest.approx(model.predict([text])[0])
    assert table["contribution"]["joy"] > 0 > table["contribution"]["pain"]
    assert (table["count"]["joy"], table["kind"].iloc[-1]) == (2, "baseline")
    row = pd.Series({"text": text, "year": 2000})
    assert_array_equal(model.explain(row)["contribution"], table["contribution"])
    assert model.explain("")["contribution"] == pytest.approx(model.predict([""]))
    # All that depends on the document is given to its words.
    assert model.explain(TEXTS[0])["contribution"][-1] == table["contribution"].iloc[-1]


def test_top_words_follow_the_anchors_and_then_the_labels():
    model = scorer().fit(TEXTS)
    for pole, words in ("positive", HAPPY), ("negative", SAD):
        found = {word for word, _ in model.top_words("mood", 6, pole=pole)}
        assert found == set(words) - set(MOOD["mood"][pole])
    assert model.fit(TEXTS, Y).top_words(n=1)[0][0] == "hooray"
    with pytest.raises(ValueError, match="n=10"):
        model.top_words(5)


def test_a_negation_counts_even_if_the_corpus_has_none():
    good, negated, bad = scorer().fit(TEXTS).predict(["good", "not good", "bad"])
    assert bad < negated < good - (good - bad) / 4

"""The tables and rankings that say what is behind a score."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprior import (
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior.metrics import projection_scores
from tests.embedding.planted import POLES, WORDS, documents

TEXTS = documents(300)[0]
TWO = {**POLES, "count": {"positive": ["w10"], "negative": ["w11"]}}
CLASSES = [PriorBernoulliEmbedding, DynamicPriorEmbedding, CategoricalPriorEmbedding]


def as_input(cls, texts):
    if cls is PriorBernoulliEmbedding:
        return texts
    return [(text, 2000 + i % 3) for i, text in enumerate(texts)]


def fit(cls, texts=TEXTS, **params):
    settings = {"anchors": TWO, "max_iter": 4, "n_views": 2, "random_state": 0}
    return cls(6, **settings | params).fit(as_input(cls, texts))


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize("pooling", ["mean", "weighted", "adapted"])
def test_contributions_sum_to_the_score(cls, pooling):
    model = fit(cls, pooling=pooling)
    X = as_input(cls, ["w20 w21 W20 unknown", " ".join(TEXTS[0]), "", TEXTS[1] * 2000])
    scores = model.transform(X)
    for document, row in zip(X, scores, strict=True):
        for name, score in zip(TWO, row[-2:], strict=True):
            parts = model.explain(document, name)["contribution"]
            assert parts.sum() == pytest.approx(score, abs=1e-4)
            assert (np.diff(np.abs(parts)) <= 0).all()
    table = model.explain(X[0], "tone")
    assert dict(zip(table["word"], table["count"], strict=True)) == {"w20": 2, "w21": 1}


def test_explain_takes_the_slice_as_an_argument_and_one_document_only():
    model = fit(DynamicPriorEmbedding)
    by_argument = model.explain("w20 w21", "tone", time=2001)["contribution"]
    assert_allclose(
        by_argument, model.explain(("w20 w21", 2001), "tone")["contribution"]
    )
    assert_allclose(
        model.explain("w20", "tone")["contribution"], model.word_scores("w20", "tone")
    )
    with pytest.raises(ValueError, match="one document"):
        model.explain(pd.DataFrame({"text": ["w1", "w2"], "time": 2000}), "tone")


@pytest.mark.parametrize(
    ("cls", "kind"), list(zip(CLASSES, [None, "time", "category"], strict=True))
)
def test_word_table(cls, kind):
    model = fit(cls)
    with pytest.warns(UserWarning, match="'nope'"):
        table = pd.DataFrame(model.word_table(["w20", "nope"]))
    assert list(table) == ["word", "count", *[kind] * bool(kind), "tone", "count_score"]
    assert table[table.word == "nope"]["tone"].isna().all()
    assert table["count"].sum() == sum(text.count("w20") for text in TEXTS)
    for row in table[table.word == "w20"].itertuples():
        where = {kind: getattr(row, kind)} if kind else {}
        assert row.tone == model.word_scores(["w20"], "tone", **where)[0]
    assert len(model.word_table()["word"]) == len(WORDS) * (3 if kind else 1)


def test_top_words_leave_out_rare_words_unless_asked():
    texts = [*TEXTS * 4, *[["w0", "w2", "rare", "w4", "w6"]] * 5]
    model = fit(PriorBernoulliEmbedding, texts)
    assert "rare" not in dict(model.top_words("tone", 400))
    assert "rare" in dict(model.top_words("tone", 400, min_count=5))
    frequent = [word for word, _ in model.top_words("tone", 400, min_count=140)]
    assert frequent
    assert model.word_table(frequent)["count"].min() >= 140


def test_top_words_of_a_slice_are_words_that_it_uses():
    texts = [[*text, "early"] if i % 3 == 0 else text for i, text in enumerate(TEXTS)]
    model = fit(DynamicPriorEmbedding, texts)
    assert "early" in dict(model.top_words("tone", 400, time=2000))
    assert "early" not in dict(model.top_words("tone", 400, time=2002))


def test_a_query_far_outside_the_fitted_times_warns():
    model = fit(DynamicPriorEmbedding)
    with pytest.warns(UserWarning, match="20010101 lies far outside"):
        far = model.word_scores("w20", "tone", time=20010101)
    assert far == model.word_scores("w20", "tone", time=2003)


@pytest.mark.parametrize(
    ("cls", "kind", "labels"),
    [
        (DynamicPriorEmbedding, "time", [2000, 2001]),
        (DynamicPriorEmbedding, "time", ["2000-01-05", "2001-01-05"]),
        (CategoricalPriorEmbedding, "category", ["left", "right"]),
    ],
)
def test_explain_takes_a_row_in_any_form(cls, kind, labels):
    frame = pd.DataFrame({"text": map(" ".join, TEXTS), kind: labels * 150})
    model = cls(6, anchors=POLES, max_iter=2, n_views=1, random_state=0).fit(frame)
    scores = [model.transform(frame.assign(**{kind: x}))[:, -1] for x in labels]
    frame = frame[::2].iloc[[np.abs(scores[0] - scores[1])[::2].argmax()]]
    [text] = frame.text
    own, other = model.transform([(text, label) for label in labels])[:, -1]
    assert abs(own - other) > 1e-4
    pair = text, labels[0]
    for row in pair, list(pair), frame.iloc[0], frame.iloc[:1], frame.to_numpy()[0]:
        assert model.explain(row)["contribution"].sum() == pytest.approx(own, abs=1e-6)
        moved = model.explain(row, **{kind: labels[1]})["contribution"]
        assert moved.sum() == pytest.approx(other, abs=1e-6)
    for tokens in ["w20", "w21"], pd.Series(["w20", "w21"]):
        assert set(model.explain(tokens)["word"]) == {"w20", "w21"}


def test_words_may_come_as_an_arrow_array():
    words = pytest.importorskip("pyarrow").array(["w0", "w20"])
    model = fit(PriorBernoulliEmbedding, n_views=1)
    assert model.word_table(words)["word"].tolist() == ["w0", "w20"]
    found, expected = (
        projection_scores(model, listed, positive=listed, negative=["w1"])
        for listed in (words, words.to_pylist())
    )
    assert_allclose(found, expected)


def test_no_time_inside_a_wide_last_bin_warns():
    with warnings.catch_warnings(action="error"):
        model = fit(DynamicPriorEmbedding, time_bins=[2000, 2000.1, 2000.2, 2002])
        model.transform([("w20", 2002)])
    with pytest.warns(UserWarning, match="far outside"):
        model.transform([("w20", 2020)])

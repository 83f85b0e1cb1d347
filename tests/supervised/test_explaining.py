"""The tables that explain class columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprior import Corpus
from tests.estimators import EMBEDDINGS
from tests.supervised.planted import (
    DOCUMENTS,
    STATIC,
    both_families,
    keyed_texts,
    make,
    vectors_for,
)

CODEBOOK = {0: ["key0x1", "w1"], 1: ["key1x1", "w2"], 2: ["key2x1", "w3"]}
MODELS = {
    **{str(case): (case, {"anchors": CODEBOOK}) for case in EMBEDDINGS[:3]},
    "no anchors": (STATIC, {}),
    "documents": (DOCUMENTS, {}),
    "pretrained": (DOCUMENTS, {"pretrained": vectors_for}),
    "n-grams": (DOCUMENTS, {"ngram_range": (2, 3), "min_count": 2}),
}


@pytest.mark.filterwarnings("ignore:Anchors not used")
@pytest.mark.parametrize(("case", "params"), MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_sum_to_the_column(case, params, n_classes):
    texts, y = keyed_texts(150, n_classes)
    model = make(case, **params).fit(case.input(texts), y)
    end = -len(getattr(model, "dimension_names_", [])) or None
    for text in [*texts[:3], texts[0] + " unseen key1xnew not w1 w1", ""]:
        scores = model.transform(case.input([text]))[0, :end][-n_classes:]
        scores = scores if n_classes > 2 else [-scores[-1], scores[-1]]
        tables = [model.explain(text, label=k) for k in range(n_classes)]
        assert_allclose([t["contribution"].sum() for t in tables], scores, atol=1e-5)
        table = model.explain(text)
        assert table["label"][0] == (np.argmax(scores) if n_classes > 2 else 1)
        assert (np.diff(np.abs(table["contribution"][:-1])) <= 0).all()
        assert table["feature"][-1] == "<baseline>"


@both_families
def test_the_baseline_takes_nothing_from_the_words(case):
    """It is defined as the rest, so a share that went missing would land in it."""
    texts, y = keyed_texts(150, 2)
    model = make(case).fit(texts, y)
    baselines = [model.explain(text)["contribution"][-1] for text in texts[:20]]
    assert_allclose(baselines, baselines[0], atol=1e-5)


@both_families
def test_every_kind_of_term_is_spelt_out(case):
    texts = ["red wine now", "red wine and cheese", "the senate bill", "a senate bill"]
    model = make(case).fit(texts * 20, ["food", "food", "law", "law"] * 20)
    table = pd.DataFrame(model.explain("Red wine", label="food")).set_index("feature")
    assert table["kind"].to_dict() == {
        "red": "word",
        "wine": "word",
        "<start> red": "n-gram",
        "red wine": "n-gram",
        "<baseline>": "baseline",
    }
    assert (table["contribution"][:-1] > 0).all()
    top = model.top_features("law")
    assert set(top["feature"]) == {"senate", "bill", "senate bill", "bill <end>"}
    assert set(top["count"]) == {40}


@both_families
@pytest.mark.parametrize("n_classes", [2, 3])
def test_top_features_are_the_keys(case, n_classes):
    model = make(case).fit(*keyed_texts(300, n_classes))
    for label in range(n_classes):
        table = model.top_features(label, n=4)
        assert all(f"key{label}" in name for name in table["feature"])
        assert (np.diff(table["weight"]) <= 0).all()
    assert len(model.top_features(n=4)["feature"]) == (4 if n_classes == 2 else 12)


@both_families
def test_a_row_of_a_frame_is_a_document(case):
    texts, y = keyed_texts(60, 2)
    frame = pd.DataFrame({"text": texts, "size": 1})
    model = make(case).fit(frame, y)
    expected = model.explain(texts[3])["contribution"]
    for document in frame.iloc[3], frame.iloc[3:4], texts[3].split():
        assert_allclose(model.explain(document)["contribution"], expected)


@both_families
def test_refusals(case):
    texts, y = keyed_texts(60, 2)
    model = make(case).fit(texts, y)
    with pytest.raises(ValueError, match="label must be"):
        model.top_features("spam")
    with pytest.raises(ValueError, match="one document"):
        model.explain(Corpus.from_texts(texts))
    with pytest.raises(ValueError, match="Fit it with labels"):
        model.fit(texts).explain(texts[0], label=1)

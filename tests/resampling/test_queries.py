"""The bootstrap's tables and contrasts, of words and of documents."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import skprior
from skprior import (
    BootstrapEmbedding,
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior._embedding.access import RefitPlan
from tests.estimators import ANCHORS, two_topics

pytestmark = pytest.mark.filterwarnings("error", "ignore:fit saw no document")

TEXTS, HAPPY = two_topics()
ROWS = np.arange(len(TEXTS))
FRAME = pd.DataFrame(
    {
        "text": TEXTS,
        "time": 2000 + ROWS % 3,
        "category": np.array(["right", "left", "green"])[ROWS % 3],
        "speaker": ROWS % 12,
        "paper": np.where(HAPPY, "sunny", "grim"),
    }
)
TWO = {**ANCHORS, "gloom": {"positive": ["dark"], "negative": ["bright"]}}
KINDS = [PriorBernoulliEmbedding, DynamicPriorEmbedding, CategoricalPriorEmbedding]
VERSION_1 = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "bootstrap.skprior"


def fit(kind=PriorBernoulliEmbedding, X=FRAME, groups=None, **params):
    params = {"anchors": ANCHORS, "max_iter": 4, "subsample": None, **params}
    params["n_views"] = 2 if params.get("pooling") == "adapted" else 1
    model = kind(4, text_column="text", random_state=0, **params)
    return BootstrapEmbedding(model, 8).fit(X, groups=groups)


@pytest.fixture(scope="module")
def static():
    return fit()


@pytest.fixture(scope="module")
def parties():
    return fit(CategoricalPriorEmbedding, anchors=TWO)


@pytest.mark.parametrize("pooling", ["mean", "weighted", "adapted"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_documents_error_is_the_spread_of_the_refits(monkeypatch, kind, pooling):
    refits, refit = [], RefitPlan.fit
    monkeypatch.setattr(
        RefitPlan, "fit", lambda *args: refits.append(refit(*args)) or refits[-1]
    )
    X = FRAME.copy()
    X.loc[0, "text"] += " burst" * 9  # a word that some resamples lack
    bootstrap = fit(kind, X, anchors=TWO, pooling=pooling)
    assert any("burst" not in model.vocabulary_ for model in refits)
    X.loc[1, "category"] = "unseen"
    table = bootstrap.document_intervals(X, dimension="mood")
    spread = np.std([model.transform(X)[:, -2] for model in refits], axis=0, ddof=1)
    n_units = bootstrap.n_units_[0]
    assert table["document"].tolist() == ROWS.tolist()
    assert_allclose(table["score"], bootstrap.transform(X)[:, -2], atol=1e-5)
    assert_allclose(table["std"], spread * np.sqrt(n_units / (n_units - 1)), rtol=1e-3)


def peak_bytes(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_scoring_documents_reads_only_their_own_slices_and_words():
    words = np.array(["good", "bad", *(f"w{i}" for i in range(1500))])
    texts = np.random.default_rng(0).choice(words, (600, 20)).tolist()
    texts = [[*text, "good", "bad"] for text in texts]
    anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    model = CategoricalPriorEmbedding(
        2, anchors=anchors, n_views=1, max_iter=1, min_count=1, random_state=0
    )
    X = [(text, row % 100) for row, text in enumerate(texts)]
    bootstrap = BootstrapEmbedding(model, 2).fit(X)
    one_fit = bootstrap.resampled_scores_[0].nbytes
    for category in 0, -1:
        one = [(texts[0], category)]
        assert peak_bytes(bootstrap.document_intervals, one) < one_fit / 2
    seen, unseen = (
        peak_bytes(bootstrap.document_intervals, [(text, category) for text in texts])
        for category in (0, -1)
    )
    assert unseen < 2 * seen


def test_a_mean_adds_the_sampling_of_documents_to_the_models_error(static):
    table = static.document_intervals(FRAME, "paper")
    scores = pd.Series(static.transform(FRAME)[:, -1]).groupby(FRAME["paper"])
    assert list(table) == ["by", "n_documents", "score", "low", "high", "std"]
    assert table["by"].tolist() == ["grim", "sunny"]
    assert table["n_documents"].tolist() == [60, 60]
    assert_allclose(table["score"], scores.mean(), atol=1e-6)
    # With many copies of each document, only the model's error is left.
    copies = static.document_intervals(pd.concat([FRAME] * 100), "paper")
    sampling = scores.sem().to_numpy()
    assert_allclose(table["std"] - copies["std"], 0.9 * sampling, rtol=0.01)
    assert (copies["std"] > 0.2 * sampling).all()


def test_copies_within_a_group_add_no_precision(static):
    once = static.document_intervals(FRAME, "paper")
    copies = pd.concat([FRAME] * 5)
    grouped = static.document_intervals(copies, "paper", groups=copies.index)
    assert_allclose(grouped["low"], once["low"])


def test_a_contrast_of_documents(static):
    means = static.document_intervals(FRAME, "paper")["score"]
    row = pd.DataFrame(static.document_contrast(FRAME, "paper", "sunny", "grim")).loc[0]
    assert (row["a"], row["b"]) == ("sunny", "grim")
    assert row["score"] == pytest.approx(means[1] - means[0])
    assert row["low"] > 0
    # An interval whose level is one minus the p-value ends at zero.
    pvalue = static.document_contrast(FRAME, "time", 2000, 2001)["pvalue"][0]
    edge = static.document_contrast(FRAME, "time", 2000, 2001, confidence=1 - pvalue)
    assert pvalue > 0.05
    assert min(abs(edge["low"]), abs(edge["high"])) < 1e-8


def test_labels_are_sorted_as_their_type_sorts(static):
    def order(labels):
        return static.document_intervals(TEXTS, labels)["by"].tolist()

    assert order([10, 9] * 60) == [9, 10]
    assert order([("b", 1), ("a", 2)] * 60) == [("a", 2), ("b", 1)]
    levels = pd.Categorical(["high", "low"] * 60, ["low", "mid", "high"], ordered=True)
    assert order(pd.Series(levels)) == ["low", "high"]


def test_what_cannot_have_an_interval_gets_nan_and_a_warning(static):
    with pytest.warns(UserWarning, match="2 of the documents hold no word.*row 1"):
        table = static.document_intervals(["sun joy", "", "unheard"])
    assert np.isnan(table["low"]).tolist() == [False, True, True]
    assert table["score"][1:].tolist() == [0, 0]
    with pytest.warns(UserWarning, match="No interval for 'b'"):
        table = static.document_intervals(TEXTS[:4], [*"aabb"], groups=[1, 2, 3, 3])
    assert np.isnan(table["std"]).tolist() == [False, True]
    with pytest.warns(UserWarning, match="No interval for 'b'"):
        table = static.document_contrast(TEXTS[:3], [*"aab"], "a", "b")
    assert np.isnan(table["pvalue"][0])


def test_forgetting_the_groups_is_reported():
    with pytest.warns(UserWarning, match="Pass their groups too"):
        fit(groups="speaker").document_intervals(FRAME, "paper")


@pytest.mark.parametrize(
    ("by", "a", "b", "message"),
    [
        ("title", 1, 2, "must name one column"),
        (None, 1, 2, "one label for each document"),
        ([1, 2], 1, 2, "2 entries for 120"),
        ([1, None] * 60, 1, 2, "row 1"),
        ([1, "x"] * 60, 1, "x", "cannot be sorted"),
        ("paper", "sunny", "Grim", "b='Grim' is not among.*'grim', 'sunny'"),
        ("paper", "grim", "grim", "two different labels"),
    ],
)
def test_bad_labels(static, by, a, b, message):
    with pytest.raises((ValueError, TypeError), match=message):
        static.document_contrast(FRAME, by, a, b)


def test_a_contrast_of_words_is_taken_within_each_resample(static):
    rows = [static.estimator_.vocabulary_[word] for word in ("sun", "joy", "rain")]
    resampled = static.resampled_scores_[:, 0, 0, rows] @ [0.5, 0.5, -1]
    score = static.estimator_.word_scores(["sun", "joy", "rain"]) @ [0.5, 0.5, -1]
    std = resampled.std(ddof=1) * np.sqrt(120 / 119)
    with pytest.warns(UserWarning, match="left out: 'nope'"):
        table = static.word_contrast(["sun", "Joy", "nope"], "rain")
    assert_allclose([table["score"], table["std"]], [[score], [std]], rtol=1e-5)
    assert_allclose(table["pvalue"], 2 * stats.t.sf(score / std, 7), rtol=1e-4)
    with pytest.warns(UserWarning, match="'nope'"):
        assert np.isnan(static.word_contrast("sun", "nope")["score"]).all()


def test_one_word_in_two_slices(parties):
    _, left, right = parties.estimator_.category_scores(["sun"], "mood")[0]
    table = parties.word_contrast("sun", dimension="mood", category=("right", "left"))
    assert (table["a"][0], table["b"][0]) == ("sun (right)", "sun (left)")
    assert table["score"][0] == pytest.approx(right - left, abs=1e-6)
    dynamic = fit(DynamicPriorEmbedding)
    first, _, last = dynamic.estimator_.trajectory(["sun"])[0]
    change = dynamic.word_contrast("sun", "sun", time=[2002, 2000])["score"][0]
    assert change == pytest.approx(last - first, abs=1e-6)
    for options, message in [
        ({}, "same words in the same slice"),
        ({"time": [2000, 2001, 2002]}, "one value or a pair"),
        ({"category": "left"}, "CategoricalPriorEmbedding"),
    ]:
        with pytest.raises(ValueError, match=message):
            dynamic.word_contrast("sun", **options)


def test_the_long_table_agrees_with_the_other_queries(parties, static):
    table = pd.DataFrame(parties.word_table())
    assert list(table)[:4] == ["word", "count", "category", "dimension"]
    assert len(table) == len(parties.estimator_.vocabulary_) * 3 * 2
    row = table.set_index(["word", "category", "dimension"]).loc["sun", "left", "gloom"]
    assert row["count"] == " ".join(TEXTS[1::3]).split().count("sun")
    grid = parties.category_intervals(["rain", "sun"], "gloom")
    for name, values in parties.word_intervals("sun", "gloom", category="left").items():
        assert row[name] == pytest.approx(values[0]) == grid[name][1, 1]
    with pytest.warns(UserWarning, match="'nope'"):
        table = static.word_table(["nope", "sun"], dimension="mood")
    assert np.isnan(table["score"]).tolist() == [True, False]
    assert table["count"][0] == 0
    assert static.word_table([])["low"].shape == (0,)


def test_a_saved_bootstrap_gives_the_same_tables(tmp_path):
    fitted = fit(CategoricalPriorEmbedding, groups=ROWS % 7, pooling="adapted")
    skprior.save(fitted, tmp_path / "bootstrap.skprior")
    tables = [
        each.document_intervals(FRAME, "category", groups=ROWS % 7)
        for each in (fitted, skprior.load(tmp_path / "bootstrap.skprior"))
    ]
    assert_array_equal(tables[0]["low"], tables[1]["low"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_bootstrap_of_version_1_says_what_it_lacks():
    old = skprior.load(VERSION_1)
    expected = old.trajectory_intervals("joy")["low"][0]
    assert_allclose(old.word_table("joy")["low"], expected)
    X = [("joy sun", old.estimator_.times_[0])]
    with pytest.warns(UserWarning, match="without the weights"):
        table = old.document_intervals(X)
    assert_allclose(table["score"], old.transform(X)[:, -1], atol=1e-6)
    old.n_units_[0] = 2
    with pytest.warns(UserWarning, match="too narrow in slices"):
        old.word_intervals("joy")

"""The bootstrap's tables and contrasts, of words and of documents."""

import tracemalloc
import warnings
from datetime import date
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
from skprior._embedding.access import fitted_words
from skprior._resampling.units import Draws, label_keys
from skprior._stats.designs import Units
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
def test_a_documents_error_is_the_spread_of_the_refits(refits, kind, pooling):
    X = FRAME.copy()
    X.loc[0, "text"] += " burst" * 9  # a word that some resamples lack
    bootstrap = fit(kind, X, anchors=TWO, pooling=pooling)
    assert any("burst" not in each.words.vocabulary for each in refits)
    X.loc[1, "category"] = "unseen"
    table = bootstrap.document_intervals(X, dimension="mood")
    corpus = fitted_words(bootstrap).read(X)
    by_refit = np.array([each.words.transform(corpus)[:, -2] for each in refits])
    spread = by_refit.std(axis=0, ddof=1)
    n_units = bootstrap.n_units_[0]
    assert table["document"].tolist() == ROWS.tolist()
    assert_allclose(table["score"], bootstrap.transform(X)[:, -2], atol=1e-5)
    assert_allclose(table["std"], spread * np.sqrt(n_units / (n_units - 1)), rtol=1e-3)
    scores = bootstrap.document_scores(X, "mood")
    centre = by_refit.mean(axis=0)
    widened = centre + (by_refit - centre) * np.sqrt(n_units / (n_units - 1))
    assert_allclose(scores, widened, atol=1e-4)
    assert_allclose(scores.std(axis=0, ddof=1), table["std"])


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


def test_the_errors_of_a_mean_of_new_documents_are_independent(static):
    new = FRAME.assign(text=FRAME["text"] + " of")
    table = static.document_intervals(new, "paper")
    scores = pd.Series(static.transform(new)[:, -1]).groupby(new["paper"])
    assert list(table) == ["by", "n_documents", "score", "low", "high", "std"]
    assert table["by"].tolist() == ["grim", "sunny"]
    assert table["n_documents"].tolist() == [60, 60]
    assert_allclose(table["score"], scores.mean(), atol=1e-6)
    by_model = pd.DataFrame(static.document_scores(new).T).groupby(new["paper"]).mean()
    assert_allclose(table["std"], np.hypot(by_model.std(axis=1), scores.sem()), 1e-4)


@pytest.mark.parametrize("groups", [None, "speaker"])
def test_a_mean_allows_for_what_the_fit_learned_from_its_documents(monkeypatch, groups):
    drawn, documents = [], Units.documents
    monkeypatch.setattr(
        Units, "documents", lambda *args: drawn.append(documents(*args)) or drawn[-1]
    )
    bootstrap = fit(groups=groups)
    scores = pd.Series(bootstrap.transform(FRAME)[:, -1].astype(float))
    by_model = bootstrap.document_scores(FRAME).mean(axis=1)
    by_sampling = [scores[rows].mean() for rows in drawn]
    correlation = np.corrcoef(by_model, by_sampling)[0, 1]
    model = by_model.std(ddof=1)
    sampling = scores.groupby(FRAME[groups] if groups else ROWS).mean().sem()
    expected = np.sqrt(model**2 + sampling**2 + 2 * correlation * model * sampling)
    assert expected != pytest.approx(np.hypot(model, sampling), rel=0.01)
    for X in FRAME, FRAME.sample(frac=1, random_state=0):
        table = bootstrap.document_intervals(X, ["all"] * len(X), groups=groups)
        assert_allclose(table["std"], expected, rtol=1e-4)


def test_a_group_is_known_again_in_another_type():
    day = "2001-05-01"
    kinds = [
        [3, 3.0, np.int8(3), np.float32(3), "3"],
        [3.5],
        [day, date(2001, 5, 1), pd.Timestamp(day), np.datetime64(day, "ns")],
        [("Ann", 3), (np.str_("Ann"), np.float64(3))],
    ]
    keys = [set(label_keys(labels).tolist()) for labels in kinds]
    assert [len(each) for each in keys] == [1] * 4
    assert len(set.union(*keys)) == 4


def test_repeated_texts_are_matched_to_the_fits_in_turn():
    draws = Draws(np.array([7, 3, 7, 5]), np.ones((2, 4), dtype=np.uint8))
    assert draws.find(np.array([7, 9, 7, 5, 7, 0])).tolist() == [0, -1, 2, 3, 0, -1]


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


def test_a_column_of_labels_is_not_taken_for_the_text():
    frame = FRAME[["paper", "text", "category"]].assign(name=(ROWS % 12).astype(str))
    model = PriorBernoulliEmbedding(4, anchors=ANCHORS, n_views=1, max_iter=1)
    bootstrap = BootstrapEmbedding(model, 3, random_state=0)
    bootstrap.fit(frame[["name", "text"]], groups="name")
    found = bootstrap.document_intervals(frame, ["paper", "category"], groups="name")
    labels = list(zip(frame["paper"], frame["category"], strict=True))
    expected = bootstrap.document_intervals(TEXTS, labels, groups=frame["name"])
    assert_array_equal(found["low"], expected["low"])
    # The text may be its own label, so that repeated texts are one group.
    found = bootstrap.document_intervals(FRAME[["text", "time"]], "time", groups="text")
    assert found["n_documents"].tolist() == [40] * 3


def test_means_by_several_columns(static):
    order = pd.CategoricalDtype(["sunny", "grim"], ordered=True)
    frame, by = FRAME.astype({"paper": order}), ["paper", "time"]
    table = pd.DataFrame(static.document_intervals(frame, by))
    scores = frame.assign(score=static.transform(frame)[:, -1])
    expected = scores.groupby(by, observed=True)["score"].mean()
    assert table["by"].tolist() == expected.index.tolist()
    assert table.set_index(by).index.tolist() == expected.index.tolist()
    assert_allclose(table["score"], expected, atol=1e-6)
    found = static.document_contrast(frame, by, ("grim", 2001), ["sunny", "2000"])
    difference = expected["grim", 2001] - expected["sunny", 2000]
    assert_allclose(found["score"], difference, atol=1e-6)
    assert static.document_intervals(frame, ["time"])["by"].tolist()[0] == 2000
    with pytest.raises(ValueError, match="by='yaer' must name one column"):
        static.document_intervals(frame, ["paper", "yaer"])
    with pytest.raises(ValueError, match="missing in row 0"):
        static.document_intervals(frame.assign(time=np.nan), by)


DAYS = pd.Series(pd.to_datetime(np.where(HAPPY, "2001-05-01", "2002-05-01")))


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.to_numpy("M8[ns]"),
        DAYS.dt.date,
        DAYS.dt.to_period("M"),
        DAYS.astype(str),
    ],
)
def test_a_date_may_be_written_in_any_way(static, days):
    expected = static.document_contrast(FRAME, "paper", "sunny", "grim")["score"]
    for a, b in ("2001-05-01", "2002-05"), (date(2001, 5, 1), pd.Timestamp("2002-05")):
        assert_allclose(static.document_contrast(TEXTS, days, a, b)["score"], expected)
    with pytest.raises(ValueError, match=r"b='2002-05-02' is not among.*'2002-05"):
        static.document_contrast(TEXTS, days, "2001-05-01", "2002-05-02")


def test_anchors_are_pointed_out(static, parties):
    for query in [
        lambda: static.word_intervals(["sun", "good"]),
        lambda: static.word_table("good"),
        lambda: static.word_contrast("sun", ["good", "rain"]),
        lambda: parties.category_intervals("good", "mood"),
    ]:
        with pytest.warns(UserWarning, match="anchors 'good' in place on 'mood'"):
            query()
    table = pd.DataFrame(parties.word_table()).query("anchor")
    report = pd.DataFrame(parties.estimator_.anchor_report_)
    assert len(table) == 3 * len(report)
    pairs = [set(map(tuple, t[["word", "dimension"]].values)) for t in (table, report)]
    assert pairs[0] == pairs[1]


@pytest.mark.parametrize(
    ("kind", "slices"),
    [
        (CategoricalPriorEmbedding, {"category": ("right", "left")}),
        (DynamicPriorEmbedding, {"time": (2000, 2001)}),
    ],
)
def test_a_side_that_never_uses_its_words_gives_no_contrast(kind, slices):
    X = FRAME.assign(text=FRAME["text"] + np.where(ROWS % 3, "", " levy"))
    bootstrap, [(name, (first, second))] = fit(kind, X), slices.items()
    message = f"No use of 'levy' in .* '{second}'"
    with pytest.warns(UserWarning, match=message):
        assert np.isnan(bootstrap.word_contrast("levy", **slices)["pvalue"][0])
    with pytest.warns(UserWarning, match=message):
        assert bootstrap.word_contrast(["levy", "sun"], **slices)["pvalue"][0] > 0
    with pytest.warns(UserWarning, match=message):
        bootstrap.word_intervals("levy", **{name: second})
    assert bootstrap.word_contrast("levy", "sun", **{name: first})["std"][0] > 0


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


def test_a_mark_for_no_label_is_refused(static):
    with pytest.raises(ValueError, match="by holds 'NA'"):
        static.document_intervals(TEXTS, ["left", "NA"] * 60)
    with pytest.raises(ValueError, match="groups holds 'NA'"):
        static.document_intervals(FRAME, "paper", groups=["Ann", "Bo", "NA"] * 40)


def test_a_mean_needs_groups_if_the_fit_had_them():
    with pytest.raises(ValueError, match="needs its documents' groups"):
        fit(groups="speaker").document_intervals(FRAME, "paper")


def test_means_leave_out_documents_without_a_known_word(static):
    warnings.filterwarnings("ignore", ".* hold no word of the vocabulary")
    texts = ["", "unheard", *TEXTS, "", "unheard", ""]
    by = ["all empty", "all empty", *FRAME["paper"], "grim", "grim", "sunny"]
    found = pd.DataFrame(static.document_intervals(texts, by))
    expected = pd.DataFrame(static.document_intervals(TEXTS, FRAME["paper"]))
    pd.testing.assert_frame_equal(found[1:].reset_index(drop=True), expected)
    assert found["n_documents"][0] == 0
    assert found.loc[0, ["score", "low", "high", "std"]].isna().all()
    assert_allclose(
        static.document_contrast(texts, by, "sunny", "grim")["low"],
        static.document_contrast(FRAME, "paper", "sunny", "grim")["low"],
    )
    assert np.isnan(static.document_contrast(texts, by, "grim", "all empty")["score"])
    assert np.isnan(static.document_intervals(["", ""], ["a", "a"])["score"]).all()


def test_labels_whose_index_is_in_another_order_are_refused(static):
    shuffled = FRAME.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="index of groups"):
        fit(X=FRAME["text"], groups=shuffled["speaker"])
    with pytest.raises(ValueError, match="index of by"):
        static.document_contrast(FRAME, shuffled["paper"], "sunny", "grim")
    with pytest.raises(ValueError, match="index of groups"):
        static.document_intervals(FRAME, "paper", groups=shuffled["speaker"])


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
    assert table["a"][0] == "sun, Joy"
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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_bootstrap_of_version_2_keeps_its_intervals_of_means():
    """The expected numbers are those of release 0.2.0."""
    old = skprior.load(VERSION_1.parents[1] / "0.2.0" / "bootstrap_adapted.skprior")
    texts, by = TEXTS[:30], ROWS[:30] < 8
    assert_allclose(
        old.document_intervals(texts, by)["low"], [-0.220055, -0.281083], rtol=1e-4
    )
    contrast = old.document_contrast(texts, by, True, False)
    assert_allclose(contrast["low"], -0.356367, rtol=1e-4)

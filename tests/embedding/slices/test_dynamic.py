import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

from skprior import DynamicPriorEmbedding
from tests.estimators import HAPPY, SAD, SMALL_PRIOR, two_topics

TEXTS, LABELS = two_topics(240)
ERA = np.arange(len(TEXTS)) % 3
# "flip" keeps happy company in the first era and sad company in the last.
STORY = [
    text.replace("of", "flip") if era == (0 if happy else 2) else text
    for text, happy, era in zip(TEXTS, LABELS, ERA, strict=True)
]


def make(**params):
    settings = {**SMALL_PRIOR, "n_components": 4, "sigma_d": 0.1}
    return DynamicPriorEmbedding(**{**settings, **params})


def pairs(times):
    return [(text, times[era]) for text, era in zip(STORY, ERA, strict=True)]


@pytest.fixture(scope="module")
def model():
    return make().fit(pairs([9, 10, 11]))


def test_a_planted_flip_is_found(model):
    [[early, _, late]] = model.trajectory(["flip"])
    assert early > 0 > late
    # "of" is left with the company that "flip" lacks, so it moves the other way.
    changes = dict(model.most_changed(n=2))
    assert changes["flip"] == pytest.approx(late - early)
    assert changes["of"] > 0
    assert set(dict(model.most_drifted(2))) == {"flip", "of"}
    assert model.most_similar("flip", 1, time=9)[0][0] in HAPPY
    assert model.most_similar("flip", 1, time=11)[0][0] in SAD
    assert "flip" in dict(model.top_words(n=7, pole="negative", time=11))


def test_attributes(model):
    n_words = len(model.vocabulary_)
    assert model.word_vectors_.shape == (3, n_words, 4)
    assert_array_equal(model.slice_counts_.sum(axis=0), model.word_counts_)
    assert model.slice_counts_[1, model.vocabulary_["flip"]] == 0
    assert_allclose(model.trajectory(["good", "bad"]), [[1] * 3, [-1] * 3], atol=1e-2)


@pytest.mark.filterwarnings("ignore:The time .* lies far outside")
def test_times_choose_their_own_or_the_nearest_slice(model):
    [path] = model.trajectory(["flip"])
    times, expected = [-5, 9, 9.6, 10.4, 1854020000], path[[0, 0, 1, 1, 2]]
    assert_allclose([model.word_scores(["flip"], time=t)[0] for t in times], expected)
    assert_allclose(
        model.transform([("flip", t) for t in times])[:, -1], expected, 1e-5
    )
    assert model.word_scores(["flip"])[0] == pytest.approx(path.mean(), abs=1e-6)
    with pytest.raises(ValueError, match="numbers"):
        model.word_scores(["flip"], time="2001-01-01")


DAYS = ["1600-01-09", "1600-01-10", "1600-01-11"]


@pytest.mark.parametrize(
    "times",
    [
        ["9", "10", "11"],
        [0.5, 0.75, 1.0],
        [1854020000, 1854030000, 1854040000],
        DAYS,
        np.array(DAYS, dtype="datetime64[D]"),
        [datetime.date.fromisoformat(day) for day in DAYS],
        pd.period_range("2001-01-01", periods=3, freq="D"),
        pd.date_range("2001-01-01", periods=3, freq="h", tz="UTC"),
        pd.Categorical(["old", "mid", "new"], ["old", "mid", "new"], ordered=True),
    ],
    ids=lambda times: type(times[0]).__name__,
)
def test_any_way_of_writing_time_gives_the_same_model(model, times):
    frame = pd.DataFrame({"text": STORY, "time": pd.Series(times).take(ERA).array})
    other = make().fit(frame)
    assert_array_equal(other.word_vectors_, model.word_vectors_)
    assert_array_equal(
        other.transform(pairs(times)), model.transform(pairs([9, 10, 11]))
    )
    for time in (times[2], other.times_[2]):
        assert (
            other.word_scores(["flip"], time=time) == model.trajectory(["flip"])[0, 2]
        )


@pytest.mark.parametrize(
    "times", [[2000, 2001, 2002], pd.period_range("2000", periods=3, freq="Y")]
)
def test_a_date_belongs_to_its_year(times):
    model = make().fit(pairs(times))
    for time in ("2000-12-31", pd.Period("2000Q4")):
        assert (
            model.word_scores(["flip"], time=time) == model.trajectory(["flip"])[0, 0]
        )


def test_context_vectors_have_no_change_to_rank():
    with pytest.raises(ValueError, match="vectors="):
        make(vectors="context").fit(pairs([1, 2, 3])).most_changed()


def test_unsorted_times_give_sorted_slices():
    model = make().fit(pairs(["100", "9", "10"]))
    assert model.times_.tolist() == [9, 10, 100]


@pytest.mark.parametrize("bad", [None, np.nan, pd.NaT, pd.NA, "03/04/2001", "", True])
def test_a_bad_time_names_its_row(bad):
    with pytest.raises(ValueError, match="row 1 "):
        make().fit(pairs([2000, bad, 2002]))


def test_missing_times_say_how_to_pass_them():
    with pytest.raises(ValueError, match=r"\(document, time\)"):
        make().fit(STORY)
    with pytest.raises(ValueError, match=r"time_column.*'year'"):
        make().fit(pd.DataFrame({"text": STORY, "year": ERA}))


def test_too_many_slices_point_to_time_bins():
    X = [(STORY[i % 240], 1854020000 + i) for i in range(3000)]
    for time_bins in (None, 1854020000, range(1854020000)):
        with pytest.raises(ValueError, match="time_bins"):
            make(time_bins=time_bins).fit(X)
    assert len(make(time_bins=3, max_iter=1).fit(X).times_) == 3


@pytest.mark.parametrize(
    ("times", "time_bins", "first_edges"),
    [
        ([0, 15, 30], 3, [0, 10]),
        ([0, 10, 30], [0, 10, 20, 30], [0, 10]),
        (["2000-01-01", "2000-01-05", "2000-01-10"], 3, ["2000-01-01", "2000-01-04"]),
        (
            ["2001-05-01", "2002-12-31", "2003-01-01"],
            range(2001, 2005),
            ["2001", "2002"],
        ),
    ],
)
def test_time_bins(model, times, time_bins, first_edges):
    binned = make(time_bins=time_bins).fit(pairs(times))
    assert_array_equal(binned.slice_counts_, model.slice_counts_)
    assert_array_equal(binned.times_[:2], np.array(first_edges, binned.times_.dtype))


@pytest.mark.parametrize(
    "time_bins", [0, "decade", [5], [11, 10, 9], [10, 11], 2.5, np.array(3)]
)
def test_bad_time_bins(time_bins):
    with pytest.raises((TypeError, ValueError), match="time_bins"):
        make(time_bins=time_bins).fit(pairs([9, 10, 11]))


def test_the_walk_bridges_empty_slices_by_their_gaps():
    model = make(time_bins=[0, 1, 2, 7, 8], n_views=1).fit(pairs([0, 0, 8]))
    assert model.slice_counts_.any(axis=1).tolist() == [True, False, False, True]
    [path] = model.trajectory(["flip"])
    assert_allclose(
        path, np.interp([0.5, 1.5, 4.5, 7.5], [0.5, 7.5], path[[0, 3]]), atol=1e-4
    )


@pytest.mark.parametrize("time_bins", [None, 4])
def test_one_slice(time_bins):
    model = make(time_bins=time_bins).fit(pairs([5, 5, 5]))
    assert (model.trajectory(["sun", "rain"]) * [[1], [-1]] > 0).tolist() == [
        [True]
    ] * 2


@pytest.mark.parametrize("sigma_d", [1e-10, 1e-300])
def test_slices_coincide_as_sigma_d_vanishes(sigma_d):
    vectors = make(sigma_d=sigma_d).fit(pairs([1, 2, 3])).word_vectors_
    assert np.ptp(vectors, axis=0).max() < 1e-5 < 0.1 < vectors.std()


def test_truncated_anchors_keep_their_sign_in_every_slice():
    anchors = {"mood": {"positive": [*HAPPY[:4], "flip"], "negative": SAD[:4]}}
    model = make(anchors=anchors, prior="truncated", vectors="word", sigma_d=1)
    [path] = model.fit(pairs([1, 2, 3])).trajectory(["flip"])
    assert path[0] > path[2] == 0


def test_early_stopping():
    model = make(early_stopping=True, tol=10).fit(pairs([1, 2, 3]) * 3)
    assert model.n_iter_ == len(model.validation_scores_) == 6


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, None])
def test_time_survives_cross_validation(form):
    X = form({"text": STORY, "time": ERA}) if form else pairs([0, 1, 2])
    pipeline = make_pipeline(make(), LogisticRegression())
    grid = {"dynamicpriorembedding__sigma_d": [0.01, 0.1]}
    search = GridSearchCV(pipeline, grid, scoring="accuracy", cv=2, error_score="raise")
    assert search.fit(X, LABELS).best_score_ > 0.95
    assert np.mean(cross_val_predict(pipeline, X, LABELS, cv=2) == LABELS) > 0.95


def test_all_slices_vectors_are_refused_where_they_would_not_fit(machine_memory):
    pairs = [([f"w{i}", f"v{i}"], i) for i in range(200)]
    machine_memory(50e6)
    model = DynamicPriorEmbedding(200, min_count=1, max_iter=1).fit(pairs)
    assert len(model.most_similar("w0", time=0)) == 1
    with pytest.raises(ValueError, match=r"word_vectors_ would take.*word_table"):
        _ = model.word_vectors_

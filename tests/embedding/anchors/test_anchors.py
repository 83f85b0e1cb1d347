import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprior import PriorBernoulliEmbedding
from tests.estimators import HAPPY, SAD, two_topics

TEXTS = two_topics()[0]


def fit(positive=("good",), negative=("bad",), neutral=(), texts=TEXTS, **params):
    poles = {"positive": positive, "negative": negative, "neutral": neutral}
    settings = {"anchors": {"mood": poles}, "max_iter": 10, "subsample": None}
    return PriorBernoulliEmbedding(4, random_state=0, **settings | params).fit(texts)


def report(model, *columns):
    table = model.anchor_report_
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


@pytest.mark.parametrize("container", [list, tuple, set, np.array, pd.Series])
def test_anchors_are_normalised_like_the_text(container):
    model = fit(container([" Good ", "WARM", "warm", "good"]))
    assert_array_equal(model.word_vectors_, fit(["good", "warm"]).word_vectors_)


@pytest.mark.parametrize("params", [{"stop_words": "english"}, {"max_features": 1}])
def test_anchors_stay_in_the_vocabulary(params):
    model = fit(["he"], ["she"], texts=["he and she", *TEXTS[:4]] * 5, **params)
    assert {"he", "she"} <= set(model.vocabulary_)
    assert "and" not in model.vocabulary_


def test_lost_anchors_get_one_warning_and_a_reason():
    with pytest.warns(UserWarning, match=r"'nowhere', 'rare', 'zz\*'") as caught:
        model = fit(["good", "nowhere", "rare", "zz*"], texts=[*TEXTS, "rare rare"])
    assert len(caught) == 1
    n_good = " ".join(TEXTS).split().count("good")
    assert report(model, "anchor", "count", "used", "reason")[:4] == [
        ("good", n_good, True, ""),
        ("nowhere", 0, False, "absent"),
        ("rare", 2, False, "below min_count"),
        ("zz*", 0, False, "no match"),
    ]


@pytest.mark.parametrize(
    ("anchors", "message"),
    [
        ({"m": {"positive": [], "negative": ["bad"]}}, "positive.*empty"),
        ({"m": {"positive": ["good"]}}, "negative.*empty"),
        ({"m": {"positive": ["good"], "negative": ["zzz"]}}, "negative pole.*'zzz'"),
        ({"m": {"positive": ["Bad"], "negative": ["bad"]}}, "'bad' on both poles"),
        ({"m": {"positive": ["b*"], "negative": ["*d"]}}, "'bad' on both poles"),
        ({"m": {"positive": "good", "negative": ["bad"]}}, r"list.*\['good'\]"),
        ({"m": {"positive": iter(["good"]), "negative": ["bad"]}}, "iterator"),
        ({"m": {"positive": {"good": 1}, "negative": ["bad"]}}, "from_scores"),
        ({"m": {"positive": [np.nan], "negative": ["bad"]}}, "nan"),
        ({"m": {"postive": ["good"], "negative": ["bad"]}}, "'postive'"),
        ({"mood": ["good"]}, "second class.*map poles to words"),
        ({"up": ["good"], "down": []}, "'down'. is empty"),
        ({"up": "good", "down": "bad"}, r"list.*\['good'\]"),
        ({"up": ["good"], "down": ["bad"], "flat": ["zzz"]}, "pole of 'flat'.*'zzz'"),
        ({"positive": ["good"], "negative": ["good"]}, "'good' on both poles"),
        ("anchors.csv", "read_anchors"),
        ({k: {"positive": ["good"], "negative": ["bad"]} for k in "abcde"}, "n_comp"),
    ],
)
def test_bad_anchors(anchors, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(anchors=anchors)


def test_wildcards_and_exact_entries():
    model = fit(["g*", "s??"], ["bad", "gift"], neutral=["good", "bad"])
    assert report(model, "pole", "anchor", "word", "used") == [
        ("positive", "g*", "gift", False),
        ("positive", "g*", "good", False),
        ("positive", "s??", "sun", True),
        ("negative", "bad", "bad", True),
        ("negative", "gift", "gift", True),
        ("neutral", "good", "good", True),
        ("neutral", "bad", "bad", False),
    ]
    assert_allclose(model.word_scores(["sun", "gift", "bad"]), [1, -1, -1], atol=1e-2)


@pytest.mark.parametrize("split", [False, True], ids=["strings", "tokens"])
def test_phrases_are_joined_before_counting(split):
    texts = ["New York is new", "new york city well-known", "old town old towns"] * 6
    texts += ["new", "york"]
    X = [text.split() for text in texts] if split else texts
    positive = ["New  York", "new york city", "well-known"]
    model = fit(positive, ["old tow*"], texts=X, min_count=1)
    counts = dict(zip(model.vocabulary_, model.word_counts_, strict=True))
    names = ["new york", "new york city", "well-known", "old town", "old towns", "is"]
    assert counts == {**dict.fromkeys(names, 6), "new": 7, "york": 1}
    assert_allclose(model.word_scores(["NEW YORK", "old towns"]), [1, -1], atol=1e-2)
    assert model.transform(["new york"])[0, -1] == pytest.approx(1, abs=1e-2)


def test_emoticons_are_neither_patterns_nor_letters():
    with pytest.warns(UserWarning, match=r"':d', '\?'"):
        model = fit(["good", ":D", "?"], texts=[*TEXTS, "d d d d d"])
    assert report(model, "used") == [(True,), (False,), (False,), (True,)]


@pytest.mark.parametrize("prior", ["strict", "weak", "truncated"])
def test_each_prior_places_the_other_words(prior):
    with warnings.catch_warnings(action="error"):
        model = fit(HAPPY[:3], SAD[:3], ["the"], prior=prior, max_iter=30)
    if prior == "strict":
        # Anchors are a third of this text, so other contexts have to offset them.
        model.set_params(vectors="word")
    assert (model.word_scores(HAPPY[3:]) > 0).all()
    assert (model.word_scores(SAD[3:]) < 0).all()
    good = model.word_vectors_[model.vocabulary_["good"]]
    assert (abs(good[-1] - 1) < 1e-2) == (prior != "truncated")
    assert (np.abs(good[:-1]).max() < 1e-3) == (prior == "strict")


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("max_iter", [1, 5])
def test_truncated_anchors_never_cross_zero(simd, max_iter, n_jobs):
    # Each pole has an anchor that the text pulls to the other side.
    positive, negative = [*HAPPY[:4], "rain"], [*SAD[:4], "sun"]
    params = {"prior": "truncated", "max_iter": max_iter, "n_jobs": n_jobs}
    model = fit(positive, negative, texts=TEXTS * 10, **params)
    for vectors in ("word", "context"):
        model.set_params(vectors=vectors)
        assert (
            model.word_scores(positive).min() >= 0 >= model.word_scores(negative).max()
        )


def test_the_longer_of_two_stems_takes_a_word():
    texts = [*TEXTS, *["storms stormless"] * 5]
    model = fit(["good", "stormles*"], ["bad", "storm*"], texts=texts)
    used = {
        word: score for word, score, ok in report(model, "word", "score", "used") if ok
    }
    assert (used["stormless"], used["storms"]) == (1, -1)


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_grades_reach_the_report_beside_the_poles(container):
    scores = {"Warm": 0.5, "warm": 0.7, "s??": 0.25, "new york": -2, "good": 0.1}
    poles = {"positive": ["good"], "neutral": ["the"], "scores": container(scores)}
    model = fit(anchors={"mood": poles}, texts=[*TEXTS, *["New York"] * 5])
    assert report(model, "pole", "word", "score", "used") == [
        ("positive", "good", 1, True),
        ("neutral", "the", 0, True),
        ("graded", "warm", 0.6, True),
        ("graded", "sun", 0.25, True),
        ("graded", "new york", -2, True),
        ("graded", "good", 0.1, False),
    ]


@pytest.mark.parametrize(
    ("poles", "message"),
    [
        ({"scores": {"good": 1, "bad": np.nan}}, "'bad' the score nan"),
        ({"scores": {"good": np.inf, "bad": -1}}, "'good' the score inf"),
        ({"scores": {"good": "1", "bad": -1}}, "'good' the score '1'"),
        ({"scores": {"good": True, "bad": -1}}, "'good' the score True"),
        ({"scores": {"good": 8, "bad": 2}}, "both signs.*midpoint"),
        ({"scores": {"good": 1, "bad": 0}}, "both signs"),
        ({"scores": {}}, "empty"),
        ({"scores": ["good", "bad"]}, "map words to numbers"),
        ({"scores": {"good": 1, "Good": -1}}, "'good' on both poles"),
        ({"scores": {"good": -1}, "positive": ["good"]}, "'good' on both poles"),
        ({"scores": {"good": 1, "zzz": -1}}, "negative pole.*'zzz'"),
    ],
)
def test_bad_grades(poles, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(anchors={"mood": poles})


def test_thousands_of_absent_grades_get_one_short_warning():
    scores = {f"absent{i}": 0.5 for i in range(5000)} | {"good": 1, "bad": -1}
    with pytest.warns(UserWarning, match="4,960 more") as caught:
        fit(anchors={"mood": {"scores": scores}})
    assert len(caught) == 1
    assert len(str(caught[0].message)) < 1000


def test_the_truncated_prior_holds_a_grade_of_zero_like_a_neutral_word():
    anchors = {"mood": {"scores": {"good": 1, "bad": -1, HAPPY[2]: 0}}}
    model = fit(anchors=anchors, prior="truncated", psi=1e-6)
    assert model.word_scores(HAPPY[2]) == pytest.approx(0, abs=0.01)

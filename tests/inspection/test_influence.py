import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from skprior import DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior.inspection import anchor_influence
from skprior.inspection._influence import _judge, _pair_off
from tests.estimators import two_topics

TEXTS = [text.replace("gift", "fair play") for text in two_topics(200)[0]]


def model(positive, negative, kind=PriorBernoulliEmbedding, **params):
    anchors = {"mood": {"positive": positive, "negative": negative, "neutral": ["the"]}}
    return kind(
        4, anchors=anchors, max_iter=5, subsample=None, random_state=0, **params
    )


def check(*args, **options):
    return pd.DataFrame(anchor_influence(*args, **options)).set_index("word")


@pytest.mark.parametrize("kind", [PriorBernoulliEmbedding, DynamicPriorEmbedding])
def test_a_misplaced_anchor_is_on_the_wrong_side(kind):
    estimator = model(
        ["good", "warm", "kind", "joy", "pain"], ["bad", "cold", "dark", "fear"], kind
    )
    X = TEXTS
    if kind is DynamicPriorEmbedding:
        X = [(text, row % 2) for row, text in enumerate(TEXTS)]
    table = check(estimator, X)
    assert len(table) == 9
    assert table.index[table["wrong_side"]].tolist() == ["pain"]
    assert table["influence"].is_monotonic_decreasing
    assert not hasattr(estimator, "vocabulary_")


def test_a_pinned_antonym_does_not_put_an_anchor_on_the_wrong_side():
    # "good" and "bad" share most of their contexts.
    X = [
        text.replace("good", "song").replace("bad", "loss")
        for text in two_topics(200)[0]
    ]
    X += ["quite good news today", "quite bad news today"] * 100
    X += ["sun joy good gift", "rain pain bad fear"] * 30
    positive = ["good", "warm", "kind", "sun", "pain"]
    negative = ["bad", "cold", "cruel", "dark"]
    alone = model(positive, negative[1:], n_views=1).fit(X)
    assert alone.word_scores(["bad"])[0] > 0.2
    table = check(model(positive, negative, n_views=1), X)
    assert table.index[table["wrong_side"]].tolist() == ["pain"]
    assert table["score"]["bad"] < 0 < table["score"]["good"]


def test_graded_anchors_are_judged_by_their_sign():
    scores = {"good": 0.9, "warm": 0.5, "joy": 0.8, "the": 0.0, "pain": 0.7}
    scores |= {"bad": -0.9, "cold": -0.4, "dark": -0.6}
    estimator = model([], []).set_params(anchors={"mood": {"scores": scores}})
    table = check(estimator, TEXTS)
    assert set(table.index) == set(scores) - {"the"}
    assert table.index[table["wrong_side"]].tolist() == ["pain"]


def test_a_row_equals_a_fit_without_that_anchor():
    estimator = model(["good", "warm"], ["bad", "cold"])
    row = check(estimator, TEXTS, words=["sun"]).loc["cold"]
    full, without = (
        clone(estimator).fit(TEXTS),
        model(["good", "warm"], ["bad"]).fit(TEXTS),
    )
    ordinary = set(full.vocabulary_) - {"good", "warm", "bad", "cold", "the"}
    shift = abs(without.word_scores(["sun"]) - full.word_scores(["sun"]))[0]
    assert row["score"] == pytest.approx(without.word_scores(["cold"])[0])
    assert row["influence"] == pytest.approx(
        shift / full.word_scores(ordinary).std(), 1e-4
    )


def test_wildcards_phrases_and_stop_words_can_be_left_out():
    estimator = model(["good", "fair play", "s*"], ["bad", "?ain"], stop_words=["bad"])
    table = check(estimator, TEXTS)
    assert set(table.index) == {
        "good",
        "fair play",
        "sun",
        "song",
        "bad",
        "rain",
        "pain",
    }
    assert table["fold"]["sun"] == table["fold"]["song"]
    assert table["fold"].nunique() == 5
    assert (
        np.sign(table["score"]) == np.where(table["pole"] == "positive", 1, -1)
    ).all()
    assert (abs(abs(table["score"]) - 1) > 1e-3).all()


def test_folds_bound_the_refits_and_never_empty_a_pole():
    estimator = model(["good", "warm", "kind", "joy", "sun"], ["bad", "cold"])
    table = check(estimator, TEXTS, max_refits=2)
    assert table.groupby("pole")["fold"].nunique().tolist() == [2, 2]
    assert table["influence"].nunique() == 2
    pd.testing.assert_frame_equal(
        table, check(estimator, TEXTS, max_refits=2, n_jobs=2)
    )


def test_the_only_anchor_of_a_pole_stays():
    with pytest.warns(UserWarning, match="only anchor: 'bad'"):
        table = check(model(["good", "warm"], ["bad"]), TEXTS)
    assert table["score"].isna().tolist() == [False, False, True]
    with pytest.raises(ValueError, match="Each pole has one anchor"):
        check(model(["good"], ["bad"]), TEXTS)


def test_other_dimensions_keep_their_anchors():
    estimator = model(["good", "warm"], ["bad", "cold"])
    estimator.anchors["gloom"] = {
        "positive": ["bad", "dark"],
        "negative": ["sun", "joy"],
    }
    table = check(estimator, TEXTS, dimension="gloom")
    assert set(table.index) == {"bad", "dark", "sun", "joy"}
    with pytest.raises(ValueError, match="dimension must be"):
        check(estimator, TEXTS)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("own", "antonym", "expected"),
    [
        (0.3, -0.5, 0.3),
        (-0.2, -0.6, 0.2),  # Both are drawn across, in the right order.
        (-0.6, -0.2, -0.6),
        (0.1, 0.5, 0.1),  # It is the antonym that is misplaced.
    ],
)
def test_a_pair_in_the_right_order_is_measured_from_its_middle(
    own, antonym, expected, side
):
    assert _judge(side * own, side * antonym, side) == pytest.approx(side * expected)


def test_antonyms_never_take_more_than_half_of_a_pole():
    sides, vectors = np.repeat([1.0, -1.0], 3), np.vstack([np.eye(3), np.eye(3)])
    is_across, pulls = np.ones(6, dtype=bool), np.ones(6)
    rows, everyone = np.arange(6), np.ones(6, dtype=bool)
    assert _pair_off(rows == 1, is_across, sides, everyone, vectors, pulls) == {1: 4}
    assert _pair_off(rows < 2, is_across, sides, everyone, vectors, pulls) == {
        0: 3,
        1: 3,
    }
    dropped = np.isin(rows, [0, 3, 4])
    assert 0 not in _pair_off(dropped, is_across, sides, everyone, vectors, pulls)
    assert _pair_off(rows == 1, is_across, sides, rows < 5, vectors, pulls) == {1: 4}
    # The closest antonym is the only one that pretrained knows.
    assert _pair_off(rows == 1, is_across, sides, rows == 4, vectors, pulls) == {1: 3}


def pretrained_without(*unknown):
    rng, words = np.random.default_rng(0), sorted(set(" ".join(TEXTS).split()))
    return {word: rng.normal(size=8) for word in words if word not in unknown}


def test_the_only_anchor_that_pretrained_knows_stays():
    known = pretrained_without("warm")
    estimator = model(["good", "warm"], ["bad", "cold"], pretrained=known, n_views=1)
    with pytest.warns(UserWarning, match="that pretrained knows: 'good'"):
        table = check(estimator, TEXTS)
    assert table.index[table["influence"].isna()].tolist() == ["good"]


@pytest.mark.parametrize("seed", range(4))
def test_no_fold_takes_all_the_anchors_that_pretrained_knows(seed):
    known = pretrained_without("kind", "joy", "sun")
    positive = ["good", "warm", "kind", "joy", "sun"]
    estimator = model(positive, ["bad", "cold"], pretrained=known, n_views=1)
    table = check(estimator, TEXTS, max_refits=2, random_state=seed)
    assert {table["fold"]["good"], table["fold"]["warm"]} == {0, 1}

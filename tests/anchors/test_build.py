import numpy as np
import pandas as pd
import polars as pl
import pytest

from skprior.anchors import from_pairs, from_scores

WORDS, SCORES = ["good", "fine", "so-so", "poor", "bad"], [3, 1, 0, -1, -2.5]


@pytest.mark.parametrize(
    "scores",
    [
        dict(zip(WORDS, SCORES, strict=True)),
        list(zip(WORDS, np.array(SCORES, dtype="float32"), strict=True)),
        pd.Series(SCORES, index=WORDS),
        pd.DataFrame({"word": WORDS, "score": SCORES}),
        pl.DataFrame({"word": WORDS, "score": np.array(SCORES)}),
    ],
    ids=["dict", "pairs", "series", "pandas", "polars"],
)
def test_scores_from_any_container(scores):
    assert from_scores(scores, "tone") == {
        "tone": {
            "positive": ["good", "fine"],
            "negative": ["poor", "bad"],
            "neutral": ["so-so"],
        }
    }


@pytest.mark.parametrize("option", [{"threshold": 0.3}, {"max_words": 1}])
def test_scores_keep_the_strongest(option):
    scores = {"fine": 5.1, "good": 5.3, "poor": 4.9, "bad": 1}
    assert from_scores(scores, midpoint=5, **option) == {
        "dimension": {"positive": ["good"], "negative": ["bad"]}
    }


def test_unrated_and_contradictory_words_are_reported():
    scores = [("a", 1), ("b", -1), ("c", np.nan), ("d", None), ("e", 2), ("e", -1)]
    with pytest.warns(UserWarning, match="no score: 'c', 'd'.*both sides: 'e'"):
        anchors = from_scores(scores)
    assert anchors == {"dimension": {"positive": ["a"], "negative": ["b"]}}


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({"good": 8, "bad": 2}, {}, "from 2 to 8. Set midpoint"),
        ({"good": 1, "bad": -1}, {"threshold": 2}, "Lower threshold"),
        ({"good": "3"}, {}, r"scores\[0\].*finite number"),
        ({"good": np.inf}, {}, "finite number"),
        ({3: 1}, {}, "expected a word"),
        ({}, {}, "no word has"),
        ("afinn.txt", {}, "read_anchors"),
        ({"good": 1}, {"threshold": -1}, "threshold must"),
        ({"good": 1}, {"max_words": 0}, "max_words must"),
        ({"good": 1}, {"midpoint": None}, "midpoint must"),
    ],
)
def test_bad_scores(scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        from_scores(scores, **options)


@pytest.mark.parametrize("container", [list, iter, np.array, pd.DataFrame])
def test_pairs_from_any_container(container):
    pairs = container([("she", "he"), (" first  lady", "he"), ("wom?n", "m?n")])
    assert from_pairs(pairs, "gender", neutral=["the"]) == {
        "gender": {
            "positive": ["she", "first lady", "wom?n"],
            "negative": ["he", "m?n"],
            "neutral": ["the"],
        }
    }


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (("he", "it"), {}, "two values"),
        ([("a", "b", "c")], {}, "two values"),
        ([{"a", "b"}], {}, "two values"),
        ([("a", "b"), ("b", "c")], {}, "more than one pole: 'b'"),
        ([("a", None)], {}, r"pairs\[0\]"),
        ([("a", "b")], {"neutral": "the"}, "list of words"),
        ([], {}, "no positive words"),
    ],
)
def test_bad_pairs(pairs, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        from_pairs(pairs, **options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "columns",
    [
        {"Negative": ["bad"], "Positive": ["good"]},
        {"pos": ["good"], "neg": ["bad"]},
        {"word": ["good"], "antonym": ["bad"]},
    ],
)
def test_pairs_follow_the_names_of_their_columns(frame, columns):
    expected = {"positive": ["good"], "negative": ["bad"]}
    assert from_pairs(frame(columns), "tone") == {"tone": expected}


def test_grades_are_scaled_about_the_midpoint():
    ratings = {"joy": 9, "calm": 6, "desk": 5, "dull": 4.5, "grief": 3}
    assert from_scores(ratings, "mood", midpoint=5, threshold=1, graded=True) == {
        "mood": {"scores": {"joy": 1, "calm": 0.25, "desk": 0, "grief": -0.5}}
    }

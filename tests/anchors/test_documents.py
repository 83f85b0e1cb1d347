import warnings

import numpy as np
import pandas as pd
import pytest

from skprior import Corpus, PriorBernoulliEmbedding
from skprior.anchors import from_documents

LEFT = "the " * 50 + "unions " * 30 + "tax " * 15 + "markets " * 5
RIGHT = ("the " * 50 + "markets " * 45 + "tax " * 5) * 2


def grades(*args, **options):
    return from_documents(*args, "right", **options)["right"]["scores"]


def test_grades_are_wordscores_shrunk_by_the_evidence():
    # Shares of each reference's text, so that the longer one does not count more.
    expected = {"markets": 0.8 * 95 / 97, "unions": -30 / 32, "tax": -0.5 * 25 / 27}
    scaled = {word: grade * 32 / 30 for word, grade in expected.items()}
    assert grades([LEFT, RIGHT], [-1, 1]) == pytest.approx(scaled)
    assert grades([LEFT, "other", RIGHT], [5, None, 17]) == pytest.approx(scaled)
    assert grades(Corpus.from_texts([RIGHT, LEFT]), [1, -1]) == pytest.approx(scaled)


def test_options_choose_the_words():
    X, y = [LEFT, RIGHT], [-1, 1]
    assert set(grades(X, y, max_words=1)) == {"markets", "unions"}
    assert set(grades(X, y, stop_words=["unions"], min_count=20)) >= {"markets", "tax"}
    assert "unions" not in grades(X, y, stop_words=["Unions"])
    assert grades(X, y, midpoint=-0.6)["tax"] > 0


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([LEFT, RIGHT], [1, 1], "two different positions"),
        ([LEFT, ""], [-1, 1], "two different positions"),
        ([LEFT, RIGHT], [1], "1 entries for 2"),
        ([LEFT, RIGHT], ["left", "right"], "'left' in row 0"),
        ([LEFT, LEFT], [-1, 1], "No word is typical"),
    ],
)
def test_bad_references(X, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        from_documents(X, y)


def test_two_manifestos_place_the_parties_in_other_elections(load_data):
    rows = load_data("manifestos")
    keys = [(row["party"], row["year"]) for row in rows]
    corpus = Corpus.from_texts(row["text"] for row in rows)
    y = [{("Lab", 1983): -1, ("Con", 1987): 1}.get(key) for key in keys]
    model = PriorBernoulliEmbedding(anchors=from_documents(corpus, y), random_state=0)
    place = dict(zip(keys, model.fit_transform(corpus)[:, -1], strict=True))
    years = {year for party, year in keys if party == "Con"} - {1983, 1987}
    assert np.mean([place["Con", year] > place["Lab", year] for year in years]) > 0.6


@pytest.mark.parametrize("midpoint", [-0.3, 0.3])
def test_a_midpoint_makes_no_anchor_of_a_word_that_all_use_alike(midpoint):
    X = ["the " * 900 + f"{word} " * 20 for word in ("unions", "markets")]
    for max_words in 1, None:
        found = grades(X, [-1, 1], midpoint=midpoint, max_words=max_words)
        assert set(found) == {"unions", "markets"}


def test_a_nullable_column_marks_documents_that_are_no_reference():
    y = pd.Series([-1, None, 1], dtype="Int64")
    assert grades([LEFT, "other", RIGHT], y) == grades([LEFT, RIGHT], [-1, 1])


def test_a_stop_phrase_is_left_out_as_in_the_embedding():
    X = [LEFT + "labour party " * 20, RIGHT]
    found = grades(X, [-1, 1], stop_words=["labour party"])
    assert set(grades(X, [-1, 1])) - set(found) == {"labour", "party"}


def test_tokens_that_would_be_read_as_patterns_or_blanks_are_no_anchors():
    X = [["unions", "m*", "\n"] * 9, ["markets", "why?", " "] * 9]
    assert grades(X, [-1, 1]) == pytest.approx({"markets": 1, "unions": -1})


def bursty_texts(rng, y, n_telling):
    """Each text repeats its words, which a test of single tokens would overrate."""
    texts = [[f"w{i}" for i in rng.integers(200, size=10)] * 5 for _ in y]
    for words, position in zip(texts, y, strict=True):
        words += ["high" if position > 0 else "low"] * n_telling
    return texts


@pytest.mark.parametrize("n_telling", [0, 1])
def test_anchors_from_noise_get_a_warning(n_telling, recwarn):
    warnings.simplefilter("always")
    rng = np.random.default_rng(0)
    for _ in range(20):
        y = rng.normal(size=80)
        from_documents(bursty_texts(rng, y, n_telling), y)
    n_warned = sum("may be noise" in str(warning.message) for warning in recwarn)
    assert n_warned == 0 if n_telling else n_warned >= 17


def test_two_references_are_judged_by_their_pieces(recwarn):
    from_documents([LEFT, RIGHT], [-1, 1])
    assert not recwarn
    warnings.simplefilter("always")
    for words in np.random.default_rng(0).choice(list("abcdefghij"), (20, 2, 1000)):
        from_documents(words.tolist(), [-1, 1])
    assert sum("may be noise" in str(warning.message) for warning in recwarn) >= 17


def test_each_distinct_position_is_a_reference():
    rng = np.random.default_rng(0)
    y = rng.normal(size=50)
    counts = rng.poisson(np.exp(1 + np.outer(y, [-0.5, -0.2, 0.3, 0.6]))) + 1
    shares = counts / counts.sum(axis=1, keepdims=True)
    n_uses = counts.sum(axis=0)
    places = (y - y.mean()) @ shares / shares.sum(axis=0) * n_uses / (n_uses + 2)
    found = grades([np.repeat(list("abcd"), row).tolist() for row in counts], y)
    assert [found[word] for word in "abcd"] == pytest.approx(places / abs(places).max())


def test_a_mark_for_no_position_is_refused():
    texts = ["we back unions " * 10, "we back markets " * 10, "we back both " * 10]
    with pytest.raises(ValueError, match=r"y holds -99.*None or NaN"):
        from_documents(texts, [-1, 1, -99])

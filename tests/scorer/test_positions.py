"""Positions of groups, and their intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.scorer.planted import first, rated, scorer

TEXTS, Y = rated()


@pytest.fixture(scope="module")
def model():
    return scorer().fit(TEXTS)


def test_the_anchors_own_rates_outweigh_their_neighbours_once_there_are_many(model):
    # Both speak of sad things, but one takes the good side.
    texts = [
        "good" + " rain pain loss fear dark cruel" * 3,
        "bad" + " sun joy gift song kind bright" * 3,
    ]
    hopeful, gloomy = model.predict(texts)
    assert hopeful < gloomy
    table = model.positions(texts * 50, ["hopeful", "gloomy"] * 50)
    assert table["by"].tolist() == ["gloomy", "hopeful"]
    assert table["n_documents"].tolist() == [50, 50]
    assert table["score"][0] < 0 < table["score"][1]


def test_a_position_is_the_mean_log_ratio_and_depends_on_its_own_documents(model):
    frame = pd.DataFrame({"text": TEXTS[:80], "side": np.arange(80) // 40})
    words, everything = " ".join(TEXTS[:40]).split(), " ".join(TEXTS).split()
    mean, ratios = model.scores_[:40].mean(), []
    for word, sign in ("good", 1), ("warm", 1), ("bad", -1), ("cold", -1):
        expected = everything.count(word) / len(everything) * len(words)
        seen = words.count(word) + np.exp(sign * mean / 2)
        ratios.append(sign * np.log(seen / (expected + 1)))
    assert model.positions(frame, "side")["score"][0] == pytest.approx(
        2 * np.mean(ratios)
    )


def test_intervals_match_the_spread_of_positions_and_respect_groups(model):
    texts, _ = rated(6000, seed=2)
    by = np.arange(6000) // 30
    table = model.positions(texts, by)
    truth = table["score"].mean()
    assert 0.9 < np.mean((table["low"] < truth) & (truth < table["high"])) < 0.99
    copies = np.tile(np.arange(300), 4), np.tile(by[:300], 4)
    widths = [
        np.mean(found["high"] - found["low"])
        for groups in (None, copies[0])
        for found in [model.positions(texts[:300] * 4, copies[1], groups=groups)]
    ]
    assert widths[1] / widths[0] == pytest.approx(2.1, abs=0.1)


def test_with_labels_a_position_is_a_mean_with_students_interval():
    model = scorer().fit(TEXTS, first(Y, 50))
    with pytest.warns(UserWarning, match="no interval: 'b'"):
        table = model.positions(TEXTS[:21], ["a"] * 20 + ["b"], confidence=0.9)
    scores = model.predict(TEXTS[:21])
    assert_allclose(table["score"], [scores[:20].mean(), scores[20]])
    expected = stats.ttest_1samp(scores[:20], 0).confidence_interval(0.9)
    assert_allclose([table["low"], table["high"]], np.c_[expected, [np.nan] * 2])

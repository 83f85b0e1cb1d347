"""Positions of groups, and their intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.concept.planted import first, rated, scorer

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


@pytest.mark.parametrize("n_coded", [400, 40], ids=["own codes", "few codes"])
def test_with_labels_intervals_hold_the_mean_ratings(n_coded):
    texts, y = rated(1200, seed=3)
    rng = np.random.default_rng(0)
    y += rng.normal(0, 10, len(y))  # which no score can know, and which sets the sides
    by = np.argsort(np.argsort(y + rng.normal(0, 25, len(y)))) // 150
    truth, model = np.bincount(by, y) / 150, scorer()
    tables = [
        model.fit(
            texts, np.where(rng.permutation(1200) < n_coded, y, np.nan)
        ).positions(texts, by)
        for _ in range(5)
    ]
    assert np.mean([(t["low"] < truth) & (truth < t["high"]) for t in tables]) >= 0.9
    spread = np.mean([t["score"].std() for t in tables])
    plain = np.bincount(by, model.scores_) / 150
    assert abs(spread - truth.std()) < 0.75 * (truth.std() - plain.std())
    assert np.mean([t["high"] - t["low"] for t in tables]) < np.ptp(truth)


@pytest.mark.parametrize("y", [None, first(Y, 50)], ids=["anchors", "labels"])
def test_documents_without_a_known_word_place_nobody(y):
    model = scorer().fit(TEXTS, y)
    texts = [*TEXTS[60:81], "zzz", "", "qqq xxx", "jjj"]
    with pytest.warns(UserWarning, match="no interval: 'b', 'z'"):
        table = model.positions(texts, ["a"] * 20 + ["b", "a", "z", "z", "z"])
    assert np.isnan(table["score"]).tolist() == [False, False, True]
    alone = model.positions(TEXTS[60:80], ["a"] * 20)
    assert_allclose(table["low"], [alone["low"][0], np.nan, np.nan])

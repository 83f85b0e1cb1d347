import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprior import (
    BootstrapEmbedding,
    CategoricalPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior.plot import ComparisonDisplay, ContributionDisplay, DimensionDisplay
from tests.estimators import ANCHORS, two_topics

TEXTS, HAPPY = two_topics()
SMALL = {"n_components": 4, "max_iter": 3, "subsample": None, "random_state": 0}
# The Herald is mostly gloomy and the Sun mostly cheerful. Only the Post says "fad".
PAPERS = np.where(np.arange(120) % 3, np.where(HAPPY, "Sun", "Herald"), "Post")
FRAME = pd.DataFrame(
    {"text": [*TEXTS, *["good fad sun"] * 12], "category": [*PAPERS, *["Post"] * 12]}
)
FRAME["writer"] = np.arange(len(FRAME)) % 20


@pytest.fixture(scope="module")
def bootstrap():
    model = CategoricalPriorEmbedding(anchors=ANCHORS, text_column="text", **SMALL)
    return BootstrapEmbedding(model, 4, random_state=0).fit(FRAME)


def texts(artists):
    return [artist.get_text() for artist in artists]


def ends(lines):
    return np.array(lines.get_segments())[..., 0]


@pytest.mark.parametrize("sort", [True, False])
def test_each_category_has_its_documents_mean_and_interval(bootstrap, sort):
    options = {"groups": "writer", "confidence": 0.8}
    display = ComparisonDisplay.from_documents(
        bootstrap, FRAME, "category", sort=sort, **options
    )
    table = pd.DataFrame(bootstrap.document_intervals(FRAME, "category", **options))
    labels = ["Herald", "Post", "Sun"][:: -1 if sort else 1]
    table = table.set_index("by").loc[labels]
    sizes = FRAME["category"].value_counts()
    assert texts(display.texts_) == [f"{name} (n = {sizes[name]})" for name in labels]
    assert_allclose(display.scatters_[0].get_offsets(), np.c_[table["score"], range(3)])
    assert_allclose(ends(display.intervals_[0]), table[["low", "high"]])
    assert display.ax_.yaxis_inverted()


def test_close_means_far_from_zero_fill_the_axis():
    low, high = ComparisonDisplay(["a", "b"], [5.0, 5.1]).plot().ax_.get_xlim()
    assert 4.9 < low < 5 < 5.1 < high < 5.2


def test_each_word_has_a_dot_for_each_chosen_category(bootstrap):
    words = ["fad", "the"]
    display = ComparisonDisplay.from_estimator(
        bootstrap, words, categories=["Sun", "Post"], confidence=0.8
    )
    assert texts(display.texts_) == words
    legend = display.ax_.get_legend()
    assert texts(legend.get_texts())[:3] == ["Sun", "Post", "under 10\noccurrences"]
    for i, paper in enumerate(["Sun", "Post"]):
        table = bootstrap.word_intervals(words, category=paper, confidence=0.8)
        dots = display.scatters_[i]
        x, y = dots.get_offsets().T
        assert_allclose(x, table["score"])
        assert y.round().tolist() == [0, 1]
        assert_allclose(
            display.intervals_[i].get_segments()[1][:, 0],
            [table["low"][1], table["high"][1]],
        )
        hollow = (dots.get_facecolors() == 1).all(axis=1)
        assert hollow.tolist() == [paper == "Sun", False]


def test_a_single_word_has_a_row_for_each_category(bootstrap):
    model = bootstrap.estimator_
    display = ComparisonDisplay.from_estimator(model, "fad", sort=False)
    assert texts(display.texts_) == ["Herald (n = 0)", "Post (n = 12)", "Sun (n = 0)"]
    scores = model.category_scores(["fad"])[0]
    assert_allclose(display.scatters_[0].get_offsets()[:, 0], scores)
    assert "fad" in display.ax_.get_xlabel()
    stds = model.category_scores(["fad"], return_std=True)[1][0]
    assert_allclose(np.diff(ends(display.intervals_[0]))[:, 0], 3.92 * stds, rtol=1e-3)


def test_default_words_are_the_most_different(bootstrap):
    display = ComparisonDisplay.from_estimator(bootstrap, n=3)
    assert display.words == [w for w, _ in bootstrap.estimator_.most_different(n=3)]
    pair = ComparisonDisplay.from_estimator(bootstrap, n=99, categories=["Post", "Sun"])
    gaps = np.abs(pair.scores[:, 0] - pair.scores[:, 1])
    assert gaps[0] == gaps.max() > 10 * np.median(gaps)
    assert "good" not in pair.words


def test_other_displays_take_a_category(bootstrap):
    model = bootstrap.estimator_
    display = DimensionDisplay.from_estimator(bootstrap, "rain", category="Sun")
    assert_allclose(display.scores, model.word_scores("rain", category="Sun"))
    assert display.ax_.get_xlabel() == "mood (Sun)"
    parts = ContributionDisplay.from_estimator(bootstrap, TEXTS[0], category="Sun")
    score = model.transform([(TEXTS[0], "Sun")])[0, -1]
    assert sum(bar.get_width() for bar in parts.bars_) == pytest.approx(score, abs=1e-5)


def test_the_wrong_model_is_told_the_right_call(bootstrap):
    static = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL).fit(TEXTS)
    with pytest.raises(TypeError, match="from_documents"):
        ComparisonDisplay.from_estimator(static)
    with pytest.raises(TypeError, match="BootstrapEmbedding"):
        ComparisonDisplay.from_documents(static, TEXTS, PAPERS)
    with pytest.raises(ValueError, match="Times"):
        ComparisonDisplay.from_estimator(bootstrap, categories=["Times"])
    with pytest.raises(ValueError, match="CategoricalPriorEmbedding"):
        DimensionDisplay.from_estimator(static, category="Sun")

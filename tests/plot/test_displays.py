import importlib
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skprior import (
    BootstrapEmbedding,
    DynamicPriorEmbedding,
    GlobalPVDBOW,
    PriorBernoulliEmbedding,
    TPDMiner,
)
from skprior.plot import (
    ComparisonDisplay,
    ContributionDisplay,
    DimensionDisplay,
    PatternDisplay,
    TrajectoryDisplay,
)
from tests.estimators import ANCHORS, two_topics

TEXTS, _ = two_topics()
TWO = {**ANCHORS, "gloom": {"positive": ["dark"], "negative": ["bright"]}}
SMALL = {"n_components": 4, "max_iter": 3, "subsample": None, "random_state": 0}


@pytest.fixture(scope="module")
def bootstrap():
    X = [(text, 2000 + row % 3) for row, text in enumerate(TEXTS)]
    X += [("good fad sun", 2000)] * 12 + [("good fad", 2002)] * 3
    return BootstrapEmbedding(DynamicPriorEmbedding(anchors=TWO, **SMALL), 4).fit(X)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_rows_pair_each_word_with_its_score_and_interval(bootstrap):
    with pytest.warns(UserWarning, match="not drawn: 'nope'"):
        display = DimensionDisplay.from_estimator(
            bootstrap, ["rain", "nope", "Sun", "of"], "mood", time=2001, confidence=0.8
        )
    words = texts(display.texts_)
    assert words == ["Sun", "of", "rain"]
    table = bootstrap.word_intervals(words, "mood", time=2001, confidence=0.8)
    assert_allclose(display.scatter_.get_offsets(), np.c_[table["score"], range(3)])
    ends = np.array(display.intervals_[0].get_segments())[..., 0]
    assert_allclose(ends, np.c_[table["low"], table["high"]])
    assert display.ax_.yaxis_inverted()


def test_a_pinned_anchor_does_not_pass_for_a_precise_estimate(bootstrap):
    rows = DimensionDisplay.from_estimator(bootstrap, ["good", "sun"], "mood")
    assert np.isnan(rows.low).tolist() == [True, False]
    lines = TrajectoryDisplay.from_estimator(bootstrap, ["good", "sun"], "mood")
    assert np.isnan(lines.high).tolist() == [[True] * 3, [False] * 3]
    # On another dimension, the same word is estimated like any other.
    assert DimensionDisplay.from_estimator(bootstrap, "good", "gloom").low < np.inf


def test_default_words_are_the_two_ends():
    model = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL).fit(TEXTS)
    _, ax = plt.subplots()
    display = DimensionDisplay.from_estimator(make_pipeline(model), n=2, ax=ax)
    ends = model.top_words(n=2) + model.top_words(n=2, pole="negative")[::-1]
    assert texts(display.texts_) == [word for word, _ in ends]
    assert display.ax_ is ax
    assert not display.intervals_
    assert ax.get_xlabel() == "mood"
    assert display.poles == [("cold, bad", "warm, good")]


def test_map_puts_the_first_dimension_on_x(bootstrap):
    display = DimensionDisplay.from_estimator(
        bootstrap, ["sun", "rain"], ("gloom", "mood")
    )
    scores = [
        bootstrap.word_intervals(["sun", "rain"], d)["score"] for d in ("gloom", "mood")
    ]
    assert_allclose(display.scatter_.get_offsets().T, scores)
    assert display.ax_.get_xlabel().startswith("gloom")
    assert len(display.intervals_) == 2
    assert not DimensionDisplay.from_estimator(bootstrap, confidence=None).intervals_


def test_trajectories_have_ribbons_and_mark_thin_slices(bootstrap):
    display = TrajectoryDisplay.from_estimator(bootstrap, ["sun", "fad"], "mood")
    table = bootstrap.trajectory_intervals(["sun", "fad"], "mood")
    assert_allclose(display.lines_[0].get_ydata(), table["score"][0])
    assert_allclose(
        display.lines_[1].get_ydata(), [table["score"][1, 0], np.nan, np.nan]
    )
    thin = [line.get_xdata().tolist() for line in display.sparse_markers_]
    assert thin == [[], [2002]]
    heights = display.ribbons_[1].get_paths()[0].vertices[:, 1]
    assert set(heights) == {*table["low"][1], *table["high"][1]}
    assert texts(display.ax_.get_legend().get_texts())[:2] == ["sun", "fad"]


def test_one_fit_gives_bands_from_a_words_first_use_to_its_last():
    X = [(text, row % 6) for row, text in enumerate(TEXTS)]
    X += [("good fad sun", 1), ("good fad", 2), ("bad fad", 4)] * 12
    model = DynamicPriorEmbedding(anchors=ANCHORS, **SMALL).fit(X)
    display = TrajectoryDisplay.from_estimator(model, "fad", confidence=0.8)
    scores, stds = model.trajectory("fad", return_std=True)
    assert_allclose(
        [display.low, display.high],
        scores + [[[-1.2816]], [[1.2816]]] * stds,
        atol=1e-4,
    )
    drawn = np.vstack([line.get_xydata() for line in display.ax_.lines[:-1]])
    assert set(drawn[np.isfinite(drawn[:, 1]), 0]) == {1, 2, 3, 4}
    assert set(display.ribbons_[0].get_paths()[0].vertices[:, 0]) == {1, 2, 3, 4}
    assert np.isnan(display.lines_[0].get_ydata()[3])
    assert not TrajectoryDisplay.from_estimator(model, "fad", confidence=None).ribbons_
    with pytest.raises(ValueError, match="confidence"):
        TrajectoryDisplay.from_estimator(model, confidence=95)
    dots = DimensionDisplay.from_estimator(model, "fad", time=3, confidence=0.8)
    assert_allclose([dots.low, dots.high], [display.low[:, 3], display.high[:, 3]])


def test_a_class_of_a_codebook_faces_the_others():
    codebook = {"joy": ["good"], "woe": ["bad"], "wet": ["rain"]}
    model = PriorBernoulliEmbedding(anchors=codebook, **SMALL).fit(TEXTS)
    display = DimensionDisplay.from_estimator(model, "sun", "joy")
    assert display.poles == [("other classes", "good")]


@pytest.mark.parametrize(
    ("times", "tick"),
    [
        ([2001, 2002, 2003], "2002"),
        (["2001-01-01", "2005-01-01", "2009-01-01"], "2005"),
        (pd.Categorical(["$a$", "b", "c"], ["c", "b", "$a$"], ordered=True), "$a$"),
    ],
)
def test_time_axis_suits_the_kind_of_time(times, tick):
    X = pd.DataFrame({"text": TEXTS, "time": pd.Series(times).repeat(40).array})
    model = DynamicPriorEmbedding(anchors=ANCHORS, text_column="text", **SMALL).fit(X)
    display = TrajectoryDisplay.from_estimator(model)
    display.figure_.canvas.draw()
    assert tick in texts(display.ax_.get_xticklabels())
    assert display.words == [word for word, _ in model.most_changed(n=4)]


@pytest.mark.parametrize(
    ("method", "by", "measure"),
    [
        ("pairwise", "auto", "statistic_"),
        ("apriori", "auto", "support_"),
        ("tpd", "theta", "theta_"),
    ],
)
def test_patterns_are_the_strongest_in_order(method, by, measure):
    miner = TPDMiner(method=method).fit(TEXTS)
    display = PatternDisplay.from_estimator(miner, 5, by=by)
    strength = dict(zip(miner.patterns_, getattr(miner, measure), strict=True))
    shown = [
        tuple(label.split(" + ")) for label in texts(display.ax_.get_yticklabels())
    ]
    widths = [bar.get_width() for bar in display.bars_]
    assert_array_equal(widths, [strength[pattern] for pattern in shown])
    assert_array_equal(np.abs(widths), np.sort(np.abs(getattr(miner, measure)))[:-6:-1])


@pytest.mark.parametrize("place", ["left", "center", "right"])
def test_the_pattern_legend_covers_neither_title_nor_bars(place):
    display = PatternDisplay([tuple("abcde"[:n]) for n in range(2, 6)], [1] * 4).plot()
    title = display.ax_.set_title("The strongest patterns", loc=place)
    display.figure_.draw_without_rendering()
    legend = display.ax_.get_legend().get_window_extent()
    assert legend.x1 <= display.figure_.bbox.x1
    for artist in (title, *display.bars_):
        assert not legend.overlaps(artist.get_window_extent())


def test_patterns_of_one_order():
    miner = TPDMiner(method="apriori").fit(TEXTS)
    assert set(map(len, PatternDisplay.from_estimator(miner, order=3).patterns)) == {3}
    with pytest.raises(ValueError, match="no pattern of order 5"):
        PatternDisplay.from_estimator(miner, order=5)


def search_over(model):
    both = np.arange(len(TEXTS))
    search = GridSearchCV(model, {}, cv=[(both, both)], scoring=lambda *_: 0.0)
    return search.fit(TEXTS)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: FrozenEstimator(model.fit(TEXTS)),
        lambda model: make_pipeline(model, "passthrough").fit(TEXTS),
        lambda model: search_over(make_pipeline(model)),
    ],
    ids=["frozen", "pipeline", "search"],
)
def test_a_wrapped_model_draws_the_same(wrap):
    model = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL)
    bare = BootstrapEmbedding(model, 3, random_state=0).fit(TEXTS)
    wrapped = wrap(clone(bare))
    by = np.arange(len(TEXTS)) % 2
    for draw, name in [
        (DimensionDisplay.from_estimator, "low"),
        (lambda m: ComparisonDisplay.from_documents(m, TEXTS, by), "low"),
        (lambda m: ContributionDisplay.from_estimator(m, TEXTS[0]), "contributions"),
    ]:
        assert_allclose(getattr(draw(wrapped), name), getattr(draw(bare), name))
    shown = PatternDisplay.from_estimator(wrap(TPDMiner()), 3).patterns
    assert shown == TPDMiner().fit(TEXTS).patterns_[:3]


def test_text_passes_the_earlier_steps_of_a_pipeline():
    labels = np.arange(len(TEXTS)) % 2
    frame = pd.DataFrame({"mirrored": [text[::-1] for text in TEXTS], "side": labels})
    restore = FunctionTransformer(lambda X: [text[::-1] for text in X["mirrored"]])
    words = BootstrapEmbedding(PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL), 3)
    documents = GlobalPVDBOW(supervised=True, miner=None, **SMALL)
    for model, y in (documents, labels), (words, None):
        pipeline = make_pipeline(restore, model).fit(frame, y)
        expected = ContributionDisplay.from_estimator(model, TEXTS[0]).contributions
        for row in frame.iloc[0], frame[:1]:
            found = ContributionDisplay.from_estimator(pipeline, row).contributions
            assert_array_equal(found, expected)
    means = ComparisonDisplay.from_documents(pipeline, frame, "side")
    assert_array_equal(means.scores, words.document_intervals(TEXTS, labels)["score"])


def test_default_words_leave_out_the_rare():
    rng = np.random.default_rng(0)
    common = [" ".join(f"w{i}" for i in rng.integers(600, size=60)) for _ in range(800)]
    X = [(text, row % 2) for row, text in enumerate(common + TEXTS)]
    X += [("good fad", 0), ("bad fad", 1)] * 3
    model = DynamicPriorEmbedding(anchors=ANCHORS, n_views=1, **SMALL).fit(X)
    model.word_vectors_[1, model.vocabulary_["fad"], -1] = 50  # the wildest score
    assert DimensionDisplay.from_estimator(model, n=1, min_count=0).words[0] == "fad"
    assert "fad" not in DimensionDisplay.from_estimator(model, n=1).words
    changed = [word for word, _ in model.most_changed(n=4)]
    assert "fad" not in changed
    assert TrajectoryDisplay.from_estimator(model).words == changed
    assert "fad" in dict(model.most_changed(n=len(model.vocabulary_)))
    assert TrajectoryDisplay.from_estimator(model, "fad").words == ["fad"]


def test_default_words_of_a_slice_occur_in_it(bootstrap):
    def shown(time):
        return DimensionDisplay.from_estimator(
            bootstrap.estimator_, dimension="mood", n=99, min_count=1, time=time
        ).words

    assert set(shown(2000)) - set(shown(2001)) == {"fad"}


def test_graded_anchors_name_the_poles():
    scores = {"good": 0.9, "the": 0.1, "of": -0.2, "bad": -0.8}
    model = PriorBernoulliEmbedding(anchors={"mood": {"scores": scores}}, **SMALL)
    assert DimensionDisplay.from_estimator(model.fit(TEXTS)).poles == [("bad", "good")]


def test_bad_input(bootstrap):
    static = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL)
    with pytest.raises(NotFittedError):
        DimensionDisplay.from_estimator(static)
    static.fit(TEXTS)
    with pytest.raises(ValueError, match="No word to plot"):
        DimensionDisplay.from_estimator(static, ["nope"])
    with pytest.raises(TypeError, match="DynamicPriorEmbedding"):
        TrajectoryDisplay.from_estimator(static)
    with pytest.raises(ValueError, match="dimension must be"):
        TrajectoryDisplay.from_estimator(bootstrap)
    with pytest.raises(TypeError, match="no patterns"):
        PatternDisplay.from_estimator(static)
    assert not plt.get_fignums()


def test_matplotlib_is_needed_only_to_draw(monkeypatch):
    monkeypatch.setattr("skprior.plot", sys.modules["skprior.plot"])
    for name in list(sys.modules):
        if name.startswith("skprior.plot"):
            monkeypatch.delitem(sys.modules, name)
        elif name.partition(".")[0] == "matplotlib":
            monkeypatch.setitem(sys.modules, name, None)
    display = importlib.import_module("skprior.plot").PatternDisplay([("a", "b")], [1])
    with pytest.raises(ImportError, match="Plotting needs matplotlib"):
        display.plot()

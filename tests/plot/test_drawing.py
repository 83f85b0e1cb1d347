"""What all displays promise, whatever model their numbers come from."""

import io
import itertools
import pickle
import sys
import xml.dom.minidom

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text

from skprior.plot import (
    ComparisonDisplay,
    ContributionDisplay,
    DimensionDisplay,
    PatternDisplay,
    TrajectoryDisplay,
    UsageDisplay,
)

POLES = ("bad, awful", "good")
WHITE = (1, 1, 1, 1)


def name_everything(words):
    """Make each kind of figure, with these words wherever text can stand."""
    n, label, poles = len(words), words[0], (words[1], words[-1])
    line, square = np.arange(n) - 1.0, np.arange(n * n).reshape(n, n) - 9.0
    return {
        "rows": DimensionDisplay(words, line, labels=[label], poles=[poles]),
        "map": DimensionDisplay(words, np.c_[line, line], labels=poles),
        "lines": TrajectoryDisplay(words, words, square, label=label, poles=poles),
        "patterns": PatternDisplay([(word,) for word in words], line, label=label),
        "means": ComparisonDisplay(words, line, label=label, poles=poles),
        "words": ComparisonDisplay(words, square, words=words, label=label),
        "word": ComparisonDisplay(words, [line], words=words[:1]),
        "parts": ContributionDisplay(words, line, label=label, poles=poles),
        "usage": UsageDisplay(words, line, words, label=label),
    }


def read_svg(display):
    """Give the texts of the figure's SVG, which must be well-formed XML."""
    svg = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        display.plot().figure_.savefig(svg, format="svg")
    nodes = xml.dom.minidom.parseString(svg.getvalue()).getElementsByTagName("text")
    return [node.firstChild.data for node in nodes if node.firstChild]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", name_everything(["a", "b"]))
def test_words_stay_text(kind):
    plain = [r"$\oops$", "$x$", "_private", "=1+1", "new york", "<a>--&"]
    escaped = {"\x1b[31mred": r"\x1b[31mred", "a\ud800\uffff": r"a\ud800\uffff"}
    cut = {"w" + "i" * 100_000 + "z": "w" + "i" * 28 + "…" + "i" * 9 + "z"}
    found = read_svg(name_everything([*plain, *cut, *escaped])[kind])
    assert {*plain, *escaped.values(), *cut.values()} <= set(found)


def pole_boxes(ax):
    ax.figure.draw_without_rendering()
    poles = [text for text in ax.texts if set("←→") & set(text.get_text())]
    return {text.get_text(): text.get_window_extent() for text in poles}


@pytest.mark.parametrize("scores", [(-1, 1), (0.1, 9), (-9, -0.1), (-9, 0.01)])
@pytest.mark.parametrize("kind", ["rows", "lines", "parts"])
def test_each_pole_is_named_on_its_own_side_of_zero(kind, scores):
    display = {
        "rows": DimensionDisplay(["a", "b"], scores, labels=["mood"], poles=[POLES]),
        "lines": TrajectoryDisplay(["a"], [1, 2], [scores], poles=POLES),
        "parts": ContributionDisplay(["a", "b"], scores, poles=POLES),
    }[kind].plot()
    boxes, along = pole_boxes(display.ax_), int(kind == "lines")
    zero = display.ax_.transData.transform((0, 0))[along]
    assert boxes
    for text, box in boxes.items():
        if text == "good →":
            assert box.min[along] > zero
        else:
            assert text == "← bad, awful"
            assert box.max[along] < zero
        assert display.figure_.bbox.contains(*box.min)
        assert display.figure_.bbox.contains(*box.max)


@pytest.mark.parametrize("scores", [(-9, -2), (2, 9), (-9, 0.5)])
@pytest.mark.parametrize(
    "poles", [POLES, ("unpleasantness, " * 3, "agreeableness, " * 3)]
)
@pytest.mark.parametrize("kind", ["rows", "map", "lines", "parts", "means"])
def test_the_poles_stay_within_the_length_of_their_axis(kind, poles, scores):
    words, both = ["a", "b"], np.c_[scores, scores]
    display = {
        "rows": DimensionDisplay(words, scores, labels=["x"], poles=[poles]),
        "map": DimensionDisplay(words, both, labels=words, poles=[("", ""), poles]),
        "lines": TrajectoryDisplay(["a"], [1, 2], [scores], poles=poles),
        "parts": ContributionDisplay(words, scores, poles=poles),
        "means": ComparisonDisplay(words, scores, poles=poles),
    }[kind].plot()
    boxes, along = pole_boxes(display.ax_), int(kind in ("map", "lines"))
    shows_zero = kind not in ("parts", "means") or scores[0] < 0 < scores[1]
    assert len(boxes) == 1 + shows_zero
    frame = display.ax_.get_window_extent()
    for box in boxes.values():
        assert (
            frame.min[along] - 2
            < box.min[along]
            < box.max[along]
            < frame.max[along] + 2
        )


def test_poles_follow_the_limits():
    ax = ComparisonDisplay(["a", "b"], [-1, 1], poles=POLES).plot().ax_
    ax.set_xlim(0.5, 2)
    assert list(pole_boxes(ax)) == ["good →"]
    ax.set_xlim(1, -5)
    boxes, zero = pole_boxes(ax), ax.transData.transform((0, 0))[0]
    assert boxes["← good"].x1 < zero < boxes["bad, awful →"].x0
    ComparisonDisplay(["a", "b"], [-1, 1], poles=("cold", "warm")).plot(ax)
    copy = pickle.loads(pickle.dumps(ax.figure)).axes[0]
    assert set(pole_boxes(copy)) == {"← warm", "cold →"}


def legend_texts(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def is_hollow(scatter):
    return [tuple(colour) == WHITE for colour in scatter.get_facecolors()]


@pytest.mark.parametrize("ends", [(np.nan, np.nan), (2, 2), (-np.inf, np.inf)])
def test_a_missing_interval_does_not_look_precise(ends):
    words, scores = ["a", "b", "c"], np.array([1.0, 2.0, 3.0])
    low, high = scores - 0.5, scores + 0.5
    low[1], high[1] = ends
    rows = DimensionDisplay(words, scores, labels=["x"], low=low, high=high).plot()
    means = ComparisonDisplay(words, scores, low=low, high=high).plot()
    for display, scatter in [(rows, rows.scatter_), (means, means.scatters_[0])]:
        assert is_hollow(scatter) == [False, True, False]
        assert legend_texts(display) == ["no interval"]
        [dotted] = [line for line in display.ax_.lines if line.get_linestyle() == ":"]
        assert list(dotted.get_ydata()) == [1, 1]

    square, low, high = (np.c_[x, x] for x in (scores, low, high))
    dots = DimensionDisplay(words, square, labels="xy", low=low, high=high).plot()
    assert is_hollow(dots.scatter_) == [False, True, False]
    lines = TrajectoryDisplay(words, [1, 2], square, low=low, high=high).plot()
    assert [len(line.get_xdata()) for line in lines.sparse_markers_] == [0, 2, 0]
    assert legend_texts(lines) == ["a", "b (no interval)", "c", "no interval"]


def test_the_interval_of_a_lone_slice_shows():
    low, high = [[0, np.nan, 1, 1]], [[4, np.nan, 3, 3]]
    display = TrajectoryDisplay(["a"], range(4), [[2] * 4], low=low, high=high).plot()
    [bar] = display.ax_.collections[-1].get_segments()
    assert bar.tolist() == [[0, 0], [0, 4]]


@pytest.mark.parametrize("dtype", ["i8", "f8", "M8[D]"])
def test_only_a_dotted_line_crosses_a_long_gap(dtype):
    times, scores = np.array([0, 1, 3, 50, 51]).astype(dtype), np.arange(5.0)[None]
    display = TrajectoryDisplay(["a"], times, scores, low=scores - 1, high=scores + 1)
    ribbons = display.plot().ribbons_[0].get_paths()
    assert [set(path.vertices[:, 0]) for path in ribbons] == [{0, 1, 3}, {50, 51}]
    dotted, *solid = (line.get_ydata() for line in display.ax_.lines[:3])
    np.testing.assert_array_equal(dotted, scores[0])
    np.testing.assert_array_equal(solid, [[0, 1, 2, np.nan, 3, 4]] * 2)


@pytest.mark.parametrize("seed", range(3))
def test_labels_of_a_crowded_map_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    points = np.r_[rng.normal(size=(42, 2)), np.zeros((8, 2))]
    words = [f"word{i}" + "x" * rng.integers(5) for i in range(50)]
    # The third map is in a subfigure, with an inverted axis.
    ax = (
        plt.figure(figsize=(13, 6)).subfigures(1, 2)[1].subplots()
        if seed == 2
        else None
    )
    if ax:
        ax.invert_xaxis()
    display = DimensionDisplay(words, points, labels=["a", "b"]).plot(ax)
    display.figure_.canvas.draw()
    assert all(text.get_visible() for text in display.texts_)
    boxes = [Text.get_window_extent(text) for text in display.texts_]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    frame = display.ax_.get_window_extent()
    assert all(frame.contains(*box.min) and frame.contains(*box.max) for box in boxes)


def test_a_map_of_too_many_words_labels_the_outermost():
    points = np.random.default_rng(0).normal(size=(400, 2))
    points[7] = 6
    words = [f"w{i}" for i in range(400)]
    with pytest.warns(UserWarning, match="of 400 words have a dot but no label"):
        display = DimensionDisplay(words, points, labels=["a", "b"]).plot()
    shown = [text.get_text() for text in display.texts_ if text.get_visible()]
    assert "w7" in shown
    assert 50 < len(shown) <= 150
    assert len(display.scatter_.get_offsets()) == len(display.texts_) == 400


def test_a_map_needs_no_more_than_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "textalloc", None)
    with pytest.warns(UserWarning, match=r"overlap.*skprior\[plot\]"):
        display = DimensionDisplay(["a", "b"], np.eye(2), labels="xy").plot()
    assert [text.get_visible() for text in display.texts_] == [True, True]


@pytest.mark.parametrize(
    ("display", "message"),
    [
        (DimensionDisplay([], [], labels=["x"]), "nothing to plot"),
        (DimensionDisplay(["a"], [1], labels=["x"], low=[0]), "both low and high"),
        (DimensionDisplay(["a"], [[1, 2]], labels=["x"]), "one label for each"),
        (TrajectoryDisplay(["a"], [1, 2], [1, 2]), r"shape \(1, 2\), not \(2,\)"),
        (PatternDisplay([("a", "b")], [1], support=[1, 2]), "support must have"),
        (ContributionDisplay(["a"], [1, 2]), r"contributions .* \(1,\)"),
        (ComparisonDisplay(["a", "b"], np.eye(2)), r"shape \(2,\), not \(2, 2\)"),
        (ComparisonDisplay(range(13), np.eye(2, 13), words="ab"), "categories="),
        (ComparisonDisplay(range(5000), range(5000)), "5,000 categories"),
    ],
)
def test_numbers_that_cannot_be_drawn_open_no_figure(display, message):
    with pytest.raises(ValueError, match=message):
        display.plot()
    assert not plt.get_fignums()

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skprior import DynamicPriorEmbedding, GlobalPVDBOW, PriorBernoulliEmbedding
from skprior.plot import ContributionDisplay
from tests.estimators import ANCHORS, two_topics

TEXTS, HAPPY = two_topics()
SMALL = {"n_components": 4, "max_iter": 3, "subsample": None, "random_state": 0}
DOCUMENT = "sun sun rain gift of the fear, an unknown word"


def read_bars(display):
    labels = [text.get_text() for text in display.texts_]
    return dict(zip(labels, (bar.get_width() for bar in display.bars_), strict=True))


def test_the_largest_are_named_and_the_rest_are_summed():
    display = ContributionDisplay(
        list("abcdef"),
        [0.5, -3, 9, 2, 0.25, -1],
        counts=[1, 2, 1, 1, 1, 1],
        rare=[False, False, True, False, False, True],
        n=2,
    ).plot()
    bars = {"d": 2, "b ×2": -3, "2 others": 0.75, "2 rare words": 8}
    assert list(read_bars(display).items()) == list(bars.items())
    assert display.ax_.get_xlabel().endswith("+7.75")
    assert len({bar.get_facecolor() for bar in display.bars_}) == 3


def test_the_bars_of_a_word_model_make_its_score():
    model = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL)
    model.fit(TEXTS + ["good fad"] * 5)
    document = DOCUMENT + " fad"
    bars = read_bars(ContributionDisplay.from_estimator(model, document, min_count=6))
    table = model.explain(document)
    expected = dict(zip(table["word"], table["contribution"], strict=True))
    assert bars["sun ×2"] == pytest.approx(expected["sun"])
    assert bars["1 rare word"] == pytest.approx(expected["fad"])
    assert_allclose(sum(bars.values()), model.transform([document])[0, -1], atol=1e-5)


def test_a_dynamic_model_explains_at_the_given_time():
    X = [(text, 2000 + row % 2) for row, text in enumerate(TEXTS)]
    model = DynamicPriorEmbedding(anchors=ANCHORS, **SMALL).fit(X)
    display = ContributionDisplay.from_estimator(model, DOCUMENT, n=2, time=2001)
    score = model.transform([(DOCUMENT, 2001)])[0, -1]
    assert_allclose(sum(read_bars(display).values()), score, atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [GlobalPVDBOW(**SMALL), PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL)],
    ids=["documents", "words"],
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_class_column_is_explained(model, n_classes):
    classes = np.array(["sad", "glad", "short"])
    y = classes[np.where([len(t) < 55 and n_classes == 3 for t in TEXTS], 2, HAPPY)]
    model.fit(TEXTS, y)
    display = ContributionDisplay.from_estimator(model, DOCUMENT, label="sad", n=3)
    expected = model.explain(DOCUMENT, label="sad")["contribution"]
    bars = list(read_bars(display).values())
    assert_allclose(bars[:3], np.sort(expected[np.argsort(-abs(expected))[:3]])[::-1])
    assert_allclose(sum(bars), expected.sum(), atol=1e-5)
    assert "sad" in display.poles[1]
    with pytest.raises(ValueError, match=r"dimension (does not apply|or a label)"):
        ContributionDisplay.from_estimator(model, DOCUMENT, "mood", label="sad")


def test_a_word_model_without_anchors_explains_its_numbers():
    model = PriorBernoulliEmbedding(**SMALL).fit(TEXTS, HAPPY + 0.5)
    display = ContributionDisplay.from_estimator(model, DOCUMENT)
    assert display.label == "target"
    total = sum(read_bars(display).values())
    assert_allclose(total, model.transform([DOCUMENT])[0, -1], atol=1e-5)


def test_a_document_of_unknown_words_is_refused():
    model = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL).fit(TEXTS)
    with pytest.raises(ValueError, match="No word of the document"):
        ContributionDisplay.from_estimator(model, "nothing known")
    with pytest.raises(ValueError, match="Fit it with labels"):
        ContributionDisplay.from_estimator(model, DOCUMENT, label="sad")

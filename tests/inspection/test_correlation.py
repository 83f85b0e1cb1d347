import numpy as np
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline

from skprior import DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior.anchors import from_pairs
from skprior.inspection import dimension_correlation
from tests.estimators import ANCHORS, two_topics

TEXTS, _ = two_topics()
THREE = (
    from_pairs([("good", "bad")], "mood")
    | from_pairs([("dark", "bright")], "gloom")
    | from_pairs([("warm", "cold")], "heat")
)
SMALL = {"n_components": 6, "max_iter": 5, "subsample": None, "random_state": 0}


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_agrees_with_scipy_without_the_anchors(method):
    model = PriorBernoulliEmbedding(anchors=THREE, **SMALL).fit(TEXTS)
    table = dimension_correlation(make_pipeline(model), method=method)
    assert table["first"].tolist() == ["mood", "mood", "gloom"]
    assert table["second"].tolist() == ["gloom", "heat", "heat"]
    assert np.sign(table["correlation"]).tolist() == [-1, 1, -1]
    words = sorted(set(model.vocabulary_) - {"good", "bad", "warm", "cold"})
    scores = [model.word_scores(words, name) for name in ("mood", "heat")]
    expected = getattr(stats, f"{method}r")(*scores).statistic
    assert table["correlation"][1] == pytest.approx(expected, abs=1e-6)
    assert table["n_words"][1] == len(words)


def test_chosen_words_and_time():
    X = [(text, row % 2) for row, text in enumerate(TEXTS)]
    model = DynamicPriorEmbedding(anchors=THREE, sigma_d=1.0, **SMALL).fit(X)
    words = ["sun", "joy", "song", "gift"]
    with pytest.warns(UserWarning, match="'nope'"):
        table = dimension_correlation(model, [*words, "good", "nope"], time=1)
    scores = [model.word_scores(words, name, time=1) for name in ("mood", "gloom")]
    assert table["correlation"][0] == pytest.approx(np.corrcoef(scores)[0, 1])
    with pytest.raises(ValueError, match="needs three"):
        dimension_correlation(model, words[:2])


def test_one_dimension_is_refused():
    model = PriorBernoulliEmbedding(anchors=ANCHORS, **SMALL).fit(TEXTS)
    with pytest.raises(ValueError, match="two named dimensions"):
        dimension_correlation(model)

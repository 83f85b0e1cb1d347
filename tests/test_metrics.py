import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skprior import PriorBernoulliEmbedding
from skprior.metrics import (
    dimension_accuracy,
    make_dimension_scorer,
    make_rating_scorer,
    projection_scores,
    rating_correlation,
)
from tests.estimators import EMBEDDINGS, HAPPY, SAD, SMALL_PRIOR, two_topics

TEXTS, LABELS = two_topics()
STATIC = EMBEDDINGS[0]


def test_accuracy_is_balanced_over_the_poles():
    model = STATIC.make().fit(TEXTS)
    assert dimension_accuracy(model, HAPPY, SAD) == 1
    assert dimension_accuracy(model, HAPPY, ["sun"]) == 0.5
    # Anchors are on their side by construction, and earn nothing.
    assert dimension_accuracy(model, [*HAPPY[:2], "rain"], SAD) == 0.5
    with pytest.warns(UserWarning, match="zzz"):
        assert dimension_accuracy(model, ["sun", "rain", "zzz"], ["fear"]) == 0.75
    with (
        pytest.warns(UserWarning, match="zzz"),
        pytest.raises(ValueError, match="negat"),
    ):
        dimension_accuracy(model, HAPPY, ["zzz"])
    with pytest.raises(TypeError, match="list of words"):
        dimension_accuracy(model, "sun", SAD)
    with pytest.raises(TypeError, match="embedding"):
        dimension_accuracy(LogisticRegression(), HAPPY, SAD)


def test_the_scorer_tunes_a_pipeline():
    backwards = {"mood": {"positive": SAD[:2], "negative": HAPPY[:2]}}
    grid = {"priorbernoulliembedding__anchors": [backwards, STATIC.params["anchors"]]}
    scorer = pickle.loads(pickle.dumps(make_dimension_scorer(HAPPY[2:], SAD[2:])))
    pipeline = make_pipeline(STATIC.make(), LogisticRegression())
    search = GridSearchCV(pipeline, grid, scoring=scorer, cv=2).fit(TEXTS, LABELS)
    assert search.cv_results_["mean_test_score"].tolist() == [0, 1]
    assert dimension_accuracy(search, HAPPY, SAD) == 1


def test_projection_is_the_cosine_with_summed_antonym_differences():
    model = STATIC.make(anchors=None, vectors="word").fit(TEXTS)
    unit = dict(zip(model.vocabulary_, model.word_vectors_, strict=True))
    unit = {word: v / np.linalg.norm(v) for word, v in unit.items()}
    axis = unit["good"] - unit["bad"] + unit["warm"] - unit["cold"]
    expected = [unit["sun"] @ axis, unit["rain"] @ axis, np.nan] / np.linalg.norm(axis)
    with pytest.warns(UserWarning, match="zzz"):
        scores = projection_scores(
            model, ["sun", "rain", "zzz"], positive=HAPPY[:2], negative=SAD[:2]
        )
    assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("case", EMBEDDINGS, ids=str)
def test_projection_works_on_every_embedding(case):
    model = case.make().fit(case.input(TEXTS))
    sun, rain = projection_scores(model, ["sun", "rain"], positive=HAPPY, negative=SAD)
    assert sun > rain


def test_rating_correlation_leaves_out_anchors_unknown_and_unrated_words():
    model = PriorBernoulliEmbedding(**SMALL_PRIOR).fit(two_topics()[0])
    ratings = {"joy": 9, "kind": 7, "of": 5, "rain": 4, "pain": 1}
    expected = np.corrcoef(model.word_scores(list(ratings)), list(ratings.values()))[
        0, 1
    ]
    noisy = {**ratings, "good": -50, "unknown": 3, "sun": np.nan}
    assert rating_correlation(model, noisy) == pytest.approx(expected)
    scorer = pickle.loads(pickle.dumps(make_rating_scorer(pd.Series(noisy))))
    assert scorer(FrozenEstimator(model), None) == pytest.approx(expected)
    with pytest.raises(ValueError, match="three or more"):
        rating_correlation(model, ratings, min_count=10**6)
    with pytest.raises(TypeError, match="'joy' is 'high'"):
        make_rating_scorer({"joy": "high"})

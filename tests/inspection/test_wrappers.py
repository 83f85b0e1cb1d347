"""Every check reaches its model, whatever that is wrapped in."""

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skprior import BootstrapEmbedding, DynamicPriorEmbedding, inspection
from tests.estimators import ANCHORS, two_topics

X = [(text, row % 2) for row, text in enumerate(two_topics(60)[0])]
TWO = {**ANCHORS, "gloom": {"positive": ["dark"], "negative": ["bright"]}}
MODEL = DynamicPriorEmbedding(4, anchors=TWO, n_views=1, max_iter=2, random_state=0)
WRAPPERS = {
    "frozen": lambda model: FrozenEstimator(model.fit(X)),
    "bootstrap": lambda model: BootstrapEmbedding(model, 2),
    "pipeline": lambda model: make_pipeline(model, StandardScaler()),
    "both": lambda model: make_pipeline(BootstrapEmbedding(model, 2)),
    "search": lambda model: GridSearchCV(model, {"window": [4]}, cv=2),
}


def drift(estimator, X):
    options = {"dimension": "mood", "words": "sun", "n_permutations": 2}
    return pd.DataFrame(inspection.drift_test(estimator, X, **options))


def run_checks(estimator, X):
    tables = [
        drift(estimator, X),
        inspection.anchor_influence(estimator, X, dimension="mood", max_refits=2),
        inspection.contexts(estimator, X, "sun"),
        inspection.dimension_correlation(estimator),
    ]
    return pd.concat(map(pd.DataFrame, tables))


@pytest.fixture(scope="module")
def expected():
    return run_checks(clone(MODEL).fit(X), X)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_changes_nothing(expected, name):
    wrapped = WRAPPERS[name](clone(MODEL)).fit(X, None)
    pd.testing.assert_frame_equal(run_checks(wrapped, X), expected)


def test_text_passes_the_earlier_steps_of_a_pipeline(expected):
    def swap(pairs):
        return [pair[::-1] for pair in pairs]

    pipeline = make_pipeline(FunctionTransformer(swap), clone(MODEL)).fit(swap(X))
    pd.testing.assert_frame_equal(run_checks(pipeline, swap(X)), expected)
    with pytest.raises(TypeError, match="steps before its embedding"):
        BootstrapEmbedding(pipeline).fit(swap(X))


def test_only_a_search_must_be_fitted_before_a_test():
    pd.testing.assert_frame_equal(drift(WRAPPERS["both"](MODEL), X), drift(MODEL, X))
    with pytest.raises(NotFittedError):
        drift(WRAPPERS["search"](MODEL), X)

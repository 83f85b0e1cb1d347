"""A small model of every kind of stored state, and what each one answers."""

from pathlib import Path

import numpy as np
from sklearn.base import clone

import skprior
from tests.estimators import ANCHORS, dense, two_topics

FIXTURES = Path(__file__).parents[1] / "fixtures"

TEXTS, LABELS = two_topics(60)
DATED = [(text, f"{2000 + row % 3}-06-01") for row, text in enumerate(TEXTS)]
_SMALL = {"n_components": 4, "max_iter": 3, "subsample": None, "random_state": 0}
_PRIOR = {**_SMALL, "anchors": ANCHORS}
_WITH_PHRASE = {"mood": {"positive": ["good", "sun joy"], "negative": ["ba*"]}}
_MINED = {"theta0": 0.0, "alpha": 0.5, "min_support": 14}
# The fixtures hold the answers to these, so they must stay as they are.
_QUERIES = [
    "The good warm kind bright sun joy gift of song",
    "bad cold cruel dark rain of pain, the loss, the fear",
    "good rain and unknown words",
]


class Recipe:
    """An estimator, and the arguments of its fit. Once released, it never changes."""

    def __init__(self, estimator, *data):
        self.estimator, self.data = estimator, data


RECIPES = {
    "static": Recipe(
        skprior.PriorBernoulliEmbedding(
            **_SMALL, anchors=_WITH_PHRASE, min_count=1, pooling="weighted"
        ),
        TEXTS,
    ),
    "dynamic": Recipe(skprior.DynamicPriorEmbedding(**_PRIOR), DATED),
    "tpd": Recipe(skprior.TPDMiner(**_MINED), TEXTS),
    "apriori": Recipe(skprior.TPDMiner(method="apriori", min_support=16), TEXTS),
    "hierarchical": Recipe(
        skprior.GlobalPVDBOW(
            **_SMALL, loss="hierarchical", miner=skprior.TPDMiner(**_MINED)
        ),
        TEXTS,
    ),
    "negative": Recipe(
        skprior.GlobalPVDBOW(
            **_SMALL, loss="negative", miner=None, ngram_range=(1, 2), weighting="nb"
        ),
        TEXTS,
        LABELS,
    ),
    "bootstrap": Recipe(
        skprior.BootstrapEmbedding(skprior.DynamicPriorEmbedding(**_PRIOR), 3), DATED
    ),
}

_DOCUMENTS = ["A naïve film.", "", "Don't film a film", "हिन्दी"]
_TIMES = ["2001-04-03", "1999-12-31", "2001-04-03", "2020-02-29"]
CORPORA = {
    "corpus": lambda: skprior.Corpus.from_texts(_DOCUMENTS, _TIMES),
}


def releases():
    """List the folders of fixtures, oldest first."""
    folders = FIXTURES.glob("[0-9]*")
    return sorted(folders, key=lambda path: [int(n) for n in path.name.split(".")])


def fitted(name):
    """Fit a recipe."""
    recipe = RECIPES[name]
    return clone(recipe.estimator).fit(*recipe.data)


def contents(corpus):
    return list(corpus), corpus.times.tolist()


def answers(model):
    """Give, as arrays, what the model says to the queries that reach its state."""
    if hasattr(model, "trajectory_intervals"):
        return {**answers(model.estimator_), **model.trajectory_intervals(["joy"])}
    X = _QUERIES
    if isinstance(model, skprior.DynamicPriorEmbedding):
        X = list(zip(X, ["2000-06-01", "2001-09-01", "2030-01-01"], strict=True))
    found = {
        "transform": dense(model.transform(X)),
        "features": model.get_feature_names_out().astype(str),
    }
    if hasattr(model, "score"):
        found["score"] = np.array(model.score(X))
        found["word_scores"] = model.word_scores(["joy", "pain"])
    if hasattr(model, "most_similar"):
        found["similarities"] = np.array([s for _, s in model.most_similar("joy", 3)])
    if isinstance(model, skprior.TPDMiner):
        found["theta"], found["support"] = model.theta_, model.support_
    return found

"""A small model of every kind of stored state, and what each one answers."""

from pathlib import Path

import numpy as np
from sklearn.base import clone

import skprior
from tests.estimators import ANCHORS, HAPPY, SAD, dense, two_topics

FIXTURES = Path(__file__).parents[1] / "fixtures"

TEXTS, LABELS = two_topics(60)
DATED = [(text, f"{2000 + row % 3}-06-01") for row, text in enumerate(TEXTS)]
GROUPED = [(text, ["left", "right"][row % 2]) for row, text in enumerate(TEXTS)]
_SMALL = {"n_components": 4, "max_iter": 3, "subsample": None, "random_state": 0}
_PRIOR = {**_SMALL, "anchors": ANCHORS}
_WITH_PHRASE = {"mood": {"positive": ["good", "sun joy"], "negative": ["ba*"]}}
_GRADED = {
    "mood": {"scores": {"good": 1.0, "joy": 0.5, "bad": -0.8}, "neutral": ["of"]}
}
_OUTSIDE = dict(
    zip(HAPPY + SAD, np.cos(np.arange(80.0) ** 2).reshape(16, 5), strict=True)
)
_MINED = {"theta0": 0.0, "alpha": 0.5, "min_support": 14}
_CODED = np.where(np.arange(len(TEXTS)) % 3, LABELS, np.nan)
# The fixtures hold the answers to these, so they must stay as they are.
_QUERIES = [
    "The good warm kind bright sun joy gift of song",
    "bad cold cruel dark rain of pain, the loss, the fear",
    "good rain and unknown words",
]


class Recipe:
    """An estimator, and the arguments of its fit. Once released, it never changes."""

    def __init__(self, estimator, *data, **fit_params):
        self.estimator, self.data, self.fit_params = estimator, data, fit_params

    def fit(self, estimator):
        return estimator.fit(*self.data, **self.fit_params)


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
    "single_words": Recipe(skprior.TPDMiner((1, 2), **_MINED), TEXTS),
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
    "categorical": Recipe(skprior.CategoricalPriorEmbedding(**_PRIOR), GROUPED),
    "fine_slices": Recipe(
        skprior.DynamicPriorEmbedding(**_PRIOR, time_bins=20),
        DATED,
        groups=np.arange(len(TEXTS)) // 3,
    ),
    "views": Recipe(skprior.PriorBernoulliEmbedding(**_PRIOR, n_views=3), TEXTS),
    "graded": Recipe(
        skprior.PriorBernoulliEmbedding(
            **_SMALL, anchors=_GRADED, token_pattern=r"\w{2,4}", stop_words=["the"]
        ),
        TEXTS,
    ),
    "codebook": Recipe(
        skprior.PriorBernoulliEmbedding(
            **_SMALL, anchors={"happy": ["good", "the"], "sad": ["ba*", "the"]}
        ),
        TEXTS,
    ),
    "pretrained": Recipe(
        skprior.PriorBernoulliEmbedding(**_PRIOR, pretrained=_OUTSIDE), TEXTS
    ),
    "adapted": Recipe(
        skprior.PriorBernoulliEmbedding(**_PRIOR, pooling="adapted"), TEXTS
    ),
    "supervised": Recipe(
        skprior.GlobalPVDBOW(
            **_SMALL,
            supervised=True,
            pretrained=_OUTSIDE,
            miner=skprior.TPDMiner(**_MINED),
            ngram_range=(1, 2),
        ),
        TEXTS,
        np.array(["sad", "happy"])[LABELS],
    ),
    "regression": Recipe(
        skprior.GlobalPVDBOW(**_SMALL, supervised=True, miner=None),
        TEXTS,
        LABELS + np.arange(len(TEXTS)) / 100,
    ),
    "classes": Recipe(
        skprior.PriorBernoulliEmbedding(
            **_SMALL, anchors=_WITH_PHRASE, min_count=1, stop_words=["of the", "song"]
        ),
        TEXTS,
        np.array(["sad", "happy"])[LABELS],
    ),
    "dynamic_numbers": Recipe(
        skprior.DynamicPriorEmbedding(**_PRIOR, supervised=True), DATED, _CODED / 3
    ),
    "several_labels": Recipe(
        skprior.CategoricalPriorEmbedding(**_PRIOR),
        GROUPED,
        np.array([[word in text for word in ("joy", "sun", "rain")] for text in TEXTS]),
    ),
    "bootstrap_adapted": Recipe(
        skprior.BootstrapEmbedding(
            skprior.PriorBernoulliEmbedding(**_PRIOR, pooling="adapted"), 3
        ),
        TEXTS,
    ),
    "bootstrap_groups": Recipe(
        skprior.BootstrapEmbedding(skprior.CategoricalPriorEmbedding(**_PRIOR), 3),
        GROUPED,
        groups=np.arange(len(TEXTS)) // 3,
    ),
    "scorer": Recipe(
        skprior.ConceptScorer({"joy": {"positive": ["good", "s*"]}}, random_state=0),
        TEXTS,
    ),
    "scorer_classes": Recipe(
        skprior.ConceptScorer(
            _WITH_PHRASE,
            embedding=skprior.PriorBernoulliEmbedding(**_SMALL, stop_words=["of"]),
        ),
        TEXTS,
        _CODED,
        groups=np.arange(len(TEXTS)) // 10,
    ),
    "scorer_ratings": Recipe(
        skprior.ConceptScorer(
            _GRADED, embedding=skprior.PriorBernoulliEmbedding(**_SMALL)
        ),
        TEXTS,
        _CODED + np.arange(len(TEXTS)) / 100,
    ),
    "classifier": Recipe(
        skprior.ConceptClassifier(
            {"glad": ["good", "sun joy"], "sad": ["ba*"]},
            embedding=skprior.PriorBernoulliEmbedding(**_SMALL),
        ),
        TEXTS,
        [
            ["sad", "glad", "other", None][row % 5 if row % 5 in (2, 3) else y]
            for row, y in enumerate(LABELS)
        ],
    ),
}

_DOCUMENTS = ["A naïve film.", "", "Don't film a film", "हिन्दी"]
_TIMES = ["2001-04-03", "1999-12-31", "2001-04-03", "2020-02-29"]
CORPORA = {
    "corpus": lambda: skprior.Corpus.from_texts(_DOCUMENTS, _TIMES),
    "categories": lambda: skprior.Corpus.from_texts(
        _DOCUMENTS, _TIMES, categories=["b", "a", "b", "c"], token_pattern=r"[^ .]+"
    ),
}


def releases():
    """List the folders of fixtures, oldest first."""
    folders = FIXTURES.glob("[0-9]*")
    return sorted(folders, key=lambda path: [int(n) for n in path.name.split(".")])


def fitted(name):
    """Fit a recipe."""
    return RECIPES[name].fit(clone(RECIPES[name].estimator))


def contents(corpus):
    categories = None if corpus.categories is None else list(corpus.categories)
    return list(corpus), corpus.times.tolist(), categories


def _queries(model):
    if isinstance(model, skprior.DynamicPriorEmbedding):
        labels = ["2000-06-01", "2001-09-01", "2030-01-01"]
    elif isinstance(model, skprior.CategoricalPriorEmbedding):
        labels = ["left", "right", "centre"]
    else:
        return _QUERIES
    return list(zip(_QUERIES, labels, strict=True))


def _columns(name, table):
    """Name a table's columns apart, in types that an .npz file can hold."""
    return {
        f"{name}.{key}": values.astype(str) if values.dtype == object else values
        for key, values in table.items()
    }


def answers(model):
    """Give, as arrays, what the model says to the queries that reach its state."""
    if isinstance(model, skprior.BootstrapEmbedding):
        found, X = answers(model.estimator_), _queries(model.estimator_)
        if isinstance(model.estimator_, skprior.DynamicPriorEmbedding):
            found.update(model.trajectory_intervals(["joy"]))
        found.update(_columns("word_table", model.word_table(["joy"])))
        return found | _columns("documents", model.document_intervals(X))
    X = _queries(model)
    if isinstance(model, skprior.ConceptClassifier):
        return {
            "classes": model.predict(X),
            "chances": model.predict_proba([*X, TEXTS[0]]),
            "contributions": model.explain(X[0])["contribution"],
            "top": model.top_words("glad", 2)["weight"],
        }
    found = {
        "transform": dense(model.transform(X)),
        "features": model.get_feature_names_out().astype(str),
    }
    if isinstance(model, skprior.ConceptScorer):
        found["std"] = model.predict(X, return_std=True)[1]
        found["contributions"] = model.explain(X[0])["contribution"]
        found["top"] = np.array([score for _, score in model.top_words(n=2)])
        found.update(_columns("positions", model.positions(X * 2, [0, 0, 1, 1, 2, 2])))
    if hasattr(model, "word_scores"):
        found["score"] = np.array(model.score(X))
        found["word_scores"] = model.word_scores(["joy", "pain"])
        found.update(_columns("words", model.word_table(["joy"])))
        found["top"] = np.array([score for _, score in model.top_words(n=2)])
    if hasattr(model, "word_scores") or getattr(model, "supervised", None) is True:
        found["contributions"] = model.explain(X[0])["contribution"]
    if hasattr(model, "word_scores") and hasattr(model, "_class_columns"):
        found["class_parts"] = model.explain(X[0], found["features"][-2])[
            "contribution"
        ]
        found["top_features"] = model.top_features(n=3)["weight"]
    if getattr(model, "sigma_d_", None) is not None:
        found["trajectory_std"] = model.trajectory(["joy"], return_std=True)[1]
    if hasattr(model, "most_similar"):
        found["similarities"] = np.array([s for _, s in model.most_similar("joy", 3)])
    if isinstance(model, skprior.TPDMiner):
        found["theta"], found["support"] = model.theta_, model.support_
    return found

"""The classification protocols that the document benchmarks share."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from benchmarks._data import load_imdb
from skprior import Corpus

Labelled = tuple[Corpus, np.ndarray]


def tokenised(texts: list[str], labels: Any) -> Labelled:
    return Corpus.from_texts(texts), np.asarray(labels)


def imdb(part: str) -> Labelled:
    return tokenised(*load_imdb(part))


def classifier() -> LogisticRegression:
    """Give the one classifier of all protocols."""
    return LogisticRegression(C=10, max_iter=1000)


def held_out_accuracy(
    embedding: Any, train: Labelled, test: Labelled, **fit_params: Any
) -> float:
    """Fit on ``train`` alone, and give the percentage right on ``test``."""
    model = clone(embedding)
    fitted = classifier().fit(model.fit_transform(*train, **fit_params), train[1])
    return 100 * fitted.score(model.transform(test[0]), test[1])


def cross_validated_accuracy(embedding: Any, data: Labelled) -> float:
    """Cross-validate the embedding and the classifier together, in five folds."""
    X, y = data
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)
    return float(
        np.mean(
            [held_out_accuracy(embedding, (X[a], y[a]), (X[b], y[b])) for a, b in folds]
        )
    )

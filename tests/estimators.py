"""The estimators under contract, each set up for a toy corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_lowercase

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

import skprior

HAPPY = ["good", "warm", "kind", "bright", "sun", "joy", "gift", "song"]
SAD = ["bad", "cold", "cruel", "dark", "rain", "pain", "loss", "fear"]
ANCHORS = {
    "mood": {
        "positive": {"good", "warm"},
        "negative": ["bad", "cold"],
        "neutral": ["the"],
    }
}


def two_topics(n_documents=120, seed=0):
    """Give texts that draw on HAPPY or on SAD words, and which they draw on."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n_documents) % 2
    texts = [
        " ".join(
            rng.choice([*(HAPPY if y else SAD), "the", "of"], rng.integers(10, 20))
        )
        for y in labels
    ]
    return texts, labels


def count_letters(texts):
    """Encode texts by how often they have each letter."""
    return np.array([[text.count(c) for c in ascii_lowercase] for text in texts])


def dense(result):
    return result.toarray() if sparse.issparse(result) else np.asarray(result)


@dataclass(frozen=True)
class Case:
    estimator: type
    params: dict
    # "time" or "category", if each document travels with one.
    column: str | None = None
    # Parameters with which the estimator can fit any text, not just two_topics.
    plain: dict = field(default_factory=dict)

    # What comes before the name of a text parameter, such as min_count.
    prefix = ""

    def make(self, **params):
        return self.estimator(**{**self.params, **params})

    def vocabulary(self, model):
        return model.vocabulary_

    def input(self, documents):
        """Give the documents in a form that the estimator takes."""
        if self.column is None:
            return documents
        pairs = ((document, 2000 + i % 3) for i, document in enumerate(documents))
        return pairs if isinstance(documents, Iterator) else list(pairs)

    def frame(self, texts):
        frame = pd.DataFrame({"text": texts})
        if self.column is not None:
            frame[self.column] = 2000 + frame.index % 3
        return frame

    @property
    def timed(self):
        return self.column == "time"

    def __str__(self):
        return self.estimator.__name__


class ScorerCase(Case):
    """A scorer leaves the text parameters to its word model."""

    prefix = "embedding__"

    def make(self, **params):
        model = super().make(embedding=skprior.PriorBernoulliEmbedding(**_SMALL))
        own = model.get_params(deep=False)
        return model.set_params(
            **{k if k in own else self.prefix + k: v for k, v in params.items()}
        )

    def vocabulary(self, model):
        return model.embedding_.vocabulary_


class TransformingClassifier(TransformerMixin, skprior.ConceptClassifier):
    """Shows its logit, less an empty document's, where the contract wants a column."""

    def transform(self, X):
        return (self.decision_function(X) - self.decision_function([""]))[:, np.newaxis]

    def fit_transform(self, X, y=None):
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features=None):
        check_is_fitted(self)
        return self.classes_[1:].astype(str)


class SupervisedPVDBOW(skprior.GlobalPVDBOW):
    """Labels its own documents, since the contract's fits mostly pass no ``y``."""

    def fit(self, X, y=None):
        if y is None:
            X = self._read(X)
            y = [len(set(words) & set(HAPPY)) > 1 for words in X]
        return super().fit(X, y)

    def fit_transform(self, X, y=None):
        """Leave cross-fitting to tests/supervised."""
        X = self._read(X)
        return self.fit(X, y).transform(X)


_SMALL = {"n_components": 6, "max_iter": 10, "subsample": None, "random_state": 0}
SMALL_PRIOR = {**_SMALL, "anchors": ANCHORS}
_PLAIN = {"anchors": None}

EMBEDDINGS = [
    Case(skprior.PriorBernoulliEmbedding, SMALL_PRIOR, plain=_PLAIN),
    Case(skprior.DynamicPriorEmbedding, SMALL_PRIOR, "time", _PLAIN),
    Case(skprior.CategoricalPriorEmbedding, SMALL_PRIOR, "category", _PLAIN),
    Case(skprior.GlobalPVDBOW, _SMALL),
]
CASES = [
    *EMBEDDINGS,
    Case(SupervisedPVDBOW, {**_SMALL, "supervised": "auto"}),
    Case(skprior.TPDMiner, {}),
    ScorerCase(skprior.ConceptScorer, {"anchors": ANCHORS, "random_state": 0}),
    ScorerCase(TransformingClassifier, {"anchors": ANCHORS, "random_state": 0}),
]

"""scikit-learn's own checks, which pass numbers, through an adapter to tokens."""

import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

import skprior


class ReadsNumbers:
    """Spells each cell as words that give its column and its rough value."""

    def _documents(self, X, *, reset):
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, dtype=np.float64)
        documents = [
            [f"{kind}{j}_{round(x)}" for j, x in enumerate(row) for kind in "ab"]
            for row in X
        ]
        if isinstance(self, Dynamic | Categorical):
            return [(d, int(row[0] > 1)) for d, row in zip(documents, X, strict=True)]
        return documents

    def fit(self, X, y=None):
        documents = self._documents(X, reset=True)
        seen = {k: v for k, v in vars(self).items() if k.endswith("_in_")}
        super().fit(documents, y=y)
        vars(self).update(seen)
        return self

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = False
        tags.input_tags.two_d_array = True
        tags.input_tags.sparse = False
        return tags


class NumbersAsTokens(ReadsNumbers):
    def transform(self, X):
        return super().transform(self._documents(X, reset=False))

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


class ScoresNumbers(NumbersAsTokens):
    def score(self, X, y=None):
        return super().score(self._documents(X, reset=False))


class Static(ScoresNumbers, skprior.PriorBernoulliEmbedding):
    pass


class Dynamic(ScoresNumbers, skprior.DynamicPriorEmbedding):
    pass


class Categorical(ScoresNumbers, skprior.CategoricalPriorEmbedding):
    pass


class Miner(NumbersAsTokens, skprior.TPDMiner):
    pass


class Documents(NumbersAsTokens, skprior.GlobalPVDBOW):
    pass


class Bootstrap(ScoresNumbers, skprior.BootstrapEmbedding):
    def _documents(self, X, *, reset):
        return [["up", *words, "down"] for words in super()._documents(X, reset=reset)]

    def fit(self, X, y=None):
        try:
            return super().fit(X, y)
        except ValueError as error:  # The checks look for their own word.
            raise ValueError(str(error).replace("document", "sample")) from error


class Scorer(NumbersAsTokens, skprior.ConceptScorer):
    def _documents(self, X, *, reset):
        return [["up", *words, "down"] for words in super()._documents(X, reset=reset)]

    def fit(self, X, y=None):
        try:
            return super().fit(X, y)
        except ValueError as error:  # The checks look for their own word.
            raise ValueError(f"{error} Is there only 1 sample?") from error

    def predict(self, X):
        return super().predict(self._documents(X, reset=False))

    def transform(self, X):
        return self.predict(X)[:, np.newaxis]


class Classifier(ReadsNumbers, skprior.ConceptClassifier):
    def _read(self, X):
        return super()._read(self._documents(X, reset=False))


SMALL = {"n_components": 3, "max_iter": 2, "min_count": 1}
SCORER_DIFFERS = {
    "check_supervised_y_no_nan": "NaN marks a document that is not coded",
    "check_supervised_y_2d": "one column of labels is taken without a warning",
}
AXIS = {"height": {"positive": ["up"], "negative": ["down"]}}


def list_differences(estimator):
    if isinstance(estimator, Classifier):
        return {"check_supervised_y_2d": SCORER_DIFFERS["check_supervised_y_2d"]}
    return SCORER_DIFFERS if isinstance(estimator, Scorer) else {}


@parametrize_with_checks(
    [
        Static(**SMALL),
        Dynamic(**SMALL),
        Categorical(**SMALL),
        Miner(min_count=1, min_support=1),
        Documents(**SMALL),
        Documents(**SMALL, supervised=True),
        Bootstrap(skprior.PriorBernoulliEmbedding(**SMALL, anchors=AXIS), 2),
        Scorer(AXIS, embedding=skprior.PriorBernoulliEmbedding(**SMALL)),
        Classifier(embedding=skprior.PriorBernoulliEmbedding(**SMALL)),
    ],
    expected_failed_checks=list_differences,
)
def test_check(estimator, check):
    check(estimator)

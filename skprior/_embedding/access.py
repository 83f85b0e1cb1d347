"""The door to the word models for the rest of the package: find one, and read it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from skprior._base.stored import StoredEstimator
from skprior._base.unwrap import find_model, find_models
from skprior._base.words import WordModel
from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding, is_pair
from skprior._embedding.fitted import FittedWords
from skprior._embedding.train.fit import WordFit
from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.frames import as_table


def fitted_words(estimator: Any) -> FittedWords:
    """Read the one fitted word model that an estimator is or holds."""
    return _find_fitted(estimator)._fitted()


def _find_fitted(estimator: Any) -> PriorEmbedding:
    return find_model(estimator, PriorEmbedding, "prior embedding")


def find_template(estimator: Any) -> PriorEmbedding:
    """Give the embedding whose parameters the refits take; it need not be fitted."""
    found = find_models(estimator, PriorEmbedding)
    if len(found) == 1:
        return found[0]
    wrappers = find_models(estimator, StoredEstimator)
    if not found and len(wrappers) == 1 and hasattr(wrappers[0], "estimator"):
        return find_template(wrappers[0].estimator)  # an unfitted bootstrap
    if not found and not hasattr(estimator, "estimator"):
        raise TypeError(
            "estimator must be a PriorBernoulliEmbedding, DynamicPriorEmbedding or "
            f"CategoricalPriorEmbedding, or hold one; got {type(estimator).__name__}."
        )
    return _find_fitted(estimator)


def earlier_steps(estimator: Any, kind: type = WordModel) -> list[Any]:
    """List the steps of a pipeline that the text passes before the embedding."""
    for pipeline in find_models(estimator, Pipeline):
        steps = [step for _, step in pipeline.steps if hasattr(step, "fit")]
        for place, step in enumerate(steps):
            if any(
                isinstance(getattr(model, "estimator", model), kind)
                for model in find_models(step, StoredEstimator)
            ):
                return steps[:place] + earlier_steps(step, kind)
    return []


def embedding_input(estimator: Any, X: Any, kind: type = WordModel) -> Any:
    """Give the documents as they reach the embedding inside an estimator."""
    for step in earlier_steps(estimator, kind):
        X = step.transform(X)
    return X


def given_documents(estimator: Any, X: Any) -> Iterable[Any]:
    """Give the strings or token lists in the embedding's input, which is no corpus."""
    model = _find_fitted(estimator)
    if (kind := model._partition_kind) is None:
        return find_documents(X, model.text_column)
    column = getattr(model, f"{kind}_column")
    return find_labelled_documents(X, model.text_column, column, kind)[0]


def bare_documents(estimator: Any, X: Any) -> Iterable[Any]:
    """Give the embedding's input without its times or categories, if it has any."""
    model = _find_fitted(estimator)
    if isinstance(X, Corpus):
        return X
    own = getattr(model, f"{model._partition_kind}_column", None)
    if (table := as_table(X)) is not None and own in table.names:
        return given_documents(estimator, X)
    documents = find_documents(X, model.text_column)
    if model._partition_kind is None:
        return documents
    return (each[0] if is_pair(each) else each for each in documents)


def read_bare(estimator: Any, documents: Iterable[Any]) -> Corpus:
    """Tokenise ``bare_documents`` as the fitted embedding does."""
    return WordModel._read(_find_fitted(estimator), documents)


def slice_kind(model: PriorEmbedding) -> str | None:
    """Give "time", "category" or ``None``; the model need not be fitted."""
    return model._partition_kind


def read_for_fit(model: PriorEmbedding, X: Any) -> Corpus:
    """Check a model's parameters, and tokenise as its ``fit`` would."""
    model._check_parameters()
    return model._read(X)


def fit_model(
    model: PriorEmbedding, corpus: Corpus, groups: NDArray[np.int64] | None = None
) -> WordFit:
    """Fit an unfitted model's words on ``read_for_fit``, and give the whole result."""
    with model._fitting():
        return model._fit_prepared(replace(model._prepare(corpus), groups=groups))


def check_stored(model: PriorEmbedding) -> tuple[int, int, int]:
    """Check a model from a file; give its numbers of dimensions, slices and words."""
    model._check_state()
    return len(model.dimension_names_), len(model._partition), len(model.vocabulary_)

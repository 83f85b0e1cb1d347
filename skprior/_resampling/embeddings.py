"""Find the embedding that a check is about, and its named dimensions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from skprior._base.stored import StoredEstimator
from skprior._base.unwrap import find_model, find_models
from skprior._embedding.base import PriorEmbedding

_NAME = "prior embedding"


def find_fitted(estimator: Any) -> Any:
    return find_model(estimator, PriorEmbedding, _NAME)


def find_template(estimator: Any) -> Any:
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
    return find_fitted(estimator)


def earlier_steps(estimator: Any) -> list[Any]:
    """List the steps of a pipeline that the text passes before the embedding."""
    for pipeline in find_models(estimator, Pipeline):
        steps = [step for _, step in pipeline.steps if hasattr(step, "fit")]
        for place, step in enumerate(steps):
            if any(
                isinstance(getattr(model, "estimator", model), PriorEmbedding)
                for model in find_models(step, StoredEstimator)
            ):
                return steps[:place] + earlier_steps(step)
    return []


def embedding_input(estimator: Any, X: Any) -> Any:
    """Give the documents as they reach the embedding inside an estimator."""
    for step in earlier_steps(estimator):
        X = step.transform(X)
    return X


def dimension_index(model: Any, dimension: str | None) -> int:
    return model.dimension_names_.index(model._find_dimension(dimension)[0])


def is_anchor(model: Any, *dimensions: str) -> NDArray[np.bool_]:
    """Mark the vocabulary words that anchor any of these dimensions."""
    marks = np.zeros(len(model.vocabulary_), dtype=bool)
    for dimension in dimensions:
        marks[model._anchor_rows(dimension)] = True
    return marks

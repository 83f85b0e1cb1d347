"""The one way to reach a fitted model, whatever it is wrapped in."""

from collections.abc import Iterator
from typing import Any, TypeVar

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import StoredEstimator

Model = TypeVar("Model")


def find_models(estimator: Any, kind: type[Model]) -> list[Model]:
    """List the outermost models of this class in an estimator, itself included."""
    if isinstance(estimator, kind):
        return [estimator]
    return [found for part in _parts(estimator) for found in find_models(part, kind)]


def find_model(estimator: Any, kind: type[Model], name: str = "embedding") -> Model:
    """Give the one fitted model of this class, which messages call ``name``."""
    found = find_models(estimator, kind)
    if len(found) != 1:
        if not found and hasattr(estimator, "fit") and hasattr(estimator, "estimator"):
            check_is_fitted(estimator)  # An unfitted search holds no model yet.
        raise TypeError(
            f"Expected one fitted {name}, but {type(estimator).__name__} holds "
            f"{len(found)}. Pass the {name} itself."
        )
    check_is_fitted(found[0])
    return found[0]


def _parts(estimator: Any) -> Iterator[Any]:
    # First, since a FrozenEstimator answers hasattr for what it holds.
    if isinstance(estimator, FrozenEstimator):
        yield estimator.estimator
    elif isinstance(estimator, Pipeline):
        yield from (step for _, step in estimator.steps)
    elif isinstance(estimator, StoredEstimator):
        yield from (getattr(estimator, name, None) for name in ("estimator_", "miner_"))
    elif hasattr(estimator, "named_transformers_"):
        yield from estimator.named_transformers_.values()
    elif hasattr(estimator, "transformer_list"):
        yield from (part for _, part in estimator.transformer_list)
    elif hasattr(estimator, "best_estimator_"):
        yield estimator.best_estimator_

"""What the queries of a fitted bootstrap share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._embedding.access import (
    fitted_words,
)
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import FittedWords
from skprior._resampling.design import Design, PooledDesign
from skprior._resampling.estimates import Table, check_confidence
from skprior._resampling.labels import as_column


class Queries:
    """The fitted state that queries read; ``BootstrapEmbedding.fit`` sets it."""

    estimator_: PriorEmbedding
    resampled_scores_: NDArray[np.float32]
    n_units_: NDArray[np.int64]
    _resampled_pooling: dict[str, NDArray[np.float32]]
    _design: dict[str, NDArray[Any]] | None
    _has_groups: bool

    def _start_query(
        self, dimension: str | None, confidence: float
    ) -> tuple[FittedWords, int]:
        check_is_fitted(self)
        check_confidence(confidence)
        model = fitted_words(self.estimator_)
        return model, model.dimension_index(dimension)

    def _get_design(self) -> Design | PooledDesign:
        if self._design is None:
            return PooledDesign(self.n_units_)
        return Design.restore(self.n_units_, self._design)


def name_sides(a: Any, b: Any) -> Table:
    return {"a": as_column([a]), "b": as_column([b])}

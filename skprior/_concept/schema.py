"""What is stored of ConceptScorer and ConceptClassifier."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.stored import Schema
from skprior._base.supervised import storable_classes
from skprior._concept.encoder import storable_encoder
from skprior._concept.features import Vectorizer
from skprior._concept.held_out import HeldOut
from skprior._concept.positions import Ratings
from skprior._concept.released import ReleasedStd, migrate_to_2
from skprior._embedding.schema import storable_anchors
from skprior._runtime.records import require
from skprior._runtime.validation import check_stored_array
from skprior._supervised.design import Floats
from skprior._supervised.predictor import LinearPredictor
from skprior._text.labels import Target
from skprior._text.quoting import name_words


@dataclass(frozen=True)
class Scale:
    """A scorer's units. With two ``levels``, a score lies between them.

    ``classes`` are the labels that 0 and 1 stand for, if they stand for any.
    """

    name: str
    levels: Floats
    classes: NDArray[Any] | None
    error: float

    def with_error(self, labels: Floats, held_out: Floats) -> Self:
        # Dividing by fewer widens the normal interval about as Student's t would.
        squares = np.sum((labels - held_out) ** 2)
        return replace(self, error=float(np.sqrt(squares / max(len(labels) - 2, 1))))

    def std(self, scores: Floats) -> Floats:
        if not len(self.levels):
            return np.full(len(scores), self.error)
        return np.sqrt(np.abs((scores - self.levels[0]) * (self.levels[1] - scores)))

    def read(self, target: Target) -> Floats:
        """Give labels in the units of the scores."""
        if self.classes is None:
            return target.values
        if target.classes is None:
            is_numeric = self.classes.dtype.kind == "f"
            low, high = self.classes if is_numeric else (0, 1)
            return (target.values - low) / (high - low)
        known, given = list(map(str, self.classes)), list(map(str, target.classes))
        if not set(given) <= set(known):
            raise ValueError(
                f"y has {name_words(given)}, and the fit had {name_words(known)}."
            )
        return np.abs(target.values - known.index(given[0]))

    def check(self) -> None:
        check_stored_array("the levels", self.levels, np.float64, (None,))
        require(len(self.levels) in (0, 2) and np.isfinite(self.levels).all())
        require(self.classes is None or self.classes.shape == (2,))
        require(isinstance(self.name, str) and type(self.error) is float)


_FITTED = (
    "embedding_",
    "anchor_report_",
    "scores_",
    "validation_",
    "_vectorizer",
    "_predictor",
    "_held_out",
    "_label_columns",  # those of fit's frame that are not its text
)
CLASSIFIER = Schema(
    (*_FITTED, "classes_", "_is_multilabel"),
    derived=("_encoder", "_seen"),
    shared=("encoder",),
    records={
        "_vectorizer": Vectorizer.from_state,
        "_predictor": lambda state: LinearPredictor(**state),
        "_held_out": lambda state: HeldOut(**state),
    },
    savers={
        "anchors": storable_anchors,
        "encoder": storable_encoder,
        "classes_": storable_classes,
        "validation_": lambda table, model: {
            name: storable_classes(column, model) if name == "class" else column
            for name, column in table.items()
        },
    },
)
SCORER = replace(
    CLASSIFIER,
    fitted=(*_FITTED, "_scale"),
    optional=("_ratings", "_released_std"),
    migrations=(migrate_to_2,),
    records={
        **CLASSIFIER.records,
        "_scale": lambda state: Scale(**state),
        "_ratings": lambda state: Ratings(**state),
        "_released_std": lambda state: ReleasedStd(**state),
    },
)

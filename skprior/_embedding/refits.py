"""The one way to fit a word model again, comparably, on other documents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.pretrained import OutsideVectors
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchor_report import Report, empty_poles
from skprior._embedding.partition import Partition


@dataclass(frozen=True)
class RefitPlan:
    """What a refit takes over from the reference fit: its words, anchors and slices.

    Choosing words afresh would drop those that fall just under ``min_count``, match
    wildcards differently, and split a phrase that is left out of the anchors. All that
    a fit learns from the text, it learns again.
    """

    model_class: Any
    state: dict[str, Any]  # The parameters, the vocabulary and the anchors.
    partition: Partition
    outside: OutsideVectors | None

    def fit(
        self,
        corpus: Corpus,
        seed: int | None = None,
        dropped_anchors: NDArray[np.bool_] | None = None,
    ) -> Any:
        """Give a fitted model; ``dropped_anchors`` marks rows of ``anchor_report_``."""
        model = self.model_class.__new__(self.model_class)
        vars(model).update(self.state)
        if seed is not None:
            model.random_state = seed
        model._refit(corpus, self, dropped_anchors)
        return model


def surviving_anchors(
    report: Report, vocabulary: Mapping[str, int], dropped: NDArray[np.bool_] | None
) -> Report:
    """Mark as unused the anchors that are dropped, or that a resample lacks."""
    known = [word in vocabulary for word in report["word"].tolist()]
    used = report["used"] & np.array(known, dtype=bool)
    if dropped is not None:
        used &= ~dropped
    report = {**report, "used": used}
    for name, side in empty_poles(report):
        raise ValueError(
            f"A resample holds none of the {side} anchors of {name!r}: they occur in "
            "too few documents or groups. Add more common anchors."
        )
    return report

"""What the displays of words need from an embedding, bootstrapped or not."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from skprior._base.unwrap import find_model
from skprior._base.words import name_words
from skprior._resampling.bootstrap import BootstrapEmbedding
from skprior._resampling.refit import check_embedding, time_slice
from skprior._runtime.validation import warn

_ANCHORS_ON_AXIS = 2


class Source:
    def __init__(self, estimator: Any, confidence: float | None) -> None:
        self.model = find_model(estimator)
        check_embedding(self.model)
        self.bootstrap: Any = None
        if isinstance(estimator, BootstrapEmbedding) and confidence is not None:
            self.bootstrap = estimator

    def dimensions(self, dimension: str | Sequence[str] | None, most: int) -> list[str]:
        wanted: list[Any] = [dimension]
        if isinstance(dimension, list | tuple) and 0 < len(dimension) <= most:
            wanted = list(dimension)
        elif dimension is None and 1 < len(self.model.dimension_names_) <= most:
            wanted = self.model.dimension_names_
        return [self.model._find_dimension(name)[0] for name in wanted]

    def time_argument(self, time: Any) -> dict[str, Any]:
        return {} if time_slice(self.model, time) is None else {"time": time}

    def known(self, words: str | Iterable[str]) -> tuple[list[str], list[int]]:
        """Give the known words, as the user spelt them, and their rows."""
        words = [words] if isinstance(words, str) else list(words)
        rows = {word: self.model._find_row(word) for word in words}
        known = [word for word, row in rows.items() if row >= 0]
        unknown = name_words([str(word) for word, row in rows.items() if row < 0])
        if not known:
            raise ValueError(f"No word to plot is in the vocabulary: [{unknown}].")
        if unknown:
            warn(f"Not in the vocabulary, so not drawn: {unknown}.")
        return known, [rows[word] for word in known]

    def axis_label(self, dimension: str) -> str:
        """Name the dimension, and each end by its most frequent anchors."""
        report = self.model.anchor_report_
        ends = []
        for pole in ("negative", "positive"):
            rows = report["used"] & (report["dimension"] == dimension)
            rows &= report["pole"] == pole
            order = np.argsort(-report["count"][rows], kind="stable")
            ends.append(", ".join(report["word"][rows][order[:_ANCHORS_ON_AXIS]]))
        return f"{dimension}\n← {ends[0]}        {ends[1]} →"

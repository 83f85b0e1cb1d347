"""What the displays need from a word model, however it is wrapped."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from skprior._base.unwrap import find_model, find_models
from skprior._embedding.access import fitted_words
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import Table
from skprior._resampling.bootstrap import BootstrapEmbedding
from skprior._runtime.validation import warn
from skprior._stats.intervals import check_confidence
from skprior._text.quoting import name_words

from ._style import Poles
from ._text import show_word

_ANCHORS_ON_AXIS = 2
_LONGEST_ANCHOR = 20
# An anchor whose interval is narrower is held by its prior. The poles lie at -1 and 1.
_PINNED_WIDTH = 0.02


class Source:
    """A fitted word model, and its bootstrap if it has one."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = find_model(estimator, PriorEmbedding, "word model")
        self.model = fitted_words(self.estimator)
        bootstraps = find_models(estimator, BootstrapEmbedding)
        self.bootstrap = bootstraps[0] if bootstraps else None

    def dimensions(self, dimension: str | Sequence[str] | None, most: int) -> list[str]:
        wanted: list[Any] = [dimension]
        if isinstance(dimension, list | tuple) and 0 < len(dimension) <= most:
            wanted = list(dimension)
        elif dimension is None and 1 < len(self.model.dimension_names) <= most:
            wanted = self.model.dimension_names
        return [self.model.find_dimension(name)[0] for name in wanted]

    def slice_arguments(self, time: Any, category: Any) -> dict[str, Any]:
        """Give the keyword, if any, that takes a query to this time or category."""
        self.model.find_slice(time, category)  # refuses one that the model lacks
        given = {"time": time, "category": category}
        return {name: value for name, value in given.items() if value is not None}

    def known(self, words: str | Iterable[str]) -> tuple[list[str], list[int]]:
        """Give the known words, as the user spelt them, and their rows."""
        words = [words] if isinstance(words, str) else list(words)
        if not words:
            raise ValueError(
                "There is no word to show. Name some with words=; by default, anchors "
                "and rare words are left out."
            )
        rows = {word: self.model.find_row(word) for word in words}
        known = [word for word, row in rows.items() if row >= 0]
        unknown = name_words([str(word) for word, row in rows.items() if row < 0])
        if not known:
            raise ValueError(f"No word to plot is in the vocabulary: [{unknown}].")
        if unknown:
            warn(f"Not in the vocabulary, so not drawn: {unknown}.")
        return known, [rows[word] for word in known]

    def by_slice(
        self,
        words: list[str],
        rows: list[int],
        dimension: str,
        confidence: float | None,
    ) -> Table:
        """Give words x slices: scores, and intervals from the bootstrap or the fit."""
        model, found = self.model, np.array(rows)
        scores = model.scores_of(found, dimension, slice(None)).T
        if confidence is None or not (self.bootstrap or model.slice_scores):
            return {"score": scores}
        check_confidence(confidence)
        if self.bootstrap is None:
            reach = ndtri((1 + confidence) / 2) * model.stds_of(found, dimension).T
            table = {"score": scores, "low": scores - reach, "high": scores + reach}
        elif model.partition.kind == "time":
            table = self.bootstrap.trajectory_intervals(
                words, dimension, confidence=confidence
            )
        else:
            table = self.bootstrap.category_intervals(
                words, dimension, confidence=confidence
            )
        return self.unpin(table, rows, dimension)

    def unpin(self, table: Table, rows: list[int], dimension: str) -> Table:
        """Take away the intervals of anchors whose score was set, not estimated."""
        is_anchor = np.isin(rows, self.model.anchor_rows(dimension))
        pinned = ((table["high"] - table["low"] < _PINNED_WIDTH).T & is_anchor).T
        ends = {end: np.where(pinned, np.nan, table[end]) for end in ("low", "high")}
        return table | ends

    def axis_label(self, dimension: str, where: dict[str, Any]) -> str:
        """Name the dimension, and the slice that ``slice_arguments`` chose."""
        if not where:
            return dimension
        name = self.model.partition.names[self.model.find_slice(**where)]
        return f"{dimension} ({show_word(name)})"

    def poles(self, dimension: str) -> Poles:
        """Name each end of a dimension by the most frequent of its strong anchors."""
        report = self.model.anchor_report
        used = report["used"] & (report["dimension"] == dimension)
        pole, words, counts = (report[key][used] for key in ("pole", "word", "count"))
        places = (pole == "positive").astype(float) - (pole == "negative")
        if (graded := pole == "graded").any():
            places[graded] = report["score"][used][graded]

        def name(sign: int) -> str:
            reach = sign * places
            rows = np.flatnonzero((reach > 0) & (reach >= reach.max() / 2))
            rows = rows[np.argsort(-counts[rows], kind="stable")[:_ANCHORS_ON_AXIS]]
            return ", ".join(show_word(word, _LONGEST_ANCHOR) for word in words[rows])

        return name(-1) or ("other classes" if "class" in report else ""), name(1)

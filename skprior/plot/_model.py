"""What the displays need from a word model, however it is wrapped."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from skprior._base.unwrap import find_model, find_models
from skprior._embedding.access import fitted_words
from skprior._embedding.base import PriorEmbedding
from skprior._resampling.bootstrap import BootstrapEmbedding
from skprior._runtime.validation import warn
from skprior._stats.intervals import Table, check_confidence
from skprior._text.quoting import name_words

from ._style import PoleNames
from ._text import show_word

_ANCHORS_ON_AXIS = 2
_LONGEST_ANCHOR = 20
# An anchor whose interval is narrower is held by its prior. The poles lie at -1 and 1.
_PINNED_WIDTH = 0.02


class PlottedModel:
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

    def known(self, words: str | Iterable[str]) -> list[str]:
        """Give the known words, as the user spelt them."""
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
        return known

    def estimates(
        self,
        words: list[str],
        dimension: str,
        confidence: float | None,
        where: dict[str, Any] | None = None,
    ) -> Table:
        """Give scores and counts, with intervals from the bootstrap or else the fit.

        ``where`` is a time and a category; without it the arrays are words x slices.
        """
        model, bootstrap = self.model, self.bootstrap
        rows = np.array([model.find_row(word) for word in words])
        index = slice(None) if where is None else model.find_slice(**where)
        scores = model.scores_of(rows, dimension, index).T
        table: Table = {"score": scores}
        if where is None:
            table["count"] = model.slice_counts[:, rows].T
        if confidence is not None and bootstrap is not None:
            query: Any = bootstrap.word_intervals
            if where is None:
                is_time = model.partition.kind == "time"
                query = (
                    bootstrap.trajectory_intervals
                    if is_time
                    else bootstrap.category_intervals
                )
            found = query(words, dimension, confidence=confidence, **where or {})
            low, high = found["low"], found["high"]
        elif confidence is not None and model.slice_scores and index is not None:
            check_confidence(confidence)
            stds = model.stds_of(rows, dimension)[index].T
            low, high = (
                scores + ndtri((1 + s * confidence) / 2) * stds for s in (-1, 1)
            )
        else:
            return table
        # An anchor whose score was set, not estimated, gets no interval.
        is_set = ((high - low < _PINNED_WIDTH).T & model.is_anchor(dimension)[rows]).T
        low, high = np.where(is_set, np.nan, [low, high])
        return table | {"low": low, "high": high}

    def axis_label(self, dimension: str, slice_index: int | None) -> str:
        if slice_index is None:
            return dimension
        return f"{dimension} ({show_word(self.model.partition.names[slice_index])})"

    def poles(self, dimension: str) -> PoleNames:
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

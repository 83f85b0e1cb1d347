"""The class columns that labels add to an embedding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.records import are_strings, require
from skprior._runtime.validation import check_stored_array
from skprior._stats.intervals import Table
from skprior._supervised import constants
from skprior._supervised.explanation import (
    BASELINE,
    Parts,
    name_rows,
    rank_terms,
    split_score,
)
from skprior._supervised.fit import AnchorPrior, count_targets, fit_predictor
from skprior._supervised.folds import Folds
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.released import terms_from_state
from skprior._supervised.sparse import Matrix
from skprior._supervised.terms import Terms
from skprior._text.labels import Target
from skprior._text.quoting import name_words, quote

# Held-out scores of fewer distinct texts can point the wrong way by chance, and teach
# the next step to invert a column. So they give way, in proportion, to fitted ones.
_ENOUGH_TEXTS = 50


class _Side(NamedTuple):
    """The column, and the sign in it, that speak for ``label``."""

    label: Any
    column: int
    sign: int


@dataclass(frozen=True)
class ClassColumns:
    """One column for a number or two classes, or else one for each class or label."""

    names: list[str]
    terms: Terms
    predictor: LinearPredictor
    term_counts: NDArray[np.int32]  # of labelled documents

    @classmethod
    def fit(
        cls,
        terms: Terms,
        features: Features,
        target: Target,
        prior: AnchorPrior | None,
        folds: Folds,
        n_jobs: int | None,
        verbose: int | str,
    ) -> tuple[Self, Matrix]:
        """Fit the columns, and cross-fit them for these documents."""
        splits = [folds.without(fold) for fold in range(folds.n_folds)]
        predictor, scores = fit_predictor(
            features, target, prior, splits, n_jobs=n_jobs, verbose=verbose
        )
        n_columns, gain, shift = count_targets(target), 1.0, 0.0
        if target.classes is None:
            names = [target.name or "target"]
        else:
            names, gain = [str(c) for c in target.classes[-n_columns:]], constants.GAIN
            if target.kind == "classes" and n_columns > 1:
                shift = gain * (1 - 2 / n_columns)  # A row's columns then add up to 0.
        held = features.text.terms
        is_counted = np.repeat(target.weights > 0, held.sizes)
        counts = np.bincount(held.columns[is_counted], minlength=held.n_columns)
        fitted = cls(
            names, terms, predictor.rescale(gain, shift), counts.astype(np.int32)
        )

        columns = np.zeros((len(target.weights), n_columns), dtype=np.float32)
        trust = np.zeros_like(columns)
        for split, found in zip(splits, scores, strict=True):
            columns[split.scored] = gain * found + shift
            trust[split.scored] = _can_be_scored(target, *split)
        trust *= min(1, folds.n_texts / _ENOUGH_TEXTS)
        if len(rest := np.flatnonzero((trust < 1).any(axis=1))):
            found = fitted.predictor.apply(features.select(rest))
            columns[rest] = found + trust[rest] * (columns[rest] - found)
        return fitted, columns

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        terms, predictor = terms_from_state(state["terms"]), state["predictor"]
        return cls(
            state["names"], terms, LinearPredictor(**predictor), state["term_counts"]
        )

    def explain(
        self, features: Features, parts: Mapping[str, Parts], classes: Any, label: Any
    ) -> Table:
        """Tabulate what each feature of one document adds; the baseline is last."""
        sides, scores = self._list_sides(classes), self.predictor.apply(features)[0]
        if label is not None:
            side = _find_side(sides, label)
        else:
            side = sides[scores.argmax()] if len(scores) > 1 else sides[-1]
        shares = split_score(self.predictor, self.terms, features, parts, side.column)
        names = sorted(shares, key=lambda name: -abs(shares[name]))
        values = [shares[name] for name in names]
        values.append(scores[side.column] - sum(values))
        return {
            **name_rows([*names, BASELINE]),
            "contribution": side.sign * np.array(values),
            "label": np.full(len(values), side.label),
        }

    def top_features(self, classes: Any, label: Any, n: int) -> Table:
        """List the ``n`` terms of the highest weight for a label, or for each."""
        sides = self._list_sides(classes)
        either_sign = label is None and len(self.names) == 1
        if label is not None:
            sides = [_find_side(sides, label)]
        elif either_sign:
            sides = sides[-1:]
        chosen, weights = [], []
        for side in sides:
            found = self.predictor.term_coef[:, side.column] * self.terms.idf
            found = side.sign * self.predictor.gain * found.astype(np.float64)
            chosen.append(rank_terms(found, self.term_counts, n, either_sign))
            weights.append(found[chosen[-1]])
        terms = np.concatenate(chosen)
        return {
            **name_rows(self.terms.name(terms)),
            "weight": np.concatenate(weights),
            "count": self.term_counts[terms].astype(np.int64),
            "label": np.repeat([side.label for side in sides], list(map(len, chosen))),
        }

    def check(self, widths: dict[str, int], classes: Any) -> None:
        """Raise ValueError unless the kernels can safely read these arrays."""
        require(are_strings(self.names) and self.names)
        self.terms.check()
        self.predictor.check(self.terms, widths, len(self.names))
        check_stored_array(
            "the counts", self.term_counts, np.int32, self.terms.keys.shape
        )
        sizes = {len(self.names), max(len(self.names), 2)}  # Two classes share one.
        if classes is None:
            require(len(self.names) == 1)
        else:
            require(isinstance(classes, np.ndarray) and classes.ndim == 1)
            require(len(classes) in sizes)

    def _list_sides(self, classes: Any) -> list[_Side]:
        if classes is None:
            return [_Side(self.names[0], 0, 1)]
        if len(classes) > len(self.names):
            return [_Side(classes[0], 0, -1), _Side(classes[1], 0, 1)]
        return [_Side(label, column, 1) for column, label in enumerate(classes)]


def _find_side(sides: list[_Side], label: Any) -> _Side:
    # By text too, which is all that a model file keeps of a bin or a period.
    for side in sides if np.ndim(label) == 0 else ():
        if str(label) == str(side.label) or side.label == label:
            return side
    known = name_words([str(side.label) for side in sides])
    raise ValueError(f"label must be None or one of {known}; got {quote(label)}.")


def _can_be_scored(
    target: Target, is_train: NDArray[np.bool_], scored: NDArray[np.int64]
) -> NDArray[np.bool_] | bool:
    """Mark the held-out scores whose class or label is left to learn from.

    For a class of one text or one group, held-out scores would point away from it, and
    teach the next step to invert the column.
    """
    if target.kind == "numbers" or not is_train.any():
        return bool(is_train.any())
    held, seen = target.values[scored], target.values[is_train]
    if target.kind == "multilabel":
        return (held != 1) | seen.any(axis=0)
    return (np.isin(held, seen) | (held < 0))[:, np.newaxis]

"""The fitted model: linear in a document's features, and free of training rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skprior._runtime.records import check_floats, require
from skprior._runtime.validation import check_stored_array
from skprior._supervised.design import Floats
from skprior._supervised.sparse import Indices, Matrix, multiply_rows
from skprior._supervised.terms import TermFeatures, Terms


class Features(NamedTuple):
    """Some documents: their terms, and blocks of dense features by name."""

    text: TermFeatures
    dense: dict[str, Matrix]

    @property
    def blocks(self) -> dict[str, Matrix]:
        return {"present": self.text.present, **self.dense}

    def select(self, rows: Indices) -> Self:
        dense = {name: block[rows] for name, block in self.dense.items()}
        return type(self)(self.text.select(rows), dense)


@dataclass(frozen=True)
class LinearPredictor:
    """Scores are ``intercepts + gain * features @ coefficients``, a column a target.

    A document without any feature gets the intercepts: the mean of the labels.
    """

    term_coef: Matrix
    character_coef: Matrix
    dense_coef: dict[str, Matrix]
    intercepts: Floats
    gain: float = 1.0

    def apply(self, features: Features) -> Floats:
        text, blocks = features.text, features.blocks
        sums = text.terms.times(self.term_coef)
        if len(self.character_coef):
            sums += text.words.times(text.spellings.times(self.character_coef))
        for name in sorted(self.dense_coef):
            sums += multiply_rows(blocks[name], self.dense_coef[name])
        return self.intercepts + self.gain * sums.astype(np.float64)

    def rescale(self, factor: float, shift: float | Floats = 0.0) -> Self:
        intercepts = factor * self.intercepts + shift
        return replace(self, intercepts=intercepts, gain=float(factor * self.gain))

    def check(self, terms: Terms, widths: dict[str, int], n_targets: int) -> None:
        """Raise ValueError unless this suits the terms, and dense blocks so wide."""
        check_floats("term_coef", self.term_coef, len(terms.keys), n_targets)
        n_runs, widths = len(terms.character_keys), {"present": 2, **widths}
        check_floats("character_coef", self.character_coef, n_runs, n_targets)
        require(self.dense_coef.keys() <= widths.keys())
        for name, coef in self.dense_coef.items():
            check_floats(f"the coefficients of {name}", coef, widths[name], n_targets)
        check_stored_array("intercepts", self.intercepts, np.float64, (n_targets,))
        require(
            type(self.gain) is float and np.isfinite(self.intercepts + self.gain).all()
        )

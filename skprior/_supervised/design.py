"""A regression problem as both solvers take it, and its solution."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._supervised import constants
from skprior._supervised.sparse import Indices, Matrix, SparseRows

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Design:
    """The features of some documents, and the weights of their labels.

    The columns of ``dense`` are scaled so that their coefficients have prior variance
    1. ``speaks`` turns them into the anchor score of each target, which may be 0.
    """

    terms: SparseRows
    words: SparseRows
    spellings: SparseRows
    dense: Matrix
    speaks: Matrix
    weights: Floats  # 0 for a document that is only scored

    @property
    def character_variance(self) -> float:
        share = constants.CHARACTER_SHARE if self.spellings.n_columns else 0.0
        return share * constants.TEXT_VARIANCE

    @property
    def term_variance(self) -> float:
        return constants.TEXT_VARIANCE - self.character_variance

    @cached_property
    def noises(self) -> NDArray[np.float32]:
        return (constants.NOISE / np.clip(self.weights, 1e-20, None)).astype(np.float32)

    @cached_property
    def squares(self) -> NDArray[np.float32]:
        """Give each score's prior variance through all but the terms."""
        through_runs = np.float32(self.character_variance) * (self.words.sizes > 0)
        return np.einsum("ij,ij->i", self.dense, self.dense) + through_runs

    def select(self, rows: Indices) -> "Design":
        terms, words = self.terms.select(rows), self.words.select(rows)
        parts = self.spellings, self.dense[rows], self.speaks, self.weights[rows]
        return Design(terms, words, *parts)

    def apply(self, model: "Coefficients") -> Matrix:
        scores = self.dense @ model.dense + model.intercepts
        scores += self.terms.times(model.terms)
        scores += self.words.times(self.spellings.times(model.characters))
        return scores


class Coefficients(NamedTuple):
    """Linear models, side by side: each array has a column for each."""

    terms: Matrix
    characters: Matrix
    dense: Matrix
    intercepts: NDArray[np.float32]


class Split(NamedTuple):
    """The rows that one fit learns from, and those that it then scores."""

    is_train: NDArray[np.bool_]
    scored: Indices


def fit_anchor_prior(
    y: Floats, anchor_scores: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Give the targets' means, and their posterior slopes on their anchor scores.

    ``y`` and ``anchor_scores`` are rows x targets, ``weights`` is fits x rows, and the
    results are fits x targets. So labels can flatten or turn a misleading prior.
    """
    total = weights.sum(axis=1, keepdims=True)
    share = weights / np.where(total > 0, total, 1)
    z = anchor_scores
    means, levels = share @ y, share @ z
    spreads = np.sqrt(np.maximum(share @ y**2 - means**2, 0))
    products, squares = share @ (y * z) - means * levels, share @ z**2 - levels**2
    evidence = total / (1 - constants.SLOPE**2)
    precision = constants.SLOPE_SPREAD**-2
    slopes = evidence * products + precision * constants.SLOPE * spreads
    return means, slopes / (evidence * squares + precision)

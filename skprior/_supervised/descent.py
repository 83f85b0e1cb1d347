"""Dual coordinate descent, for many labels: its cost is linear in them.

Classes take the squared hinge loss, so rows beyond the margin cost nothing. A term's
prior grows with its naive Bayes ratio, as in NBSVM (Wang and Manning 2012).
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import (
    check_stop,
    progress_bar,
    run_tasks,
    split_by_size,
    task_runner,
)
from skprior._supervised import constants
from skprior._supervised._kernels import LANES, Descent
from skprior._supervised.design import (
    Coefficients,
    Design,
    Floats,
    Split,
    fit_anchor_prior,
)
from skprior._supervised.sparse import Indices, Matrix

_BATCH_TERMS = 1 << 19
# A class first meets this many other rows for each of its own. Later rounds add the
# hard negatives, so many classes stay cheap.
_NEGATIVES_A_MEMBER = 4
# More sweeps change no accuracy. A fixed number keeps the lanes independent.
_N_ROUNDS, _SWEEPS_A_ROUND = 3, 2
# Keeps the prior in bounds where no term tells the classes apart.
_TINY = 0.01


def solve_by_descent(
    design: Design,
    target: Callable[[int], Floats],
    splits: Sequence[Split],
    *,
    hinge: bool,
    n_jobs: int | None,
    verbose: int | str,
) -> tuple[Coefficients, list[Matrix]]:
    """As ``solve_exactly``. With ``hinge``, each target is 1 or -1."""
    n_targets = design.speaks.shape[1]
    whole = Coefficients(
        np.empty((design.terms.n_columns, n_targets), dtype=np.float32),
        np.empty((design.spellings.n_columns, n_targets), dtype=np.float32),
        np.empty((design.dense.shape[1], n_targets), dtype=np.float32),
        np.empty(n_targets, dtype=np.float32),
    )
    scores = [np.empty((len(s.scored), n_targets), dtype=np.float32) for s in splits]
    firsts = range(0, len(splits), LANES)
    made = run_tasks(lambda at: _Lanes(design, splits[at : at + LANES]), firsts, n_jobs)
    lanes = dict(zip(firsts, made, strict=True))

    def fit(task: tuple[int, int]) -> None:
        first, column = task
        model, found = lanes[first].fit(target(column), design.speaks[:, column], hinge)
        for lane, split in enumerate(lanes[first].splits):
            scores[first + lane][:, column] = found[split.scored, lane]
        for array, of_lanes in zip(whole, model, strict=True) if first == 0 else ():
            array[..., column] = of_lanes[..., 0]

    tasks = [(first, column) for first in firsts for column in range(n_targets)]
    with (
        progress_bar(len(tasks), verbose, "Class columns", "fits") as advance,
        task_runner(n_jobs) as run,
    ):
        for _ in run(fit, tasks):
            advance(1)
    return whole, scores


class _Lanes:
    """Up to ``LANES`` splits, which the kernel fits at once."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        self.design, self.splits = design, splits
        self.weights = np.zeros((len(design.weights), LANES), dtype=np.float32)
        for lane, split in enumerate(splits):
            self.weights[:, lane] = design.weights * split.is_train
        self.members = _pack(self.weights > 0)
        self.term_counts = self._count_terms(self.weights)
        # Each term's mean squared value, in each lane's rows.
        squares = design.terms._replace(values=np.square(design.terms.values))
        shares = self.weights / np.maximum(self.weights.sum(axis=0), 1e-20)
        self.mean_squares = squares.to_scipy().T @ shares

    def fit(
        self, y: Floats, speaks: NDArray[np.float32], hinge: bool
    ) -> tuple[Coefficients, Matrix]:
        """Fit one target. Give the lanes' models, and their scores of all rows."""
        design, random = self.design, np.random.default_rng(0)
        z = np.zeros(len(y))
        if speaks.any():
            z += design.dense @ speaks
        means, slopes = fit_anchor_prior(
            y[:, None], z[:, None], self.weights.T.astype(float)
        )
        table = self._make_term_prior(y[:, np.newaxis], means.T)
        rest = (
            np.zeros((max(design.spellings.n_columns, 1), LANES), dtype=np.float32),
            np.outer(speaks, slopes).astype(np.float32),
            means.ravel().astype(np.float32),
        )
        targets = y.astype(np.float32)
        members, is_member = self.members.copy(), self.weights > 0
        descent = Descent(
            design, targets, members, table, *rest,
            design.character_variance, hinge,
        )  # fmt: skip
        # Each lane has its own active rows, so that no other lane's labels reach it.
        if hinge:
            few = _NEGATIVES_A_MEMBER * (means.ravel() + 1) / 2
            is_drawn = np.where(y > 0, -1, random.random(len(y)))[:, np.newaxis] < few
            members[:] = _pack(is_member & is_drawn)
        for _ in range(_N_ROUNDS):
            for _ in range(_SWEEPS_A_ROUND):
                order = random.permutation(len(y))
                self._sweep(descent, order[members[order] > 0])
            model = Coefficients(np.ascontiguousarray(table[:, :LANES]), *rest)
            scores = design.apply(model)
            if hinge:
                is_inside = (scores * targets[:, np.newaxis] < 1) & is_member
                members[:] = _pack(is_inside | (np.asarray(descent.duals) != 0))
        n_runs = design.spellings.n_columns
        return model._replace(characters=model.characters[:n_runs]), scores

    def _sweep(self, descent: Descent, rows: Indices) -> None:
        for part in split_by_size(self.design.terms.sizes[rows] + 64, _BATCH_TERMS):
            check_stop()
            descent.sweep(rows[part])

    def _count_terms(self, weights: Matrix) -> Matrix:
        """Add up, in each lane, the weights of the rows that hold each term."""
        rows, terms = np.flatnonzero(weights.any(axis=1)), self.design.terms
        if 4 * len(rows) < len(weights):
            terms, weights = terms.select(rows), weights[rows]
        return terms._replace(values=np.ones_like(terms.values)).to_scipy().T @ weights

    def _make_term_prior(self, y: Floats, means: Floats) -> Matrix:
        """Give each term's prior mean in each lane, and then its variance."""
        inside = self._count_terms(self.weights * (y > means))
        outside = np.maximum(self.term_counts - inside, 0)
        sizes = [np.maximum(side.sum(axis=0), 1) for side in (inside, outside)]
        smoothing = (sizes[0] * sizes[1]) ** -0.5
        ratios = np.log(
            (inside / sizes[0] + smoothing) / (outside / sizes[1] + smoothing)
        )
        squares = np.square(ratios)
        level = np.einsum("ij,ij->j", squares, self.mean_squares) + np.float32(_TINY)
        table = np.zeros((len(ratios), 2 * LANES), dtype=np.float32)
        squares *= constants.RATIO_SHARE / level
        squares += 1 - constants.RATIO_SHARE
        np.multiply(squares, self.design.term_variance, out=table[:, LANES:])
        if not self.design.character_variance:
            scores = self.design.terms.times(ratios)
            factors = (
                constants.RATIO_SPREAD
                * self._spreads(y)
                / (self._spreads(scores) + _TINY)
            )
            np.multiply(ratios, factors.astype(np.float32), out=table[:, :LANES])
        return table

    def _spreads(self, values: NDArray[np.floating]) -> Floats:
        """Give the standard deviation in each lane's rows."""
        shares = self.weights / np.maximum(self.weights.sum(axis=0, dtype=float), 1e-20)
        centred = values - (shares * values).sum(axis=0)
        return np.sqrt((shares * centred**2).sum(axis=0))


def _pack(marks: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Turn rows x lanes into a byte for each row."""
    return np.packbits(marks, axis=1, bitorder="little").ravel()

"""A Gaussian process whose mean is the anchor score, and whose data are the labels.

A standardised label is ``level + slope * anchor score``, plus a linear function of each
block of features, plus noise. The blocks' variances and the noise's maximise the
marginal likelihood under a log-normal prior.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from skprior._scorer.blocks import Vector
from skprior._scorer.features import Blocks, Weights, dot, select

Rows = NDArray[np.int64]
Square = NDArray[np.float64]

# Up to this many labels are solved exactly. Of more, so many choose the variances.
MOST_EXACT = 1000

# The medians of the priors, for labels of variance 1. Each logarithm has a spread of 1.
_VARIANCES = {"terms": 0.1, "fragments": 0.1, "topics": 0.1, "encoder": 0.25}
_NOISE = 0.4
_SLOPE, _SLOPE_SPREAD = 0.4, 0.25
# The prior odds that the anchors' poles are the wrong way round.
_ODDS_OF_REVERSAL = 1 / 20
_MOST_STEPS, _LONGEST_STEP, _SHORT_STEP = 5, 1.5, 0.25
_TOLERANCE = 1e-3


class Rule(NamedTuple):
    """A score is ``offset + gain * features @ weights``, or the expit of that."""

    weights: Weights
    offset: float = 0.0
    gain: float = 1.0
    is_logit: bool = False

    def apply(self, blocks: Blocks) -> Vector:
        return self.finish(dot(blocks, self.weights))

    def finish(self, sums: Vector) -> Vector:
        linear = self.offset + self.gain * sums
        return expit(linear) if self.is_logit else linear


@dataclass(frozen=True)
class Design:
    """Some documents: the blocks that labels weigh, and the anchor score."""

    blocks: Blocks
    anchor_scores: Vector

    @classmethod
    def of(cls, blocks: Blocks, anchor_scores: Vector) -> Self:
        learned = {name: blocks[name] for name in _VARIANCES if name in blocks}
        return cls(learned, anchor_scores)

    def select(self, rows: Rows | slice) -> Self:
        return type(self)(select(self.blocks, rows), self.anchor_scores[rows])

    def kernels(self, other: Self) -> NDArray[np.float64]:
        """Give blocks x these documents x the others."""
        return np.array([b.products(other.blocks[n]) for n, b in self.blocks.items()])

    def prior_variances(self) -> Vector:
        return np.array([*(_VARIANCES[name] for name in self.blocks), _NOISE])


class Posterior(NamedTuple):
    rule: Rule
    variances: Vector  # of each block, and last of the noise
    is_reversed: bool


@dataclass(frozen=True)
class Regression:
    """Distinct coded documents, any of which can be fitted.

    Two values are coded 0 and 1, and a text that was coded twice may lie between.
    """

    design: Design
    anchor_weights: Weights
    y: Vector
    groups: Rows
    is_binary: bool
    # The documents that choose the variances, and the products of their features.
    basis: Rows
    kernels: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        design: Design,
        anchor_weights: Weights,
        y: Vector,
        groups: Rows,
        is_binary: bool,
    ) -> Self:
        basis = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_EXACT])
        chosen = design.select(basis)
        kernels = chosen.kernels(chosen)
        return cls(design, anchor_weights, y, groups, is_binary, basis, kernels)

    def fit(self, is_used: NDArray[np.bool_]) -> Posterior:
        """Learn from the marked documents; no other label is read."""
        y, z = self.y[is_used], self.design.anchor_scores[is_used]
        mean, spread = float(y.mean()), float(y.std()) if np.ptp(y) else 0.0
        standard = (y - mean) / (spread or 1)
        is_reversed = _is_reversed(z, standard)
        slope = -_SLOPE if is_reversed else _SLOPE
        targets = np.zeros(len(self.y))
        targets[is_used] = standard - slope * z

        inside = np.flatnonzero(is_used[self.basis])
        rows = self.basis[inside]
        variances, precision = _choose_variances(
            self.kernels.take(inside, axis=1).take(inside, axis=2),
            self.design.anchor_scores[rows],
            targets[rows],
            self.design.prior_variances(),
        )
        if is_exact := len(rows) == len(y):
            amounts = np.zeros(len(self.y))
            amounts[rows] = precision @ targets[rows]
        else:
            amounts = self._solve(is_used, variances, targets)
        weights = self._weigh(amounts, variances, slope)
        rule = Rule(weights, mean + spread * float(amounts.sum()), spread)
        if self.is_binary:
            if is_exact:
                errors = _held_out_errors(precision, amounts[rows], self.groups[rows])
            else:
                rows, errors = self._hold_out_some(is_used, variances, targets)
            guesses = self.y[rows] - spread * errors
            rule = _as_probability(rule, guesses, self.y[rows], y)
        return Posterior(rule, variances, is_reversed)

    def _weigh(self, amounts: Vector, variances: Vector, slope: float) -> Weights:
        slope += _SLOPE_SPREAD**2 * float(amounts @ self.design.anchor_scores)
        weights = {n: w * np.float32(slope) for n, w in self.anchor_weights.items()}
        for (name, block), v in zip(
            self.design.blocks.items(), variances, strict=False
        ):
            weights[name] = block.combine(v * amounts) + weights.get(name, 0)
        return weights

    def _covariance_times(self, amounts: Vector, variances: Vector) -> Vector:
        z = self.design.anchor_scores
        total = amounts.sum() + _SLOPE_SPREAD**2 * (z @ amounts) * z
        for block, v in zip(self.design.blocks.values(), variances, strict=False):
            total += v * block.dot(block.combine(amounts))
        return total

    def _solve(
        self, is_used: NDArray[np.bool_], variances: Vector, targets: Vector
    ) -> Vector:
        """Solve by conjugate gradients, which need no matrix of all pairs."""

        def multiply(amounts: Vector) -> Vector:
            shared = self._covariance_times(amounts, variances)
            return is_used * shared + variances[-1] * amounts

        system = LinearOperator((len(targets),) * 2, multiply, dtype=np.float64)
        least = _TOLERANCE * np.sqrt(is_used.sum())
        return cg(system, targets * is_used, atol=least, maxiter=1000)[0]

    def _hold_out_some(
        self, is_used: NDArray[np.bool_], variances: Vector, targets: Vector
    ) -> tuple[Rows, Vector]:
        """Give every tenth group's rows, and their errors in a fit without them."""
        is_held = is_used & np.isin(self.groups, np.unique(self.groups[is_used])[::10])
        amounts = self._solve(is_used & ~is_held, variances, targets)
        errors = targets - self._covariance_times(amounts, variances)
        return np.flatnonzero(is_held), errors[is_held]


@dataclass(frozen=True)
class Uncertainty:
    """The variance of a new document's standardised label, given coded ones."""

    basis: Design
    variances: Vector
    precision: Square

    @classmethod
    def of(cls, basis: Design, variances: Vector, kernels: NDArray[np.float64]) -> Self:
        fixed = _fixed_covariance(basis.anchor_scores, basis.anchor_scores)
        return cls(basis, variances, _invert(kernels, fixed, variances))

    def when_left_out(self) -> Vector:
        return 1 / np.diag(self.precision)

    def at(self, design: Design) -> Vector:
        z = design.anchor_scores
        found = 1 + (_SLOPE_SPREAD * z) ** 2 + _own_variance(design, self.variances)
        for first in range(0, len(z), MOST_EXACT):
            part = slice(first, first + MOST_EXACT)
            kernels = design.select(part).kernels(self.basis)
            shared = np.tensordot(self.variances[:-1], kernels, 1)
            shared += _fixed_covariance(z[part], self.basis.anchor_scores)
            found[part] -= np.einsum("ij,ij->i", shared @ self.precision, shared)
        return np.maximum(found, self.variances[-1])


def variance_without_labels(design: Design) -> Vector:
    """Give the prior's mean squared gap from anchor score to standardised label."""
    missed = ((1 - _SLOPE) ** 2 + _SLOPE_SPREAD**2) * design.anchor_scores**2
    return missed + _own_variance(design, design.prior_variances())


def _own_variance(design: Design, variances: Vector) -> Vector:
    squares = np.array([block.squares() for block in design.blocks.values()])
    return np.einsum("i,ij", variances[:-1], squares) + variances[-1]


def _fixed_covariance(z: Vector, other: Vector) -> Square:
    """Give the covariance that comes from not knowing the level and the slope."""
    return 1 + np.outer(_SLOPE_SPREAD**2 * z, other)


def _is_reversed(z: Vector, y: Vector) -> bool:
    """Tell whether the labels make the opposite of the prior's slope more likely."""
    z = z - z.mean()
    if len(z) < 4 or not (size := z @ z) > 1e-9:
        return False
    slope = z @ y / size
    # Three imagined labels with an error of 1 keep a handful from looking certain.
    noise = (np.sum((y - slope * z) ** 2) + 3) / (len(z) + 1)
    log_ratio = -2 * _SLOPE * slope / (_SLOPE_SPREAD**2 + noise / size)
    return bool(log_ratio + np.log(_ODDS_OF_REVERSAL) > 0)


def _invert(kernels: NDArray[np.float64], fixed: Square, variances: Vector) -> Square:
    covariance = np.tensordot(variances[:-1], kernels, 1)
    covariance += fixed
    covariance.flat[:: len(fixed) + 1] += variances[-1]
    factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    half, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = np.add(half, half.T, order="C")
    inverse.flat[:: len(fixed) + 1] /= 2
    return inverse


def _choose_variances(
    kernels: NDArray[np.float64], z: Vector, targets: Vector, medians: Vector
) -> tuple[Vector, Square]:
    """Give the most probable variances, and the inverse of the labels' covariance.

    The steps are Newton's on the logarithms, with the average information of REML.
    """
    if not len(z):
        return medians, np.empty((0, 0))
    fixed, variances = _fixed_covariance(z, z), medians
    precision = _invert(kernels, fixed, variances)
    for _ in range(_MOST_STEPS):
        amounts = precision @ targets
        pulls = np.vstack([kernels @ amounts, amounts]) * variances[:, np.newaxis]
        traces = np.append(np.tensordot(kernels, precision), np.trace(precision))
        slopes = (pulls @ amounts - variances * traces) / 2 - np.log(
            variances / medians
        )
        information = pulls @ precision @ pulls.T / 2 + np.eye(len(medians))
        step = np.linalg.solve(information, slopes)
        if (length := np.abs(step).max()) < _SHORT_STEP:
            break
        variances = variances * np.exp(step * min(1, _LONGEST_STEP / length))
        precision = _invert(kernels, fixed, variances)
    return variances, precision


def _held_out_errors(precision: Square, amounts: Vector, groups: Rows) -> Vector:
    """Give each label's error in a fit without its group, in closed form."""
    errors = amounts / np.diag(precision)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        errors[rows] = np.linalg.solve(precision[np.ix_(rows, rows)], amounts[rows])
    return errors


def _as_probability(rule: Rule, guesses: Vector, truth: Vector, y: Vector) -> Rule:
    """Fit Platt's logistic curve to held-out ``guesses`` of a share.

    Its prior is the curve that linear discriminant analysis gives for errors of this
    size, so a few labels neither flatten it nor turn it round.
    """
    share = (y.sum() + 0.5) / (len(y) + 1)
    error = (np.sum((truth - guesses) ** 2) + 0.5) / (len(truth) + 2)
    terms = np.column_stack([np.ones(len(truth)), (guesses - y.mean()) / error])
    expected, firmness = np.array([logit(share), 1.0]), np.array([1.0, 9.0])
    curve = expected.copy()
    for _ in range(25):
        p = expit(terms @ curve)
        slopes = terms.T @ (truth - p) - firmness * (curve - expected)
        step = np.linalg.solve(
            (terms.T * (p * (1 - p))) @ terms + np.diag(firmness), slopes
        )
        curve += np.clip(step, -0.5, 0.5)
        if np.abs(step).max() < 1e-6:
            break
    gain = float(max(curve[1], 0.1) / error)
    offset = float(curve[0] + gain * (rule.offset - y.mean()))
    return Rule(rule.weights, offset, gain * rule.gain, True)

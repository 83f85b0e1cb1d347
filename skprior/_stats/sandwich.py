"""Robust and clustered errors of least squares, with intervals for small samples.

The errors are the usual sandwich ones, HC1 and CR1. They run low, and vary much, when
a few rows or groups decide a term. So the interval follows the mean and the variance
that the squared error has in the design at hand (Bell and McCaffrey 2002; Young 2016),
for residuals that are equally correlated within groups (Imbens and Kolesár 2016).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._stats.intervals import Estimates
from skprior._stats.least_squares import Floats, LeastSquares

# At most this many units, those that weigh most on a term, are treated exactly. A term
# that rests evenly on more needs no correction, nor does a unit with a tiny share.
_HEAVY_UNITS, _TINY_SHARE = 200, 1e-4
# A term has no interval if units whose residuals show less than the first share of
# their error hold more than the second share of its variance.
_HIDDEN, _DECISIVE = 0.05, 0.1
_ROUNDING = 1e-6


@dataclass(frozen=True)
class RobustCoefficients:
    """Estimates whose intervals reach ``adjusted_std`` times a quantile of t."""

    estimate: Floats
    std: Floats
    adjusted_std: Floats
    degrees: Floats

    def with_replicates(self, replicates: Floats) -> Self:
        """Add the independent error that shows in replicates x terms of estimates."""
        added = replicates.var(axis=0, ddof=1)
        total = self.adjusted_std**2 + added
        share = divide(added, total)
        degrees = 1 / (
            (1 - share) ** 2 / self.degrees + share**2 / (len(replicates) - 1)
        )
        return type(self)(
            self.estimate, np.sqrt(self.std**2 + added), np.sqrt(total), degrees
        )

    def tests(self, confidence: float) -> dict[str, Floats]:
        table = Estimates(self.estimate, self.adjusted_std, self.degrees).tests(
            confidence
        )
        ends = {name: table[name] for name in ("low", "high", "pvalue")}
        return {"estimate": self.estimate, "std": self.std, **ends}


class Clusters:
    """The independent units: groups of rows, or by default single rows."""

    def __init__(self, n_rows: int, groups: NDArray[np.int64] | None = None) -> None:
        self.labels = np.arange(n_rows)
        self.of_row = self.labels
        if groups is not None:
            self.labels, self.of_row = np.unique(groups, return_inverse=True)
        self.are_rows = groups is None
        self.sizes = np.bincount(self.of_row)

    def __len__(self) -> int:
        return len(self.sizes)

    def add(self, values: Floats) -> Floats:
        """Sum the rows of each unit."""
        if self.are_rows:
            return values
        return self.arrange(np.ones(len(values)), np.arange(len(self))) @ values

    def arrange(self, values: Floats, units: NDArray[np.intp]) -> sparse.csc_array:
        """Give ``units`` x rows, with each row's value in its unit.

        It is stored by row of the data, so that a product reads the data in order.
        """
        places = np.full(len(self), -1)
        places[units] = np.arange(len(units))
        places = places[self.of_row]
        is_in = places >= 0
        return sparse.csc_array(
            (values[is_in], places[is_in], np.append(0, np.cumsum(is_in))),
            shape=(len(units), len(values)),
        )

    def correlation(self, residuals: Floats) -> float:
        """Estimate how two residuals of one unit correlate."""
        n_pairs, squares = self.sizes @ (self.sizes - 1.0), residuals @ residuals
        if n_pairs == 0 or squares == 0:
            return 0.0
        products = np.sum(self.add(residuals) ** 2) - squares
        return float(np.clip(products / n_pairs / (squares / len(residuals)), 0, 0.99))


@dataclass(frozen=True)
class Sandwich:
    """The cluster-robust variance, from each unit's part in each estimate's error.

    The sum of the squared ``cluster_scores`` (units x terms) times ``factor`` is the
    usual variance, and times ``unbiased_factor`` an unbiased one with ``degrees``.
    Both factors are NaN for a term whose error the residuals cannot show.
    """

    cluster_scores: Floats
    factor: Floats
    unbiased_factor: Floats
    degrees: Floats

    @classmethod
    def of(
        cls,
        fit: LeastSquares,
        residuals: Floats,
        clusters: Clusters,
        influence: Floats | None = None,
    ) -> Self:
        """Take the coefficients, or the combinations of them with this influence."""
        are_coefficients = influence is None
        influence = fit.influence if influence is None else influence
        (n_rows, n_terms), n_units = fit.basis.shape, len(clusters)
        factor = n_units / (n_units - 1) * (n_rows - 1) / (n_rows - n_terms)
        model = _WorkingModel(fit, clusters, clusters.correlation(residuals))
        is_lone = np.zeros(influence.shape[1], dtype=bool)
        if are_coefficients and not clusters.are_rows:
            is_lone = model.rests_on_one_unit(influence)
        shown, degrees = model.moments(influence, 1 / factor, is_lone)
        return cls(
            clusters.add(influence * residuals[:, None]),
            np.where(np.isnan(shown), np.nan, factor),
            np.maximum(1 / shown, factor),
            np.clip(degrees, 1, min(n_units - 1, n_rows - n_terms)),
        )

    def around(self, estimate: Floats) -> RobustCoefficients:
        squares = sum_squares(self.cluster_scores)
        return RobustCoefficients(
            estimate,
            np.sqrt(squares * self.factor),
            np.sqrt(squares * self.unbiased_factor),
            self.degrees,
        )


class _WorkingModel:
    """Errors of variance 1, of which the rows of a unit share ``correlation``."""

    def __init__(
        self, fit: LeastSquares, clusters: Clusters, correlation: float
    ) -> None:
        self.basis, self.clusters, self.correlation = fit.basis, clusters, correlation
        self.weights = fit.weights
        self.weighted, self.sizes = fit.basis, clusters.sizes.astype(np.float64)
        if fit.weights is not None:
            self.weighted = fit.basis * fit.weights[:, None]
            self.sizes = clusters.add(fit.weights)
        self.totals = clusters.add(self.weighted)
        # Roots R of the covariances R'R of the fit's coordinates, for errors that are
        # independent (None is the identity) and for those that a unit shares.
        self.row_root = None if fit.weights is None else _root(self.weighted)
        self.unit_root = _root(self.totals) if correlation else None

    def moments(
        self, influence: Floats, usual: float, is_lone: NDArray[np.bool_]
    ) -> tuple[Floats, Floats]:
        """Give the share of each variance that the residuals show, and its degrees.

        Light units are taken to show the ``usual`` share of theirs.
        """
        variances = self.clusters.add(influence**2)
        if self.correlation:
            variances = self._mix(variances, self.clusters.add(influence) ** 2)
        shown = np.where(is_lone, np.nan, usual)
        degrees = divide(variances.sum(axis=0) ** 2, sum_squares(variances))
        for term in np.flatnonzero((degrees <= _HEAVY_UNITS) & ~is_lone):
            shown[term], degrees[term] = self._exact_moments(
                influence[:, term], variances[:, term].copy(), usual
            )
        return shown, degrees

    def rests_on_one_unit(self, influence: Floats) -> NDArray[np.bool_]:
        """Mark the terms that follow a level or a step that one unit alone shows.

        The design fits it exactly, so what that unit's rows share along it leaves no
        residual, however well covariates are known from the other units.
        """
        leverages = self.clusters.add(np.einsum("ij,ij->i", self.basis, self.weighted))
        own = [np.empty((0, self.basis.shape[1]))]
        for unit in np.flatnonzero(leverages > 1 - _ROUNDING):
            rows = self.clusters.of_row == unit
            block = self.basis[rows]
            if self.weights is not None:
                block *= np.sqrt(self.weights[rows])[:, None]
            _, shares, directions = np.linalg.svd(block, full_matrices=False)
            own.append(directions[shares > 1 - _ROUNDING] * np.sqrt(self.sizes[unit]))
        hidden = sum_squares(np.vstack(own) @ (self.basis.T @ influence))
        shifts = sum_squares(self.clusters.add(influence))
        return hidden > _DECISIVE * shifts + _ROUNDING * sum_squares(influence)

    def _exact_moments(
        self, influence: Floats, variances: Floats, usual: float
    ) -> tuple[float, float]:
        """Bell and McCaffrey's moments: a unit's score lacks what the fit absorbs."""
        n_light = len(variances) - _HEAVY_UNITS
        if n_light > 0:
            n_light = max(n_light, np.sum(variances < _TINY_SHARE * variances.sum()))
        n_light = int(np.clip(n_light, 0, len(variances) - 1))
        light, heavy = np.split(np.argpartition(variances, n_light), [n_light])
        rows = self.clusters.arrange(influence, heavy)
        absorbed = rows @ self.basis
        # What the fit takes from the covariance of the units' scores.
        if self.row_root is None:
            lost = absorbed @ absorbed.T
        else:
            lost = _lost(absorbed, rows @ self.weighted, self.row_root)

        # Judged without the correlation, so that the design alone decides.
        is_hidden = np.diag(lost) > (1 - _HIDDEN) * rows.power(2).sum(axis=1)
        if variances[heavy][is_hidden].sum() >= _DECISIVE * variances.sum():
            return np.nan, 1.0

        if self.unit_root is not None:
            shared = rows.sum(axis=1)[:, None] * self.totals[heavy]
            lost = self._mix(lost, _lost(absorbed, shared, self.unit_root))
        covariance = np.diag(variances[heavy]) - lost
        rest = usual * variances[light]
        mean = covariance.trace() + rest.sum()
        return mean / variances.sum(), mean**2 / (np.sum(covariance**2) + rest @ rest)

    def _mix(self, of_rows: Floats, of_units: Floats) -> Floats:
        return (1 - self.correlation) * of_rows + self.correlation * of_units


def _root(matrix: Floats) -> Floats:
    is_tall = len(matrix) > matrix.shape[1]
    return np.asarray(np.linalg.qr(matrix, mode="r")) if is_tall else matrix


def _lost(absorbed: Floats, shared: Floats, root: Floats) -> Floats:
    cross, fitted = absorbed @ shared.T, absorbed @ root.T
    return cross + cross.T - fitted @ fitted.T


def fit_outcome(
    fit: LeastSquares, outcome: Floats, clusters: Clusters
) -> RobustCoefficients:
    estimate, residuals = fit.solve(outcome)
    found = Sandwich.of(fit, residuals, clusters).around(estimate)
    return moderate(found, fit.influence, outcome, residuals, clusters)


def moderate(
    found: RobustCoefficients,
    influence: Floats,
    outcome: Floats,
    residuals: Floats,
    clusters: Clusters,
) -> RobustCoefficients:
    """Widen the intervals of terms whose rows may be alike by chance.

    No variance is below what one more row with a typical residual would show. Where
    half of the outcomes are one value, as with 0/1 codes, it is that of Agresti and
    Coull (1998), who add two successes and two failures.
    """
    squares, correlation = influence**2, clusters.correlation(residuals)
    of_rows = squares.sum(axis=0)
    # Each term's variance if that of an error is 1, and its effective number of rows.
    base = of_rows + correlation * (sum_squares(clusters.add(influence)) - of_rows)
    n_rows = divide(of_rows**3, sum_squares(squares) * np.maximum(base, of_rows))
    # A perfect fit leaves rounding error, against which nothing may be tested.
    typical = max(np.mean(residuals**2), 1e-20 * np.mean(outcome**2))
    variance = np.maximum(found.adjusted_std**2, typical * base / (n_rows + 1))
    values, counts = np.unique(outcome, return_counts=True)
    if len(outcome) <= 2 * counts.max() < 2 * len(outcome):
        step = np.sum((outcome - values[counts.argmax()]) ** 2)
        even = step / (len(outcome) - counts.max()) / 4 * base
        variance += (1 - (n_rows / (n_rows + 4)) ** 2) * np.maximum(even - variance, 0)
    return replace(found, adjusted_std=np.sqrt(variance))


def sum_squares(values: Floats) -> Floats:
    return np.einsum("ij,ij->j", values, values)


def divide(above: Floats, below: Floats) -> Floats:
    """Divide, with 0 where the divisor is 0 or NaN."""
    return np.divide(above, below, out=np.zeros_like(below), where=below > 0)

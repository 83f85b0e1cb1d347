"""From test statistics to decisions and rankings."""

import numpy as np
from scipy import special

# Ctrl-C has to wait for a NumPy call to end, so large arrays are handled in parts.
_VALUES_AT_ONCE = 1 << 20


def compute_pvalues(statistics: np.ndarray) -> np.ndarray:
    """Return the upper tail of chi-squared with one degree of freedom."""
    parts = np.array_split(statistics, len(statistics) // _VALUES_AT_ONCE + 1)
    return np.concatenate([special.erfc(np.sqrt(part / 2)) for part in parts])


def compute_critical_value(alpha: float) -> float:
    """Return the statistic whose p-value is `alpha`."""
    return float(2 * special.erfcinv(alpha) ** 2)


def control_fdr(statistics: np.ndarray, n_tests: int, alpha: float) -> np.ndarray:
    """Return the mask that Benjamini-Hochberg accepts; tests not given have p = 1."""
    if alpha >= 1:
        return np.ones(len(statistics), dtype=bool)
    ordered = np.sort(statistics)[::-1]
    bounds = np.arange(1, len(ordered) + 1) * (alpha / max(n_tests, 1))
    passing = ordered[compute_pvalues(ordered) <= bounds]
    return statistics >= (passing[-1] if len(passing) else np.inf)


def mark_largest(values: np.ndarray, n: int | None) -> np.ndarray:
    """Return a mask of the `n` largest values; of equal ones, the first."""
    if n is None or n >= len(values):
        return np.ones(len(values), dtype=bool)
    cutoff = np.partition(values, -n)[-n]
    marked = values > cutoff
    marked[np.flatnonzero(values == cutoff)[: n - marked.sum()]] = True
    return marked


def rank_largest(values: np.ndarray, n: int | None) -> np.ndarray:
    """Return the positions of the `n` largest values, in stable, falling order."""
    positions = np.flatnonzero(mark_largest(values, n))
    if values.dtype == np.int32:
        # Sorting value and position as one integer is far faster than an argsort.
        keys = -values[positions].astype(np.int64)
        keys <<= 32
        keys |= positions
        keys.sort()
        return keys.astype(np.int32)
    if len(positions) <= _VALUES_AT_ONCE:
        return positions[np.argsort(-values[positions], kind="stable")]
    upper = mark_largest(values[positions], len(positions) // 2)
    halves = positions[upper], positions[~upper]
    return np.concatenate([half[rank_largest(values[half], None)] for half in halves])

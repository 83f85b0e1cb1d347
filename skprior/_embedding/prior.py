"""One description of the prior, for the static and the dynamic model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.anchor_report import Report, used_rows

# The paper's (gamma, omega) for each prior.
PAPER_VARIANCES = {"strict": (1e-6, 1e-6), "weak": (1e-6, 1.0), "truncated": (1e3, 1.0)}

# A word's role on a named dimension.
FREE, POSITIVE, NEGATIVE, NEUTRAL = range(4)
_ROLES = {"positive": POSITIVE, "negative": NEGATIVE, "neutral": NEUTRAL}

# Beyond this, float32 sees no difference, and the kernels' products overflow.
_LARGEST_PRECISION = 1e20


@dataclass(frozen=True)
class Prior:
    """Words with the same roles share a row of the tables; row 0 has no role.

    ``named`` holds the precision, mean, lower and upper bound of each named
    coordinate, and ``free_precision`` the precision of the other coordinates.
    """

    row_of_word: NDArray[np.int32]
    roles: NDArray[np.int8]
    free_precision: NDArray[np.float32]
    named: NDArray[np.float32]

    @property
    def word_roles(self) -> NDArray[np.int8]:
        return self.roles[self.row_of_word]


def assign_roles(
    report: Report, vocabulary: Mapping[str, int], names: Sequence[str]
) -> NDArray[np.int8]:
    """Give each word's role on each named dimension."""
    roles = np.full((len(vocabulary), len(names)), FREE, dtype=np.int8)
    for column, name in enumerate(names):
        for pole, role in _ROLES.items():
            roles[used_rows(report, vocabulary, name, pole), column] = role
    return roles


def build_prior(
    word_roles: NDArray[np.int8],
    kind: str,
    *,
    sigma: float,
    gamma: float | str,
    omega: float | str,
    psi: float,
) -> Prior:
    paper_gamma, paper_omega = PAPER_VARIANCES[kind]
    gamma = paper_gamma if isinstance(gamma, str) else gamma
    omega = paper_omega if isinstance(omega, str) else omega

    row_of_word = np.zeros(len(word_roles), dtype=np.int32)
    rows = {(FREE,) * word_roles.shape[1]: 0}
    for word in np.flatnonzero(word_roles.any(axis=1)):
        row_of_word[word] = rows.setdefault(tuple(word_roles[word]), len(rows))
    roles = np.array(list(rows), dtype=np.int8)

    positive, negative = roles == POSITIVE, roles == NEGATIVE
    on_pole = positive | negative
    free_variance = np.where(on_pole.any(axis=1), omega, sigma)
    variance = np.where(roles == NEUTRAL, psi, free_variance[:, None])
    named = np.zeros((*roles.shape, 4), dtype=np.float32)
    precision, mean, low, high = np.moveaxis(named, -1, 0)
    precision[:] = _precision(np.where(on_pole, gamma, variance))
    low[:], high[:] = -np.inf, np.inf
    if kind == "truncated":
        low[positive] = high[negative] = 0
    else:
        mean[positive], mean[negative] = 1, -1
    return Prior(row_of_word, roles, _precision(free_variance), named)


def _precision(variance: NDArray[np.floating]) -> NDArray[np.float32]:
    return (1 / np.maximum(variance, 1 / _LARGEST_PRECISION)).astype(np.float32)

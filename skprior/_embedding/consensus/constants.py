"""The tuned constants of the consensus, with their reasons."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Recipe(NamedTuple):
    """How a view differs from the main fit."""

    window: float  # times the model's
    sigma: float  # times the model's
    subsample: float


RECIPES = [
    Recipe(1.0, 0.05, 1e-4),
    Recipe(0.5, 0.05, 1e-4),
    Recipe(4.0, 0.02, 1e-3),
    Recipe(0.25, 0.1, 1e-4),
    Recipe(1.0, 0.02, 1e-3),
]
VIEW_COMPONENTS = 48
VIEW_NEGATIVES = 5
JOINT_COMPONENTS = 96
# Thinning starts at this count at the earliest, or a small corpus would all but vanish.
LEAST_THINNED_COUNT = 100
# From this many tokens on, one fit has seen enough of any word that matters.
_LARGE_CORPUS = 50_000_000


def count_views(n_views: int | str, n_tokens: int, has_anchors: bool) -> int:
    """Resolve the ``n_views`` parameter."""
    if not has_anchors:
        return 1
    if isinstance(n_views, str):
        return len(RECIPES) if n_tokens < _LARGE_CORPUS else 1
    return int(n_views)


# A word seen this often is taken to be half signal and half noise.
_HALF_RELIABLE_COUNT = 20


def reliability(counts: NDArray[np.int64]) -> NDArray[np.float32]:
    return (counts / (counts + _HALF_RELIABLE_COUNT)).astype(np.float32)

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skprior._pvdbow.inference import FrozenModel
from skprior._pvdbow.training import TrainingModel
from skprior._runtime._jobs import Copies, Job

PATTERNS_PER_TOKEN: int

class DocumentTrainer(Job):
    def __init__(
        self,
        model: TrainingModel,
        copies: Sequence[Copies],
        *,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        documents: NDArray[np.int64],
        rates: tuple[float, float],
        seed: int,
    ) -> None: ...

class Solver:
    def __init__(self, model: FrozenModel, n_steps: int, penalty: float) -> None: ...
    def solve(
        self,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        out: NDArray[np.float32],
    ) -> None: ...

class KeyCounter:
    def add(self, keys: NDArray[np.int64]) -> None: ...
    def frequent(
        self, min_count: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

def make_keys(
    shorter: NDArray[np.int32], words: NDArray[np.int32], offsets: NDArray[np.int64]
) -> NDArray[np.int64]: ...
def index_keys(keys: NDArray[np.int64]) -> NDArray[np.int32]: ...
def find_keys(
    wanted: NDArray[np.int64],
    keys: NDArray[np.int64],
    slots: NDArray[np.int32],
    first_feature: int,
    out: NDArray[np.int32],
) -> None: ...
def list_distinct(
    ngrams: NDArray[np.int32], bounds: NDArray[np.int64], n_features: int
) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
def build_tree(
    weights: NDArray[np.float64],
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

import numpy as np
from numpy.typing import NDArray

from skprior._document.inference import FrozenModel

class Solver:
    def __init__(self, model: FrozenModel, n_steps: int, penalty: float) -> None: ...
    def solve(
        self,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        out: NDArray[np.float32],
    ) -> None: ...
    def spread(
        self,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        documents: NDArray[np.float32],
        sums: NDArray[np.float32],
        counts: NDArray[np.int64],
        lane: int,
        n_lanes: int,
    ) -> None: ...

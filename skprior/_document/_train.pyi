import numpy as np
from numpy.typing import NDArray

from skprior._document.training import Model

PATTERNS_PER_TOKEN: int

class Trainer:
    def __init__(self, model: Model, seed: int) -> None: ...
    def train(
        self,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        documents: NDArray[np.int64],
        first_rate: float,
        last_rate: float,
    ) -> tuple[float, int]: ...

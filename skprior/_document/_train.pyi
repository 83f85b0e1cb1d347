import numpy as np
from numpy.typing import NDArray

from skprior._document.training import Model
from skprior._runtime._jobs import Job
from skprior._runtime.sharing import Lane

PATTERNS_PER_TOKEN: int

class Trainer(Job):
    def __init__(
        self,
        model: Model,
        lane: Lane,
        *,
        features: NDArray[np.int32],
        offsets: NDArray[np.int64],
        documents: NDArray[np.int64],
        rates: tuple[float, float],
        seed: int,
    ) -> None: ...

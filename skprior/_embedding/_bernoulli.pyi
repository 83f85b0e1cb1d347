import numpy as np
from numpy.typing import NDArray

from skprior._embedding.likelihood import Sampling
from skprior._embedding.prior import Prior
from skprior._runtime._jobs import Job
from skprior._runtime.sharing import Lane

BLOCK: int
ROW_STATE: np.dtype[np.void]

class Kernel:
    def __init__(
        self, *, sampling: Sampling, prior: Prior, n_components: int, width: int
    ) -> None: ...

class Trainer(Job):
    def __init__(
        self,
        kernel: Kernel,
        lane: Lane,
        *,
        text: tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]],
        rates: tuple[float, float],
        seed: int,
    ) -> None: ...

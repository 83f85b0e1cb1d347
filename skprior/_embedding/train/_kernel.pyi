from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.slices.partition import Coupling
from skprior._embedding.train.prior import Prior
from skprior._embedding.train.sampling import Sampling
from skprior._runtime._jobs import Copies, Job, SharedMatrix

BLOCK: int
N_NEGATIVE: int
ROW_STATE: np.dtype[np.void]

class Kernel:
    def __init__(
        self, *, sampling: Sampling, prior: Prior, n_components: int, width: int
    ) -> None: ...

class Trainer(Job):
    def __init__(
        self,
        kernel: Kernel,
        copies: Sequence[Copies],
        *,
        text: tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]],
        rates: tuple[float, float],
        seed: int,
    ) -> None: ...

class PriorTable(SharedMatrix):
    def __init__(
        self,
        vectors: NDArray[np.float32],
        visit_rates: NDArray[np.float64],
        *,
        states: NDArray[np.void],
        sensitivity: float,
        prior: Prior,
        n_components: int,
    ) -> None: ...

def apply_coupling(
    vectors: NDArray[np.float32],
    squares: NDArray[np.float32],
    shares: NDArray[np.float32],
    *,
    coupling: Coupling,
    prior: Prior,
    n_free: int,
    weight: float,
    words: range,
) -> None: ...
def summed_loss(
    rows: NDArray[np.int32],
    bounds: NDArray[np.int64],
    slices: NDArray[np.int64],
    *,
    word_vectors: NDArray[np.float32],
    context_vectors: NDArray[np.float32],
    offsets: NDArray[np.float32],
    keep: NDArray[np.uint32],
    noise: NDArray[np.uint32],
    window: int,
    seed: int,
) -> tuple[float, int]: ...

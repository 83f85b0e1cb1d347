import numpy as np
from numpy.typing import NDArray

from skprior._embedding.partition import Coupling
from skprior._embedding.prior import Prior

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

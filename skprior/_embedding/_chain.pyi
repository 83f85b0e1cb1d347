import numpy as np
from numpy.typing import NDArray

def apply_chain_prior(
    vectors: NDArray[np.float32],
    squares: NDArray[np.float32],
    variances: NDArray[np.float64],
    row_of_word: NDArray[np.int32],
    roles: NDArray[np.int8],
    free_precision: NDArray[np.float32],
    named: NDArray[np.float32],
    n_free: int,
    weight: float,
    first_word: int,
    stop_word: int,
) -> None: ...

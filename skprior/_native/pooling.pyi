import numpy as np
from numpy.typing import NDArray

def add_pooled(
    out: NDArray[np.float32],
    vectors: NDArray[np.float32],
    rows: NDArray[np.int32],
    weights: NDArray[np.float32],
    offsets: NDArray[np.int64],
) -> None: ...

import numpy as np
from numpy.typing import NDArray

def add_spread(
    sums: NDArray[np.float32],
    documents: NDArray[np.float32],
    rows: NDArray[np.int32],
    bounds: NDArray[np.int64],
) -> None: ...

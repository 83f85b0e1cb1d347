import numpy as np
from numpy.typing import NDArray

def build_tree(
    weights: NDArray[np.float64],
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

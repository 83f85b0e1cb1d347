import numpy as np
from numpy.typing import NDArray

N_NEGATIVE: int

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

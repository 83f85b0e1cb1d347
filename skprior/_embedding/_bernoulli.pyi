import numpy as np
from numpy.typing import NDArray

BLOCK: int
GROUP: int
ROW_STATE: np.dtype[np.void]

class Kernel:
    def __init__(
        self,
        word_vectors: NDArray[np.float32],
        context_vectors: NDArray[np.float32],
        word_states: NDArray[np.void],
        context_states: NDArray[np.void],
        free_precision: NDArray[np.float32],
        named: NDArray[np.float32],
        keep: NDArray[np.uint32],
        noise: NDArray[np.uint32],
        n_components: int,
        window: int,
        n_negative: int,
    ) -> None: ...
    def run(
        self,
        rows: NDArray[np.int32],
        offsets: NDArray[np.int64],
        slices: NDArray[np.int64],
        seed: int,
        first_rate: float,
        last_rate: float,
    ) -> tuple[float, int]: ...

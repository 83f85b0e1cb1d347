import numpy as np
from numpy.typing import NDArray

def find_scales(
    terms: NDArray[np.int32], offsets: NDArray[np.int64], squares: NDArray[np.float32]
) -> NDArray[np.float32]: ...
def add_scores(
    out: NDArray[np.float32],
    terms: NDArray[np.int32],
    offsets: NDArray[np.int64],
    scales: NDArray[np.float32],
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    weights: NDArray[np.float32],
) -> None: ...

class Descent:
    intercept: float
    duals: memoryview
    dense_weights: memoryview
    def __init__(
        self,
        held: tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.float32]],
        vectors: NDArray[np.float32],
        targets: NDArray[np.float32],
        table: NDArray[np.float32],
        dense_variance: float,
        noise: float,
        hinge: bool,
    ) -> None: ...
    def sweep(self, documents: NDArray[np.int64]) -> float: ...

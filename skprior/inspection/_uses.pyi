import numpy as np
from numpy.typing import NDArray

def add_uses(
    sums: NDArray[np.float32],
    counts: NDArray[np.int64],
    totals: NDArray[np.int64],
    ids: NDArray[np.int32],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    cells: NDArray[np.int64],
    spans: NDArray[np.int32],
    records: NDArray[np.int32],
    rows: NDArray[np.int32],
    vectors: NDArray[np.float32],
    window: int,
) -> None: ...

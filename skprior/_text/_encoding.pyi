import numpy as np
from numpy.typing import NDArray

class RowEncoder:
    def __init__(
        self,
        rows: NDArray[np.int32],
        spans: NDArray[np.int32],
        phrases: NDArray[np.int32],
    ) -> None: ...
    def gather(
        self,
        ids: NDArray[np.int32],
        starts: NDArray[np.int64],
        stops: NDArray[np.int64],
        keep_gaps: bool,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def move_cuts(
        self,
        ids: NDArray[np.int32],
        starts: NDArray[np.int64],
        stops: NDArray[np.int64],
        source: NDArray[np.int64],
        document_stops: NDArray[np.int64],
    ) -> None: ...
    def count(
        self,
        ids: NDArray[np.int32],
        starts: NDArray[np.int64],
        stops: NDArray[np.int64],
        counts: NDArray[np.int64],
    ) -> None: ...

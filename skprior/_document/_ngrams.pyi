import numpy as np
from numpy.typing import NDArray

class KeyCounter:
    def add(self, keys: NDArray[np.int64]) -> None: ...
    def frequent(
        self, min_count: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

def make_keys(
    shorter: NDArray[np.int32], words: NDArray[np.int32], offsets: NDArray[np.int64]
) -> NDArray[np.int64]: ...
def index_keys(keys: NDArray[np.int64]) -> NDArray[np.int32]: ...
def find_keys(
    wanted: NDArray[np.int64],
    keys: NDArray[np.int64],
    slots: NDArray[np.int32],
    first_feature: int,
    out: NDArray[np.int32],
) -> None: ...
def count_documents(
    features: NDArray[np.int32], offsets: NDArray[np.int64], counts: NDArray[np.int64]
) -> None: ...

import numpy as np
from numpy.typing import NDArray

from skprior._supervised.design import Design
from skprior._supervised.sparse import SparseRows

_Keys = NDArray[np.uint64]
_Floats = NDArray[np.float32]
_Offsets = NDArray[np.int64]

MULTIPLIER: int
EDGE: int
LANES: int

def hash_rows(ids: NDArray[np.int32], starts: _Offsets, stops: _Offsets) -> _Keys: ...
def list_ngrams(
    words: NDArray[np.int32], bounds: _Offsets, word_keys: _Keys, order: int
) -> tuple[_Keys, _Floats, _Offsets]: ...
def list_runs(
    letters: NDArray[np.uint32], bounds: _Offsets
) -> tuple[_Keys, _Offsets]: ...
def normalise(values: _Floats, offsets: _Offsets) -> None: ...
def normalise_product(left: SparseRows, right: SparseRows) -> NDArray[np.bool_]: ...

class KeyIndex:
    def __init__(self, keys: _Keys, idf: _Floats) -> None: ...
    def find(
        self, wanted: _Keys, bounds: _Offsets, counts: _Floats | None = None
    ) -> tuple[NDArray[np.int32], _Floats, _Offsets]: ...

class Descent:
    duals: _Floats
    def __init__(
        self,
        rows: Design,
        targets: _Floats,
        members: NDArray[np.uint8],
        term_table: _Floats,
        run_weights: _Floats,
        dense_weights: _Floats,
        intercepts: _Floats,
        run_variance: float,
        hinge: bool,
    ) -> None: ...
    def sweep(self, rows: _Offsets) -> None: ...

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

class Table:
    @property
    def vectors(self) -> NDArray[np.float32]: ...
    @property
    def visit_rates(self) -> NDArray[np.float64]: ...
    def __init__(
        self,
        vectors: NDArray[np.float32],
        visit_rates: NDArray[np.float64],
        *,
        sensitivity: float = ...,
        states: NDArray[np.void] | None = ...,
    ) -> None: ...

class Copies:
    def __init__(
        self, table: Table, *, private: Collection[int] = ..., on_demand: bool = ...
    ) -> None: ...
    def check(self) -> None: ...

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

class SharedMatrix:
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
        self,
        table: SharedMatrix,
        *,
        private: Collection[int] = ...,
        on_demand: bool = ...,
    ) -> None: ...
    def check(self) -> None: ...

class Job:
    @property
    def loss(self) -> float: ...
    @property
    def n_terms(self) -> int: ...
    def __init__(self, copies: Sequence[Copies]) -> None: ...
    def run(
        self, n_rounds: int = ..., n_tokens: float = ..., least_visits: float = ...
    ) -> Self: ...
    def run_round(self, share: float) -> None: ...

def merge_round(jobs: Sequence[Job], part: int, n_parts: int) -> None: ...

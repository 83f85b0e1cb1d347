import numpy as np
from numpy.typing import NDArray

from skprior._embedding.prior import Prior
from skprior._runtime._copies import Table

class PriorTable(Table):
    def __init__(
        self,
        vectors: NDArray[np.float32],
        visit_rates: NDArray[np.float64],
        *,
        states: NDArray[np.void],
        sensitivity: float,
        prior: Prior,
        n_components: int,
    ) -> None: ...

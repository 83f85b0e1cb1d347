"""The vectors while kernels work on them, with the optimiser's state."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._embedding._bernoulli import ROW_STATE


@dataclass
class Weights:
    """Padded rows: ``words`` has one for each slice and word, slice by slice."""

    words: NDArray[np.float32]
    contexts: NDArray[np.float32]
    n_components: int

    def __post_init__(self) -> None:
        self.word_states = np.zeros(len(self.words), dtype=ROW_STATE)
        self.context_states = np.zeros(len(self.contexts), dtype=ROW_STATE)

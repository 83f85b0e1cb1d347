"""The vectors while kernels work on them, with the optimiser's state."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._embedding._bernoulli import ROW_STATE, Kernel
from skprior._embedding.likelihood import Sampling
from skprior._embedding.prior import Prior
from skprior._native.sampling import alias_table, thresholds


@dataclass
class Weights:
    """Padded rows: ``words`` has one for each slice and word, slice by slice."""

    words: NDArray[np.float32]
    contexts: NDArray[np.float32]
    n_components: int

    def __post_init__(self) -> None:
        self.word_states = np.zeros(len(self.words), dtype=ROW_STATE)
        self.context_states = np.zeros(len(self.contexts), dtype=ROW_STATE)

    def kernel(self, sampling: Sampling, prior: Prior | None = None) -> Kernel:
        """Bind a kernel to these arrays. One that only measures needs no prior."""
        return Kernel(
            self.words,
            self.contexts,
            self.word_states,
            self.context_states,
            np.zeros(1, np.float32) if prior is None else prior.free_precision,
            np.zeros((1, 0, 4), np.float32) if prior is None else prior.named,
            thresholds(sampling.keep),
            alias_table(sampling.noise),
            self.n_components,
            sampling.window,
            sampling.n_negative,
        )

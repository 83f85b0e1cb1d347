"""The vectors while kernels work on them, with the optimiser's state."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding._bernoulli import ROW_STATE, Kernel, Trainer
from skprior._runtime._copies import Copies, Table


@dataclass
class Weights:
    """Padded rows: ``words`` has one for each slice and word, slice by slice."""

    words: NDArray[np.float32]
    contexts: NDArray[np.float32]
    n_components: int

    def __post_init__(self) -> None:
        self.word_states = np.zeros(len(self.words), dtype=ROW_STATE)
        self.context_states = np.zeros(len(self.contexts), dtype=ROW_STATE)

    def kernel(self, sampling: Any, prior: Any) -> Any:
        """Bind a kernel to these arrays."""
        sizes = {"n_components": self.n_components, "width": self.words.shape[1]}
        kernel = Kernel(sampling=sampling, prior=prior, **sizes)
        lane = [
            Copies(Table(self.words, np.empty(0), states=self.word_states)),
            Copies(Table(self.contexts, np.empty(0), states=self.context_states)),
        ]

        def run(*given: Any) -> tuple[float, int]:
            text, seed, rates = given[:3], given[3], given[4:]
            job = Trainer(kernel, lane, text=text, rates=rates, seed=seed).run()
            return job.loss, job.n_terms

        return SimpleNamespace(run=run)

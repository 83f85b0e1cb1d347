import numpy as np

from .trie import Trie

HIGHEST_ORDER: int

def score_nodes(
    trie: Trie,
    nodes: np.ndarray,
    n_documents: int,
    theta0: float,
    likelihood_ratio: bool,
) -> tuple[np.ndarray, np.ndarray]: ...

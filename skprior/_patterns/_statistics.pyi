import numpy as np

from .trie import Trie

HIGHEST_ORDER: int
TESTS: dict[str, int]

def score_nodes(
    trie: Trie,
    nodes: np.ndarray,
    n_documents: int,
    theta0: float,
    test_name: str,
) -> tuple[np.ndarray, np.ndarray]: ...

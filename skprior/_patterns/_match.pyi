import numpy as np

from .trie import Trie

def match_documents(
    trie: Trie,
    columns: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    max_work: int,
) -> tuple[np.ndarray, np.ndarray]: ...

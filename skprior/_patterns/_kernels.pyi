from collections.abc import Callable

import numpy as np

from .index import InvertedIndex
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
def count_words(
    ids: np.ndarray, offsets: np.ndarray, occurrences: np.ndarray, supports: np.ndarray
) -> None: ...
def count_neighbors(
    ids: np.ndarray, offsets: np.ndarray, skipped: np.ndarray, buckets: np.ndarray
) -> None: ...
def add_postings(
    words: np.ndarray,
    offsets: np.ndarray,
    first_document: int,
    postings: np.ndarray,
    cursors: np.ndarray,
    work: np.ndarray,
) -> None: ...
def find_pairs(
    index: InvertedIndex,
    first_root: int,
    end_root: int,
    min_support: int,
    *,
    test_name: str | None = None,
    theta0: float = 0,
    min_statistic: float = 0,
    positive_only: bool = False,
) -> tuple[np.ndarray, np.ndarray]: ...

class CliqueSearch:
    def __init__(
        self,
        index: InvertedIndex,
        edges: np.ndarray,
        edge_offsets: np.ndarray,
        max_order: int,
        min_support: int,
        check_edges: bool,
        report: Callable[[int], None],
    ) -> None: ...
    def run(self, first_root: int, end_root: int) -> list[int]: ...
    def get_level(self, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

def match_documents(
    trie: Trie,
    columns: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    max_work: int,
) -> tuple[np.ndarray, np.ndarray]: ...

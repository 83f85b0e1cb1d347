import numpy as np

def count_words(
    ids: np.ndarray, offsets: np.ndarray, occurrences: np.ndarray, supports: np.ndarray
) -> None: ...
def count_neighbors(
    ids: np.ndarray, offsets: np.ndarray, skipped: np.ndarray, buckets: np.ndarray
) -> None: ...
def sort_documents(
    ids: np.ndarray, offsets: np.ndarray, ranks: np.ndarray, n_ranks: int
) -> tuple[np.ndarray, np.ndarray]: ...
def add_postings(
    words: np.ndarray,
    offsets: np.ndarray,
    first_document: int,
    postings: np.ndarray,
    cursors: np.ndarray,
    work: np.ndarray,
) -> None: ...

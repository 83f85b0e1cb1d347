import numpy as np

from .index import Index

def find_pairs(
    index: Index,
    first_root: int,
    end_root: int,
    min_support: int,
    *,
    test_name: str | None = None,
    theta0: float = 0,
    min_statistic: float = 0,
    positive_only: bool = False,
) -> tuple[np.ndarray, np.ndarray]: ...

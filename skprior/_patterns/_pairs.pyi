import numpy as np

from .index import Index

def find_pairs(
    index: Index,
    first_root: int,
    end_root: int,
    theta0: float,
    test_name: str,
    positive_only: bool,
    min_support: int,
    min_statistic: float,
) -> tuple[np.ndarray, np.ndarray]: ...

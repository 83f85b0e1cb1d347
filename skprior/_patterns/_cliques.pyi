from collections.abc import Callable

import numpy as np

from .index import Index

class CliqueSearch:
    def __init__(
        self,
        index: Index,
        edges: np.ndarray,
        edge_offsets: np.ndarray,
        max_order: int,
        min_support: int,
        check_edges: bool,
        report: Callable[[int], None],
        portable: bool = False,
    ) -> None: ...
    def run(self, first_root: int, end_root: int) -> list[int]: ...
    def get_level(self, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

"""What one search is to do, and how much it may spend."""

import threading
from dataclasses import dataclass

from skprior._runtime.parallel import check_stop
from skprior._runtime.validation import check_fits_in_memory

from .trie import MAX_NODES

_PEAK_BYTES_PER_SET = 100


@dataclass(frozen=True)
class Plan:
    """The estimator's parameters, resolved for one corpus."""

    method: str
    min_order: int
    max_order: int
    min_support: int
    theta0: float
    alpha: float
    test: str
    positive_only: bool
    fdr: bool
    n_words: int  # including those under min_support, whose pairs count as tests
    max_patterns: int | None
    max_pairs: int | None
    max_candidates: int | None
    n_jobs: int | None
    verbose: int

    @property
    def deciding_test(self) -> str:
        """FDR control relies on tiny p-values, where Wald alone cannot be trusted."""
        return "cautious" if self.fdr and self.test == "wald" else self.test


class Budget:
    """Counts candidates over all threads, and stops them at the limit or on request."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lock = threading.Lock()
        self._spent = 0

    def spend(self, n_sets: int) -> None:
        with self._lock:
            self._spent += n_sets
        self.check(self._spent)
        check_stop()

    def check(self, n_sets: int) -> None:
        limit = self._plan.max_candidates
        remedy = "Raise min_support, lower order_range or max_features, pass stop_words"
        if self._plan.method != "apriori":
            remedy += ", raise theta0, lower max_pairs"
        if limit is not None and n_sets > limit:
            raise ValueError(
                f"There are more than max_candidates={limit:,} candidate sets of up to "
                f"{self._plan.max_order} words. {remedy}, drop repeated documents, "
                "or raise max_candidates."
            )
        what = f"With max_candidates={limit}, the {n_sets:,} candidates found so far"
        if n_sets > MAX_NODES - self._plan.n_words:
            raise ValueError(f"{what} are more than can be numbered. {remedy}.")
        check_fits_in_memory(n_sets * _PEAK_BYTES_PER_SET, what, f"{remedy}.")

"""Check the miner's parameters, and resolve them for a corpus."""

import math
import numbers
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from skprior._runtime.validation import (
    check_flag,
    check_integer,
    check_option,
    check_real,
)
from skprior._text.vocabulary import rank_words

from ._kernels import HIGHEST_ORDER
from .index import MAX_DOCUMENTS, MAX_WORDS

# min_count and min_support. Single words have none, since rare ones help a classifier.
_AUTO_MINIMUM = 5
# A graph of this many edges has under 15 million triangles, so that up to order 3
# no corpus can exceed the default max_candidates.
_AUTO_MAX_PAIRS = 100_000
# A share times the number of documents can miss a whole number by rounding, as in
# 0.28 * 25 = 7.000000000000001. Thresholds are loosened by this relative amount.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class MinerSettings:
    """The parameters of TPDMiner that choose its words and steer its search."""

    order_range: tuple[int, int]
    method: str
    theta0: float
    alpha: float
    min_support: Any  # a count, a share or "auto"
    pair_sign: str
    test: str
    correction: str | None
    max_df: int | float
    max_patterns: int | None
    max_candidates: int | None
    max_pairs: Any  # an int, "auto" or None
    skip_boilerplate: bool | str
    min_count: Any  # an int or "auto"
    max_features: int | None
    n_jobs: int | None
    verbose: int | str

    @property
    def has_words(self) -> bool:
        """Tell whether single words are patterns too."""
        return bool(self.order_range[0] == 1)

    @property
    def least_count(self) -> int:
        if self.min_count == "auto":
            return 1 if self.has_words else _AUTO_MINIMUM
        return int(self.min_count)


@dataclass(frozen=True)
class SearchPlan(MinerSettings):
    """The search for sets of two or more words, resolved for one corpus."""

    min_order: int
    max_order: int
    n_words: int  # including those under min_support, whose pairs count as tests

    @property
    def fdr(self) -> bool:
        return self.correction == "fdr"

    @property
    def deciding_test(self) -> str:
        """FDR control relies on tiny p-values, where Wald alone cannot be trusted."""
        return "cautious" if self.fdr and self.test == "wald" else self.test


def check_settings(settings: MinerSettings) -> None:
    orders = settings.order_range
    wanted = "order_range must be a pair (lowest, highest), such as (2, 3)"
    if not isinstance(orders, tuple | list | np.ndarray) or len(orders) != 2:
        raise TypeError(f"{wanted}; got {orders!r}.")
    for order in orders:
        check_integer("Each end of order_range", order, low=1, high=HIGHEST_ORDER)
    if orders[0] > orders[1]:
        raise ValueError(f"{wanted}; got {orders!r}.")
    check_option("method", settings.method, ["tpd", "pairwise", "apriori"])
    check_real("theta0", settings.theta0, include_low=True)
    check_real("alpha", settings.alpha, high=1.0)
    check_option("pair_sign", settings.pair_sign, ["positive", "both"])
    check_option("test", settings.test, ["wald", "likelihood_ratio"])
    check_option("correction", settings.correction, [None, "fdr"])
    for name, also in ("min_support", ["auto"]), ("max_df", []):
        value = getattr(settings, name)
        if isinstance(value, numbers.Integral):
            check_integer(f"{name}, as a count of documents,", value, low=1)
        else:
            check_real(f"{name}, as a share of documents,", value, high=1.0, also=also)
    check_integer("max_patterns", settings.max_patterns, low=1, also=[None])
    check_integer("max_pairs", settings.max_pairs, low=1, also=["auto", None])
    check_integer("max_candidates", settings.max_candidates, low=1, also=[None])
    if isinstance(settings.skip_boilerplate, str):
        check_option(
            "skip_boilerplate, unless a bool,", settings.skip_boilerplate, ["auto"]
        )
    else:
        check_flag("skip_boilerplate", settings.skip_boilerplate)


def needs_screening(settings: MinerSettings, is_text: bool, words_given: bool) -> bool:
    """Tell whether to look for boilerplate, which the published procedure does not."""
    if settings.skip_boilerplate == "auto":
        is_selective = (
            settings.max_patterns is not None and settings.method != "apriori"
        )
        has_sets = bool(settings.order_range[1] > 1)
        return is_text and is_selective and has_sets and not words_given
    if settings.skip_boilerplate and not is_text:
        raise ValueError(
            "skip_boilerplate=True needs the order of words, which a matrix lacks. "
            "Pass the text, or use stop_words."
        )
    return bool(settings.skip_boilerplate)


def choose_words(
    settings: MinerSettings,
    words: list[str],
    counts: np.ndarray,
    supports: np.ndarray,
    n_documents: int,
    stop_words: Collection[str],
    allowed: set[str] | None,
) -> np.ndarray:
    """Return the positions of the vocabulary's words, by count, then by spelling."""
    if not 0 < n_documents <= MAX_DOCUMENTS:
        raise ValueError(
            f"X holds {n_documents or 'no'} documents; fit needs from 1 to "
            f"{MAX_DOCUMENTS:,}."
        )
    max_df = _count_documents(settings.max_df, n_documents) * (1 + _ROUNDING)
    chosen = np.flatnonzero((counts >= settings.least_count) & (supports <= max_df))
    if min(len(chosen), settings.max_features or math.inf) > MAX_WORDS:
        raise ValueError(
            f"The vocabulary would have {len(chosen):,} words, and the limit is "
            f"{MAX_WORDS:,}. Raise min_count or set max_features."
        )
    rows = [
        row
        for row in chosen.tolist()
        if words[row] not in stop_words and (allowed is None or words[row] in allowed)
    ]
    return rank_words(rows, words, counts)[: settings.max_features]


def least_support(settings: MinerSettings, n_documents: int, order: int) -> int:
    """Return the number of documents that must hold a pattern of this order."""
    if order > settings.order_range[1]:
        return n_documents + 1
    if settings.min_support == "auto":
        return 1 if order == 1 else _AUTO_MINIMUM
    least = _count_documents(settings.min_support, n_documents) * (1 - _ROUNDING)
    return min(math.ceil(least), n_documents + 1)


def make_plan(settings: MinerSettings, n_documents: int, n_words: int) -> SearchPlan:
    min_order, max_order = (max(2, int(order)) for order in settings.order_range)
    max_pairs = settings.max_pairs
    if settings.method == "apriori":
        # No set is more frequent than its pairs, so the most frequent sets can be
        # built from the most frequent pairs alone.
        max_pairs = settings.max_patterns if min_order == 2 else None
    elif max_pairs == "auto":
        # Pairs are cut only if they are returned too: a result that is full then shows
        # that something was left out. Larger sets alone would go missing unnoticed.
        max_pairs = None
        if settings.max_patterns is not None and min_order == 2:
            max_pairs = max(_AUTO_MAX_PAIRS, settings.max_patterns)
    resolved: dict[str, Any] = vars(settings) | {
        "min_support": least_support(settings, n_documents, 2),
        "theta0": float(settings.theta0),
        "test": str(settings.test),
        "max_patterns": settings.max_patterns and int(settings.max_patterns),
        "max_pairs": max_pairs and int(max_pairs),
    }
    return SearchPlan(
        **resolved, min_order=min_order, max_order=max_order, n_words=n_words
    )


def _count_documents(value: Any, n_documents: int) -> float:
    if isinstance(value, numbers.Integral):
        return int(value)
    # np.float32(0.28) is 0.2800000012 as a float; its text is the 0.28 that was meant.
    share = float(str(value)) if isinstance(value, np.floating) else float(value)
    return share * n_documents

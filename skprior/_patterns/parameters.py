"""Check the miner's parameters, and resolve them for a corpus."""

import math
import numbers
from typing import Any

import numpy as np

from skprior._runtime.validation import (
    check_flag,
    check_integer,
    check_option,
    check_real,
)
from skprior._text.spelling import normalise_stop_words

from ._statistics import HIGHEST_ORDER
from .index import MAX_DOCUMENTS, MAX_WORDS
from .plan import Plan

# A graph of this many edges has under 15 million triangles, so that up to order 3
# no corpus can exceed the default max_candidates.
_AUTO_MAX_PAIRS = 100_000
# Relative: 0.28 * 25 is 7.000000000000001.
_ROUNDING = 1e-12


def check_parameters(miner: Any) -> None:
    orders = miner.order_range
    wanted = "order_range must be a pair (lowest, highest), such as (2, 3)"
    if not isinstance(orders, tuple | list | np.ndarray) or len(orders) != 2:
        raise TypeError(f"{wanted}; got {orders!r}.")
    for order in orders:
        check_integer("Each end of order_range", order, low=2, high=HIGHEST_ORDER)
    if orders[0] > orders[1]:
        raise ValueError(f"{wanted}; got {orders!r}.")
    check_option("method", miner.method, ["tpd", "pairwise", "apriori"])
    check_real("theta0", miner.theta0, include_low=True)
    check_real("alpha", miner.alpha, high=1.0)
    check_option("pair_sign", miner.pair_sign, ["positive", "both"])
    check_option("test", miner.test, ["wald", "likelihood_ratio"])
    check_option("correction", miner.correction, [None, "fdr"])
    for name in ("min_support", "max_df"):
        value = getattr(miner, name)
        if isinstance(value, numbers.Integral):
            check_integer(f"{name}, as a count of documents,", value, low=1)
        else:
            check_real(f"{name}, as a share of documents,", value, high=1.0)
    check_integer("max_patterns", miner.max_patterns, low=1, also=[None])
    check_integer("max_pairs", miner.max_pairs, low=1, also=["auto", None])
    check_integer("max_candidates", miner.max_candidates, low=1, also=[None])
    if isinstance(miner.skip_boilerplate, str):
        check_option(
            "skip_boilerplate, unless a bool,", miner.skip_boilerplate, ["auto"]
        )
    else:
        check_flag("skip_boilerplate", miner.skip_boilerplate)


def is_selective(miner: Any) -> bool:
    """Tell whether "auto" may depart from the published procedure."""
    return miner.max_patterns is not None and miner.method != "apriori"


def choose_words(
    miner: Any,
    words: list[str],
    counts: np.ndarray,
    supports: np.ndarray,
    n_documents: int,
    allowed: set[str] | None,
) -> np.ndarray:
    """Return the positions of the vocabulary's words, by count, then by spelling."""
    if not 0 < n_documents <= MAX_DOCUMENTS:
        raise ValueError(
            f"X holds {n_documents or 'no'} documents; fit needs from 1 to "
            f"{MAX_DOCUMENTS:,}."
        )
    stop_words = normalise_stop_words(miner.stop_words, miner.lowercase)
    max_df = _count_documents(miner.max_df, n_documents) * (1 + _ROUNDING)
    chosen = np.flatnonzero((counts >= miner.min_count) & (supports <= max_df))
    if min(len(chosen), miner.max_features or math.inf) > MAX_WORDS:
        raise ValueError(
            f"The vocabulary would have {len(chosen):,} words, and the limit is "
            f"{MAX_WORDS:,}. Raise min_count or set max_features."
        )
    rows = [
        row
        for row in chosen.tolist()
        if words[row] not in stop_words and (allowed is None or words[row] in allowed)
    ]
    return sort_words(rows, words, counts)[: miner.max_features]


def sort_words(rows: list[int], words: list[str], counts: np.ndarray) -> np.ndarray:
    """Order by falling count; ties go by spelling, not by the order of the input."""
    by_spelling = np.array(sorted(rows, key=words.__getitem__), dtype=np.int64)
    return by_spelling[np.argsort(-counts[by_spelling], kind="stable")]


def make_plan(miner: Any, n_documents: int, n_words: int) -> Plan:
    min_support = _count_documents(miner.min_support, n_documents) * (1 - _ROUNDING)
    max_pairs = miner.max_pairs
    if miner.method == "apriori":
        # No set is more frequent than its pairs, so this loses none of the strongest.
        max_pairs = miner.max_patterns if miner.order_range[0] == 2 else None
    elif max_pairs == "auto":
        # Unless pairs are returned, and so fill max_patterns, the cut would not show.
        selective = is_selective(miner) and miner.order_range[0] == 2
        max_pairs = max(_AUTO_MAX_PAIRS, miner.max_patterns) if selective else None
    return Plan(
        method=miner.method,
        min_order=int(miner.order_range[0]),
        max_order=int(miner.order_range[1]),
        min_support=min(math.ceil(min_support), n_documents + 1),
        theta0=float(miner.theta0),
        alpha=float(miner.alpha),
        test=str(miner.test),
        positive_only=miner.pair_sign == "positive",
        fdr=miner.correction == "fdr",
        n_words=n_words,
        max_patterns=miner.max_patterns and int(miner.max_patterns),
        max_pairs=max_pairs and int(max_pairs),
        max_candidates=miner.max_candidates,
        n_jobs=miner.n_jobs,
        verbose=miner.verbose,
    )


def _count_documents(value: Any, n_documents: int) -> float:
    if isinstance(value, numbers.Integral):
        return int(value)
    # Through str, a float32 means the decimal that was typed.
    share = float(str(value)) if isinstance(value, np.floating) else float(value)
    return share * n_documents

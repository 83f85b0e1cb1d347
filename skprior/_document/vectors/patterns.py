"""The nested miner, and its patterns in the form that the kernel reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skprior._document.settings import Settings
from skprior._patterns.miner import TPDMiner
from skprior._text.encoded import EncodedCorpus

PRESETS: dict[str, dict[str, Any]] = {
    "tpd": {},
    "apriori": {"method": "apriori", "min_support": 0.02, "stop_words": "english"},
}


def make_miner(miner: object) -> TPDMiner | None:
    """Give an unfitted miner for the ``miner`` parameter."""
    if miner is None:
        return None
    if isinstance(miner, TPDMiner):
        return clone(miner)
    message = f"miner must be 'tpd', 'apriori', a TPDMiner or None; got {miner!r}."
    if not isinstance(miner, str):
        raise TypeError(message)
    if miner not in PRESETS:
        raise ValueError(message)
    return TPDMiner(**PRESETS[miner])


def fit_miner(
    miner: TPDMiner,
    corpus: EncodedCorpus,
    settings: Settings,
    text_options: Mapping[str, Any],
) -> None:
    """Fit a miner on a model's tokens, and make it read text as that model does."""
    miner.set_params(
        **text_options,
        n_jobs=settings.n_jobs if miner.n_jobs is None else miner.n_jobs,
        verbose=settings.verbose if miner.verbose in (0, "auto") else miner.verbose,
    )
    miner._fit_encoded(corpus)


@dataclass(frozen=True)
class PatternIndex:
    """The words of each pattern, and the patterns of each word."""

    members: NDArray[np.int32]
    first_member: NDArray[np.int64]
    patterns: NDArray[np.int32]
    first_pattern: NDArray[np.int64]
    longest: int

    def __len__(self) -> int:
        return len(self.first_member) - 1


def index_patterns(
    miner: TPDMiner | None, vocabulary: Mapping[str, int]
) -> PatternIndex:
    if miner is None:
        members, first_member = np.empty(0, np.int32), np.zeros(1, np.int64)
    else:
        members, first_member = miner._get_pattern_ids(vocabulary)
    orders = np.diff(first_member)
    owners = np.repeat(np.arange(len(orders), dtype=np.int32), orders)
    n_patterns = np.bincount(members, minlength=len(vocabulary))
    return PatternIndex(
        members,
        first_member,
        owners[np.argsort(members, kind="stable")],
        np.append(0, np.cumsum(n_patterns, dtype=np.int64)),
        int(orders.max(initial=0)),
    )

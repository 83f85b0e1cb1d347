"""The nested miner, and its patterns in the form that the kernel reads."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from skprior._patterns.access import mine_tokens, patterns_of
from skprior._patterns.miner import TPDMiner
from skprior._pvdbow.settings import PVDBOWSettings
from skprior._pvdbow.training import PatternIndex, index_patterns
from skprior._text.encoded import EncodedCorpus

PRESETS: dict[str, dict[str, Any]] = {
    # Weaker patterns would make up most of the model, and each be trained too seldom.
    "tpd": {"max_patterns": 10_000},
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
    settings: PVDBOWSettings,
    text_options: Mapping[str, Any],
) -> None:
    """Fit a miner on a model's tokens, and make it read text as that model does."""
    miner.set_params(
        **text_options,
        n_jobs=settings.n_jobs if miner.n_jobs is None else miner.n_jobs,
        verbose=settings.verbose if miner.verbose in (0, "auto") else miner.verbose,
    )
    mine_tokens(miner, corpus)


def index_mined(miner: TPDMiner | None, vocabulary: Mapping[str, int]) -> PatternIndex:
    members = () if miner is None else patterns_of(miner).list_members(vocabulary)
    return index_patterns(len(vocabulary), *members)

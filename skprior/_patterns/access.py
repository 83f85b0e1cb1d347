"""What an estimator that holds a TPDMiner may do with it, beyond its public names."""

from skprior._text.encoded import EncodedCorpus

from .miner import TPDMiner
from .table import PatternTable


def check_miner_parameters(miner: TPDMiner) -> None:
    miner._check_parameters()


def check_miner_state(miner: TPDMiner) -> None:
    TPDMiner._check_state(miner)


def mine_tokens(miner: TPDMiner, corpus: EncodedCorpus) -> None:
    miner._fit_encoded(corpus)


def patterns_of(miner: TPDMiner) -> PatternTable:
    return miner._get_patterns()

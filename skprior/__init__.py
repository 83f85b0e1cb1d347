"""Text embeddings whose dimensions mean something, for scikit-learn."""

from skprior._concept.classifier import ConceptClassifier
from skprior._concept.scorer import ConceptScorer
from skprior._corpus.corpus import Corpus
from skprior._document.estimator import GlobalPVDBOW
from skprior._embedding.categorical import CategoricalPriorEmbedding
from skprior._embedding.dynamic import DynamicPriorEmbedding
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._patterns.miner import TPDMiner
from skprior._resampling.bootstrap import BootstrapEmbedding
from skprior._storage.model import load, save

__version__ = "0.4.0"

__all__ = [
    "BootstrapEmbedding",
    "CategoricalPriorEmbedding",
    "ConceptClassifier",
    "ConceptScorer",
    "Corpus",
    "DynamicPriorEmbedding",
    "GlobalPVDBOW",
    "PriorBernoulliEmbedding",
    "TPDMiner",
    "load",
    "save",
]

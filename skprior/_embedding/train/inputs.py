"""What a fit is given, once an estimator has checked and prepared it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.consensus.scores import Scores, Views
from skprior._embedding.slices.partition import Partition
from skprior._embedding.train.prior import Variances
from skprior._text.encoded import EncodedCorpus


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, once they are checked."""

    n_components: int
    variances: Variances
    n_views: int
    tau: float
    adapts: bool
    window: int
    n_negative: int
    subsample: float | None
    frequency_offset: bool
    max_iter: int | str
    learning_rate: float
    validation_fraction: float | None  # None unless the fit stops early
    n_iter_no_change: int
    tol: float
    init: Any
    lowercase: bool
    seed: int
    n_jobs: int | None
    reproducible: bool
    verbose: int | str


# A view's word vectors and its context vectors.
ViewVectors = tuple[NDArray[np.float32], NDArray[np.float32]]


class Shortcut(NamedTuple):
    """What a reference fit keeps for its refits, or a refit takes from it."""

    keeps_view_vectors: bool = False
    views: Views | None = None  # for a refit with the same text and seed
    # A brief refit has no main fit. It trains these on, and takes over this scale.
    view_vectors: Sequence[ViewVectors] = ()
    spreads: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class TrainingData:
    """The text, the anchors and the pretrained vectors that a fit learns from."""

    text: EncodedCorpus
    word_counts: NDArray[np.int64]
    names: list[str]
    anchors: AnchorTable
    partition: Partition
    slices: NDArray[np.int64]  # of each document
    slice_counts: NDArray[np.int64]
    outside: Scores | None  # from the pretrained vectors alone
    shortcut: Shortcut

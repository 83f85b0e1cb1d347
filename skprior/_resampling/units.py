"""The documents or groups that are resampled, as they lie in a model's slices."""

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.corpus import Corpus
from skprior._embedding.fitted import FittedWords
from skprior._runtime.validation import warn
from skprior._stats.designs import Units
from skprior._text.quoting import name_words

_LARGER_SLICES = {"time": "Use wider time_bins", "category": "Merge categories"}


def find_units(model: FittedWords, corpus: Corpus, groups: NDArray[np.int64]) -> Units:
    """Find the units of the corpus that a model was fitted on."""
    partition, lengths = model.partition, corpus._tokens.lengths
    return Units.of(groups, partition.locate(corpus), lengths, len(partition))


def check_units(units: Units, model: FittedWords, unit: str) -> None:
    partition, n_units = model.partition, units.per_slice
    remedy = _LARGER_SLICES.get(partition.kind or "", "Give more documents")
    if n_units.max() < 2:
        raise ValueError(
            f"There is nothing to resample: no {partition.kind or 'part'} of X has "
            f"more than one {unit}. {remedy}, or use smaller groups or shorter "
            "documents."
        )
    if (n_units == 1).any():
        names = partition.names[n_units == 1].astype(str).tolist()
        warn(
            f"The slices {name_words(names)} hold one {unit} each, which shows "
            f"nothing of how {unit}s vary there, so their intervals are guesses. "
            f"{remedy}."
        )

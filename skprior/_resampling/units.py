"""The documents or groups that are resampled, as they lie in a model's slices."""

import zlib
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.fitted import FittedWords
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import check_stored_array, warn
from skprior._stats.designs import Units
from skprior._text.quoting import name_words
from skprior._text.times import parse_times

_LARGER_SLICES = {"time": "Use wider time_bins", "category": "Merge categories"}
_TOKENS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Draws:
    """How often each resample drew each group, and keys to know the groups again.

    The keys are stored, so ``label_keys`` and ``document_keys`` must not change.
    """

    keys: NDArray[np.int64]
    counts: NDArray[np.uint8]  # resamples x groups

    def check(self, n_resamples: int) -> None:
        check_stored_array("the keys", self.keys, np.int64, (None,))
        shape = n_resamples, len(self.keys)
        check_stored_array("the draws", self.counts, np.uint8, shape)

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give the group of the fit that each key names, or -1.

        Equal keys, as those of a repeated text, take the fit's equal ones in turn.
        """
        known, asked = (np.argsort(each, kind="stable") for each in (self.keys, keys))
        keys = keys[asked]
        low = np.searchsorted(self.keys[known], keys, side="left")
        n_equal = np.searchsorted(self.keys[known], keys, side="right") - low
        turns = np.arange(len(keys)) - np.searchsorted(keys, keys)
        found, is_known = np.full(len(keys), -1, dtype=np.int64), n_equal > 0
        places = low[is_known] + turns[is_known] % n_equal[is_known]
        found[asked[is_known]] = known[places]
        return found


def label_keys(labels: list[Any]) -> NDArray[np.int64]:
    """Know groups by their labels."""
    texts = (_spell(label).encode(errors="replace") for label in labels)
    return np.array([zlib.crc32(text) for text in texts], dtype=np.int64)


def _spell(label: Any) -> str:
    """Write a label alike in all its types, as 3 and 3.0, or the forms of a date."""
    if isinstance(label, tuple):
        return "\t".join(map(_spell, label))
    if isinstance(label, str | Integral):
        return str(label)
    try:
        [value] = parse_times([label]).values
    except ValueError:
        return str(label)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def document_keys(model: FittedWords, corpus: Corpus) -> NDArray[np.int64]:
    """Know documents by their words, wherever they stand in a corpus."""
    text, sums = model.encode(corpus), []
    for part in split_by_size(text.lengths, _TOKENS_AT_ONCE):
        rows, bounds = text.gather(part)
        data = rows.astype("<i4", copy=False).data
        sums += [zlib.crc32(data[a:b]) for a, b in pairwise(bounds.tolist())]
    return np.array(sums, dtype=np.int64)


def find_units(model: FittedWords, corpus: Corpus, groups: NDArray[np.int64]) -> Units:
    """Find the units of the corpus that a model was fitted on."""
    partition, lengths = model.partition, tokens_of(corpus).lengths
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
            f"nothing of how {unit}s vary there, so they get no intervals. "
            f"{remedy}."
        )

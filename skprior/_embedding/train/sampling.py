"""The likelihood: how tokens and negatives are sampled, and the text they come from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._native import sampling
from skprior._text.encoded import EncodedCorpus

# Longer documents are cut, so that Ctrl-C and threads work on them too. A window
# stops at a cut, which loses about one context word in 4,000.
_LONGEST_PIECE = 10_000
# Each thread holds 20 bytes for a token of its chunk.
_LARGEST_CHUNK = 400_000
# Tokens that a slice must show before its own count outweighs the whole corpus's.
_PSEUDO_COUNT = 1.0


@dataclass(frozen=True)
class Sampling:
    """Which tokens are predicted, from how wide a window, against what noise."""

    counts: NDArray[np.int64]
    window: int
    n_negative: int
    subsample: float | None

    @cached_property
    def keep(self) -> NDArray[np.float64]:
        return sampling.keep_probabilities(self.counts, self.subsample)

    @cached_property
    def noise(self) -> NDArray[np.float64]:
        return sampling.noise_distribution(self.counts)

    @cached_property
    def keep_thresholds(self) -> NDArray[np.uint32]:
        return sampling.thresholds(self.keep)

    @cached_property
    def noise_table(self) -> NDArray[np.uint32]:
        return sampling.alias_table(self.noise)

    @property
    def kept_counts(self) -> NDArray[np.float64]:
        return self.counts * self.keep

    def base_log_odds(self) -> NDArray[np.float64]:
        """Give each word's log-odds of being the true word, context unseen."""
        share = self.kept_counts / self.kept_counts.sum()
        return np.log(share / (self.n_negative * self.noise))

    def slice_log_ratios(self, slice_counts: NDArray[np.int64]) -> NDArray[np.float64]:
        """Give the log of each word's share in a slice over its share overall."""
        slice_shares = slice_counts @ self.keep / self.kept_counts.sum()
        expected = np.outer(slice_shares, self.counts)
        return np.log((slice_counts + _PSEUDO_COUNT) / (expected + _PSEUDO_COUNT))

    def chunk_size(self, n_components: int) -> int:
        """Give the tokens that take about 30 ms."""
        cost = (n_components + 20) * (3 * self.n_negative + 25 + self.window // 8)
        return min(max(256, 1_400_000_000 // cost), _LARGEST_CHUNK)


@dataclass(frozen=True)
class SlicedText:
    """Documents, cut if long, each with its time slice."""

    encoded: EncodedCorpus
    slices: NDArray[np.int64]

    @classmethod
    def cut(
        cls, text: EncodedCorpus, slices: NDArray[np.int64], chunk_size: int
    ) -> "SlicedText":
        pieces, source = text.cut(min(_LONGEST_PIECE, 4 * chunk_size))
        return cls(pieces, slices[source])

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.encoded.lengths

    def select(self, documents: Any) -> "SlicedText":
        text = self.encoded.with_tokens(self.encoded.tokens.select(documents))
        return SlicedText(text, self.slices[documents])

    def as_one_slice(self) -> "SlicedText":
        return replace(self, slices=np.zeros_like(self.slices))

    def gather(
        self, documents: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
        """Give these documents' words, bounds and slices, one slice after another."""
        if self._has_slices:
            documents = documents[np.argsort(self.slices[documents], kind="stable")]
        return *self.encoded.gather(documents), self.slices[documents]

    @cached_property
    def _has_slices(self) -> bool:
        return bool(self.slices.any())

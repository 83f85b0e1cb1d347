"""Simulated corpora, in which the truth about speakers and slices is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skprior

N_TOPICS = 4
N_ANCHORS = 8
N_PLANTED = 4

# Rows of (speaker, slice, number of documents).
Plan = tuple[tuple[int, int, int], ...]


def separate_speakers(*slices: tuple[int, int]) -> Plan:
    """Give each slice its (number of speakers, documents a speaker)."""
    cells = [(at, size) for at, (n, size) in enumerate(slices) for _ in range(n)]
    return tuple((speaker, at, size) for speaker, (at, size) in enumerate(cells))


def terms_of_office(n_speakers: int, n_slices: int, term: int, size: int) -> Plan:
    """Let each speaker serve in ``term`` neighbouring slices, or those that exist."""
    firsts = np.arange(n_speakers) % (n_slices + term - 1) - term + 1
    return tuple(
        (speaker, at, size)
        for speaker, first in enumerate(firsts.tolist())
        for at in range(max(first, 0), min(first + term, n_slices))
    )


@dataclass(frozen=True)
class Language:
    """Zipfian words whose use depends on mood, topic, slice and speaker.

    Each document has a mood, and each word leans towards one mood. A speaker has
    her own habit for every word. Without a ``plan``, documents are dealt out evenly
    and every word has a trend. With one, speakers also differ in mood, and slices
    mean nothing unless ``has_effect``: then the ``planted_words`` change sides from
    the first slice to the last, and the mood brightens.
    """

    n_words: int = 300
    n_documents: int = 1200
    length: int = 40
    n_slices: int = 1
    n_speakers: int | None = None
    plan: Plan = ()
    is_categorical: bool = False
    has_effect: bool = False

    @property
    def words(self) -> list[str]:
        return [f"w{rank}" for rank in range(self.n_words)]

    @property
    def anchors(self) -> dict[str, dict[str, list[str]]]:
        words = self.words[: 2 * N_ANCHORS]
        return {"mood": {"positive": words[::2], "negative": words[1::2]}}

    @property
    def ordinary_words(self) -> list[str]:
        return self.words[2 * N_ANCHORS :]

    @property
    def planted_words(self) -> list[str]:
        return self.ordinary_words[:N_PLANTED]

    def layout(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give each document's speaker and slice, or its label in a static model."""
        if self.plan:
            speakers, slices, sizes = np.transpose(self.plan)
            return np.repeat(speakers, sizes), np.repeat(slices, sizes)
        speakers = np.arange(self.n_documents) % (self.n_speakers or self.n_documents)
        return speakers, speakers % self.n_slices

    def sample(self, seed: int) -> tuple[list, NDArray[np.int64]]:
        """Give a fresh corpus, with fresh speakers, and each document's speaker."""
        fixed, fresh = np.random.default_rng(0), np.random.default_rng([1, seed])
        lean, trend = fixed.normal(0, [[0.7], [0.5]], (2, self.n_words))
        lean[: 2 * N_ANCHORS], trend[: 2 * N_ANCHORS] = [1.2, -1.2] * N_ANCHORS, 0
        topics = fixed.normal(0, 0.7, (N_TOPICS, self.n_words))

        speakers, slices = self.layout()
        n, n_speakers = len(speakers), speakers.max() + 1
        lean = lean + np.outer(slices / self.n_slices, trend) * (not self.plan)
        if self.plan:
            # Two words that are alike in every way, for a contrast that is zero.
            lean[:, -1], topics[:, -1] = lean[:, -2], topics[:, -2]
        effect = (2 * slices / max(slices.max(), 1) - 1) * self.has_effect
        if self.has_effect:
            lean[:, 2 * N_ANCHORS :][:, :N_PLANTED] = 1.5 * effect[:, None]
        if self.n_speakers or self.plan:
            lean += fresh.normal(0, 0.8, (n_speakers, self.n_words))[speakers]
        if self.plan:
            cheer = fresh.normal(0, 0.5, n_speakers)[speakers] + effect
            moods = np.sign(cheer + fresh.logistic(size=n))[:, None]
        else:
            moods = fresh.choice([-1, 1], (n, 1))
        logits = moods * lean + topics[fresh.integers(N_TOPICS, size=n)]
        ranks = np.arange(self.n_words)
        if self.plan:
            ranks[-2:] = 2 * N_ANCHORS
        bounds = np.cumsum(np.exp(logits) / (ranks + 10), axis=1)
        draws = fresh.random((n, self.length)) * bounds[:, -1:]
        ids = [np.searchsorted(*pair) for pair in zip(bounds, draws, strict=True)]
        documents = np.array(self.words, dtype=object)[ids].tolist()
        if self.n_slices > 1:
            return list(zip(documents, slices.tolist(), strict=True)), speakers
        return documents, speakers

    def model(self, seed: int, **params: Any) -> Any:
        params = {"n_components": 10, "max_iter": 5, "subsample": None, **params}
        kind: type = skprior.PriorBernoulliEmbedding
        if self.is_categorical:
            kind = skprior.CategoricalPriorEmbedding
        elif self.n_slices > 1:
            kind = skprior.DynamicPriorEmbedding
        return kind(anchors=self.anchors, min_count=1, random_state=seed, **params)

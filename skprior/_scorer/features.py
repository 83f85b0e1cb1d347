"""From documents to blocks of features, and the score that the anchors alone give."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space
from skprior._embedding.concept import Concept
from skprior._embedding.fitted import FittedWords
from skprior._scorer.blocks import Block, Vector
from skprior._scorer.terms import (
    Keys,
    Lexicon,
    Spelled,
    choose_lexicons,
    count_words,
    hash_words,
    weigh_fragments,
    weigh_terms,
)
from skprior._text.encoded import EncodedCorpus
from skprior._text.tokens import Tokens

Blocks = dict[str, Block]
Weights = dict[str, NDArray[np.float32]]

# Shares of the anchor score, beside 1 for the mean of the words' scores. Their errors
# differ, so the sum is better than any of them.
_COUNT_SHARE, _ENCODER_SHARE = 0.4, 1.5
# Word scores from this many tokens are half noise, and count half; but never for
# less than the anchors' count.
_HALF_RELIABLE_TOKENS = 30_000
# If fewer documents than this hold an anchor, those few must not become outliers.
_LEAST_ANCHORED_SHARE = 0.1
# A smaller spread is rounding error.
_NO_SPREAD = 1e-5


def dot(blocks: Blocks, weights: Weights) -> Vector:
    return np.sum([blocks[name].dot(weights[name]) for name in sorted(weights)], axis=0)


def select(blocks: Blocks, rows: NDArray[np.int64] | slice) -> Blocks:
    return {name: block.select(rows) for name, block in blocks.items()}


@dataclass(frozen=True)
class Features:
    """All that a fit learns without labels, apart from the word model.

    The blocks are "scores" (the mean of the words' scores), "anchors" (their signed
    count), "terms", "fragments", "topics" and, if there is one, "encoder". All are
    centred and scaled as in the corpus of the fit, so a row depends on its document
    alone.
    """

    word_scores: NDArray[np.float32]
    grades: NDArray[np.float32]
    topics: Space
    pool_weights: NDArray[np.float32]
    # Added to a document's weight, so that a few words do not make an extreme score.
    damping: float
    stop_keys: Keys
    term_keys: Keys
    term_idf: NDArray[np.float32]
    fragment_keys: Keys
    fragment_idf: NDArray[np.float32]
    centres: Weights
    scales: dict[str, float]
    typical_lengths: dict[str, float]
    anchor_weights: Weights

    @classmethod
    def learn(
        cls,
        words: FittedWords,
        concept: Concept,
        tokens: Tokens,
        stop_words: list[str],
        encoded: Space | None,
        axis: NDArray[np.float32] | None,
    ) -> tuple[Self, Blocks]:
        """Give the features, and the blocks of these documents."""
        stop_keys = hash_words(stop_words)
        spelled = Spelled.of(tokens, stop_keys)
        terms, fragments = choose_lexicons(spelled)
        uses = concept.pool_weights * words.counts
        scores = concept.scores - np.average(concept.scores, weights=uses)
        topics = concept.topics - np.average(concept.topics, axis=0, weights=uses)
        typical = np.median(tokens.lengths) * uses.sum() / words.counts.sum()
        features = cls(
            (scores / (scores.std() or 1)).astype(np.float32),
            (concept.grades / (np.abs(concept.grades).max() or 1)).astype(np.float32),
            np.ascontiguousarray(topics, dtype=np.float32),
            concept.pool_weights,
            float(typical / 2),
            stop_keys,
            terms.keys,
            terms.idf,
            fragments.keys,
            fragments.idf,
            *({}, {}, {}, {}),
        )
        raw = features.read(words, spelled, encoded)
        centres = {name: block.mean_row() for name, block in raw.items()}
        features = replace(
            features,
            centres=centres,
            scales={name: _find_scale(name, raw[name], centres[name]) for name in raw},
            typical_lengths={name: _typical_length(raw[name]) for name in raw},
        )
        blocks = features._standardise(raw)
        weights = _weigh_anchors(blocks, axis, int(words.counts.sum()))
        return replace(features, anchor_weights=weights), blocks

    @property
    def encoder_width(self) -> int:
        return len(self.centres.get("encoder", ()))

    @property
    def terms(self) -> Lexicon:
        return Lexicon(self.term_keys, self.term_idf)

    def spell(self, tokens: Tokens) -> Spelled:
        return Spelled.of(tokens, self.stop_keys)

    def blocks(
        self, words: FittedWords, spelled: Spelled, encoded: Space | None
    ) -> Blocks:
        return self._standardise(self.read(words, spelled, encoded))

    def read(
        self, words: FittedWords, spelled: Spelled, encoded: Space | None
    ) -> Blocks:
        """Give the blocks, not yet centred or scaled."""
        counts = count_words(encode_words(words, spelled.text.tokens))
        pooled = counts.copy()
        pooled.data *= self.pool_weights[pooled.indices]
        ones = np.ones(len(self.grades), dtype=np.float32)
        n_words, totals = ((m @ ones).astype(np.float64) for m in (counts, pooled))
        counts.data = np.sqrt(counts.data) * self.grades[counts.indices]
        counts.eliminate_zeros()
        fragments = Lexicon(self.fragment_keys, self.fragment_idf)
        blocks = {
            "scores": Block.of(
                pooled,
                self.word_scores[:, None],
                (totals + self.damping) * (totals > 0),
            ),
            "anchors": Block.of(
                counts, ones[:, None], np.sqrt(n_words + 1) * (n_words > 0)
            ),
            "terms": Block.of(weigh_terms(spelled, self.terms)),
            "fragments": Block.of(*weigh_fragments(spelled, fragments)),
            "topics": Block.of(pooled, self.topics),
        }
        return blocks if encoded is None else {**blocks, "encoder": Block.of(encoded)}

    def encoder_block(self, encoded: Space) -> Block:
        return self._standardise({"encoder": Block.of(encoded)})["encoder"]

    def _standardise(self, blocks: Blocks) -> Blocks:
        return {
            name: replace(block, centre=self.centres[name], scale=self.scales[name])
            for name, block in blocks.items()
        }


def encode_words(words: FittedWords, tokens: Tokens) -> EncodedCorpus:
    return EncodedCorpus.with_sorted_phrases(tokens, words.vocabulary, words.phrases)


def _find_scale(name: str, block: Block, centre: NDArray[np.float32]) -> float:
    """Give the root of the mean squared length of the centred rows."""
    if name in ("scores", "anchors"):
        return 1.0  # The anchors' weights scale these.
    return float(np.sqrt(max(1 - np.sum(centre.astype(np.float64) ** 2), 1e-3)))


def _typical_length(block: Block) -> float:
    lengths = block.lengths[block.lengths > 0]
    return float(np.median(lengths)) if len(lengths) else 1.0


def _weigh_anchors(
    blocks: Blocks, axis: NDArray[np.float32] | None, n_tokens: int
) -> Weights:
    """Give the weights of the anchor score, which has a spread of 1 if it has any."""

    def scaled(weights: Weights, spread: float, least: float = 0.0) -> Weights:
        found = max(dot(blocks, weights).std(), least)
        factor = np.float32(spread / found if found > _NO_SPREAD else 0)
        return {name: values * factor for name, values in weights.items()}

    one = np.ones(1, dtype=np.float32)
    reliability = n_tokens / (n_tokens + _HALF_RELIABLE_TOKENS)
    least = np.sqrt(_LEAST_ANCHORED_SHARE) / _typical_length(blocks["anchors"])
    weights = scaled({"scores": one}, max(reliability, _COUNT_SHARE))
    weights |= scaled({"anchors": one}, _COUNT_SHARE, least)
    if axis is not None:
        weights |= scaled({"encoder": axis}, _ENCODER_SHARE)
    return scaled(weights, 1.0)

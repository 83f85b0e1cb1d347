"""Split a score among a document's words and sentences, and score single words."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.fitted import FittedWords
from skprior._scorer.blocks import Block, Vector
from skprior._scorer.encoder import Encoder
from skprior._scorer.features import Blocks, Features, dot, encode_words
from skprior._scorer.regression import Rule
from skprior._scorer.terms import Spelled
from skprior._stats.intervals import Table
from skprior._text.sentences import split_sentences
from skprior._text.tokens import Tokens

_BASELINE = "<baseline>"
# How many words an encoder is asked about when it alone knows the concept.
_MOST_ENCODED_WORDS = 2000


@dataclass(frozen=True)
class Explainer:
    words: FittedWords
    features: Features
    rule: Rule
    encoder: Encoder

    def explain(self, text: str, spelled: Spelled, blocks: Blocks) -> Table:
        """Tabulate the shares of one document's score, and last the baseline."""
        by_word = self._share_among_words(spelled, blocks)
        counts = self._count_words(spelled)
        rows = [(word, counts[word], share, "word") for word, share in by_word.items()]
        if "encoder" in blocks:
            rows += self._share_among_sentences(text, blocks["encoder"])
        rows.sort(key=lambda row: -abs(row[2]))
        names, n_uses, shares, kinds = zip(
            *rows, (_BASELINE, 1, 0.0, "baseline"), strict=True
        )
        contributions = np.array(shares, dtype=np.float64)
        total = dot(blocks, self.rule.weights)[0]
        level = self._level(blocks) if rows else total
        # The score's float32 rounding goes to the largest share, so that it cannot
        # move the baseline.
        contributions[0] += total - level - contributions.sum()
        score, baseline = self.rule.finish(np.array([total, level]))
        explained = total - level
        # A probability is not linear in the shares, so all are scaled alike.
        contributions *= (score - baseline) / explained if explained else 0
        contributions[-1] = baseline
        return {
            "word": np.array(names, dtype=object),
            "count": np.array(n_uses, dtype=np.int64),
            "contribution": contributions,
            "kind": np.array(kinds, dtype=object),
        }

    def score_words(self, rows: NDArray[np.intp]) -> Vector:
        """Give what one use of each word adds to a document of the usual length."""
        names = self.words.words[rows].tolist()
        places = np.arange(len(rows), dtype=np.int64)
        tokens = Tokens(places.astype(np.int32), places, places + 1, names)
        # Pooling discounts frequent words, which would rank rare, noisy ones first.
        weights = self.features.pool_weights
        even = np.full_like(weights, np.average(weights, weights=self.words.counts))
        features = replace(self.features, pool_weights=even)
        found = features.read(self.words, features.spell(tokens), None)
        blocks = {
            name: replace(
                block,
                lengths=np.full(len(rows), self.features.typical_lengths[name]),
                scale=self.features.scales[name],
            )
            for name, block in found.items()
        }
        effects = dot(
            blocks, {n: w for n, w in self.rule.weights.items() if n in blocks}
        )
        if not effects.any() and self.features.encoder_width:
            effects[:_MOST_ENCODED_WORDS] = self._score_texts(
                names[:_MOST_ENCODED_WORDS]
            )
            effects[_MOST_ENCODED_WORDS:] = np.nan
        return self.rule.gain * effects

    def _level(self, blocks: Blocks) -> float:
        """Give what centring adds; the encoder's part of that goes to its sentences."""
        return -sum(
            blocks[name].level(weights) / blocks[name].scale
            for name, weights in sorted(self.rule.weights.items())
            if name != "encoder" and blocks[name].lengths[0]
        )

    def _share_among_words(self, spelled: Spelled, blocks: Blocks) -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for name, weights in sorted(self.rule.weights.items()):
            block = blocks[name]
            if name == "encoder" or not block.lengths[0]:
                continue
            items = block.items.indices
            values = block.items.data * block.weigh_items(weights)[items].astype(float)
            values /= block.lengths[0] * block.scale
            if name == "terms":
                owners = self._words_of_terms(spelled)
                named = [owners[item] for item in items.tolist()]
            else:
                listed = spelled.words if name == "fragments" else self.words.words
                named = [(listed[item],) for item in items.tolist()]
            for group, value in zip(named, values.tolist(), strict=True):
                for word in group:
                    shares[word] += value / len(group)
        return shares

    def _words_of_terms(self, spelled: Spelled) -> dict[int, tuple[str, ...]]:
        pairs, _, *ends = spelled.list_pairs(slice(None))
        firsts, lasts = (np.append(np.arange(len(spelled.keys)), at) for at in ends)
        is_known, columns = self.features.terms.find(np.append(spelled.keys, pairs))
        terms = zip(columns.tolist(), firsts[is_known], lasts[is_known], strict=True)
        return {c: (spelled.words[a], spelled.words[b]) for c, a, b in terms}

    def _count_words(self, spelled: Spelled) -> Counter[str]:
        joined, _ = encode_words(self.words, spelled.text.tokens).gather()
        plain = Counter(spelled.words[word] for word in spelled.text.gather()[0])
        return plain | Counter(self.words.words[joined].tolist())

    def _share_among_sentences(
        self, text: str, block: Block
    ) -> list[tuple[str, int, float, str]]:
        """Weigh each sentence's own score by its length, and spread what is left."""
        total = float(block.dot(self.rule.weights["encoder"])[0])
        sentences = Counter(split_sentences(text))
        lengths = np.array([len(s) * n for s, n in sentences.items()], dtype=np.float64)
        lengths /= lengths.sum() or 1
        own = self._score_texts(list(sentences)) if len(sentences) > 1 else lengths * 0
        shares = lengths * (own + total - lengths @ own)
        rows = zip(sentences.items(), shares.tolist(), strict=True)
        return [(sentence, n, share, "sentence") for (sentence, n), share in rows]

    def _score_texts(self, texts: list[str]) -> Vector:
        encoded = self.encoder.encode(texts, self.features.encoder_width)
        return self.features.encoder_block(encoded).dot(self.rule.weights["encoder"])

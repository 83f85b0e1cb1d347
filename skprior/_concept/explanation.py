"""Split a score among a document's words and sentences, and score single words."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from skprior._concept.features import Vectorizer
from skprior._embedding.fitted import FittedWords
from skprior._stats.intervals import Table
from skprior._supervised.design import Floats
from skprior._supervised.explanation import BASELINE, split_score
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Indices, Matrix
from skprior._text.encoded import EncodedCorpus
from skprior._text.sentences import split_sentences
from skprior._text.tokens import Tokens

_HELD_OUT = ("<held out>", "correction")
# How many words an encoder is asked about when it alone knows the concept.
_MOST_ENCODED_WORDS = 2000


@dataclass(frozen=True)
class Explainer:
    """Explains one ``column`` of a predictor; ``encode`` gives the encoder's block."""

    words: FittedWords
    vectorizer: Vectorizer
    predictor: LinearPredictor
    column: int
    encode: Callable[[list[str]], Matrix]

    def explain(
        self, text: str, tokens: Tokens, features: Features, correction: float
    ) -> Table:
        """Tabulate the shares of one document's score, and last the baseline."""
        counts = Counter(
            tokens.types[i] for i in tokens.ids[tokens.starts[0] : tokens.stops[0]]
        )
        vocabulary, phrases = self.words.vocabulary, self.words.phrases
        joined = EncodedCorpus.with_sorted_phrases(tokens, vocabulary, phrases)
        counts |= Counter(self.words.words[joined.gather()[0]].tolist())
        rows = [
            (word, counts[word], share, "word")
            for word, share in self._share_among_words(tokens, features).items()
        ]
        if "encoder" in features.dense:
            rows += self._share_among_sentences(text, features.dense["encoder"])
        if correction:
            rows.append((_HELD_OUT[0], 1, correction, _HELD_OUT[1]))
        rows.sort(key=lambda row: -abs(row[2]))
        total = self.predictor.apply(features)[0, self.column] + correction
        baseline = self._find_baseline(features) if rows else total
        rows.append((BASELINE[0], 1, baseline, BASELINE[1]))
        names, n_uses, shares, kinds = zip(*rows, strict=True)
        contributions = np.array(shares, dtype=np.float64)
        contributions[0] += total - contributions.sum()  # the float32 rounding
        return {
            "word": np.array(names, dtype=object),
            "count": np.array(n_uses, dtype=np.int64),
            "contribution": contributions,
            "kind": np.array(kinds, dtype=object),
        }

    def score_words(self, rows: Indices) -> Floats:
        """Give what one use of each word adds to a document of the usual length."""
        names, places = self.words.words[rows].tolist(), np.arange(len(rows))
        tokens = Tokens(places.astype(np.int32), places, places + 1, names)
        terms, pooled = self.vectorizer.terms, self.vectorizer.words
        text, predictor = replace(terms, order=1).transform(tokens), self.predictor
        own = text.terms._replace(values=terms.idf[text.terms.columns])
        words = text.words._replace(values=np.ones_like(text.words.values))
        # Pooling discounts frequent words, which would rank rare, noisy ones first.
        even = np.average(pooled.pool_weights, weights=self.words.counts)
        tables = {
            "scores": even * pooled.scores[rows],
            "anchors": pooled.grades[rows],
            "topics": even * pooled.topics[rows] / pooled.scalings["topics"].scale,
        }
        parts = {
            "terms": own.times(predictor.term_coef),
            "characters": words.times(text.spellings.times(predictor.character_coef)),
            **{
                n: tables[n] @ c for n, c in predictor.dense_coef.items() if n in tables
            },
        }
        lengths = self.vectorizer.usual_lengths
        effects = np.zeros(len(rows))
        effects += predictor.gain * np.sum(
            [part[:, self.column] / lengths[name] for name, part in parts.items()],
            axis=0,
            dtype=np.float64,
        )
        if not effects.any() and "encoder" in predictor.dense_coef:
            asked = names[:_MOST_ENCODED_WORDS]
            effects[:] = np.nan
            effects[: len(asked)] = self._score_vectors(self.encode(asked))
        return effects

    def _find_baseline(self, features: Features) -> float:
        """Give what centring adds; the encoder's part of that goes to its sentences."""
        rows, predictor = {"present": features.text.present[0]}, self.predictor
        if features.dense["topics"].any() or features.dense["scores"].any():
            scalings = self.vectorizer.words.scalings
            rows |= {name: -s.centre / s.scale for name, s in scalings.items()}
        names = sorted(rows.keys() & predictor.dense_coef.keys())
        level = sum(
            float(rows[n] @ predictor.dense_coef[n][:, self.column]) for n in names
        )
        return float(predictor.intercepts[self.column] + predictor.gain * level)

    def _share_among_words(
        self, tokens: Tokens, features: Features
    ) -> dict[str, float]:
        terms, parts = (
            self.vectorizer.terms,
            self.vectorizer.words.split_by_word(tokens),
        )
        found = split_score(self.predictor, terms, features, parts, self.column)
        shares: dict[str, float] = defaultdict(float)
        for (name, kind), share in found.items():
            bare = name.removeprefix("<start> ").removesuffix(" <end>")
            for word in (members := [name] if kind == "word" else bare.split(" ")):
                shares[word] += share / len(members)
        return shares

    def _share_among_sentences(
        self, text: str, vector: Matrix
    ) -> list[tuple[str, int, float, str]]:
        """Weigh each sentence's own score by its length, and spread what is left."""
        sentences = Counter(split_sentences(text))
        lengths = np.array([len(s) * n for s, n in sentences.items()], dtype=np.float64)
        lengths /= lengths.sum() or 1
        own = lengths * 0
        if len(sentences) > 1:
            own = self._score_vectors(self.encode(list(sentences)))
        shares = lengths * (own + self._score_vectors(vector)[0] - lengths @ own)
        rows = zip(sentences.items(), shares.tolist(), strict=True)
        return [(sentence, n, share, "sentence") for (sentence, n), share in rows]

    def _score_vectors(self, vectors: Matrix) -> Floats:
        coef = self.predictor.dense_coef["encoder"][:, self.column]
        return self.predictor.gain * (vectors.astype(np.float64) @ coef)

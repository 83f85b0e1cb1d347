"""From documents to the engine's features: all that a fit keeps of its corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skprior._concept.encoder import Encoder
from skprior._runtime.records import are_strings, check_floats, require
from skprior._supervised.predictor import Features
from skprior._supervised.prior import Scaling, WordFeatures
from skprior._supervised.released import terms_from_state
from skprior._supervised.sparse import Matrix
from skprior._supervised.terms import Terms
from skprior._text.tokens import Tokens

_MEASURED = ("terms", "characters", "scores", "anchors", "topics")


@dataclass(frozen=True)
class Encoding:
    """How an encoder's vectors are scaled, and some by which it is recognised."""

    scaling: Scaling
    probes: list[str]
    probe_vectors: Matrix

    def scale(self, vectors: Matrix) -> Matrix:
        return self.scaling.apply(vectors, np.asarray(vectors.any(axis=1)))

    def transform(
        self, encoder: Encoder, texts: list[str], verbose: int | str = 0
    ) -> Matrix:
        encoder.check_same(self.probes, self.probe_vectors)
        return self.scale(encoder.encode(texts, len(self.scaling.centre), verbose))


@dataclass(frozen=True)
class Vectorizer:
    terms: Terms
    words: WordFeatures
    encoding: Encoding | None
    # The median divisor of a document's row, by block.
    usual_lengths: dict[str, float]

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        if (encoding := state["encoding"]) is not None:
            encoding = Encoding(
                **encoding | {"scaling": Scaling(**encoding["scaling"])}
            )
        words = WordFeatures.from_state(state["words"])
        return cls(
            terms_from_state(state["terms"]), words, encoding, state["usual_lengths"]
        )

    @property
    def widths(self) -> dict[str, int]:
        if self.encoding is None:
            return self.words.widths
        return {**self.words.widths, "encoder": len(self.encoding.scaling.centre)}

    def transform(self, tokens: Tokens, n_jobs: int | None) -> Features:
        """Give all blocks but the encoder's."""
        text = self.terms.transform(tokens, n_jobs)
        return Features(text, self.words.transform(tokens, n_jobs))

    def check(self) -> None:
        self.terms.check()
        self.words.check()
        lengths = [self.usual_lengths[name] for name in _MEASURED]
        require(all(type(n) is float and 1e-15 < n < 1e15 for n in lengths))
        if (encoding := self.encoding) is not None:
            require(are_strings(encoding.probes) and encoding.probes)
            check_floats("probes", encoding.probe_vectors, len(encoding.probes), None)
            encoding.scaling.check(encoding.probe_vectors.shape[1])


def measure_lengths(
    terms: Terms, words: WordFeatures, tokens: Tokens
) -> dict[str, float]:
    """Give ``usual_lengths``, from a sample of the documents."""
    sample = tokens.select(slice(None, None, 1 + int(tokens.lengths.sum()) // 10_000))
    text, lengths = terms.transform(sample), words.measure(sample)
    # Before a row is cut to length 1, a term's value is its IDF, and a word's is 1.
    lengths["terms"] = terms.idf[text.terms.columns] / text.terms.values
    lengths["characters"] = np.reciprocal(text.words.values[text.words.values > 0])
    return {
        name: float(np.median(found[found > 0])) if found.any() else 1.0
        for name, found in lengths.items()
    }

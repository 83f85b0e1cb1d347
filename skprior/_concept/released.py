"""Scorers that release 0.3.0 stored: their migration, and their ``return_std``."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skprior._base.stored import State
from skprior._concept.features import Vectorizer
from skprior._embedding.access import fitted_words
from skprior._runtime.records import are_strings, check_floats, require
from skprior._runtime.validation import check_stored_array
from skprior._supervised.design import Floats
from skprior._supervised.predictor import Features
from skprior._supervised.sparse import Matrix, multiply_rows
from skprior._text.tokens import Tokens

_SPARSE = ("terms", "fragments")
# That release's prior: the variances of the blocks and the noise, and the slope.
_VARIANCES, _NOISE = (
    {"terms": 0.1, "fragments": 0.1, "topics": 0.1, "encoder": 0.25},
    0.4,
)
_SLOPE, _SLOPE_SPREAD = 0.4, 0.25
_BATCH = 1000


def migrate_to_2(state: State) -> None:
    if state.get("verbose") == 0 and state["verbose"] is not False:
        state["verbose"] = "auto"
    if "embedding_" not in state:
        return
    old, rule, probe = (state.pop(n) for n in ("_features", "_rule", "_probe"))
    levels, basis = state.pop("_levels"), state.pop("_basis")
    words = fitted_words(state["embedding_"])
    centres, scales, lengths = old["centres"], old["scales"], old["typical_lengths"]
    scalings = {n: {"centre": centres[n], "scale": scales[n]} for n in centres}
    state["_vectorizer"] = {
        "terms": {
            "words": [],
            "stop_words": [],
            "stop_phrases": [],
            "order": 2,
            "keys": old["term_keys"],
            "idf": old["term_idf"],
            "character_keys": old["fragment_keys"],
            "character_idf": old["fragment_idf"],
            "stop_keys": old["stop_keys"],
        },
        "words": {
            "words": list(words.vocabulary),
            "phrases": words.phrases,
            "negations": [],
            "pool_weights": old["pool_weights"],
            "topics": old["topics"],
            "scores": old["word_scores"][:, np.newaxis],
            "grades": old["grades"][:, np.newaxis],
            "damping": old["damping"],
            "scalings": {n: scalings[n] for n in ("scores", "anchors", "topics")},
        },
        "encoding": probe
        and {
            "scaling": scalings["encoder"],
            "probes": [probe["text"]],
            "probe_vectors": probe["vector"][np.newaxis],
        },
        "usual_lengths": {**lengths, "characters": lengths["fragments"]},
    }
    dense = {name: w[:, np.newaxis] for name, w in rule["weights"].items()}
    terms, runs = (
        dense.pop(n, np.zeros_like(centres[n])[:, np.newaxis]) / np.float32(scales[n])
        for n in _SPARSE
    )
    # The sparse blocks were centred, wherever a document had any of their features.
    dense["present"] = -np.array(
        [centres["terms"] @ terms, centres["fragments"] @ runs]
    )
    state["_predictor"] = {
        "term_coef": terms,
        "character_coef": runs,
        "dense_coef": dense,
        "intercepts": np.array([rule["offset"]]),
        "gain": rule["gain"],
    }
    state["_held_out"] = {
        "hashes": np.empty(0, dtype=np.uint64),
        "corrections": np.empty((0, 1)),
    }
    state["_scale"] = {
        "name": state.pop("_name"),
        "levels": np.arange(float(len(levels))),
        "classes": levels if len(levels) else None,
        "error": 0.0,
    }
    if not len(levels):
        state["_released_std"] = {
            "centres": {name: centres[name] for name in _SPARSE},
            "scales": {name: scales[name] for name in _SPARSE},
            "anchor_coef": old["anchor_weights"],
            "basis": basis,
        }


@dataclass(frozen=True)
class ReleasedStd:
    """The posterior spread of a Gaussian process, given the coded documents."""

    centres: dict[str, Matrix]
    scales: dict[str, float]
    anchor_coef: dict[str, Matrix]
    basis: State | None

    def at(self, vectorizer: Vectorizer, features: Features) -> Floats:
        names = [n for n in _VARIANCES if n in _SPARSE or n in features.dense]
        *variances, noise = [*(_VARIANCES[name] for name in names), _NOISE]
        if self.basis is not None:
            *variances, noise = self.basis["variances"]
        weights, z = dict(zip(names, variances, strict=True)), self._score(features)
        own = noise + (_SLOPE_SPREAD * z) ** 2
        parts = [
            np.arange(i, min(i + _BATCH, len(z))) for i in range(0, len(z), _BATCH)
        ]
        for rows in parts:
            part = features.select(rows)
            for name, variance in weights.items():
                # A document that shows nothing could be any, and gets the average.
                squares = np.diag(self._multiply(name, part, part))
                is_shown = abs(self._rows(name, part)).sum(axis=1) > 0
                own[rows] += variance * np.where(is_shown, squares, 1)
        if self.basis is None:
            return np.sqrt(own + ((1 - _SLOPE) * z) ** 2)

        ids, bounds = self.basis["ids"], self.basis["bounds"]
        tokens = Tokens(ids, bounds[:-1], bounds[1:], self.basis["words"])
        coded = vectorizer.transform(tokens, None)
        if vectorizer.encoding is not None:
            coded.dense["encoder"] = vectorizer.encoding.scale(self.basis["encoded"])

        def covary(other: Features) -> Floats:
            slopes = _SLOPE_SPREAD**2 * np.outer(self._score(other), self._score(coded))
            parts = (v * self._multiply(n, other, coded) for n, v in weights.items())
            return 1 + slopes + sum(parts)

        precision = np.linalg.inv(covary(coded) + noise * np.eye(len(tokens)))
        for rows in parts:
            shared = covary(features.select(rows))
            own[rows] += 1 - np.einsum("ij,ij->i", shared @ precision, shared)
        return self.basis["std_unit"] * np.sqrt(np.maximum(own, noise))

    def _score(self, features: Features) -> Floats:
        parts = [
            multiply_rows(features.dense[name], coef[:, np.newaxis])[:, 0]
            for name, coef in sorted(self.anchor_coef.items())
        ]
        return np.sum(parts, axis=0, dtype=np.float64)

    def _rows(self, name: str, features: Features) -> sparse.csr_array | Matrix:
        text = features.text
        if name == "fragments":
            return text.words.to_scipy() @ text.spellings.to_scipy()
        return text.terms.to_scipy().copy() if name == "terms" else features.dense[name]

    def _multiply(self, name: str, first: Features, second: Features) -> Floats:
        """Give the dot products of a block's centred rows."""
        a, b = (self._rows(name, each).astype(np.float64) for each in (first, second))
        if name not in _SPARSE:
            return a @ b.T
        centre = self.centres[name].astype(np.float64)
        here, there = (rows @ centre - centre @ centre / 2 for rows in (a, b))
        both = np.outer(a.sum(axis=1) > 0, b.sum(axis=1) > 0)
        products = sparse.csr_array(a @ b.T).toarray() - both * np.add.outer(
            here, there
        )
        return products / self.scales[name] ** 2

    def check(self, vectorizer: Vectorizer) -> None:
        terms, widths = vectorizer.terms, vectorizer.widths
        for name, keys in zip(_SPARSE, (terms.keys, terms.character_keys), strict=True):
            check_floats("a centre", self.centres[name], len(keys))
            require(
                type(self.scales[name]) is float and 1e-15 < self.scales[name] < 1e15
            )
        for name, coef in self.anchor_coef.items():
            check_floats("the anchors' weights", coef, widths[name])
        if (basis := self.basis) is None:
            return
        ids, bounds, words = basis["ids"], basis["bounds"], basis["words"]
        variances, width = basis["variances"], widths.get("encoder", 0)
        check_stored_array("the coded words", ids, np.int32, (None,))
        check_stored_array("the coded documents", bounds, np.int64, (None,))
        check_stored_array("the variances", variances, np.float64, (4 + (width > 0),))
        check_floats("the encodings", basis["encoded"], len(bounds) - 1, width)
        require(are_strings(words) and len(set(words)) == len(words))
        require(1 < len(bounds) <= _BATCH + 1 and (np.diff(bounds) >= 0).all())
        require(bounds[0] == 0 and bounds[-1] == len(ids))
        require(((ids >= 0) & (ids < len(words))).all())
        require(((variances > 0) & (variances < 1e15)).all())
        require(type(basis["std_unit"]) is float and np.isfinite(basis["std_unit"]))

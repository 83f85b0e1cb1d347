"""What a word model knows of a document without labels: topics, and anchor scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import run_tasks, split_by_size
from skprior._runtime.records import are_strings, check_floats, require
from skprior._supervised.explanation import Parts
from skprior._supervised.fit import AnchorPrior, count_targets
from skprior._supervised.sparse import Matrix, SparseRows
from skprior._text.encoded import DROPPED, EncodedCorpus, Phrase
from skprior._text.labels import Target
from skprior._text.stop_words import NEGATED_VERBS
from skprior._text.tokens import Tokens

_NEGATIONS = ["not", "no", "never", "n't", "cannot", "without", "hardly", "neither"]
_NEGATIONS += ["nor", *NEGATED_VERBS]
# So many words after a negation count this much: "not good" is mildly bad.
_NEGATION_SCOPE, _NEGATED = 3, -0.5

# Shares of an anchor score. Their errors differ, so the sum is better than any one.
_SHARES = {"scores": 1.0, "anchors": 0.4, "topics": 1.0, "encoder": 1.5}
# Word scores from this many tokens are half noise, and count half; but never for
# less than the anchors' count.
_HALF_RELIABLE_TOKENS = 30_000
# If fewer documents than this hold an anchor, those few must not become outliers.
_LEAST_ANCHORED_SHARE = 0.1
_NO_SPREAD = 1e-5  # A smaller spread is rounding error.
_BATCH_TOKENS = 1 << 17


class WordTables(NamedTuple):
    """A word model's arrays. ``scores`` and ``grades`` are words x anchor scores.

    ``grades`` is 0 but for the anchors. ``classes`` names those that each score's
    positive and negative end speak for.
    """

    vocabulary: Mapping[str, int]
    phrases: list[Phrase]
    counts: NDArray[np.int64]
    pool_weights: NDArray[np.float32]
    topics: Matrix
    scores: Matrix
    grades: Matrix
    classes: list[tuple[set[str], set[str]]]
    negates: bool  # whether a negation turns a word round


@dataclass(frozen=True)
class Scaling:
    """Centres a block's rows, and scales them. An absent row is 0: the average."""

    centre: NDArray[np.float32]
    scale: float = 1.0

    @classmethod
    def of_unit_rows(cls, rows: Matrix) -> Self:
        """Give the centred rows a mean squared length of 1."""
        centre = rows.sum(axis=0, dtype=np.float64) / (rows.any(axis=1).sum() or 1)
        scale = max(1 - float(centre @ centre), 1e-3) ** 0.5
        return cls(centre.astype(np.float32), scale)

    def apply(self, rows: Matrix, is_present: NDArray[np.bool_]) -> Matrix:
        return (rows - self.centre) * (is_present / np.float32(self.scale))[:, None]

    def check(self, width: int) -> None:
        check_floats("the centre", self.centre, width)
        require(type(self.scale) is float and 1e-15 < self.scale < 1e15)


class Pooled(NamedTuple):
    """A block of features, as ``items @ table / lengths`` where that is not 0."""

    items: SparseRows
    table: Matrix
    lengths: NDArray[np.float32]
    sums: Matrix


@dataclass(frozen=True)
class WordFeatures:
    """Pools a word model's tables into three dense blocks.

    They are "scores", the weighted mean of the words' scores; "anchors", their signed
    count; and "topics". All are centred as in the corpus of the fit.
    """

    words: list[str]
    phrases: list[Phrase]
    negations: list[str]
    pool_weights: NDArray[np.float32]
    topics: Matrix
    scores: Matrix
    grades: Matrix
    # Added to a document's weight, so that a few words do not make an extreme score.
    damping: float
    scalings: dict[str, Scaling]

    @classmethod
    def fit(
        cls, tables: WordTables, tokens: Tokens, n_jobs: int | None
    ) -> tuple[Self, dict[str, Matrix]]:
        """Give the features, and the blocks of these documents."""
        uses = tables.pool_weights * tables.counts
        scores, topics = (
            table - (uses / uses.sum()).astype(np.float32) @ table
            for table in (tables.scores, tables.topics)
        )
        spreads = scores.std(axis=0)
        largest = np.abs(tables.grades).max(axis=0, initial=0)
        is_english = EncodedCorpus(tokens, {"not": 0}).count_words().any()
        # In other languages, "no" may be a preposition.
        negations = [word for word in _NEGATIONS if is_english or word != "no"]
        features = cls(
            list(tables.vocabulary),
            tables.phrases,
            negations if tables.negates else [],
            tables.pool_weights,
            np.ascontiguousarray(topics, np.float32),
            np.ascontiguousarray(scores / np.where(spreads, spreads, 1), np.float32),
            np.ascontiguousarray(
                tables.grades / np.where(largest, largest, 1), np.float32
            ),
            float(np.median(tokens.lengths) * uses.sum() / tables.counts.sum() / 2),
            {},
        )
        raw, is_present = features._read(tokens, n_jobs)
        scalings = {
            name: Scaling.of_unit_rows(rows)
            if name == "topics"
            else Scaling(rows.sum(axis=0) / np.float32(is_present.sum() or 1))
            for name, rows in raw.items()
        }
        blocks = {n: scalings[n].apply(rows, is_present) for n, rows in raw.items()}
        return replace(features, scalings=scalings), blocks

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        scalings = {name: Scaling(**s) for name, s in state["scalings"].items()}
        return cls(**{**state, "scalings": scalings})

    @property
    def widths(self) -> dict[str, int]:
        tables = {"scores": self.scores, "anchors": self.grades, "topics": self.topics}
        return {name: table.shape[1] for name, table in tables.items()}

    def transform(self, tokens: Tokens, n_jobs: int | None = None) -> dict[str, Matrix]:
        raw, is_present = self._read(tokens, n_jobs)
        return {n: self.scalings[n].apply(rows, is_present) for n, rows in raw.items()}

    def split_by_word(self, tokens: Tokens) -> dict[str, Parts]:
        """Give what each word of one document adds to its uncentred blocks."""
        found = {}
        for name, block in self._pool(self._encode(tokens), slice(None)).items():
            rows, divisor = block.items.columns, block.lengths[0] or 1
            shares = block.items.values / (divisor * self.scalings[name].scale)
            words = [(self.words[row], "word") for row in rows.tolist()]
            found[name] = words, shares[:, np.newaxis] * block.table[rows]
        return found

    def measure(self, tokens: Tokens) -> dict[str, NDArray[np.float32]]:
        """Give what each document's sums are divided by."""
        blocks = self._pool(self._encode(tokens), slice(None))
        return {name: block.lengths for name, block in blocks.items()}

    def check(self) -> None:
        n_words = len(self.words)
        check_floats("pool_weights", self.pool_weights, n_words)
        check_floats("topics", self.topics, n_words, None)
        check_floats("scores", self.scores, n_words, None)
        check_floats("grades", self.grades, *self.scores.shape)
        require(are_strings(self.words) and are_strings(self.negations))
        require(len(known := {*self.words, DROPPED}) == n_words + 1)
        require(
            all(w in known and are_strings(run) and run[1:] for w, run in self.phrases)
        )
        require(type(self.damping) is float and 0 <= self.damping < 1e15)
        require(self.pool_weights.min() > 0)
        for name, width in self.widths.items():
            self.scalings[name].check(width)

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Number the words, and then the negations that are not among them."""
        words = dict.fromkeys([*self.words, *self.negations])
        return {word: row for row, word in enumerate(words)}

    @cached_property
    def _negates(self) -> NDArray[np.bool_]:
        """Mark the rows of negations; the last place is for an unknown word."""
        marks = np.zeros(len(self._rows) + 1, dtype=bool)
        marks[[self._rows[word] for word in self.negations]] = True
        return marks

    @cached_property
    def _is_anchor(self) -> NDArray[np.bool_]:
        return np.asarray(self.grades.any(axis=1))

    def _encode(self, tokens: Tokens) -> EncodedCorpus:
        return EncodedCorpus.with_sorted_phrases(tokens, self._rows, self.phrases)

    def _read(
        self, tokens: Tokens, n_jobs: int | None
    ) -> tuple[dict[str, Matrix], NDArray[np.bool_]]:
        """Give the uncentred blocks, and mark the documents with a known word."""
        text, is_present = self._encode(tokens), np.empty(len(tokens), dtype=bool)
        raw = {
            n: np.empty((len(tokens), w), np.float32) for n, w in self.widths.items()
        }

        def read(part: slice) -> None:
            blocks = self._pool(text, part)
            is_present[part] = blocks["topics"].items.sizes > 0
            for name, block in blocks.items():
                lengths = np.where(block.lengths > 0, block.lengths, np.float32(1))
                raw[name][part] = block.sums / lengths[:, np.newaxis]

        run_tasks(read, split_by_size(tokens.lengths, _BATCH_TOKENS), n_jobs)
        return raw, is_present

    def _pool(self, text: EncodedCorpus, part: slice) -> dict[str, Pooled]:
        ids, bounds = text.gather(part, keep_gaps=True)
        signs = _find_signs(self._negates[ids], bounds)
        at = np.flatnonzero((ids >= 0) & (ids < len(self.words)))
        ids, signs, bounds = (
            ids[at],
            signs[at],
            at.searchsorted(bounds).astype(np.int64),
        )
        weighted = SparseRows(ids, self.pool_weights[ids], bounds, len(self.words))
        signed = weighted._replace(values=weighted.values * signs)
        sums = np.append(0, np.cumsum(weighted.values, dtype=np.float64))
        totals = (sums[bounds[1:]] - sums[bounds[:-1]] + self.damping).astype(
            np.float32
        )

        # Further uses of an anchor count less: by the square root.
        at, n_words = np.flatnonzero(self._is_anchor[ids]), len(self.words)
        owners = bounds.searchsorted(at, "right") - 1
        cells, places = np.unique(owners * n_words + ids[at], return_inverse=True)
        uses = np.bincount(places, signs[at], len(cells))
        anchors = SparseRows(
            (cells % n_words).astype(np.int32),
            (np.sign(uses) * np.sqrt(np.abs(uses))).astype(np.float32),
            cells.searchsorted(np.arange(len(bounds)) * n_words).astype(np.int64),
            n_words,
        )
        roots = np.sqrt(weighted.sizes + 1).astype(np.float32)
        topics = weighted.times(self.topics)
        lengths = np.sqrt(np.einsum("ij,ij->i", topics, topics))
        return {
            "scores": Pooled(signed, self.scores, totals, signed.times(self.scores)),
            "anchors": Pooled(anchors, self.grades, roots, anchors.times(self.grades)),
            "topics": Pooled(weighted, self.topics, lengths, topics),
        }


def _find_signs(negates: NDArray[np.bool_], bounds: NDArray[np.int64]) -> Matrix:
    signs, at = np.ones(len(negates), dtype=np.float32), np.flatnonzero(negates)
    scope = at[:, np.newaxis] + np.arange(1, _NEGATION_SCOPE + 1)
    ends = bounds[bounds.searchsorted(at, "right")]
    signs[scope[scope < ends[:, np.newaxis]]] = _NEGATED
    return signs


def weigh_anchor_scores(
    blocks: dict[str, Matrix],
    tables: WordTables,
    lengths: NDArray[np.int64],
    axes: Matrix | None = None,
) -> dict[str, Matrix]:
    """Give the coefficients of the anchor scores, scaled to a spread of 1.

    A score joins the word model's, the count of its anchors, the likeness of the topics
    to those of documents with anchors (Rocchio), and any encoder's ``axes``.
    """
    n_tokens, identity = (
        tables.counts.sum(),
        np.eye(len(tables.classes), dtype=np.float32),
    )
    reliability = n_tokens / (n_tokens + _HALF_RELIABLE_TOKENS)
    parts = {
        "scores": (identity, max(reliability, _SHARES["anchors"])),
        "anchors": (identity, _SHARES["anchors"]),
        "topics": (
            blocks["topics"].T @ blocks["anchors"],
            reliability * _SHARES["topics"],
        ),
    }
    if axes is not None:
        parts["encoder"] = axes, _SHARES["encoder"]
    least = (_LEAST_ANCHORED_SHARE / (np.median(lengths) + 1)) ** 0.5
    coef = {}
    for name, (weights, share) in parts.items():
        spreads = (blocks[name] @ weights).std(axis=0)
        if name == "anchors":
            spreads = np.maximum(spreads, least)
        coef[name] = weights * invert_spreads(spreads / share)
    total = invert_spreads(AnchorPrior(coef, identity).scores(blocks).std(axis=0))
    return {name: weights * total for name, weights in coef.items()}


def invert_spreads(spreads: NDArray[np.floating]) -> NDArray[np.float32]:
    return (1 / np.where(spreads > _NO_SPREAD, spreads, np.inf)).astype(np.float32)


def spell_class(label: Any) -> set[str]:
    """Give the names that a codebook may have for a class: 1.0 is "1" and "True"."""
    if not isinstance(label, Real | np.bool_):
        return {str(label)}
    names = {str(label), str(label).removesuffix(".0")}
    return names | {str(int(label == 1)), str(label == 1)} if label in (0, 1) else names


def sign_classes(
    ends: Sequence[tuple[set[str], set[str]]], classes: Iterable[Any]
) -> Matrix:
    """Give scores x classes: 1 at a score's positive end, and -1 at the other."""
    known = {name for up, down in ends for name in up | down}
    names = [spell_class(label) for label in classes]
    # Capitals count only where the codebook has the class's own spelling.
    names = [
        n & known or {k for k in known if k.casefold() in map(str.casefold, n)}
        for n in names
    ]
    signs = [[bool(n & up) - bool(n & down) for n in names] for up, down in ends]
    return np.array(signs, dtype=np.float32).reshape(-1, len(names))


def match_classes(ends: Sequence[tuple[set[str], set[str]]], target: Target) -> Matrix:
    """Give ``AnchorPrior.speaks``, by the names of the classes or of a number."""
    names = [target.name] if target.classes is None else target.classes.tolist()
    speaks = sign_classes(ends, names)
    if len(names) > count_targets(target):
        speaks = np.sign(speaks[:, 1:] - speaks[:, :1])
    return speaks * invert_spreads(np.linalg.norm(speaks, axis=0))

"""Tables of the terms behind a class column."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._document.blending import Blend, list_words
from skprior._document.supervised.columns import ClassColumns
from skprior._pvdbow.features import NgramIndex
from skprior._pvdbow.inference import FrozenModel
from skprior._text.encoded import EncodedCorpus
from skprior._text.quoting import name_words, quote

Table = dict[str, NDArray[Any]]
# A term's text and kind, and what it adds to a score.
Share = tuple[tuple[str, str], float]

# The weight of a rarer term says more about one document than about its class.
_LEAST_DOCUMENTS = 3
_BASELINE = ("<baseline>", "baseline")


class SignedColumn(NamedTuple):
    """The column, and the sign in it, that speak for ``label``."""

    label: Any
    column: int
    sign: int


def list_sides(classes: NDArray[Any] | None, names: list[str]) -> list[SignedColumn]:
    """Give a side for each class, or one for a numeric target."""
    if classes is None:
        return [SignedColumn(names[0], 0, 1)]
    if len(classes) == 2:
        return [SignedColumn(classes[0], 0, -1), SignedColumn(classes[1], 0, 1)]
    return [SignedColumn(label, column, 1) for column, label in enumerate(classes)]


def find_side(sides: list[SignedColumn], label: Any) -> SignedColumn:
    """Find a class by its label, or by the name of its column."""
    # By text too, which is all that a model file keeps of a bin or a period.
    for side in sides if np.ndim(label) == 0 else ():
        if str(label) == str(side.label) or label == side.label:
            return side
    known = name_words([str(side.label) for side in sides])
    raise ValueError(f"label must be None or one of {known}; got {quote(label)}.")


def term_shares(
    columns: ClassColumns, document: EncodedCorpus, column: int
) -> Iterator[Share]:
    """Yield what each of a document's terms adds through its own weight."""
    stored, held = columns.stored, columns.find(document, slice(None))
    for term in held.terms.tolist():
        row = slice(stored.starts[term], stored.starts[term + 1])
        for weight in stored.weights[row][stored.columns[row] == column]:
            yield columns.terms.describe(term), float(held.scales[0] * weight)


def vector_shares(
    dense_weights: NDArray[np.float32],
    model: FrozenModel,
    features: NgramIndex,
    blend: Blend | None,
    document: EncodedCorpus,
    words: list[str],
) -> Iterator[Share]:
    """Yield what each word and n-gram adds through the dense vector.

    That vector is a sum over them, scaled, so its part of a score is one too.
    ``document`` is encoded with the rare words, which follow the vocabulary's.
    """
    found = features.gather(document, slice(None))[0]
    pooled = np.unique(found[found >= 0])
    table = model.feature_vectors
    parts = _with_unit_sum(table[pooled] * model.feature_weights[pooled, np.newaxis])
    names = [features.describe(feature, words) for feature in pooled.tolist()]
    if blend is not None:
        rows = list_words(document, slice(None))[0]
        outside = blend.length * _with_unit_sum(blend.word_vectors[rows])
        parts = _with_unit_sum(np.vstack([parts @ blend.rotation, outside]))
        names += [(words[row], "word") for row in rows.tolist()]
    yield from zip(names, (parts @ dense_weights).tolist(), strict=True)


def _with_unit_sum(rows: NDArray[np.floating]) -> NDArray[np.float64]:
    return rows / np.float64(np.linalg.norm(rows.sum(axis=0, dtype=np.float64)) or 1)


def tabulate_shares(shares: list[Share], intercept: float, side: SignedColumn) -> Table:
    """Add up the shares of each term, and list them by size; the intercept is last."""
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for name, share in shares:
        totals[name] += side.sign * share
    names = sorted(filter(totals.__getitem__, totals), key=lambda n: -abs(totals[n]))
    names.append(_BASELINE)
    totals[_BASELINE] = side.sign * intercept
    return {
        **_name_rows(names),
        "contribution": np.array([totals[name] for name in names]),
        "label": np.full(len(names), side.label),
    }


def tabulate_top(
    columns: ClassColumns, sides: list[SignedColumn], n: int, either_sign: bool
) -> Table:
    """List the ``n`` terms of the highest weight for each side."""
    chosen, chosen_weights = [], []
    for side in sides:
        terms, weights = columns.weights_of(side.column)
        weights = side.sign * weights
        strength = np.abs(weights) if either_sign else weights
        ranked = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 0)]
        is_rare = columns.stored.document_counts[terms[ranked]] < _LEAST_DOCUMENTS
        best = ranked[np.sort(np.argsort(is_rare, kind="stable")[:n])]
        chosen.append(terms[best])
        chosen_weights.append(weights[best])
    terms = np.concatenate(chosen)
    return {
        **_name_rows([columns.terms.describe(term) for term in terms.tolist()]),
        "weight": np.concatenate(chosen_weights).astype(np.float64),
        "count": columns.stored.document_counts[terms].astype(np.int64),
        "label": np.repeat([side.label for side in sides], list(map(len, chosen))),
    }


def _name_rows(names: list[tuple[str, str]]) -> Table:
    return {
        "feature": np.array([text for text, _ in names], dtype=object),
        "kind": np.array([kind for _, kind in names], dtype=object),
    }

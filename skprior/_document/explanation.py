"""Split a document's pooled vector among its words and n-grams."""

import numpy as np
from numpy.typing import NDArray

from skprior._document.blending import Blend, list_words
from skprior._pvdbow.features import NgramIndex
from skprior._pvdbow.inference import FrozenModel
from skprior._supervised.explanation import Parts
from skprior._text.encoded import EncodedCorpus


def split_vector(
    model: FrozenModel,
    features: NgramIndex,
    blend: Blend | None,
    document: EncodedCorpus,
) -> Parts:
    """Give rows that add up to the vector, which is a sum over features, scaled.

    ``document`` is encoded with any rare words, which follow the vocabulary's.
    """
    words, (pooled, _) = list(document.vocabulary), features.distinct(document, [0])
    rows = model.feature_vectors[pooled] * model.feature_weights[pooled, np.newaxis]
    parts = _with_unit_sum(rows)
    names = [features.describe(feature, words) for feature in pooled.tolist()]
    if blend is not None:
        used = list_words(document, slice(None))[0]
        outside = blend.length * _with_unit_sum(blend.word_vectors[used])
        parts = _with_unit_sum(np.vstack([parts @ blend.rotation, outside]))
        names += [(words[row], "word") for row in used.tolist()]
    return names, parts.astype(np.float32)


def _with_unit_sum(rows: NDArray[np.floating]) -> NDArray[np.float64]:
    return rows / np.float64(np.linalg.norm(rows.sum(axis=0, dtype=np.float64)) or 1)

"""What a bootstrap keeps of each refit: enough to score any word or document."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.fitted import FittedWords


def list_kept(model: FittedWords) -> dict[str, NDArray[np.float32]]:
    """Give the word ``scores``, and what else the model's pooling needs.

    That is ``pooled`` if documents average other scores than those, and ``weights``
    if words count unequally. The last axis of each is the vocabulary.
    """
    kept = {"scores": model.named_scores()}
    if model.adapted_scores is not None:
        kept["pooled"] = model.pooled_scores()
    if (weights := model.pooling.word_weights) is not None:
        kept["weights"] = weights
    return kept


def pack_kept(model: FittedWords) -> NDArray[np.float32]:
    n_words = len(model.vocabulary)
    return np.vstack([each.reshape(-1, n_words) for each in list_kept(model).values()])


def collect_kept(
    reference: FittedWords, refits: Iterable[NDArray[np.float32]], n_refits: int
) -> dict[str, NDArray[np.float32]]:
    """Unpack the refits into one array for each name, with a row a refit."""
    kept = {
        name: np.empty((n_refits, *array.shape), dtype=np.float32)
        for name, array in list_kept(reference).items()
    }
    ends = np.cumsum([array[0].size for array in kept.values()])
    for index, packed in enumerate(refits):
        parts = np.split(packed.ravel(), ends[:-1])
        for array, part in zip(kept.values(), parts, strict=True):
            array[index] = part.reshape(array.shape[1:])
    return kept

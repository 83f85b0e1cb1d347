"""The output layer: the rows that inputs are scored against, for either loss."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._document._tree import build_tree
from skprior._native.sampling import noise_distribution


@dataclass(frozen=True)
class Layer:
    """A row is an inner node of the tree or, if ``links`` is empty, a feature.

    ``offsets`` are added to the rows' logits. They are fixed so that a zero input
    predicts the features' frequencies, which the vectors then need not store.
    ``trials`` is how often a token scores each row, and ``noise`` is each feature's
    share of the negatives.
    """

    links: NDArray[np.int32]
    offsets: NDArray[np.float32]
    trials: NDArray[np.float64]
    noise: NDArray[np.float64]


def hierarchical_layer(frequencies: NDArray[np.float64]) -> Layer:
    links, branches = build_tree(frequencies / frequencies.sum())
    offsets = np.log(branches[:, 1] / branches[:, 0]).astype(np.float32)
    return Layer(links, offsets, branches.sum(axis=1), np.empty(0))


def negative_layer(frequencies: NDArray[np.float64], n_negative: int) -> Layer:
    shares, noise = frequencies / frequencies.sum(), noise_distribution(frequencies)
    offsets = np.log(shares / (n_negative * noise)).astype(np.float32)
    return Layer(np.empty(0, np.int32), offsets, shares + n_negative * noise, noise)

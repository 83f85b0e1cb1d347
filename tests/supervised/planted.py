"""Texts with planted classes, and small embeddings to read them."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from tests.estimators import EMBEDDINGS

WIDTH = 6
STATIC, DYNAMIC, _, DOCUMENTS = EMBEDDINGS

every_embedding = pytest.mark.parametrize("case", EMBEDDINGS, ids=str)
# The three word models share all that concerns class columns.
both_families = pytest.mark.parametrize("case", [STATIC, DOCUMENTS], ids=str)
# Up to 1,000 labels are solved in closed form, and more by descent.
both_solvers = pytest.mark.parametrize("n", [400, 1300], ids=["exact", "descent"])


def make(case, **params):
    """Give a quick embedding of ``WIDTH`` components, without anchors."""
    return case.make(**{**case.plain, "max_iter": 2, **params})


def pipeline(embedding, step=None):
    return Pipeline([("embed", embedding), ("predict", step or LogisticRegression())])


def keyed_texts(n_documents, n_classes, seed=0):
    """Give noise in which one rare word, such as ``key2x7``, tells the class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_documents) % n_classes
    keys = rng.integers(n_documents // n_classes // 6 + 1, size=n_documents)
    texts = [
        " ".join(rng.permutation([f"key{c}x{k}", *(f"w{i}" for i in noise)]))
        for c, k, noise in zip(y, keys, rng.integers(30, size=(len(y), 4)), strict=True)
    ]
    return texts, y


def leaning_texts(n_documents, seed=0, gap=0.3):
    """Give two classes that overlap: each leans to the words of its own letter."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_documents) % 2
    is_up = rng.random((n_documents, 10)) < 0.5 + gap * (y[:, np.newaxis] - 0.5)
    stems = rng.integers(20, size=is_up.shape).astype(str)
    return [" ".join(row) for row in np.char.add(np.where(is_up, "u", "d"), stems)], y


def vectors_for(words):
    return np.array([[len(w), ord(w[0]) % 7, ord(w[-1]) % 5, 1] for w in words], float)

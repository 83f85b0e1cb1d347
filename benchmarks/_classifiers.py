"""Text classifiers to compare, each with ``fit`` and ``predict`` on raw text."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC

from benchmarks._data import token_lists, write_tokens


class NBSVM:
    """Wang and Manning's (2012) NBSVM on words and bigrams, for each class.

    The settings are the authors': presence, smoothing of 1, the squared hinge with
    C=1 and no intercept, and weights drawn three quarters of the way to their mean
    size. Punctuation and words of one letter are tokens too.
    """

    def fit(self, texts: list[str], y: np.ndarray) -> Self:
        self.counter = CountVectorizer(
            token_pattern=r"[\w']+|[^\w\s]",
            ngram_range=(1, 2),
            binary=True,
            dtype=float,
        )
        X, self.classes = self.counter.fit_transform(texts), np.unique(y)
        weights = []
        for label in self.classes[1:] if len(self.classes) == 2 else self.classes:
            inside, outside = (
                1 + X[m].sum(axis=0).A1 for m in (y == label, y != label)
            )
            ratios = np.log(inside / inside.sum() / (outside / outside.sum()))
            svm = LinearSVC(C=1, fit_intercept=False, random_state=0)
            found = svm.fit(X.multiply(ratios).tocsr(), y == label).coef_[0]
            weights.append(ratios * (0.75 * np.abs(found).mean() + 0.25 * found))
        self.weights = np.column_stack(weights)
        return self

    def predict(self, texts: list[str]) -> np.ndarray:
        scores = self.counter.transform(texts) @ self.weights
        if len(self.classes) == 2:
            return self.classes[(scores[:, 0] > 0).astype(int)]
        return self.classes[scores.argmax(axis=1)]


class FastText:
    """fastText's supervised mode with bigrams, on skprior's tokens."""

    def __init__(self, n_jobs: int = 1) -> None:
        self.n_jobs = n_jobs

    def fit(self, texts: list[str], y: np.ndarray) -> Self:
        import fasttext

        self.classes_, codes = np.unique(y, return_inverse=True)
        tokens = token_lists(texts)
        # It reads its file in order, and some corpora come sorted by label.
        order = np.random.default_rng(0).permutation(len(texts))
        lines = [[f"__label__{codes[i]}", *tokens[i]] for i in order]
        with tempfile.TemporaryDirectory() as folder:
            path = write_tokens(lines, Path(folder, "train.txt"))
            self.model = fasttext.train_supervised(
                str(path), wordNgrams=2, epoch=25, lr=0.5, thread=self.n_jobs, verbose=0
            )
        return self

    def predict(self, texts: list[str]) -> np.ndarray:
        return self.classes_[self._rank(texts, 1)[0][:, 0]]

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        chances = np.zeros((len(texts), len(self.classes_)))
        np.put_along_axis(chances, *self._rank(texts, -1), axis=1)
        return chances / chances.sum(axis=1, keepdims=True)

    @property
    def size(self) -> int:
        """The bytes of its vectors, which are nearly all of its file."""
        return np.asarray(self.model.f.getInputMatrix()).nbytes

    def _rank(self, texts: list[str], k: int) -> tuple[np.ndarray, np.ndarray]:
        lines = [" ".join(tokens) for tokens in token_lists(texts)]
        labels, chances = self.model.predict(lines, k)
        codes = [
            [int(name.removeprefix("__label__")) for name in row] for row in labels
        ]
        return np.array(codes), np.array(chances)


@cache
def _minilm() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def encode(texts: list[str]) -> np.ndarray:
    """Give all-MiniLM-L6-v2's vectors of words, or of the first 256 pieces of texts."""
    return _minilm().encode(texts, batch_size=64)

"""What a fitted word model says about documents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skprior._base.text import TextEstimator
from skprior._corpus.corpus import Corpus
from skprior._embedding.evaluation import Scorer
from skprior._embedding.partition import SHARED
from skprior._embedding.pooling import Pooling
from skprior._embedding.queries import EmbeddingQueries, Table
from skprior._runtime.validation import check_option

POOLINGS = ("mean", "weighted", "adapted")


class DocumentQueries(EmbeddingQueries, TextEstimator):
    """Vectors, likelihoods and explanations of documents, each in its own slice."""

    pooling: str

    _adapted_scores: NDArray[np.float32] | None
    _pool_weights: NDArray[np.float32]
    _score_offsets: NDArray[np.float32]
    _scorer: Scorer
    _words: NDArray[np.object_]

    def _read_fitted(self, X: Any) -> Corpus:
        check_is_fitted(self)
        return self._read(X)

    @property
    def _pools_own_scores(self) -> bool:
        if self.pooling == "adapted" and self._adapted_scores is None:
            raise ValueError(
                "pooling='adapted' is learned in fit. Fit the model again."
            )
        return self.pooling == "adapted"

    def _get_pooling(self) -> Pooling:
        check_option("pooling", self.pooling, POOLINGS)
        weights = None if self.pooling == "mean" else self._pool_weights
        n_slices, n_words, _ = self._by_slice.shape
        return Pooling(n_slices, n_words, weights, self.n_jobs)

    def _transform(self, corpus: Corpus) -> NDArray[np.float32]:
        text, slices = self._encode(corpus), self._partition.locate(corpus)
        word_weight, context_weight = self._mix()
        pooling = self._get_pooling()
        vectors = pooling.pool(
            text,
            slices,
            by_slice=self._by_slice if word_weight else None,
            shared=self.context_vectors_ if context_weight else None,
        )
        if self._pools_own_scores:
            vectors[:, self._named_columns] = pooling.pool(
                text, slices, by_slice=None, shared=self._adapted_scores
            )
        return vectors

    def _pooling_matrix(self, corpus: Corpus) -> sparse.csr_array:
        """Give the weights, documents x (slices * words), of ``_pooled_scores``."""
        text, slices = self._encode(corpus), self._partition.locate(corpus)
        return self._get_pooling().matrix(text, slices)

    def _pooled_scores(self) -> NDArray[np.float32]:
        """Give what the named columns pool, as dimensions x slices x words."""
        if not self._pools_own_scores:
            return self._named_scores()
        assert self._adapted_scores is not None
        return np.repeat(
            self._adapted_scores.T[:, np.newaxis], len(self._by_slice), axis=1
        )

    def _score(self, X: Any) -> float:
        corpus = self._read_fitted(X)
        contexts, slices = self.context_vectors_, self._partition.locate(corpus)
        passages = self._scorer.cut(self._encode(corpus), slices, contexts.shape[1])
        return self._scorer.log_likelihood(
            self._by_slice, contexts, self._score_offsets, passages, self.n_jobs
        )

    def _explain(
        self, document: Any, dimension: str | None, slice_index: int | None
    ) -> Table:
        _, column = self._find_dimension(dimension)
        is_table = isinstance(document, Corpus) or hasattr(document, "columns")
        X = document if is_table else [document]
        if slice_index is None and (is_table or _is_pair(document)):
            corpus = self._read_fitted(X)
            found = self._partition.locate(corpus)[:1].tolist()
            slice_index = found[0] if found and found != [SHARED] else None
        else:
            corpus = TextEstimator._read(self, X)
        if len(corpus) != 1:
            raise ValueError(f"explain takes one document; got {len(corpus):,}.")
        tokens, _ = self._encode(corpus).gather()
        rows, counts = np.unique(tokens, return_counts=True)
        scores = self._query_vectors(slice_index, column, rows)
        if self._pools_own_scores and self._adapted_scores is not None:
            scores = self._adapted_scores[rows, column]
        contributions = self._get_pooling().shares(rows, counts) * scores
        order = np.argsort(-np.abs(contributions), kind="stable")
        return {
            "word": self._words[rows[order]],
            "count": counts[order],
            "contribution": contributions[order],
        }


def _is_pair(document: Any) -> bool:
    """Tell a document with its time or category from a list of tokens."""
    if not isinstance(document, tuple | list) or len(document) != 2:
        return False
    return isinstance(document, tuple) or not all(isinstance(x, str) for x in document)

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
from skprior._text.frames import as_table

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
        return self._scores_if_adapted() is not None

    def _scores_if_adapted(self) -> NDArray[np.float32] | None:
        """Give the scores that the named columns pool in place of the words' own."""
        if self.pooling != "adapted":
            return None
        if self._adapted_scores is None:
            raise ValueError(
                "pooling='adapted' is learned in fit. Fit the model again."
            )
        return self._adapted_scores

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
        if (adapted := self._scores_if_adapted()) is not None:
            vectors[:, self._named_columns] = pooling.pool(
                text, slices, by_slice=None, shared=adapted
            )
        return vectors

    def _pooling_matrix(self, corpus: Corpus) -> sparse.csr_array:
        """Give the weights, documents x (slices * words), of ``_pooled_scores``."""
        text, slices = self._encode(corpus), self._partition.locate(corpus)
        return self._get_pooling().matrix(text, slices)

    def _pooled_scores(self) -> NDArray[np.float32]:
        """Give what the named columns pool, as dimensions x slices x words."""
        if (adapted := self._scores_if_adapted()) is None:
            return self._named_scores()
        return np.repeat(adapted.T[:, np.newaxis], len(self._by_slice), axis=1)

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
        corpus, slice_index = self._read_one(document, slice_index)
        tokens, _ = self._encode(corpus).gather()
        rows, counts = np.unique(tokens, return_counts=True)
        if (adapted := self._scores_if_adapted()) is not None:
            scores = adapted[rows, column]
        else:
            scores = self._query_vectors(slice_index, column, rows)
        contributions = self._get_pooling().shares(rows, counts) * scores
        order = np.argsort(-np.abs(contributions), kind="stable")
        return {
            "word": self._words[rows[order]],
            "count": counts[order],
            "contribution": contributions[order],
        }

    def _read_one(
        self, document: Any, slice_index: int | None
    ) -> tuple[Corpus, int | None]:
        """Read one document, and give its own slice unless one is chosen already."""
        if _is_row(document):
            document = document.to_frame().T.infer_objects()
        kind, table = self._partition_kind, as_table(document)
        if table is None and not isinstance(document, Corpus):
            X, has_slice = [document], kind is not None and _is_pair(document)
        else:
            column = getattr(self, f"{kind}_column", None)
            has_column = table is not None and column in table.names
            X, has_slice = document, slice_index is None or has_column
        corpus = self._read_fitted(X) if has_slice else TextEstimator._read(self, X)
        if len(corpus) != 1:
            raise ValueError(f"explain takes one document; got {len(corpus):,}.")
        if has_slice and slice_index is None:
            own = int(self._partition.locate(corpus)[0])
            slice_index = None if own == SHARED else own
        return corpus, slice_index


def _is_row(document: Any) -> bool:
    """Tell a row of a pandas DataFrame, which has labels, from a Series of tokens."""
    labels = getattr(document, "index", ()) if hasattr(document, "to_frame") else ()
    return any(isinstance(label, str) for label in labels)


def _is_pair(document: Any) -> bool:
    """Tell a document with its time or category from a list of tokens."""
    if not isinstance(document, tuple | list | np.ndarray) or len(document) != 2:
        return False
    if isinstance(document, tuple) or not all(isinstance(x, str) for x in document):
        return True
    return len(document[0].split()) > 1

"""What the dynamic and categorical models share. A slice is a time or a category."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding, is_pair
from skprior._embedding.fitted import FittedWords
from skprior._embedding.slices.partition import find_periods
from skprior._embedding.slices.scores import SliceScores
from skprior._runtime.validation import check_fits_in_memory
from skprior._text.documents import find_documents
from skprior._text.frames import as_table


class SlicedEmbedding(PriorEmbedding):
    """Base of the word models with slices. A subclass says how those are made."""

    # The trained vectors. Neighbouring times may share a period's, and by default the
    # named coordinates give way to ``_slice_scores``, a ``SliceScores`` as a tuple.
    _period_vectors: NDArray[np.float32]
    _slice_scores: tuple[Any, ...] | None

    @property
    def word_vectors_(self) -> NDArray[np.float32]:  # type: ignore[override]
        """Each slice's word vectors, of shape (n_slices, n_words, n_components).

        They are assembled on each use, so keep the result.
        """
        vectors, scores = self._stored_vectors()
        n_slices = len(self._partition)
        if len(vectors) < n_slices or scores is not None:
            remedy = "Ask word_table or most_similar for the words that you need."
            check_fits_in_memory(n_slices * vectors[0].nbytes, "word_vectors_", remedy)
            vectors = vectors[find_periods(n_slices, len(vectors))]
        if scores is not None:
            vectors[:, :, -len(self.dimension_names_) :] = scores.means
        return vectors

    def __dir__(self) -> list[str]:
        # To show a model in a notebook, scikit-learn reads all that is listed here.
        return [name for name in super().__dir__() if name != "word_vectors_"]

    def _read_unlabeled(self, documents: Any) -> Corpus:
        """Take plain text too, which then teaches only what all slices share."""
        if as_table(documents) is None and not isinstance(documents, Corpus):
            documents = list(find_documents(documents, None))
            if any(map(is_pair, documents[:1])):
                return self._read(documents)
        elif not isinstance(documents, Corpus):
            return self._read(documents)
        return PriorEmbedding._read(self, documents)

    def _scores_by_slice(
        self, words: str | Iterable[str], dimension: str | None, return_std: bool
    ) -> Any:
        model = self._moving() if return_std else self._fitted()
        rows = model.find_rows(words)
        scores = model.scores_of(rows, dimension, slice(None)).T.copy()
        return (scores, model.stds_of(rows, dimension).T) if return_std else scores

    def _moving(self) -> FittedWords:
        if self.vectors == "context":
            raise ValueError(
                "All slices share the context vectors; set vectors='word'."
            )
        return self._fitted()

    def _step_variances(self) -> NDArray[np.float64] | None:
        scores = self._stored_vectors()[1]
        return None if scores is None else scores.step_variances

    def _stored_vectors(self) -> tuple[NDArray[np.float32], SliceScores | None]:
        scores = self._slice_scores
        return self._period_vectors, None if scores is None else SliceScores(*scores)

    def _store_vectors(self, words: FittedWords) -> None:
        self._period_vectors, scores = words.word_vectors, words.slice_scores
        self._slice_scores = None if scores is None else tuple(scores)

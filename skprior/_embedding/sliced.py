"""What the dynamic and categorical models share. A slice is a time or a category."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.words import Ranking
from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding, is_pair
from skprior._embedding.fitted import FittedWords
from skprior._embedding.slices.partition import find_periods
from skprior._embedding.slices.scores import SliceScores
from skprior._runtime.validation import check_fits_in_memory
from skprior._stats.intervals import Table
from skprior._text.documents import find_documents
from skprior._text.frames import as_table


class SlicedEmbedding(PriorEmbedding):
    """Base of the word models with slices. A subclass says how those are made."""

    # The trained vectors. Neighbouring times may share a period's, and by default the
    # named coordinates give way to ``_slice_scores``, a ``SliceScores`` as a tuple.
    _period_vectors: NDArray[np.float32]
    _slice_scores: tuple[Any, ...] | None

    def word_scores(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        time: Any = None,
        category: Any = None,
    ) -> NDArray[np.float32]:
        """Place words on a named dimension in one slice.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        time, category : scalar, default=None
            The slice, by whichever of the two this model has. A time picks its own or
            the nearest slice. ``None`` is the mean of all.

        Returns
        -------
        ndarray of shape (n_words,)
            Positive towards the positive pole.
        """
        model = self._fitted()
        return model.word_scores(words, dimension, model.find_slice(time, category))

    def top_words(
        self,
        dimension: str | None = None,
        n: int = 10,
        *,
        pole: str = "positive",
        min_count: int | str = "auto",
        time: Any = None,
        category: Any = None,
    ) -> Ranking:
        """List the words at one end of a dimension, leaving out its anchors.

        Parameters
        ----------
        dimension : str, default=None
            May be left out if the model has only one.
        n : int, default=10
            How many words.
        pole : {"positive", "negative"}, default="positive"
            Which end.
        min_count : int or "auto", default="auto"
            Leave out rarer words, whose scores are mostly noise. "auto" is 50, or less
            in a small corpus. Unless it is 0, words that the chosen slice never
            uses are left out too.
        time, category : scalar, default=None
            The slice, as in :meth:`word_scores`.

        Returns
        -------
        list of (str, float)
            Words and their scores, the most extreme first.
        """
        model = self._fitted()
        index = model.find_slice(time, category)
        return model.top_words(dimension, n, pole, min_count, index)

    def most_similar(
        self, word: str, n: int = 10, *, time: Any = None, category: Any = None
    ) -> Ranking:
        """List a word's nearest neighbours in a slice, among the words that it uses.

        Parameters
        ----------
        word : str
            A word of the vocabulary.
        n : int, default=10
            How many neighbours.
        time, category : scalar, default=None
            The slice, as in :meth:`word_scores`.

        Returns
        -------
        list of (str, float)
            Words and their cosine similarities, the nearest first.
        """
        model = self._fitted()
        return model.neighbours(word, n, model.find_slice(time, category))

    def explain(
        self,
        document: Any,
        dimension: str | None = None,
        *,
        label: Any = None,
        time: Any = None,
        category: Any = None,
    ) -> Table:
        """Split a document's score among its words.

        Parameters
        ----------
        document : str, list of str, pair, or row of a DataFrame
            One document, with or without its time or category.
        dimension : str, default=None
            May be left out if the model has only one.
        label : class label, default=None
            Explain this class's column instead, as :meth:`GlobalPVDBOW.explain` does.
            Without exactly one named dimension, the highest is explained by default.
        time, category : scalar, default=None
            The slice in which to read it. ``None`` is its own or, if it comes without
            one, the mean of all.

        Returns
        -------
        dict of ndarray
            Each known ``word``, its ``count`` and its ``contribution``, the largest
            first whichever its sign. They sum to the document's column in
            :meth:`transform`.
        """
        return self._explain(document, dimension, label, time=time, category=category)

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
        model = self._fitted()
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

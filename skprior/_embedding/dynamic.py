"""The Bernoulli embedding with named dimensions, through time."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._base.words import Ranking
from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import FittedWords, Table
from skprior._embedding.schema import DYNAMIC
from skprior._embedding.slices.partition import Coupling, beyond_frequency
from skprior._embedding.slices.times import TimeSlices, make_slices, times_of
from skprior._runtime.validation import check_real, check_stored_array


@public
class DynamicPriorEmbedding(PriorEmbedding):
    """Follow words along named dimensions through time.

    Each time slice has its own word vectors, tied to those of the slice before
    by a random walk. Context vectors are shared, and the anchors hold in every
    slice, so slices can be compared without alignment.

    Time travels inside ``X``: pass a DataFrame with a text and a time column,
    ``(document, time)`` pairs, or a :class:`Corpus` with times. Times may be
    numbers, dates, ISO strings, pandas periods or an ordered categorical.

    The parameters and attributes of :class:`PriorBernoulliEmbedding` apply too.
    A fit makes ``max_iter`` passes with one slice and then as many with all;
    ``loss_curve_`` and ``n_iter_`` describe the second stage.

    Parameters
    ----------
    sigma_d : float or "auto", default="auto"
        Variance of a coordinate's step between slices that lie the median gap
        apart. Smaller is smoother; "auto" is ``sigma / 100``.
    time_column : str, default="time"
        The column of a DataFrame that holds the times.
    time_bins : int or array-like, default=None
        ``None`` makes a slice of each distinct time, a number makes that many
        slices of equal width, and an array gives their edges. A slice holds its
        left edge, and the last its right edge too. At most 1,000 slices.
    vectors : {"word", "context", "mean"}, default="word"
        As in the static model, but the default is the word vectors: only they
        move, and mixing in the context vectors would halve every change.

    Attributes
    ----------
    times_ : ndarray of shape (n_slices,)
        Each slice's time, or its left edge if ``time_bins`` is set.
    slice_counts_ : ndarray of shape (n_slices, n_words)
        Occurrences of each word in each slice.
    word_vectors_ : ndarray of shape (n_slices, n_words, n_components)
        Each slice's word vectors.

    Examples
    --------
    >>> from skprior import DynamicPriorEmbedding
    >>> steady = ["good warm sun", "bad cold rain"]
    >>> X = [(text, 1950) for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, 2000) for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = DynamicPriorEmbedding(
    ...     3, anchors=anchors, sigma_d=1.0, subsample=None, random_state=0
    ... ).fit(X)
    >>> model.times_.tolist()
    [1950, 2000]
    >>> [[before, after]] = model.trajectory(["wicked"])
    >>> bool(before < after)
    True
    """

    _schema = DYNAMIC
    _partition_kind = "time"
    _size_remedy = "Make fewer time_bins, or set max_features."

    sigma_d: float | str
    time_column: Any
    time_bins: Any

    def __init__(
        self,
        n_components: int = 100,
        *,
        anchors: Mapping[Any, Any] | None = None,
        prior: str = "weak",
        sigma: float = 1.0,
        gamma: float | str = "auto",
        omega: float | str = "auto",
        psi: float = 0.01,
        n_views: int | str = "auto",
        pretrained: Any = None,
        tau: float = 1.0,
        sigma_d: float | str = "auto",
        time_column: Any = "time",
        time_bins: Any = None,
        window: int = 4,
        n_negative: int = 20,
        subsample: float | None = 1e-3,
        frequency_offset: bool = True,
        max_iter: int | str = "auto",
        learning_rate: float = 0.15,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 2,
        tol: float = 1e-4,
        init: Any = None,
        vectors: str = "word",
        pooling: str = "weighted",
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        token_pattern: str | None = None,
        min_count: int = 5,
        max_features: int | None = None,
        text_column: Any = None,
        memory: Any = None,
        n_jobs: int | None = None,
        reproducible: bool = False,
        verbose: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the slices, the vocabulary and the vectors.

        Parameters
        ----------
        X : DataFrame, iterable of (document, time), or Corpus
            The documents and their times, in any order.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Average the vectors of each document's words, in its own or nearest slice.

        Parameters
        ----------
        X : DataFrame, iterable of (document, time), or Corpus
            The documents and their times.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            A named column is the document's position on that dimension.
        """
        return self._transform(self._read_fitted(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Give the mean log-likelihood of held-out text, each document in its slice.

        The scheme is that of :meth:`PriorBernoulliEmbedding.score`.

        Parameters
        ----------
        X : DataFrame, iterable of (document, time), or Corpus
            The documents and their times.
        y : None
            Ignored.

        Returns
        -------
        float
            Log-likelihood of a token and its negatives; higher is better.
        """
        return self._score(X)

    def trajectory(
        self, words: str | Iterable[str], dimension: str | None = None
    ) -> NDArray[np.float32]:
        """Place words on a named dimension in every slice.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.

        Returns
        -------
        ndarray of shape (n_words, n_slices)
            Positive towards the positive pole.
        """
        return np.ascontiguousarray(
            self._fitted().word_scores(words, dimension, slice(None)).T
        )

    def most_changed(self, dimension: str | None = None, n: int = 10) -> Ranking:
        """List the words that moved furthest along a dimension, anchors left out.

        Frequent words move further whatever they mean, so a move is judged against
        those of words of like frequency. Words too rare to trust do not lead.

        Parameters
        ----------
        dimension : str, default=None
            May be left out if the model has only one.
        n : int, default=10
            How many words.

        Returns
        -------
        list of (str, float)
            Words and their last score minus their first, the most unusual move
            first, whichever its sign.
        """
        return self._moving().most_moved(dimension, n)

    def most_drifted(self, n: int = 10) -> Ranking:
        """List the words that moved furthest in the whole space, for their frequency.

        :func:`~skprior.inspection.usage_change` agrees better with people's judgements
        of change, and tests it.

        Parameters
        ----------
        n : int, default=10
            How many words.

        Returns
        -------
        list of (str, float)
            Words and the distance from their first vector to their last, scaled to
            what it would be for a word of typical frequency.
        """
        model = self._moving()
        moves = np.linalg.norm(model.vectors(-1) - model.vectors(0), axis=1)
        return model.rank(
            beyond_frequency(moves, model.counts, model.auto_min_count), n
        )

    def word_scores(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        time: Any = None,
    ) -> NDArray[np.float32]:
        """Place words on a named dimension at one time.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        time : number, date or category, default=None
            Picks its own or the nearest slice; ``None`` is the mean of all.

        Returns
        -------
        ndarray of shape (n_words,)
            Positive towards the positive pole.
        """
        model = self._fitted()
        return model.word_scores(words, dimension, model.find_slice(time))

    def top_words(
        self,
        dimension: str | None = None,
        n: int = 10,
        *,
        pole: str = "positive",
        min_count: int | str = "auto",
        time: Any = None,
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
        time : number, date or category, default=None
            Picks its own or the nearest slice; ``None`` is the mean of all.

        Returns
        -------
        list of (str, float)
            Words and their scores, the most extreme first.
        """
        model = self._fitted()
        return model.top_words(dimension, n, pole, min_count, model.find_slice(time))

    def most_similar(self, word: str, n: int = 10, *, time: Any = None) -> Ranking:
        """List a word's nearest neighbours at one time, among the words used then.

        Parameters
        ----------
        word : str
            A word of the vocabulary.
        n : int, default=10
            How many neighbours.
        time : number, date or category, default=None
            Picks its own or the nearest slice; ``None`` is the mean of all.

        Returns
        -------
        list of (str, float)
            Words and their cosine similarities, the nearest first.
        """
        model = self._fitted()
        return model.neighbours(word, n, model.find_slice(time))

    def explain(
        self, document: Any, dimension: str | None = None, *, time: Any = None
    ) -> Table:
        """Split a document's score among its words.

        Parameters
        ----------
        document : str, list of str, (document, time), or row of a DataFrame
            One document.
        dimension : str, default=None
            May be left out if the model has only one.
        time : number, date or category, default=None
            The time at which to read it. ``None`` is its own or, if it comes without
            one, the mean of all slices.

        Returns
        -------
        dict of ndarray
            Each known ``word``, its ``count`` and its ``contribution``, the largest
            first whichever its sign. They sum to the document's column in
            :meth:`transform`.
        """
        return self._explain(document, dimension, time=time)

    @property
    def _partition(self) -> TimeSlices:
        return TimeSlices(self.times_, self._bounds, self._time_labels, self.time_bins)

    @property
    def _counts_by_slice(self) -> NDArray[np.int64]:
        return self.slice_counts_

    def _moving(self) -> FittedWords:
        if self.vectors == "context":
            raise ValueError("Context vectors do not move in time; set vectors='word'.")
        return self._fitted()

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_real("sigma_d", self.sigma_d, also=["auto"])

    def _read(self, X: Any, labels: list[str] | None = None) -> Corpus:
        return self._read_timed(X, self.time_column, labels)

    def _read_fitted(self, X: Any) -> Corpus:
        """Read documents whose times may be plain names of the fitted categories."""
        check_is_fitted(self)
        return self._warn_if_unknown(self._read(X, self._time_labels), self.vocabulary_)

    def _make_partition(self, corpus: Corpus) -> TimeSlices:
        return make_slices(times_of(corpus), self.time_bins)

    def _make_coupling(self, partition: Any) -> Coupling:
        sigma_d = self.sigma / 100 if isinstance(self.sigma_d, str) else self.sigma_d
        return Coupling.of(sigma_d * partition.gaps, is_star=False)

    def _store_partition(self, partition: Any, counts: NDArray[np.int64]) -> None:
        self.times_, self.slice_counts_ = partition.names, counts
        self._bounds, self._time_labels = partition.bounds, partition.labels

    def _check_state(self) -> None:
        times, labels = self.times_, self._time_labels
        if not (
            isinstance(times, np.ndarray)
            and times.ndim == 1
            and times.dtype.kind in ("ifM" if labels is None else "U")
            and (labels is None or set(times.tolist()) <= set(labels))
        ):
            raise ValueError("The model is damaged: times_ is not a list of times.")
        check_stored_array("the slices", self._bounds, np.float64, (len(times) - 1,))
        super()._check_state()

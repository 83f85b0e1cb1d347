"""The Bernoulli embedding with named dimensions, through time."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._base.words import Ranking
from skprior._corpus.corpus import Corpus
from skprior._embedding.schema import DYNAMIC
from skprior._embedding.sliced import SlicedEmbedding
from skprior._embedding.slices.partition import Coupling, beyond_frequency
from skprior._embedding.slices.times import TimeSlices, make_slices, times_of
from skprior._runtime.records import require
from skprior._runtime.validation import check_real, check_stored_array

# Except in the paper's model, slices share trained vectors beyond this number, so that
# finer slices cost little more time or memory.
_MOST_PERIODS = 16


@public
class DynamicPriorEmbedding(SlicedEmbedding):
    """Follow words along named dimensions through time.

    A word's score in a time slice follows the words around its uses there, smoothed
    over the slices and with a standard error. Its other coordinates take a random
    walk. The anchors hold in every slice, so slices can be compared without
    alignment. ``n_views=1`` is the paper's model, in which the scores walk too. Read
    more in the :ref:`User Guide <dynamic>`.

    Time travels inside ``X``: pass a DataFrame with a text and a time column,
    ``(document, time)`` pairs, or a :class:`Corpus` with times. Times may be
    numbers, dates, ISO strings, pandas periods or an ordered categorical.

    The parameters and attributes of :class:`PriorBernoulliEmbedding` apply too.
    A fit makes its passes with one slice and then as many with all;
    ``loss_curve_`` and ``n_iter_`` describe the second stage.

    Parameters
    ----------
    sigma_d : float or "auto", default="auto"
        Variance of a coordinate's step between slices that lie the median gap
        apart. Smaller is smoother. "auto" is estimated from the text for each named
        dimension, and is ``sigma / 100`` for the random walk.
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

    Examples
    --------
    >>> from skprior import DynamicPriorEmbedding
    >>> steady = ["good warm sun", "bad cold rain"]
    >>> X = [(text, 1950) for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, 2000) for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = DynamicPriorEmbedding(3, anchors=anchors, random_state=0)
    >>> model.fit(X).times_.tolist()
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
        supervised: bool | str = "auto",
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

    def trajectory(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        return_std: bool = False,
    ) -> Any:
        """Place words on a named dimension in every slice.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        return_std : bool, default=False
            Give standard errors too, which ``n_views=1`` lacks.

        Returns
        -------
        scores : ndarray of shape (n_words, n_slices)
            Positive towards the positive pole.
        std : ndarray of shape (n_words, n_slices)
            With `return_std`. ``scores ± 1.96 * std`` is a 95% band for the score that
            unlimited text of that slice would give, on this fit's dimension. It allows
            for uses that share a document or group, and widens where a word is rare or
            absent. Anchors are held in place, and have 0.
        """
        return self._scores_by_slice(words, dimension, return_std)

    def most_changed(self, dimension: str | None = None, n: int = 10) -> Ranking:
        """List the words that moved most along a dimension, anchors left out.

        A fall and recovery counts as well as a lasting turn. Noise does not, nor does
        a shift that all words share. With ``n_views=1``, the move from the first slice
        to the last is judged against those of words of like frequency.

        Parameters
        ----------
        dimension : str, default=None
            May be left out if the model has only one.
        n : int, default=10
            How many words.

        Returns
        -------
        list of (str, float)
            Words and their last score minus their first, among the slices that use
            them. The word that moved most comes first.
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

    @property
    def sigma_d_(self) -> NDArray[np.float64] | None:
        """Each named dimension's ``sigma_d``; ``None`` where the scores walk."""
        return self._step_variances()

    @property
    def _partition(self) -> TimeSlices:
        return TimeSlices(self.times_, self._bounds, self._time_labels, self.time_bins)

    @property
    def _counts_by_slice(self) -> NDArray[np.int64]:
        return self.slice_counts_

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_real("sigma_d", self.sigma_d, also=["auto"])

    def _read(self, X: Any, labels: list[str] | None = None) -> Corpus:
        return self._read_labelled(X, self.time_column, "time", labels)

    def _read_fitted(self, X: Any) -> Corpus:
        """Read documents whose times may be plain names of the fitted categories."""
        check_is_fitted(self)
        return self._warn_if_unknown(
            self._read(X, self._time_labels), self._known_words()
        )

    def _make_partition(self, corpus: Corpus) -> TimeSlices:
        return make_slices(times_of(corpus), self.time_bins)

    def _make_coupling(self, partition: Any) -> Coupling:
        most = len(partition) if self.n_views == 1 else _MOST_PERIODS
        return Coupling.of(self.sigma_d, self.sigma, partition.gaps, most_periods=most)

    def _store_partition(self, partition: Any, counts: NDArray[np.int64]) -> None:
        self.times_, self.slice_counts_ = partition.names, counts
        self._bounds, self._time_labels = partition.bounds, partition.labels

    def _check_state(self) -> None:
        times, labels = self.times_, self._time_labels
        require(isinstance(times, np.ndarray) and times.ndim == 1)
        require(times.dtype.kind in ("ifM" if labels is None else "U"))
        require(labels is None or set(times.tolist()) <= set(labels))
        check_stored_array("the slices", self._bounds, np.float64, (len(times) - 1,))
        super()._check_state()

"""Confidence intervals for word scores, by refitting on resampled documents."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import StoredEstimator, public
from skprior._base.words import name_words
from skprior._embedding.base import PriorEmbedding
from skprior._resampling.refit import (
    Refitter,
    Units,
    Variation,
    dimension_index,
    is_dynamic,
    named_scores,
    number_groups,
    time_slice,
)
from skprior._resampling.schema import SCHEMA
from skprior._runtime.validation import (
    check_integer,
    check_real,
    check_stored_array,
    warn,
)

Intervals = dict[str, NDArray[np.float64]]

# A word in one document or group is missing from 37% of resamples, and in two from
# 14%. The other resamples repeat the same few contexts, and agree far too well.
_MOST_MISSING = 0.1


@public
class BootstrapEmbedding(MetaEstimatorMixin, StoredEstimator):
    """Confidence intervals for scores on named dimensions.

    The embedding is fitted on all documents, and again on each resample of them,
    with a new seed and the same vocabulary, anchors and time slices. An interval
    is the first fit's score plus or minus a t quantile times the standard
    deviation over the resamples. See :ref:`robustness` for what it covers.

    Parameters
    ----------
    estimator : PriorBernoulliEmbedding or DynamicPriorEmbedding
        The model, with anchors. It is cloned.
    n_resamples : int, default=20
        The number of refits.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int, default=0
        1 shows a progress bar.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples and their fits. ``None`` uses the estimator's.

    Attributes
    ----------
    estimator_ : estimator
        The fit on all documents.
    resampled_scores_ : ndarray of shape (n_resamples, n_dimensions, n_slices, n_words)
        All that is kept of the refits. Words are in the order of
        ``estimator_.vocabulary_``, and NaN where a resample lacks them. A static
        model has one slice.
    n_units_ : ndarray of shape (n_slices,)
        How many documents or groups each slice has to draw from.

    Examples
    --------
    >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(5, anchors=anchors, subsample=None)
    >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
    >>> table = bootstrap.word_intervals(["lovely", "dreary"])
    >>> bool(table["low"][0] > table["high"][1])
    True
    """

    _schema = SCHEMA

    def __init__(
        self,
        estimator: Any,
        n_resamples: int = 20,
        *,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, groups: Any = None) -> Self:
        """Fit the embedding on the documents and on resamples of them.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts. It is tokenised once.
        groups : array-like of shape (n_documents,), default=None
            Labels such as speakers, whose documents are drawn together. With time
            slices, the drawing is done within each slice.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._fitting():
            check_integer("n_resamples", self.n_resamples, low=2)
            refitter = Refitter(
                self.estimator, X, self.random_state, self.n_jobs, self.verbose
            )
            group_numbers = number_groups(groups, len(refitter.corpus))
            self.estimator_ = refitter.fit_reference()
            units = Units.of(group_numbers, refitter.slices())
            shape = named_scores(self.estimator_).shape
            self.n_units_ = np.bincount(units.slices, minlength=shape[1]).astype(
                np.int64
            )
            self._check_units("document" if groups is None else "group")

            variations = (
                Variation(refitter.new_seed(), units.resample(refitter.generator))
                for _ in range(self.n_resamples)
            )
            self.resampled_scores_ = np.empty((self.n_resamples, *shape), np.float32)
            for index, scores in enumerate(refitter.run(variations, self.n_resamples)):
                self.resampled_scores_[index] = scores
        return self

    def word_intervals(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        confidence: float = 0.95,
        time: Any = None,
    ) -> Intervals:
        """Give words' scores on a named dimension, with intervals.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of each interval.
        time : number, date or category, default=None
            For a dynamic model: its own or the nearest slice; ``None`` is the mean
            over slices.

        Returns
        -------
        dict of ndarray of shape (n_words,)
            ``score``, ``low``, ``high`` and ``std``, the standard error. A word that
            some resamples lack gets a warning; if more than a tenth lack it, its
            interval is NaN.
        """
        check_is_fitted(self)
        index = time_slice(self.estimator_, time)
        scores, resampled = self._gather(words, dimension, confidence)
        if index is None:
            return self._intervals(scores.mean(-1), resampled.mean(-1), confidence)
        return self._intervals(scores[..., index], resampled[..., index], confidence)

    def trajectory_intervals(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        confidence: float = 0.95,
    ) -> Intervals:
        """Give words' scores in every time slice, with intervals.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of each interval, one slice at a time.

        Returns
        -------
        dict of ndarray of shape (n_words, n_slices)
            As for :meth:`word_intervals`. The slices are ``estimator_.times_``.
        """
        check_is_fitted(self)
        if not is_dynamic(self.estimator_):
            raise ValueError(
                "Trajectories need a DynamicPriorEmbedding. Use word_intervals."
            )
        return self._intervals(*self._gather(words, dimension, confidence), confidence)

    def _check_units(self, unit: str) -> None:
        if self.n_units_.max() < 2:
            raise ValueError(
                f"There is nothing to resample: no slice of X has more than one {unit}."
                " Use wider time_bins, smaller groups or shorter documents."
            )
        if (self.n_units_ == 1).any():
            times = self.estimator_.times_[self.n_units_ == 1].astype(str).tolist()
            warn(
                f"The slices {name_words(times)} hold one {unit} each, which every "
                "resample repeats, so their intervals are too narrow. Use wider "
                "time_bins."
            )

    def _gather(
        self, words: str | Iterable[str], dimension: str | None, confidence: float
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the scores as words x slices, and as resamples x words x slices."""
        check_real("confidence", confidence)
        if confidence >= 1:
            raise ValueError(
                f"confidence must be below 1, like 0.95; got {confidence}."
            )
        model = self.estimator_
        index = dimension_index(model, dimension)
        rows = model._find_rows(words)
        scores = named_scores(model)[index][:, rows].T.astype(np.float64)
        resampled = self.resampled_scores_[:, index][..., rows].astype(np.float64)
        resampled = resampled.transpose(0, 2, 1)
        scores[rows < 0] = resampled[:, rows < 0] = np.nan

        n_missing = np.isnan(resampled[..., 0]).sum(axis=0)
        lacking = np.flatnonzero((n_missing > 0) & (rows >= 0))
        if len(lacking):
            vocabulary = list(model.vocabulary_)
            names = list(dict.fromkeys(vocabulary[row] for row in rows[lacking]))
            warn(
                f"Some resamples lack {name_words(names)}, which occur in few "
                "documents or groups. Their intervals rest on the other resamples, "
                f"and are NaN where more than {_MOST_MISSING:.0%} lack the word."
            )
        resampled[:, n_missing > _MOST_MISSING * len(resampled)] = np.nan
        return scores, resampled

    def _intervals(
        self,
        scores: NDArray[np.float64],
        resampled: NDArray[np.float64],
        confidence: float,
    ) -> Intervals:
        n_fits = (~np.isnan(resampled)).sum(axis=0)
        std = np.full(scores.shape, np.nan)
        std[n_fits > 0] = np.nanstd(resampled[:, n_fits > 0], axis=0, ddof=1)
        # Drawing n of n understates a variance by (n - 1) / n, and few units
        # limit the degrees of freedom however many resamples there are.
        n_units = int(self.n_units_.sum())
        n_free = n_units - np.count_nonzero(self.n_units_)
        std *= np.sqrt(n_units / n_free)
        reach = std * stats.t.ppf((1 + confidence) / 2, np.clip(n_fits - 1, 1, n_free))
        return {
            "score": scores,
            "low": scores - reach,
            "high": scores + reach,
            "std": std,
        }

    def _check_state(self) -> None:
        model = self.estimator_
        if not (isinstance(model, PriorEmbedding) and hasattr(model, "vocabulary_")):
            raise ValueError("The model is damaged: estimator_ is not an embedding.")
        model._check_state()
        shape = (len(model.dimension_names_), *model._by_slice.shape[:2])
        scores = self.resampled_scores_
        check_stored_array("resampled_scores_", scores, np.float32, (None, *shape))
        check_stored_array("n_units_", self.n_units_, np.int64, shape[1:2])
        if len(scores) < 2 or self.n_units_.min() < 0 or self.n_units_.max() < 2:
            raise ValueError("The model is damaged: it has too few resamples or units.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

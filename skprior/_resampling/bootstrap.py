"""Intervals for the scores of words and documents, by refitting on resamples."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import StoredEstimator, public
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import (
    check_stored,
    earlier_steps,
    find_template,
    fitted_words,
)
from skprior._embedding.base import PriorEmbedding
from skprior._resampling.arguments import lone_argument_is_groups
from skprior._resampling.design import Design
from skprior._resampling.document_queries import DocumentQueries
from skprior._resampling.kept import collect_kept, pack_kept
from skprior._resampling.labels import number_groups
from skprior._resampling.refit import Refitter, Variation
from skprior._resampling.schema import SCHEMA
from skprior._resampling.units import Units
from skprior._resampling.word_queries import WordQueries
from skprior._runtime.validation import check_integer, check_stored_array, warn
from skprior._text.quoting import name_words

_LARGER_SLICES = {"time": "Use wider time_bins", "category": "Merge categories"}


@public
class BootstrapEmbedding(
    WordQueries, DocumentQueries, MetaEstimatorMixin, TransformerMixin, StoredEstimator
):
    """Confidence intervals for words and documents on named dimensions.

    The embedding is fitted on all documents, and again on each resample of them,
    with a new seed and the same vocabulary, anchors and slices. An interval is the
    first fit's score plus or minus a t quantile times its standard error. See
    :ref:`robustness` for what it covers.

    Parameters
    ----------
    estimator : PriorBernoulliEmbedding, or its dynamic or categorical form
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
        The refits' word scores; their vectors are not kept. Words are in the order
        of ``estimator_.vocabulary_``, and NaN where a resample lacks them. A slice
        is a time or a category, and a static model has one.
    n_units_ : ndarray of shape (n_slices,)
        How many documents or groups each slice has.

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

    @lone_argument_is_groups
    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit the embedding on the documents and on resamples of them.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts. It is tokenised once.
        y : array-like, default=None
            Ignored. But ``fit(X, labels)``, with no word about `groups`, takes the
            labels as groups and warns. Pass ``groups=None`` to prevent that.
        groups : array-like of shape (n_documents,) or str, default=None
            Labels such as speakers, whose documents are drawn together, or their
            column in a DataFrame. Each slice is drawn apart from those with which
            it shares no group.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(X, groups)
        return self

    @lone_argument_is_groups
    def fit_transform(self, X: Any, y: Any = None, *, groups: Any = None) -> Any:
        """Fit and transform the same documents, tokenising them once.

        Parameters
        ----------
        X : documents
            As for :meth:`fit`.
        y : array-like, default=None
            As for :meth:`fit`.
        groups : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            The same as ``fit(X).transform(X)``.
        """
        corpus = self._fit(X, groups)
        return fitted_words(self.estimator_).transform(corpus)

    def transform(self, X: Any) -> Any:
        """Give the main fit's document vectors.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            The values of ``estimator_.transform(X)``.
        """
        check_is_fitted(self)
        model = fitted_words(self.estimator_)
        return model.transform(model.read(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Give the main fit's log-likelihood of held-out text.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts.
        y : None
            Ignored.

        Returns
        -------
        float
            The same as ``estimator_.score(X)``.
        """
        check_is_fitted(self)
        return self.estimator_.score(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of :meth:`transform`; named dimensions are the last.

        Parameters
        ----------
        input_features : None
            Ignored; present for scikit-learn's sake.

        Returns
        -------
        ndarray of str objects, of shape (n_components,)
            The names.
        """
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out(input_features)

    def _fit(self, X: Any, groups: Any) -> Corpus:
        with self._fitting():
            check_integer("n_resamples", self.n_resamples, low=2)
            template = find_template(self.estimator)
            if earlier_steps(self.estimator):
                raise TypeError(
                    "estimator has steps before its embedding. Put BootstrapEmbedding "
                    "into the pipeline, in the embedding's place."
                )
            refitter = Refitter(
                template, X, self.random_state, self.n_jobs, self.verbose
            )
            group_numbers = number_groups(groups, X, len(refitter.corpus))
            model, self.estimator_ = refitter.fit_reference(), refitter.model
            units = Units.find(model, refitter.corpus, group_numbers)
            self.n_units_, self._design = units.per_slice, Design.describe(units)
            self._has_groups = bool(group_numbers.max() + 1 < len(group_numbers))
            self._check_units("document" if groups is None else "group")

            variations = (
                Variation(refitter.new_seed(), units.resample(refitter.generator))
                for _ in range(self.n_resamples)
            )
            refits = refitter.run(variations, self.n_resamples, pack_kept)
            kept = collect_kept(model, refits, self.n_resamples)
            self.resampled_scores_, self._resampled_pooling = kept.pop("scores"), kept
        return refitter.corpus

    def _check_units(self, unit: str) -> None:
        partition = fitted_words(self.estimator_).partition
        remedy = _LARGER_SLICES.get(partition.kind or "", "Give more documents")
        if self.n_units_.max() < 2:
            raise ValueError(
                f"There is nothing to resample: no {partition.kind or 'part'} of X has "
                f"more than one {unit}. {remedy}, or use smaller groups or shorter "
                "documents."
            )
        if (self.n_units_ == 1).any():
            names = partition.names[self.n_units_ == 1].astype(str).tolist()
            warn(
                f"The slices {name_words(names)} hold one {unit} each, which shows "
                f"nothing of how {unit}s vary there, so their intervals are guesses. "
                f"{remedy}."
            )

    def _check_state(self) -> None:
        model = self.estimator_
        if not (isinstance(model, PriorEmbedding) and hasattr(model, "vocabulary_")):
            raise ValueError("The model is damaged: estimator_ is not an embedding.")
        shape = check_stored(model)
        scores, pooling = self.resampled_scores_, self._resampled_pooling
        check_stored_array("resampled_scores_", scores, np.float32, (None, *shape))
        shapes = {"pooled": scores.shape, "weights": (len(scores), shape[-1])}
        if not isinstance(pooling, dict) or not set(pooling) <= set(shapes):
            raise ValueError("The model is damaged: it lacks its resamples' pooling.")
        for name, array in pooling.items():
            check_stored_array(f"the resampled {name}", array, np.float32, shapes[name])
        check_stored_array("n_units_", self.n_units_, np.int64, shape[1:2])
        if len(scores) < 2 or self.n_units_.min() < 0 or self.n_units_.max() < 2:
            raise ValueError("The model is damaged: it has too few resamples or units.")
        if not (scores.size and isinstance(self._has_groups, bool)):
            raise ValueError("The model is damaged: its fitted attributes disagree.")
        self._get_design()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

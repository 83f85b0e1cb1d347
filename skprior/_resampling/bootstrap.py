"""Intervals for the scores of words and documents, by refitting on resamples."""

from collections.abc import Iterable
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
from skprior._resampling.documents import score_documents
from skprior._resampling.means import LabelledScores
from skprior._resampling.refit import Refitter
from skprior._resampling.resamples import Resamples, fit_resamples
from skprior._resampling.schema import SCHEMA
from skprior._resampling.units import (
    Draws,
    check_units,
    document_keys,
    find_units,
    label_keys,
)
from skprior._resampling.words import (
    contrast_words,
    estimate_in_slice,
    slice_intervals,
    tabulate_words,
)
from skprior._runtime.records import require
from skprior._runtime.validation import check_integer, check_stored_array
from skprior._stats.intervals import Table, check_confidence
from skprior._stats.variance import PooledDesign, SamplingDesign
from skprior._text.labels import (
    as_column,
    find_label,
    label_columns,
    list_groups,
    mark_labels,
)


@public
class BootstrapEmbedding(MetaEstimatorMixin, TransformerMixin, StoredEstimator):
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
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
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
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, max_iter=10
    ... )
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
        verbose: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit the embedding on the documents and on resamples of them.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts. It is tokenised once.
        y : None
            Ignored; the embedding is fitted without labels.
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

    def fit_transform(self, X: Any, y: Any = None, *, groups: Any = None) -> Any:
        """Fit and transform the same documents, tokenising them once.

        Parameters
        ----------
        X : documents
            As for :meth:`fit`.
        y : None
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

    def word_intervals(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        confidence: float = 0.95,
        time: Any = None,
        category: Any = None,
    ) -> Table:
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
        category : str or number, default=None
            For a categorical model; ``None`` is the shared score.

        Returns
        -------
        dict of ndarray of shape (n_words,)
            ``score``, ``low``, ``high`` and ``std``, the standard error. A word that
            some resamples lack gets a warning; if more than a tenth lack it, its
            interval is NaN. An anchor, whose score the prior sets, gets a warning
            too, as does a word that the slice never uses.
        """
        resamples, index = self._start_query(dimension, confidence)
        slice_index = resamples.model.find_slice(time, category)
        rows = resamples.model.find_rows(words)
        found = estimate_in_slice(resamples, index, rows, slice_index)
        return found.intervals(confidence)

    def trajectory_intervals(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        confidence: float = 0.95,
    ) -> Table:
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
        resamples, index = self._start_query(dimension, confidence)
        return slice_intervals(resamples, "time", words, index, confidence)

    def category_intervals(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        confidence: float = 0.95,
    ) -> Table:
        """Give words' scores in every category, with intervals.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of each interval, one category at a time.

        Returns
        -------
        dict of ndarray of shape (n_words, n_categories)
            As for :meth:`word_intervals`, in the order of ``estimator_.categories_``.
        """
        resamples, index = self._start_query(dimension, confidence)
        return slice_intervals(resamples, "category", words, index, confidence)

    def word_table(
        self,
        words: str | Iterable[str] | None = None,
        *,
        dimension: str | None = None,
        confidence: float = 0.95,
    ) -> Table:
        """Tabulate words' scores with their intervals, in long form.

        Parameters
        ----------
        words : iterable of str, default=None
            The words; ``None`` is the whole vocabulary, most frequent first. Unknown
            ones get NaN, and one warning.
        dimension : str, default=None
            One dimension; ``None`` is all.
        confidence : float, default=0.95
            The level of each interval.

        Returns
        -------
        dict of ndarray
            A row for each word, slice and dimension: ``word``, its ``count`` in the
            slice, ``time`` or ``category`` if the model has them, ``dimension``,
            the columns of :meth:`word_intervals`, and ``anchor``, which marks the
            scores that the prior holds in place.
        """
        check_confidence(confidence)
        return tabulate_words(self._resamples(), words, dimension, confidence)

    def word_contrast(
        self,
        a: str | Iterable[str],
        b: str | Iterable[str] | None = None,
        *,
        dimension: str | None = None,
        confidence: float = 0.95,
        time: Any = None,
        category: Any = None,
    ) -> Table:
        """Compare two words or lists of words, or one word in two slices.

        The difference is taken within each resample, so errors that both sides
        share cancel.

        Parameters
        ----------
        a : str or iterable of str
            A word, or words whose scores are averaged. Unknown words are left out,
            with a warning; if none is left, the result is NaN.
        b : str or iterable of str, default=None
            The other side; ``None`` is `a` again, in the second slice.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of the interval.
        time : number, date or category, or a pair of them, default=None
            For a dynamic model: the slice of both sides, or of `a` and of `b`.
            ``None`` is the mean over slices.
        category : str or number, or a pair of them, default=None
            The same for a categorical model. ``None`` is the shared score.

        Returns
        -------
        dict of ndarray of shape (1,)
            ``a`` and ``b`` name the sides, and ``score`` is the first minus the
            second. It has ``low``, ``high``, ``std`` and a two-sided ``pvalue``.
            These are NaN, with a warning, if a side's slice uses none of its words.

        Examples
        --------
        >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
        >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
        >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
        >>> model = PriorBernoulliEmbedding(
        ...     5, anchors=anchors, subsample=None, max_iter=10
        ... )
        >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
        >>> table = bootstrap.word_contrast(["warm", "lovely"], ["cold", "dreary"])
        >>> bool(table["low"][0] > 0)
        True
        """
        resamples, index = self._start_query(dimension, confidence)
        names, found = contrast_words(resamples, index, a, b, time, category)
        return {**_name_contrast(*names), **found.tests(confidence)}

    def document_intervals(
        self,
        X: Any,
        by: Any = None,
        *,
        groups: Any = None,
        dimension: str | None = None,
        confidence: float = 0.95,
    ) -> Table:
        """Give documents' scores, or their mean for each label, with intervals.

        Nothing is refitted. A document's interval carries the model's uncertainty.
        A mean's also carries the sampling of its documents or groups. Where ``fit``
        saw these too, the two errors are related, and the interval allows for it.
        Groups are known again by their labels, and documents by their words.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts: those of ``fit``, or others.
        by : array-like of shape (n_documents,), str or list of str, default=None
            Labels such as newspapers, or their column in a DataFrame. With several
            columns, a label is a tuple, and the result has those columns too.
        groups : array-like of shape (n_documents,) or str, default=None
            Labels such as speakers, whose documents were sampled together. It
            matters only with `by`, and is then needed if ``fit`` had groups.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of each interval.

        Returns
        -------
        dict of ndarray
            ``document``, the row of `X`; or ``by``, the labels in sorted order, and
            ``n_documents``. Then ``score``, as in :meth:`transform`, with ``low``,
            ``high`` and ``std``. The interval is NaN, with a warning, for a
            document without known words and for a mean of one document or group.
            Means and ``n_documents`` leave out documents without known words.

        Examples
        --------
        >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
        >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
        >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
        >>> model = PriorBernoulliEmbedding(
        ...     5, anchors=anchors, subsample=None, max_iter=10
        ... )
        >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
        >>> table = bootstrap.document_intervals(texts, by=["June", "March"] * 50)
        >>> table["by"].tolist(), bool(table["low"][0] > table["high"][1])
        (['June', 'March'], True)
        """
        resamples, index = self._start_query(dimension, confidence)
        if by is None:
            corpus = resamples.model.read(mark_labels(X, groups))
            found = score_documents(resamples, corpus, index).each()
            return {"document": np.arange(len(corpus)), **found.intervals(confidence)}
        scores = LabelledScores.of(resamples, X, by, groups, index)
        table = {"by": as_column(scores.names), "n_documents": scores.counts}
        table |= scores.means().intervals(confidence)
        return label_columns(by, X, scores.names, besides=table) | table

    def document_contrast(
        self,
        X: Any,
        by: Any,
        a: Any,
        b: Any,
        *,
        groups: Any = None,
        dimension: str | None = None,
        confidence: float = 0.95,
    ) -> Table:
        """Compare the mean scores of the documents with two labels.

        Errors that both means share cancel: the model's, and the habits of a group
        that has documents on both sides. So means whose intervals overlap can differ.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts: those of ``fit``, or others.
        by : array-like of shape (n_documents,), str or list of str
            Labels such as newspapers, or their column or columns in a DataFrame.
        a, b : object
            Two of those labels: tuples for several columns. An ISO string stands
            for a date.
        groups : array-like of shape (n_documents,) or str, default=None
            Labels such as speakers, whose documents were sampled together. It is
            needed if ``fit`` had groups.
        dimension : str, default=None
            May be left out if the model has only one.
        confidence : float, default=0.95
            The level of the interval.

        Returns
        -------
        dict of ndarray of shape (1,)
            ``a``, ``b`` and ``score``, the first mean minus the second, with
            ``low``, ``high``, ``std`` and a two-sided ``pvalue``.
        """
        resamples, index = self._start_query(dimension, confidence)
        scores = LabelledScores.of(resamples, X, by, groups, index)
        pair = find_label("a", a, scores.names), find_label("b", b, scores.names)
        if pair[0] == pair[1]:
            raise ValueError(f"a and b are both {a!r}. Give two different labels.")
        return _name_contrast(a, b) | scores.difference(*pair).tests(confidence)

    def document_scores(
        self, X: Any, dimension: str | None = None
    ) -> NDArray[np.float64]:
        """Score documents by every refit, to carry the model's error into an analysis.

        Pass the result as ``replicates`` to :func:`skprior.stats.regress`, or repeat
        any analysis on each row. Nothing is refitted.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts: those of ``fit``, or others.
        dimension : str, default=None
            May be left out if the model has only one.

        Returns
        -------
        ndarray of shape (n_resamples, n_documents)
            The scores, as in :meth:`transform`. Refits on few groups agree too well,
            so a column is spread out until its standard deviation is the ``std`` of
            :meth:`document_intervals`. A document without known words scores 0.

        Examples
        --------
        >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
        >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
        >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
        >>> model = PriorBernoulliEmbedding(
        ...     5, anchors=anchors, subsample=None, max_iter=10
        ... )
        >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
        >>> scores = bootstrap.document_scores(["warm and lovely", "cold and dreary"])
        >>> scores.shape, bool((scores[:, 0] > scores[:, 1]).all())
        ((10, 2), True)
        """
        resamples = self._resamples()
        index = resamples.model.dimension_index(dimension)
        return score_documents(resamples, resamples.model.read(X), index).resampled()

    def _fit(self, X: Any, groups: Any) -> Corpus:
        with self._fitting():
            check_integer("n_resamples", self.n_resamples, low=2)
            template = find_template(self.estimator)
            if earlier_steps(self.estimator):
                raise TypeError(
                    "estimator has steps before its embedding. Put BootstrapEmbedding "
                    "into the pipeline, in the embedding's place."
                )
            documents = mark_labels(X, groups)
            refitter = Refitter(
                template, documents, self.random_state, self.n_jobs, self.verbose
            )
            names, group_numbers = list_groups(groups, X, len(refitter.corpus))
            model = refitter.fit_reference(group_numbers)
            self.estimator_ = refitter.model
            units = find_units(model, refitter.corpus, group_numbers)
            self.n_units_, self._design = (
                units.per_slice,
                SamplingDesign.describe(units),
            )
            self._has_groups = bool(group_numbers.max() + 1 < len(group_numbers))
            check_units(units, model, "document" if groups is None else "group")
            arrays, draws = fit_resamples(refitter, units, self.n_resamples)
            self.resampled_scores_ = arrays.pop("scores")
            self._resampled_pooling = arrays
            keys = (
                label_keys(names)
                if self._has_groups
                else document_keys(model, refitter.corpus)
            )
            self._draws: Draws | None = Draws(keys, draws)
        return refitter.corpus

    def _restore_design(self) -> SamplingDesign | PooledDesign:
        if self._design is None:
            return PooledDesign(self.n_units_)
        return SamplingDesign.restore(self.n_units_, self._design)

    def _resamples(self) -> Resamples:
        check_is_fitted(self)
        model, pooling = fitted_words(self.estimator_), self._resampled_pooling
        scores, design = self.resampled_scores_, self._restore_design()
        return Resamples(model, scores, pooling, design, self._draws, self._has_groups)

    def _start_query(
        self, dimension: str | None, confidence: float
    ) -> tuple[Resamples, int]:
        resamples = self._resamples()
        check_confidence(confidence)
        return resamples, resamples.model.dimension_index(dimension)

    def _check_state(self) -> None:
        model = self.estimator_
        require(isinstance(model, PriorEmbedding) and hasattr(model, "vocabulary_"))
        shape = check_stored(model)
        scores, pooling = self.resampled_scores_, self._resampled_pooling
        check_stored_array("resampled_scores_", scores, np.float32, (None, *shape))
        shapes = {"pooled": scores.shape, "weights": (len(scores), shape[-1])}
        require(isinstance(pooling, dict) and set(pooling) <= set(shapes))
        for name, array in pooling.items():
            check_stored_array(f"the resampled {name}", array, np.float32, shapes[name])
        check_stored_array("n_units_", self.n_units_, np.int64, shape[1:2])
        require(self.n_units_.min() >= 0 and self.n_units_.max() >= 2)
        require(len(scores) >= 2 and scores.size and isinstance(self._has_groups, bool))
        self._restore_design()
        if self._draws is not None:
            self._draws.check(len(scores))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _name_contrast(a: Any, b: Any) -> Table:
    return {"a": as_column([a]), "b": as_column([b])}

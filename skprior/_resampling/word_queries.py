"""What a fitted bootstrap says about words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skprior._embedding.access import (
    fitted_words,
)
from skprior._resampling.estimates import Table, check_confidence
from skprior._resampling.queries import Queries, name_sides
from skprior._resampling.sides import find_sides
from skprior._resampling.words import WordEstimates, list_words


class WordQueries(Queries):
    """Intervals and contrasts of words."""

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
            interval is NaN.
        """
        model, index = self._start_query(dimension, confidence)
        slice_index = model.find_slice(time, category)
        found = self._words().in_slice(index, model.find_rows(words), slice_index)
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
        refusal = "Trajectories need a DynamicPriorEmbedding."
        return self._slice_intervals("time", refusal, words, dimension, confidence)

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
        refusal = "Categories need a CategoricalPriorEmbedding."
        return self._slice_intervals("category", refusal, words, dimension, confidence)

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
            and the columns of :meth:`word_intervals`.
        """
        check_is_fitted(self)
        check_confidence(confidence)
        model = fitted_words(self.estimator_)
        partition = model.partition
        indices = list(range(len(model.dimension_names)))
        if dimension is not None:
            indices = [model.dimension_index(dimension)]
        if words is None:
            words, rows = list(model.vocabulary), np.arange(len(model.vocabulary))
        else:
            words = list_words(words)
            rows = model.find_rows(words)
        table = {
            "word": np.array(words, dtype=object)[:, None, None],
            "count": (model.slice_counts[:, rows] * (rows >= 0)).T[..., None],
            **({partition.kind: partition.names[:, None]} if partition.kind else {}),
            "dimension": np.array(model.dimension_names, dtype=object)[indices],
            **self._words().by_slice(indices, rows).intervals(confidence),
        }
        shape = table["score"].shape
        return {k: np.broadcast_to(v, shape).flatten() for k, v in table.items()}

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

        Examples
        --------
        >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
        >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
        >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
        >>> model = PriorBernoulliEmbedding(5, anchors=anchors, subsample=None)
        >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
        >>> table = bootstrap.word_contrast(["warm", "lovely"], ["cold", "dreary"])
        >>> bool(table["low"][0] > 0)
        True
        """
        model, index = self._start_query(dimension, confidence)
        sides = find_sides(model, a, b, time, category)
        found = self._words().contrast(index, sides.rows, sides.slices)
        return {**name_sides(*sides.names), **found.tests(confidence)}

    def _words(self) -> WordEstimates:
        return WordEstimates(
            fitted_words(self.estimator_), self.resampled_scores_, self._get_design()
        )

    def _slice_intervals(
        self,
        kind: str,
        refusal: str,
        words: str | Iterable[str],
        dimension: str | None,
        confidence: float,
    ) -> Table:
        model, index = self._start_query(dimension, confidence)
        if model.partition.kind != kind:
            raise ValueError(f"{refusal} Use word_intervals or word_table.")
        found = self._words().by_slice([index], model.find_rows(words))
        return {k: v[..., 0] for k, v in found.intervals(confidence).items()}

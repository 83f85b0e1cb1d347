"""What a fitted bootstrap says about documents."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from skprior._resampling.documents import DocumentEstimates
from skprior._resampling.estimates import Table
from skprior._resampling.kept import list_kept
from skprior._resampling.labels import (
    as_column,
    find_label,
    number_groups,
    number_sorted,
)
from skprior._resampling.means import Means
from skprior._resampling.queries import Queries, name_sides
from skprior._runtime.validation import warn
from skprior._text.quoting import name_words


class DocumentQueries(Queries):
    """Intervals and contrasts of documents and their means."""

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
        A mean's also carries the sampling of its documents or groups.

        Parameters
        ----------
        X : documents
            Whatever the estimator accepts: those of ``fit``, or others.
        by : array-like of shape (n_documents,) or str, default=None
            Labels such as newspapers, or their column in a DataFrame.
        groups : array-like of shape (n_documents,) or str, default=None
            Labels such as speakers, whose documents were sampled together. It
            matters only with `by`.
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

        Examples
        --------
        >>> from skprior import BootstrapEmbedding, PriorBernoulliEmbedding
        >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
        >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
        >>> model = PriorBernoulliEmbedding(5, anchors=anchors, subsample=None)
        >>> bootstrap = BootstrapEmbedding(model, 10, random_state=0).fit(texts)
        >>> table = bootstrap.document_intervals(texts, by=["June", "March"] * 50)
        >>> table["by"].tolist(), bool(table["low"][0] > table["high"][1])
        (['June', 'March'], True)
        """
        documents = self._documents(X, dimension, confidence)
        if by is None:
            found = documents.each().intervals(confidence)
            return {"document": np.arange(len(documents.fits)), **found}
        labels, means = self._means(documents, X, by, groups)
        _warn_of_lone_groups(labels, means, range(len(labels)))
        return {
            "by": as_column(labels),
            "n_documents": means.n_documents,
            **documents.of_means(means).intervals(confidence),
        }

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
        by : array-like of shape (n_documents,) or str
            Labels such as newspapers, or their column in a DataFrame.
        a, b : object
            Two of those labels.
        groups : array-like of shape (n_documents,) or str, default=None
            Labels such as speakers, whose documents were sampled together.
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
        documents = self._documents(X, dimension, confidence)
        labels, means = self._means(documents, X, by, groups)
        first, second = find_label("a", a, labels), find_label("b", b, labels)
        if first == second:
            raise ValueError(f"a and b are both {a!r}. Give two different labels.")
        _warn_of_lone_groups(labels, means, [first, second])
        found = documents.contrast(means, first, second)
        return {**name_sides(a, b), **found.tests(confidence)}

    def _documents(
        self, X: Any, dimension: str | None, confidence: float
    ) -> DocumentEstimates:
        model, index = self._start_query(dimension, confidence)
        resampled = {"scores": self.resampled_scores_, **self._resampled_pooling}
        lacking = set(list_kept(model)) - set(resampled)
        if lacking == {"weights"} and self._design is None:
            warn(
                "This bootstrap was stored by an earlier release, without the weights "
                "that its resamples gave to words. Intervals of documents leave their "
                "error out, and may be too narrow. Fit it again."
            )
        elif lacking:
            raise ValueError(
                "The resamples were fitted with another pooling than estimator_ now "
                "has. Fit the bootstrap again."
            )
        documents = DocumentEstimates.of(
            model, model.read(X), index, resampled, self._get_design()
        )
        if documents.is_empty.any():
            warn(
                f"{documents.is_empty.sum():,} of the documents hold no word of the "
                f"vocabulary; the first is in row {documents.is_empty.argmax()}. They "
                "score 0, in means too, and have no interval of their own."
            )
        return documents

    def _means(
        self, documents: DocumentEstimates, X: Any, by: Any, groups: Any
    ) -> tuple[list[Any], Means]:
        n_documents = len(documents.fits)
        if not n_documents:
            raise ValueError("X holds no documents, so there is nothing to average.")
        labels, codes = number_sorted("by", by, X, n_documents)
        if groups is None and self._has_groups:
            warn(
                "The bootstrap was fitted with groups, but these documents are taken "
                "as independent. Pass their groups too, or the intervals may be too "
                "narrow."
            )
        return labels, documents.find_means(
            codes, number_groups(groups, X, n_documents)
        )


def _warn_of_lone_groups(labels: list[Any], means: Means, used: Iterable[int]) -> None:
    if lone := [str(labels[index]) for index in used if means.n_groups[index] < 2]:
        warn(
            f"No interval for {name_words(lone)}: one document or group shows nothing "
            "of how they vary. Use smaller groups, or merge values of by."
        )

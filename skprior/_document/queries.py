"""Asking a fitted GlobalPVDBOW what lies behind its class columns."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from skprior._base.text import TextEstimator
from skprior._corpus.corpus import Corpus
from skprior._document import explanation
from skprior._document.blending import Blend
from skprior._document.columns import ClassColumns
from skprior._document.explanation import Table
from skprior._document.features import Features
from skprior._document.inference import FrozenModel
from skprior._runtime.validation import check_integer
from skprior._text.encoded import EncodedCorpus
from skprior._text.frames import as_table


class ColumnQueries(TextEstimator):
    """``explain`` and ``top_features``, over the state that the estimator fits."""

    _features: Features
    _frozen: dict[str, Any]
    _blend: dict[str, Any]
    _columns: dict[str, Any]
    _class_columns: ClassColumns

    def explain(self, document: Any, label: Any = None) -> Table:
        """Split a document's class column among its words, n-grams and patterns.

        Parameters
        ----------
        document : str or list of str
            One document.
        label : class label, default=None
            The class to explain. ``None`` is the only column, or of several the one
            that is highest for this document.

        Returns
        -------
        dict of ndarray
            Each ``feature``, its ``kind`` and its ``contribution`` towards ``label``,
            the largest first whichever its sign, and last the ``<baseline>`` that an
            empty document scores. They include what a word adds through the dense
            vector, and sum to the column in :meth:`transform`: to minus that for the
            first of two classes.
        """
        sides, columns = self._list_sides("explain"), self._class_columns
        is_table = isinstance(document, Corpus) or as_table(document) is not None
        corpus = self._read(document if is_table else [document])
        if len(corpus) != 1:
            raise ValueError(f"explain takes one document; got {len(corpus):,}.")
        if label is not None:
            side = explanation.find_side(sides, label)
        elif len(sides) > 2:
            side = sides[self._transform(corpus)[0, -len(sides) :].argmax()]
        else:
            side = sides[-1]
        encoded = self._encode_all(corpus)
        through_vector = explanation.vector_shares(
            columns.stored.dense_weights[:, side.column],
            FrozenModel(**self._frozen),
            self._features,
            Blend(**self._blend) if hasattr(self, "_blend") else None,
            encoded,
            columns.terms.words,
        )
        direct = explanation.term_shares(columns, encoded, side.column)
        intercept = float(columns.stored.intercepts[side.column])
        return explanation.tabulate_shares([*direct, *through_vector], intercept, side)

    def top_features(self, label: Any = None, n: int = 10) -> Table:
        """List the words, n-grams and patterns that weigh most in a class column.

        Parameters
        ----------
        label : class label, default=None
            The class that the features speak for. ``None`` lists the strongest of
            either sign if there is one column, and else ``n`` for every class.
        n : int, default=10
            The number of features.

        Returns
        -------
        dict of ndarray
            Each ``feature``, its ``kind``, its own ``weight`` towards ``label``, and
            the ``count`` of labelled documents that hold it; the strongest first.
            Features of one or two documents are listed only to make up ``n``.
        """
        sides = self._list_sides("top_features")
        check_integer("n", n, low=0)
        either_sign = label is None and len(sides) <= 2
        if label is not None:
            sides = [explanation.find_side(sides, label)]
        elif either_sign:
            sides = sides[-1:]
        return explanation.tabulate_top(self._class_columns, sides, n, either_sign)

    def _list_sides(self, method: str) -> list[explanation.Side]:
        check_is_fitted(self)
        if not hasattr(self, "_columns"):
            raise ValueError(
                f"{method} describes class columns, and this model has none. Fit it "
                "with supervised=True and labels."
            )
        classes = getattr(self, "classes_", None)
        return explanation.list_sides(classes, self._columns["names"])

    def _encode_all(self, corpus: Corpus) -> EncodedCorpus:
        """As ``_encode``, with any rare words numbered after the vocabulary's."""
        lexicon = getattr(self, "_lexicon", self.vocabulary_)
        return EncodedCorpus.with_sorted_phrases(corpus._tokens, lexicon, self._phrases)

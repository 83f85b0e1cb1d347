"""The way from ``y`` to class columns, which all four embeddings share."""

import datetime
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.words import WordModel
from skprior._corpus.access import join_corpora, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._runtime.parallel import in_background
from skprior._runtime.validation import check_flag, check_integer, check_option
from skprior._stats.intervals import Table
from skprior._supervised.columns import ClassColumns
from skprior._supervised.explanation import Parts
from skprior._supervised.fit import AnchorPrior
from skprior._supervised.folds import Folds, distinct_rows, number_copies
from skprior._supervised.predictor import Features
from skprior._supervised.sparse import Indices, Matrix
from skprior._supervised.terms import TermFeatures, Terms
from skprior._text.labels import Target, mark_labels, number_groups, read_target
from skprior._text.quoting import quote
from skprior._text.stop_words import find_stop_words

_LARGEST_TARGET = 1e30


class TrainingSet(NamedTuple):
    """The arguments of ``fit``, read."""

    X: Corpus
    corpus: Corpus  # X, and then unlabeled
    target: Target | None  # None unless the model learns from y
    groups: Indices | None


class SupervisedModel(WordModel):
    """Base of the embeddings, to whose own columns labels add class columns.

    A subclass fits and gives its own columns, and says what dense features the class
    columns get from them. The terms, the solver and the folds are ``_supervised``'s.
    """

    supervised: bool | str
    _class_columns: ClassColumns

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabeled: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn the vectors from the text and, given labels, the class columns.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents, with their times or categories if the model has slices.
        y : array-like of shape (n_documents,) or (n_documents, n_labels), default=None
            Classes, numbers, or a 0/1 matrix for several labels a row; or the name of
            such a column of ``X``. ``None`` or NaN marks a row without a label.
        unlabeled : documents or callable, default=None
            More text for the vectors to learn from. Cross-validation slices a list
            that is as long as ``X``, but not a function that returns one.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each label. With 0, the row has none.
        groups : array-like of shape (n_documents,) or str, default=None
            The units that are independent, such as speakers, or the name of such a
            column. Cross-fitting holds a group out whole, and the standard errors of a
            model with slices allow for it.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._fitting():
            data = self._read_training_set(X, y, unlabeled, sample_weight, groups)
            if self._has_classes(data):
                self._fit_with_classes(data)
            else:
                self._fit_embedding(data)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabeled: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Matrix:
        """Fit, and transform ``X`` with class columns that are cross-fitted.

        As in scikit-learn's ``TargetEncoder``, this is not ``fit(X, y).transform(X)``:
        a row's class columns come from a fit (one of seven) without its label, its
        group's or its copies'. So the next step learns how well they do on new text.
        With under 50 distinct labelled texts that is too noisy, and the columns move
        towards those of ``transform``.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            As for :meth:`fit`.
        y : array-like of shape (n_documents,) or (n_documents, n_labels), default=None
            As for :meth:`fit`.
        unlabeled : documents or callable, default=None
            As for :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), default=None
            As for :meth:`fit`.
        groups : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_features)
            The columns of :meth:`transform`.
        """
        with self._fitting():
            data = self._read_training_set(X, y, unlabeled, sample_weight, groups)
            if self._has_classes(data):
                return self._insert_columns(*self._fit_with_classes(data))
            self._fit_embedding(data)
            return self._embed(data.X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of :meth:`transform`.

        Parameters
        ----------
        input_features : None
            Ignored; present for scikit-learn's sake.

        Returns
        -------
        ndarray of str objects
            The model's name with a number, then the class columns, and last any named
            dimensions. A class column has its class's name, with ``_class`` added if a
            dimension has that name too. A number's has that of ``y``, or ``target``.
        """
        check_is_fitted(self)
        named = self._named_columns()
        n_free = self._n_own_columns() - len(named)
        free = [f"{type(self).__name__.lower()}{i}" for i in range(n_free)]
        return np.array(free + self._class_column_names() + named, dtype=object)

    def top_features(self, label: Any = None, n: int = 10) -> Table:
        """List the words and n-grams that weigh most in a class column.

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
        columns = self._require_class_columns("top_features")
        check_integer("n", n, low=0)
        return columns.top_features(getattr(self, "classes_", None), label, n)

    def _fit_embedding(self, data: TrainingSet) -> Any:
        """Fit all but the class columns; give what ``_fit_dense_features`` needs."""
        raise NotImplementedError

    def _embed(self, corpus: Corpus) -> Matrix:
        """Give all but the class columns."""
        raise NotImplementedError

    def _n_own_columns(self) -> int:
        raise NotImplementedError

    def _named_columns(self) -> list[str]:
        return []

    def _dense_features(
        self, corpus: Corpus, vectors: Matrix | None
    ) -> dict[str, Matrix]:
        """Give the class columns' dense blocks; ``vectors`` may hold ``_embed``'s."""
        raise NotImplementedError

    def _dense_parts(self, corpus: Corpus) -> dict[str, Parts]:
        """Split one document's dense blocks among its features."""
        raise NotImplementedError

    def _fit_dense_features(
        self, data: TrainingSet, fit: Any, vectors: Matrix | None
    ) -> tuple[dict[str, Matrix], AnchorPrior | None]:
        """Give the dense blocks of X, and the prior that any anchors make of them."""
        return self._dense_features(data.X, vectors), None

    def _longest_term(self) -> int:
        return 2

    def _needs_labels(self) -> bool:
        return not isinstance(self.supervised, str) and bool(self.supervised)

    def _has_classes(self, data: TrainingSet) -> bool:
        return data.target is not None and bool(self.supervised)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if isinstance(self.supervised, str):
            check_option("supervised", self.supervised, ["auto"])
        else:
            check_flag("supervised", self.supervised)

    def _read_training_set(
        self, X: Any, y: Any, unlabeled: Any, sample_weight: Any, groups: Any
    ) -> TrainingSet:
        self._check_parameters()
        corpus = self._read(mark_labels(X, y, groups, sample_weight))
        if not (n_documents := len(corpus)):
            raise ValueError("X has no documents; fit needs at least one.")
        target = None
        if self._needs_labels() or (self.supervised and y is not None):
            target = self._read_labels(y, X, n_documents, sample_weight)
        if groups is not None:
            groups = number_groups(groups, X, n_documents)
        whole = corpus
        if unlabeled is not None:
            whole = join_corpora(
                corpus, read_unlabeled(unlabeled, self._read_unlabeled)
            )
        return TrainingSet(corpus, whole, target, groups)

    def _read_unlabeled(self, documents: Any) -> Corpus:
        return self._read(documents)

    def _read_labels(
        self, y: Any, X: Any, n_documents: int, sample_weight: Any
    ) -> Target | None:
        """Give None for labels that teach nothing, unless the model needs them."""
        if y is None:
            raise ValueError(
                f"{self!r} requires y to be passed, but the target y is None."
            )
        try:
            target = read_target(y, X, n_documents, sample_weight=sample_weight)
        except ValueError as error:
            if self._needs_labels():
                raise
            raise ValueError(f"{error} To ignore y, set supervised=False.") from None
        values = target.values[target.weights > 0]
        if (largest := np.abs(values).max(initial=0)) > _LARGEST_TARGET:
            raise ValueError(
                f"y holds a number of size {largest:g}, and the columns are float32. "
                "Rescale y, or take its logarithm."
            )
        if len(values) and (values != values[0]).any():
            return target
        if self._needs_labels():
            found = "one value" if len(values) else "no label"
            if len(values) and target.kind == "classes" and target.classes is not None:
                found = f"one class, {quote(target.classes.tolist()[0])}"
            raise ValueError(
                f"y needs at least two classes or values, but holds {found}."
            )
        return None

    def _fit_with_classes(self, data: TrainingSet) -> tuple[Matrix, Matrix]:
        """Fit everything. Give the own columns of X, and its cross-fitted ones.

        ``fit`` runs the folds too: they cost little, and the solver's path depends on
        them, so it would otherwise end at another model than ``fit_transform``.
        """
        assert data.target is not None
        tokens, own = tokens_of(data.corpus), slice(len(data.X))
        copies, rules = number_copies(tokens), self._rules(data.corpus)

        def fit_terms() -> tuple[Terms, TermFeatures]:
            terms = Terms.fit(
                tokens.select(distinct_rows(copies)),
                find_stop_words(self.stop_words, rules, tokens.types, quiet=True),
                order=self._longest_term(),
                max_words=self.max_features,
                n_jobs=self.n_jobs,
            )
            return terms, terms.transform(tokens.select(own), self.n_jobs)

        with in_background(fit_terms, self.n_jobs) as get_terms:
            fit = self._fit_embedding(data)
            vectors = self._embed(data.X)
            dense, prior = self._fit_dense_features(data, fit, vectors)
            terms, text = get_terms()
        features = Features(text, dense)
        folds = Folds.assign(data.target, copies[own], data.groups)
        self._class_columns, held_out = ClassColumns.fit(
            terms, features, data.target, prior, folds, self.n_jobs, self.verbose
        )
        if data.target.classes is not None:
            self.classes_ = data.target.classes
        return vectors, held_out

    def _transform(self, corpus: Corpus) -> Matrix:
        vectors = self._embed(corpus)
        if not hasattr(self, "_class_columns"):
            return vectors
        scores = self._class_columns.predictor.apply(
            self._class_features(corpus, vectors)
        )
        return self._insert_columns(vectors, scores)

    def _class_features(self, corpus: Corpus, vectors: Matrix | None) -> Features:
        text = self._class_columns.terms.transform(tokens_of(corpus), self.n_jobs)
        return Features(text, self._dense_features(corpus, vectors))

    def _insert_columns(self, vectors: Matrix, scores: NDArray[np.floating]) -> Matrix:
        at = vectors.shape[1] - len(self._named_columns())
        parts = vectors[:, :at], scores, vectors[:, at:]
        return np.concatenate(parts, axis=1, dtype=np.float32, casting="same_kind")

    def _class_column_names(self) -> list[str]:
        if not hasattr(self, "_class_columns"):
            return []
        names, taken = self._class_columns.names, set(self._named_columns())
        return names if taken.isdisjoint(names) else [f"{n}_class" for n in names]

    def _read_fitted(self, X: Any) -> Corpus:
        check_is_fitted(self, "vocabulary_")
        return self._warn_if_unknown(self._read(X), self._known_words())

    def _known_words(self) -> dict[str, int]:
        if hasattr(self, "_class_columns"):
            return max(self._class_columns.terms.word_keys, self.vocabulary_, key=len)
        return self.vocabulary_

    def _explain_class(self, corpus: Corpus, label: Any) -> Table:
        columns = self._require_class_columns("explain")
        features, parts = self._class_features(corpus, None), self._dense_parts(corpus)
        return columns.explain(features, parts, getattr(self, "classes_", None), label)

    def _require_class_columns(self, method: str) -> ClassColumns:
        check_is_fitted(self)
        if not hasattr(self, "_class_columns"):
            raise ValueError(
                f"{method} describes class columns, and this model has none. Fit it "
                "with labels, and without supervised=False."
            )
        return self._class_columns

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels()
        return tags


def read_unlabeled(unlabeled: Any, read: Callable[[Any], Any]) -> Any:
    """Read the fit parameter as ``read`` reads X."""
    documents = unlabeled() if callable(unlabeled) else unlabeled
    try:
        found = read(documents)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In unlabeled, which is read like X: {error}") from error
    if not len(found) and isinstance(documents, Iterator):
        raise ValueError(
            "unlabeled is an iterator that gave no documents. If an earlier fit used "
            "it up, pass a list, or a function that returns the documents."
        )
    return found


def storable_classes(classes: NDArray[Any], model: object) -> NDArray[Any]:
    """Name by their text the classes that are objects, such as bins and periods."""
    if classes.dtype.kind in "OS" and not all(
        isinstance(label, int | datetime.date) for label in classes
    ):
        return np.array(list(map(str, classes)))
    return classes

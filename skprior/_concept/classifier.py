"""Classes of documents, from a few words for each and from any number of labels."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._concept.base import ConceptEstimator, Learned, assign_folds
from skprior._concept.classes import (
    Guess,
    add_pseudo_labels,
    check_evidence,
    find_anchors,
    find_class,
    find_columns,
    guess_classes,
    join_classes,
    name_poles,
    read_class_weight,
    tabulate_classes,
)
from skprior._concept.reading import Reading
from skprior._concept.schema import CLASSIFIER
from skprior._embedding.anchors.entries import Anchor
from skprior._runtime.records import require
from skprior._runtime.validation import check_stored_array
from skprior._stats.intervals import Table
from skprior._supervised.calibration import cross_fit
from skprior._supervised.design import Floats
from skprior._supervised.prior import match_classes
from skprior._supervised.sparse import Indices
from skprior._text.labels import Target, read_target


@public
class ConceptClassifier(ClassifierMixin, ConceptEstimator):
    """Classify documents: a few words for each class are the prior, labels the data.

    It works from anchors alone, from labels alone, or from both, for two classes, many,
    or several labels a row. It shares its model with :class:`ConceptScorer`.

    Parameters
    ----------
    anchors : dict, default=None
        A codebook, ``{"sport": ["game", "coach"], "business": ["market"]}``, whose
        names are those of the labels. With an encoder, an anchor may be a sentence, or
        a word that the corpus lacks. Against two numbers, such as 0 and 1,
        ``"positive"`` is the larger. For named dimensions, as
        :class:`PriorBernoulliEmbedding` takes them, the labels decide the sign.
    encoder : str, path, object or callable, default=None
        A sentence encoder, as in :class:`ConceptScorer`.
    embedding : PriorBernoulliEmbedding or FrozenEstimator, default=None
        The word model, as in :class:`ConceptScorer`.
    class_weight : dict or "balanced", default=None
        Multiplies each class's odds. "balanced" gives those that would hold if the
        classes were equally common, which finds more of a rare class.
    warm_start : bool, default=False
        Let another ``fit`` on the same texts keep the word model and the encodings,
        and learn only from the new ``y``. The first fit after loading is a whole one.
    text_column : str, default=None
        The column to read from a DataFrame that has several with text.
    n_jobs : int, default=None
        Threads; ``None`` is ``embedding``'s own for the word model, or one.
    random_state : int, RandomState or None, default=None
        Seeds the word model, in place of its own seed. Nothing else is random.
    verbose : int, bool or "auto", default="auto"
        "auto" shows the progress of long work in a terminal or notebook.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes of the labels and of the codebook, sorted; for a matrix ``y``, the
        names of its columns.
    scores_ : ndarray of shape (n_documents, n_classes)
        The probabilities of the documents of ``fit``. One that is labelled, or whose
        group or text is, is scored by a fit without those labels (one of seven), so a
        column can go into :func:`~skprior.stats.regress`.
    validation_ : dict of ndarray
        For each ``class``, the held-out ``precision`` and ``recall`` (NaN if there is
        nothing to count), and the ``count`` of its labels.
    embedding_ : PriorBernoulliEmbedding
        The fitted word model.
    anchor_report_ : dict of ndarray
        Which anchors the word model found. An encoder reads the others too.

    Examples
    --------
    >>> from skprior import ConceptClassifier
    >>> texts = ["the coach won the game", "the market lifts the profit"] * 50
    >>> codebook = {"sport": ["game"], "business": ["market"]}
    >>> model = ConceptClassifier(codebook, random_state=0).fit(texts)
    >>> model.predict(["our coach", "a profit"]).tolist()
    ['sport', 'business']
    """

    _schema = CLASSIFIER
    _for_classes = True
    classes_: NDArray[Any]

    def __init__(
        self,
        anchors: Mapping[Any, Any] | None = None,
        *,
        encoder: Any = None,
        embedding: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        warm_start: bool = False,
        text_column: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int | str = "auto",
    ) -> None:
        self.anchors = anchors
        self.encoder = encoder
        self.embedding = embedding
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.text_column = text_column
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabeled: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn the classes from the anchors, and from the documents that have labels.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents, labelled or not.
        y : array-like of shape (n_documents,) or (n_documents, n_labels), default=None
            Classes, with ``None`` or NaN where a row has none; or a 0/1 matrix or frame
            for several labels a row; or the name of such a column of ``X``.
        unlabeled : documents or callable, default=None
            More text to learn from, of which an encoder reads up to 5,000 documents.
            Cross-validation slices a list that is as long as ``X``, but not a function
            that returns one.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each label. With 0, the row has none.
        groups : array-like of shape (n_documents,) or str, default=None
            The units that are independent, such as speakers, or the name of such a
            column. Copies of a text are held out together in any case.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, unlabeled, sample_weight, groups)

    def decision_function(self, X: Any) -> Floats:
        """Give the logits behind :meth:`predict_proba`.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (n_documents, n_classes) or (n_documents,)
            Of two classes, the log odds of the second.
        """
        scores = self._decide(self._read(X))
        return scores if scores.shape[1] > 1 else scores[:, 0]

    def predict_proba(self, X: Any) -> Floats:
        """Give each class's probability, which is calibrated if there were labels.

        A labelled document of ``fit`` gets its held-out result, as in ``scores_``, once
        there are ten of them and its class has labels in another fold.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            A row adds up to 1, unless rows may have several labels.
        """
        return self._link(self._decide(self._read(X)))

    def predict(self, X: Any) -> NDArray[Any]:
        """Give the most probable class, or each label that is more likely than not.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (n_documents,) or (n_documents, n_labels)
            Classes, or a 0/1 matrix.
        """
        chances = self._link(self._decide(self._read(X)))
        if self._is_multilabel:
            return (chances > 0.5).astype(np.int64)
        return self.classes_[chances.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy on the documents that have labels.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        y : array-like of shape (n_documents,) or (n_documents, n_labels)
            As for :meth:`fit`. Of several labels a row, all must be right.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each document.

        Returns
        -------
        float
            The share that is right.
        """
        chances = self._link(self._decide(self._read(X)))
        target = read_target(
            y, X, len(chances), kind="classes", sample_weight=sample_weight
        )
        assert target.classes is not None
        if not target.weights.any():
            raise ValueError(
                "y has no label. In cross-validation, pass only the labelled "
                "documents, and the others as unlabeled."
            )
        if target.values.shape[1:] != chances.shape[1:] * self._is_multilabel:
            raise ValueError(f"y has the shape {target.values.shape}, unlike in fit.")
        places = find_columns(self.classes_, target)
        if self._is_multilabel:
            is_right = (target.values == (chances[:, places] > 0.5)).all(axis=1)
        else:
            is_right = places[target.values] == chances.argmax(axis=1)
        return float(np.average(is_right, weights=target.weights))

    def explain(self, document: Any, label: Any = None) -> Table:
        """Split a class's logit among a document's words and an encoder's sentences.

        Parameters
        ----------
        document : str, list of str, or row of a DataFrame
            One document.
        label : class, default=None
            By default the most probable one.

        Returns
        -------
        dict of ndarray
            The table of :meth:`ConceptScorer.explain`, and the ``label``. Contributions
            sum to :meth:`decision_function`, or for the first of two classes to its
            negative.
        """
        documents = self._read_one(document)
        if label is None:
            label = self.classes_[self._link(self._decide(documents)).argmax()]
        place, column, sign = self._find_column(label)
        table = self._explain(documents, column)
        table["contribution"] *= sign
        return {**table, "label": self.classes_[np.full(len(table["word"]), place)]}

    def top_words(
        self, label: Any, n: int = 10, *, min_count: int | str = "auto"
    ) -> Table:
        """List the words that speak most for a class, leaving out its anchors.

        Parameters
        ----------
        label : class
            One of ``classes_``.
        n : int, default=10
            How many words.
        min_count : int or "auto", default="auto"
            Leave out rarer words. "auto" is 50, or less in a small corpus.

        Returns
        -------
        dict of ndarray
            Each ``word``, the strongest first, and the ``weight`` that one use adds to
            the class's logit in a document of the usual length.
        """
        check_is_fitted(self)
        place, column, sign = self._find_column(label)
        anchors = find_anchors(self.anchor_report_, self.classes_[place])
        rows = [self.embedding_.vocabulary_[word] for word in anchors]
        found = dict(self._rank_words(column, sign, rows, n, min_count))
        weights = sign * np.fromiter(found.values(), np.float64)
        return {"word": np.array(list(found), dtype=object), "weight": weights}

    def _find_column(self, label: Any) -> tuple[int, int, int]:
        """Give a class's place, and the column and the sign that speak for it."""
        place = find_class(self.classes_, label, "label")
        if len(self._predictor.intercepts) > 1:
            return place, place, 1
        return place, 0, 2 * place - 1

    def _check_target(self, anchors: list[Anchor], target: Target) -> None:
        read_class_weight(self.class_weight, join_classes(self.anchors, target))

    def _learn(self, seen: Reading, target: Target, groups: Indices | None) -> Learned:
        n_own, has_labels = len(target.weights), target.weights.any()
        target = join_classes(self.anchors, target)
        assert target.classes is not None
        self.classes_, self._is_multilabel = target.classes, target.kind == "multilabel"
        check_evidence(seen, target)
        balanced, shifts = read_class_weight(self.class_weight, target)
        guess: Guess | None = None
        if not self._is_multilabel:
            seen = name_poles(seen, self.anchors, self.classes_)
            guess = guess_classes(seen, target)
        if guess is not None and not has_labels:
            return Learned(guess.predictor(seen, balanced).rescale(1.0, shifts))

        given, target = target, add_pseudo_labels(target, guess, seen.n_rows)
        if groups is not None:
            groups = np.append(groups, np.arange(n_own, seen.n_rows))
        folds = assign_folds(seen, target, groups)
        prior = guess.prior() if guess else None
        if guess is None and seen.ends:
            prior = seen.prior(match_classes(seen.ends, target))
        predictor, held_out, _ = cross_fit(
            seen.features,
            target,
            prior,
            folds,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            balanced=balanced,
            expected_shares=guess.shares
            if guess and len(guess.shares) == guess.n_classes
            else None,
        )
        is_scorable = np.ones(n_own, dtype=bool)
        for fold in range(0 if self._is_multilabel else folds.n_folds):
            left = np.append(target.values[folds.without(fold).is_train], -1)
            rows = np.flatnonzero(folds.folds[:n_own] == fold)
            is_scorable[rows] = np.isin(given.values[rows], left)
        return Learned(predictor.rescale(1.0, shifts), held_out + shifts, is_scorable)

    def _validate(self, seen: Reading, target: Target) -> None:
        target = join_classes(self.anchors, target)
        self.validation_ = tabulate_classes(target, self.scores_)

    def _link(self, scores: Floats) -> Floats:
        if self._is_multilabel:
            return expit(scores)
        if scores.shape[1] == 1:
            return expit(np.hstack([-scores, scores]))
        return softmax(scores, axis=1) if len(scores) else scores

    def _check_state(self) -> None:
        classes, is_multilabel = self.classes_, self._is_multilabel
        require(isinstance(classes, np.ndarray) and classes.ndim == 1)
        require(type(is_multilabel) is bool and len(classes) > 1)
        is_binary = len(classes) == 2 and not is_multilabel
        self._check_shared_state(1 if is_binary else len(classes))
        check_stored_array("scores_", self.scores_, np.float64, (None, len(classes)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.required = not self.anchors
        return tags

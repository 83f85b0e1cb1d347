"""Scores of documents on one concept, from anchors and from coded documents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import RegressorMixin, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._base.words import Ranking
from skprior._concept.base import (
    ConceptEstimator,
    Learned,
    assign_folds,
)
from skprior._concept.positions import (
    AnchorCounts,
    Ratings,
    place_by_anchors,
    place_by_means,
)
from skprior._concept.reading import Reading
from skprior._concept.released import ReleasedStd
from skprior._concept.schema import SCORER, Scale
from skprior._concept.validation import correlate_scores, warn_of_labels
from skprior._corpus.access import tokens_of
from skprior._embedding.access import fitted_words
from skprior._embedding.anchors.entries import UNNAMED, Anchor
from skprior._embedding.anchors.report import check_poles, used_rows
from skprior._runtime.records import require
from skprior._runtime.validation import (
    check_flag,
    check_option,
    check_stored_array,
    warn,
)
from skprior._stats.intervals import Table, check_confidence
from skprior._supervised.calibration import cross_fit, predict_densely
from skprior._supervised.constants import SLOPE
from skprior._supervised.design import Floats
from skprior._supervised.prior import match_classes
from skprior._supervised.sparse import Indices
from skprior._text.labels import (
    Target,
    as_column,
    mark_labels,
    number_groups,
    number_sorted,
    read_target,
)
from skprior._text.quoting import name_words, quote


@public
class ConceptScorer(RegressorMixin, TransformerMixin, ConceptEstimator):
    """Score documents on one concept: anchors are the prior, coded documents the data.

    Without labels, the score joins a word model of your corpus, a count of the anchors
    and, if you have one, a sentence encoder. Labels update it by Bayesian regression on
    word and character n-grams, topics and the encoder's vectors. Either will do alone.

    Parameters
    ----------
    anchors : dict, default=None
        One dimension, as :class:`PriorBernoulliEmbedding` takes it:
        ``{"tone": {"positive": [...], "negative": [...]}}``. ``"positive"`` may stand
        alone. With an encoder, an anchor may be a sentence, or a word that the corpus
        lacks. Poles without a name around them are called "score".
    encoder : str, path, object or callable, default=None
        The name or folder of a sentence-transformers model (install
        ``skprior[encoder]``), an object with ``encode``, or a function from a list of
        texts to an array. It sees each distinct text once, as written, and a long one
        in passages. ``clone`` shares it. :func:`save` keeps only a name; give any other
        encoder back with ``set_params``.
    embedding : PriorBernoulliEmbedding or FrozenEstimator, default=None
        The word model whose settings to use, with these anchors in place of its own,
        or a fitted one in :class:`~sklearn.frozen.FrozenEstimator`. Set
        ``tokenizer``, ``stop_words`` and their like here. The default is a light one,
        whose ``min_count`` is lower in a corpus of under 20,000 tokens, and which
        leaves out words that only one document has.
    warm_start : bool, default=False
        Let another ``fit`` on the same texts, with the same parameters, keep the word
        model and the encodings, and learn only from the new ``y``. Neither pickles nor
        model files hold the encodings, so the first fit after loading is a whole one.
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
    scores_ : ndarray of shape (n_documents,)
        The score of each document of ``fit``, in the units of :meth:`predict`. A
        document that is coded, or whose group or text is, is scored by a fit without
        those labels (one of seven), so it can go into :func:`~skprior.stats.regress`.
    validation_ : dict of ndarray
        For each ``model``, "anchors" and "anchors and labels", the number ``n`` of
        coded documents, and the ``correlation`` of their held-out scores with ``y``,
        with a 95% interval from ``low`` to ``high``. It has no rows without labels,
        and only "labels" without anchors.
    embedding_ : PriorBernoulliEmbedding
        The fitted word model. It has no named dimension unless the corpus has words of
        both poles.
    anchor_report_ : dict of ndarray
        Which anchors the word model found, as in :class:`PriorBernoulliEmbedding`. An
        encoder reads the others too.

    Examples
    --------
    >>> from skprior import ConceptScorer
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> scorer = ConceptScorer(anchors, random_state=0).fit(texts)
    >>> scorer.scores_[:2].round(1)
    array([ 1., -1.])
    >>> lovely, dreary = scorer.predict(["warm and lovely", "cold and dreary"])
    >>> bool(lovely > dreary)
    True
    """

    _schema = SCORER
    _for_classes = False
    _ratings: Ratings  # only with labels
    _released_std: ReleasedStd  # only from release 0.3.0

    def __init__(
        self,
        anchors: Mapping[str, Any] | None = None,
        *,
        encoder: Any = None,
        embedding: Any = None,
        warm_start: bool = False,
        text_column: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int | str = "auto",
    ) -> None:
        self.anchors = anchors
        self.encoder = encoder
        self.embedding = embedding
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
        """Learn the concept from the anchors, and from the documents that are coded.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents, coded or not.
        y : array-like of shape (n_documents,) or str, default=None
            Numbers, booleans or two names, with NaN or ``None`` where a document is not
            coded; or the name of such a column of ``X``.
        unlabeled : documents or callable, default=None
            More text, which only the word model learns from. Cross-validation slices a
            list that is as long as ``X``, but not a function that returns one.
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

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Score documents.

        A coded document of ``fit`` is known by its words, and gets its held-out score,
        as in ``scores_``, once there are ten of them.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        return_std : bool, default=False
            Also give how far a coder's label may lie from each score.

        Returns
        -------
        scores : ndarray of shape (n_documents,)
            In the units of ``y``; for 0 and 1, or two names, that is the probability of
            the later. Without labels, in standard deviations of the documents of
            ``fit``. An empty document gets the average score, which is then 0.
        std : ndarray of shape (n_documents,)
            With ``return_std``: the root mean square of the held-out errors or, for a
            probability ``p``, ``sqrt(p * (1 - p))``. Without labels it is only the
            prior's guess, for a standardised label.
        """
        check_flag("return_std", return_std)
        documents = self._read(X)
        features = self._vectorize(documents)
        scores = self._link(self._decide(documents, features))
        if not return_std:
            return scores
        if hasattr(self, "_released_std"):
            return scores, self._released_std.at(self._vectorizer, features)
        return scores, self._scale.std(scores)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Give the result of :meth:`predict` as one named column.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (n_documents, 1)
            The scores.
        """
        return self.predict(X)[:, np.newaxis]

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabeled: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> NDArray[np.float64]:
        """Fit, and give ``scores_`` as one named column.

        As in scikit-learn's ``TargetEncoder``, the next step of a pipeline learns from
        held-out scores.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            As for :meth:`fit`.
        y : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.
        unlabeled : documents or callable, default=None
            As for :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), default=None
            As for :meth:`fit`.
        groups : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, 1)
            The scores.
        """
        self.fit(X, y, unlabeled=unlabeled, sample_weight=sample_weight, groups=groups)
        return self.scores_[:, np.newaxis].copy()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R² on the documents that are coded.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        y : array-like of shape (n_documents,) or str
            As for :meth:`fit`. Two names count as 0 and 1.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each document.

        Returns
        -------
        float
            1 is perfect, and 0 is no better than the mean of ``y``.
        """
        scores = self.predict(X)
        target = read_target(
            y, X, len(scores), kind="numbers", sample_weight=sample_weight
        )
        if (is_coded := target.weights > 0).sum() < 2:
            raise ValueError(
                f"R² needs two coded documents, and y has {is_coded.sum()}. In "
                "cross-validation, pass only the coded documents, and the others as "
                "unlabeled."
            )
        labels, weights = self._scale.read(target)[is_coded], target.weights[is_coded]
        return float(r2_score(labels, scores[is_coded], sample_weight=weights))

    def positions(
        self, X: Any, by: Any, *, groups: Any = None, confidence: float = 0.95
    ) -> Table:
        """Place parties, speakers or papers, each by all of its documents.

        Without labels, a position rests on how much more often than the corpus they
        use each anchor, and on their mean score only as far as anchors are rare, since
        that mean mixes topic with side.

        With labels, it is their mean rating. If 20 of their documents are among the
        coded ones, which must be a random sample, those correct the scores as in
        :func:`~skprior.stats.regress`. If not, the scores' pull to the middle is undone
        as far as all coded documents show it, and the interval allows for that.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        by : array-like of shape (n_documents,) or str
            Whose each document is, or the name of such a column.
        groups : array-like of shape (n_documents,) or str, default=None
            The units that are independent, such as speeches that were cut into
            sentences. By default each document is one.
        confidence : float, default=0.95
            The level of the intervals.

        Returns
        -------
        dict of ndarray
            For each value of ``by``, its ``n_documents`` and its ``score``, with an
            interval from ``low`` to ``high``. That covers the choice of documents, not
            of anchors, and is NaN where there is only one unit. A document without a
            known word is left out.
        """
        check_confidence(confidence)
        documents = self._read(mark_labels(X, by, groups))
        if not len(documents):
            raise ValueError("X has no documents.")
        values, codes = number_sorted("by", by, X, len(documents))
        units = number_groups(groups, X, len(documents))
        features = self._vectorize(documents)
        scores = self._link(self._decide(documents, features))
        blocks = [b for n, b in features.blocks.items() if n in ("topics", "encoder")]
        is_read = np.any([block.any(axis=1) for block in blocks], axis=0)
        placed, owners = np.unique(codes[is_read], return_inverse=True)
        sample = (
            scores[is_read],
            owners,
            np.unique(units[is_read], return_inverse=True)[1],
        )
        table = {n: np.full(len(values), np.nan) for n in ("score", "low", "high")}
        if len(placed):
            if hasattr(self, "_ratings"):
                ratings = self._ratings.find(self._hash(documents))[is_read]
                found = self._ratings.place(ratings, *sample)
            elif len(self.validation_["n"]):  # Release 0.3.0 did not keep the codes.
                found = place_by_means(*sample)
            else:
                tokens = tokens_of(documents.corpus).select(np.flatnonzero(is_read))
                words, report = fitted_words(self.embedding_), self.anchor_report_
                found = place_by_anchors(
                    AnchorCounts.of(words, report, tokens), *sample
                )
            intervals = found.intervals(confidence)
            for name, column in table.items():
                column[placed] = intervals[name]
        names = as_column(values)
        if (is_alone := np.isnan(table["low"])).any():
            warn(
                "These values of by have fewer than two different documents or groups "
                f"with known words, and so no interval: "
                f"{name_words(names[is_alone].tolist())}. Cut long documents into "
                "paragraphs or sentences to get one."
            )
        return {
            "by": names,
            "n_documents": np.bincount(codes).astype(np.int64),
            **table,
        }

    def explain(self, document: Any, dimension: str | None = None) -> Table:
        """Split a document's score among its words and, for an encoder, sentences.

        Parameters
        ----------
        document : str, list of str, or row of a DataFrame
            One document.
        dimension : str, default=None
            May be left out, since a scorer has only one.

        Returns
        -------
        dict of ndarray
            Each ``word``, its ``count``, its ``contribution`` and its ``kind``, the
            largest first whichever its sign. A row of the kind "sentence" has a
            sentence as its word, and the last row is the "baseline". They sum to the
            result of :meth:`predict`. A pair of words gives half to each. For a coded
            document of ``fit``, a "correction" takes its own label's part out again.
        """
        self._check_dimension(dimension)
        table = self._explain(self._read_one(document), 0)
        shares = table["contribution"]
        linear = np.array([[shares.sum()], [shares[-1]]])
        score, shares[-1] = self._link(linear)
        # A probability is not linear in the shares, so all are scaled alike.
        explained = linear[0, 0] - linear[1, 0]
        shares[:-1] *= (score - shares[-1]) / explained if explained else 0
        return table

    def top_words(
        self,
        dimension: str | None = None,
        n: int = 10,
        *,
        pole: str = "positive",
        min_count: int | str = "auto",
    ) -> Ranking:
        """List the words that move a score most, leaving out the anchors.

        They follow the labels as well as the anchors. The encoder is asked only if
        nothing else knows the concept, and then about the most frequent words.

        Parameters
        ----------
        dimension : str, default=None
            May be left out, since a scorer has only one.
        n : int, default=10
            How many words.
        pole : {"positive", "negative"}, default="positive"
            Which end.
        min_count : int or "auto", default="auto"
            Leave out rarer words. "auto" is 50, or less in a small corpus.

        Returns
        -------
        list of (str, float)
            Words, the most extreme first, and what one use adds to the score of a
            document of the usual length (for a probability, to its log odds), were
            frequent words not discounted.
        """
        check_option("pole", pole, ("positive", "negative"))
        self._check_dimension(dimension)
        vocabulary = self.embedding_.vocabulary_
        anchors = used_rows(self.anchor_report_, vocabulary, self._scale.name)
        sign = 1 if pole == "positive" else -1
        return self._rank_words(0, sign, anchors, n, min_count)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the column of ``transform``.

        Parameters
        ----------
        input_features : None
            Ignored; present for scikit-learn's sake.

        Returns
        -------
        ndarray of str objects, of shape (1,)
            The name of the concept.
        """
        check_is_fitted(self)
        return np.array([self._scale.name], dtype=object)

    def _check_dimension(self, dimension: str | None) -> None:
        check_is_fitted(self)
        if dimension is not None and dimension != self._scale.name:
            raise ValueError(
                f"dimension must be {quote(self._scale.name)} or None; got "
                f"{quote(dimension)}. Other arguments go by name, as in n=10."
            )

    def _check_target(self, anchors: list[Anchor], target: Target) -> None:
        if len(names := list(dict.fromkeys(a.dimension for a in anchors))) > 1:
            raise ValueError(
                "anchors must name one dimension, as in {'threat': {'positive': "
                f"['danger', 'attack']}}}}; got {len(names)}: {name_words(names)}. Fit "
                "a scorer for each concept, or use ConceptClassifier."
            )
        if len(levels := np.unique(target.values[target.weights > 0])) == 1:
            label = f"{levels[0]:g}" if target.classes is None else target.classes[0]
            raise ValueError(
                f"All coded documents have the label {label}, so y cannot say what is "
                "higher or lower. Code documents of another value too, or leave y out."
            )
        if len(levels) and not 1e-100 < np.ptp(levels) < 1e100:
            raise ValueError(f"The labels differ by {np.ptp(levels):g}. Rescale y.")

    def _learn(self, seen: Reading, target: Target, groups: Indices | None) -> Learned:
        names = seen.concept.report["dimension"].tolist()
        name = names[0] if names else target.name or UNNAMED
        speaks = np.ones((1, 1), dtype=np.float32)
        if not (is_coded := target.weights > 0).any():
            if seen.vectorizer.encoding is None:  # A warm fit may have had labels.
                check_poles(seen.concept.report)
            if not any(coef.any() for coef in seen.anchor_coef.values()):
                warn(
                    "The anchors give every document the same score. Check that the "
                    "documents differ, and that any encoder tells the poles apart."
                )
            self._scale = Scale(name, np.empty(0), None, (2 - 2 * SLOPE) ** 0.5)
            self.validation_ = correlate_scores({}, target, seen.copies, groups)
            return Learned(predict_densely(seen.features, seen.anchor_coef))

        levels = np.unique(target.values[is_coded])
        labels = target
        if is_binary := len(levels) == 2:
            classes = levels if target.classes is None else target.classes
            codes = np.where(is_coded, target.values == levels[1], -1)
            labels = replace(target, kind="classes", classes=classes, values=codes)
            if target.classes is not None and seen.ends:
                speaks = match_classes(seen.ends, labels)
        prior, folds = seen.prior(speaks), assign_folds(seen, target, groups)
        found = cross_fit(
            seen.features,
            labels,
            prior,
            folds,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        self._scale = Scale(
            name, levels if is_binary else levels[:0], target.classes, 0.0
        )
        held_out = self._link(found.held_out)
        self._scale = self._scale.with_error(
            target.values[is_coded], held_out[is_coded]
        )
        self._ratings = Ratings.of(seen.hashes, target, held_out)

        models = {"labels": found.centred[:, 0]}
        if prior is not None:
            alone = prior.scores(seen.features.dense)[:, 0].astype(np.float64)
            models = {"anchors": alone, "anchors and labels": models["labels"]}
        self.validation_ = correlate_scores(models, target, seen.copies, groups)
        warn_of_labels(seen, target, groups, self.validation_, speaks.item() > 0)
        return Learned(found.predictor, found.held_out)

    def _link(self, scores: Floats) -> Floats:
        if not len(levels := self._scale.levels):
            return scores[:, 0]
        return levels[0] + np.ptp(levels) * expit(scores[:, 0])

    def _check_state(self) -> None:
        self._check_shared_state(1)
        self._scale.check()
        check_stored_array("scores_", self.scores_, np.float64, (None,))
        require(np.shape(self.validation_["n"]) in ((0,), (1,), (2,)))
        if hasattr(self, "_ratings"):
            self._ratings.check()
        if hasattr(self, "_released_std"):
            self._released_std.check(self._vectorizer)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = not self.anchors
        tags.transformer_tags.preserves_dtype = []
        return tags


def score_passages(
    scorer: ConceptScorer, passages: Any, documents: Any, rows: Indices, shares: Floats
) -> Floats:
    """Score passages, each a share of a row of ``documents``, without its label.

    A label moves a passage's score by about the cosine of passage and document, which
    is the root of that share.
    """
    scores = scorer._predictor.apply(scorer._vectorize(scorer._read(passages)))
    corrections = scorer._held_out.correct(scorer._hash(scorer._read(documents))[rows])
    return scorer._link(scores + np.sqrt(shares)[:, np.newaxis] * corrections)

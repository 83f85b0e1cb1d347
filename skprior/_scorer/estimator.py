"""Scores of documents on one concept, from anchors and from coded documents."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import State, StoredEstimator, public
from skprior._base.words import Ranking
from skprior._corpus.access import tokens_of
from skprior._embedding.access import fitted_words
from skprior._embedding.anchors.report import used_rows
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import count_threads
from skprior._runtime.validation import (
    check_flag,
    check_option,
    check_verbose,
    warn,
)
from skprior._scorer import crossfit
from skprior._scorer.blocks import Vector
from skprior._scorer.documents import Documents, as_one_document
from skprior._scorer.encoder import Encoder, check_encoder
from skprior._scorer.explanation import Explainer
from skprior._scorer.features import Blocks, Features, dot, encode_words
from skprior._scorer.labels import as_shares, check_aligned, find_levels, read_labels
from skprior._scorer.poles import Poles, name_dimension
from skprior._scorer.positions import AnchorCounts, place_by_anchors, place_by_means
from skprior._scorer.reading import (
    Reading,
    WordSource,
    describe_settings,
    light_model,
    read_documents,
)
from skprior._scorer.regression import (
    Design,
    Rule,
    Uncertainty,
    variance_without_labels,
)
from skprior._scorer.schema import SCHEMA, check_state
from skprior._stats.intervals import Table, check_confidence
from skprior._text.labels import as_column, mark_labels, number_groups, number_sorted
from skprior._text.quoting import name_words, quote
from skprior._text.tokens import Tokens


@public
class ConceptScorer(RegressorMixin, TransformerMixin, StoredEstimator):
    """Score documents on one concept: anchors are the prior, coded documents the data.

    Without labels, the score joins a word model of your corpus, a count of the anchors
    and, if you have one, a sentence encoder. Labels update it by a Gaussian process on
    words, pairs of words, fragments of words, topics and the encoder's vectors.

    Parameters
    ----------
    anchors : dict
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
        whose ``min_count`` is lower in a corpus of under 20,000 tokens.
    warm_start : bool, default=False
        Let another ``fit`` on the same texts, with the same parameters, keep the word
        model and the encodings, and learn only from the new ``y``. Neither pickles nor
        model files hold the encodings, so the first fit after loading is a whole one.
    text_column : str, default=None
        The column to read from a DataFrame that has several with text.
    n_jobs : int, default=None
        Threads for the word model; ``None`` is ``embedding``'s own, or one.
    random_state : int, RandomState or None, default=None
        Seeds the word model, in place of its own seed. Nothing else is random.
    verbose : int or bool, default=0
        0 shows the progress of long work in a terminal or notebook. 1 always shows
        it, and ``False`` never does.

    Attributes
    ----------
    scores_ : ndarray of shape (n_documents,)
        The score of each document of ``fit``, in the units of :meth:`predict`. A
        document that is coded, or whose group or text is, is scored by a fit without
        those labels (one of ten), so it can go into :func:`~skprior.stats.regress`.
    validation_ : dict of ndarray
        For each ``model``, "anchors" and "anchors and labels", the number ``n`` of
        coded documents, and the ``correlation`` of their held-out scores with ``y``,
        with a 95% interval from ``low`` to ``high``. Each fold's scores are first
        standardised over the corpus, so that a useless score gets about 0 and not
        less. It has no rows without labels.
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

    _schema = SCHEMA
    _seen: Reading | None
    _probe: Any

    def __init__(
        self,
        anchors: Mapping[str, Any],
        *,
        encoder: Any = None,
        embedding: Any = None,
        warm_start: bool = False,
        text_column: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int | str = 0,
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
        self, X: Any, y: Any = None, *, unlabeled: Any = None, groups: Any = None
    ) -> Self:
        """Learn the concept from the anchors, and from the documents that are coded.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents, coded or not.
        y : array-like of shape (n_documents,) or str, default=None
            Numbers or booleans, with NaN or ``None`` where a document is not coded, or
            the name of such a column of ``X``.
        unlabeled : documents or callable, default=None
            More text, which only the word model learns from. Cross-validation slices a
            list that is as long as ``X``, but not a function that returns one.
        groups : array-like of shape (n_documents,) or str, default=None
            The units that are independent, such as speakers, or the name of such a
            column. Copies of a text are held out together in any case.

        Returns
        -------
        self
            The fitted estimator.
        """
        poles = self._check_parameters()
        source = WordSource.of(
            self.embedding,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=None if self._progress == "auto" else self.verbose,
        )
        column = self._text_column(source.model)
        marked = mark_labels(X, y, groups)
        documents = Documents(marked, column, source.read)
        check_aligned(X, y=y, groups=groups)
        labels = read_labels(y, X, len(documents))
        if y is not None and np.isnan(labels).all():
            warn("y has no coded document, so the scores rest on the anchors alone.")
        levels = find_levels(labels)
        labels, is_binary = as_shares(labels, levels), bool(len(levels))
        units = None if groups is None else number_groups(groups, X, len(documents))
        encoder = getattr(self, "_encoder", None)
        if not (encoder and self.warm_start and encoder.is_from(self.encoder)):
            encoder = Encoder(self.encoder)

        seen = self._read_for_fit(source, poles, documents, unlabeled, encoder)
        with one_blas_thread():
            learned = crossfit.learn(
                seen.sample, seen.features.anchor_weights, labels, units, is_binary
            )
        crossfit.warn_of_labels(learned, labels, seen.sample, levels, units)
        with self._fitting():
            self.embedding_, self.anchor_report_ = seen.embedding, seen.report
            self.scores_, self.validation_ = learned.scores, learned.validation
            self._name, self._levels = poles.name, levels
            self._features, self._rule = vars(seen.features), learned.rule._asdict()
            named = marked.labels if marked is not X else ()
            self._label_columns = [name for name in named if isinstance(name, str)]
            self._probe = seen.probe
            self._basis = _store_basis(seen, learned)
            self._encoder, self._seen = encoder, seen
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Score documents.

        For the documents of ``fit``, use ``scores_``: here a coded one is scored with
        the help of its own label.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        return_std : bool, default=False
            Also give how far a coder's label may lie from each score.

        Returns
        -------
        scores : ndarray of shape (n_documents,)
            In the units of ``y`` or, if it had two values, the probability of the
            higher. Without labels, in standard deviations of the documents of ``fit``.
            An empty document gets the average score, which is then 0.
        std : ndarray of shape (n_documents,)
            With ``return_std``. It is scaled to the held-out errors, and for a
            probability ``p`` is ``sqrt(p * (1 - p))``. Without labels it is only the
            prior's guess, for a standardised label.
        """
        check_flag("return_std", return_std)
        blocks = self._blocks(self._read(X))
        scores = Rule(**self._rule).apply(blocks)
        if not return_std:
            return scores
        if len(self._levels):
            return scores, np.sqrt(scores * (1 - scores))
        with one_blas_thread():
            return scores, self._find_std(blocks)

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
        self, X: Any, y: Any = None, *, unlabeled: Any = None, groups: Any = None
    ) -> NDArray[np.float64]:
        """Fit, and give ``scores_`` as one named column.

        With labels this is not ``fit(X, y).transform(X)``. As in scikit-learn's
        ``TargetEncoder``, the next step of a pipeline learns from held-out scores.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            As for :meth:`fit`.
        y : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.
        unlabeled : documents or callable, default=None
            As for :meth:`fit`.
        groups : array-like of shape (n_documents,) or str, default=None
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, 1)
            The scores.
        """
        self.fit(X, y, unlabeled=unlabeled, groups=groups)
        return self.scores_[:, np.newaxis].copy()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R² on the documents that are coded.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents.
        y : array-like of shape (n_documents,) or str
            As for :meth:`fit`. If that had two values, they count as 0 and 1.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each document.

        Returns
        -------
        float
            1 is perfect, and 0 is no better than the mean of ``y``.
        """
        check_aligned(X, y=y)
        scores = self.predict(X)
        labels = as_shares(read_labels(y, X, len(scores)), self._levels)
        if (is_coded := ~np.isnan(labels)).sum() < 2:
            raise ValueError(
                f"R² needs two coded documents, and y has {is_coded.sum()}. In "
                "cross-validation, pass only the coded documents, and the others as "
                "unlabeled."
            )
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_coded]
        return float(
            r2_score(labels[is_coded], scores[is_coded], sample_weight=weights)
        )

    def positions(
        self, X: Any, by: Any, *, groups: Any = None, confidence: float = 0.95
    ) -> Table:
        """Place parties, speakers or papers, each by all of its documents.

        Without labels, a position rests on how much more often than the corpus they
        use each anchor, and on their mean score only as far as anchors are rare, since
        that mean mixes topic with side. With labels it is the mean of their scores,
        which lies nearer to the middle than their mean rating does. For that, with its
        interval, use ``regress("score ~ 0 + party", data, coded=...)``.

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
            of anchors or labels, and is NaN where there is only one unit.
        """
        check_confidence(confidence)
        check_aligned(X, by=by, groups=groups)
        documents = self._read(mark_labels(X, by, groups))
        if not len(documents):
            raise ValueError("X has no documents.")
        values, codes = number_sorted("by", by, X, len(documents))
        units = number_groups(groups, X, len(documents))
        scores = Rule(**self._rule).apply(self._blocks(documents))
        if len(self.validation_["n"]):
            found = place_by_means(scores, codes, units)
        else:
            words = fitted_words(self.embedding_)
            text = encode_words(words, tokens_of(documents.corpus))
            counts = AnchorCounts.of(words, self.anchor_report_, text)
            found = place_by_anchors(counts, scores, codes, units)
        names, table = as_column(values), found.intervals(confidence)
        if (is_alone := np.isnan(found.std)).any():
            warn(
                f"These values of by have only one document or group, and so no "
                f"interval: {name_words(names[is_alone].tolist())}. Cut long documents "
                "into paragraphs or sentences to get one."
            )
        return {
            "by": names,
            "n_documents": np.bincount(codes).astype(np.int64),
            **{name: table[name] for name in ("score", "low", "high")},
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
            result of :meth:`predict`. A pair of words gives half to each.
        """
        explainer = self._explainer(dimension)
        documents = self._read(as_one_document(document))
        if len(documents) != 1:
            raise ValueError(f"explain takes one document; got {len(documents):,}.")
        spelled = explainer.features.spell(tokens_of(documents.corpus))
        return explainer.explain(documents.texts[0], spelled, self._blocks(documents))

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
        explainer = self._explainer(dimension)
        words = explainer.words
        is_ranked = words.trusted_words(min_count)
        is_ranked[used_rows(self.anchor_report_, words.vocabulary, self._name)] = False
        effects = np.full(len(is_ranked), np.nan)
        effects[is_ranked] = explainer.score_words(np.flatnonzero(is_ranked))
        key = effects if pole == "positive" else -effects
        return words.rank(effects, n, key=key, leave_out=np.flatnonzero(np.isnan(key)))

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
        return np.array([self._name], dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, those of the word model too, as ``embedding__sigma``.

        Parameters
        ----------
        **params : dict
            The new values. If ``embedding`` is ``None`` and one of its parameters is
            among them, it becomes the light word model, with ``min_count=5``.

        Returns
        -------
        self
            The estimator.
        """
        is_nested = any(name.startswith("embedding__") for name in params)
        if is_nested and params.get("embedding", self.embedding) is None:
            params["embedding"] = light_model()
        return super().set_params(**params)

    @property
    def _progress(self) -> int | str:
        """``verbose`` as the other estimators spell it."""
        return self.verbose if self.verbose or self.verbose is False else "auto"

    def _check_parameters(self) -> Poles:
        check_encoder(self.encoder)
        check_flag("warm_start", self.warm_start)
        count_threads(self.n_jobs)
        check_verbose(self.verbose)
        return Poles.of(self.anchors)

    def _text_column(self, model: PriorBernoulliEmbedding) -> Any:
        return model.text_column if self.text_column is None else self.text_column

    def _read_for_fit(
        self,
        source: WordSource,
        poles: Poles,
        documents: Documents,
        unlabeled: Any,
        encoder: Encoder,
    ) -> Reading:
        """Do the part of the fit that needs no label, unless the last fit's will do."""
        origin = [poles, encoder, describe_settings(self.embedding, self.random_state)]
        origin.append(documents.identity)
        more = None
        if unlabeled is not None:
            given = unlabeled() if callable(unlabeled) else unlabeled
            try:
                more = Documents(given, self._text_column(source.model), source.read)
                origin.append(more.identity)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"In unlabeled, which is read like X: {error}") from error
            if not len(more) and isinstance(given, Iterator):
                warn(
                    "unlabeled is an iterator that gave no documents. If an earlier "
                    "fit used it up, pass a list, or a function that returns them."
                )
        seen = getattr(self, "_seen", None)
        if self.warm_start and seen is not None and seen.origin == origin:
            return seen
        anchors, corpus = name_dimension(self.anchors), more.corpus if more else None
        return read_documents(
            origin, source, anchors, documents, corpus, encoder, self._progress
        )

    def _read(self, X: Any) -> Documents:
        check_is_fitted(self)
        model = self.embedding_
        marked = mark_labels(X, *self._label_columns)
        return Documents(marked, self._text_column(model), fitted_words(model).read)

    def _get_encoder(self) -> Encoder:
        if not self._encoder.is_from(self.encoder):  # It was set after the fit.
            check_encoder(self.encoder)
            self._encoder = Encoder(self.encoder)
        return self._encoder

    def _blocks(self, documents: Documents) -> Blocks:
        features, tokens, encoded = (
            Features(**self._features),
            tokens_of(documents.corpus),
            None,
        )
        if width := features.encoder_width:
            encoder = self._get_encoder()
            encoder.compare(**self._probe)
            encoded = encoder.encode(documents.texts, width, self._progress)
        words = fitted_words(self.embedding_)
        return features.blocks(words, features.spell(tokens), encoded)

    def _find_std(self, blocks: Blocks) -> Vector:
        features, stored = Features(**self._features), self._basis
        design = Design.of(blocks, dot(blocks, features.anchor_weights))
        if stored is None:
            return np.sqrt(variance_without_labels(design))
        bounds = stored["bounds"]
        tokens = Tokens(stored["ids"], bounds[:-1], bounds[1:], stored["words"])
        encoded = stored["encoded"] if features.encoder_width else None
        coded = features.blocks(
            fitted_words(self.embedding_), features.spell(tokens), encoded
        )
        basis = Design.of(coded, dot(coded, features.anchor_weights))
        uncertainty = Uncertainty.of(basis, stored["variances"], basis.kernels(basis))
        return stored["std_unit"] * np.sqrt(uncertainty.at(design))

    def _explainer(self, dimension: str | None) -> Explainer:
        check_is_fitted(self)
        if dimension is not None and dimension != self._name:
            raise ValueError(
                f"dimension must be {quote(self._name)} or None; got "
                f"{quote(dimension)}. Other arguments go by name, as in n=10."
            )
        words, features = fitted_words(self.embedding_), Features(**self._features)
        return Explainer(words, features, Rule(**self._rule), self._get_encoder())

    def _rebuild(self) -> None:
        self._encoder, self._seen = Encoder(self.encoder), None

    def _check_state(self) -> None:
        check_state(vars(self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _store_basis(seen: Reading, learned: crossfit.Learned) -> State | None:
    """Keep the coded documents from which ``return_std`` is worked out."""
    if not len(rows := learned.basis):
        return None
    spelled = seen.features.spell(tokens_of(seen.corpus).select(rows))
    ids, bounds = spelled.text.gather()
    none = np.empty((len(rows), 0), dtype=np.float32)
    return {
        "ids": ids,
        "bounds": bounds,
        "words": spelled.words,
        "encoded": none if seen.encoded is None else seen.encoded[rows],
        "variances": learned.variances,
        "std_unit": learned.std_unit,
    }

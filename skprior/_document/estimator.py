"""The GlobalPVDBOW estimator."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._base.text import TextEstimator
from skprior._base.words import WordQueries
from skprior._corpus.corpus import Corpus
from skprior._document.features import (
    check_ngrams,
    encode_classes,
    index_features,
    join_tokens,
)
from skprior._document.fitting import fit_vectors
from skprior._document.inference import FrozenModel, infer
from skprior._document.patterns import fit_miner, index_patterns, make_miner
from skprior._document.schema import SCHEMA
from skprior._document.settings import INFERENCES, Settings
from skprior._patterns.miner import TPDMiner
from skprior._runtime.validation import check_option, check_stored_array, warn


@public
class GlobalPVDBOW(ClassNamePrefixFeaturesOutMixin, WordQueries, TextEstimator):
    """Document vectors, trained with local context and word patterns.

    Each word is predicted from its document's vector, from its neighbours, and from
    the dependence patterns that it belongs to (Xing et al., 2015). ``transform``
    infers a vector from the frozen weights, the same one on every call.

    Read more in the :ref:`User Guide <documents>`.

    Parameters
    ----------
    n_components : int, default=100
        The length of the vectors, up to 4,096.
    miner : {"tpd", "apriori"}, TPDMiner or None, default="tpd"
        Finds the patterns. It is cloned, and fitted on this model's tokens and
        vocabulary. ``"tpd"`` stands for ``TPDMiner()``, and ``"apriori"`` for
        ``TPDMiner(method="apriori", min_support=0.02, stop_words="english")``.
        Parameters such as ``miner__theta0`` can be set on these presets too.
    window : int, default=10
        The words on each side that predict a word. With 0 and ``miner=None`` the
        model is plain PV-DBOW.
    loss : {"hierarchical", "negative"}, default="hierarchical"
        Hierarchical softmax, as in the paper, or negative sampling.
    n_negative : int, default=5
        The negatives for each prediction, with ``loss="negative"``.
    ngram_range : tuple of (int, int), default=(1, 1)
        The shortest and longest runs of words, up to 10, that a document predicts.
        ``min_count`` applies to them as to words.
    weighting : {None, "nb"}, default=None
        ``"nb"`` uses ``y`` to give up to five times the weight to words and n-grams
        that tell the classes apart. Keep such a model inside cross-validation.
    context_weight : float, default=0.1
        The weight of the local context; the paper's is 1. Below 1 it is the share
        of neighbours that are used, so it also sets the time that they take.
    pattern_weight : float, default=0.1
        The same for patterns, of which at most four count for a word.
    inference : {"auto", "optimize", "pool"}, default="auto"
        ``"optimize"`` fits a document's vector to the frozen weights. ``"pool"``
        sums a vector for each of its words and n-grams. ``"auto"`` pools, which
        classifies better with either loss. It can be changed without a new fit.
    shuffle : bool, default=True
        Shuffle the documents on every pass. ``False`` lets their order leak into
        ``document_vectors_``, and exists to study that effect.
    subsample : float or None, default=1e-3
        Skip occurrences of words whose share of the text is well above this, as
        word2vec does. 0 or ``None`` keeps all.
    max_iter : int or "auto", default="auto"
        Passes over the text. ``"auto"`` is 10 from five million tokens up, and
        rises to 100 for small corpora.
    learning_rate : float, default=0.05
        The first step size, which falls linearly to zero.
    lowercase : bool, default=True
        Convert all words to lower case.
    stop_words : "english", collection of str or None, default=None
        Words to leave out.
    tokenizer : callable or None, default=None
        A function from a string to its tokens, in place of the built-in one.
    token_pattern : str, default=None
        A regular expression that matches one token, in place of the built-in
        tokeniser. Unlike a ``tokenizer``, it can be saved.
    min_count : int, default=5
        Leave out words and n-grams that occur fewer times.
    max_features : int or None, default=None
        Keep only this many of the most frequent words, and n-grams of those.
    text_column : str or None, default=None
        The column to read from a DataFrame that has several columns of text.
    n_jobs : int or None, default=None
        The number of threads; -1 is all cores. A fit repeats exactly only on one.
    verbose : int, default=0
        1 shows progress bars.
    random_state : int, RandomState, Generator or None, default=None
        The seed for the first vectors, the shuffling and all sampling.

    Attributes
    ----------
    document_vectors_ : ndarray of shape (n_documents, n_components)
        The vectors of ``X`` as trained. They are not comparable with those of
        ``transform``, so use ``fit_transform`` to get features.
    word_vectors_ : ndarray of shape (n_words, n_components)
        The words' vectors as context. Without a window, vectors in the space of
        pooled documents.
    dependence_vectors_ : ndarray of shape (n_patterns, n_components)
        A vector for each of ``miner_.patterns_``.
    miner_ : TPDMiner or None
        The fitted miner, which reads text as this model does.
    vocabulary_ : dict of str to int
        The row of each word, most frequent first.
    word_counts_ : ndarray of shape (n_words,)
        The number of times that each word occurs.
    loss_curve_ : list of float
        The mean loss of a prediction in each pass.
    n_iter_ : int
        The number of passes made.

    See Also
    --------
    TPDMiner : Finds the patterns.

    Examples
    --------
    >>> from skprior import GlobalPVDBOW
    >>> texts = 20 * ["red wine and cheese", "white wine and fish",
    ...               "the senate passed a bill", "the house passed a law"]
    >>> model = GlobalPVDBOW(n_components=8, random_state=0).fit(texts)
    >>> wine, fish, law = model.transform(["red wine", "fish", "a senate law"])
    >>> bool(wine @ fish > wine @ law)
    True
    """

    _schema = SCHEMA

    def __init__(
        self,
        n_components: int = 100,
        *,
        miner: str | TPDMiner | None = "tpd",
        window: int = 10,
        loss: str = "hierarchical",
        n_negative: int = 5,
        ngram_range: tuple[int, int] = (1, 1),
        weighting: str | None = None,
        context_weight: float = 0.1,
        pattern_weight: float = 0.1,
        inference: str = "auto",
        shuffle: bool = True,
        subsample: float | None = 1e-3,
        max_iter: int | str = "auto",
        learning_rate: float = 0.05,
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        token_pattern: str | None = None,
        min_count: int = 5,
        max_features: int | None = None,
        text_column: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.miner = miner
        self.window = window
        self.loss = loss
        self.n_negative = n_negative
        self.ngram_range = ngram_range
        self.weighting = weighting
        self.context_weight = context_weight
        self.pattern_weight = pattern_weight
        self.inference = inference
        self.shuffle = shuffle
        self.subsample = subsample
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.min_count = min_count
        self.max_features = max_features
        self.text_column = text_column
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, unlabeled: Any = None) -> Self:
        """Mine the patterns and train the vectors.

        Parameters
        ----------
        X : documents
            Strings, token lists, a DataFrame or a :class:`Corpus`.
        y : array-like of shape (n_documents,), default=None
            Class labels, used only with ``weighting="nb"``.
        unlabeled : documents or callable, default=None
            More text to learn from, or a function without arguments that returns
            it. Pass a function in cross-validation, which slices any fit parameter
            that is as long as ``X``.

        Returns
        -------
        self
            The fitted model.
        """
        self._check_parameters()
        settings = Settings.from_parameters(vars(self))
        corpus = self._read(X)
        n_documents = len(corpus)
        if n_documents == 0:
            raise ValueError("X holds no documents; fit needs at least one.")
        classes = encode_classes(y, n_documents) if self.weighting else None
        if unlabeled is not None:
            corpus = self._add_unlabeled(corpus, unlabeled)
        with self._fitting():
            self._fit_vocabulary(corpus)
            encoded = self._encode(corpus)
            self.miner_ = make_miner(self.miner)
            if self.miner_ is not None:
                fit_miner(self.miner_, encoded, settings, self._text_parameters())
            patterns = index_patterns(self.miner_, self.vocabulary_)
            fitted = fit_vectors(
                settings, encoded, self.word_counts_, patterns, classes
            )
            self.document_vectors_ = fitted.document_vectors[:n_documents]
            self.word_vectors_ = fitted.word_vectors
            self.dependence_vectors_ = fitted.dependence_vectors
            self.loss_curve_, self.n_iter_ = fitted.loss_curve, len(fitted.loss_curve)
            self._features = fitted.features
            self._ngram_order = fitted.features.order
            self._ngram_keys = fitted.features.keys
            self._frozen = fitted.frozen._asdict()
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Infer a vector for each document, from that document alone.

        Parameters
        ----------
        X : documents
            Strings, token lists, a DataFrame or a :class:`Corpus`.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            Rows of length 1, or zeros for a document with no known word.
        """
        check_is_fitted(self)
        return self._transform(self._read(X))

    def most_similar(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """Find the words whose vectors are nearest to a word's.

        Parameters
        ----------
        word : str
            A word of the vocabulary.
        n : int, default=10
            The number of words to return.

        Returns
        -------
        list of (str, float)
            Words and their cosine similarities, nearest first.
        """
        check_is_fitted(self)
        return self._most_similar(self.word_vectors_, word, n)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, those of a preset miner included.

        Parameters
        ----------
        **params : dict
            Values by name. ``miner__<name>`` turns a preset into its ``TPDMiner``.

        Returns
        -------
        self
            This estimator.
        """
        nested = [name for name in params if name.startswith("miner__")]
        if nested:
            # A copy, since a search hands one miner to many candidates.
            params["miner"] = make_miner(params.get("miner", self.miner))
            if params["miner"] is None:
                raise ValueError(f"{nested[0]} cannot be set while miner is None.")
        if "tokenizer" in params and (fitted := getattr(self, "miner_", None)):
            fitted.tokenizer = params["tokenizer"]  # so that save's advice works
        return super().set_params(**params)

    @property
    def _n_features_out(self) -> int:
        return self.word_vectors_.shape[1]

    def _add_unlabeled(self, corpus: Corpus, unlabeled: Any) -> Corpus:
        documents = unlabeled() if callable(unlabeled) else unlabeled
        try:
            more = self._read(documents)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"In unlabeled, which is read like X: {error}") from error
        if len(more) == 0 and isinstance(documents, Iterator):
            warn(
                "unlabeled is an iterator that gave no documents. If an earlier fit "
                "used it up, pass a list, or a function that returns the documents."
            )
        tokens = join_tokens(corpus._tokens, more._tokens)
        return Corpus._from_parts(tokens, None, None, corpus._tokenisation)

    def _transform(self, corpus: Corpus) -> NDArray[np.float32]:
        check_option("inference", self.inference, INFERENCES)
        return infer(
            FrozenModel(**self._frozen),
            self._features,
            self._encode(corpus),
            optimize=self.inference == "optimize",
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        Settings.from_parameters(vars(self))
        if (miner := make_miner(self.miner)) is not None:
            miner._check_parameters()

    def _rebuild(self) -> None:
        n_words = len(self.vocabulary_)
        self._features = index_features(n_words, self._ngram_order, self._ngram_keys)

    def _check_state(self) -> None:
        super()._check_state()
        n_words, n_patterns = len(self.vocabulary_), 0
        words = self.word_vectors_
        check_stored_array("word_vectors_", words, np.float32, (n_words, None))
        try:
            model = FrozenModel(**self._frozen)
            if self.miner_ is not None:
                TPDMiner._check_state(self.miner_)
                n_patterns = len(self.miner_.patterns_)
        except (TypeError, AttributeError) as error:
            raise ValueError(f"The model is damaged: {error}") from None
        check_ngrams(n_words, self._ngram_order, self._ngram_keys)
        model.check(n_words + len(self._ngram_keys), words.shape[1])
        for name, n_rows in [("document", None), ("dependence", n_patterns)]:
            name, shape = f"{name}_vectors_", (n_rows, words.shape[1])
            check_stored_array(name, getattr(self, name), np.float32, shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.weighting == "nb"
        return tags

"""The GlobalPVDBOW estimator."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.pretrained import OutsideVectors, look_up
from skprior._base.stored import public
from skprior._base.supervised import SupervisedModel, TrainingSet
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._corpus.reading import as_one_document
from skprior._document.blending import SAMPLE_SIZE, Blend, fit_blend
from skprior._document.explanation import split_vector
from skprior._document.patterns import fit_miner, index_mined, make_miner
from skprior._document.schema import SCHEMA
from skprior._patterns.access import check_miner_parameters, check_miner_state
from skprior._patterns.miner import TPDMiner
from skprior._pvdbow.features import check_ngrams, index_ngrams
from skprior._pvdbow.fit import fit_vectors
from skprior._pvdbow.inference import N_STEPS, FrozenModel, infer
from skprior._pvdbow.pooling import pool_documents
from skprior._pvdbow.settings import PVDBOWSettings
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import check_option, check_stored_array
from skprior._stats.intervals import Table
from skprior._supervised.explanation import Parts
from skprior._supervised.sparse import Matrix
from skprior._text.encoded import EncodedCorpus
from skprior._text.vocabulary import build_vocabulary


@public
class GlobalPVDBOW(SupervisedModel):
    """Document vectors, trained with local context and word patterns.

    Each word is predicted from its document's vector, from its neighbours, and from
    the dependence patterns that it belongs to (Xing et al., 2015). ``transform``
    infers a vector from the frozen weights, the same one on every call. Given
    labels, it appends class columns, so that it needs only a classifier after it.

    Read more in the :ref:`User Guide <documents>`.

    Parameters
    ----------
    n_components : int, default=100
        The length of the vectors, up to 4,096.
    supervised : bool or "auto", default="auto"
        "auto" adds class columns after the ``n_components`` whenever ``fit`` is given
        ``y``: one for two classes or a number, else one for each class or label. Each
        is a linear model of word and character n-grams and of the vector. ``True``
        requires labels, and ``False`` leaves the columns out.
    pretrained : mapping, DataFrame, model, callable or None, default=None
        Word vectors of any length, to be pooled and blended into the
        ``n_components``: a mapping, a DataFrame with a row for each word, a frozen
        embedding, a model of gensim, fastText or spaCy, a sentence encoder, or a
        function from a list of words to an array. Only ``fit`` reads it, and ``clone``
        shares it.
    miner : {"tpd", "apriori"}, TPDMiner or None, default="tpd"
        Finds the patterns. It is cloned, and fitted on this model's tokens and
        vocabulary. ``"tpd"`` stands for ``TPDMiner(max_patterns=10_000)``, and
        ``"apriori"`` for ``TPDMiner(method="apriori", min_support=0.02,
        stop_words="english")``. Parameters such as ``miner__theta0`` can be set on
        these presets too.
    window : int, default=10
        The words on each side that predict a word. With 0 and ``miner=None`` the
        model is plain PV-DBOW.
    loss : {"negative", "hierarchical"}, default="negative"
        Negative sampling, or the paper's hierarchical softmax, which is slower.
    n_negative : int, default=3
        The negatives for each prediction, with ``loss="negative"``.
    ngram_range : tuple of (int, int), default=(1, 1)
        The shortest and longest runs of words, up to 10, that a document predicts.
        ``min_count`` applies to them as to words. Class columns read runs of up to the
        longest, and always words and pairs.
    weighting : {None, "nb"}, default=None
        ``"nb"`` uses ``y`` to give up to five times the weight to words and n-grams
        that tell the classes apart. Keep such a model inside cross-validation.
    context_weight : float, default=0.1
        The weight of the local context; the paper's is 1. Below 1 it is the share
        of neighbours that are used, so it also sets the time that they take.
    pattern_weight : float, default=0.1
        The same for patterns, of which at most four count for a word.
    inference : {"pool", "optimize"}, default="pool"
        ``"pool"`` sums a vector for each of a document's words and n-grams.
        ``"optimize"`` fits its vector to the frozen weights, which is slower and
        classifies less well. It can be changed without a new fit. Class columns always
        pool, and ``pretrained`` cannot go with ``"optimize"``.
    shuffle : bool, default=True
        Shuffle the documents on every pass. ``False`` lets their order leak into
        ``document_vectors_``, and exists to study that effect.
    subsample : float or None, default=1e-3
        Skip occurrences of words whose share of the text is well above this, as
        word2vec does. 0 or ``None`` keeps all.
    max_iter : int or "auto", default="auto"
        Passes over the text. ``"auto"`` is 2 from five million tokens up, and
        rises to 100 for small corpora.
    learning_rate : float, default=0.15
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
        Leave out words and n-grams that occur fewer times. Class columns and
        ``pretrained`` use rarer words too.
    max_features : int or None, default=None
        Keep only this many of the most frequent words, and n-grams of those.
    text_column : str or None, default=None
        The column to read from a DataFrame that has several columns of text.
    n_jobs : int or None, default=None
        The number of threads; -1 is all cores.
    reproducible : bool, default=False
        Give the same bits for a seed on any ``n_jobs``, at about 1.6 times the CPU
        time. Without it, a seeded fit repeats only on one thread; see :ref:`threads`.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState, Generator or None, default=None
        The seed for the first vectors, the shuffling and all sampling.

    Attributes
    ----------
    document_vectors_ : ndarray of shape (n_documents, n_components)
        The vectors of ``X`` as trained. They are not comparable with those of
        ``transform``, so use ``fit_transform`` to get features. A model with class
        columns does not keep them.
    word_vectors_ : ndarray of shape (n_words, n_components)
        The words' vectors as context. Without a window, vectors in the space of
        pooled documents.
    dependence_vectors_ : ndarray of shape (n_patterns, n_components)
        A vector for each of ``miner_.patterns_``.
    classes_ : ndarray of shape (n_classes,)
        With class columns: the labels, sorted. The one column of two classes is
        positive for the second.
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
    >>> labels = 20 * ["food", "food", "law", "law"]
    >>> model = GlobalPVDBOW(8, random_state=0).fit(texts, labels)
    >>> model.get_feature_names_out()[-2:].tolist()
    ['globalpvdbow7', 'law']
    """

    _schema = SCHEMA
    document_vectors_: NDArray[np.float32]

    def __init__(
        self,
        n_components: int = 100,
        *,
        supervised: bool | str = "auto",
        pretrained: Any = None,
        miner: str | TPDMiner | None = "tpd",
        window: int = 10,
        loss: str = "negative",
        n_negative: int = 3,
        ngram_range: tuple[int, int] = (1, 1),
        weighting: str | None = None,
        context_weight: float = 0.1,
        pattern_weight: float = 0.1,
        inference: str = "pool",
        shuffle: bool = True,
        subsample: float | None = 1e-3,
        max_iter: int | str = "auto",
        learning_rate: float = 0.15,
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        token_pattern: str | None = None,
        min_count: int = 5,
        max_features: int | None = None,
        text_column: Any = None,
        n_jobs: int | None = None,
        reproducible: bool = False,
        verbose: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.supervised = supervised
        self.pretrained = pretrained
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
        self.reproducible = reproducible
        self.verbose = verbose
        self.random_state = random_state

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Infer a vector for each document, from that document alone.

        Parameters
        ----------
        X : documents
            Strings, token lists, a DataFrame or a :class:`Corpus`.

        Returns
        -------
        ndarray of shape (n_documents, n_components + n_class_columns)
            A vector of length 1, or zeros for a document with no known word. Then any
            class columns: positive for the class, or the predicted number.
        """
        return self._transform(self._read_fitted(X))

    def explain(self, document: Any, label: Any = None) -> Table:
        """Split a document's class column among its words and n-grams.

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
            the largest first whichever its sign, and last the ``<baseline>`` that no
            feature accounts for. They include what a word adds through its characters
            and the dense vector, and sum to the column in :meth:`transform`: to minus
            that for the first of two classes.
        """
        corpus = self._read(as_one_document(document))
        if len(corpus) != 1:
            raise ValueError(f"explain takes one document; got {len(corpus):,}.")
        return self._explain_class(corpus, label)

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
        return self._fitted().most_similar(self.word_vectors_, word, n)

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

    if not TYPE_CHECKING:  # A type checker would then allow any attribute.

        def __getattr__(self, name: str) -> Any:
            if name == "document_vectors_" and "_class_columns" in vars(self):
                raise AttributeError(
                    "A model with class columns keeps no document_vectors_. Use "
                    "transform, or fit with supervised=False."
                )
            return self.__getattribute__(name)

    def _fit_embedding(self, data: TrainingSet) -> None:
        settings, corpus = PVDBOWSettings.from_parameters(vars(self)), data.corpus
        classes = None
        if self.weighting:
            if data.target is None or data.target.kind != "classes":
                raise ValueError("weighting='nb' needs one class for each row in y.")
            classes = data.target.values
        try:
            self._fit_vocabulary(corpus)
        except ValueError:  # No word reaches min_count, which labels can make up for.
            if not self._has_classes(data):
                raise
            self._store_vocabulary(self._choose_vocabulary(corpus, 1), corpus)
        outside = None
        if self.pretrained is not None:  # A bad source fails before the training.
            self._fit_rare_words(corpus)
            words = self._pretrained_words()
            outside = look_up(self.pretrained, words, self.lowercase)
        seed = draw_seed(self.random_state)
        vectors = self._fit_vectors(settings, self._encode(corpus), classes, seed)
        if not self._has_classes(data):  # They would be a third of a served model.
            self.document_vectors_ = vectors[: len(data.X)]
        if outside is not None:
            self._fit_blend(outside, self._encode_all(corpus))

    def _embed(self, corpus: Corpus) -> Matrix:
        self._check_inference(is_blended=hasattr(self, "_blend"))
        return self._infer(self._encode_all(corpus), self.inference == "optimize")

    def _dense_features(
        self, corpus: Corpus, vectors: Matrix | None
    ) -> dict[str, Matrix]:
        if vectors is None or self.inference == "optimize":
            vectors = self._infer(self._encode_all(corpus))
        return {"vector": vectors}

    def _dense_parts(self, corpus: Corpus) -> dict[str, Parts]:
        blend = Blend(**self._blend) if hasattr(self, "_blend") else None
        model, document = FrozenModel(**self._frozen), self._encode_all(corpus)
        return {"vector": split_vector(model, self._features, blend, document)}

    def _n_own_columns(self) -> int:
        return self.word_vectors_.shape[1]

    def _longest_term(self) -> int:
        return max(2, int(self.ngram_range[1]))

    def _needs_labels(self) -> bool:
        return super()._needs_labels() or self.weighting == "nb"

    def _known_words(self) -> dict[str, int]:
        return getattr(self, "_lexicon", None) or super()._known_words()

    def _encode_all(self, corpus: Corpus) -> EncodedCorpus:
        """As ``_encode``, with any rare words numbered after the vocabulary's."""
        lexicon = getattr(self, "_lexicon", self.vocabulary_)
        return EncodedCorpus.with_sorted_phrases(
            tokens_of(corpus), lexicon, self._phrases
        )

    def _fit_rare_words(self, corpus: Corpus) -> None:
        """List the words that only ``min_count`` keeps out of the vocabulary."""
        stop_words = self._fit_rules(corpus)
        words = build_vocabulary(
            tokens_of(corpus),
            min_count=1,
            max_features=self.max_features,
            stop_words=stop_words.words,
            phrases=self._phrases,
        ).rows
        self._rare_words = [word for word in words if word not in self.vocabulary_]
        self._index_words()

    def _fit_vectors(
        self,
        settings: PVDBOWSettings,
        corpus: EncodedCorpus,
        classes: NDArray[np.intp] | None,
        seed: int,
    ) -> Matrix:
        """Set the words', n-grams' and patterns' vectors, and give the documents'."""
        self.miner_ = make_miner(self.miner)
        if self.miner_ is not None:
            fit_miner(self.miner_, corpus, settings, self._text_parameters())
        patterns = index_mined(self.miner_, self.vocabulary_)
        fitted = fit_vectors(
            settings, corpus, self.word_counts_, patterns, classes, seed
        )
        self.word_vectors_ = fitted.word_vectors
        self.dependence_vectors_ = fitted.dependence_vectors
        self.loss_curve_, self.n_iter_ = fitted.loss_curve, len(fitted.loss_curve)
        self._features = fitted.features
        self._ngram_order = fitted.features.order
        self._ngram_keys = fitted.features.keys
        self._frozen = fitted.frozen._asdict()
        return fitted.document_vectors

    def _fit_blend(self, outside: OutsideVectors, corpus: EncodedCorpus) -> None:
        step = -(-len(corpus) // SAMPLE_SIZE)
        sample = corpus.with_tokens(corpus.tokens.select(slice(None, None, step)))
        self._blend = fit_blend(outside, self._infer(sample), sample)._asdict()

    def _pretrained_words(self) -> list[str]:
        return [*self.vocabulary_, *getattr(self, "_rare_words", ())]

    def _index_words(self) -> None:
        self._lexicon = {word: i for i, word in enumerate(self._pretrained_words())}

    def _infer(
        self, corpus: EncodedCorpus, optimize: bool = False
    ) -> NDArray[np.float32]:
        frozen, features = FrozenModel(**self._frozen), self._features
        if optimize:
            return infer(frozen, features, corpus, N_STEPS, self.n_jobs, self.verbose)
        vectors = pool_documents(
            frozen.feature_vectors,
            corpus,
            features=features,
            weights=frozen.feature_weights,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        if hasattr(self, "_blend"):
            Blend(**self._blend).apply(vectors, corpus, self.n_jobs)
        return vectors

    def _check_parameters(self) -> None:
        super()._check_parameters()
        PVDBOWSettings.from_parameters(vars(self))
        self._check_inference(is_blended=self.pretrained is not None)
        if (miner := make_miner(self.miner)) is not None:
            check_miner_parameters(miner)

    def _check_inference(self, is_blended: bool) -> None:
        check_option("inference", self.inference, ["pool", "optimize"])
        if is_blended and self.inference == "optimize":
            raise ValueError(
                "inference='optimize' cannot use pretrained vectors, which are pooled. "
                "Use inference='pool', or fit without pretrained."
            )

    def _rebuild(self) -> None:
        n_words = len(self.vocabulary_)
        self._features = index_ngrams(n_words, self._ngram_order, self._ngram_keys)
        if hasattr(self, "_rare_words"):
            self._index_words()

    def _check_state(self) -> None:
        super()._check_state()
        try:
            self._check_vectors()
            if hasattr(self, "_rare_words") or hasattr(self, "_blend"):
                self._check_blend()
            if hasattr(self, "_class_columns"):
                widths = {"vector": self._n_own_columns()}
                self._class_columns.check(widths, getattr(self, "classes_", None))
        except (TypeError, AttributeError) as error:
            raise ValueError(f"The model is damaged: {error}") from None

    def _check_vectors(self) -> None:
        n_words, n_patterns, words = len(self.vocabulary_), 0, self.word_vectors_
        check_stored_array("word_vectors_", words, np.float32, (n_words, None))
        if self.miner_ is not None:
            check_miner_state(self.miner_)
            n_patterns = len(self.miner_.patterns_)
        check_ngrams(n_words, self._ngram_order, self._ngram_keys)
        n_features = n_words + len(self._ngram_keys)
        FrozenModel(**self._frozen).check(n_features, words.shape[1])
        for name, n_rows in [("document", None), ("dependence", n_patterns)]:
            name, shape = f"{name}_vectors_", (n_rows, words.shape[1])
            if hasattr(self, name):
                check_stored_array(name, getattr(self, name), np.float32, shape)

    def _check_blend(self) -> None:
        n_words = len(self.vocabulary_) + len(self._rare_words)
        n_components, words = self.word_vectors_.shape[1], self._pretrained_words()
        if len(set(words)) != n_words or not all(isinstance(w, str) for w in words):
            raise ValueError("The model is damaged: its rare words are inconsistent.")
        Blend(**self._blend).check(n_words, n_components)

"""The Bernoulli embedding with named dimensions."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from skprior._base.stored import public
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.schema import STATIC


@public
class PriorBernoulliEmbedding(PriorEmbedding):
    """Word and document vectors whose last dimensions have a meaning you choose.

    Each word is predicted from the words around it. Priors on a few anchor words
    tie a dimension to a concept, and training places all other words along it
    (Hurtado Bodell, Arvidsson and Magnusson 2019).

    Parameters
    ----------
    n_components : int, default=100
        Length of the vectors, named dimensions included; at most 4,096. A codebook
        with more classes raises it to their number.
    anchors : dict, default=None
        Maps each dimension's name to its ``"positive"``, ``"negative"`` and,
        optionally, ``"neutral"`` words, or to ``"scores"``, a mapping of words to
        grades on which the poles are 1 and -1. Or a codebook, which maps each class
        to a list of words: a class is a dimension, against the other classes' words,
        and two classes are one, named after and positive for the later in sorted
        order. Words may be phrases, and may hold the wildcards ``*`` and ``?``.
        ``None`` gives the plain Bernoulli embedding.
    prior : {"weak", "strict", "truncated"}, default="weak"
        "weak" pins anchors at 1 or -1 on their dimension, "strict" also pins
        them at 0 on all others, and "truncated" fixes only their sign.
    sigma : float, default=1.0
        Prior variance of every coordinate that has no other prior. The views take
        fixed shares of it.
    gamma : float or "auto", default="auto"
        Prior variance of a pole anchor on its own dimension. "auto" is 1000 for
        the truncated prior and 1e-6 otherwise.
    omega : float or "auto", default="auto"
        Prior variance of a pole anchor on other dimensions. "auto" is 1e-6 for
        the strict prior and 1 otherwise.
    psi : float, default=0.01
        Prior variance of a neutral word on its dimension. With views, neutral words
        also set the dimension's zero, the more firmly the smaller this is.
    supervised : bool or "auto", default="auto"
        "auto" adds class columns whenever ``fit`` is given ``y``, with the anchors as
        their prior: one for two classes or a number, else one for each class or label.
        ``True`` requires labels, and ``False`` ignores them. No other column changes.
    n_views : int or "auto", default="auto"
        How many small fits, with different windows and seeds, inform the named
        dimensions; at most 64. Each word's named coordinates move to their
        consensus. 1 is the paper's single fit. "auto" is 3, or 1 without anchors.
    pretrained : mapping, DataFrame, FrozenEstimator or callable, default=None
        Outside vectors of any length, as a prior on the named dimensions: a mapping
        of word to vector, gensim's ``KeyedVectors``, a DataFrame with a row for each
        word, a frozen embedding, or a function from a list of words to an array.
        Words that it lacks get the usual prior. Only ``fit`` needs it. scikit-learn is
        slow to print a model that holds a large plain dict; a DataFrame and the
        result of :func:`~skprior.io.read_word2vec` print at once.
    tau : float, default=1.0
        Variance of that prior: large trusts the corpus, small the pretrained
        vectors. At 1 they count equally for a word that occurs 300 times.
    window : int, default=4
        Context words on each side; at most 1,000.
    n_negative : int, default=20
        Noise words that each true word is contrasted with; at most 1,000.
    subsample : float or None, default=1e-3
        Words with more than about this share of the text are randomly thinned.
        0 or ``None`` keeps every token.
    frequency_offset : bool, default=True
        Add a fixed term for frequency to each word's logit, so that the vectors
        need not store it and 0 stays neutral. ``False`` is the paper's model.
    max_iter : int or "auto", default="auto"
        Passes over the text. "auto" is 5 from about five million tokens up, and
        rises to 100 for the smallest corpora; beside views, the main fit makes half of
        those, but four at least, and all in the very smallest corpora.
    learning_rate : float, default=0.15
        AdaGrad's peak rate. It warms up first, and falls to 0 at the end.
    early_stopping : bool, default=False
        Hold out some documents, and stop when their ``score`` no longer improves,
        though not within the first fifth of ``max_iter``. One last pass at a
        falling rate follows, and the best pass is kept.
    validation_fraction : float, default=0.1
        Share of the documents that early stopping holds out.
    n_iter_no_change : int, default=2
        Passes without improvement after which to stop early.
    tol : float, default=1e-4
        The least gain in score that counts as improvement.
    init : mapping or FrozenEstimator, default=None
        Vectors to start from: a mapping of word to vector, gensim's
        ``KeyedVectors``, or a fitted embedding in
        :class:`~sklearn.frozen.FrozenEstimator`. A fitted embedding is resumed, and
        words that it lacks are learned afresh. Its named dimensions and slices carry
        over if each dimension keeps its name and at least half of its anchors.
    vectors : {"mean", "word", "context"}, default="mean"
        Whether queries and ``transform`` use ``word_vectors_``,
        ``context_vectors_`` or their mean. It can be changed after ``fit``.
    pooling : {"weighted", "mean", "adapted"}, default="weighted"
        How ``transform`` averages a document's words. "weighted" halves the weight of
        a word that makes up 0.1% of the text. With "adapted", ``fit`` also learns how
        this corpus's documents vary along each named dimension, and the named columns
        follow that, alike in every time slice or category. It can be changed after
        ``fit``, but to "adapted" only if it was fitted so.
    lowercase : bool, default=True
        Lower the case of text, tokens, anchors and queries.
    stop_words : "english" or collection of str, default=None
        Words to drop, unless they are anchors.
    tokenizer : callable, default=None
        Splits a string into tokens. The default finds words in any script that
        puts spaces between them.
    token_pattern : str, default=None
        A regular expression that matches one token, in place of the built-in
        tokeniser. Unlike a ``tokenizer``, it can be saved.
    min_count : int, default=5
        Drop words that occur less often.
    max_features : int, default=None
        Keep only this many of the most frequent words, and the anchors.
    text_column : str, default=None
        The column to read from a DataFrame that has several with text.
    memory : str, path or joblib.Memory, default=None
        A folder in which to cache the views, as in ``Pipeline``. Fits on the same words
        that differ only in the anchors or their prior then share most of their work,
        with the same results. Without a ``random_state``, they share one draw of the
        views. The folder holds vectors and no text.
    n_jobs : int, default=None
        Threads; ``None`` is one and -1 is all cores.
    reproducible : bool, default=False
        Give the same bits for a seed on any ``n_jobs``, at some cost in speed; see
        :ref:`threads`.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState or None, default=None
        With an integer, a fit repeats bit for bit on one thread, or with
        ``reproducible``.

    Attributes
    ----------
    vocabulary_ : dict
        Maps each word to its row, most frequent first.
    word_counts_ : ndarray of shape (n_words,)
        Occurrences of each word in the training text.
    word_vectors_ : ndarray of shape (n_words, n_components)
        The vectors of words as they are predicted (ρ).
    context_vectors_ : ndarray of shape (n_words, n_components)
        The vectors of words as context (α).
    dimension_names_ : list of str
        Names of the last columns, in order.
    anchor_report_ : dict of ndarray
        A row for each anchor, or for each match of a pattern: its ``dimension``,
        ``pole``, ``anchor`` and ``word``, the word's ``count``, whether it was
        ``used`` and, if not, the ``reason``, and the ``score`` that it was given.
        A codebook adds the anchor's ``class``.
    n_views_ : int
        The number of views that were fitted.
    loss_curve_ : list of float
        Negative log-likelihood per token during each pass.
    validation_scores_ : list of float or None
        Held-out score after each pass, with ``early_stopping``.
    classes_ : ndarray of shape (n_classes,)
        With class columns: the labels, sorted. One column is positive for the second.
    n_iter_ : int
        Passes made.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... ).fit(texts)
    >>> lovely, dreary = model.word_scores(["lovely", "dreary"])
    >>> bool(lovely > 0 > dreary)
    True
    >>> model.transform(["a lovely day"]).shape
    (1, 5)
    """

    _schema = STATIC

    def __init__(
        self,
        n_components: int = 100,
        *,
        anchors: Mapping[Any, Any] | None = None,
        prior: str = "weak",
        sigma: float = 1.0,
        gamma: float | str = "auto",
        omega: float | str = "auto",
        psi: float = 0.01,
        supervised: bool | str = "auto",
        n_views: int | str = "auto",
        pretrained: Any = None,
        tau: float = 1.0,
        window: int = 4,
        n_negative: int = 20,
        subsample: float | None = 1e-3,
        frequency_offset: bool = True,
        max_iter: int | str = "auto",
        learning_rate: float = 0.15,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 2,
        tol: float = 1e-4,
        init: Any = None,
        vectors: str = "mean",
        pooling: str = "weighted",
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        token_pattern: str | None = None,
        min_count: int = 5,
        max_features: int | None = None,
        text_column: Any = None,
        memory: Any = None,
        n_jobs: int | None = None,
        reproducible: bool = False,
        verbose: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self._keep_parameters(locals())

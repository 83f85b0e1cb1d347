"""The TPDMiner estimator."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import public
from skprior._base.supervised import read_unlabeled
from skprior._corpus.access import join_corpora, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._runtime.validation import warn
from skprior._text.encoded import EncodedCorpus
from skprior._text.frames import as_table
from skprior._text.stop_words import find_stop_words
from skprior._text.vocabulary import build_vocabulary, rank_words

from . import parameters
from .boilerplate import find_boilerplate
from .index import build_index, count_words
from .matching import match_patterns
from .matrix import MatrixCorpus, as_matrix, check_width, list_words, read_matrix
from .mining import add_single_words, mine
from .results import PatternStore
from .schema import SCHEMA

WordList = Sequence[str] | Mapping[str, int] | None


@public
class TPDMiner(PatternStore):
    """Find sets of words whose dependence no smaller sets explain.

    A set has Theta Pure Dependence (TPD) if the highest-order interaction, theta,
    of its words' presence in documents is significantly beyond ``theta0``. Pairs
    are tested first; a larger set is tested if all of its pairs were accepted.

    Read more in the :ref:`User Guide <patterns>`.

    Parameters
    ----------
    order_range : tuple of (int, int), default=(2, 3)
        The fewest and the most words in a pattern, from 1 to 10. ``(1, 3)`` adds the
        single words, so that the miner can stand alone before a classifier.
    method : {"tpd", "pairwise", "apriori"}, default="tpd"
        ``"pairwise"`` keeps every set of accepted pairs, without its own test.
        ``"apriori"`` keeps every set that reaches ``min_support``.
    theta0 : float, default=1.0
        The size of theta to exceed. For a pair, theta is the log odds ratio.
    alpha : float, default=0.02
        The significance level, or the false discovery rate with ``correction``.
    min_support : int, float or "auto", default="auto"
        The documents that must hold the whole pattern: a count, or a share.
        ``"auto"`` is 5, and 1 for a single word.
    pair_sign : {"positive", "both"}, default="positive"
        ``"both"`` also accepts pairs of words that avoid each other.
    test : {"wald", "likelihood_ratio"}, default="wald"
        The Wald test is a faster approximation of the other.
    correction : {None, "fdr"}, default=None
        ``"fdr"`` applies Benjamini-Hochberg within each order, counting as tests
        the sets that ``min_support`` removed. A table with small cells must then
        pass by its likelihood ratio too.
    max_df : int or float, default=1.0
        Leave out words in more documents than this count, or share.
    max_patterns : int or None, default=100_000
        Keep the strongest sets, besides any single words: by statistic, or by support
        for Apriori. ``None`` keeps all, and turns the next two ``"auto"`` settings
        off, which gives exactly the published procedure.
    max_candidates : int or None, default=20_000_000
        Raise an error as soon as there are more candidate sets than this.
    max_pairs : int, "auto" or None, default="auto"
        Only this many of the strongest pairs are accepted and built upon.
        ``"auto"`` is the larger of 100,000 and ``max_patterns``, or no limit if
        ``order_range`` starts above 2. Not for Apriori.
    skip_boilerplate : bool or "auto", default="auto"
        Leave out the words of headers, signatures and set phrases, English
        function words, numbers and two-letter tokens. ``"auto"`` does so, with a
        warning, only on running text in which many passages recur word for word;
        never on a matrix, with ``vocabulary``, for Apriori, or from single words.
    vocabulary : sequence of str, mapping of str to int, or None, default=None
        The word of each column of a document-term matrix; by default a
        DataFrame's column names, else ``"x0"``, ``"x1"``, and so on. With text,
        only these words are used.
    lowercase : bool, default=True
        Convert all words to lower case.
    stop_words : "english", collection of str or None, default=None
        Words to leave out.
    tokenizer : callable or None, default=None
        A function from a string to its tokens, in place of the built-in one.
    token_pattern : str, default=None
        A regular expression that matches one token, in place of the built-in
        tokeniser. Unlike a ``tokenizer``, it can be saved.
    min_count : int or "auto", default="auto"
        Leave out words that occur fewer times. ``"auto"`` is 5, or 1 if
        ``order_range`` starts at 1.
    max_features : int or None, default=None
        Keep only this many of the most frequent words.
    text_column : str or None, default=None
        The column to read from a DataFrame that has several columns of text.
    n_jobs : int or None, default=None
        The number of threads; -1 is all cores. Results do not depend on it.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.

    Attributes
    ----------
    patterns_ : sequence of tuple of str
        The patterns, strongest first, each in alphabetical order. It reads like a
        list, but builds tuples only when they are asked for.
    theta_ : ndarray of shape (n_patterns,)
        The highest-order interaction. Above order 2 it may have either sign. For a
        single word it is the log odds of being in a document.
    statistic_ : ndarray of shape (n_patterns,)
        The test statistic, on the scale of chi-squared with one degree of freedom.
        A single word has no test, and gets 0.
    pvalues_ : ndarray of shape (n_patterns,)
        The uncorrected p-values. For Apriori these three are computed on first use.
    support_ : ndarray of shape (n_patterns,)
        The number of documents that hold the whole pattern.
    boilerplate_words_ : list of str
        The words that ``skip_boilerplate`` left out, most frequent first.
    vocabulary_ : dict of str to int
        The row of each word, boilerplate included.
    word_counts_ : ndarray of shape (n_words,)
        The number of times that each word occurs.
    n_features_in_ : int
        The number of columns, if ``X`` was a document-term matrix.

    See Also
    --------
    GlobalPVDBOW : Document vectors trained with these patterns as context.

    Examples
    --------
    >>> from skprior import TPDMiner
    >>> texts = 20 * ["red wine", "white wine", "the white house", "the red car"]
    >>> miner = TPDMiner().fit(texts)
    >>> miner.patterns_
    [('car', 'red'), ('car', 'the'), ('house', 'the'), ('house', 'white')]
    >>> miner.transform(["A house, painted white"]).toarray()
    array([[0., 0., 0., 1.]], dtype=float32)
    """

    _schema = SCHEMA
    _min_count_options = ("auto",)
    min_count: Any

    def __init__(
        self,
        order_range: tuple[int, int] = (2, 3),
        *,
        method: str = "tpd",
        theta0: float = 1.0,
        alpha: float = 0.02,
        min_support: int | float | str = "auto",
        pair_sign: str = "positive",
        test: str = "wald",
        correction: str | None = None,
        max_df: int | float = 1.0,
        max_patterns: int | None = 100_000,
        max_candidates: int | None = 20_000_000,
        max_pairs: int | str | None = "auto",
        skip_boilerplate: bool | str = "auto",
        vocabulary: WordList = None,
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        token_pattern: str | None = None,
        min_count: int | str = "auto",
        max_features: int | None = None,
        text_column: Any = None,
        n_jobs: int | None = None,
        verbose: int | str = "auto",
    ) -> None:
        self.order_range = order_range
        self.method = method
        self.theta0 = theta0
        self.alpha = alpha
        self.min_support = min_support
        self.pair_sign = pair_sign
        self.test = test
        self.correction = correction
        self.max_df = max_df
        self.max_patterns = max_patterns
        self.max_candidates = max_candidates
        self.max_pairs = max_pairs
        self.skip_boilerplate = skip_boilerplate
        self.vocabulary = vocabulary
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.min_count = min_count
        self.max_features = max_features
        self.text_column = text_column
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: WordList = None,
        unlabeled: Any = None,
    ) -> Self:
        """Mine the patterns of the documents.

        Parameters
        ----------
        X : documents or matrix of shape (n_documents, n_words)
            Strings, token lists, a DataFrame, a :class:`Corpus`, or a sparse or
            dense document-term matrix.
        y : None
            Ignored.
        vocabulary : sequence of str, mapping of str to int, or None, default=None
            Takes the place of the parameter of the same name.
        unlabeled : documents or callable, default=None
            More text to mine, as the embeddings take it. Not for a matrix.

        Returns
        -------
        self
            The fitted miner.
        """
        with self._fitting():
            self._fit(X, vocabulary, unlabeled)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: WordList = None,
        unlabeled: Any = None,
    ) -> sparse.csr_matrix:
        """Mine the patterns and find them in the same documents, reading them once.

        Parameters
        ----------
        X : documents or matrix of shape (n_documents, n_words)
            As for :meth:`fit`.
        y : None
            Ignored.
        vocabulary : sequence of str, mapping of str to int, or None, default=None
            As for :meth:`fit`.
        unlabeled : documents or callable, default=None
            As for :meth:`fit`.

        Returns
        -------
        sparse matrix of shape (n_documents, n_patterns)
            The same as ``fit(X).transform(X)``.
        """
        with self._fitting():
            return self._transform(self._fit(X, vocabulary, unlabeled))

    def transform(self, X: Any, *, vocabulary: WordList = None) -> sparse.csr_matrix:
        """Mark the patterns that each document holds.

        Parameters
        ----------
        X : documents or matrix of shape (n_documents, n_words)
            Any form that :meth:`fit` takes.
        vocabulary : sequence of str, mapping of str to int, or None, default=None
            The words of a matrix whose columns are not those seen in ``fit``.

        Returns
        -------
        sparse matrix of shape (n_documents, n_patterns)
            1 where a document holds all of a pattern's words; CSR, float32. A sparse
            array if scikit-learn's ``sparse_interface`` setting asks for one.
        """
        check_is_fitted(self)
        words = list_words(vocabulary)
        corpus = self._read(X, words, default_words=self._columns)
        if isinstance(corpus, MatrixCorpus) and corpus.columns is None:
            if not hasattr(self, "n_features_in_"):
                raise ValueError(
                    "The miner was fitted on text, so it cannot tell the words of a "
                    "matrix. Pass them as vocabulary."
                )
            check_width(corpus.n_columns, self.n_features_in_)
        return self._transform(corpus)

    def _fit(self, X: Any, vocabulary: WordList, unlabeled: Any) -> Corpus:
        """Mine all documents, and give those of X."""
        self._check_parameters()
        words = list_words(self.vocabulary if vocabulary is None else vocabulary)
        min_count = self._get_settings().least_count
        corpus = own = self._read(X, words)
        if unlabeled is not None:
            more = read_unlabeled(unlabeled, lambda text: self._read(text, words))
            if isinstance(own, MatrixCorpus) or isinstance(more, MatrixCorpus):
                raise ValueError("unlabeled needs text. Stack matrices into one X.")
            corpus = join_corpora(own, more)
        tokens, stop_words = tokens_of(corpus), self._fit_rules(corpus)
        if isinstance(corpus, MatrixCorpus):
            rows = {word: row for row, word in enumerate(tokens.types)}
            encoded = EncodedCorpus(tokens, rows)
            self._mine(encoded, stop_words.words, counts=corpus.totals)
            self._columns, self.n_features_in_ = corpus.columns, corpus.n_columns
        else:
            found = build_vocabulary(
                tokens,
                min_count=min_count,
                max_features=None,  # Applied later, to what max_df leaves.
                stop_words=stop_words.words,
                phrases=stop_words.phrases,
            )
            self._mine(EncodedCorpus(tokens, found.rows, found.phrases), only=words)
            self._phrases = found.phrases
        if not self.vocabulary_:
            raise ValueError(
                f"No word is left after min_count={min_count}, max_df="
                f"{self.max_df}, stop_words and vocabulary. Loosen one of them."
            )
        if self.boilerplate_words_ and self.skip_boilerplate == "auto":
            warn(
                "Many passages recur word for word, as headers and signatures do, "
                f"so TPDMiner left {len(self.boilerplate_words_):,} of "
                f"{len(self.vocabulary_):,} words out of its sets of words; "
                "boilerplate_words_ lists them. Set skip_boilerplate=False to mine "
                "every word, or True to leave them out without this warning."
            )
        return own

    def _fit_encoded(self, corpus: EncodedCorpus) -> Self:
        """Fit on another model's tokens, within that model's vocabulary.

        That model can train without patterns, so to have no word left is no error.
        """
        self._check_parameters()
        with self._fitting():
            stop_words = find_stop_words(
                self.stop_words, self._rules(), corpus.vocabulary
            )
            self._mine(corpus, stop_words.words, list_words(self.vocabulary))
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        parameters.check_settings(self._get_settings())

    def _get_settings(self) -> parameters.MinerSettings:
        names = [field.name for field in fields(parameters.MinerSettings)]
        return parameters.MinerSettings(**{name: getattr(self, name) for name in names})

    def _read(
        self,
        X: Any,
        words: list[str] | None = None,
        default_words: list[str] | None = None,
    ) -> Corpus:
        if self.text_column is not None and as_table(X) is not None:
            return super()._read(X)
        matrix, names = as_matrix(X)
        if matrix is None:
            return super()._read(X)
        if words is None:
            words = names or default_words
        return read_matrix(matrix, words, self._rules())

    def _mine(
        self,
        corpus: EncodedCorpus,
        stop_words: Collection[str] = (),
        only: list[str] | None = None,
        counts: np.ndarray | None = None,
    ) -> None:
        """Set all fitted state, from the words in `only` if that is given.

        A matrix lists each word of a document once, and in no order. Its true word
        counts come as `counts`.
        """
        settings, words = self._get_settings(), list(corpus.vocabulary)
        occurrences, supports = count_words(corpus)
        boilerplate = np.zeros(len(words), dtype=bool)
        is_forced = self.skip_boilerplate != "auto"
        if parameters.needs_screening(settings, counts is None, only is not None):
            boilerplate = find_boilerplate(
                corpus, occurrences, supports, is_forced, self.n_jobs
            )
        counts = occurrences if counts is None else counts
        allowed = None if only is None else set(map(self._rules().normalise, only))
        rows = parameters.choose_words(
            settings, words, counts, supports, len(corpus), stop_words, allowed
        )
        self.vocabulary_ = {words[row]: i for i, row in enumerate(rows.tolist())}
        self.word_counts_ = counts[rows]
        self.boilerplate_words_ = [words[row] for row in rows[boilerplate[rows]]]
        self._phrases, self._columns = [], only

        searched = rows[~boilerplate[rows]]
        plan = parameters.make_plan(settings, len(corpus), len(searched))
        frequent = searched[supports[searched] >= plan.min_support]
        ranked = rank_words(frequent.tolist(), words, supports)
        index = build_index(corpus, ranked, supports[ranked], self.n_jobs, self.verbose)
        mined = mine(index, plan)
        if settings.has_words:
            # Unasked, the screen must not take half of a classifier's words.
            others = searched if is_forced else rows
            least = parameters.least_support(settings, len(corpus), order=1)
            others = others[(supports[others] >= least) & ~np.isin(others, ranked)]
            mined = add_single_words(mined, supports[others], plan)
            ranked = np.append(ranked, others)
        self._store(mined, [words[row] for row in ranked], len(corpus), plan)

    def _transform(self, corpus: Corpus) -> sparse.csr_matrix:
        patterns = self._get_patterns()
        # The phrases are stop words of several tokens. A matrix has no such runs.
        phrases = [] if isinstance(corpus, MatrixCorpus) else self._phrases
        encoded = EncodedCorpus.with_sorted_phrases(
            tokens_of(corpus), patterns.ranks, phrases
        )
        found = match_patterns(encoded, patterns, self.n_jobs, self.verbose)
        as_array = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(found) if as_array else found

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

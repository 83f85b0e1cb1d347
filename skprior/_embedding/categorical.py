"""The Bernoulli embedding with named dimensions, for several groups of documents."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.stored import public
from skprior._base.words import Ranking
from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.fitted import Table
from skprior._embedding.schema import CATEGORICAL
from skprior._embedding.slices.categories import (
    CategorySlices,
    make_categories,
    widest_gaps,
)
from skprior._embedding.slices.partition import Coupling, beyond_frequency
from skprior._runtime.validation import check_flag, check_real


@public
class CategoricalPriorEmbedding(PriorEmbedding):
    """Compare what words mean to parties, newspapers or authors.

    Each category has its own word vectors, drawn around shared ones (Rudolph, Ruiz,
    Athey and Blei 2017). Context vectors are shared, and the anchors hold in every
    category, so scores can be compared without alignment.

    The category travels inside ``X``: pass a DataFrame with a text and a category
    column, ``(document, category)`` pairs, or a :class:`Corpus` with categories.
    There may be up to 1,000, as strings, integers or booleans.

    The parameters and attributes of :class:`PriorBernoulliEmbedding` apply too.
    A fit makes ``max_iter`` passes with all documents pooled and then as many by
    category, at a lower rate; for "auto", each stage has half of the static model's.
    ``loss_curve_`` and ``n_iter_`` describe the second stage.

    Parameters
    ----------
    sigma_c : float or "auto", default="auto"
        Variance of a coordinate of a category's word vector around the shared one.
        Smaller makes the categories more alike; "auto" is ``sigma / 100``.
    category_column : str, default="category"
        The column of a DataFrame that holds the categories.
    vectors : {"word", "context", "mean"}, default="word"
        As in the static model, but the default is the word vectors: only they
        differ, and mixing in the context vectors would halve every difference.

    Attributes
    ----------
    categories_ : ndarray of shape (n_categories,)
        The categories, sorted.
    category_counts_ : ndarray of shape (n_categories, n_words)
        Occurrences of each word in each category.
    word_vectors_ : ndarray of shape (n_categories, n_words, n_components)
        Each category's word vectors. The shared vectors are their mean.

    Examples
    --------
    >>> from skprior import CategoricalPriorEmbedding
    >>> steady = ["good warm sun", "bad cold rain"]
    >>> X = [(text, "old") for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, "young") for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = CategoricalPriorEmbedding(
    ...     3, anchors=anchors, sigma_c=1.0, subsample=None, random_state=0
    ... ).fit(X)
    >>> [[old, young]] = model.category_scores(["wicked"])
    >>> bool(old < young)
    True
    """

    _schema = CATEGORICAL
    _partition_kind = "category"
    _size_remedy = "Merge rare categories, or set max_features."

    sigma_c: float | str
    category_column: Any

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
        n_views: int | str = "auto",
        pretrained: Any = None,
        tau: float = 1.0,
        sigma_c: float | str = "auto",
        category_column: Any = "category",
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
        vectors: str = "word",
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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary, and the vectors of each category.

        Parameters
        ----------
        X : DataFrame, iterable of (document, category), or Corpus
            The documents and their categories.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Average the vectors of each document's words, as its category uses them.

        A category that ``fit`` never saw gets the shared vectors, and a warning.

        Parameters
        ----------
        X : DataFrame, iterable of (document, category), or Corpus
            The documents and their categories.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            A named column is the document's position on that dimension.
        """
        return self._transform(self._read_fitted(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Give the mean log-likelihood of held-out text, each document in its category.

        The scheme is that of :meth:`PriorBernoulliEmbedding.score`.

        Parameters
        ----------
        X : DataFrame, iterable of (document, category), or Corpus
            The documents and their categories.
        y : None
            Ignored.

        Returns
        -------
        float
            Log-likelihood of a token and its negatives; higher is better.
        """
        return self._score(X)

    def category_scores(
        self, words: str | Iterable[str], dimension: str | None = None
    ) -> NDArray[np.float32]:
        """Place words on a named dimension in every category.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.

        Returns
        -------
        ndarray of shape (n_words, n_categories)
            Positive towards the positive pole. Where a category never uses a word,
            its score is about the shared one.
        """
        return np.ascontiguousarray(
            self._fitted().word_scores(words, dimension, slice(None)).T
        )

    def most_different(
        self, dimension: str | None = None, n: int = 10, *, whole_vector: bool = False
    ) -> Ranking:
        """List the words on which the categories differ most.

        Frequent words differ more whatever they mean, so each is judged against words
        of like frequency. This ranks something even if nothing differs;
        :func:`~skprior.inspection.difference_test` tells a difference from noise.

        Parameters
        ----------
        dimension : str, default=None
            May be left out if the model has only one, or with ``whole_vector``.
        n : int, default=10
            How many words.
        whole_vector : bool, default=False
            Measure in the whole space. Otherwise the dimension's anchors are left out.

        Returns
        -------
        list of (str, float)
            Words, each with its highest score minus its lowest or, with
            ``whole_vector``, the greatest distance between two of its vectors. The most
            unusual for its frequency comes first.
        """
        check_flag("whole_vector", whole_vector)
        model = self._fitted()
        if self.vectors == "context":
            raise ValueError(
                "All categories share the context vectors; set vectors='word'."
            )
        if whole_vector:
            gaps = model.mix[0] * widest_gaps(self.word_vectors_)
            key = beyond_frequency(gaps, model.counts, model.auto_min_count)
            return model.rank(gaps, n, key=key)
        return model.most_moved(dimension, n)

    def word_scores(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        category: Any = None,
    ) -> NDArray[np.float32]:
        """Place words on a named dimension, as one category uses them.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        category : str or int, default=None
            One of ``categories_``; ``None`` is the shared vectors.

        Returns
        -------
        ndarray of shape (n_words,)
            Positive towards the positive pole.
        """
        model = self._fitted()
        return model.word_scores(words, dimension, model.find_slice(category=category))

    def top_words(
        self,
        dimension: str | None = None,
        n: int = 10,
        *,
        pole: str = "positive",
        min_count: int | str = "auto",
        category: Any = None,
    ) -> Ranking:
        """List the words at one end of a dimension, leaving out its anchors.

        Parameters
        ----------
        dimension : str, default=None
            May be left out if the model has only one.
        n : int, default=10
            How many words.
        pole : {"positive", "negative"}, default="positive"
            Which end.
        min_count : int or "auto", default="auto"
            Leave out rarer words, whose scores are mostly noise. "auto" is 50, or less
            in a small corpus. Unless it is 0, words that the chosen category never
            uses are left out too.
        category : str or int, default=None
            One of ``categories_``; ``None`` is the shared vectors.

        Returns
        -------
        list of (str, float)
            Words and their scores, the most extreme first.
        """
        model = self._fitted()
        return model.top_words(
            dimension, n, pole, min_count, model.find_slice(category=category)
        )

    def most_similar(self, word: str, n: int = 10, *, category: Any = None) -> Ranking:
        """List a word's nearest neighbours in a category, among the words it uses.

        Parameters
        ----------
        word : str
            A word of the vocabulary.
        n : int, default=10
            How many neighbours.
        category : str or int, default=None
            One of ``categories_``; ``None`` is the shared vectors.

        Returns
        -------
        list of (str, float)
            Words and their cosine similarities, the nearest first.
        """
        model = self._fitted()
        return model.neighbours(word, n, model.find_slice(category=category))

    def explain(
        self, document: Any, dimension: str | None = None, *, category: Any = None
    ) -> Table:
        """Split a document's score among its words.

        Parameters
        ----------
        document : str, list of str, (document, category), or row of a DataFrame
            One document.
        dimension : str, default=None
            May be left out if the model has only one.
        category : str or int, default=None
            The category in which to read it. ``None`` is its own or, if it comes
            without one, the shared vectors.

        Returns
        -------
        dict of ndarray
            Each known ``word``, its ``count`` and its ``contribution``, the largest
            first whichever its sign. They sum to the document's column in
            :meth:`transform`.
        """
        return self._explain(document, dimension, category=category)

    @property
    def _partition(self) -> CategorySlices:
        return CategorySlices(self.categories_)

    @property
    def _counts_by_slice(self) -> NDArray[np.int64]:
        return self.category_counts_

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_real("sigma_c", self.sigma_c, also=["auto"])

    def _read(self, X: Any) -> Corpus:
        return self._read_categorised(X, self.category_column)

    def _make_partition(self, corpus: Corpus) -> CategorySlices:
        return make_categories(corpus)

    def _make_coupling(self, partition: Any) -> Coupling:
        sigma_c = self.sigma / 100 if isinstance(self.sigma_c, str) else self.sigma_c
        return Coupling.of(np.full(len(partition), float(sigma_c)), is_star=True)

    def _store_partition(self, partition: Any, counts: NDArray[np.int64]) -> None:
        self.categories_, self.category_counts_ = partition.names, counts

    def _check_state(self) -> None:
        names = self.categories_
        if not (
            isinstance(names, np.ndarray)
            and names.ndim == 1
            and names.dtype.kind in "Uib"
            and np.array_equal(names, np.unique(names))
        ):
            raise ValueError("The model is damaged: categories_ is not a sorted list.")
        super()._check_state()

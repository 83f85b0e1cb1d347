"""The Bernoulli embedding with named dimensions, for several groups of documents."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.stored import public
from skprior._base.words import Ranking
from skprior._corpus.corpus import Corpus
from skprior._embedding.schema import CATEGORICAL
from skprior._embedding.sliced import SlicedEmbedding
from skprior._embedding.slices.categories import (
    CategorySlices,
    make_categories,
    widest_gaps,
)
from skprior._embedding.slices.partition import Coupling, beyond_frequency
from skprior._runtime.records import require
from skprior._runtime.validation import check_flag, check_real


@public
class CategoricalPriorEmbedding(SlicedEmbedding):
    """Compare what words mean to parties, newspapers or authors.

    A word's score in a category follows the words around its uses there, drawn
    towards the other categories' and with a standard error. Its other coordinates are
    drawn around shared ones (Rudolph, Ruiz, Athey and Blei 2017), and with
    ``n_views=1`` so are the scores. The anchors hold in every category, so scores can
    be compared without alignment. Read more in the :ref:`User Guide <dynamic>`.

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
        Smaller makes the categories more alike. "auto" is estimated from the text for
        each named dimension, and is ``sigma / 100`` for the trained vectors.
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

    Examples
    --------
    >>> from skprior import CategoricalPriorEmbedding
    >>> steady = ["good warm sun", "bad cold rain"]
    >>> X = [(text, "old") for text in [*steady, "bad cold wicked"] * 40]
    >>> X += [(text, "young") for text in [*steady, "good warm wicked"] * 40]
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = CategoricalPriorEmbedding(
    ...     3, anchors=anchors, subsample=None, random_state=0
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
        supervised: bool | str = "auto",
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

    def category_scores(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        return_std: bool = False,
    ) -> Any:
        """Place words on a named dimension in every category.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        return_std : bool, default=False
            Give standard errors too, which ``n_views=1`` lacks.

        Returns
        -------
        scores : ndarray of shape (n_words, n_categories)
            Positive towards the positive pole. Where a category never uses a word,
            its score is about the shared one.
        std : ndarray of shape (n_words, n_categories)
            With `return_std`, as in :meth:`DynamicPriorEmbedding.trajectory`.
        """
        return self._scores_by_slice(words, dimension, return_std)

    def most_different(
        self, dimension: str | None = None, n: int = 10, *, whole_vector: bool = False
    ) -> Ranking:
        """List the words on which the categories differ most.

        Words are ranked as in :meth:`DynamicPriorEmbedding.most_changed`, or with
        `whole_vector` against words of like frequency. This ranks something even if
        nothing differs;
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
            ``whole_vector``, the greatest distance between two of its vectors. The word
            that differs most comes first.
        """
        check_flag("whole_vector", whole_vector)
        model = self._moving()
        if whole_vector:
            gaps = model.mix[0] * widest_gaps(self.word_vectors_)
            key = beyond_frequency(gaps, model.counts, model.auto_min_count)
            return model.rank(gaps, n, key=key)
        return model.most_moved(dimension, n)

    @property
    def sigma_c_(self) -> NDArray[np.float64] | None:
        """Each named dimension's ``sigma_c``; ``None`` where the scores are trained."""
        return self._step_variances()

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
        return self._read_labelled(X, self.category_column, "category")

    def _make_partition(self, corpus: Corpus) -> CategorySlices:
        return make_categories(corpus)

    def _make_coupling(self, partition: Any) -> Coupling:
        gaps = np.ones(len(partition))
        return Coupling.of(self.sigma_c, self.sigma, gaps, is_star=True)

    def _store_partition(self, partition: Any, counts: NDArray[np.int64]) -> None:
        self.categories_, self.category_counts_ = partition.names, counts

    def _check_state(self) -> None:
        names = self.categories_
        require(isinstance(names, np.ndarray) and names.ndim == 1)
        require(names.dtype.kind in "Uib" and np.array_equal(names, np.unique(names)))
        super()._check_state()

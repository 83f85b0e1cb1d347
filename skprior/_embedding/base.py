"""What the static, dynamic and categorical models share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.pretrained import OutsideVectors, look_up
from skprior._base.supervised import TrainingSet
from skprior._base.unwrap import find_models
from skprior._base.words import Ranking
from skprior._corpus.access import categories_of, times_of, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._corpus.reading import as_one_document
from skprior._embedding.anchors.matching import AnchoredEstimator
from skprior._embedding.anchors.report import (
    is_report,
    with_rare_anchors,
)
from skprior._embedding.consensus.constants import RECIPES, VIEW_COMPONENTS
from skprior._embedding.fitted import VECTORS, FittedWords
from skprior._embedding.pooling import POOLINGS
from skprior._embedding.slices.partition import (
    SHARED,
    WHOLE,
    Coupling,
    Partition,
    renumber,
)
from skprior._embedding.slices.scores import SliceScores
from skprior._embedding.tables import find_topics, make_tables
from skprior._embedding.train.cache import open_memory
from skprior._embedding.train.fit import WordFit, fit_words
from skprior._embedding.train.held_out import evaluation_sampling, log_likelihood
from skprior._embedding.train.inputs import PreparedCorpus, WordSettings
from skprior._embedding.train.prior import PAPER_VARIANCES, Variances
from skprior._embedding.train.sampling import SlicedText
from skprior._runtime.records import are_strings, check_floats, require
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import (
    check_fits_in_memory,
    check_flag,
    check_integer,
    check_option,
    check_real,
    check_stored_array,
    warn,
)
from skprior._stats.intervals import Table
from skprior._supervised.explanation import Parts
from skprior._supervised.fit import AnchorPrior
from skprior._supervised.prior import WordFeatures, match_classes, weigh_anchor_scores
from skprior._supervised.sparse import Matrix
from skprior._text.frames import as_table

_MOST_COMPONENTS = 4096
_WIDEST_WINDOW = 1000
_MOST_NEGATIVES = 1000
_MOST_VIEWS = 64
_MOST_ROWS = 2**31 - 1
_LARGEST_COUNT = 1e12


class PriorEmbedding(AnchoredEstimator):
    """Base of the Bernoulli embeddings; the static one has a single slice."""

    prior: str
    sigma: float
    gamma: float | str
    omega: float | str
    psi: float
    n_views: int | str
    tau: float
    window: int
    n_negative: int
    subsample: float | None
    frequency_offset: bool
    max_iter: int | str
    learning_rate: float
    early_stopping: bool
    validation_fraction: float
    n_iter_no_change: int
    tol: float
    init: Any
    memory: Any
    reproducible: bool
    random_state: Any
    vectors: str
    pooling: str
    _word_features: WordFeatures  # what the class columns read of the words

    _partition_kind: ClassVar[str | None] = None
    _size_remedy = "Set max_features, or lower n_components."

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Average the vectors of each document's words.

        A model with slices reads a document in its own. A new time takes the nearest
        slice, and a new category the mean of all, with a warning.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents; for a dynamic or categorical model, with their slices.

        Returns
        -------
        ndarray of shape (n_documents, n_components + n_class_columns)
            The named columns are last, each the document's position on a dimension.
            Any class columns come just before them. A document without known words
            gets zeros, and in a class column the mean of the labels.
        """
        return self._transform(self._read_fitted(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Give the mean log-likelihood of held-out text; higher is better.

        Every model is scored with 20 negatives, subsampling at 1e-3 and one seed,
        whatever it was trained with. Scores compare only between models with the
        same vocabulary, so not across ``min_count``, ``max_features``,
        ``stop_words``, ``lowercase``, ``tokenizer`` or anchors that add words. Only
        the trained vectors count, and not the scores that slices take from uses.

        Parameters
        ----------
        X : iterable of str or of token lists, DataFrame or Corpus
            The documents; for a dynamic or categorical model, with their slices.
        y : None
            Ignored.

        Returns
        -------
        float
            Log-likelihood of a token and its negatives.
        """
        model, corpus = self._fitted(), self._read_fitted(X)
        contexts, slices = model.context_vectors, model.partition.locate(corpus)
        sampling, offsets = self._evaluation, self._score_offsets
        size = sampling.chunk_size(contexts.shape[1])
        text = SlicedText.cut(
            model.encode(corpus), renumber(slices, model.periods), size
        )
        return log_likelihood(
            sampling, model.word_vectors, contexts, offsets, text, self.n_jobs
        )

    def word_scores(
        self,
        words: str | Iterable[str],
        dimension: str | None = None,
        *,
        time: Any = None,
        category: Any = None,
    ) -> NDArray[np.float32]:
        """Place words on a named dimension.

        Parameters
        ----------
        words : iterable of str
            The words. Unknown ones get NaN, and one warning.
        dimension : str, default=None
            May be left out if the model has only one.
        time, category : scalar, default=None
            For a dynamic or categorical model: the slice. A time picks its own or the
            nearest slice. ``None`` is the mean of all.

        Returns
        -------
        ndarray of shape (n_words,)
            Positive towards the positive pole.
        """
        model = self._fitted()
        return model.word_scores(words, dimension, model.find_slice(time, category))

    def top_words(
        self,
        dimension: str | None = None,
        n: int = 10,
        *,
        pole: str = "positive",
        min_count: int | str = "auto",
        time: Any = None,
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
            in a small corpus. Unless it is 0, words that the chosen slice never
            uses are left out too.
        time, category : scalar, default=None
            The slice, as in :meth:`word_scores`.

        Returns
        -------
        list of (str, float)
            Words and their scores, the most extreme first.
        """
        model = self._fitted()
        index = model.find_slice(time, category)
        return model.top_words(dimension, n, pole, min_count, index)

    def most_similar(
        self, word: str, n: int = 10, *, time: Any = None, category: Any = None
    ) -> Ranking:
        """List a word's nearest neighbours; in a slice, among the words it uses.

        Parameters
        ----------
        word : str
            A word of the vocabulary.
        n : int, default=10
            How many neighbours.
        time, category : scalar, default=None
            The slice, as in :meth:`word_scores`.

        Returns
        -------
        list of (str, float)
            Words and their cosine similarities, the nearest first.
        """
        model = self._fitted()
        return model.neighbours(word, n, model.find_slice(time, category))

    def explain(
        self,
        document: Any,
        dimension: str | None = None,
        *,
        label: Any = None,
        time: Any = None,
        category: Any = None,
    ) -> Table:
        """Split a document's score among its words.

        Parameters
        ----------
        document : str, list of str, pair, or row of a DataFrame
            One document, with or without any time or category.
        dimension : str, default=None
            May be left out if the model has only one.
        label : class label, default=None
            Explain this class's column instead, as :meth:`GlobalPVDBOW.explain` does.
            Without exactly one named dimension, the highest is explained by default.
        time, category : scalar, default=None
            For a dynamic or categorical model: the slice in which to read it. ``None``
            is its own or, if it comes without one, the mean of all.

        Returns
        -------
        dict of ndarray
            Each known ``word``, its ``count`` and its ``contribution``, the largest
            first whichever its sign. They sum to the document's column in
            :meth:`transform`.
        """
        model = self._fitted()
        slice_index = model.find_slice(time, category)
        if label is not None and dimension is not None:
            raise ValueError("Give explain a dimension or a label, but not both.")
        class_names = self._class_column_names()
        if dimension is not None and dimension in class_names:
            label = self._class_columns.names[class_names.index(dimension)]
        is_class = label is not None or (
            class_names and dimension is None and len(self.dimension_names_) != 1
        )
        X, kind = as_one_document(document), self._partition_kind
        if isinstance(X, list):
            has_slice = kind is not None and is_pair(document)
        else:
            name, table = getattr(self, f"{kind}_column", None), as_table(X)
            has_slice = slice_index is None or (
                table is not None and name in table.names
            )
        corpus = self._read_fitted(X) if has_slice else super()._read(X)
        if len(corpus) != 1:
            raise ValueError(f"explain takes one document; got {len(corpus):,}.")
        if is_class:
            return self._explain_class(corpus, label)
        if has_slice and slice_index is None:
            own = int(self._partition.locate(corpus)[0])
            slice_index = None if own == SHARED else own
        return model.explain(corpus, model.find_dimension(dimension)[1], slice_index)

    def word_table(self, words: str | Iterable[str] | None = None) -> Table:
        """Tabulate words' scores on every named dimension.

        Parameters
        ----------
        words : iterable of str, default=None
            The words; ``None`` is the whole vocabulary, most frequent first. Unknown
            ones get NaN, and one warning.

        Returns
        -------
        dict of ndarray
            ``word``, its ``count`` and a column for each dimension. A model with
            slices gives a row for each word and slice, with the count in that slice
            and a ``time`` or ``category`` column. Pass it to ``pandas.DataFrame``.
        """
        return self._fitted().word_table(words)

    def _fitted(self) -> FittedWords:
        check_is_fitted(self)
        vectors, slice_scores = self._stored_vectors()
        return FittedWords(
            self.vocabulary_,
            self.word_counts_,
            vectors.reshape(-1, *self.context_vectors_.shape),
            self._rules(),
            self._phrases,
            context_vectors=self.context_vectors_,
            words=self._words,
            partition=self._partition,
            slice_counts=self._counts_by_slice,
            slice_scores=slice_scores,
            dimension_names=self.dimension_names_,
            anchor_report=self.anchor_report_,
            auto_min_count=self._auto_min_count,
            pool_weights=self._pool_weights,
            learned_adapted_scores=self._adapted_scores,
            vectors_option=self.vectors,
            pooling_option=self.pooling,
            n_jobs=self.n_jobs,
            read=self._read_fitted,
        )

    @property
    def _partition(self) -> Partition:
        return WHOLE

    @property
    def _counts_by_slice(self) -> NDArray[np.int64]:
        return self.word_counts_[np.newaxis]

    def _stored_vectors(self) -> tuple[NDArray[np.float32], SliceScores | None]:
        return self.word_vectors_, None

    def _store_vectors(self, words: FittedWords) -> None:
        self.word_vectors_ = words.word_vectors[0]

    def _embed(self, corpus: Corpus) -> Matrix:
        return self._fitted().transform(corpus)

    def _n_own_columns(self) -> int:
        return self.context_vectors_.shape[1]

    def _named_columns(self) -> list[str]:
        return self.dimension_names_

    def _dense_features(
        self, corpus: Corpus, vectors: Matrix | None
    ) -> dict[str, Matrix]:
        return self._word_features.transform(tokens_of(corpus), self.n_jobs)

    def _dense_parts(self, corpus: Corpus) -> dict[str, Parts]:
        return self._word_features.split_by_word(tokens_of(corpus))

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, given its ``locals()``."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("n_components", self.n_components, low=1, high=_MOST_COMPONENTS)
        check_option("prior", self.prior, PAPER_VARIANCES)
        check_real("sigma", self.sigma)
        check_real("gamma", self.gamma, also=["auto"])
        check_real("omega", self.omega, also=["auto"])
        check_real("psi", self.psi)
        check_integer("n_views", self.n_views, low=1, high=_MOST_VIEWS, also=["auto"])
        check_real("tau", self.tau)
        check_integer("window", self.window, low=1, high=_WIDEST_WINDOW)
        check_integer("n_negative", self.n_negative, low=1, high=_MOST_NEGATIVES)
        check_real("subsample", self.subsample, high=1, include_low=True, also=[None])
        check_flag("frequency_offset", self.frequency_offset)
        check_integer("max_iter", self.max_iter, low=1, also=["auto"])
        check_real("learning_rate", self.learning_rate)
        check_flag("early_stopping", self.early_stopping)
        check_real("validation_fraction", self.validation_fraction, high=0.9)
        check_integer("n_iter_no_change", self.n_iter_no_change, low=1)
        check_real("tol", self.tol, include_low=True)
        check_flag("reproducible", self.reproducible)
        check_option("vectors", self.vectors, VECTORS)
        check_option("pooling", self.pooling, POOLINGS)
        self._check_anchors()
        for name in "init", "pretrained":
            if any(m is self for m in find_models(getattr(self, name), PriorEmbedding)):
                raise ValueError(
                    f"{name} holds the estimator that is being fitted. Fit a new one: "
                    f"clone(model).set_params({name}=FrozenEstimator(model))."
                )
        if self.pooling == "adapted" and not self.anchors:
            raise ValueError(
                "pooling='adapted' acts on named dimensions. Give anchors."
            )

    def _settings(self, prepared: PreparedCorpus) -> WordSettings:
        n_views = len(RECIPES) if isinstance(self.n_views, str) else int(self.n_views)
        return WordSettings(
            n_views=n_views if prepared.dimension_names else 1,
            tau=float(self.tau),
            coupling=self._make_coupling(prepared.partition),
            vectors=self.vectors,
            pooling=self.pooling,
            n_components=max(int(self.n_components), len(prepared.dimension_names)),
            variances=Variances.of(
                self.prior,
                sigma=self.sigma,
                gamma=self.gamma,
                omega=self.omega,
                psi=self.psi,
            ),
            window=int(self.window),
            n_negative=int(self.n_negative),
            subsample=self.subsample,
            frequency_offset=bool(self.frequency_offset),
            max_iter=self.max_iter,
            learning_rate=float(self.learning_rate),
            validation_fraction=self.validation_fraction
            if self.early_stopping
            else None,
            n_iter_no_change=self.n_iter_no_change,
            tol=self.tol,
            init=self.init,
            seed=draw_seed(self.random_state),
            is_seeded=self.random_state is not None,
            memory=open_memory(self.memory),
            n_jobs=self.n_jobs,
            reproducible=bool(self.reproducible),
            verbose=self.verbose,
        )

    def _make_partition(self, corpus: Corpus) -> Partition:
        return WHOLE

    def _make_coupling(self, partition: Any) -> Coupling | None:
        return None

    def _store_partition(self, partition: Any, counts: NDArray[np.int64]) -> None:
        """Set the attributes that ``_partition`` and ``_counts_by_slice`` read."""

    def _fit_embedding(self, data: TrainingSet) -> WordFit:
        n_more, groups = len(data.corpus) - len(data.X), data.groups
        if groups is not None:
            groups = np.append(groups, np.arange(n_more) + groups.max() + 1)
        is_placed = times_of(data.corpus) or categories_of(data.corpus)
        placed = data.corpus if is_placed else data.X
        prepared = self._prepare(
            data.corpus, placed, has_labels=self._has_classes(data)
        )
        slices = np.full(
            len(data.corpus), SHARED if self._partition_kind else 0, np.int64
        )
        slices[: len(placed)] = prepared.partition.locate(placed)
        return self._fit_prepared(replace(prepared, slices=slices, groups=groups))

    def _fit_dense_features(
        self, data: TrainingSet, fit: WordFit, vectors: Matrix | None
    ) -> tuple[dict[str, Matrix], AnchorPrior | None]:
        assert data.target is not None
        words, views, tokens = fit.words, fit.views, tokens_of(data.corpus)
        topics = find_topics(words, data.corpus) if views is None else views.topics
        classes = [] if data.target.classes is None else data.target.classes.tolist()
        tables = make_tables(
            words, words.anchor_report, topics, with_neutral="neutral" in classes
        )
        self._word_features, blocks = WordFeatures.fit(tables, tokens, self.n_jobs)
        prior = None
        if tables.classes:
            coef = weigh_anchor_scores(blocks, tables, tokens.lengths)
            prior = AnchorPrior(coef, match_classes(tables.classes, data.target))
        return {name: block[: len(data.X)] for name, block in blocks.items()}, prior

    def _prepare(
        self, corpus: Corpus, placed: Corpus | None = None, *, has_labels: bool = False
    ) -> PreparedCorpus:
        """Choose the words, anchors and slices of a fit. Nothing is stored.

        The slices are those of ``placed``, if only those documents have any.
        """
        vocabulary, names, report = self._choose_words(corpus, has_labels=has_labels)
        partition = self._make_partition(corpus if placed is None else placed)
        return PreparedCorpus(
            corpus, self._rules(corpus), vocabulary, names, report, partition
        )

    def _fit_prepared(self, prepared: PreparedCorpus) -> WordFit:
        """Fit the words, and store the result."""
        prepared = replace(prepared, pretrained=self._look_up_pretrained(prepared))
        settings = self._settings(prepared)
        self._check_size(prepared, settings)
        fit = fit_words(settings, prepared)
        self._store(fit)
        return fit

    def _store(self, fit: WordFit) -> None:
        """Set the attributes from which ``_fitted`` gives ``fit.words`` back."""
        words = fit.words
        self._store_vocabulary(fit.prepared.vocabulary, fit.prepared.corpus)
        self.dimension_names_ = words.dimension_names
        self.anchor_report_ = words.anchor_report
        self._store_partition(words.partition, words.slice_counts)
        kept = 0 if words.partition.kind is None else slice(None)
        self._store_vectors(words)
        self._score_offsets = fit.score_offsets[kept]
        self.context_vectors_ = words.context_vectors
        self.loss_curve_, self.validation_scores_ = fit.history
        self.n_iter_, self.n_views_ = len(self.loss_curve_), fit.settings.n_views
        self._window = fit.settings.window
        self._pool_weights = words.pool_weights
        self._adapted_scores = words.learned_adapted_scores
        self._auto_min_count = words.auto_min_count
        self._rebuild()

    def _look_up_pretrained(self, prepared: PreparedCorpus) -> OutsideVectors | None:
        if self.pretrained is None:
            return None
        if not prepared.dimension_names:
            warn(
                "pretrained is a prior on named dimensions, so without anchors it has "
                "no effect. To start all components from given vectors, use init."
            )
            return None
        words = with_rare_anchors(prepared.vocabulary.rows, prepared.report)
        return look_up(self.pretrained, words, self.lowercase)

    def _pretrained_words(self) -> list[str]:
        return with_rare_anchors(self.vocabulary_, self.anchor_report_)

    def _check_size(self, prepared: PreparedCorpus, settings: WordSettings) -> None:
        n_components, n_views = settings.n_components, settings.n_views
        check_integer(
            "The number of classes", n_components, low=1, high=_MOST_COMPONENTS
        )
        n_words = len(prepared.vocabulary.rows)
        n_periods = settings.coupling.n_periods if settings.coupling else 1
        n_rows, n_cells = (n_periods + 1) * n_words, len(prepared.partition) * n_words
        what = f"{n_rows:,} vectors of {n_components} components"
        if max(n_rows, n_cells) > _MOST_ROWS:
            raise ValueError(
                f"{what} are more than a model can hold. {self._size_remedy}"
            )
        row_bytes = 4 * (n_components + 16) * (1 + self.early_stopping)
        cell_bytes = 56 + 24 * len(prepared.dimension_names)  # counts, means and errors
        n_bytes = n_rows * row_bytes + n_cells * cell_bytes
        check_fits_in_memory(n_bytes, what, self._size_remedy)
        if n_views > 1:
            n_bytes = 4 * n_words * (4 * n_views + 6) * VIEW_COMPONENTS
            remedy = "Set max_features, or lower n_views."
            check_fits_in_memory(n_bytes, f"{n_views} views", remedy)

    def _rebuild(self) -> None:
        self._evaluation = evaluation_sampling(self.word_counts_, self._window)
        self._words = np.array(list(self.vocabulary_), dtype=object)

    def _check_state(self) -> None:
        super()._check_state()
        counts, contexts = self.word_counts_, self.context_vectors_
        names, partition = self.dimension_names_, self._partition
        require(0 < counts.min(initial=1) <= counts.max(initial=0) < _LARGEST_COUNT)
        check_floats("context_vectors_", contexts, len(counts), None)
        require(isinstance(names, list) and are_strings(names))
        require(len(names) <= contexts.shape[1] <= _MOST_COMPONENTS)
        require(is_report(self.anchor_report_, self.vocabulary_))

        vectors, scores = self._stored_vectors()
        periods = () if partition.kind is None else (None,)
        check_floats("word_vectors_", vectors, *periods, *contexts.shape)
        require(0 < vectors.size <= len(partition) * contexts.size)
        check_floats("the offsets", self._score_offsets, *vectors.shape[:-1])
        require(self._score_offsets.size <= _MOST_ROWS)
        cells = len(partition), len(counts)
        check_stored_array("the counts", self._counts_by_slice, np.int64, cells)
        if scores is not None:
            scores.check((*cells, len(names)))

        check_floats("the weights", self._pool_weights, len(counts))
        require(self._pool_weights.min() > 0)
        if (adapted := self._adapted_scores) is not None:
            check_floats("the adapted scores", adapted, len(counts), len(names))
        require(type(self._window) is type(self._auto_min_count) is int)
        require(1 <= self._window <= _WIDEST_WINDOW)
        if hasattr(self, "_class_columns"):
            self._word_features.check()
            classes = getattr(self, "classes_", None)
            self._class_columns.check(self._word_features.widths, classes)


def is_pair(document: Any) -> bool:
    """Tell a document with its time or category from a list of tokens."""
    if not isinstance(document, tuple | list | np.ndarray) or len(document) != 2:
        return False
    if isinstance(document, tuple) or not all(isinstance(x, str) for x in document):
        return True
    return len(document[0].split()) > 1

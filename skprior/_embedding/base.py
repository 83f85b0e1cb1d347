"""The steps of ``fit`` and ``score`` that the static and dynamic models share."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.corpus import Corpus
from skprior._embedding.anchor_report import is_report
from skprior._embedding.anchoring import AnchoredEstimator
from skprior._embedding.evaluation import (
    evaluation_offsets,
    evaluation_sampling,
    log_likelihood,
    split_validation,
)
from skprior._embedding.fitting import Fitting
from skprior._embedding.likelihood import Passages, Sampling
from skprior._embedding.prior import PAPER_VARIANCES, assign_roles, build_prior
from skprior._embedding.queries import POOLINGS, VECTORS, EmbeddingQueries
from skprior._embedding.starting import copy_init, random_weights
from skprior._embedding.weights import Weights
from skprior._native.arrays import pad, unpad_in_place
from skprior._runtime.training import auto_passes, draw_seed
from skprior._runtime.validation import (
    check_fits_in_memory,
    check_flag,
    check_integer,
    check_option,
    check_real,
    check_stored_array,
)
from skprior._text.encoded import EncodedCorpus

_MOST_COMPONENTS = 4096
_WIDEST_WINDOW = 1000
_MOST_NEGATIVES = 1000
_MOST_ROWS = 2**31 - 1


class PriorEmbedding(EmbeddingQueries, AnchoredEstimator):
    """Base of the two Bernoulli embeddings; the static one has a single slice."""

    prior: str
    sigma: float
    gamma: float | str
    omega: float | str
    psi: float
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
    random_state: Any

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("n_components", self.n_components, low=1, high=_MOST_COMPONENTS)
        check_option("prior", self.prior, PAPER_VARIANCES)
        check_real("sigma", self.sigma)
        check_real("gamma", self.gamma, also=["auto"])
        check_real("omega", self.omega, also=["auto"])
        check_real("psi", self.psi)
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
        check_option("vectors", self.vectors, VECTORS)
        check_option("pooling", self.pooling, POOLINGS)
        self._check_anchors()

    def _fit(self, X: Any) -> Self:
        with self._fitting():
            self._check_parameters()
            corpus = self._read(X)
            self._fit_words(corpus)
            self._fit_vectors(corpus)
        return self

    def _fit_vectors(self, corpus: Corpus) -> None:
        """Set everything that ``_fit_words`` has not."""
        raise NotImplementedError

    def _check_size(self, n_slices: int, remedy: str) -> None:
        n_rows = (n_slices + 1) * len(self.vocabulary_)
        what = f"{n_rows:,} vectors of {self.n_components} components"
        if n_rows > _MOST_ROWS:
            raise ValueError(f"{what} are more than a model can hold. {remedy}")
        row_bytes = 4 * (self.n_components + 16) * (1 + self.early_stopping)
        check_fits_in_memory(n_rows * row_bytes, what, remedy)

    def _plan(self, text: EncodedCorpus, slices: NDArray[np.int64]) -> Fitting:
        seed = draw_seed(self.random_state)
        sampling = Sampling(
            self.word_counts_, int(self.window), int(self.n_negative), self.subsample
        )
        passages = Passages.cut(text, slices, sampling.chunk_size(self.n_components))
        validation = None
        if self.early_stopping:
            passages, validation = split_validation(
                passages, self.validation_fraction, seed
            )
        prior = build_prior(
            assign_roles(self.anchor_report_, self.vocabulary_, self.dimension_names_),
            self.prior,
            sigma=self.sigma,
            gamma=self.gamma,
            omega=self.omega,
            psi=self.psi,
        )
        return Fitting(
            sampling=sampling,
            prior=prior,
            passages=passages,
            validation=validation,
            learning_rate=float(self.learning_rate),
            n_passes=auto_passes(self.max_iter, int(self.word_counts_.sum()), least=5),
            n_iter_no_change=self.n_iter_no_change,
            tol=self.tol,
            seed=seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _fit_static(self, fitting: Fitting) -> tuple[Weights, NDArray[np.float64]]:
        """Give the trained one-slice model and its offsets."""
        n_words = len(self.vocabulary_)
        weights = random_weights(n_words, int(self.n_components), fitting.seed)
        if self.init is not None:
            copy_init(self.init, weights, self.vocabulary_, self.lowercase)
        offsets = np.zeros(n_words)
        if self.frequency_offset:
            offsets = fitting.sampling.base_log_odds()
        is_trained = hasattr(self.init, "context_vectors_")
        fitting.fit_static(weights, offsets, is_trained=is_trained)
        return weights, offsets

    def _store(
        self, fitting: Fitting, weights: Weights, offsets: NDArray[np.float64]
    ) -> None:
        """Set the fitted attributes; ``offsets`` has the shape of the word rows."""
        words = unpad_in_place(weights.words, weights.n_components)
        self.word_vectors_ = words.reshape(*offsets.shape, -1)
        self.context_vectors_ = unpad_in_place(weights.contexts, weights.n_components)
        self.loss_curve_ = fitting.loss_curve
        self.n_iter_ = len(fitting.loss_curve)
        self.validation_scores_ = fitting.validation_scores
        self._window = fitting.sampling.window
        self._score_offsets = evaluation_offsets(offsets, fitting.sampling)

    def _score(self, text: EncodedCorpus, slices: NDArray[np.int64]) -> float:
        n_components = self.context_vectors_.shape[1]
        words = pad(self.word_vectors_.reshape(-1, n_components))
        weights = Weights(words, pad(self.context_vectors_), n_components)
        sampling = evaluation_sampling(self.word_counts_, self._window)
        passages = Passages.cut(text, slices, sampling.chunk_size(n_components))
        return log_likelihood(
            weights, self._score_offsets, sampling, passages, self.n_jobs
        )

    def _check_vectors(self, slice_shape: tuple[int, ...]) -> None:
        """Check the stored state, given the leading shape of ``word_vectors_``."""
        n_words, contexts = len(self.vocabulary_), self.context_vectors_
        check_stored_array("context_vectors_", contexts, np.float32, (n_words, None))
        shape = (*slice_shape, *contexts.shape)
        check_stored_array("word_vectors_", self.word_vectors_, np.float32, shape)
        check_stored_array("the offsets", self._score_offsets, np.float32, shape[:-1])
        names = self.dimension_names_
        if not (
            self.word_vectors_.size > 0
            and self._score_offsets.size <= _MOST_ROWS
            and (self.word_counts_ > 0).all()
            and isinstance(self._window, int)
            and 1 <= self._window <= _WIDEST_WINDOW
            and isinstance(names, list)
            and len(names) <= contexts.shape[1] <= _MOST_COMPONENTS
            and is_report(self.anchor_report_, self.vocabulary_)
        ):
            raise ValueError("The model is damaged: its fitted attributes disagree.")

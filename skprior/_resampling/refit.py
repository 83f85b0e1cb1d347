"""Fit a model again on altered data, so that the fits can be compared word by word."""

import copy
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone

from skprior._corpus.corpus import Corpus
from skprior._embedding.anchor_report import Report
from skprior._embedding.base import PriorEmbedding
from skprior._runtime.parallel import count_threads, progress_bar
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import check_integer
from skprior._text.encoded import EncodedCorpus, Phrase
from skprior._text.times import Times

_SEEDS = 2**32


def check_embedding(estimator: Any) -> None:
    if not isinstance(estimator, PriorEmbedding):
        raise TypeError(
            "estimator must be a PriorBernoulliEmbedding or a DynamicPriorEmbedding; "
            f"got {type(estimator).__name__}. From a Pipeline, pass that step; from a "
            "search or a BootstrapEmbedding, the embedding inside it."
        )


def time_slice(model: Any, time: Any) -> int | None:
    if time is None:
        return None
    if not is_dynamic(model):
        raise ValueError("time needs a DynamicPriorEmbedding; leave it out.")
    return model._find_slice(time)


def is_dynamic(estimator: Any) -> bool:
    return hasattr(estimator, "time_bins")


def named_scores(model: Any) -> NDArray[np.float32]:
    """Give every word's score, as dimensions x slices x words."""
    columns = slice(-len(model.dimension_names_), None)
    return np.moveaxis(model._query_vectors(slice(None), columns), -1, 0)


def dimension_index(model: Any, dimension: str | None) -> int:
    return model.dimension_names_.index(model._find_dimension(dimension)[0])


def is_anchor(model: Any, *dimensions: str) -> NDArray[np.bool_]:
    """Mark the vocabulary words that anchor any of these dimensions."""
    marks = np.zeros(len(model.vocabulary_), dtype=bool)
    for dimension in dimensions:
        marks[model._anchor_rows(dimension)] = True
    return marks


@dataclass(frozen=True)
class Variation:
    """How one refit differs from the reference fit; ``None`` changes nothing."""

    seed: int | None = None
    documents: NDArray[np.int64] | None = None
    times: Times | None = None
    dropped_anchors: NDArray[np.bool_] | None = None  # rows of anchor_report_


class Refitter:
    """Tokenise once, and run the reference fit and its variations."""

    def __init__(
        self, estimator: Any, X: Any, random_state: Any, n_jobs: Any, verbose: Any
    ) -> None:
        check_embedding(estimator)
        estimator._check_parameters()
        if not estimator.anchors:
            raise ValueError("estimator has no named dimension. Give it anchors.")
        count_threads(n_jobs)
        if not isinstance(verbose, bool):
            check_integer("verbose", verbose, low=0)
        self.n_jobs, self.verbose = n_jobs, verbose
        self.model = clone(estimator)
        source = self.model.random_state if random_state is None else random_state
        self.generator = np.random.default_rng([draw_seed(source), 1])
        if not isinstance(self.model.random_state, numbers.Integral):
            self.model.random_state = self.new_seed()
        self.corpus: Corpus = self.model._read(X)

    def new_seed(self) -> int:
        return int(self.generator.integers(_SEEDS))

    def fit_reference(self) -> Any:
        return self.model.fit(self.corpus)

    def slices(self) -> NDArray[np.int64]:
        """Give each document's slice in the reference fit."""
        if not is_dynamic(self.model):
            return np.zeros(len(self.corpus), dtype=np.int64)
        return self.model._slices.locate(self.corpus._times)

    def run(
        self, variations: Iterable[Variation], total: int
    ) -> Iterator[NDArray[np.float32]]:
        """Yield each refit's ``named_scores``; NaN for words that its text lacks."""
        plan = _Plan.of(self.model, self.corpus)
        tasks = (delayed(_refit)(plan, self.corpus, each) for each in variations)
        with progress_bar(total, self.verbose, "Refitting", "fits") as advance:
            for scores in Parallel(self.n_jobs, return_as=_return_as())(tasks):
                advance(1)
                yield scores


def _return_as() -> str:
    # Generators drive the progress bar, but not every backend offers them.
    try:
        Parallel(2, return_as="generator")
    except ValueError:
        return "list"
    return "generator"


@dataclass(frozen=True)
class _Plan:
    """What a worker needs of the reference fit: all but its vectors."""

    estimator: Any
    words: list[str]
    phrases: list[Phrase]
    dimension_names: list[str]
    report: Report

    @classmethod
    def of(cls, model: Any, corpus: Corpus) -> Self:
        estimator = clone(model).set_params(verbose=0)
        if isinstance(getattr(model, "time_bins", None), numbers.Integral):
            # A resample may lack the first or last time, which would move the edges.
            assert corpus._times is not None
            if len(model.times_) > 1:
                estimator.time_bins = np.append(
                    model.times_, corpus._times.values.max()
                )
        return cls(
            estimator,
            list(model.vocabulary_),
            model._phrases,
            model.dimension_names_,
            model.anchor_report_,
        )


def _refit(plan: _Plan, corpus: Corpus, variation: Variation) -> NDArray[np.float32]:
    if variation.times is not None:
        corpus = corpus._with_times(variation.times)
    if variation.documents is not None:
        corpus = corpus[variation.documents]
    model = copy.copy(plan.estimator)
    if variation.seed is not None:
        model.random_state = variation.seed
    rows = {word: row for row, word in enumerate(plan.words)}
    counts = EncodedCorpus(corpus._tokens, rows, plan.phrases).count_words()
    # Choosing words afresh would drop those that fall just under min_count, match
    # wildcards differently, and split a phrase that is left out of the anchors.
    _inherit_words(model, plan, counts, variation)
    model._fit_vectors(corpus)
    found = named_scores(model)
    scores = np.full((*found.shape[:2], len(counts)), np.nan, dtype=np.float32)
    scores[..., counts > 0] = found
    return scores


def _inherit_words(
    model: Any, plan: _Plan, counts: NDArray[np.int64], variation: Variation
) -> None:
    """Stand in for ``_fit_words``, with the reference fit's words and anchors."""
    present = [word for word, count in zip(plan.words, counts, strict=True) if count]
    model.vocabulary_ = {word: row for row, word in enumerate(present)}
    model.word_counts_ = counts[counts > 0]
    model._phrases = [each for each in plan.phrases if each[0] in model.vocabulary_]
    model.dimension_names_ = plan.dimension_names
    report = plan.report
    used = report["used"] & [word in model.vocabulary_ for word in report["word"]]
    if variation.dropped_anchors is not None:
        used &= ~variation.dropped_anchors
    model.anchor_report_ = {**report, "used": used}
    for name in plan.dimension_names:
        for pole in ("positive", "negative"):
            if not used[(report["dimension"] == name) & (report["pole"] == pole)].any():
                raise ValueError(
                    f"A resample holds none of the {pole} anchors of {name!r}: they "
                    "occur in too few documents or groups. Add more common anchors."
                )


def number_groups(groups: Any, n_documents: int) -> NDArray[np.int64]:
    """Number the groups by first appearance; by default each document is one."""
    if groups is None:
        return np.arange(n_documents)
    if isinstance(groups, str | bytes) or not isinstance(groups, Iterable):
        raise TypeError(
            f"groups must hold a label for each document, such as a column of the "
            f"DataFrame; got {groups!r}."
        )
    numbers: dict[Any, int] = {}
    codes = []
    for row, label in enumerate(groups):
        try:
            code = numbers.setdefault(label, len(numbers))
            is_valid = label is not None and bool(label == label)
        except TypeError:  # unhashable, or pandas' NA
            is_valid = False
        if not is_valid:
            raise ValueError(
                f"The group in row {row} is {label!r}. Give each document a label, "
                "such as a name or a number."
            )
        codes.append(code)
    if len(codes) != n_documents:
        raise ValueError(
            f"groups has {len(codes)} entries for {n_documents} documents."
        )
    return np.array(codes, dtype=np.int64)


@dataclass(frozen=True)
class Units:
    """What is resampled or permuted: the documents of one group in one slice."""

    of_document: NDArray[np.int64]
    slices: NDArray[np.int64]
    first_documents: NDArray[np.int64]

    @classmethod
    def of(cls, groups: NDArray[np.int64], slices: NDArray[np.int64]) -> Self:
        keys = slices * len(groups) + groups
        _, firsts, of_document = np.unique(keys, return_index=True, return_inverse=True)
        return cls(of_document, slices[firsts], firsts)

    def resample(self, generator: np.random.Generator) -> NDArray[np.int64]:
        """Draw as many units as each slice has, from it; give their documents."""
        low = np.searchsorted(self.slices, self.slices, side="left")
        high = np.searchsorted(self.slices, self.slices, side="right")
        draws = np.bincount(generator.integers(low, high), minlength=len(self.slices))
        return np.repeat(np.arange(len(self.of_document)), draws[self.of_document])

    def permute(self, times: Times, generator: np.random.Generator) -> Times:
        """Give each unit the time of another, so every slice keeps its number."""
        return times.select(
            generator.permutation(self.first_documents)[self.of_document]
        )

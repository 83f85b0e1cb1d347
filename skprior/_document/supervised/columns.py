"""The class columns: fitted together, stored, and applied to documents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._document.blending import multiply_rows
from skprior._document.supervised import regression
from skprior._document.supervised._kernels import add_scores, find_scales
from skprior._document.supervised.regression import Column, TermLists, TrainingSet
from skprior._document.supervised.targets import Target
from skprior._document.supervised.terms import Terms, count_patterns
from skprior._patterns.miner import TPDMiner
from skprior._pvdbow.features import (
    check_ngrams,
    find_ngrams,
    index_ngrams,
)
from skprior._pvdbow.settings import PVDBOWSettings
from skprior._runtime.parallel import progress_bar, run_tasks, task_runner
from skprior._runtime.validation import check_fits_in_memory, check_stored_array
from skprior._text.encoded import EncodedCorpus


@dataclass(frozen=True)
class StoredColumns:
    """An estimator stores these fields as a dict."""

    names: list[str]
    order: int
    keys: NDArray[np.int64]
    n_documents: int
    document_counts: NDArray[np.int32]
    # The terms' weights as a CSR matrix, with a row for each term.
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    weights: NDArray[np.float32]
    dense_weights: NDArray[np.float32]
    intercepts: NDArray[np.float32]

    def check(
        self, n_words: int, n_components: int, miner: TPDMiner | None, classes: Any
    ) -> None:
        """Raise ValueError unless the kernels can safely read these arrays."""
        check_ngrams(n_words + 1, self.order, self.keys)
        n_terms = n_words + 1 + len(self.keys) + count_patterns(miner)
        shape = (n_components, len(self.names))
        check_stored_array("dense_weights", self.dense_weights, np.float32, shape)
        check_stored_array("intercepts", self.intercepts, np.float32, shape[1:])
        check_stored_array("the counts", self.document_counts, np.int32, (n_terms,))
        check_stored_array("starts", self.starts, np.int64, (n_terms + 1,))
        check_stored_array("columns", self.columns, np.int32, (self.starts[-1],))
        check_stored_array("weights", self.weights, np.float32, self.columns.shape)
        n_classes = 2
        if classes is not None:
            is_list = isinstance(classes, np.ndarray) and classes.ndim == 1
            n_classes = len(classes) if is_list else 0
        if not (
            isinstance(self.names, list)
            and {type(name) for name in self.names} == {str}
            and n_classes >= 2
            and len(self.names) == (1 if n_classes == 2 else n_classes)
            and type(self.n_documents) is int
            and self.document_counts.min() >= 0
            and self.document_counts.max() <= self.n_documents < 2**31
            and self.starts[0] == 0
            and (self.starts[1:] >= self.starts[:-1]).all()
            and ((self.columns >= 0) & (self.columns < len(self.names))).all()
            and np.isfinite(self.intercepts).all()
            and np.isfinite(self.weights).all()
            and np.isfinite(self.dense_weights).all()
        ):
            raise ValueError(
                "The model is damaged: its class columns are inconsistent."
            )


class ClassColumns:
    """Stored columns, with the tables that are derived from them."""

    def __init__(
        self, state: Mapping[str, Any], lexicon: dict[str, int], miner: TPDMiner | None
    ) -> None:
        self.stored = stored = StoredColumns(**state)
        ngrams = index_ngrams(len(lexicon) + 1, stored.order, stored.keys, edges=True)
        self.terms = Terms(ngrams, lexicon, miner)
        self._squares = self.terms.squared_values(
            stored.document_counts.astype(np.int64), stored.n_documents
        )

    def find(self, corpus: EncodedCorpus, part: slice) -> TermLists:
        terms, offsets = self.terms.find(corpus, part)
        return TermLists(terms, offsets, find_scales(terms, offsets, self._squares))

    def append(
        self,
        left: NDArray[np.float32],
        vectors: NDArray[np.float32],
        corpus: EncodedCorpus,
        n_jobs: int | None,
    ) -> NDArray[np.float32]:
        """Give ``left`` followed by the columns, which read ``vectors`` and text."""
        stored, n_left = self.stored, left.shape[1]
        out = np.empty((len(left), n_left + len(stored.names)), dtype=np.float32)
        out[:, :n_left] = left

        def score(part: slice) -> None:
            scores = multiply_rows(vectors[part], stored.dense_weights)
            held = self.find(corpus, part)
            add_scores(scores, *held, stored.starts, stored.columns, stored.weights)
            out[part, n_left:] = scores + stored.intercepts

        overhead = stored.dense_weights.size // 256
        run_tasks(score, self.terms.split(corpus, overhead), n_jobs)
        return out

    def weights_of(self, column: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Give the terms that have a weight in one column, and those weights."""
        stored = self.stored
        places = np.flatnonzero(stored.columns == column)
        return stored.starts.searchsorted(places, "right") - 1, stored.weights[places]


def fit_columns(
    settings: PVDBOWSettings,
    corpus: EncodedCorpus,
    lexicon: dict[str, int],
    miner: TPDMiner | None,
    vectors: NDArray[np.float32],
    target: Target,
    seed: int,
) -> StoredColumns:
    """Fit a column for each class, or one for two classes or a numeric target."""
    order = max(2, settings.ngram_range[1])
    check_fits_in_memory(
        40 * order * float(corpus.lengths.sum()),
        f"The n-grams of {len(corpus):,} labelled documents",
        "Pass some of the documents as unlabeled, or narrow ngram_range.",
    )
    # Words and pairs count from one use; most longer runs are used only once.
    ngrams, _ = find_ngrams(corpus, [1, *[2] * (order - 2)], edges=True)
    terms = Terms(ngrams, lexicon, miner)
    found, offsets, counts = _find_all(terms, corpus, settings.n_jobs)
    squares = terms.squared_values(counts, len(corpus))
    held = TermLists(found, offsets, find_scales(found, offsets, squares))
    sample = regression.draw_sample(held, seed)
    data = TrainingSet(held, sample, counts, squares, vectors, seed)

    if target.classes is None:
        names, fitted = [target.name], [regression.fit_numbers(data, target.values)]
    elif len(target.classes) == 2:
        names = [str(target.classes[1])]
        fitted = [regression.fit_class(data, target.values == 1, alone=True)]
    else:
        names = list(map(str, target.classes))
        fitted = _fit_each_class(data, target.values, len(names), settings)
    weights = sparse.csc_array(
        (
            np.concatenate([column.weights for column in fitted]),
            np.concatenate([column.terms for column in fitted]),
            np.cumsum([0, *(len(column.terms) for column in fitted)], dtype=np.int64),
        ),
        shape=(terms.size, len(names)),
    ).tocsr()
    return StoredColumns(
        names,
        order,
        ngrams.keys,
        len(corpus),
        counts.astype(np.int32),
        weights.indptr.astype(np.int64),
        weights.indices.astype(np.int32),
        weights.data,
        np.stack([column.dense_weights for column in fitted], axis=1),
        np.array([column.intercept for column in fitted], dtype=np.float32),
    )


def _find_all(
    terms: Terms, corpus: EncodedCorpus, n_jobs: int | None
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    """Give all documents' terms, their offsets, and each term's count of documents."""
    pieces, sizes = [], [np.zeros(1, dtype=np.int64)]
    counts = np.zeros(terms.size, dtype=np.int64)
    with task_runner(n_jobs) as run:
        for found, offsets in run(lambda p: terms.find(corpus, p), terms.split(corpus)):
            np.add.at(counts, found, 1)
            pieces.append(found)
            sizes.append(np.diff(offsets))
    return np.concatenate(pieces), np.cumsum(np.concatenate(sizes)), counts


def _fit_each_class(
    data: TrainingSet, codes: NDArray[np.intp], n_classes: int, settings: PVDBOWSettings
) -> list[Column]:
    def fit(code: int) -> Column:
        return regression.fit_class(data, codes == code, alone=False)

    fitted = []
    with (
        progress_bar(
            n_classes, settings.verbose, "Class columns", "classes"
        ) as advance,
        task_runner(settings.n_jobs) as run,
    ):
        for column in run(fit, range(n_classes)):
            fitted.append(column)
            advance(1)
    return fitted

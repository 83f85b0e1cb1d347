"""The model once it is frozen, and the vectors that it gives to documents."""

from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skprior._base.linalg import principal_axes, unit_rows
from skprior._document import constants
from skprior._document.vectors._kernels import Solver
from skprior._document.vectors.features import Batch, Features
from skprior._document.vectors.training import SPARE_ROWS, OutputLayer
from skprior._runtime.parallel import (
    count_threads,
    interruptible,
    progress_bar,
    split_by_size,
    task_runner,
)
from skprior._runtime.validation import check_stored_array
from skprior._text.encoded import EncodedCorpus

_TASK_WORK = 1 << 24  # tokens times components


class FrozenModel(NamedTuple):
    """All that ``Solver`` reads. An estimator stores it as a dict of arrays."""

    vectors: NDArray[np.float32]
    offsets: NDArray[np.float32]
    links: NDArray[np.int32]
    feature_weights: NDArray[np.float32]
    # A fixed sample that stands for the negatives, with its weights for one token.
    noise_rows: NDArray[np.int32]
    noise_weights: NDArray[np.float32]
    # The eigenvectors (as rows) and eigenvalues of the Hessian of an average token.
    axes: NDArray[np.float32]
    curvatures: NDArray[np.float32]
    # What is pooled if there is a tree; otherwise ``vectors`` is, and this is empty.
    leaf_vectors: NDArray[np.float32]

    def check(self, n_features: int, n_components: int) -> None:
        """Raise ValueError unless the kernel can safely read these arrays."""
        if n_features < 1 or n_components < 1:
            raise ValueError("The model is damaged: it is empty.")
        check_stored_array("links", self.links, np.int32, (None,))
        check_stored_array("noise_rows", self.noise_rows, np.int32, (None,))
        n_rows = n_features - 1 if len(self.links) else n_features
        n_leaves = n_features + SPARE_ROWS if len(self.links) else 0
        for name, shape in {
            "vectors": (n_rows + SPARE_ROWS, n_components),
            "offsets": (n_rows,),
            "feature_weights": (n_features,),
            "noise_weights": self.noise_rows.shape,
            "axes": (n_components, n_components),
            "curvatures": (n_components,),
            "leaf_vectors": (n_leaves, n_components),
        }.items():
            array = getattr(self, name)
            check_stored_array(name, array, np.float32, shape)
            if not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
                raise ValueError(f"The model is damaged: its {name} are not finite.")
        parents = self.links >> 1
        is_tree = (
            len(parents) == 2 * n_rows
            and ((parents >= 0) & (parents < n_rows)).all()
            and (parents[n_features:] > np.arange(n_rows - 1)).all()
        )
        if (len(parents) and not is_tree) or not (
            (self.noise_rows >= 0) & (self.noise_rows < n_rows)
        ).all():
            raise ValueError("The model is damaged: its output layer is inconsistent.")


def freeze(
    vectors: NDArray[np.float32],
    layer: OutputLayer,
    feature_weights: NDArray[np.float64],
    n_negative: int,
) -> FrozenModel:
    """Gather what inference needs; ``vectors`` ends with the spare rows."""
    # Evenly spaced quantiles, which cover a small vocabulary whole.
    quantiles = (np.arange(constants.N_NOISE_ROWS) + 0.5) / constants.N_NOISE_ROWS
    drawn = np.searchsorted(
        np.cumsum(layer.noise), [] if len(layer.links) else quantiles
    )
    noise_rows, n_drawn = np.unique(drawn, return_counts=True)

    chances = expit(layer.offsets)
    scales = np.sqrt(layer.trials * chances * (1 - chances)).astype(np.float32)
    hessian = np.zeros((vectors.shape[1],) * 2)
    for first in range(0, len(scales), 4096):
        part = scales[first : first + 4096, np.newaxis]
        scaled = part * vectors[first : first + len(part)]
        hessian += interruptible(np.matmul, scaled.T, scaled)
    curvatures, axes = interruptible(principal_axes, hessian, len(hessian))
    return FrozenModel(
        vectors,
        layer.offsets,
        layer.links,
        feature_weights.astype(np.float32),
        noise_rows.astype(np.int32),
        (n_negative * n_drawn / len(quantiles)).astype(np.float32),
        np.ascontiguousarray(axes.T, dtype=np.float32),
        curvatures.astype(np.float32),
        np.empty((0, vectors.shape[1]), dtype=np.float32),
    )


def infer(
    model: FrozenModel,
    features: Features,
    corpus: EncodedCorpus,
    *,
    optimize: bool,
    n_jobs: int | None,
    verbose: int | str,
) -> NDArray[np.float32]:
    """Give each document a vector of length 1, or 0 if it has no known feature."""
    lengths, n_components = corpus.lengths, model.vectors.shape[1]
    out = np.empty((len(corpus), n_components), dtype=np.float32)
    # Even an empty document costs a product with the axes, and a pass over the noise.
    overhead = (n_components + len(model.noise_rows)) // 8 if optimize else 0
    tasks = _split(model, features, corpus, overhead)
    if not optimize and len(model.leaf_vectors):
        model = model._replace(vectors=model.leaf_vectors, links=model.links[:0])

    def solve(part: slice) -> int:
        rows = out[part]
        solver = Solver(model, constants.N_STEPS if optimize else 0, constants.PENALTY)
        solver.solve(*features.gather(corpus, part), rows)
        unit_rows(rows)
        return int(lengths[part].sum())

    with (
        task_runner(n_jobs) as run,
        progress_bar(int(lengths.sum()), verbose, "Inferring") as advance,
    ):
        for n_tokens in run(solve, tasks):
            advance(n_tokens)
    return out


def fit_leaf_vectors(
    model: FrozenModel,
    features: Features,
    corpus: EncodedCorpus,
    *,
    n_jobs: int | None,
    verbose: int | str,
) -> NDArray[np.float32]:
    """Give each leaf of the tree a vector, from the documents that hold it.

    The nodes on a word's path are shared with unrelated words of similar frequency,
    which blurs a sum of them. These vectors are the word's own.
    """
    documents = infer(
        model, features, corpus, optimize=False, n_jobs=n_jobs, verbose=verbose
    )
    lengths = corpus.lengths.astype(np.float64)
    # As if there were one more document, at zero, or a lone one would cancel itself.
    total = np.einsum("i,ij->j", lengths, documents)
    documents -= total / (lengths.sum() + lengths.mean())

    sums, counts = _sum_by_feature(model, features, corpus, documents, n_jobs)
    shares = (counts + constants.LEAF_PRIOR) ** -constants.LEAF_POWER
    sums *= shares.astype(np.float32)[:, np.newaxis]
    model = model._replace(leaf_vectors=sums)
    del documents
    whitening = _partial_whitening(
        infer(model, features, corpus, optimize=False, n_jobs=n_jobs, verbose=verbose)
    )
    for first in range(0, len(sums), 4096):
        rows = sums[first : first + 4096]
        rows[:] = interruptible(np.matmul, rows, whitening)
    return sums


def _sum_by_feature(
    model: FrozenModel,
    features: Features,
    corpus: EncodedCorpus,
    documents: NDArray[np.float32],
    n_jobs: int | None,
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Sum and count the vectors of the documents that hold each feature."""
    sums = np.zeros((features.size + SPARE_ROWS, documents.shape[1]), dtype=np.float32)
    counts = np.zeros(len(sums), dtype=np.int64)
    # Each thread has its own features, so every sum is taken in the documents' order.
    n_threads = count_threads(n_jobs)
    solvers = [Solver(model, 0, 0) for _ in range(n_threads)]

    def spread(thread: int, batch: Batch, vectors: NDArray[np.float32]) -> None:
        solvers[thread].spread(*batch, vectors, sums, counts, thread, n_threads)

    with task_runner(n_jobs) as run:
        for part in _split(model, features, corpus):
            batch = features.gather(corpus, part)
            list(run(spread, range(n_threads), repeat(batch), repeat(documents[part])))
    return sums, counts


def _partial_whitening(documents: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give a map that evens out most of the differences in spread between directions.

    With few documents the weak ones are noise, and are lifted less.
    """
    moments = interruptible(np.matmul, documents.T, documents)
    floor = constants.LEAF_FLOOR + len(moments) / len(documents)
    axes, gains = whitening_axes(moments, len(moments), floor, constants.LEAF_WHITENING)
    return interruptible(np.matmul, axes * gains, axes.T).astype(np.float32)


def whitening_axes(
    moments: NDArray[np.floating], n_axes: int, floor: float, power: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the main axes, the strongest first, and a gain that evens out each."""
    spreads, axes = interruptible(principal_axes, moments, n_axes)
    return axes[:, ::-1], (spreads[::-1] / (spreads.mean() or 1) + floor) ** -power


def _split(
    model: FrozenModel, features: Features, corpus: EncodedCorpus, overhead: int = 0
) -> list[slice]:
    if len(corpus) == 1:  # the usual call when a model is served
        return [slice(0, 1)]
    sizes = corpus.lengths * features.order + overhead
    return split_by_size(sizes, _TASK_WORK // (model.vectors.shape[1] + 32))

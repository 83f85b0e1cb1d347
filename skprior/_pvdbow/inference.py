"""The output layer once it is frozen, and the vectors that it infers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skprior._base.linalg import principal_axes
from skprior._pvdbow._kernels import Solver
from skprior._pvdbow.features import NgramIndex
from skprior._pvdbow.pooling import embed_in_batches
from skprior._pvdbow.training import SPARE_ROWS, OutputLayer
from skprior._runtime.parallel import interruptible
from skprior._runtime.validation import check_stored_array
from skprior._text.encoded import EncodedCorpus

# Few steps under a firm prior, because the exact optimum overfits a short document.
# The answers of stored models depend on both.
N_STEPS, _PENALTY = 2, 30.0
_N_NOISE_ROWS = 1024  # the size of the fixed sample that stands for all negatives


class FrozenModel(NamedTuple):
    """All that inference and pooling read. An estimator stores it as a dict."""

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
    # What is pooled: a row for each word and n-gram.
    feature_vectors: NDArray[np.float32]

    def check(self, n_features: int, n_components: int) -> None:
        """Raise ValueError unless the kernel can safely read these arrays."""
        if n_features < 1 or n_components < 1:
            raise ValueError("The model is damaged: it is empty.")
        check_stored_array("links", self.links, np.int32, (None,))
        check_stored_array("noise_rows", self.noise_rows, np.int32, (None,))
        n_rows = n_features - 1 if len(self.links) else n_features
        for name, shape in {
            "vectors": (n_rows + SPARE_ROWS, n_components),
            "offsets": (n_rows,),
            "feature_weights": (n_features,),
            "noise_weights": self.noise_rows.shape,
            "axes": (n_components, n_components),
            "curvatures": (n_components,),
            "feature_vectors": (n_features, n_components),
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
    quantiles = (np.arange(_N_NOISE_ROWS) + 0.5) / _N_NOISE_ROWS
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
    features: NgramIndex,
    corpus: EncodedCorpus,
    n_steps: int,
    n_jobs: int | None,
    verbose: int | str,
) -> NDArray[np.float32]:
    """Fit each document's vector by conjugate gradients, and bring it to length 1.

    With no steps it is the gradient at zero: a weighted sum of output vectors.
    """

    def solve(part: slice, rows: NDArray[np.float32]) -> None:
        Solver(model, n_steps, _PENALTY).solve(*features.distinct(corpus, part), rows)

    n_components = model.vectors.shape[1]
    # Even an empty document costs a product with the axes, and a pass over the noise.
    overhead = (n_components + len(model.noise_rows)) // 8 if n_steps else 0
    sizes = corpus.lengths * features.order + overhead
    return embed_in_batches(solve, sizes, n_components, n_jobs, verbose)

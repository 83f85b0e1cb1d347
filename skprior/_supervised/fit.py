"""From features, labels and a prior to a predictor, and to held-out scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skprior._runtime.blas import one_blas_thread
from skprior._runtime.validation import check_fits_in_memory
from skprior._supervised import constants
from skprior._supervised.descent import solve_by_descent
from skprior._supervised.design import Design, Floats, Split
from skprior._supervised.exact import solve_exactly
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Matrix
from skprior._text.labels import Target

# Up to this many labels are solved in closed form.
MOST_EXACT = 1000
# A label of this weight is fitted exactly. Sums of larger ones overflow a float32.
_LARGEST_WEIGHT = 1e9


class AnchorPrior(NamedTuple):
    """Anchor scores, as linear functions of dense blocks, and what they speak for.

    ``coef`` has features x scores for each block, and ``speaks`` is scores x targets.
    Where a target's column of it is 0, the labels alone decide each score's sign.
    """

    coef: dict[str, Matrix]
    speaks: Matrix

    def scores(self, blocks: dict[str, Matrix]) -> Matrix:
        return np.sum([blocks[name] @ coef for name, coef in self.coef.items()], axis=0)

    def towards_targets(self) -> dict[str, Matrix]:
        """Give the coefficients of the score that speaks for each target."""
        return {name: coef @ self.speaks for name, coef in self.coef.items()}


def count_targets(target: Target) -> int:
    """Give one for a number or two classes, and else one for each class or label."""
    if target.classes is None or target.kind == "numbers":
        return 1
    is_binary = target.kind == "classes" and len(target.classes) == 2
    return 1 if is_binary else len(target.classes)


def fit_predictor(
    features: Features,
    target: Target,
    prior: AnchorPrior | None = None,
    splits: Sequence[Split] = (),
    *,
    n_jobs: int | None = None,
    verbose: int | str = 0,
) -> tuple[LinearPredictor, list[Floats]]:
    """Fit all labels, and each of the ``splits``, whose scores are given too.

    Numbers are predicted in their own units. A class or label is coded 1 against -1;
    of two classes, the second is 1.
    """
    is_labelled, n_targets = target.weights > 0, count_targets(target)
    check_fits_in_memory(
        4.0 * n_targets * (features.text.terms.n_columns + 4 * len(is_labelled)),
        f"The columns of {n_targets:,} classes",
        "Merge rare classes, or pass amounts as floats.",
    )
    # Only the rows that are learned from or scored go to a solver.
    is_used = is_labelled.copy()
    for split in splits:
        is_used[split.scored] = True
    rows, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    if not is_used.all():
        features = features.select(rows)
    splits = [
        Split(is_labelled[rows], rows[:0]),
        *(Split(s.is_train[rows], places[s.scored]) for s in splits),
    ]
    centre, spread = 0.0, 1.0
    if target.kind == "numbers":
        # The solvers work in single precision. A power of two scales exactly, so that
        # a held-out label does not even reach the rounding of its row's score.
        values = target.values[is_labelled]
        spread = float(np.ldexp(0.5, np.frexp(np.ptp(values))[1]))
        if abs(values.mean()) > 16 * spread:
            centre = float(values.mean())

    def encode(column: int) -> Floats:
        if target.kind == "numbers":
            return np.nan_to_num((target.values[rows] - centre) / spread)
        if target.kind == "multilabel":
            return 2.0 * (target.values[rows, column] == 1) - 1
        is_binary = target.classes is not None and len(target.classes) == 2
        return 2.0 * (target.values[rows] == column + is_binary) - 1

    with one_blas_thread():
        weights = np.minimum(target.weights[rows], _LARGEST_WEIGHT)
        design, scales = _build_design(features, prior, weights, n_targets)
        if is_labelled.sum() <= MOST_EXACT:
            y = np.column_stack([encode(column) for column in range(n_targets)])
            model, scores = solve_exactly(design, y, splits)
        else:
            hinge = target.kind != "numbers"
            model, scores = solve_by_descent(
                design, encode, splits, hinge=hinge, n_jobs=n_jobs, verbose=verbose
            )
        dense_coef = _split_blocks(model.dense, features, scales, prior)
    predictor = LinearPredictor(
        np.ascontiguousarray(model.terms),
        np.ascontiguousarray(model.characters),
        dense_coef,
        model.intercepts.astype(np.float64),
    )
    held_out = [centre + spread * each.astype(np.float64) for each in scores[1:]]
    return predictor.rescale(spread, centre), held_out


def _build_design(
    features: Features, prior: AnchorPrior | None, weights: Floats, n_targets: int
) -> tuple[Design, dict[str, float]]:
    """Lay the dense blocks side by side, the anchor scores last. Give their scales."""
    variances = constants.DENSE_VARIANCES
    if np.count_nonzero(weights) <= MOST_EXACT:
        variances = {**variances, "topics": constants.FEW_LABELS_TOPIC_VARIANCE}
    blocks = {n: block for n, block in features.blocks.items() if n in variances}
    scales = {name: variances[name] ** 0.5 for name in blocks}
    if prior is not None:
        blocks["prior"] = prior.scores(features.dense)
        # Where one score speaks for all targets, its slope is fitted already.
        variance = constants.ANCHOR_VARIANCE / (10 if prior.speaks.all() else 1)
        scales["prior"] = (variance / len(prior.speaks)) ** 0.5
    dense = np.hstack(list(blocks.values()), dtype=np.float32)
    widths = [block.shape[1] for block in blocks.values()]
    dense *= np.repeat(list(scales.values()), widths).astype(np.float32)
    speaks = np.zeros((dense.shape[1], n_targets), dtype=np.float32)
    if prior is not None:
        speaks[-len(prior.speaks) :] = prior.speaks / scales["prior"]
    text = features.text
    return Design(
        text.terms, text.words, text.spellings, dense, speaks, weights
    ), scales


def _split_blocks(
    coef: Matrix,
    features: Features,
    scales: dict[str, float],
    prior: AnchorPrior | None,
) -> dict[str, Matrix]:
    """Undo ``_build_design``; the anchor scores' part goes to their blocks."""
    found: dict[str, Matrix] = {}
    for name, scale in scales.items():
        if name == "prior" and prior is not None:
            for source, weights in prior.coef.items():
                part = (scale * weights @ coef).astype(np.float32)
                found[source] = found[source] + part if source in found else part
        else:
            width = features.blocks[name].shape[1]
            found[name], coef = np.float32(scale) * coef[:width], coef[width:]
    return {name: np.ascontiguousarray(c, np.float32) for name, c in found.items()}

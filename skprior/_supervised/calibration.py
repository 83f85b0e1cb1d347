"""Cross-fitted scores and, for classes, calibrated log odds.

Held-out labels weigh the engine's score, the anchor score and a discriminant of the
dense vectors against each other: stacking (Wolpert 1992), which also sets the
temperature. The result is one linear predictor.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from skprior._runtime.parallel import check_stop
from skprior._supervised.design import Floats, Split
from skprior._supervised.fit import MOST_EXACT, AnchorPrior, fit_predictor
from skprior._supervised.folds import Folds
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Matrix, solve_ridge
from skprior._text.labels import Target

# The prior precisions of the sources' weights, and of a class's bias around its share.
_WEIGHT_PRECISION, _BIAS_PRECISION = 2.0, 2.0
_ANCHOR_WEIGHT = 0.3
# The discriminant's covariance is shrunk by so many imagined rows for each column.
_SHRINKAGE, _DISCRIMINANT_SCALE = 1.5, 6.0
# The classes' shares that anchors suggest count as so many labels.
_SHARES_WORTH = 16
_MOST_CALIBRATION_ROWS = 3000


class CrossFit(NamedTuple):
    """The fit on all labels, and rows x targets of scores, NaN for a row in no fold.

    ``centred`` is ``held_out`` without each fold's level, which falls where the fold's
    own labels are high.
    """

    predictor: LinearPredictor
    held_out: Floats
    centred: Floats


def fit_numbers(
    features: Features,
    target: Target,
    prior: AnchorPrior | None,
    folds: Folds,
    n_jobs: int | None,
    verbose: int | str,
) -> CrossFit:
    splits = [folds.without(fold) for fold in range(folds.n_folds)]
    predictor, scores = fit_predictor(
        features, target, prior, splits, n_jobs=n_jobs, verbose=verbose
    )
    held_out, centred = np.full((2, len(target.weights), 1), np.nan)
    for (is_train, rows), found in zip(splits, scores, strict=True):
        mean = np.average(target.values[is_train], weights=target.weights[is_train])
        held_out[rows], centred[rows] = found, found - mean
    return CrossFit(predictor, held_out, centred)


def fit_log_odds(
    features: Features,
    target: Target,
    prior: AnchorPrior | None,
    folds: Folds,
    n_jobs: int | None,
    verbose: int | str,
    *,
    balanced: bool = False,
    expected_shares: Floats | None = None,
) -> CrossFit:
    """Give logits for a softmax or, for two classes or several labels, for an expit.

    A fold is calibrated on scores that are nested within it, and so never sees its own
    labels. ``balanced`` gives the odds that would hold if classes were equally common.
    Otherwise ``expected_shares``, one for each class, temper those of a few labels.
    """
    n_folds, weights = folds.n_folds, target.weights
    pairs = list(combinations(range(n_folds), 2))
    if folds.is_labelled.sum() > MOST_EXACT:  # Two folds are then plenty to calibrate.
        pairs = [(f, g) for f, g in pairs if g - f in (1, n_folds - 1)]
    splits = [folds.without(fold) for fold in range(n_folds)]
    for is_train, rows in (folds.without(*pair) for pair in pairs):
        splits.append(Split(is_train, rows[folds.is_labelled[rows]]))
    predictor, scores = fit_predictor(
        features, target, prior, splits, n_jobs=n_jobs, verbose=verbose
    )
    n_targets = len(predictor.intercepts)
    is_softmax = target.kind == "classes" and n_targets > 1
    y = target.values == 1
    if target.kind == "classes":
        y = target.values[:, np.newaxis] == np.arange(n_targets) + (not is_softmax)
    anchor_coef = {} if prior is None else prior.towards_targets()
    anchor_scores = np.zeros(y.shape, dtype=np.float32)
    for name, coef in anchor_coef.items():
        anchor_scores += features.dense[name] @ coef
    block = "encoder" if "encoder" in features.dense else "topics"
    vectors = features.dense[block]

    def find_shares(is_train: np.ndarray, smoothing: float = 0.0) -> Floats:
        total = weights[is_train].sum() + smoothing * (n_targets if is_softmax else 2)
        return (weights[is_train] @ y[is_train] + smoothing) / (total or 1)

    sources = []  # for each split: sources x its scored rows x targets
    for (is_train, rows), found in zip(splits, scores, strict=True):
        check_stop()
        parts = [found - (2 * find_shares(is_train) - 1), anchor_scores[rows]]
        if is_softmax:
            coef, bias = _fit_discriminant(vectors, y, weights * is_train)
            parts.append(vectors[rows] @ coef + bias)
        sources.append(np.array(parts))

    def calibrate(used: Sequence[int], is_train: np.ndarray) -> tuple[Floats, Floats]:
        rows = np.concatenate([[], *(splits[i].scored for i in used)]).astype(int)
        found = np.hstack([sources[0][:, :0], *(sources[i] for i in used)])
        at = np.flatnonzero(is_train[rows])
        at = at[:: 1 + len(at) // _MOST_CALIBRATION_ROWS]
        shares = find_shares(is_train, 1.0)
        level = np.log(shares if is_softmax else shares / (1 - shares))
        mix, bias = _stack(
            found[:, at], y[rows[at]], weights[rows[at]], level, is_softmax
        )
        if balanced:
            bias -= level
        elif expected_shares is not None:
            n_labels = weights[is_train].sum()
            found = shares if is_softmax else np.append(1 - shares, shares)
            shifts = np.log(n_labels + _SHARES_WORTH * expected_shares / found)
            bias += shifts - shifts.mean() if is_softmax else np.diff(shifts)
        return mix, bias

    held_out, centred = np.full((2, *y.shape), np.nan)
    for fold, (is_train, rows) in enumerate(splits[:n_folds]):
        nested = [n_folds + i for i, pair in enumerate(pairs) if fold in pair]
        mix, bias = calibrate(nested, is_train)
        centred[rows] = np.tensordot(mix, sources[fold], 1)
        held_out[rows] = centred[rows] + bias

    mix, bias = calibrate(range(n_folds), folds.is_labelled)
    bias -= mix[0] * (2 * find_shares(folds.is_labelled) - 1)
    added = {name: mix[1] * coef for name, coef in anchor_coef.items()}
    if is_softmax:
        coef, offsets = _fit_discriminant(vectors, y, weights)
        added[block] = added.get(block, 0) + mix[2] * coef
        bias += mix[2] * offsets
    predictor = predictor.rescale(mix[0], bias)
    dense = dict(predictor.dense_coef)
    for name, coef in added.items():
        dense[name] = (dense[name] + coef / predictor.gain).astype(np.float32)
    return CrossFit(replace(predictor, dense_coef=dense), held_out, centred)


def _fit_discriminant(
    vectors: Matrix, y: np.ndarray, weights: Floats
) -> tuple[Matrix, Floats]:
    """Linear discriminant analysis with shrinkage, for vectors of length about 1.

    Unlike least squares, it does not let many classes mask each other.
    """
    rows, width = np.flatnonzero(weights), vectors.shape[1]
    members = (y[rows] * weights[rows, np.newaxis]).astype(np.float32)
    sizes = members.sum(axis=0)
    means = vectors[rows].T @ (members / np.where(sizes, sizes, 1))
    within = vectors[rows] - means.T[y[rows].argmax(axis=1)]
    scale = _DISCRIMINANT_SCALE * (len(rows) / width + _SHRINKAGE)
    coef = np.float32(scale) * solve_ridge(within, _SHRINKAGE, means)
    bias = -0.5 * np.einsum("ij,ij->j", means, coef, dtype=np.float64)
    return coef - coef.mean(axis=1, keepdims=True), bias - bias.mean()


def _stack(
    sources: Floats, y: np.ndarray, weights: Floats, level: Floats, is_softmax: bool
) -> tuple[Floats, Floats]:
    """Give the most probable weights of the sources, and biases, by logistic loss."""
    n_sources = len(sources)
    # One-versus-rest scores lie the closer together, the more classes there are.
    gain = np.log(len(level)) / 2 + 0.5 if is_softmax else 2.0
    expected = np.append([gain, _ANCHOR_WEIGHT, gain / 2][:n_sources], level)
    precisions = np.repeat(
        [_WEIGHT_PRECISION, _BIAS_PRECISION], [n_sources, len(level)]
    )
    flat = sources.reshape(n_sources, -1)

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = (values[:n_sources] @ flat).reshape(y.shape) + values[n_sources:]
        if is_softmax:
            logits -= logits.max(axis=1, keepdims=True)
            totals = np.log(np.exp(logits).sum(axis=1, keepdims=True))
        else:
            totals = np.logaddexp(0, logits)
        errors = weights[:, np.newaxis] * (np.exp(logits - totals) - y)
        pulls = precisions * (values - expected)
        value = weights @ (totals.sum(axis=1) - (logits * y).sum(axis=1))
        slopes = np.append(flat @ errors.ravel(), errors.sum(axis=0))
        return value + pulls @ (values - expected) / 2, slopes + pulls

    # No source may count against itself, and the engine's must count for something.
    bounds = (
        [(0.05, None)] + [(0, None)] * (n_sources - 1) + [(None, None)] * len(level)
    )
    found = minimize(loss, expected, jac=True, bounds=bounds, tol=1e-6).x
    return found[:n_sources], found[n_sources:]

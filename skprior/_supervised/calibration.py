"""Calibrated and cross-fitted scores, by stacking (Wolpert 1992).

Held-out labels weigh a few sources against each other, which also sets the temperature:
the engine's score, that without any encoder, the anchor score and, for many classes, a
linear discriminant. The result is one linear predictor.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from skprior._runtime.parallel import check_stop
from skprior._supervised.design import Floats, Split
from skprior._supervised.fit import (
    MOST_EXACT,
    AnchorPrior,
    count_targets,
    fit_predictor,
)
from skprior._supervised.folds import Folds
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Matrix, solve_ridge
from skprior._text.labels import Target

# The prior precisions of the sources' weights, and of a class's bias around its share.
_WEIGHT_PRECISION, _BIAS_PRECISION = 2.0, 2.0
# The prior weights of the engine's scores add up to 1, and these are the others'.
_WITHOUT_ENCODER, _ANCHOR_WEIGHT, _DISCRIMINANT_WEIGHT = 0.3, 0.15, 0.5
# The discriminant's covariance is shrunk by so many imagined rows for each column.
_SHRINKAGE, _DISCRIMINANT_SCALE = 1.5, 6.0
# The classes' shares that anchors suggest count as so many labels.
_SHARES_WORTH = 16
_MOST_CALIBRATION_ROWS = 3000


class CrossFit(NamedTuple):
    """The fit on all labels, and rows x targets of scores, NaN for a row in no fold.

    ``centred`` is ``held_out`` without each fold's level and calibration. Those fall
    where the fold's own labels would raise them, which looks like disagreement.
    """

    predictor: LinearPredictor
    held_out: Floats
    centred: Floats


class _Source(NamedTuple):
    """A predictor with a mean of about 0, each split's scores, and its prior weight."""

    predictor: LinearPredictor
    scores: list[Floats]
    weight: float


def cross_fit(
    features: Features,
    target: Target,
    prior: AnchorPrior | None,
    folds: Folds,
    *,
    balanced: bool = False,
    expected_shares: Floats | None = None,
    **running: Any,
) -> CrossFit:
    """Give numbers, or logits: of a softmax for many classes, and else of an expit.

    A fold is calibrated on scores that are nested within it, and so never sees its own
    labels. ``balanced`` gives the odds that would hold if classes were equally common.
    Otherwise ``expected_shares``, one for each class, temper those of a few labels.
    """
    n_folds, weights, n_targets = folds.n_folds, target.weights, count_targets(target)
    pairs = list(combinations(range(n_folds), 2))
    if folds.is_labelled.sum() > MOST_EXACT:  # Two folds are then plenty to calibrate.
        pairs = [(f, g) for f, g in pairs if g - f in (1, n_folds - 1)]
    splits = [folds.without(fold) for fold in range(n_folds)]
    for is_train, rows in (folds.without(*pair) for pair in pairs):
        splits.append(Split(is_train, rows[folds.is_labelled[rows]]))
    is_softmax = target.kind == "classes" and n_targets > 1
    y = np.nan_to_num(target.values).reshape(len(weights), -1)
    if target.kind == "classes":
        y = y == np.arange(n_targets) + (not is_softmax)
    sources = list(_fit_sources(features, target, y, prior, splits, running))
    expected = np.array([source.weight for source in sources])

    def calibrate(used: Iterable[int], is_train: NDArray[np.bool_]) -> tuple[Any, Any]:
        """Give the sources' weights and the biases, from the scores of some splits."""
        rows = np.concatenate([[], *(splits[i].scored for i in used)]).astype(int)
        found = [np.vstack([y[:0], *(s.scores[i] for i in used)]) for s in sources]
        at = np.flatnonzero(is_train[rows])
        at = at[:: 1 + len(at) // _MOST_CALIBRATION_ROWS]
        scores, rows = np.array(found, dtype=np.float64)[:, at], rows[at]
        if target.kind == "numbers":
            mean = _average(y, weights * is_train)
            return _stack_numbers(scores, y[rows] - mean, weights[rows], expected), mean
        n_labels = weights[is_train].sum()
        shares = weights[is_train] @ y[is_train] + 1
        shares /= n_labels + (n_targets if is_softmax else 2)
        level = np.log(shares if is_softmax else shares / (1 - shares))
        mix, bias = _stack(scores, y[rows], weights[rows], expected, level, is_softmax)
        if balanced:
            bias -= level
        elif expected_shares is not None:
            shares = shares if is_softmax else np.append(1 - shares, shares)
            # Equal numbers may be the coder's choice, but unequal ones are evidence.
            worth = _SHARES_WORTH * (len(shares) * shares.min()) ** 2
            shifts = np.log(n_labels + worth * expected_shares / shares)
            bias += shifts - shifts.mean() if is_softmax else np.diff(shifts)
        return mix, bias

    held_out, centred = np.full((2, *y.shape), np.nan)
    for fold, (is_train, rows) in enumerate(splits[:n_folds]):
        nested = [n_folds + i for i, pair in enumerate(pairs) if fold in pair]
        mix, bias = calibrate(nested, is_train)
        scores = np.array([source.scores[fold] for source in sources])
        held_out[rows] = np.tensordot(mix, scores, 1) + bias
        centred[rows] = np.tensordot(expected, scores, 1)
    mix, bias = calibrate(range(n_folds), folds.is_labelled)
    predictor = _add([source.predictor for source in sources], mix).rescale(1.0, bias)
    return CrossFit(predictor, held_out, centred)


def _fit_sources(
    features: Features,
    target: Target,
    y: NDArray[Any],
    prior: AnchorPrior | None,
    splits: Sequence[Split],
    running: dict[str, Any],
) -> Iterable[_Source]:
    weights, dense = target.weights, features.dense
    coded = y if target.kind == "numbers" else 2.0 * y - 1
    means = [_average(coded, weights * split.is_train) for split in splits]

    def run_engine(features: Features, prior: AnchorPrior | None) -> tuple[Any, Any]:
        predictor, scores = fit_predictor(features, target, prior, splits, **running)
        centred = [found - mean for found, mean in zip(scores, means, strict=True)]
        return predictor.rescale(1.0, -_average(coded, weights)), centred

    has_encoder = "encoder" in dense
    yield _Source(*run_engine(features, prior), 1 - has_encoder * _WITHOUT_ENCODER)
    if has_encoder:
        own = features._replace(dense=_without_encoder(dense))
        own_prior = prior and prior._replace(coef=_without_encoder(prior.coef))
        yield _Source(*run_engine(own, own_prior), _WITHOUT_ENCODER)
    if prior is not None:
        scores = (prior.scores(dense) @ prior.speaks).astype(np.float64)
        predictor = predict_densely(features, prior.towards_targets())
        held_out = [scores[split.scored] for split in splits]
        if target.kind == "numbers":
            predictor = predictor.rescale(_spread(y, weights))
            for found, split in zip(held_out, splits, strict=True):
                found *= _spread(y, weights * split.is_train)
        yield _Source(predictor, held_out, _ANCHOR_WEIGHT * (target.kind != "numbers"))
    if target.kind == "classes" and y.shape[1] > 1:
        vectors, held_out = dense[block := "encoder" if has_encoder else "topics"], []
        for is_train, rows in splits:
            check_stop()
            coef, bias = _fit_discriminant(vectors, y, weights * is_train)
            held_out.append(vectors[rows] @ coef + bias)
        coef, bias = _fit_discriminant(vectors, y, weights)
        predictor = predict_densely(features, {block: coef}).rescale(1.0, bias)
        yield _Source(predictor, held_out, _DISCRIMINANT_WEIGHT)


def predict_densely(features: Features, coef: dict[str, Matrix]) -> LinearPredictor:
    """Give the predictor that has these dense coefficients, and no others."""
    n_targets, text = next(iter(coef.values())).shape[1], features.text
    return LinearPredictor(
        np.zeros((text.terms.n_columns, n_targets), dtype=np.float32),
        np.zeros((text.spellings.n_columns, n_targets), dtype=np.float32),
        {name: np.ascontiguousarray(c, np.float32) for name, c in coef.items()},
        np.zeros(n_targets),
    )


def _without_encoder(blocks: dict[str, Matrix]) -> dict[str, Matrix]:
    return {name: block for name, block in blocks.items() if name != "encoder"}


def _average(y: NDArray[Any], weights: Floats) -> Floats:
    rows = np.flatnonzero(weights)
    return weights[rows] @ y[rows] / (weights[rows].sum() or 1)


def _spread(y: Floats, weights: Floats) -> float:
    return float(_average((y - _average(y, weights)) ** 2, weights)[0] ** 0.5)


def _add(predictors: list[LinearPredictor], weights: Floats) -> LinearPredictor:
    """Give the weighted sum, in the arrays of the first, which has every block."""
    total, *others = map(LinearPredictor.rescale, predictors, weights)
    for other in others:
        factor = np.float32(other.gain / total.gain)
        pairs = [(total.dense_coef[name], c) for name, c in other.dense_coef.items()]
        pairs += [(total.term_coef, other.term_coef)]
        for own, added in [*pairs, (total.character_coef, other.character_coef)]:
            own += factor * added
        total = total.rescale(1.0, other.intercepts)
    return total


def _fit_discriminant(
    vectors: Matrix, y: NDArray[Any], weights: Floats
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


def _stack_numbers(
    sources: Floats, y: Floats, weights: Floats, expected: Floats
) -> Floats:
    """Give the most probable weights of the sources, by squared loss."""
    flat = sources[..., 0]
    errors = y[:, 0] - expected @ flat
    # A number's weights are half as large as a logit's.
    penalty = 4 * _WEIGHT_PRECISION * _average(errors**2, weights) or 1
    products = flat * weights @ flat.T + penalty * np.eye(len(flat))
    found = expected + np.linalg.solve(products, flat @ (weights * errors))
    return np.maximum(found, 0.05 * expected)


def _stack(
    sources: Floats,
    y: NDArray[Any],
    weights: Floats,
    expected: Floats,
    level: Floats,
    is_softmax: bool,
) -> tuple[Floats, Floats]:
    """Give the most probable weights of the sources, and biases, by logistic loss."""
    n, flat = len(sources), sources.reshape(len(sources), -1)
    # One-versus-rest scores lie the closer together, the more classes there are.
    gain = np.log(len(level)) / 2 + 0.5 if is_softmax else 2.0
    start = np.append(gain * expected, level)
    precisions = np.repeat([_WEIGHT_PRECISION, _BIAS_PRECISION], [n, len(level)])

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = (values[:n] @ flat).reshape(y.shape) + values[n:]
        if is_softmax:
            logits -= logits.max(axis=1, keepdims=True)
            totals = np.log(np.exp(logits).sum(axis=1, keepdims=True))
        else:
            totals = np.logaddexp(0, logits)
        errors = weights[:, np.newaxis] * (np.exp(logits - totals) - y)
        pulls = precisions * (values - start)
        value = weights @ (totals.sum(axis=1) - (logits * y).sum(axis=1))
        slopes = np.append(flat @ errors.ravel(), errors.sum(axis=0))
        return value + pulls @ (values - start) / 2, slopes + pulls

    # No source may count against itself, and the first must count for something.
    bounds = [(0.05, None)] + [(0, None)] * (n - 1) + [(None, None)] * len(level)
    found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-6).x
    return found[:n], found[n:]

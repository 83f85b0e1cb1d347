"""Gaussian process regression in closed form, for few labels.

All targets share one inverse, and so do all folds (Rasmussen and Williams 2006, 5.4.2).
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from skprior._runtime.parallel import check_stop
from skprior._supervised.design import (
    Coefficients,
    Design,
    Floats,
    Split,
    fit_anchor_prior,
)
from skprior._supervised.sparse import Matrix

# Columns that more than this share of documents have are quicker to multiply densely.
_DENSE_SHARE = 0.04


def solve_exactly(
    design: Design, y: Floats, splits: Sequence[Split]
) -> tuple[Coefficients, list[Matrix]]:
    """Give the first split's model, which uses all labels, and each split's scores."""
    rows = np.flatnonzero(design.weights)
    labelled, y = design.select(rows), y[rows]
    terms = labelled.terms.to_scipy()
    runs = labelled.words.to_scipy() @ labelled.spellings.to_scipy()
    dense = labelled.dense.astype(np.float64)
    kernel = dense @ dense.T + design.term_variance * _gram(terms)
    kernel += design.character_variance * _gram(runs)
    # The floor keeps copies of a text solvable under a huge weight.
    noises = np.maximum(labelled.noises, 1e-4)
    precision = kernel + np.diag(noises)
    if len(rows):  # SciPy 1.11 cannot invert an empty matrix.
        precision = linalg.inv(precision, check_finite=False)

    z = dense @ design.speaks
    is_train = np.array([split.is_train[rows] for split in splits])
    means, slopes = fit_anchor_prior(y, z, is_train * labelled.weights)
    places = np.cumsum(design.weights > 0) - 1

    def weigh(dual_coef: Floats, index: int) -> Coefficients:
        small = dual_coef.astype(np.float32)
        return Coefficients(
            terms.T @ (small * np.float32(design.term_variance)),
            runs.T @ (small * np.float32(design.character_variance)),
            (dense.T @ dual_coef + design.speaks * slopes[index]).astype(np.float32),
            means[index].astype(np.float32),
        )

    scores = []
    for index, split in enumerate(splits):
        check_stop()
        prior, out = means[index] + slopes[index] * z, np.flatnonzero(~is_train[index])
        dual_coef = precision @ ((y - prior) * is_train[index, :, np.newaxis])
        if len(out):  # The inverse without these rows, by the Schur complement.
            block = precision[np.ix_(out, out)]
            dual_coef -= precision[:, out] @ np.linalg.solve(block, dual_coef[out])
            dual_coef[out] = 0
        if index == 0:
            whole = weigh(dual_coef, 0)
        if design.weights[split.scored].all():
            at = places[split.scored]
            scores.append((prior[at] + kernel[at] @ dual_coef).astype(np.float32))
        else:
            scores.append(design.select(split.scored).apply(weigh(dual_coef, index)))
    return whole, scores


def _gram(rows: sparse.csr_array) -> Floats:
    uses = np.bincount(rows.indices, minlength=rows.shape[1])
    is_common = uses > max(_DENSE_SHARE * rows.shape[0], 10)
    common, rare = np.flatnonzero(is_common), rows[:, np.flatnonzero(~is_common)]
    products = (rare @ rare.T).toarray().astype(np.float64)
    for start in range(0, len(common), 4096):
        check_stop()
        part = rows[:, common[start : start + 4096]].toarray()
        products += part @ part.T
    return products

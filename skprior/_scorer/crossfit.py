"""Learn from the labels, and score each coded document by a fit that never saw it."""

from typing import NamedTuple

import numpy as np

from skprior._runtime.validation import warn
from skprior._scorer.blocks import Vector
from skprior._scorer.features import Blocks, Weights, select
from skprior._scorer.regression import Design, Regression, Rows, Rule, Uncertainty
from skprior._stats.correlation import Correlation, correlate
from skprior._stats.intervals import Table

_N_FOLDS, _REFERENCE_SIZE = 10, 500
_FEW_LABELS, _FEW_GROUPS, _FEW_OF_A_VALUE = 10, 10, 3
_MODELS = ("anchors", "anchors and labels")


class Sample(NamedTuple):
    """The documents of a fit. Equal numbers mark documents that belong together."""

    blocks: Blocks
    anchor_scores: Vector
    # Documents with the same words, and those that the features cannot tell apart.
    copies: Rows
    twins: Rows


class Learned(NamedTuple):
    rule: Rule
    scores: Vector
    validation: Table
    is_reversed: bool = False
    # For ``return_std``: documents, the process's variances, and the labels' unit.
    basis: Rows = np.empty(0, dtype=np.int64)
    variances: Vector = np.empty(0)
    std_unit: float = 1.0


def learn(
    sample: Sample,
    anchor_weights: Weights,
    y: Vector,
    groups: Rows | None,
    is_binary: bool,
) -> Learned:
    """Fit once on all labels, and once without each fold."""
    coded = np.flatnonzero(~np.isnan(y))
    if not len(coded):
        return Learned(
            Rule(anchor_weights), sample.anchor_scores.copy(), _tabulate([], 0)
        )
    units = sample.copies if groups is None else groups
    folds = _assign_folds(units, sample.copies, coded)

    # A text that is coded several times is still one text, with its mean label.
    _, firsts, merged = np.unique(sample.twins[coded], True, True)
    rows = coded[firsts]
    means = np.bincount(merged, y[coded]) / np.bincount(merged)
    design = Design.of(sample.blocks, sample.anchor_scores).select(rows)
    regression = Regression.of(design, anchor_weights, means, units[rows], is_binary)
    whole = regression.fit(np.ones(len(rows), dtype=bool))
    scores = whole.rule.apply(sample.blocks)
    # A fold's level and spread fall where its own labels would raise them, which looks
    # like disagreement. So each is validated on the scale that it gives the corpus.
    standard = np.zeros(len(scores))
    reference = select(sample.blocks, slice(None, None, -(-len(y) // _REFERENCE_SIZE)))
    for fold in range(folds.max() + 1):
        held = np.flatnonzero(folds == fold)
        if not (is_used := ~np.isin(sample.copies[rows], sample.copies[held])).any():
            raise ValueError(
                "The coded documents are all in one group, or are copies of one "
                "group's texts, so none can be scored without its own group's labels. "
                "Code other texts from other groups, or leave groups out."
            )
        rule = regression.fit(is_used).rule
        scores[held] = rule.apply(select(sample.blocks, held))
        usual = rule.apply(reference)
        if (spread := usual.std()) > 1e-9 * np.abs(usual).max():
            standard[held] = (scores[held] - usual.mean()) / spread

    # Copies in different groups are not independent, so they count in their first's.
    _, firsts, copies = np.unique(sample.copies[coded], True, True)
    clusters = units[coded[firsts]][copies]
    found = [
        correlate(s[coded], y[coded], clusters)
        for s in (sample.anchor_scores, standard)
    ]
    found[1] = _widen(found[1])
    learned = Learned(
        whole.rule, scores, _tabulate(found, len(coded)), whole.is_reversed
    )
    if is_binary:
        return learned
    errors = np.bincount(merged, (y - scores)[coded] ** 2) / np.bincount(merged)
    return learned._replace(
        basis=rows[regression.basis],
        variances=whole.variances,
        std_unit=_find_std_unit(regression, whole.variances, errors, y[coded].var()),
    )


def warn_of_labels(
    learned: Learned, y: Vector, sample: Sample, levels: Vector, groups: Rows | None
) -> None:
    """Point out labels that cannot do what a user would expect of them."""
    labels, table = y[~np.isnan(y)], learned.validation
    if not len(labels):
        return
    if (n_texts := len(np.unique(sample.copies[~np.isnan(y)]))) < _FEW_LABELS:
        warn(
            f"Only {n_texts} different texts are coded, so validation_ and the coded "
            "documents' scores_, which are held out, mean little. Code 30 or more."
        )
    elif groups is not None and (n := len(set(groups[~np.isnan(y)]))) < _FEW_GROUPS:
        warn(
            f"The coded documents are in only {n} groups, so validation_ says little. "
            "Groups are the independent units, such as speakers or articles, and not "
            "the categories that you compare. Code documents from more groups."
        )
    if len(levels) and min(labels.sum(), (1 - labels).sum()) < _FEW_OF_A_VALUE:
        warn(
            f"One of the two values of y has fewer than {_FEW_OF_A_VALUE} documents, "
            "so validation_ and their scores_ are mostly noise. Code more of them."
        )
    if levels.tolist() not in ([], [0, 1], [-1, 1]):
        warn(
            f"y has only the values {levels[0]:g} and {levels[1]:g}, so a score is the "
            f"probability of {levels[1]:g}, and not in y's units. If that is meant, "
            "pass y as 0 and 1."
        )
    is_blank = ~np.any([block.lengths > 0 for block in sample.blocks.values()], axis=0)
    if n_blank := np.sum(is_blank & ~np.isnan(y)):
        warn(
            f"{n_blank:,} coded documents are empty, or share nothing with the others. "
            "They get the average score whatever their labels are. Drop them, or "
            "write a word such as 'blank' in their place."
        )
    if learned.is_reversed or table["high"][0] < 0:
        warn(
            "The labels contradict the anchors: their correlation with the anchors' "
            f"score is {table['correlation'][0]:.2f}. The scores follow the labels. If "
            "a high label means the negative pole, swap the poles."
        )


def _assign_folds(units: Rows, copies: Rows, coded: Rows) -> Rows:
    """Give each document's fold, or -1 if no label is its group's or its text's.

    Uncoded documents of a coded group are held out too. Were they to learn their
    group's level when the coded ones do not, a correction would count it twice.
    """
    distinct = np.unique(units[coded])
    of_unit, of_copy = np.full((2, len(units)), -1, dtype=np.int64)
    of_unit[distinct] = np.random.default_rng(0).permutation(len(distinct)) % _N_FOLDS
    folds = of_unit[units]
    of_copy[copies[coded]] = folds[coded]
    return np.where(folds >= 0, folds, of_copy[copies])


def _widen(found: Correlation) -> Correlation:
    """Allow for each label's part in the other folds' scores, which a jackknife misses.

    That doubles the variance of a useless score's correlation, and fades as a real
    signal comes to outweigh it.
    """
    middle, low, high = np.arctanh(np.clip(found, -1 + 1e-12, 1 - 1e-12))
    reach = (high - low) / 2
    if not reach > 0:
        return found
    reach *= np.sqrt(1 + 1 / (1 + (middle / reach / 2) ** 2))
    low, high = np.tanh([middle - reach, middle + reach]).tolist()
    return Correlation(found.correlation, low, high)


def _find_std_unit(
    regression: Regression, variances: Vector, errors: Vector, label_variance: float
) -> float:
    """Scale the process's standard deviations to the squared held-out ``errors``."""
    basis = regression.design.select(regression.basis)
    expected = Uncertainty.of(basis, variances, regression.kernels).when_left_out()
    ratios = errors[regression.basis] / expected
    # Dividing by fewer widens the normal interval about as Student's t would.
    return float(np.sqrt((ratios.sum() + label_variance) / max(len(ratios) - 1, 1)))


def _tabulate(found: list[Correlation], n_coded: int) -> Table:
    correlation, low, high = np.array(found, dtype=np.float64).reshape(-1, 3).T.copy()
    return {
        "model": np.array(_MODELS[: len(found)], dtype=object),
        "n": np.full(len(found), n_coded, dtype=np.int64),
        "correlation": correlation,
        "low": low,
        "high": high,
    }

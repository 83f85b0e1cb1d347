"""How well a scorer's held-out scores agree with its labels."""

import numpy as np

from skprior._concept.base import FEW_LABELS
from skprior._concept.reading import Reading
from skprior._runtime.validation import warn
from skprior._stats.correlation import Correlation, correlate
from skprior._stats.intervals import Table
from skprior._supervised.design import Floats
from skprior._supervised.sparse import Indices
from skprior._text.labels import Target

_FEW_GROUPS, _FEW_OF_A_VALUE = 10, 3


def correlate_scores(
    models: dict[str, Floats], target: Target, copies: Indices, groups: Indices | None
) -> Table:
    """Give ``validation_`` for these scores, of which the last is cross-fitted."""
    coded = np.flatnonzero(target.weights)
    # Copies in different groups are not independent, so they count in their first's.
    _, firsts, places = np.unique(copies[coded], True, True)
    clusters = (copies if groups is None else groups)[coded[firsts]][places]
    found = [
        correlate(s[coded], target.values[coded], clusters) for s in models.values()
    ]
    found[-1:] = map(_widen, found[-1:])
    correlation, low, high = np.array(found, dtype=np.float64).reshape(-1, 3).T.copy()
    return {
        "model": np.array(list(models), dtype=object),
        "n": np.full(len(found), len(coded), dtype=np.int64),
        "correlation": correlation,
        "low": low,
        "high": high,
    }


def warn_of_labels(
    seen: Reading, target: Target, groups: Indices | None, table: Table, is_signed: bool
) -> None:
    """Point out labels that cannot do what a user would expect of them."""
    coded = np.flatnonzero(target.weights)
    if (n_texts := len(np.unique(seen.copies[coded]))) < FEW_LABELS:
        warn(
            f"Only {n_texts} different texts are coded, so validation_ and the coded "
            "documents' scores_, which are held out, mean little. Code 30 or more."
        )
    elif groups is not None and (n := len(set(groups[coded]))) < _FEW_GROUPS:
        warn(
            f"The coded documents are in only {n} groups, so validation_ says little. "
            "Groups are the independent units, such as speakers or articles, and not "
            "the categories that you compare. Code documents from more groups."
        )
    counts = np.unique(target.values[coded], return_counts=True)[1]
    if len(counts) == 2 and counts.min() < _FEW_OF_A_VALUE:
        warn(
            f"One of the two values of y has fewer than {_FEW_OF_A_VALUE} documents, "
            "so validation_ and their scores_ are mostly noise. Code more of them."
        )
    blocks = seen.features.blocks.values()
    if n_blank := np.sum(~np.any([b[coded].any(axis=1) for b in blocks], axis=0)):
        warn(
            "Some coded documents are empty, or share nothing with the others "
            f"({n_blank:,} of them). They get the average score whatever their labels "
            "are. Drop them, or write a word such as 'blank' in their place."
        )
    if is_signed and seen.ends and table["high"][0] < 0:
        warn(
            "The labels contradict the anchors: their correlation with the anchors' "
            f"score is {table['correlation'][0]:.2f}. The scores follow the labels. If "
            "a high label means the negative pole, swap the poles."
        )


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

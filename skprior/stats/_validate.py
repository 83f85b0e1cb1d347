"""How well a score agrees with human ratings, and for whom it errs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skprior._runtime.validation import warn
from skprior._stats.calibration import mean_errors
from skprior._stats.correlation import correlate
from skprior._stats.intervals import Table, check_confidence
from skprior._stats.least_squares import check_size
from skprior._stats.sandwich import Clusters
from skprior._text.labels import as_column
from skprior._text.quoting import name_words

from ._coded import CodedRows

_ERRORS = {
    "estimate": "error",
    "low": "error_low",
    "high": "error_high",
    "pvalue": "error_pvalue",
}


def validate(
    scores: Any,
    coded: ArrayLike | str,
    *,
    by: ArrayLike | str | None = None,
    groups: ArrayLike | str | None = None,
    data: Any = None,
    confidence: float = 0.95,
) -> Table:
    """Hold a score against human ratings, overall or by category.

    A score can correlate well and still flatter one party or paper. So with `by`, one
    straight line is fitted from the score to all the ratings, and each category's mean
    error around it is reported. An error that is not zero biases any comparison of
    mean scores; :func:`regress` with ``coded`` removes it.

    Parameters
    ----------
    scores : array-like of shape (n_rows,), str or data frame
        Scores on any scale, made without the rows' own ratings; or their column in
        `data`; or a data frame with a column ``"score"``, which then serves as `data`.
    coded : array-like of shape (n_rows,) or str
        Human ratings, missing where a row is not coded, or their column. Each coded
        row counts alike.
    by : array-like of shape (n_rows,) or str, default=None
        Up to 3,000 categories, such as newspapers, or their column.
    groups : array-like of shape (n_rows,) or str, default=None
        The units that are independent, such as speakers, or their column.
    data : data frame or dict of arrays, default=None
        Holds the columns that the other arguments name.
    confidence : float, default=0.95
        The level of each interval.

    Returns
    -------
    dict of ndarray
        ``n``, the number of coded rows, and Pearson's ``correlation`` with ``low`` and
        ``high``. With `by`, one row for each of its sorted values, named in ``by``, and
        also ``error``, ``error_low``, ``error_high`` and ``error_pvalue``. The error
        is in the ratings' units, and positive where the score is too high. What too
        few rows cannot show is NaN, with a warning.

    See Also
    --------
    skprior.plot.ValidationDisplay : Draws the scores against the ratings.

    Notes
    -----
    Noise alone leaves errors where categories truly differ, since the line draws a
    noisy score towards the overall mean and so understates their differences.

    Examples
    --------
    >>> import numpy as np
    >>> from skprior.stats import validate
    >>> random = np.random.default_rng(0)
    >>> paper = np.repeat(["Post", "Sun"], 200)
    >>> human = random.normal(size=400)
    >>> score = human + (paper == "Sun") + random.normal(0, 0.5, 400)
    >>> validate(score, human)["correlation"].round(1)
    array([0.8])
    >>> table = validate(score, human, by=paper)
    >>> table["by"].tolist(), table["error"].round(1).tolist()
    (['Post', 'Sun'], [-0.3, 0.3])
    """
    check_confidence(confidence)
    return tabulate(CodedRows.read(scores, coded, by, groups, data), confidence)


def tabulate(rows: CodedRows, confidence: float) -> Table:
    n_labels = 1 if rows.names is None else len(rows.names)
    errors = {} if rows.names is None else _errors(rows, n_labels, confidence)
    sizes = np.bincount(rows.labels, minlength=n_labels).astype(np.int64)
    parts = np.split(np.argsort(rows.labels, kind="stable"), np.cumsum(sizes)[:-1])
    found = [
        correlate(
            rows.scores[part],
            rows.codes[part],
            None if rows.groups is None else rows.groups[part],
            confidence,
        )
        for part in parts
    ]
    correlation, low, high = np.array(found).T.copy()
    table: Table = {"n": sizes, "correlation": correlation, "low": low, "high": high}
    cause = (
        "that takes at least 4 coded rows in 3 independent groups, whose scores and "
        "ratings both vary. Code more rows"
    )
    if rows.names is None:
        if np.isnan(low[0]):
            warn(f"The correlation has no interval: {cause}.")
        return table

    table = {"by": as_column(rows.names), **table, **errors}
    if lacking := [rows.names[label] for label in np.flatnonzero(np.isnan(low))]:
        warn(
            f"No interval for {name_words(lacking, 10)}: {cause}, merge values or, if "
            "each value of by is a single group, pass smaller groups."
        )
    # An error that the line forces to 0 has nothing to test.
    is_lone = np.isnan(table["error_low"]) & (table["error"] != 0) & ~np.isnan(low)
    if lone := [rows.names[label] for label in np.flatnonzero(is_lone)]:
        warn(
            f"No interval for the error of {name_words(lone, 10)}: through the line, "
            "it rests on one coded row or group. Code more rows, or merge rare values."
        )
    return table


def _errors(rows: CodedRows, n_labels: int, confidence: float) -> Table:
    present, labels = np.unique(rows.labels, return_inverse=True)
    check_size(len(labels), len(present), "Merge the values of by into fewer.")
    clusters = Clusters(len(labels), rows.groups)
    found = mean_errors(rows.scores, rows.codes, labels, clusters).tests(confidence)
    table = {}
    for key, name in _ERRORS.items():
        table[name] = np.full(n_labels, np.nan)
        table[name][present] = found[key]
    return table

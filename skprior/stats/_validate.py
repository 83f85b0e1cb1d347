"""How well a score agrees with human ratings, and for whom it errs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skprior._runtime.validation import warn
from skprior._stats.calibration import mean_errors
from skprior._stats.correlation import correlate
from skprior._stats.intervals import Table, check_confidence
from skprior._stats.least_squares import Floats, check_size
from skprior._stats.sandwich import Clusters
from skprior._text.frames import as_table
from skprior._text.labels import (
    as_column,
    number_groups,
    number_sorted,
    read_codes,
    read_numbers,
)
from skprior._text.quoting import name_words

from ._columns import check_complete, read_data

_ERRORS = {
    "estimate": "error",
    "low": "error_low",
    "high": "error_high",
    "pvalue": "error_pvalue",
}


@dataclass(frozen=True)
class CodedRows:
    """Row ``i`` is in the category ``names[labels[i]]``, if there are ``names``."""

    scores: Floats
    codes: Floats
    labels: NDArray[np.int64]
    names: list[Any] | None
    groups: NDArray[np.int64] | None

    @classmethod
    def read(cls, scores: Any, coded: Any, by: Any, groups: Any, data: Any) -> Self:
        """Read the arguments of ``validate``."""
        if data is not None:
            data = read_data(data)[0]
        elif isinstance(scores, Mapping) or as_table(scores) is not None:
            data = read_data(scores)[0]
            scores = "score" if data.names[1:] else data.get(data.names[0])
        values = read_numbers("scores", scores, data, None)
        data, n_rows = scores if data is None else data, len(values)
        codes = read_codes("coded", coded, data, n_rows)
        is_coded = ~np.isnan(codes)
        check_complete("The score of a coded row", is_coded & np.isnan(values))
        if is_coded.sum() < 3:
            raise ValueError(
                f"There are too few coded rows: {is_coded.sum()}. A correlation takes "
                "at least 3, and a useful one some dozens."
            )
        names, labels = None, np.zeros(n_rows, dtype=np.int64)
        if by is not None:
            names, labels = number_sorted("by", by, data, n_rows)
        if groups is not None:
            groups = number_groups(groups, data, n_rows)[is_coded]
        return cls(values[is_coded], codes[is_coded], labels[is_coded], names, groups)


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
    if rows.names is not None:
        table = {"by": as_column(rows.names), **table, **errors}
        # An error that the line forces to 0 has nothing to test.
        low = low + np.where(errors["error"] == 0, 0, errors["error_low"])
    if np.isnan(low).any():
        lacking = table["by"][np.isnan(low)].tolist() if errors else ["correlation"]
        warn(
            f"No interval for {name_words(lacking, 10)}: that takes at least 4 coded "
            "rows in 3 independent groups, whose scores and ratings both vary, and a "
            "line that does not rest on one of them. Code more rows, merge rare "
            "values or, if each value of by is a single group, pass smaller groups."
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

"""Linear regression of a score, or of the human rating that it stands in for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skprior._runtime.validation import warn
from skprior._stats.corrected import CodedSample, fit_corrected
from skprior._stats.intervals import Table, check_confidence
from skprior._stats.least_squares import CollinearError, Floats, LeastSquares
from skprior._stats.sandwich import Clusters, fit_outcome
from skprior._text.labels import number_groups, read_codes
from skprior._text.quoting import name_words, quote

from ._columns import name_rows, read_data
from ._sample import (
    check_outcome_is_rated,
    find_coded,
    read_weights,
    screen_scores,
)


def regress(
    formula: str,
    data: Any,
    *,
    coded: ArrayLike | str | Mapping[str, Any] | None = None,
    probability: ArrayLike | str | None = None,
    groups: ArrayLike | str | None = None,
    replicates: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Table:
    """Regress a score on covariates, and correct it with a coded sample.

    Without `coded` this is least squares with robust or clustered errors, and any
    bias of the score is in the result. With it, the coefficients are those that the
    human rating would have if every row were coded. The score then only narrows the
    intervals, so it may be biased and on any scale.

    It needs formulaic: ``pip install 'skprior[stats]'``.

    Parameters
    ----------
    formula : str
        Such as ``"score ~ paper * C(month) + log(length) + I(age^2)"``; see
        :ref:`formulas`. Strings and categoricals are compared with their first level,
        or with the one in ``relevel(paper, ref="Times")``. A date counts days since
        1970; ``C(date.dt.year)`` and ``I(date >= "2016-06-23")`` work too. Put a name
        with spaces or signs in backticks. The limit is 3,000 terms.
    data : data frame or dict of arrays
        A row for each document, coded or not. A missing value in a column of the
        formula is an error: no row is dropped.
    coded : array-like of shape (n_rows,), str or dict, default=None
        Human ratings of what is left of ``~``, missing where a row is not coded, or
        their column. The coded rows must be a random sample, and their scores made
        without their own ratings, as ``ConceptScorer.scores_`` are. A score among the
        covariates is refused; if the ratings only seem to be a covariate's, name what
        they rate, as in ``{"tone": "human"}``.
    probability : array-like of shape (n_rows,), float or str, default=None
        Each row's chance of being coded, if some had more than others. It may be
        missing for rows that are not coded.
    groups : array-like of shape (n_rows,) or str, default=None
        The units that are independent, such as speakers. Either rows or whole groups
        may have been drawn for coding.
    replicates : array-like of shape (n_resamples, n_rows), default=None
        The scores of refitted models, as from
        :meth:`~skprior.BootstrapEmbedding.document_scores`. The variance of the
        coefficients across them is added. With `coded` the intervals already hold
        the model's error, so these are not used.
    confidence : float, default=0.95
        The level of each interval.

    Returns
    -------
    dict of ndarray
        One row a term, the intercept first: ``term``, ``estimate``, ``std``, ``low``,
        ``high`` and a two-sided ``pvalue``. With `coded` also ``n_coded`` and
        ``n_effective``: how many coded rows would be as precise without the score.
        A term that rests on one row or group has NaN for its error, with a warning.

    See Also
    --------
    validate : How well the score agrees with the ratings.
    skprior.plot.CoefficientDisplay : Draws the table.

    Notes
    -----
    Without `coded`, ``std`` is HC1, or CR1 with `groups`: the errors of Stata, and of
    statsmodels with ``cov_type="HC1"`` or ``"cluster"``. Those run low where few rows
    or groups decide a term, so intervals and p-values allow for each term's leverage
    and effective degrees of freedom, and are then wider than ``std`` suggests.

    The intervals are about the process that produced the documents. They do not
    shrink to nothing when every row is coded.

    Examples
    --------
    The two papers are equally warm, but the score flatters the Sun.

    >>> import numpy as np
    >>> from skprior.stats import regress
    >>> random = np.random.default_rng(0)
    >>> paper = random.choice(["Post", "Sun"], 5000)
    >>> warmth = random.normal(size=5000)
    >>> data = {
    ...     "paper": paper,
    ...     "score": warmth + 0.5 * (paper == "Sun") + random.normal(0, 0.5, 5000),
    ...     "human": np.where(np.arange(5000) < 300, warmth, np.nan),
    ... }
    >>> table = regress("score ~ paper", data)
    >>> table["term"].tolist(), bool(table["pvalue"][1] < 0.001)
    (['Intercept', 'paper[T.Sun]'], True)
    >>> table = regress("score ~ paper", data, coded="human")
    >>> bool(table["low"][1] < 0 < table["high"][1])
    True
    >>> bool(table["n_effective"][1] > 3 * table["n_coded"][1])
    True
    """
    from ._formula import Formula  # formulaic is optional, and slow to import.

    check_confidence(confidence)
    if probability is not None and coded is None:
        raise ValueError(
            "probability is each row's chance of being coded, so it needs coded."
        )
    data, n_rows = read_data(data)
    rated = None
    if isinstance(coded, Mapping) and len(coded) == 1:
        [(rated, coded)] = coded.items()
    codes = None if coded is None else read_codes("coded", coded, data, n_rows)
    is_left = isinstance(coded, str) and str(formula).split("~")[0].strip(" `") == coded
    if is_left and codes is not None and np.isnan(codes).any():
        raise ValueError(
            f"{quote(coded)} is both coded and left of ~. Put the score there, which "
            "every row has; the coefficients will still be those of the ratings."
        )
    model = Formula(formula, data, n_rows)
    scores, (terms, design, factors) = model.outcome(), model.design()
    # Sums of fourth powers must neither overflow nor vanish, whatever the units.
    units_of_terms = _power_of_two(design)
    design = design / units_of_terms
    units = None if groups is None else number_groups(groups, data, n_rows)
    clusters = Clusters(n_rows, units)
    fit = _factor(design, None, terms, clusters, "rows")

    gains: Table = {}
    if codes is None:
        if np.ptp(scores) == 0:
            raise ValueError(
                f"The outcome is {scores[0]:g} in every row, so it depends on nothing. "
                "Check the column left of ~."
            )
        unit_of_outcome = _power_of_two(scores)
        found = fit_outcome(fit, scores / unit_of_outcome, clusters)
        if replicates is not None:
            outcomes = map(model.outcome, _read_replicates(replicates, n_rows))
            estimates = np.array([outcome @ fit.influence for outcome in outcomes])
            found = found.with_replicates(estimates / unit_of_outcome)
    else:
        if replicates is not None:
            warn(
                "replicates are not used: with coded, the intervals already hold every "
                "error of the model that made the scores."
            )
        rows = find_coded(codes, factors)
        check_outcome_is_rated(
            rated, model.outcome_columns, model.covariates, scores, codes
        )
        weights = read_weights(probability, data, n_rows, rows)
        sampled = Clusters(len(rows), None if units is None else units[rows])
        sample = CodedSample(
            rows, _factor(design[rows], weights, terms, sampled, "coded rows"), sampled
        )
        scores = screen_scores(scores, codes[rows], fit, sample)
        unit_of_outcome = _power_of_two(codes[rows])
        scores, codes = scores / _power_of_two(scores), codes[rows] / unit_of_outcome
        found, gain = fit_corrected(fit, clusters, scores, sample, codes)
        gains = {
            "n_coded": np.full(len(terms), len(rows), dtype=np.int64),
            "n_effective": len(rows) * gain,
        }

    if lone := [terms[term] for term in np.flatnonzero(np.isnan(found.std))]:
        unit = "row" if units is None else "group"
        unit = unit if coded is None else f"coded {unit}"
        warn(
            f"No interval for {name_words(lone, 10)}: each rests on a single {unit}, "
            f"which shows nothing of how {unit}s vary. Merge rare values, or add "
            f"{unit}s. To compare the groups themselves, pass smaller groups within "
            "them, or none. Other terms are not affected."
        )
    table = found.tests(confidence)
    for column in "estimate", "std", "low", "high":
        table[column] = table[column] * (unit_of_outcome / units_of_terms)
    return {"term": np.array(terms, dtype=object), **table, **gains}


def _power_of_two(values: Floats) -> Any:
    """Give each column's size as a number by which division is exact."""
    return np.ldexp(0.5, np.frexp(np.abs(values).max(axis=0))[1])


def _factor(
    design: Floats,
    weights: Floats | None,
    terms: list[str],
    clusters: Clusters,
    rows: str,
) -> LeastSquares:
    """Factor the design of all rows or the coded ones, if they can tell its terms."""
    if len(design) <= len(terms):
        raise ValueError(
            f"There are too few {rows}: {len(design)} for {len(terms)} terms. Add "
            f"{rows}, or use fewer terms."
        )
    if len(clusters) < 2:
        raise ValueError(
            f"All {rows} are in one of the groups, which shows nothing of how groups "
            f"vary. Add {rows} from other groups, or use smaller groups."
        )
    try:
        return LeastSquares(design, weights)
    except CollinearError as error:
        column = design[:, error.column]
        cause = f"is the same in all {rows}"
        if np.ptp(column) > 0:
            others = name_words([terms[term] for term in error.others], 10)
            cause = f"is collinear with {others} in the {rows}"
        raise ValueError(
            f"The term {quote(terms[error.column])} {cause}, so its effect cannot be "
            f"told. Drop a term, merge rare values, or add {rows} that set it apart."
        ) from None


def _read_replicates(replicates: ArrayLike, n_rows: int) -> NDArray[Any]:
    found = np.asarray(replicates)
    if found.dtype.kind not in "biuf" or found.shape[1:] != (n_rows,) or len(found) < 2:
        raise ValueError(
            f"replicates must be numbers of shape (n_resamples, {n_rows}), with at "
            f"least 2 resamples; got {found.dtype} of shape {found.shape}."
        )
    if (is_unknown := ~np.isfinite(found).all(axis=0)).any():
        raise ValueError(
            f"replicates is missing or infinite for {name_rows(is_unknown)} of data. "
            "Drop those rows from both, or the resamples that lack them."
        )
    return found

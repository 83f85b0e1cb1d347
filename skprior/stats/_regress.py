"""Linear regression of a score, or of the human rating that it stands in for."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skprior._runtime.validation import warn
from skprior._stats.corrected import Sample, fit_corrected, lean_of_sample
from skprior._stats.intervals import Table, check_confidence
from skprior._stats.least_squares import CollinearError, Floats, LeastSquares
from skprior._stats.sandwich import Clusters, fit_outcome
from skprior._text.quoting import name_words, quote

from ._columns import Data, are_nested, name_rows

# By how many standard errors a coded sample must differ from a random one to be called
# into question. Skewed scores make the usual 2 or 3 a false alarm.
_BEYOND_CHANCE = 5


def regress(
    formula: str,
    data: Any,
    *,
    coded: ArrayLike | str | None = None,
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
        As in R: ``"score ~ paper * C(month) + log(length) + I(age^2)"``. Strings and
        categoricals are compared with their first level, or with the one in
        ``relevel(paper, ref="Times")``. A date counts days since 1970;
        ``C(date.dt.year)`` and ``I(date >= "2016-06-23")`` work too. Put a name with
        spaces or signs in backticks. A formula is run as code, so do not take one
        from a stranger.
    data : data frame or dict of arrays
        A row for each document, coded or not. A missing value in a column of the
        formula is an error: no row is dropped.
    coded : array-like of shape (n_rows,) or str, default=None
        Human ratings, missing where a row is not coded, or their column. The coded
        rows must be a random sample. Their scores must be made without their own
        ratings, as ``ConceptScorer.scores_`` are.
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
    data = Data.read(data)
    reserved = [name for name in (coded, probability, groups) if isinstance(name, str)]
    codes = None if coded is None else data.numbers("coded", coded)
    is_left = isinstance(coded, str) and str(formula).split("~")[0].strip(" `") == coded
    if is_left and codes is not None and np.isnan(codes).any():
        raise ValueError(
            f"{quote(coded)} is both coded and left of ~. Put the score there, which "
            "every row has; the coefficients will still be those of the ratings."
        )
    model = Formula(formula, data, reserved)
    scores, (terms, design) = model.outcome(), model.design()
    units = data.groups(groups)
    clusters = Clusters(data.n_rows, units)
    fit = _factor(design, None, terms, clusters, "rows")

    gains: Table = {}
    if codes is None:
        found = fit_outcome(fit, scores, clusters)
        if replicates is not None:
            outcomes = map(model.outcome, _read_replicates(replicates, data.n_rows))
            found = found.with_replicates(
                np.array([outcome @ fit.influence for outcome in outcomes])
            )
    else:
        if replicates is not None:
            warn(
                "replicates are not used: with coded, the intervals already hold every "
                "error of the model that made the scores."
            )
        rows = _find_coded(codes, model.categories())
        weights = _read_weights(probability, data, rows)
        sampled = Clusters(len(rows), None if units is None else units[rows])
        sample = Sample(
            rows, _factor(design[rows], weights, terms, sampled, "coded rows"), sampled
        )
        _warn_of_leaning(scores, codes, clusters, sample)
        found, gain = fit_corrected(fit, clusters, scores, sample, codes[rows])
        gains = {
            "n_coded": np.full(len(terms), len(rows), dtype=np.int64),
            "n_effective": len(rows) * gain,
        }

    if lone := [terms[term] for term in np.flatnonzero(np.isnan(found.std))]:
        unit = ("" if coded is None else "coded ") + (
            "row" if units is None else "group"
        )
        remedy = f"Merge rare values, or add {unit}s."
        if name := _find_compared(units, model.categories()):
            remedy = (
                f"The groups are the values of {quote(name)}. To compare those, pass "
                "smaller groups within them, such as speakers or articles, or none."
            )
        warn(
            f"No interval for {name_words(lone, 10)}: each rests on a single {unit}, "
            f"which shows nothing of how {unit}s vary. {remedy} Other terms are not "
            "affected."
        )
    return {"term": np.array(terms, dtype=object), **found.tests(confidence), **gains}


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
        cause = f"is {column[0]:.15g} in all {rows}"
        if np.ptp(column) > 0:
            others = name_words([terms[term] for term in error.others], 10)
            cause = f"is collinear with {others} in the {rows}"
        raise ValueError(
            f"The term {quote(terms[error.column])} {cause}, so its effect cannot be "
            f"told. Drop a term, merge rare values, or add {rows} that set it apart."
        ) from None


def _find_compared(
    units: NDArray[np.int64] | None, categories: Iterable[tuple[str, Any]]
) -> str | None:
    """Give the name of a category in the formula whose values are the groups."""
    if units is not None:
        for name, values in categories:
            labels = values.factorize()[0]
            if are_nested(units, labels) and are_nested(labels, units):
                return name
    return None


def _find_coded(
    codes: Floats, categories: Iterable[tuple[str, Any]]
) -> NDArray[np.intp]:
    rows = np.flatnonzero(~np.isnan(codes))
    if not len(rows):
        raise ValueError("coded is missing in every row. Code a random sample first.")
    if len(rows) > 1 and np.ptp(codes[rows]) == 0:
        raise ValueError(
            f"All {len(rows):,} coded rows have the value {codes[rows[0]]:g}, which "
            "shows nothing of how ratings vary. Code more rows."
        )
    for name, values in categories:
        if uncoded := values[~values.isin(values.iloc[rows])].unique().tolist():
            raise ValueError(
                f"There is no coded row where {quote(name)} is "
                f"{name_words(uncoded, 10)}, so the score's bias there is unknown. "
                "Code more rows, merge such values with others, or drop their rows."
            )
        ratings = values.iloc[rows].to_frame("value").assign(rating=codes[rows])
        kinds = ratings.groupby("value", observed=True)["rating"].agg(
            ["size", "nunique"]
        )
        if alike := kinds.index[(kinds["size"] > 1) & (kinds["nunique"] == 1)].tolist():
            warn(
                f"The ratings are all alike where {quote(name)} is "
                f"{name_words(alike, 10)}, so intervals that involve those rows are "
                "likely too narrow. Code more of them, or merge such values."
            )
    return rows


def _read_weights(
    probability: Any, data: Data, rows: NDArray[np.intp]
) -> Floats | None:
    """Give the number of rows that each coded row stands for."""
    if probability is None:
        return None
    if isinstance(probability, numbers.Real):
        probability = np.full(data.n_rows, probability)
    chances = data.numbers("probability", probability)
    is_coded = np.zeros(data.n_rows, dtype=bool)
    is_coded[rows] = True
    for is_wrong, problem, remedy in [
        (
            (chances < 0) | (chances > 1),
            "is not between 0 and 1",
            "Give each row's chance of being coded, not a weight or a percentage.",
        ),
        (
            chances == 0,
            "is 0",
            "The sample says nothing of rows that could not be drawn: drop them.",
        ),
        (
            is_coded & np.isnan(chances),
            "is missing",
            "Every coded row needs its chance of being coded.",
        ),
        (
            ~is_coded & (chances == 1),
            "is 1, but there is no rating,",
            "Code those rows, or give the chance that they really had.",
        ),
    ]:
        if is_wrong.any():
            raise ValueError(
                f"probability {problem} in {name_rows(is_wrong)}. {remedy}"
            )
    weights = 1 / chances[rows]
    if not 1 / 3 < weights.sum() / data.n_rows < 3:
        warn(
            f"By probability, the {len(rows):,} coded rows stand for "
            f"{weights.sum():,.0f} rows, but data has {data.n_rows:,}. The result is "
            "right only if the values are in proportion to the chances of being coded."
        )
    return weights / weights.mean()


def _warn_of_leaning(
    scores: Floats, codes: Floats, clusters: Clusters, sample: Sample
) -> None:
    if abs(lean := lean_of_sample(scores, clusters, sample)) > _BEYOND_CHANCE:
        warn(
            f"The coded rows score {'higher' if lean > 0 else 'lower'} than a random "
            f"sample would, by {abs(lean):.0f} standard errors. If some rows were more "
            "likely to be coded, give each row's chance as probability. If they were "
            "picked by hand, the correction may not hold."
        )
    is_partial = len(sample.rows) < len(scores)
    if is_partial and np.array_equal(scores[sample.rows], codes[sample.rows]):
        warn(
            "The score equals the rating in every coded row. If it was made from those "
            "ratings, the intervals are too narrow: use held-out scores."
        )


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

"""Check that a coded sample can correct a regression, and read its weights."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._stats.corrected import CodedSample, are_pasted, imbalance
from skprior._stats.correlation import correlate
from skprior._stats.least_squares import Floats, LeastSquares
from skprior._text.frames import Frame
from skprior._text.labels import read_numbers
from skprior._text.quoting import name_words, quote

# By how many standard errors a coded sample must differ from a random one to be
# refused. Skewed scores make the usual 2 or 3 a false alarm.
_BEYOND_CHANCE = 5
# A covariate may be what is rated if it agrees with the ratings nearly as well as the
# outcome does.
_NEARLY = 0.75


def find_coded(codes: Floats, factors: dict[str, Any]) -> NDArray[np.intp]:
    """Give the coded rows, which must have every level of the formula's categories."""
    rows = np.flatnonzero(~np.isnan(codes))
    if not len(rows):
        raise ValueError("coded is missing in every row. Code a random sample first.")
    if len(rows) > 1 and np.ptp(codes[rows]) == 0:
        raise ValueError(
            f"All {len(rows):,} coded rows have the value {codes[rows[0]]:g}, which "
            "shows nothing of how ratings vary. Code more rows."
        )
    for name, values in factors.items():
        if getattr(values, "dtype", None) != "category":
            continue
        if uncoded := values[~values.isin(values.iloc[rows])].unique().tolist():
            raise ValueError(
                f"There is no coded row where {quote(name)} is "
                f"{name_words(uncoded, 10)}, so the score's bias there is unknown. "
                "Code more rows, merge such values with others, or drop their rows."
            )
    return rows


def check_outcome_is_rated(
    rated: Any, left: list[Any], columns: dict[Any, Any], scores: Floats, codes: Floats
) -> None:
    """Refuse ratings of a covariate, since the correction puts them for the outcome."""
    if rated in left or (rated is None and left == ["score"]):
        return
    rows = ~np.isnan(codes)
    agreement = np.nan_to_num(abs(correlate(scores[rows], codes[rows]).correlation))
    for name, values in columns.items():
        if rated is None and values.dtype.kind in "biuf":
            r, low, high = correlate(values.to_numpy(float)[rows], codes[rows])
            # A dummy is no score, unless the codes have two values too.
            is_alike = values.nunique() > 2 or len(np.unique(codes[rows])) == 2
            is_close = abs(r) > _NEARLY * agreement
            is_close |= (
                "score" in str(name).lower() and "score" not in str(left).lower()
            )
            if (is_alike and is_close and low * high > 0) or name == "score":
                rated = name
    if rated is not None:
        raise ValueError(
            f"coded seems to rate {quote(rated)}, but only the outcome, left of ~, can "
            "be corrected. For a rating as a covariate, regress on it in the coded "
            f"rows alone. If it rates the outcome, use coded={{{quote(left[0])}: ...}}."
        )


def screen_scores(
    scores: Floats, codes: Floats, fit: LeastSquares, sample: CodedSample
) -> Floats:
    """Give the scores, or zeros if they are of no use; refuse a selected sample."""
    if len(codes) == len(scores) or np.ptp(scores) == 0:
        return scores
    if are_pasted(scores, sample.rows, codes):
        warn(
            "The score equals the rating in coded rows, as if pasted from it, so the "
            "result rests on those rows alone. Held-out scores would narrow it."
        )
        return np.zeros_like(scores)
    # A sample may be stratified by the terms, so only what they leave is compared.
    residuals = fit.solve(scores / np.abs(scores).max())[1]
    gap = imbalance(residuals, sample) if residuals.std() > 1e-10 else 0
    if abs(gap) > _BEYOND_CHANCE:
        raise ValueError(
            f"The coded rows score {'higher' if gap > 0 else 'lower'} than a random "
            f"sample would, by {abs(gap):.0f} standard errors. If some rows were more "
            "likely to be coded, pass probability; if whole groups were drawn, groups. "
            "If their scores were made in another way, score all rows alike. Rows "
            "picked by hand cannot correct a score: code a random sample."
        )
    return scores


def read_weights(
    probability: Any, data: Frame, n_rows: int, rows: NDArray[np.intp]
) -> Floats | None:
    """Give the number of rows that each coded row stands for."""
    if probability is None:
        return None
    if isinstance(probability, numbers.Real):
        probability = np.full(n_rows, probability)
    chances = read_numbers("probability", probability, data, n_rows)
    is_coded = np.isin(np.arange(n_rows), rows)
    is_wrong = (chances <= 0) | (chances > 1)
    is_wrong |= np.where(is_coded, np.isnan(chances), chances == 1)
    if is_wrong.any():
        raise ValueError(
            f"probability is {chances[is_wrong][0]:g} in row {is_wrong.argmax()}. Give "
            "each coded row's chance of being coded, not a weight or a percentage. "
            "Drop rows that had no chance, and code all that had a chance of 1."
        )
    weights = 1 / chances[rows]
    matters = len(rows) < n_rows and np.ptp(weights) > 0
    if matters and not 1 / 3 < weights.sum() / n_rows < 3:
        raise ValueError(
            f"By probability, the {len(rows):,} coded rows stand for "
            f"{weights.sum():,.0f} rows, but data has {n_rows:,}. Give each row's "
            "chance of being coded, such as its stratum's share of coded rows."
        )
    return weights / weights.mean()

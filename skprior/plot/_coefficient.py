"""The coefficients of one regression, or of several side by side."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from skprior._runtime.validation import check_flag
from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import name_words, quote

from ._display import MOST_ROWS, MOST_SERIES, Array, Display, Labels, check_room
from ._dots import draw_rows
from ._style import (
    ZERO_LINE,
    label_axis,
)
from ._text import show_word

_COLUMNS = ("term", "estimate", "low", "high")
# Interactions have long names, and differ in their middle.
_LONGEST_TERM = 60


@dataclass(eq=False, repr=False)
class CoefficientDisplay(Display):
    """Coefficients with their intervals, a row for each term.

    Build one with :meth:`from_table`. Read more in the :ref:`User Guide <plots>`.

    Parameters
    ----------
    terms : sequence of str
        The labels of the rows, from the top down.
    estimates : array-like of shape (n_terms,) or (n_terms, n_models)
        The coefficients; NaN where a model lacks the term.
    low, high : array-like, default=None
        The ends of the intervals, shaped like `estimates`. An estimate whose ends are
        NaN gets a hollow dot on a dotted line.
    models : sequence of str, default=None
        The names of the models, if `estimates` has a column for each.
    label : str, default="Coefficient"
        The label of the x axis.

    Attributes
    ----------
    scatters_ : list of matplotlib PathCollection
        The dots, one collection a model.
    intervals_ : list of matplotlib LineCollection
        The intervals, grouped likewise; empty without intervals.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior.plot import CoefficientDisplay
    >>> from skprior.stats import regress
    >>> data = {"score": [1, 2, 2, 4, 5, 7], "paper": ["Post"] * 3 + ["Sun"] * 3}
    >>> CoefficientDisplay.from_table(regress("score ~ paper", data)).terms
    ['paper[T.Sun]']
    """

    terms: Labels
    estimates: Array
    _: KW_ONLY
    low: Array = None
    high: Array = None
    models: Labels = None
    label: str = "Coefficient"

    @classmethod
    def from_table(
        cls,
        table: Any,
        terms: str | Iterable[str] | Mapping[str, str] | None = None,
        *,
        intercept: bool = False,
        label: str = "Coefficient",
        ax: Any = None,
    ) -> Self:
        """Plot what :func:`~skprior.stats.regress` returned.

        Parameters
        ----------
        table : table, or dict of tables
            The result, as it is or as a data frame. Several are compared under their
            keys, as in ``{"score alone": plain, "corrected": corrected}``.
        terms : str, list of str or dict, default=None
            The terms to show, in order; by default all. A variable's name, such as
            ``"paper"``, stands for all its levels. A dict gives terms their labels.
        intercept : bool, default=False
            Whether all terms include the intercept, which is seldom on their scale.
            It is shown anyway if it is the only term.
        label : str, default="Coefficient"
            The label of the x axis.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        CoefficientDisplay
            The display, already drawn.
        """
        check_flag("intercept", intercept)
        is_several = isinstance(table, Mapping) and all(
            isinstance(each, Mapping) or as_table(each) for each in table.values()
        )
        models = [_read_table(t) for t in (table.values() if is_several else [table])]
        known = list(dict.fromkeys(term for model in models for term in model))
        if terms is None:
            terms = [t for t in known if intercept or t != "Intercept"] or known
        labels = _choose(terms, known)
        absent = (np.nan,) * 3
        values = np.array(
            [[model.get(term, absent) for model in models] for term in labels],
            dtype=np.float64,
        ).reshape(len(labels), len(models), 3)
        estimates, low, high = np.moveaxis(
            values if is_several else values[:, 0], -1, 0
        )
        return cls(
            list(labels.values()),
            estimates,
            low=low,
            high=high,
            models=list(table) if is_several else None,
            label=label,
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        n_models = () if self.models is None else (len(self.models),)
        self._check_shapes((len(self.terms), *n_models), "estimates", "low", "high")
        check_room(len(self.terms), MOST_ROWS, "terms", "Choose some with terms.")
        check_room(sum(n_models), MOST_SERIES, "models", "Pass fewer tables.")
        labels = [show_word(term, _LONGEST_TERM) for term in self.terms]
        ax, self.scatters_, self.intervals_ = draw_rows(
            ax, labels, self.estimates, (self.low, self.high), series=self.models
        )
        ax.axvline(0, **ZERO_LINE)
        label_axis(ax.xaxis, self.label)
        return ax


def _read_table(table: Any) -> dict[str, tuple[float, ...]]:
    """Give each term's estimate and the ends of its interval."""
    frame = as_table(table)
    names = frame.names if frame else table if isinstance(table, Mapping) else ()
    if not all(name in names for name in _COLUMNS):
        raise TypeError(
            "table must be a result of skprior.stats.regress, with the columns "
            f"{name_words(_COLUMNS)}, or a dict of such results; got {quote(table)}."
        )
    columns = (plain_values((frame or table).get(name)) for name in _COLUMNS)
    rows = list(zip(*columns, strict=True))
    found = {str(row[0]): row[1:] for row in rows}
    if len(found) < len(rows):
        raise ValueError("The table lists a term twice. Pass several tables in a dict.")
    return found


def _choose(wanted: Any, known: list[str]) -> dict[str, str]:
    """Give the label of each term to show."""
    labels = {}
    for name in [wanted] if isinstance(wanted, str) else wanted:
        starts = tuple(
            start.format(name) for start in ("{}[", "C({})", "C({},", "relevel({},")
        )
        found = [name] if name in known else [t for t in known if t.startswith(starts)]
        if not found:
            raise ValueError(
                f"terms has {quote(name)}, which is not among {name_words(known)}."
            )
        for term in found:
            labels[term] = term
            if isinstance(wanted, Mapping):
                level = term.partition("[")[2].removeprefix("T.").replace("]", "", 1)
                labels[term] = (
                    wanted[name] if term == name else f"{wanted[name]}: {level}"
                )
    if not labels:
        raise ValueError(f"terms is empty. The table has {name_words(known)}.")
    return labels

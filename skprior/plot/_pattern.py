"""Mined patterns, by strength."""

from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skprior._base.unwrap import find_model, find_models
from skprior._patterns.miner import TPDMiner
from skprior._runtime.validation import check_integer, check_option

from ._display import Array, Display, Labels
from ._style import (
    COLOURS,
    add_legend,
    label_axis,
    label_rows,
    make_axes,
    rows_height,
)
from ._text import show_words

_MEASURES = {
    "statistic": "Test statistic",
    "theta": "Interaction θ",
    "support": "Documents",
}


@dataclass(eq=False, repr=False)
class PatternDisplay(Display):
    """Bars of the strongest patterns, coloured by their number of words.

    Build one with :meth:`from_estimator`. Read more in the
    :ref:`User Guide <plots>`.

    Parameters
    ----------
    patterns : sequence of tuples of str
        The patterns, from the top row down.
    strengths : array-like of shape (n_patterns,)
        The length of each bar.
    support : array-like of shape (n_patterns,), default=None
        The number of documents that hold each pattern, written beside its bar.
    label : str, default="Strength"
        What `strengths` measures.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from skprior import TPDMiner
    >>> from skprior.plot import PatternDisplay
    >>> texts = ["interest rates rise"] * 20 + ["the game was won"] * 20
    >>> miner = TPDMiner(order_range=(2, 2)).fit(texts)
    >>> len(PatternDisplay.from_estimator(miner, n=3).patterns)
    3
    """

    patterns: Labels
    strengths: Array
    _: KW_ONLY
    support: Array = None
    label: str = "Strength"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        n: int = 20,
        *,
        order: int | None = None,
        by: str = "auto",
        ax: Any = None,
    ) -> Self:
        """Plot the strongest patterns of a miner.

        Parameters
        ----------
        estimator : fitted TPDMiner, or GlobalPVDBOW with a miner
            Bare, frozen, or in a pipeline or search.
        n : int, default=20
            How many patterns to show.
        order : int, default=None
            Show only patterns of this many words.
        by : {"auto", "statistic", "theta", "support"}, default="auto"
            The measure of strength. ``"auto"`` is the support for Apriori or for
            ``order=1``, else the statistic. ``"theta"`` ranks by absolute value.
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure.

        Returns
        -------
        PatternDisplay
            The display, already drawn.
        """
        check_integer("n", n, low=1)
        check_integer("order", order, low=1, also=[None])
        check_option("by", by, ["auto", *_MEASURES])
        if not find_models(estimator, TPDMiner):
            check_is_fitted(estimator)
            raise TypeError(
                f"This {type(estimator).__name__} has no patterns. Pass a TPDMiner, "
                "or a GlobalPVDBOW fitted with a miner."
            )
        miner = find_model(estimator, TPDMiner, "miner")
        if by == "auto":
            by = "support" if miner.method == "apriori" or order == 1 else "statistic"
        strengths = np.asarray(getattr(miner, f"{by}_"))
        patterns, ranked = (
            miner.patterns_,
            np.argsort(-np.abs(strengths), kind="stable"),
        )
        rows = list(islice((r for r in ranked if order in (None, len(patterns[r]))), n))
        if not rows:
            wanted = f" of order {order}" if order else ""
            raise ValueError(
                f"The miner found no pattern{wanted}. Widen order_range, or lower "
                "theta0 or min_support."
            )
        return cls(
            [patterns[row] for row in rows],
            strengths[rows],
            support=None if by == "support" else miner.support_[rows],
            label=_MEASURES[by],
        ).plot(ax)

    def _draw(self, ax: Any) -> Any:
        self._check_shapes((len(self.patterns),), "strengths", "support")
        ax = make_axes(ax, 6.0, rows_height(len(self.patterns)))
        orders = [len(pattern) for pattern in self.patterns]
        colours = [COLOURS[(order - 2) % len(COLOURS)] for order in orders]
        self.bars_ = ax.barh(range(len(orders)), self.strengths, 0.7, color=colours)
        label_rows(ax, [" + ".join(show_words(words)) for words in self.patterns])
        label = self.label
        if self.support is not None:
            counts = [f"{count:,}" for count in self.support]
            ax.bar_label(self.bars_, counts, padding=3, fontsize="small", color="0.3")
            ax.margins(x=0.12)
            label += " (beside each bar: documents)"
        label_axis(ax.xaxis, label)
        if len(set(orders)) > 1:
            entries = [
                (self.bars_[orders.index(order)], f"{order} word" + "s" * (order > 1))
                for order in sorted(set(orders))
            ]
            add_legend(ax, entries, fontsize="small")
        return ax

"""The rows that have both a score and a rating."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._stats.least_squares import Floats
from skprior._text.frames import as_table, list_column
from skprior._text.labels import number_sorted
from skprior._text.quoting import name_words

from ._columns import Data, are_nested, check_complete, pandas_index


@dataclass(frozen=True)
class CodedRows:
    """Row ``i`` is in the category ``names[labels[i]]``, if there are ``names``."""

    scores: Floats
    codes: Floats
    labels: NDArray[np.int64]
    names: list[Any] | None
    groups: NDArray[np.int64] | None
    # Whether no category has more than one group, uncoded rows included.
    are_groups_compared: bool

    @classmethod
    def read(cls, scores: Any, coded: Any, by: Any, groups: Any, data: Any) -> Self:
        """Read the arguments of ``validate``."""
        source, scores = _find_scores(scores, data)
        values, codes = source.numbers("scores", scores), source.numbers("coded", coded)
        is_coded = ~np.isnan(codes)
        check_complete("The score of a coded row", is_coded & np.isnan(values))
        if is_coded.sum() < 3:
            raise ValueError(
                f"There are too few coded rows: {is_coded.sum()}. A correlation takes "
                "at least 3, and a useful one some dozens."
            )
        names, labels = None, np.zeros(source.n_rows, dtype=np.int64)
        if by is not None:
            by = source.labels("by", by)
            names, labels = number_sorted("by", by, None, source.n_rows)
        units = source.groups(groups)
        return cls(
            values[is_coded],
            codes[is_coded],
            labels[is_coded],
            names,
            None if units is None else units[is_coded],
            units is not None and are_nested(labels, units),
        )


def _find_scores(scores: Any, data: Any) -> tuple[Data, Any]:
    if data is not None:
        return Data.read(data), scores
    if isinstance(scores, Mapping) or as_table(scores) is not None:
        source = Data.read(scores)
        if "score" not in source.names and len(source.names) > 1:
            raise ValueError(
                f"None of the columns [{name_words(source.names)}] is called 'score'. "
                "Pass the name of the scores' column, and the data frame as data."
            )
        assert source.table is not None
        name = "score" if "score" in source.names else source.names[0]
        return source, source.table.column("scores", name)
    if not isinstance(scores, str) and not getattr(scores, "shape", None):
        scores = list_column(scores, "scores", "number")
    return Data(None, len(scores), pandas_index(scores)), scores

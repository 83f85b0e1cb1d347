"""The rows that have both a score and a rating."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._stats.least_squares import Floats
from skprior._text.frames import as_table
from skprior._text.labels import number_groups, number_sorted, read_codes, read_numbers
from skprior._text.quoting import name_words

from ._columns import check_complete, read_data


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
            scores = data.get(_find_scores(data.names))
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


def _find_scores(names: list[Any]) -> Any:
    if "score" not in names and len(names) > 1:
        raise ValueError(
            f"None of the columns [{name_words(names)}] is called 'score'. Pass the "
            "name of the scores' column, and the data frame as data."
        )
    return "score" if "score" in names else names[0]

"""The checked parameters that the steps of a fit read."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from skprior._runtime.validation import (
    check_flag,
    check_integer,
    check_option,
    check_real,
)

HIGHEST_ORDER = 10  # of an n-gram


@dataclass(frozen=True)
class PVDBOWSettings:
    """Each field is GlobalPVDBOW's parameter; the defaults here give plain PV-DBOW."""

    n_components: int
    reproducible: bool
    n_jobs: int | None
    verbose: int | str
    window: int = 0
    loss: str = "negative"
    n_negative: int = 4
    ngram_range: tuple[int, int] = (1, 1)
    weighting: str | None = None
    context_weight: float = 0.0
    pattern_weight: float = 0.0
    shuffle: bool = True
    subsample: float | None = 1e-3
    max_iter: int | str = "auto"
    learning_rate: float = 0.25
    min_count: int = 1

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        return cls(**{field.name: parameters[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        check_integer("n_components", self.n_components, low=1, high=4096)
        check_integer("window", self.window, low=0, high=1000)
        check_option("loss", self.loss, ["hierarchical", "negative"])
        check_integer("n_negative", self.n_negative, low=1, high=1000)
        _check_ngram_range(self.ngram_range)
        check_option("weighting", self.weighting, [None, "nb"])
        check_real("context_weight", self.context_weight, include_low=True)
        check_real("pattern_weight", self.pattern_weight, include_low=True)
        check_flag("reproducible", self.reproducible)
        check_flag("shuffle", self.shuffle)
        check_real("subsample", self.subsample, high=1, include_low=True, also=[None])
        check_integer("max_iter", self.max_iter, low=1, also=["auto"])
        check_real("learning_rate", self.learning_rate)


def _check_ngram_range(bounds: object) -> None:
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise TypeError(f"ngram_range must be a pair such as (1, 2); got {bounds!r}.")
    check_integer("ngram_range[0]", bounds[0], low=1, high=HIGHEST_ORDER)
    check_integer("ngram_range[1]", bounds[1], low=bounds[0], high=HIGHEST_ORDER)

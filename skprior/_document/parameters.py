"""Checks of the parameters of GlobalPVDBOW."""

from typing import TYPE_CHECKING

from skprior._document.features import HIGHEST_ORDER
from skprior._document.patterns import make_miner
from skprior._runtime.validation import (
    check_flag,
    check_integer,
    check_option,
    check_real,
)

if TYPE_CHECKING:
    from skprior._document.estimator import GlobalPVDBOW

INFERENCES = ["auto", "optimize", "pool"]


def check_parameters(host: "GlobalPVDBOW") -> None:
    check_integer("n_components", host.n_components, low=1, high=4096)
    check_integer("window", host.window, low=0, high=1000)
    check_option("loss", host.loss, ["hierarchical", "negative"])
    check_integer("n_negative", host.n_negative, low=1, high=1000)
    _check_ngram_range(host.ngram_range)
    check_option("weighting", host.weighting, [None, "nb"])
    check_real("context_weight", host.context_weight, include_low=True)
    check_real("pattern_weight", host.pattern_weight, include_low=True)
    check_option("inference", host.inference, INFERENCES)
    check_flag("shuffle", host.shuffle)
    check_real("subsample", host.subsample, high=1, include_low=True, also=[None])
    check_integer("max_iter", host.max_iter, low=1, also=["auto"])
    check_real("learning_rate", host.learning_rate)
    miner = make_miner(host.miner)
    if miner is not None:
        miner._check_parameters()


def _check_ngram_range(bounds: object) -> None:
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise TypeError(f"ngram_range must be a pair such as (1, 2); got {bounds!r}.")
    check_integer("ngram_range[0]", bounds[0], low=1, high=HIGHEST_ORDER)
    check_integer("ngram_range[1]", bounds[1], low=bounds[0], high=HIGHEST_ORDER)

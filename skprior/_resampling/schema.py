"""What is stored of BootstrapEmbedding, and how older states are brought up to date."""

from skprior._base.stored import Schema, State
from skprior._resampling.units import Draws


def _to_version_2(state: State) -> None:
    if "estimator_" in state:
        # Version 1 kept no record of its groups, and keeps its pooled correction.
        state.update(_design=None, _has_groups=False, _resampled_pooling={})


def _to_version_3(state: State) -> None:
    if "estimator_" in state:
        # Without its draws, a bootstrap keeps the wider intervals of means.
        state["_draws"] = None


SCHEMA = Schema(
    (
        "estimator_",
        "resampled_scores_",
        "n_units_",
        "_design",
        "_has_groups",
        "_resampled_pooling",
        "_draws",
    ),
    migrations=(_to_version_2, _to_version_3),
    records={"_draws": lambda state: Draws(**state)},
)

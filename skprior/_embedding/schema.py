"""What is stored of the word models, and how older states are brought up to date."""

from skprior._base.stored import Schema, State, is_fitted_state
from skprior._base.text import TEXT_FITTED, migrate_text_to_2
from skprior._embedding.anchor_report import migrate_report_to_2
from skprior._embedding.pooling import frequency_weights

# What the first step of a fit chooses, and a refit takes over.
WORD_STATE = (*TEXT_FITTED, "dimension_names_", "anchor_report_")

_FITTED = (
    *WORD_STATE,
    "word_vectors_",
    "context_vectors_",
    "loss_curve_",
    "n_iter_",
    "validation_scores_",
    "n_views_",
    "_adapted_scores",
    "_window",
    "_score_offsets",
    "_pool_weights",
    "_auto_min_count",
)
_DERIVED = ("_scorer", "_words")


def _migrate_to_2(state: State) -> None:
    migrate_text_to_2(state)
    state.update(n_views=1, pretrained=None, tau=1.0, reproducible=False)
    if is_fitted_state(state):
        state["_pool_weights"] = frequency_weights(state["word_counts_"], True)
        state.update(n_views_=1, _adapted_scores=None, _auto_min_count=0)
        state["anchor_report_"] = migrate_report_to_2(state["anchor_report_"])


STATIC = Schema(_FITTED, derived=_DERIVED, migrations=(_migrate_to_2,))
DYNAMIC = Schema(
    (*_FITTED, "times_", "slice_counts_", "_bounds", "_time_labels"),
    derived=_DERIVED,
    migrations=(_migrate_to_2,),
)
CATEGORICAL = Schema((*_FITTED, "categories_", "category_counts_"), derived=_DERIVED)

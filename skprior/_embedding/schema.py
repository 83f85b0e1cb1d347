"""What is stored of the word models, and how older states are brought up to date."""

from skprior._base.stored import Schema
from skprior._base.text import TEXT_FITTED, migrate_text_to_2

_FITTED = (
    *TEXT_FITTED,
    "dimension_names_",
    "anchor_report_",
    "word_vectors_",
    "context_vectors_",
    "loss_curve_",
    "n_iter_",
    "validation_scores_",
    "_window",
    "_score_offsets",
)

STATIC = Schema(_FITTED, migrations=(migrate_text_to_2,))
DYNAMIC = Schema(
    (*_FITTED, "times_", "slice_counts_", "_bounds", "_time_labels"),
    migrations=(migrate_text_to_2,),
)

"""What is stored of GlobalPVDBOW, and how older states are brought up to date."""

from skprior._base.stored import Schema
from skprior._base.text import TEXT_FITTED, migrate_text_to_2

SCHEMA = Schema(
    (
        *TEXT_FITTED,
        "miner_",
        "document_vectors_",
        "word_vectors_",
        "dependence_vectors_",
        "loss_curve_",
        "n_iter_",
        "_features",
        "_frozen",
    ),
    migrations=(migrate_text_to_2,),
)

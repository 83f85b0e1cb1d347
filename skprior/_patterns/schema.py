"""What is stored of TPDMiner, and how older states are brought up to date."""

from skprior._base.stored import Schema
from skprior._base.text import TEXT_FITTED, migrate_text_to_2

SCHEMA = Schema(
    (
        *TEXT_FITTED,
        "boilerplate_words_",
        "support_",
        "_columns",
        "_test",
        "_scores",
        "_words",
        "_nodes",
        "_trie_words",
        "_trie_supports",
        "_trie_first_child",
    ),
    optional=("n_features_in_",),
    migrations=(migrate_text_to_2,),
)

"""What is stored of TPDMiner, and how older states are brought up to date."""

from skprior._base.stored import Schema, State
from skprior._base.text import TEXT_FITTED, migrate_text_to_2


def _migrate_to_2(state: State) -> None:
    migrate_text_to_2(state)
    # Version 1 also stored the supports and p-values, which follow from the rest.
    state.pop("support_", None)
    if isinstance(scores := state.pop("_scores", None), dict):
        state["_theta"] = scores.get("theta")
        state["_statistic"] = scores.get("statistic")


def _migrate_to_3(state: State) -> None:
    """Version 3 may hold single words and "auto" thresholds; older states are valid."""


SCHEMA = Schema(
    (
        *TEXT_FITTED,
        "boilerplate_words_",
        "_columns",  # the words given as vocabulary or as column names, or None
        "_test",  # the number of documents, theta0 and the test, as they were in fit
        "_words",  # the word of each rank in the trie
        "_trie_words",  # the three arrays of a Trie
        "_trie_supports",
        "_trie_first_child",
        "_nodes",  # the trie's node of each pattern, strongest first
        "_theta",  # None for Apriori, whose trie holds all that is needed for it
        "_statistic",  # likewise
    ),
    optional=("n_features_in_",),
    derived=("support_", "_patterns", "_computed"),
    migrations=(_migrate_to_2, _migrate_to_3),
)

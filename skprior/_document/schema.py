"""What is stored of GlobalPVDBOW, and how older states are brought up to date."""

import numpy as np

from skprior._base.pretrained import storable_pretrained
from skprior._base.stored import Schema, State
from skprior._base.supervised import storable_classes
from skprior._base.text import TEXT_FITTED, migrate_text_to_2
from skprior._pvdbow.training import SPARE_ROWS
from skprior._supervised.columns import ClassColumns
from skprior._supervised.released import convert_columns


def _migrate_to_2(state: State) -> None:
    migrate_text_to_2(state)
    state.update(supervised=False, pretrained=None, reproducible=False)
    # Version 1 also stored the hash table of the n-grams.
    if isinstance(features := state.pop("_features", None), dict):
        state["_ngram_order"] = features.get("order")
        state["_ngram_keys"] = features.get("keys")


def _migrate_to_3(state: State) -> None:
    if state.get("inference") == "auto":
        state["inference"] = "pool"
    if isinstance(state.get("_frozen"), dict):
        frozen = state["_frozen"] = dict(state["_frozen"])
        # Only a tree had a table to pool. Negative sampling pooled its output vectors.
        leaves = frozen.pop("leaf_vectors", None)
        table = leaves if np.size(leaves) else frozen.get("vectors")
        if isinstance(table, np.ndarray) and table.ndim:
            frozen["feature_vectors"] = table[:-SPARE_ROWS]
    if "_columns" in state:
        words = [*state["vocabulary_"], *state["_rare_words"]]
        patterns = getattr(state["miner_"], "patterns_", [])
        runs = [run for _, run in state["_phrases"]]
        old = state.pop("_columns")
        state["_class_columns"] = convert_columns(old, words, runs, patterns)
        if "_blend" not in state:
            del state["_rare_words"]


SCHEMA = Schema(
    (
        *TEXT_FITTED,
        "miner_",
        "word_vectors_",
        "dependence_vectors_",
        "loss_curve_",
        "n_iter_",
        "_ngram_order",
        "_ngram_keys",
        "_frozen",
    ),
    optional=(
        "_rare_words",  # these two with pretrained
        "_blend",
        "_class_columns",  # these two with labels, and the last without
        "classes_",
        "document_vectors_",
    ),
    derived=("_features", "_lexicon"),
    migrations=(_migrate_to_2, _migrate_to_3),
    records={"_class_columns": ClassColumns.from_state},
    shared=("pretrained",),
    savers={"pretrained": storable_pretrained, "classes_": storable_classes},
)

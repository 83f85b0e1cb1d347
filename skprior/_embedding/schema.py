"""What is stored of the word models, and how older states are brought up to date."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from skprior._base.pretrained import storable_pretrained, storable_table
from skprior._base.stored import Schema, State
from skprior._base.supervised import storable_classes
from skprior._base.text import TEXT_FITTED, migrate_text_to_2
from skprior._embedding.anchors.entries import are_poles
from skprior._embedding.anchors.report import migrate_report_to_2
from skprior._embedding.pooling import frequency_weights
from skprior._embedding.train.cache import storable_memory
from skprior._supervised.columns import ClassColumns
from skprior._supervised.prior import WordFeatures

_FITTED = (
    *TEXT_FITTED,
    "dimension_names_",
    "anchor_report_",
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
_SLICED = (*_FITTED, "_period_vectors", "_slice_scores")


def _migrate_to_2(state: State) -> None:
    migrate_text_to_2(state)
    state.update(n_views=1, pretrained=None, tau=1.0, reproducible=False)
    if "vocabulary_" in state:
        state["_pool_weights"] = frequency_weights(state["word_counts_"], half=1e-2)
        state.update(n_views_=1, _adapted_scores=None, _auto_min_count=0)
        state["anchor_report_"] = migrate_report_to_2(state["anchor_report_"])


def _migrate_to_3(state: State) -> None:
    """Update a state of release 0.3.0, where the categorical model had version 1."""
    state.update(memory=None, supervised=False)


def _migrate_sliced_to_3(state: State) -> None:
    """Keep the scores in the trained vectors, of which each slice has its own."""
    _migrate_to_3(state)
    if "word_vectors_" in state:
        state.update(_period_vectors=state.pop("word_vectors_"), _slice_scores=None)


def storable_anchors(anchors: Any, model: object) -> Any:
    """Turn a Series of grades into a dict: as a list it would lose its words."""
    if not isinstance(anchors, Mapping):
        return anchors
    if are_poles(anchors):
        return _with_plain_scores(anchors)
    return {name: _with_plain_scores(axis) for name, axis in anchors.items()}


def _with_plain_scores(axis: Any) -> Any:
    if not (isinstance(axis, Mapping) and hasattr(axis.get("scores"), "items")):
        return axis
    grades = defaultdict(list)
    for word, score in axis["scores"].items():
        grades[word].append(score)
    # A Series can list a word twice, and a fit then takes the mean.
    scores = {w: s[0] if len(s) == 1 else fmean(s) for w, s in grades.items()}
    return {**axis, "scores": scores}


STATIC = Schema(
    (*_FITTED, "word_vectors_"),
    optional=("_class_columns", "_word_features", "classes_"),
    derived=("_evaluation", "_words"),
    migrations=(_migrate_to_2, _migrate_to_3),
    shared=("init", "pretrained"),
    ordered=("anchors",),
    records={
        "_class_columns": ClassColumns.from_state,
        "_word_features": WordFeatures.from_state,
    },
    savers={
        "classes_": storable_classes,
        "anchors": storable_anchors,
        "init": storable_table,
        "memory": storable_memory,
        "pretrained": storable_pretrained,
    },
)
DYNAMIC = replace(
    STATIC,
    fitted=(*_SLICED, "times_", "slice_counts_", "_bounds", "_time_labels"),
    migrations=(_migrate_to_2, _migrate_sliced_to_3),
)
CATEGORICAL = replace(
    STATIC,
    fitted=(*_SLICED, "categories_", "category_counts_"),
    migrations=(_migrate_sliced_to_3,),
)

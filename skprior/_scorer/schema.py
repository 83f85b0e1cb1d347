"""What is stored of ConceptScorer, and what a model file's values must be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skprior._base.stored import Schema, State
from skprior._embedding.access import check_stored
from skprior._embedding.anchors.report import is_report
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._runtime.validation import check_stored_array
from skprior._scorer.encoder import storable_encoder
from skprior._scorer.features import Features
from skprior._scorer.poles import storable_poles
from skprior._scorer.regression import MOST_EXACT, Rule

SCHEMA = Schema(
    (
        "embedding_",
        "anchor_report_",
        "scores_",
        "validation_",
        "_name",
        "_features",  # the fields of Features
        "_rule",  # the fields of Rule
        "_levels",
        "_label_columns",  # those of fit's frame that are not its text
        "_probe",  # an anchor and its encoding, or None
        "_basis",  # the coded documents that return_std needs, or None
    ),
    derived=("_encoder", "_seen"),
    shared=("encoder",),
    savers={"anchors": storable_poles, "encoder": storable_encoder},
)

_LARGEST_VALUE = 1e15


def check_state(state: Mapping[str, Any]) -> None:
    """Raise ValueError unless a fitted state is whole, and safe for the kernels."""
    model = state["embedding_"]
    _require(
        isinstance(model, PriorBernoulliEmbedding) and hasattr(model, "vocabulary_")
    )
    *_, n_words = check_stored(model)
    features, rule = Features(**state["_features"]), Rule(**state["_rule"])
    for name in "word_scores", "grades", "pool_weights":
        _check_floats(name, getattr(features, name), n_words)
    _check_floats("topics", features.topics, n_words, None)
    for name in "stop_keys", "term_keys", "fragment_keys":
        check_stored_array(name, getattr(features, name), np.uint64, (None,))
    _check_floats("term_idf", features.term_idf, len(features.term_keys))
    _check_floats("fragment_idf", features.fragment_idf, len(features.fragment_keys))
    widths = {
        "scores": 1,
        "anchors": 1,
        "terms": len(features.term_keys),
        "fragments": len(features.fragment_keys),
        "topics": features.topics.shape[1],
    }
    if features.encoder_width:
        widths["encoder"] = features.encoder_width
    for weights in features.centres, features.anchor_weights, rule.weights:
        _require(
            widths.keys() >= weights.keys() >= widths.keys() & {"scores", "encoder"}
        )
        for name, values in weights.items():
            _check_floats(f"the weights of {name}", values, widths[name])
    check_stored_array("scores_", state["scores_"], np.float64, (None,))
    check_stored_array("the levels", state["_levels"], np.float64, (2 * rule.is_logit,))
    sizes = [*features.scales.values(), *features.typical_lengths.values()]
    _require(
        widths.keys() == features.centres.keys() == features.scales.keys()
        and widths.keys() == features.typical_lengths.keys()
        and all(type(n) is float and 1e-15 < n < _LARGEST_VALUE for n in sizes)
        and all(_is_finite(n) for n in (features.damping, rule.offset, rule.gain))
        and features.damping >= 0
        and features.pool_weights.min() > 0
        and isinstance(state["_name"], str)
        and isinstance(state["validation_"], dict)
        and np.shape(state["validation_"].get("n", 0)) in ((0,), (2,))
        and is_report(state["anchor_report_"], model.vocabulary_)
    )
    columns = state["_label_columns"]
    _require(isinstance(columns, list) and all(isinstance(c, str) for c in columns))
    if features.encoder_width:
        _require(isinstance(state["_probe"]["text"], str))
        _check_floats("the probe", state["_probe"]["vector"], features.encoder_width)
    if state["_basis"] is not None:
        _check_basis(state["_basis"], features.encoder_width, len(widths) - 1)


def _check_basis(basis: State, encoder_width: int, n_variances: int) -> None:
    ids, bounds, words = basis["ids"], basis["bounds"], basis["words"]
    check_stored_array("the coded words", ids, np.int32, (None,))
    check_stored_array("the coded documents", bounds, np.int64, (None,))
    check_stored_array("the variances", basis["variances"], np.float64, (n_variances,))
    _check_floats("the encodings", basis["encoded"], len(bounds) - 1, encoder_width)
    _require(
        isinstance(words, list)
        and all(isinstance(word, str) for word in words)
        and len(set(words)) == len(words)
        and 1 < len(bounds) <= MOST_EXACT + 1
        and bounds[0] == 0
        and bounds[-1] == len(ids)
        and (bounds[1:] >= bounds[:-1]).all()
        and ((ids >= 0) & (ids < len(words))).all()
        and ((basis["variances"] > 0) & (basis["variances"] < _LARGEST_VALUE)).all()
        and _is_finite(basis["std_unit"])
    )


def _check_floats(name: str, values: Any, *shape: int | None) -> None:
    check_stored_array(name, values, np.float32, shape)
    _require((np.abs(values) < _LARGEST_VALUE).all())


def _is_finite(value: object) -> bool:
    return type(value) is float and np.isfinite(value)


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("The model is damaged: its fitted attributes disagree.")

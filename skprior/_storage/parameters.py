"""The parameters that a model file holds in another form than the user gave."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from sklearn.base import BaseEstimator

from skprior._base.pretrained import NOT_SAVED, look_up


def storable_anchors(anchors: Any) -> Any:
    """Turn a Series of grades into a dict: as a list it would lose its words."""
    if not isinstance(anchors, Mapping):
        return anchors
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


def storable_pretrained(source: Any, fitted: Any) -> Any:
    """Keep of ``pretrained`` what the model ``fitted``, if any, has looked up."""
    if source is None or isinstance(source, str):
        return source
    if callable(source) and not hasattr(source, "keys"):
        return NOT_SAVED
    if hasattr(fitted, "vocabulary_"):
        words = list(getattr(fitted, "_pretrained_words", fitted.vocabulary_.keys)())
        try:
            found = look_up(source, words, fitted.lowercase)
        except (TypeError, ValueError):
            pass  # It was set after the fit. The next fit will say what is wrong.
        else:
            known = [words[row] for row in found.rows.tolist()]
            return dict(zip(known, found.vectors, strict=True))
    if not isinstance(source, BaseEstimator) and hasattr(source, "columns"):
        return _rows_by_word(source)
    return source


def _rows_by_word(frame: Any) -> dict[Any, Any]:
    """Read a data frame whose first column, or else whose index, has the words."""
    table = frame.to_numpy()
    if table.size and isinstance(table[0, 0], str):
        words, table = table[:, 0], table[:, 1:]
    else:
        words = getattr(frame, "index", ())
    return dict(zip(words, table.astype("float32"), strict=False))

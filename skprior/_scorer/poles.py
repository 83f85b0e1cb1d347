"""The scorer's ``anchors``: one dimension, which an encoder reads as it is written."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import Space
from skprior._embedding.anchors.entries import POLES, list_anchors
from skprior._embedding.anchors.report import Report
from skprior._embedding.schema import storable_anchors
from skprior._text.entries import read_entry
from skprior._text.frames import plain_values
from skprior._text.quoting import name_words
from skprior._text.rules import TextRules

_UNNAMED = "score"
# An encoder reads a pattern as its most frequent matches.
_MOST_MATCHES = 5


@dataclass(frozen=True)
class Poles:
    """A dimension's name, and each anchor as it was written, with its grade."""

    name: str
    written: list[tuple[str, float]]
    neutral: list[str]

    @classmethod
    def of(cls, anchors: Any) -> Self:
        """Check the parameter."""
        named = name_dimension(anchors)
        list_anchors(named, TextRules(lowercase=False), lone_pole=True)
        if not named or len(named) > 1:
            found = f"{len(named)}: {name_words(list(named))}" if named else "none"
            raise ValueError(
                "anchors must name one dimension, as in {'threat': {'positive': "
                f"['danger', 'attack']}}}}; got {found}. Fit a scorer for each concept."
            )
        ((name, poles),) = named.items()
        written = [(text, 1.0) for text in _list(poles.get("positive"))]
        written += [(text, -1.0) for text in _list(poles.get("negative"))]
        if (grades := poles.get("scores")) is not None:
            written += [(text, float(grade)) for text, grade in grades.items() if grade]
        return cls(str(name), list(dict.fromkeys(written)), _list(poles.get("neutral")))

    def to_encode(
        self, report: Report, rules: TextRules
    ) -> tuple[list[str], list[float]]:
        """Give the texts that stand for the anchors, and the grade of each."""
        order = np.argsort(-report["count"], kind="stable")
        order = order[report["used"][order]]
        matches: dict[str, list[str]] = {}
        for anchor, word in zip(
            report["anchor"][order], report["word"][order], strict=True
        ):
            matches.setdefault(anchor, []).append(str(word))
        texts, grades = [], []
        for text, grade in self.written:
            entry, found = read_entry(text, rules), [text]
            # A question mark that ends a sentence is no wildcard.
            if entry.is_pattern and ("*" in text or len(text.split()) == 1):
                found = matches.get(entry.text, [text.replace("*", "")])[:_MOST_MATCHES]
            texts += found
            grades += [grade / len(found)] * len(found)
        return texts, grades


def find_axis(vectors: Space, grades: list[float]) -> NDArray[np.float32]:
    """Give the mean of the positive anchors, less that of the negative ones."""
    weights = np.array(grades)
    for side in weights > 0, weights < 0:
        weights[side] /= np.abs(weights[side]).sum() or 1
    return np.einsum("i,ij", weights, vectors).astype(np.float32)


def name_dimension(anchors: Any) -> Any:
    """Give poles that come without a dimension's name one."""
    is_bare = isinstance(anchors, Mapping) and any(
        (key in POLES and not isinstance(value, Mapping))
        or (key == "scores" and not _holds_poles(value))
        for key, value in anchors.items()
    )
    return {_UNNAMED: anchors} if is_bare else anchors


def storable_poles(anchors: Any, model: object) -> Any:
    named = name_dimension(anchors)
    stored = storable_anchors(named, model)
    return stored if named is anchors else stored[_UNNAMED]


def _holds_poles(value: Any) -> bool:
    return isinstance(value, Mapping) and not all(map(np.isscalar, value.values()))


def _list(texts: Any) -> list[str]:
    listed = [] if texts is None else [str(t) for t in plain_values(texts) if t.strip()]
    return sorted(listed) if isinstance(texts, Set) else listed

"""The anchors as an encoder reads them: as they are written."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from skprior._concept.encoder import Encoder
from skprior._embedding.anchors.entries import POLES, UNNAMED, are_poles
from skprior._embedding.anchors.report import Report
from skprior._supervised.sparse import Matrix
from skprior._text.entries import read_entry
from skprior._text.frames import plain_values
from skprior._text.rules import TextRules
from skprior.anchors._build import POLE_SCORES

# Each anchor's dimension or class, its text, and its grade; None in a codebook.
Written = list[tuple[str, str, float | None]]

# An encoder reads a pattern as its most frequent matches.
_MOST_MATCHES = 5


def list_written(anchors: Any) -> Written:
    """List the lines of an ``anchors`` that has been checked."""
    lines: Written = []
    named = {UNNAMED: anchors} if anchors and are_poles(anchors) else anchors or {}
    for name, value in named.items():
        if not isinstance(value, Mapping):
            lines += [(str(name), text, None) for text in _list(value)]
            continue
        for pole in POLES:
            lines += [(name, t, POLE_SCORES[pole]) for t in _list(value.get(pole))]
        if (grades := value.get("scores")) is not None:
            lines += [(name, text, float(grade)) for text, grade in grades.items()]
    return list(dict.fromkeys(lines))


def find_axes(
    written: Written, report: Report, rules: TextRules, encoder: Encoder, neutral: bool
) -> Matrix:
    """Give a column for each dimension: its anchors' mean vector, less the others'.

    ``neutral`` adds one for the neutral words, against the poles.
    """
    order = np.argsort(-report["count"], kind="stable")
    matches = defaultdict(list)
    for row in order[report["used"][order]]:
        matches[report["anchor"][row]].append(str(report["word"][row]))
    lines = []
    for name, text, grade in written:
        entry, found = read_entry(text, rules), [text]
        # A question mark that ends a sentence is no wildcard.
        if entry.is_pattern and ("*" in text or len(text.split()) == 1):
            found = matches[entry.text][:_MOST_MATCHES] or [text.replace("*", "")]
        if grade != 0 or neutral:
            lines += [(name, each, grade, 1 / len(found)) for each in found]
    names, texts, grades, shares = zip(*lines, strict=True)
    owners, given = np.array(names), np.array(grades, dtype=float)
    columns = [
        np.where(np.isnan(given), 2.0 * (owners == name) - 1, given * (owners == name))
        * (np.isnan(given) == np.isnan(given[owners == name][0]))
        for name in dict.fromkeys(report["dimension"].tolist())
    ]
    weights = np.array(columns + [2.0 * (given == 0) - 1] * neutral) * shares
    for sign in 1, -1:
        side = (sign * weights).clip(0)
        totals = side.sum(axis=1, keepdims=True)
        weights = np.where(side > 0, weights / np.where(totals, totals, 1), weights)
    return (encoder.encode(texts, keep=True).T @ weights.T).astype(np.float32)


def _list(texts: Any) -> list[str]:
    listed = [] if texts is None else [str(t) for t in plain_values(texts) if t.strip()]
    return sorted(listed) if isinstance(texts, Set) else listed

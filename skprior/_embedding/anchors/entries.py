"""Check the ``anchors`` parameter, and list its lines."""

import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from skprior._text.entries import Entry, read_entry
from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import quote
from skprior._text.rules import TextRules
from skprior.anchors._build import POLE_SCORES, SIDES, check_dimension

POLES = tuple(POLE_SCORES)
GRADED = "graded"
# The dimension of poles that come without a name.
UNNAMED = "score"

# Beyond this, the products of float32 vectors overflow.
_LARGEST_SCORE = 1e6
_FORM = "{'sentiment': {'positive': ['good'], 'negative': ['bad']}}"
_CODEBOOK = "{'sport': ['game'], 'business': ['market']}"


@dataclass(frozen=True)
class Anchor:
    """One line of a user's dictionary; ``pole`` is one of POLES, or GRADED.

    ``class_name`` is empty outside a codebook.
    """

    dimension: str
    pole: str
    score: float
    entry: Entry
    class_name: str = ""


def list_anchors(
    anchors: Any, rules: TextRules, *, lone_pole: bool = False
) -> list[Anchor]:
    """Check the ``anchors`` parameter and list its lines, without repeats."""
    if anchors is None:
        return []
    if not isinstance(anchors, Mapping):
        raise TypeError(
            f"anchors must be a mapping such as {_FORM} or {_CODEBOOK}; got "
            f"{type(anchors).__name__}. skprior.anchors.read_anchors makes one from a "
            "file."
        )
    if are_poles(anchors):
        anchors = {UNNAMED: anchors}
    classes = [name for name in anchors if not isinstance(anchors[name], Mapping)]
    _check_spelling(classes)
    found = []
    for name, value in anchors.items():
        if isinstance(value, Mapping):
            found += _read_dimension(name, value, rules, lone_pole)
        else:
            found += _read_class(name, value, classes, rules)
    if len(classes) == 1 and not lone_pole:
        raise ValueError(
            f"anchors[{quote(classes[0])}] has nothing to stand against. Give words "
            f"for a second class, as in {_CODEBOOK}, or map poles to words, as in "
            f"{_FORM}."
        )
    return found


def are_poles(anchors: Mapping[Any, Any]) -> bool:
    """Tell the poles of one dimension from a mapping of dimensions or classes."""
    return bool(anchors) and all(
        (key in POLES and not isinstance(value, Mapping))
        or (key == "scores" and hasattr(value, "items") and _are_grades(value))
        for key, value in anchors.items()
    )


def _are_grades(scores: Any) -> bool:
    return all(np.isscalar(score) for _, score in scores.items())


def _check_spelling(classes: list[Any]) -> None:
    """Refuse a misspelt pole, which would turn the poles into a codebook's classes."""
    missing = [pole for pole in POLES if pole not in classes]
    for name in classes if len(missing) < len(POLES) else ():
        if meant := get_close_matches(str(name).lower(), missing, 1, cutoff=0.8):
            raise ValueError(
                f"anchors has the key {quote(name)} beside a pole. Write {meant[0]!r}."
            )


def _read_class(
    name: Any, words: Any, classes: list[Any], rules: TextRules
) -> list[Anchor]:
    """Read a codebook's entry: a dimension of its own or, if there are two, a pole."""
    if not isinstance(name, str | numbers.Integral | np.bool_) or name == "":
        raise TypeError(
            f"anchors must name classes by strings or integers; got {quote(name)}."
        )
    where = f"anchors[{quote(name)}]"
    if not (entries := _read_pole(words, where, rules)):
        raise ValueError(f"{where} is empty. Give it words, or leave the class out.")
    dimension = name
    if len(classes) == 2:
        are_numbers = all(isinstance(each, numbers.Integral) for each in classes)
        dimension = max(classes, key=int if are_numbers else str)
    pole = "positive" if name == dimension else "negative"
    return [
        Anchor(str(dimension), pole, POLE_SCORES[pole], entry, str(name))
        for entry in entries
    ]


def _read_dimension(
    name: Any, poles: Any, rules: TextRules, lone_pole: bool
) -> list[Anchor]:
    if not isinstance(name, str) or not name:
        raise TypeError(f"anchors must name dimensions by strings; got {quote(name)}.")
    name, where = str(name), f"anchors[{quote(name)}]"
    for key in poles:
        if key not in (*POLES, "scores"):
            raise ValueError(
                f"{where} has the key {quote(key)}; the keys are 'positive', "
                "'negative', 'neutral' and, for a mapping of words to grades, 'scores'."
            )
    entries = {p: _read_pole(poles.get(p), f"{where}[{p!r}]", rules) for p in POLES}
    grades = _read_scores(poles.get("scores"), f"{where}['scores']", rules)
    # A neutral word may stand on a pole too, and the report says that the pole won.
    check_dimension(
        name,
        {side: [entry.text for entry in entries[side]] for side in SIDES},
        [(entry.text, score) for entry in grades for score in grades[entry]],
        lone_pole=lone_pole,
    )
    return [
        *(
            Anchor(name, p, POLE_SCORES[p], entry)
            for p in POLES
            for entry in entries[p]
        ),
        *(Anchor(name, GRADED, sum(s) / len(s), entry) for entry, s in grades.items()),
    ]


def _read_pole(words: Any, where: str, rules: TextRules) -> list[Entry]:
    words = [] if words is None else plain_values(words)
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise TypeError(f"{where} must be a list of words, such as [{quote(words)}].")
    if isinstance(words, Mapping) or as_table(words) is not None:
        raise TypeError(
            f"{where} must be a list of words, not a table. Put graded words under "
            "'scores', or split them into poles with skprior.anchors.from_scores."
        )
    if iter(words) is words:
        raise TypeError(f"{where} is an iterator, which one fit uses up. Pass a list.")
    entries = dict.fromkeys(_read_word(word, where, rules) for word in words)
    kept = [entry for entry in entries if entry.text]
    return sorted(kept, key=lambda e: e.text) if isinstance(words, Set) else kept


def _read_scores(scores: Any, where: str, rules: TextRules) -> dict[Entry, list[float]]:
    """Give each word's grades: several if spellings such as "Joy" and "joy" meet."""
    if scores is None:
        return {}
    if not hasattr(scores, "items") or as_table(scores) is not None:
        raise TypeError(
            f"{where} must map words to numbers, as a dict or a pandas Series does; "
            f"got a {type(scores).__name__}. For a table or a list of pairs, use "
            "skprior.anchors.from_scores(scores, graded=True)."
        )
    grades: dict[Entry, list[float]] = {}
    for word, score in scores.items():
        entry = _read_word(word, where, rules)
        is_number = isinstance(score, numbers.Real) and not isinstance(score, bool)
        if not (is_number and abs(score) <= _LARGEST_SCORE):
            raise (ValueError if is_number else TypeError)(
                f"{where} gives {quote(word)} the score {quote(score)}. Give a finite "
                "number on a scale whose poles are 1 and -1, or leave the word out."
            )
        if entry.text:
            grades.setdefault(entry, []).append(float(score))
    return grades


def _read_word(word: Any, where: str, rules: TextRules) -> Entry:
    if not isinstance(word, str):
        raise TypeError(f"{where} holds {quote(word)}, which is not a string.")
    return read_entry(word, rules)

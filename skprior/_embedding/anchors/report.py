"""``anchor_report_``: which word each anchor gave, or why it gave none."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.anchors.entries import GRADED, Anchor
from skprior._text.quoting import name_words, quote
from skprior._text.wildcards import count_fixed
from skprior.anchors._build import POLE_SCORES, SIDES

Report = dict[str, NDArray[Any]]

_COLUMN_TYPES = {
    "dimension": str,
    "pole": str,
    "anchor": str,
    "word": str,
    "count": np.int64,
    "used": bool,
    "reason": str,
    "score": np.float64,
}
# The reasons for which a proper word is not in the vocabulary.
RARE = ("below min_count", "absent")
_PRECEDENCE = {"positive": 0, "negative": 0, GRADED: 1, "neutral": 2}
# An array of strings pads every row to the longest.
_LONGEST_PADDED = 100


class Match(NamedTuple):
    anchor: Anchor
    word: str  # empty if a pattern matched nothing
    n_uses: int
    is_known: bool  # whether the word is in the vocabulary


@dataclass(frozen=True)
class AnchorTable:
    """Each word's given score on each named dimension, or NaN if it has none.

    A class of a codebook stands against the other classes' words: one-versus-rest.
    """

    scores: NDArray[np.float64]
    is_neutral: NDArray[np.bool_]

    @classmethod
    def of(
        cls, report: Report, vocabulary: Mapping[str, int], names: Sequence[str]
    ) -> Self:
        scores = np.full((len(vocabulary), len(names)), np.nan)
        is_neutral = np.zeros(scores.shape, dtype=bool)
        classes = _class_dimensions(report)
        listed = _rows_of(report, vocabulary, _is_of_class(report))
        for column, name in enumerate(names):
            if name in classes:
                scores[listed, column] = -1
            chosen = report["used"] & (report["dimension"] == name)
            rows = _rows_of(report, vocabulary, chosen)
            scores[rows, column] = report["score"][chosen]
            is_neutral[rows, column] = report["pole"][chosen] == "neutral"
        return cls(scores, is_neutral)

    @property
    def is_given(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.scores)

    @property
    def is_pinned(self) -> NDArray[np.bool_]:
        """Mark pole and graded anchors."""
        return self.is_given & ~self.is_neutral

    @property
    def pinned_scores(self) -> NDArray[np.float64]:
        return np.where(self.is_neutral, np.nan, self.scores)


def build_report(matches: Sequence[Match]) -> Report:
    owners = _settle_claims([match for match in matches if match.is_known])
    rows = []
    for anchor, word, count, is_known in matches:
        if not is_known:
            reason = _explain_loss(anchor, word, count)
        elif (owner := owners[anchor.dimension, word]) is anchor:
            reason = ""
        elif owner is None:
            reason = "listed by both classes"
        else:
            reason = f"taken by {owner.pole} {quote(owner.entry.text)}"
        line = anchor.dimension, anchor.pole, anchor.entry.text
        rows.append((*line, word, count, not reason, reason, anchor.score))
    report = {
        name: _column([row[i] for row in rows], dtype)
        for i, (name, dtype) in enumerate(_COLUMN_TYPES.items())
    }
    if any(classes := [match.anchor.class_name for match in matches]):
        report["class"] = _column(classes, str)
    return report


def _column(values: list[Any], dtype: Any) -> NDArray[Any]:
    if dtype is str and max(map(len, values), default=0) > _LONGEST_PADDED:
        dtype = object
    return np.array(values, dtype=dtype)


def _explain_loss(anchor: Anchor, word: str, count: int) -> str:
    if count:
        return "below min_count"
    if anchor.entry.is_lost:
        return "dropped by the tokeniser"
    return "absent" if word else "no match"


def _strength(anchor: Anchor) -> tuple[bool, int, int]:
    """Order claims to a word: exact entries, then longer stems, then poles."""
    entry = anchor.entry
    stem = count_fixed(entry.text) if entry.is_pattern else int(entry.bare is None)
    return entry.is_pattern, -stem, _PRECEDENCE[anchor.pole]


def _settle_claims(matches: Sequence[Match]) -> dict[tuple[str, str], Anchor | None]:
    """Give each word one anchor a dimension, or none if both its classes list it."""
    owners: dict[tuple[str, str], Anchor] = {}
    shared = set()
    for anchor, word, *_ in sorted(matches, key=lambda m: _strength(m.anchor)):
        owner = owners.setdefault((anchor.dimension, word), anchor)
        if owner.score * anchor.score < 0 and _strength(owner) == _strength(anchor):
            if anchor.class_name:
                shared.add((anchor.dimension, word))
                continue
            remedy = "List it exactly" if anchor.entry.is_pattern else "Keep it"
            raise ValueError(
                f"anchors[{anchor.dimension!r}] has {quote(word)} on both poles, "
                f"through {quote(owner.entry.text)} and {quote(anchor.entry.text)}. "
                f"{remedy} on one of them."
            )
    return {key: None if key in shared else owner for key, owner in owners.items()}


def _is_of_class(report: Report) -> NDArray[np.bool_]:
    """Mark the lines that come from a codebook."""
    return report["class"] != "" if "class" in report else report["used"] & False


def _class_dimensions(report: Report) -> set[str]:
    """Name the one-versus-rest dimensions, which three or more classes make."""
    names = set(report["dimension"][_is_of_class(report)].tolist())
    return names if len(names) > 1 else set()


def is_one_versus_rest(report: Report) -> bool:
    return bool(_class_dimensions(report))


def _rows_of(
    report: Report, vocabulary: Mapping[str, int], chosen: NDArray[np.bool_]
) -> list[int]:
    words = report["word"][chosen & report["used"]]
    return [vocabulary[word] for word in words.tolist()]


def _on_side(report: Report, dimension: str, side: str) -> NDArray[np.bool_]:
    is_own: NDArray[np.bool_] = report["dimension"] == dimension
    if side == "negative" and dimension in _class_dimensions(report):
        return _is_of_class(report) & ~is_own
    return is_own & (report["score"] * POLE_SCORES[side] > 0)


def empty_poles(report: Report) -> list[tuple[str, str]]:
    """List each (dimension, "positive" or "negative") that no used anchor is on."""
    return [
        (name, side)
        for name in dict.fromkeys(report["dimension"].tolist())
        for side in SIDES
        if not report["used"][_on_side(report, name, side)].any()
    ]


def check_poles(report: Report, explanation: str = "") -> None:
    """Require a used anchor on each pole that was given any."""
    for name, side in empty_poles(report):
        anchors = report["anchor"][_on_side(report, name, side)].tolist()
        if not anchors:
            continue
        raise ValueError(
            f"The {side} pole of {name!r} is left empty: none of the anchors "
            f"{name_words(list(dict.fromkeys(anchors)))} gives it a word. "
            f"{explanation}".rstrip()
        )


def with_rare_anchors(vocabulary: Iterable[str], report: Report) -> list[str]:
    """List the vocabulary, and then the anchors that are too rare to be in it."""
    rare = report["word"][np.isin(report["reason"], RARE)].tolist()
    return [*vocabulary, *dict.fromkeys(rare)]


def surviving_anchors(report: Report, vocabulary: Mapping[str, int]) -> Report:
    """Mark as unused the anchors that a resample lacks."""
    known = [word in vocabulary for word in report["word"].tolist()]
    report = {**report, "used": report["used"] & np.array(known, dtype=bool)}
    for name, side in empty_poles(report):
        raise ValueError(
            f"A resample holds none of the {side} anchors of {name!r}: they occur in "
            "too few documents or groups. Add more common anchors."
        )
    return report


def used_rows(
    report: Report, vocabulary: Mapping[str, int], dimension: str
) -> list[int]:
    """Give the vocabulary rows of the words that a dimension's prior holds."""
    chosen = _on_side(report, dimension, "negative")
    return _rows_of(report, vocabulary, chosen | (report["dimension"] == dimension))


def pole_classes(report: Report) -> list[tuple[str, str | None]]:
    """Name, for each dimension, the classes that its two poles speak for.

    Outside a codebook they are "positive" and "negative". The negative pole of a
    one-versus-rest dimension speaks for no single class.
    """
    names = _class_names(report)
    found: dict[str, dict[bool, str]] = {}
    for dimension, name, score in zip(
        report["dimension"].tolist(), names, report["score"].tolist(), strict=True
    ):
        sides = found.setdefault(dimension, {})
        if score:
            sides[score > 0] = name
    return [(sides[True], sides.get(False)) for sides in found.values()]


def class_words(report: Report) -> dict[str, list[str]]:
    """List the words that each class's own anchors gave; a pole is a class too."""
    found: dict[str, dict[str, None]] = {}
    for name, word, is_used in zip(
        _class_names(report), report["word"].tolist(), report["used"], strict=True
    ):
        words = found.setdefault(name, {})
        if is_used:
            words[word] = None
    return {name: list(words) for name, words in found.items()}


def _class_names(report: Report) -> list[str]:
    poles = np.array(["negative", "neutral", "positive"])
    names = poles[np.sign(report["score"]).astype(np.int64) + 1]
    return np.where(_is_of_class(report), report.get("class", ""), names).tolist()


def migrate_report_to_2(report: Report) -> Report:
    """Give a report of version 1 its ``score`` column."""
    if "score" in report:
        return report
    scores = [POLE_SCORES.get(pole, np.nan) for pole in report["pole"].tolist()]
    return {**report, "score": np.array(scores, dtype=np.float64)}


def is_report(report: object, vocabulary: Mapping[str, int]) -> bool:
    """Tell whether a stored report is whole."""
    return (
        isinstance(report, dict)
        and list(report) in (list(_COLUMN_TYPES), [*_COLUMN_TYPES, "class"])
        and all(isinstance(column, np.ndarray) for column in report.values())
        and len({column.shape for column in report.values()}) == 1
        and report["used"].dtype == bool
        and report["score"].dtype == np.float64
        and bool(np.isfinite(report["score"]).all())
        and all(word in vocabulary for word in report["word"][report["used"]].tolist())
    )

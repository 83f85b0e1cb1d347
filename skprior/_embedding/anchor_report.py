"""Match anchors to the vocabulary, and say what became of each."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._base.words import name_words
from skprior._embedding.anchor_entries import POLES, Entry, match_pattern
from skprior._runtime.validation import warn

Report = dict[str, NDArray[Any]]

_COLUMN_TYPES = {
    "dimension": str,
    "pole": str,
    "anchor": str,
    "word": str,
    "count": np.int64,
    "used": bool,
    "reason": str,
}


class _Match(NamedTuple):
    entry: Entry
    word: str  # empty if a pattern matched nothing


def report_anchors(
    entries: Sequence[Entry],
    vocabulary: Mapping[str, int],
    word_counts: NDArray[np.int64],
    entry_counts: Mapping[str, int],
    min_count: int,
) -> Report:
    """Build ``anchor_report_``; warn of lost anchors and refuse an empty pole."""
    has_patterns = any(entry.is_pattern for entry in entries)
    sorted_words = sorted(vocabulary) if has_patterns else []
    matches = []
    for entry in entries:
        if entry.is_pattern:
            words = match_pattern(entry.text, sorted_words) or [""]
        else:
            words = [entry.text]
        matches += [_Match(entry, word) for word in words]
    owners = _settle_claims([match for match in matches if match.word in vocabulary])

    rows, lost = [], {}
    for entry, word in matches:
        if word in vocabulary:
            count = int(word_counts[vocabulary[word]])
            owner = owners[entry.dimension, word]
            reason = "" if owner == entry else f"taken by {owner.pole} {owner.text!r}"
        else:
            count = entry_counts.get(word, 0)
            reason = "below min_count" if count else "absent" if word else "no match"
            lost[entry.text] = reason
        rows.append(
            (entry.dimension, entry.pole, entry.text, word, count, not reason, reason)
        )
    report: Report = {
        name: np.array([row[i] for row in rows], dtype=dtype)
        for i, (name, dtype) in enumerate(_COLUMN_TYPES.items())
    }
    _check_poles(report, min_count)
    if lost:
        warn(
            f"Anchors not used: {name_words(list(lost))}. {_explain_loss(min_count)} "
            "See anchor_report_."
        )
    return report


def _explain_loss(min_count: int) -> str:
    return (
        f"A word must occur min_count={min_count} times outside phrase anchors, and a "
        "pattern matches only words that stop_words and max_features leave."
    )


def _settle_claims(matches: Sequence[_Match]) -> dict[tuple[str, str], Entry]:
    """Give each word one entry a dimension: exact ones first, then pole ones."""
    owners: dict[tuple[str, str], Entry] = {}
    for entry, word in sorted(
        matches, key=lambda m: (m.entry.is_pattern, POLES.index(m.entry.pole))
    ):
        owner = owners.setdefault((entry.dimension, word), entry)
        if owner.is_pattern and (owner.pole, entry.pole) == ("positive", "negative"):
            raise ValueError(
                f"anchors[{entry.dimension!r}] has {word!r} on both poles, through "
                f"{owner.text!r} and {entry.text!r}. List it exactly on one of them."
            )
    return owners


def _check_poles(report: Report, min_count: int) -> None:
    for name in dict.fromkeys(report["dimension"].tolist()):
        for pole in POLES[:2]:
            rows = (report["dimension"] == name) & (report["pole"] == pole)
            if not report["used"][rows].any():
                raise ValueError(
                    f"The {pole} pole of {name!r} is left empty: none of the anchors "
                    f"{name_words(report['anchor'][rows].tolist())} gives it a word. "
                    f"{_explain_loss(min_count)}"
                )


def used_rows(
    report: Report,
    vocabulary: Mapping[str, int],
    dimension: str,
    pole: str | None = None,
) -> list[int]:
    """Give the vocabulary rows of a dimension's anchors, of one pole or of all."""
    chosen = report["used"] & (report["dimension"] == dimension)
    if pole is not None:
        chosen &= report["pole"] == pole
    return [vocabulary[word] for word in report["word"][chosen].tolist()]


def is_report(report: object, vocabulary: Mapping[str, int]) -> bool:
    """Tell whether a stored report is whole."""
    return (
        isinstance(report, dict)
        and list(report) == list(_COLUMN_TYPES)
        and all(isinstance(column, np.ndarray) for column in report.values())
        and len({column.shape for column in report.values()}) == 1
        and report["used"].dtype == bool
        and all(word in vocabulary for word in report["word"][report["used"]].tolist())
    )

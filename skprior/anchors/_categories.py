"""What a file holds, and how its categories become poles."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from skprior._readers.tables import ERRORS, LOST_CELL
from skprior._text.quoting import name_words

from ._entries import POLES, Anchors, Poles, clean_word, fold, pole_named

Path = tuple[str, ...]
Lists = dict[Path, list[Any]]  # Each category's words, or words and intensities.
_CHOOSE = "pass positive= and negative= to choose."
JOIN = "If the other pole is in a second file, join the two files: pass both in a list."
SPLIT = "If other marks part its cells, name one, as in delimiter=':'."
# "WORD#1", "word#n", "Word|NN" and "word (meaning)" are one sense of a word.
_SENSE = re.compile(r"(?<=\w)(#\d+|#[anrsv](#\d+)?| ?\|[A-Z]{2,6}| \(\w[^()]*\))$")
_NOTE = re.compile(r"(?<=[\w*]) +(;|#|//) .*")
# A list of words in one cell, as Python, NumPy and JSON write it.
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})[,\s]*)*\]")
MORAL = {"virtue", "vice"}  # Poles only where no others are named.


@dataclass
class Contents:
    """The user's options, and the word lists and rated words found, by category."""

    columns: dict[str, str | int]
    header: bool | None
    categories: set[str]
    prefer_scores: bool
    midpoint: float = 0.0
    delimiter: str | None = None
    lists: Lists = field(default_factory=dict)
    scores: dict[Path, list[tuple[str, float]]] = field(default_factory=dict)
    intensities: dict[Path, list[tuple[str, float]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    senses: set[str] = field(default_factory=set)  # Words that are listed by sense.
    has_table: bool = False

    def words(self, entry: str, where: str) -> list[str]:
        """Give the word of an entry without its sense or note, or a list's words."""
        if _LIST.fullmatch(entry):
            items = (re.sub(r"\\(\W)", r"\1", q) for q in re.findall(_QUOTED, entry))
            return [word for item in items for word in self.words(item[1:-1], where)]
        word, n_senses = _SENSE.subn("", _NOTE.sub("", clean_word(entry, where)))
        if word in ERRORS:
            raise ValueError(f"{where} holds {LOST_CELL}")
        self.senses.update([word] * n_senses)
        return [word]

    def add(self, path: Path, entry: str, where: str) -> None:
        self.lists.setdefault(path, []).extend(self.words(entry, where))

    def leave_out(self, why: str, entries: list[str]) -> None:
        self.notes += [f"Left out, {why}: {name_words(entries)}."] if entries else []


def split_label(label: str) -> tuple[str, str, str] | None:
    """Split "care.virtue", "HarmVice" or "Negative tone" around the name of a pole."""
    found = [
        (label[: word.start()].strip(" ._-("), pole, label[word.end() :].strip(" ._-)"))
        for word in re.finditer(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*", label)
        if (pole := pole_named(word[0]))
    ]
    is_negated = re.search(r"(?i)\bno[nt](\b|_)", label)
    return found[0] if len(found) == 1 and not is_negated else None


def misspelt_pole(label: str) -> str | None:
    """Return the pole whose name `label` narrowly misses."""
    similar = [pole for pole in POLES if abs(len(pole) - len(label)) <= 1]
    close = difflib.get_close_matches(fold(label), similar, n=1, cutoff=0.85)
    return close[0] if close and not pole_named(label) else None


def _dotted(paths: Iterable[Path]) -> str:
    return name_words(map(".".join, paths), most=80)


def choose_poles(lists: Lists, chosen: dict[str, list[str]]) -> dict[Path, Poles]:
    """Gather the categories that the user named, with their subcategories."""
    groups: dict[Path, Poles] = {}
    merged: Poles = {}
    for pole, category in [(key, name) for key in chosen for name in chosen[key]]:
        parents = {path: _parent(category, path) for path in lists}
        if set(parents.values()) == {None}:
            found = _dotted(lists)
            raise ValueError(f"{pole}={category!r} is not in the categories {found}.")
        for path, parent in parents.items():
            if parent is not None:
                groups.setdefault(parent, {}).setdefault(pole, []).extend(lists[path])
                merged.setdefault(pole, []).extend(lists[path])
    return groups if all(map(_is_complete, groups.values())) else {(): merged}


def _is_complete(poles: Poles) -> bool:
    return poles.keys() >= set(POLES[:2])


def _parent(category: str, path: Path) -> Path | None:
    for end in range(1, len(path) + 1):
        if any(fold(".".join(path[i:end])) == fold(category) for i in range(end)):
            return path[: end - 1]
    return None


def find_codebook(lists: Lists) -> Poles | None:
    """Give each top category's words, with its subcategories', if none is a pole.

    Categories that all come in pairs, each under a name, are dimensions instead.
    """
    labels = set(chain(*lists))
    if not MORAL.issubset(map(fold, labels)):  # "vice" may stand beside "theft".
        labels = {label for label in labels if fold(label) not in MORAL}
    if () in lists or not all(map(_is_class, labels)):
        return None
    parents = Counter(path[:-1] for path in lists)
    if () not in parents and set(parents.values()) == {2}:
        return None
    for depth in range(min(map(len, lists))):  # A title may stand above them all.
        codebook: Poles = {}
        for path, words in lists.items():
            codebook.setdefault(path[depth], []).extend(words)
        codebook = {k: list(dict.fromkeys(v)) for k, v in codebook.items() if v}
        if len(codebook) > 1:
            return codebook
    return None


def _is_class(label: str) -> bool:
    _, pole, _ = split_label(label) or ("", pole_named(label), "")
    return pole in (None, "neutral") and not misspelt_pole(label)


def find_poles(lists: Lists, notes: list[str]) -> dict[Path, Poles]:
    """Recognise poles by their names; the categories above them are dimensions."""
    if not any(map(pole_named, chain(*lists))):
        lists = _split_labels(lists)
    groups: dict[Path, Poles] = {}
    others: dict[Path, list[Path]] = {}
    for path, words in lists.items():
        at = next((at for at, label in enumerate(path) if pole_named(label)), 0)
        pole = pole_named(path[at]) if path else None
        if pole and fold(path[at]) in MORAL:
            rivals = {fold(p[at]) for p in lists if p[:at] == path[:at] and p[at:]}
            pole = None if pole in map(pole_named, rivals - MORAL) else pole
        if pole:
            groups.setdefault(path[:at], {}).setdefault(pole, []).extend(words)
        elif path and (meant := misspelt_pole(path[-1])):
            raise ValueError(f"{path[-1]!r} is not a pole; write {meant!r}.")
        else:
            others.setdefault(path[:-1], []).append(path)
    for parent, paths in list(others.items()):
        has_poles = groups.get(parent, {}).keys() & set(POLES[:2])
        is_pair = len(paths) == 2 and all(paths) and (parent or len(others) == 1)
        if is_pair and not has_poles:
            first, second = others.pop(parent)
            poles = groups.setdefault(parent, {})
            poles.update(positive=lists[first], negative=lists[second])
            notes.append(
                f"Took {_dotted([first])} as the positive pole and {_dotted([second])} "
                f"as the negative one; {_CHOOSE}"
            )
    if len(lists) == 1:
        lacking = "positive" if "negative" in chain(*groups.values()) else "negative"
        raise ValueError(
            f"it has no {lacking} words, only {_dotted(lists)}. {JOIN} Or give words "
            f"a score, a pole or an antonym, in a table of two or more columns. {SPLIT}"
        )
    if not groups or (others and not all(map(_is_complete, groups.values()))):
        raise ValueError(f"cannot tell the poles among {_dotted(lists)}; {_CHOOSE}")
    used = {word for poles in groups.values() for word in chain(*poles.values())}
    if unused := [p for p in chain(*others.values()) if not used.issuperset(lists[p])]:
        notes.append(f"Left out the categories {_dotted(unused)}; {_CHOOSE}")
    return groups


def _split_labels(lists: Lists) -> Lists:
    """Read "care.virtue" or "Negative tone" as a dimension and its pole."""
    parts = {path: found for path in lists if path and (found := split_label(path[-1]))}
    is_one_axis = len({pole for _, pole, _ in parts.values()}) == len(parts)
    has_one_stem = len({stem for stem, _, _ in parts.values()}) == 1
    split: Lists = {}
    for path, words in lists.items():
        if path in parts:
            stem, pole, rest = parts[path]
            name = (stem if has_one_stem else "") if is_one_axis else stem or rest
            path = (*path[:-1], *filter(None, [name]), pole)
        split.setdefault(path, []).extend(words)
    return split


def name_dimensions(groups: dict[Path, Poles], name: str | None, stem: str) -> Anchors:
    """Name each dimension after its category, in full where that is needed."""
    if name is not None:
        if len(groups) > 1:
            raise ValueError(f"name cannot name several dimensions: {_dotted(groups)}.")
        return dict.fromkeys([name], *groups.values())
    for names in (
        [path[-1] if path else stem for path in groups],
        [".".join(path) or stem for path in groups],
    ):
        if len(set(names)) == len(names):
            return dict(zip(names, groups.values(), strict=True))
    raise ValueError(f"dimensions share a name ({name_words(names)}); rename one.")

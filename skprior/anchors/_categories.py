"""What a file holds, and how its categories become poles."""

import re
from dataclasses import dataclass, field

from ._entries import POLES, Anchors, Poles, fold, listing, misspelt_pole, pole_named

Path = tuple[str, ...]


@dataclass
class Contents:
    """Word lists by (nested) category, rated words by dimension, and remarks."""

    lists: dict[Path, list[str]] = field(default_factory=dict)
    scores: dict[Path, list[tuple[str, float]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, path: Path, word: str) -> None:
        self.lists.setdefault(path, []).append(word)


def _dotted(path: Path) -> str:
    return ".".join(path)


def _all_categories(lists: dict[Path, list[str]]) -> str:
    return listing(map(_dotted, lists), limit=80)


def choose_poles(
    lists: dict[Path, list[str]], chosen: dict[str, list[str]]
) -> dict[Path, Poles]:
    """Gather the categories that the user named, with their subcategories."""
    groups: dict[Path, Poles] = {}
    merged: Poles = {}
    for pole, categories in chosen.items():
        for category in categories:
            parents = {path: _parent_of(category, path) for path in lists}
            if all(parent is None for parent in parents.values()):
                raise ValueError(
                    f"{pole}={category!r} is not among the categories: "
                    f"{_all_categories(lists)}."
                )
            for path, parent in parents.items():
                if parent is not None:
                    groups.setdefault(parent, {}).setdefault(pole, []).extend(
                        lists[path]
                    )
                    merged.setdefault(pole, []).extend(lists[path])
    return groups if all(map(_is_complete, groups.values())) else {(): merged}


def _is_complete(poles: Poles) -> bool:
    return poles.keys() >= set(POLES[:2])


def _parent_of(category: str, path: Path) -> Path | None:
    for end in range(1, len(path) + 1):
        if any(fold(_dotted(path[i:end])) == fold(category) for i in range(end)):
            return path[: end - 1]
    return None


def find_poles(lists: dict[Path, list[str]], notes: list[str]) -> dict[Path, Poles]:
    """Recognise poles by their names; the categories above them are dimensions."""
    if not any(pole_named(label) for path in lists for label in path):
        lists = _split_suffixes(lists)
    groups: dict[Path, Poles] = {}
    others: dict[Path, list[str]] = {}
    for path, words in lists.items():
        depths = [depth for depth, label in enumerate(path) if pole_named(label)]
        if depths:
            pole = str(pole_named(path[depths[0]]))
            groups.setdefault(path[: depths[0]], {}).setdefault(pole, []).extend(words)
        elif path and (meant := misspelt_pole(path[-1])):
            raise ValueError(f"{path[-1]!r} is not a pole; write {meant!r}.")
        else:
            others[path] = words

    siblings: dict[Path, list[Path]] = {}
    for path in others:
        siblings.setdefault(path[:-1], []).append(path)
    for parent, paths in siblings.items():
        has_poles = groups.get(parent, {}).keys() & set(POLES[:2])
        if (
            len(paths) == 2
            and all(paths)
            and not has_poles
            and (parent or len(others) == 2)
        ):
            first, second = paths
            poles = groups.setdefault(parent, {})
            poles["positive"], poles["negative"] = others.pop(first), others.pop(second)
            notes.append(
                f"Took {_dotted(first)!r} as the positive pole and {_dotted(second)!r} "
                "as the negative one; pass positive= and negative= to choose."
            )
    if not groups or (others and not all(map(_is_complete, groups.values()))):
        raise ValueError(
            f"cannot tell which categories are the poles: {_all_categories(lists)}. "
            "Name them with positive= and negative=."
        )
    if others:
        notes.append(
            f"Left out the categories {listing(map(_dotted, others))}; "
            "pass positive= and negative= to choose."
        )
    return groups


def _split_suffixes(lists: dict[Path, list[str]]) -> dict[Path, list[str]]:
    """Read "care.virtue", "HarmVice" or "trust_pos" as a dimension and its pole."""
    split: dict[Path, list[str]] = {}
    for path, words in lists.items():
        parts = path and re.fullmatch(r"(.*\w)(?:[._ -]|(?=[A-Z]))(\w[a-z]+)", path[-1])
        if parts and pole_named(parts[2]):
            path = (*path[:-1], parts[1], parts[2])
        split.setdefault(path, []).extend(words)
    return split


def name_dimensions(groups: dict[Path, Poles], name: str | None, stem: str) -> Anchors:
    """Name each dimension after its category, in full where that is needed."""
    if name is not None:
        if len(groups) > 1:
            raise ValueError(
                f"name={name!r} cannot name several dimensions "
                f"({listing(map(_dotted, groups))}); leave it out."
            )
        return dict.fromkeys([name], *groups.values())
    for names in (
        [path[-1] if path else stem for path in groups],
        [_dotted(path) or stem for path in groups],
    ):
        if len(set(names)) == len(names):
            return dict(zip(names, groups.values(), strict=True))
    raise ValueError(f"dimensions share a name ({listing(names)}); rename one.")

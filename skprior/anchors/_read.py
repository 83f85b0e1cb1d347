"""Read a dictionary file of any supported form."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from skprior._readers.decoding import check_encoding, read_lines
from skprior._runtime.validation import warn

from ._build import check_score_options, finish_poles, shared_words, split_scores
from ._categories import Contents, choose_poles, find_poles, name_dimensions
from ._columns import ROLES
from ._entries import POLES, Anchors, Poles, clean_word, listing
from ._liwc import is_liwc, read_liwc
from ._nested import load_json, load_yaml, read_nested
from ._rows import split_rows
from ._table import read_table

_COMPRESSED = (".gz", ".bz2", ".xz")


def read_anchors(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    positive: str | Sequence[str] | None = None,
    negative: str | Sequence[str] | None = None,
    neutral: str | Sequence[str] | None = None,
    midpoint: float = 0.0,
    threshold: float = 0.0,
    max_words: int | None = None,
    conflicts: Literal["raise", "drop"] = "raise",
    columns: Mapping[str, str | int] | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Anchors:
    """Read anchors from a dictionary file.

    Reads tables of words and scores (such as AFINN and VADER), of words and
    poles, and of antonym pairs; JSON; quanteda's YAML; and LIWC's ``.dic``.
    The separator, decimal mark, encoding and header are detected. A file that
    can be read in two ways raises an error that names the option to pass.
    Wildcards and phrases are kept as written, for the estimator to match.
    See :ref:`dictionary-files`.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed with gzip, bzip2 or xz.
    name : str, default=None
        The name of the dimension. By default, the name in the file, or else the
        file's stem.
    positive, negative, neutral : str or list of str, default=None
        The categories, labels or column names that make up each pole. Needed
        unless they are called "positive", "negative" and "neutral" or similar.
        A category includes its subcategories; ``"a.b"`` is ``b`` within ``a``.
    midpoint : float, default=0.0
        For scores: the middle of the scale. See :func:`from_scores`.
    threshold : float, default=0.0
        For scores: how far from the midpoint a word must be to join a pole.
    max_words : int, default=None
        For scores: how many words a pole to keep, the strongest first.
    conflicts : {"raise", "drop"}, default="raise"
        What to do with a word that is listed under more than one pole.
    columns : dict, default=None
        For tables: the name or position (from 0) of the column for each of
        ``"word"`` and ``"score"``, ``"word"`` and ``"pole"``, or ``"positive"``
        and ``"negative"``; optionally also ``"dimension"`` and ``"neutral"``.
    header : bool, default=None
        For tables: whether a row names the columns. Detected by default.
    encoding : str, default=None
        Needed unless the file is in UTF-8, UTF-16, UTF-32 or Windows-1252.

    Returns
    -------
    dict
        The ``anchors`` parameter of an embedding. Join several with ``|``.

    Warns
    -----
    UserWarning
        If entries or categories were left out, or poles had to be assigned.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skprior.anchors import read_anchors
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "tone.csv")
    ...     _ = path.write_text("word;score\\nprosper*;2,5\\nhard times;-2\\n")
    ...     read_anchors(path)
    {'tone': {'positive': ['prosper*'], 'negative': ['hard times']}}
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"path must be a file's path, got {type(path).__name__}. For a dictionary "
            "in memory, use from_pairs or from_scores."
        )
    check_score_options(midpoint, threshold, max_words)
    chosen = _chosen_categories(positive, negative, neutral)
    if conflicts not in ("raise", "drop"):
        raise ValueError(f"conflicts must be 'raise' or 'drop', got {conflicts!r}.")
    if columns is not None and not (
        isinstance(columns, Mapping) and columns.keys() <= set(ROLES)
    ):
        raise ValueError(
            f"columns must be a dict with keys among {listing(ROLES)}, got {columns!r}."
        )
    if header not in (None, True, False):
        raise ValueError(f"header must be None, True or False, got {header!r}.")
    check_encoding(encoding)
    if name is not None:
        name = clean_word(name, "name")

    file = Path(path).expanduser()
    unpacked = file.with_suffix("") if file.suffix.lower() in _COMPRESSED else file
    has_score_options = bool(midpoint or threshold or max_words)
    try:
        contents = _parse(
            _read_text(file, encoding),
            unpacked.suffix.lower(),
            columns,
            header,
            [category for names in chosen.values() for category in names],
            has_score_options,
        )
        if has_score_options and not contents.scores:
            raise ValueError(
                "it has no scores, so leave out midpoint, threshold and max_words."
            )
        groups = _poles_from_lists(contents, chosen)
        for key, rated in contents.scores.items():
            if key in groups:
                raise ValueError("it mixes scores and poles; keep one of the two.")
            groups[key] = split_scores(
                rated, midpoint, threshold, max_words, contents.notes
            )
        anchors = {
            dimension: finish_poles(
                _without_shared(poles) if conflicts == "drop" else poles,
                dimension,
                other_remedy=", or pass conflicts='drop'",
            )
            for dimension, poles in name_dimensions(groups, name, unpacked.stem).items()
        }
    except RecursionError:
        raise ValueError(f"Cannot read {file}: it is nested too deeply.") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {file}: {error}") from None
    if contents.notes:
        warn(f"{file.name}: {' '.join(contents.notes)}")
    return anchors


def _chosen_categories(*choices: str | Sequence[str] | None) -> dict[str, list[str]]:
    chosen = {
        pole: [
            clean_word(category, pole)
            for category in (choice if isinstance(choice, list | tuple) else [choice])
        ]
        for pole, choice in zip(POLES, choices, strict=True)
        if choice is not None
    }
    if chosen and not (chosen.get("positive") and chosen.get("negative")):
        raise ValueError("Name categories for both positive= and negative=, or none.")
    return chosen


def _read_text(file: Path, encoding: str | None) -> str:
    try:
        text = "".join(read_lines(file, encoding, "strict"))
    except ValueError as error:
        # A dictionary has no decode_error: a mangled anchor would match nothing.
        raise ValueError(str(error).partition(" To pass over")[0]) from None
    # A fence comes along when a table is copied from Markdown. Its lines stay, empty,
    # so that messages count lines as an editor does.
    text = re.sub(r"(?m)^```\w*$", "", text.rstrip("\x1a"))
    if not text.strip():
        raise ValueError("the file is empty.")
    return text


def _parse(
    text: str,
    suffix: str,
    columns: Mapping[str, str | int] | None,
    header: bool | None,
    categories: list[str],
    prefer_scores: bool,
) -> Contents:
    contents = Contents()
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*[\[{]\s*")', text):
        read_nested(load_json(text), contents, categories, prefer_scores)
    elif suffix in (".yml", ".yaml") or re.search(r"\w:\n *- \w", text):
        for document in load_yaml(text):
            read_nested(document, contents, categories, prefer_scores)
    elif suffix == ".dic" or is_liwc(text):
        read_liwc(text, contents)
    else:
        read_table(
            split_rows(text),
            contents,
            columns=columns,
            header=header,
            categories=categories,
            prefer_scores=prefer_scores,
        )
        return contents
    if columns is not None or header is not None:
        raise ValueError("it is not a table, so leave out columns and header.")
    return contents


def _poles_from_lists(
    contents: Contents, chosen: dict[str, list[str]]
) -> dict[tuple[str, ...], Poles]:
    lists = contents.lists
    if chosen and not lists:
        raise ValueError("it has no categories, so leave out positive and negative.")
    if contents.scores and not lists:
        return {}
    if not any(words for path, words in lists.items() if path):
        raise ValueError("it has no words under a pole or a category.")
    if chosen:
        return choose_poles(lists, chosen)
    return find_poles(lists, contents.notes)


def _without_shared(poles: Poles) -> Poles:
    shared = set(shared_words(poles))
    return {
        pole: [w for w in words if w not in shared] for pole, words in poles.items()
    }

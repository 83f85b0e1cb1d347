"""Read a dictionary file of any supported form."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from skprior._readers import tables
from skprior._readers.parquet import PARQUET, parquet_records
from skprior._readers.source import Source, check_encoding, unpacked
from skprior._readers.workbooks import WORKBOOKS, workbook_rows
from skprior._runtime.validation import check_flag, check_option, warn
from skprior._text.quoting import name_words

from ._build import (
    POLE_SCORES,
    SIDES,
    check_score_options,
    finish_poles,
    shared_words,
    split_scores,
)
from ._categories import (
    JOIN,
    Contents,
    choose_poles,
    find_codebook,
    find_poles,
    name_dimensions,
)
from ._columns import ROLES
from ._entries import POLES, Poles, clean_word, fold
from ._layouts import read_layout
from ._nested import load_json, load_yaml, read_nested
from ._rows import delimited_rows, tidy_rows
from ._table import read_rows

_PACKED = b"PK", b"\xd0\xcf"  # How workbooks begin.


def read_anchors(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    name: str | None = None,
    *,
    positive: str | Sequence[str] | None = None,
    negative: str | Sequence[str] | None = None,
    neutral: str | Sequence[str] | None = None,
    midpoint: float = 0.0,
    threshold: float = 0.0,
    max_words: int | None = None,
    graded: bool = False,
    conflicts: Literal["raise", "drop"] = "raise",
    columns: Mapping[str, str | int] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Read anchors from a dictionary file.

    Reads tables of words with scores, poles or antonyms, as text, workbook or
    Parquet; JSON and YAML; and the layouts of published lexicons. A file with two
    readings gets a message that names the option to pass. Wildcards and phrases
    are kept as written, for the estimator to match. See :ref:`dictionary-files`.

    Parameters
    ----------
    path : path or list of paths
        The file, which may be compressed; or several to join, such as one a pole.
    name : str, default=None
        The name of the dimension. By default, the name in the file, or else the
        file's stem. With a name, two categories are the dimension's poles.
    positive, negative, neutral : str or list of str, default=None
        The categories, labels or column names that make up each pole, unless
        they are called "positive", "negative" and "neutral" or similar.
        A category includes its subcategories; ``"a.b"`` is ``b`` within ``a``.
    midpoint : float, default=0.0
        For scores: the middle of the scale. See :func:`from_scores`.
    threshold : float, default=0.0
        For scores: how far from the midpoint a word must be to join a pole.
    max_words : int, default=None
        For scores: how many words a pole to keep, the strongest first.
    graded : bool, default=False
        For scores: keep their magnitudes. See :func:`from_scores`. Intensities
        that are listed by category take the sign of the category's pole.
    conflicts : {"raise", "drop"}, default="raise"
        What to do with a word that is listed under more than one pole.
    columns : dict, default=None
        For tables: the name or position (from 0) of the column for each of
        ``"word"`` and ``"score"``, ``"word"`` and ``"pole"``, or ``"positive"``
        and ``"negative"``; optionally also ``"dimension"`` and ``"neutral"``.
    header : bool, default=None
        For tables: whether a row names the columns. Detected by default.
    delimiter : str, default=None
        For tables: what separates cells. By default comma, tab, semicolon or bar
        is detected.
    sheet : str or int, default=None
        For workbooks: the sheet, by default the first visible one with content.
    encoding : str, default=None
        By default detected, with a warning if it is not Unicode.

    Returns
    -------
    dict
        The ``anchors`` parameter of an estimator. A file of categories that are not
        poles gives a codebook, ``{category: words}``. Any other gives named
        dimensions; join several with ``|``.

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
    paths: Any = path if isinstance(path, list | tuple) and path else [path]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError(
            f"path must be a file's path, got {type(path).__name__}. For a dictionary "
            "in memory, use from_pairs or from_scores."
        )
    check_score_options(midpoint, threshold, max_words)
    check_flag("graded", graded)
    check_option("conflicts", conflicts, ["raise", "drop"])
    check_encoding(encoding)
    tables.check_delimiter(delimiter)
    if not (isinstance(columns, Mapping | None) and set(columns or ()) <= set(ROLES)):
        raise ValueError(f"columns must be a dict with keys among {name_words(ROLES)}.")
    if header not in (None, True, False):
        raise ValueError(f"header must be None, True or False, got {header!r}.")
    chosen = {}
    for pole, given in zip(POLES, [positive, negative, neutral], strict=True):
        if given is not None:
            names = given if isinstance(given, list | tuple) else [given]
            chosen[pole] = [clean_word(category, pole) for category in names]
    if chosen and not (chosen.get("positive") and chosen.get("negative")):
        raise ValueError("Name categories for both positive= and negative=, or none.")
    name = name if name is None else clean_word(name, "name")

    categories = {fold(category) for names in chosen.values() for category in names}
    wants_scores = bool(midpoint or threshold or max_words or graded)
    contents = Contents(dict(columns or {}), header, categories, wants_scores)
    contents.midpoint, contents.delimiter = midpoint, delimiter
    files = [Path(path).expanduser() for path in paths]
    try:
        for file in files:
            _read_file(Source(file, encoding, notes=contents.notes), sheet, contents)
        stem = unpacked(file).stem if len(files) == 1 else "dimension"
        wants_poles = name or chosen or contents.scores or contents.prefer_scores
        anchors: Any = None if wants_poles else find_codebook(contents.lists)
        if anchors is None:
            groups = _find_dimensions(contents, chosen, conflicts == "drop")
            for key, rated in contents.scores.items():
                if key in groups:
                    raise ValueError("it mixes scores and poles; keep one of the two.")
                options = midpoint, threshold, max_words, contents.notes, graded
                groups[key] = split_scores(rated, *options)
            anchors = {
                dimension: finish_poles(poles, dimension, ", or pass conflicts='drop'")
                for dimension, poles in name_dimensions(groups, name, stem).items()
            }
    except RecursionError:
        raise ValueError(f"Cannot read {file}: it is nested too deeply.") from None
    except ValueError as error:
        cause = str(error).replace("Set midpoint", f"{JOIN} If not, set midpoint")
        cause = " ".join([cause, *contents.notes])
        raise ValueError(f"Cannot read {file}: {cause}") from None
    if contents.notes:
        warn(f"{', '.join(file.name for file in files)}: {' '.join(contents.notes)}")
    return anchors


def _read_file(source: Source, sheet: str | int | None, contents: Contents) -> None:
    stem, suffix = unpacked(source.path).stem, unpacked(source.path).suffix.lower()
    if suffix in PARQUET:
        records = list(parquet_records(source))
        cells = [list(map(tables.as_text, row.values())) for row in records]
        rows = enumerate([*map(list, records[:1]), *cells])
        return read_rows(tidy_rows(rows), contents, stem)
    # Some programs give plain text the suffix .xls.
    if suffix in WORKBOOKS and source.path.read_bytes()[:2] in _PACKED:
        cells_of_sheet = workbook_rows(source, sheet, contents.columns.values())
        return read_rows(tidy_rows(cells_of_sheet), contents, stem)
    text = re.sub("\r\n?", "\n", "".join(source.text())).rstrip("\x1a")
    # A fence from Markdown leaves its line empty, so that lines keep their numbers.
    if not (text := re.sub(r"(?m)^```\w*$", "", text).rstrip()):
        raise ValueError("the file is empty.")
    lines = text.split("\n")
    # A list in the preamble of a table looks like YAML too, but the last line does not.
    is_yaml = re.match(r"\s*(- |#|[^\t,;]+:(\s|$)|[-.]{3}$)", lines[-1])
    if contents.delimiter:
        cut = delimited_rows(lines, contents.notes, contents.delimiter)
        read_rows(tidy_rows(cut), contents, stem)
    elif suffix in (".json", ".jsonl") or re.match(r'\s*(\{\s*"|\[\s*[\[{]\s*")', text):
        read_nested(load_json(text), contents)
    elif suffix in (".yml", ".yaml") or (is_yaml and re.search(r"\w:\n *- \w", text)):
        for document in filter(None, load_yaml(text)):
            read_nested(document, contents)
    elif contents.columns or not read_layout(lines, suffix, contents):
        read_rows(tidy_rows(delimited_rows(lines, contents.notes)), contents, stem)


def _sign_intensities(contents: Contents, chosen: Poles) -> None:
    """Turn intensities into scores, by the pole that each category belongs to."""
    if contents.scores and not chosen:  # Another table has signs, so these have too.
        for path, scores in contents.intensities.items():
            contents.scores[path[:-1]] = scores + contents.scores.get(path[:-1], [])
        return
    lists = contents.intensities
    found = choose_poles(lists, chosen) if chosen else find_poles(lists, contents.notes)
    for path, poles in found.items():
        high, low = ([x for _, x in poles.get(side, ()) if x] for side in SIDES)
        if high[1:] and low[1:] and max(low) < min(high):
            raise ValueError(
                "the scores could be one scale from negative to positive, or the "
                "intensity on either pole. Pass the scale's midpoint, or give negative "
                "words' intensities a minus sign."
            )
        contents.scores.setdefault(path, []).extend(
            (word, POLE_SCORES[pole] * intensity)
            for pole, rated in poles.items()
            for word, intensity in rated
            if intensity or pole == "neutral"
        )


def _find_dimensions(contents: Contents, chosen: Poles, drops: bool) -> dict[Any, Any]:
    """Sort the lists of words into poles, by the path of each dimension."""
    lists, notes = contents.lists, contents.notes
    if contents.intensities:
        _sign_intensities(contents, chosen)
    if (contents.columns or contents.header is not None) and not contents.has_table:
        raise ValueError("it is not a table, so leave out columns and header.")
    if contents.prefer_scores and not contents.scores:
        raise ValueError("it has no scored words; leave out the options for scores.")
    if chosen and not (lists or contents.intensities):
        raise ValueError("it has no categories, so leave out positive and negative.")
    if contents.scores and not lists:
        return {}
    if not any(words for path, words in lists.items() if path):
        raise ValueError("it has no words under a pole or a category.")
    groups = choose_poles(lists, chosen) if chosen else find_poles(lists, notes)
    for poles in groups.values():
        shared = {w for w in shared_words(poles) if drops or w in contents.senses}
        contents.leave_out("as their senses differ", [] if drops else sorted(shared))
        poles |= {pole: [w for w in poles[pole] if w not in shared] for pole in poles}
    return groups

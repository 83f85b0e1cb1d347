"""Turn scores, pairs and word lists into the poles of one dimension, and check them."""

import math
import numbers
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from skprior._runtime.validation import check_flag, check_integer, check_real, warn
from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import name_words, quote

from ._entries import POLES, Anchors, Poles, clean_word, pole_named

# The prior mean of each pole's words. Graded words bring their own, under "scores".
POLE_SCORES = {"positive": 1.0, "negative": -1.0, "neutral": 0.0}
SIDES = ("positive", "negative")


def from_pairs(
    pairs: Any, name: str = "dimension", *, neutral: Iterable[str] | None = None
) -> Anchors:
    """Build anchors from antonym pairs.

    Parameters
    ----------
    pairs : iterable of (str, str), mapping or two-column DataFrame
        The first word of each pair joins the positive pole and the second the
        negative pole, unless a DataFrame names its columns the other way round.
    name : str, default="dimension"
        The name of the dimension.
    neutral : iterable of str, default=None
        Words that belong to neither pole.

    Returns
    -------
    dict
        The ``anchors`` parameter of an embedding. Join several with ``|``.

    Examples
    --------
    >>> from skprior.anchors import from_pairs
    >>> from_pairs([("she", "he"), ("woman", "man")], "gender")
    {'gender': {'positive': ['she', 'woman'], 'negative': ['he', 'man']}}
    """
    poles: Poles = {"positive": [], "negative": []}
    table = as_table(pairs)
    named = [pole_named(str(column)) for column in (table.names if table else ())]
    is_reversed = named == ["negative", "positive"]
    order = ["negative", "positive"] if is_reversed else ["positive", "negative"]
    for where, *words in _two_columns(pairs, "pairs"):
        for pole, word in zip(order, words, strict=True):
            poles[pole].append(clean_word(word, where))
    if isinstance(neutral, str):
        raise TypeError(f"neutral must be a list of words; write [{neutral!r}].")
    if neutral is not None:
        poles["neutral"] = [clean_word(word, "neutral") for word in neutral]
    return {clean_word(name, "name"): finish_poles(poles, name)}


def from_scores(
    scores: Any,
    name: str = "dimension",
    *,
    midpoint: float = 0.0,
    threshold: float = 0.0,
    max_words: int | None = None,
    graded: bool = False,
) -> dict[str, dict[str, Any]]:
    """Build anchors from rated words.

    Words above the midpoint are positive, words below it negative, and words
    exactly on it neutral. A word rated several times takes its mean; if its
    ratings lie on both sides, it is left out with a warning.

    Parameters
    ----------
    scores : mapping, Series, iterable of (str, float) or two-column DataFrame
        A rating for each word. Words rated NaN or None are left out with a warning.
    name : str, default="dimension"
        The name of the dimension.
    midpoint : float, default=0.0
        The middle of the rating scale, such as 5 for a scale from 1 to 9.
    threshold : float, default=0.0
        How far from the midpoint a rating must be, at least, to join a pole.
    max_words : int, default=None
        Keep only this many words a pole, those with the strongest ratings.
    graded : bool, default=False
        Keep the ratings, as ``{"scores": {word: grade}}``. A grade is the distance
        from the midpoint, scaled so that the strongest rating is 1 or -1.

    Returns
    -------
    dict
        The ``anchors`` parameter of an embedding. Join several with ``|``.

    Examples
    --------
    >>> from skprior.anchors import from_scores
    >>> from_scores({"superb": 5, "okay": 1, "awful": -3}, "sentiment", threshold=2)
    {'sentiment': {'positive': ['superb'], 'negative': ['awful']}}
    >>> from_scores({"joy": 9, "calm": 6, "grief": 2}, "mood", midpoint=5, graded=True)
    {'mood': {'scores': {'joy': 1.0, 'calm': 0.25, 'grief': -0.75}}}
    """
    check_score_options(midpoint, threshold, max_words)
    check_flag("graded", graded)
    rated = read_ratings(scores, "scores")
    notes: list[str] = []
    poles = split_scores(rated, midpoint, threshold, max_words, notes, graded)
    anchors = {clean_word(name, "name"): finish_poles(poles, name)}
    if notes:
        warn(" ".join(notes))
    return anchors


def read_ratings(scores: Any, argument: str) -> list[tuple[str, float]]:
    """List words and their ratings; a missing rating is NaN."""
    rated = []
    for where, word, score in _two_columns(scores, argument):
        if score is None:
            score = math.nan
        if not isinstance(score, numbers.Real | Decimal) or math.isinf(score):
            raise TypeError(
                f"{where}: the score of {quote(word)} is {quote(score)}; give a "
                "finite number."
            )
        rated.append((clean_word(word, where), float(score)))
    return rated


def _two_columns(data: Any, argument: str) -> Iterator[tuple[str, Any, Any]]:
    if table := as_table(data):
        columns = (plain_values(table.column(argument, name)) for name in table.names)
        data = zip(*columns, strict=True)
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise TypeError(
            f"{argument} must be a mapping or a list of pairs, got {quote(data)}. "
            "To read a file, use read_anchors."
        )
    rows = data.items() if hasattr(data, "items") else data
    for index, row in enumerate(rows):
        where = f"{argument}[{index}]"
        is_row = isinstance(row, Iterable) and not isinstance(row, str | bytes | set)
        cells = list(row) if is_row else []
        if len(cells) != 2:
            raise ValueError(
                f"{where} is {quote(row)}; each entry must hold two values."
            )
        yield where, cells[0], cells[1]


def check_score_options(midpoint: Any, threshold: Any, max_words: Any) -> None:
    check_real("midpoint", midpoint, low=-math.inf)
    check_real("threshold", threshold, include_low=True)
    check_integer("max_words", max_words, low=1, also=[None])


def split_scores(
    rated: list[tuple[str, float]],
    midpoint: float,
    threshold: float,
    max_words: int | None,
    notes: list[str],
    graded: bool = False,
) -> dict[str, Any]:
    """Sort rated words into poles, or grade them, in their given order."""
    distances: dict[str, list[float]] = {}
    for word, score in rated:
        if not math.isnan(score):
            distances.setdefault(word, []).append(score - midpoint)
    if unrated := [word for word, _ in rated if word not in distances]:
        notes.append(f"Left out, having no score: {name_words(unrated)}.")
    # Published lexicons do contradict themselves: VADER and AFINN-96 both do.
    if torn := [word for word, seen in distances.items() if min(seen) < 0 < max(seen)]:
        notes.append(f"Left out, being rated on both sides: {name_words(torn)}.")
    for word in torn:
        del distances[word]
    means = {word: sum(seen) / len(seen) for word, seen in distances.items()}
    if not means:
        raise ValueError("no word has a usable score; give words and their ratings.")

    poles = {}
    for pole, sign in [("positive", 1), ("negative", -1)]:
        strength = {word: sign * m for word, m in means.items() if sign * m > 0}
        # Rounded, so that a rating of 5.3 is 0.3 away from 5.
        words = [word for word, s in strength.items() if round(s, 12) >= threshold]
        if not words:
            remedy = "Lower threshold" if strength else "Set midpoint to its middle"
            raise ValueError(
                f"no word is {pole} with {midpoint=:g} and {threshold=:g}: the scale "
                f"runs from {min(means.values()) + midpoint:g} to "
                f"{max(means.values()) + midpoint:g}. {remedy}."
            )
        kept = set(sorted(words, key=lambda w: (-strength[w], w))[:max_words])
        poles[pole] = [word for word in words if word in kept]
    poles["neutral"] = [word for word, mean in means.items() if mean == 0][:max_words]
    if not graded:
        return poles
    kept = {word for words in poles.values() for word in words}
    scale = max(map(abs, means.values()))
    return {"scores": {word: m / scale for word, m in means.items() if word in kept}}


def finish_poles(
    poles: dict[str, Any], name: str, other_remedy: str = ""
) -> dict[str, Any]:
    """Remove repeats, and refuse what no estimator could use."""
    scores = poles.get("scores", {})
    check_dimension(name, poles, scores.items(), other_remedy)
    lists = {
        pole: list(dict.fromkeys(poles[pole])) for pole in POLES if poles.get(pole)
    }
    return {**lists, "scores": scores} if scores else lists


def shared_words(poles: Mapping[str, Collection[str]]) -> list[str]:
    """Return the words that stand in more than one pole."""
    counts = Counter(word for words in poles.values() for word in dict.fromkeys(words))
    return [word for word, count in counts.items() if count > 1]


def check_dimension(
    name: str,
    poles: Mapping[str, Any],
    scores: Collection[tuple[str, float]] = (),
    other_remedy: str = "",
    *,
    lone_pole: bool = False,
) -> None:
    """Require words on both sides of a dimension, and none on two of its poles.

    With ``lone_pole``, the positive side may stand alone.
    """
    sides = {pole: list(poles.get(pole, ())) for pole in POLE_SCORES}
    for word, score in scores:
        if score:
            sides["positive" if score > 0 else "negative"].append(word)
    if shared := shared_words(sides):
        listed = name_words(shared, 12)
        on_both = set(shared) <= set(sides["positive"]) & set(sides["negative"])
        raise ValueError(
            f"dimension {name!r} has words on more than one pole: {listed}"
            f"{' on both poles' if on_both else ''}. Keep each on one{other_remedy}."
        )
    for side in SIDES:
        if sides[side] or (lone_pole and side == "negative"):
            continue
        if scores:
            raise ValueError(
                f"dimension {name!r} has no {side} words: its scores need both signs. "
                "To centre ratings on the middle of their scale, use "
                "skprior.anchors.from_scores(scores, midpoint=..., graded=True)."
            )
        raise ValueError(
            f"dimension {name!r} has no {side} words, and a pole cannot be empty."
        )

"""What the anchors of one dimension must be, wherever they come from."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from skprior._text.quoting import name_words

# The prior mean of each pole's words. Graded words bring their own, under "scores".
POLE_SCORES = {"positive": 1.0, "negative": -1.0, "neutral": 0.0}
SIDES = ("positive", "negative")


def shared_words(poles: Mapping[str, Collection[str]]) -> list[str]:
    """Return the words that stand in more than one pole."""
    counts = Counter(word for words in poles.values() for word in dict.fromkeys(words))
    return [word for word, count in counts.items() if count > 1]


def check_dimension(
    name: str,
    poles: Mapping[str, Any],
    scores: Collection[tuple[str, float]] = (),
    other_remedy: str = "",
) -> None:
    """Require words on both sides of a dimension, and none on two of its poles."""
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
        if sides[side]:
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

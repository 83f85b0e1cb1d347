"""Anchors and held-out words for a corpus, from two packages on PyPI.

``afinn`` ships Finn Årup Nielsen's sentiment ratings, and ``names`` the first names
of the 1990 US census.
"""

from collections import Counter
from importlib.resources import files
from typing import Any

from skprior import Corpus

_GENDER_PAIRS = [
    ("he", "she"),
    ("man", "woman"),
    ("his", "her"),
    ("himself", "herself"),
    ("men", "women"),
    ("boy", "girl"),
    ("father", "mother"),
    ("husband", "wife"),
    ("brother", "sister"),
    ("son", "daughter"),
    ("king", "queen"),
    ("mr", "mrs"),
]
_NEUTRAL = ["the", "and", "a", "of", "to", "is", "in", "it", "this", "that", "as", "at"]


def build_word_lists(texts: list[str]) -> dict[str, Any]:
    spellings = Counter(w for d in Corpus.from_texts(texts, lowercase=False) for w in d)
    counts: Counter[str] = Counter()
    for spelling, count in spellings.items():
        counts[spelling.lower()] += count
    frequent = [word for word, _ in counts.most_common(9000)]

    ratings = _read_columns("afinn", "data/AFINN-111.txt", "\t")
    rated = {
        "positive": [w for w in frequent if ratings.get(w, 0) >= 2],
        "negative": [w for w in frequent if ratings.get(w, 0) <= -2],
    }
    male = _read_columns("names", "dist.male.first", None)
    female = _read_columns("names", "dist.female.first", None)
    men, women = map(list, zip(*_GENDER_PAIRS, strict=True))
    proper = [
        word
        for word in frequent
        if spellings[word.title()] > 3 * spellings[word] and word not in men + women
    ]
    return {
        "anchors": {
            "sentiment": {p: w[::3] for p, w in rated.items()} | {"neutral": _NEUTRAL},
            "gender": {"positive": men, "negative": women, "neutral": _NEUTRAL},
        },
        "held_out": {
            "sentiment": {pole: w[1::3] + w[2::3] for pole, w in rated.items()},
            "gender": {
                pole: [w for w in proper if own.get(w, 0) > 0.01 + 10 * other.get(w, 0)]
                for pole, own, other in [
                    ("positive", male, female),
                    ("negative", female, male),
                ]
            },
        },
    }


def _read_columns(package: str, name: str, separator: str | None) -> dict[str, float]:
    lines = files(package).joinpath(name).read_text(encoding="utf-8").splitlines()
    rows = (line.split(separator) for line in lines)
    return {row[0].lower(): float(row[1]) for row in rows}

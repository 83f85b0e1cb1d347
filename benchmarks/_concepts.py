"""Corpora, anchors and known answers for a concept; see doc/evidence.rst."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from benchmarks._data import NEWSGROUP_PAIRS, load_imdb, load_records

records = cache(load_records)
Poles = dict[str, list[str]]


def split_poles(line: str) -> Poles:
    high, low = line.split("/")
    return {"positive": high.split(), "negative": low.split()}


# "appraisal" has the seed words of Turney and Littman (2003).
CONCEPTS = {
    "appraisal": split_poles(
        "good nice excellent positive fortunate correct superior /"
        "bad nasty poor negative unfortunate wrong inferior"
    ),
    "feeling": split_poles(
        "love happy wonderful beautiful peace success hope /"
        "hate sad terrible ugly war failure fear"
    ),
    "concreteness": split_poles(
        "table water car door hand tree house /"
        "idea belief justice theory concept truth reason"
    ),
    "gender": split_poles(
        "he him his man men father son / she her hers woman women mother daughter"
    ),
}
_RATED_AS = {"appraisal": "valence", "feeling": "valence"}
POLES_OF_SET = {
    "reviews": CONCEPTS["appraisal"],
    "mr": split_poles(
        "good great best beautiful excellent funny wonderful /"
        "bad worst boring dull poor stupid awful"
    ),
    "cr": split_poles(
        "good great best excellent love easy nice /"
        "bad poor problem terrible worst broke disappointed"
    ),
    "agnews": split_poles(
        "science technology software research / business economy market profit"
    ),
    "economy": split_poles(
        "enterprise competition market privatisation choice deregulation profit /"
        "equality poverty welfare unions nationalisation fairness workers"
    ),
    "editorials": CONCEPTS["feeling"],
}
_POLES_OF_PAIR = {
    "comp": split_poles("mac apple macintosh / ibm dos pc"),
    "sci": split_poles("doctor disease medical / circuit voltage electronics"),
}


class Scaling(NamedTuple):
    """Documents to order, of which the first have a known ``truth``."""

    name: str
    texts: list[str]
    truth: list[Any]
    poles: Poles


def human_ratings(concept: str) -> dict[str, float]:
    """Give the published ratings of all words but the concept's anchors."""
    field = _RATED_AS.get(concept, concept)
    anchors = {word for pole in CONCEPTS[concept].values() for word in pole}
    rated = (r for r in records("word_ratings") if field in r)
    return {r["word"]: r[field] for r in rated if r["word"] not in anchors}


def texts_of(name: str) -> list[str]:
    """Give a corpus: long speeches by paragraph, and posts without their headers."""
    if name == "imdb":
        return [text.replace("<br />", " ") for text in load_imdb("train")[0]]
    whole = [record["text"] for record in records(name)]
    if name in ("sotu", "manifestos"):
        return [line for text in whole for line in text.splitlines() if line.strip()]
    if name == "newsgroups":
        return [text.split("\n\n", 1)[-1] for text in whole]
    return whole


def scalings() -> Iterator[Scaling]:
    reviews, liked = texts_of("imdb"), load_imdb("train")[1].tolist()
    yield Scaling("imdb", reviews, liked, CONCEPTS["appraisal"])
    yield Scaling("imdb / 12", reviews[::12], liked[::12], CONCEPTS["appraisal"])
    posts = list(zip(texts_of("newsgroups"), records("newsgroups"), strict=True))
    for name, poles in _POLES_OF_PAIR.items():
        pair = NEWSGROUP_PAIRS[name]
        chosen = [(text, r["group"]) for text, r in posts if r["group"] in pair]
        truth = [group == pair[1] for _, group in chosen]
        yield Scaling(name, [text for text, _ in chosen], truth, poles)
    background = {"economy": "manifestos", "editorials": "news2014"}
    for name, poles in POLES_OF_SET.items():
        rows = [r for r in records("labelled") if r["set"] == name]
        if name == "agnews":  # Business against science and technology.
            rows = [r for r in rows if r["label"] >= 3]
        more = texts_of(background[name]) if name in background else []
        texts = [r["text"] for r in rows] + more
        yield Scaling(name, texts, [r["label"] for r in rows], poles)

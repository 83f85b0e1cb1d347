"""The classification tasks, their codebooks, and made-up text of any size."""

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks._data import load_imdb, load_newsgroups, load_records

Texts = tuple[list[str], np.ndarray]

# Each class's anchors, in the order of the sorted labels. They were written from the
# classes' descriptions, and not tuned.
_FILMS = {
    "negative": "bad awful boring waste worst weak",
    "positive": "good great superb moving best enjoyable",
}
_ANCHORS = {
    "mr": _FILMS,
    "cr": {
        "negative": "bad poor problems slow useless worst",
        "positive": "good great easy love perfect excellent",
    },
    "imdb": _FILMS,
    "agnews": {
        "world": "election troops minister police",
        "sport": "match win league coach",
        "business": "shares prices company sales",
        "science": "internet computer software space",
    },
    "newsgroups": {
        "comp.graphics": "graphics images",
        "misc.forsale": "sale shipping",
        "rec.autos": "car cars",
        "rec.sport.baseball": "baseball team",
        "sci.crypt": "encryption security",
        "sci.med": "medical patients",
        "sci.space": "space nasa",
        "soc.religion.christian": "god jesus",
        "talk.politics.guns": "gun weapons",
        "talk.politics.mideast": "israel turkish",
    },
    "trec": {
        "description": "why mean",
        "entity": "animal color",
        "abbreviation": "abbreviation stand",
        "human": "who president",
        "location": "where city",
        "number": "many year",
    },
}
CODEBOOKS = {
    task: {name: words.split() for name, words in anchors.items()}
    for task, anchors in _ANCHORS.items()
}
TASKS = [*CODEBOOKS, "banking77", "offensive", "irony"]


def reviews(part: str, step: int = 1) -> Texts:
    texts, y = load_imdb(part)
    return [text.replace("<br />", " ") for text in texts[::step]], y[::step]


def _read(task: str) -> Texts:
    if task == "imdb":
        return reviews("train", step=5)
    if task == "newsgroups":  # Every second post of ten groups, without its header.
        posts, groups = load_newsgroups()
        rows = np.flatnonzero(np.isin(groups, list(CODEBOOKS[task])))[::2]
        bodies = (posts[row].split("\n\n", 1)[-1] for row in rows)
        return [" ".join(body.split()[:300]) for body in bodies], groups[rows]
    if task in ("offensive", "irony"):
        records = load_records(task)
    else:
        records = [r for r in load_records("labelled") if r["set"] == task]
    return [r["text"] for r in records], np.array([r["label"] for r in records])


def load_task(task: str, step: int = 1) -> tuple[Texts, Texts]:
    """Give 70% of a task to train on, and up to 2,000 of the other rows."""
    texts, y = _read(task)
    codes = np.unique(y, return_inverse=True)[1]
    train, test, *labels = train_test_split(
        texts, codes, test_size=0.3, random_state=0, stratify=codes
    )
    if task in CODEBOOKS:
        labels = [np.array(list(CODEBOOKS[task]))[part] for part in labels]
    is_known = np.isin(labels[1][:2000], labels[0][::step])
    kept = np.flatnonzero(is_known)
    return (train[::step], labels[0][::step]), (
        [test[i] for i in kept],
        labels[1][kept],
    )


def make_up_texts(n_rows: int, n_classes: int) -> Texts:
    """Give texts of about 20 words, of which a tenth lean to their class.

    Ranks follow a Zipf-Mandelbrot law without end, so that the vocabulary grows as
    real text's does (Heaps' law, with an exponent of about 0.6).
    """
    rng = np.random.default_rng(0)
    y, lengths = rng.integers(n_classes, size=n_rows), 5 + rng.poisson(15, n_rows)
    ranks = (30 * rng.pareto(0.65, lengths.sum())).clip(max=1e9).astype(np.int64)
    leans = np.flatnonzero(rng.random(len(ranks)) < 0.1)
    own = rng.integers(100, 5000, size=(n_classes, 50))
    ranks[leans] = own[np.repeat(y, lengths)[leans], rng.integers(50, size=len(leans))]
    used, places = np.unique(ranks, return_inverse=True)
    syllables = [c + v for c in "bdfghklmnprstvwz" for v in "aeiou"]
    drawn = rng.integers(len(syllables), size=(len(used), 5)).tolist()
    sizes = (1 + np.log10(used + 1) * 0.7).astype(int).tolist()  # Rare words are long.
    spellings = [
        "".join(syllables[i] for i in row[:size])
        for row, size in zip(drawn, sizes, strict=True)
    ]
    tokens = np.array(spellings, dtype=object)[places]
    return [" ".join(row) for row in np.split(tokens, np.cumsum(lengths)[:-1])], y

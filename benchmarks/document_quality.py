"""Accuracy of logistic regression on GlobalPVDBOW's vectors, beside TF-IDF."""

import argparse
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks._data import NEWSGROUP_PAIRS, load_imdb, load_newsgroups, load_records
from benchmarks._documents import (
    Labelled,
    cross_validated_accuracy,
    held_out_accuracy,
    imdb,
    tfidf,
    tokenised,
)
from benchmarks._measure import added_memory, print_table
from skprior import GlobalPVDBOW

PLAIN = {"miner": None, "window": 0}
TRIGRAMS = {
    **PLAIN,
    "loss": "negative",
    "ngram_range": (1, 3),
    "min_count": 3,
    "subsample": 1e-4,
    "learning_rate": 0.15,
}
SMALL = {
    **PLAIN,
    "ngram_range": (1, 2),
    "weighting": "nb",
    "min_count": 1,
    "max_iter": 20,
    "learning_rate": 0.1,
}


def model(**params: Any) -> GlobalPVDBOW:
    return GlobalPVDBOW(random_state=0, **params)


def reviews() -> None:
    train, test = imdb("train"), imdb("test")
    order = np.random.default_rng(0).permutation(len(train[1]))
    shuffled = train[0][order], train[1][order]
    rows = [
        ("TF-IDF, words", held_out_accuracy(tfidf(), train, test)),
        ("TF-IDF, words and bigrams", held_out_accuracy(tfidf(2), train, test)),
        ("defaults, sorted by label", held_out_accuracy(model(), train, test)),
        ("defaults, shuffled", held_out_accuracy(model(), shuffled, test)),
    ]
    print_table("IMDB", ["features", "accuracy, %"], rows)


def trigrams() -> None:
    train, test, (unlabeled, _) = imdb("train"), imdb("test"), imdb("unlabeled")
    rows = []
    for weighting in None, "nb":
        recipe = model(**TRIGRAMS, weighting=weighting)
        megabytes, accuracy = added_memory(
            lambda m=recipe: held_out_accuracy(m, train, test, unlabeled=unlabeled)
        )
        rows.append((weighting, accuracy, round(megabytes)))
    title = "IMDB, the trigram recipe with the unlabeled reviews"
    print_table(title, ["weighting", "accuracy, %", "added memory, MB"], rows)


def newsgroups() -> None:
    pairs = [tokenised(*load_newsgroups(pair)) for pair in NEWSGROUP_PAIRS]
    rows = [
        (name, *(cross_validated_accuracy(embedding, pair) for pair in pairs))
        for name, embedding in [
            ("TF-IDF", tfidf()),
            ("defaults", model()),
            ("small recipe", model(**SMALL)),
        ]
    ]
    header = ["features", *NEWSGROUP_PAIRS]
    print_table("Newsgroup pairs, accuracy, %", header, rows)


def split_sentences(texts: list[str], labels: Any) -> tuple[Labelled, Labelled]:
    """Draw 4,000 sentences to train on and 8,000, of other texts, to test on."""
    generator = np.random.default_rng(0)

    def sentences(rows: np.ndarray) -> Iterator[tuple[str, Any]]:
        for row in rows:
            for sentence in re.split(
                r"(?<=[.!?])\s+", texts[row].replace("<br />", " ")
            ):
                if 8 <= len(sentence.split()) <= 40:
                    yield sentence, labels[row]

    def draw(rows: np.ndarray, n: int) -> Labelled:
        found = list(sentences(rows))
        chosen = [found[i] for i in generator.permutation(len(found))[:n]]
        return tokenised(*map(list, zip(*chosen, strict=True)))

    first, second = np.array_split(generator.permutation(len(texts)), 2)
    return draw(first, 4000), draw(second, 8000)


def sentences() -> None:
    speeches = load_records("sotu")
    posts, groups = load_newsgroups("sci")
    tasks = {
        "review's sentiment": split_sentences(*load_imdb("test")),
        "speech's era": split_sentences(
            [speech["text"] for speech in speeches],
            [speech["year"] >= 1900 for speech in speeches],
        ),
        "post's group": split_sentences(
            [p.split("\n\n", 1)[-1] for p in posts], groups
        ),
    }
    models = {
        "TF-IDF": tfidf(),
        "LSA": make_pipeline(tfidf(), TruncatedSVD(100, random_state=0), Normalizer()),
        "defaults": model(),
        "small recipe": model(**SMALL),
    }
    rows = [
        (name, *(held_out_accuracy(embedding, *task) for task in tasks.values()))
        for name, embedding in models.items()
    ]
    print_table("Single sentences, accuracy, %", ["features", *tasks], rows)


def main() -> None:
    parts = {part.__name__: part for part in (reviews, trigrams, newsgroups, sentences)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()

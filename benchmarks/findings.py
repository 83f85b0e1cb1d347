"""The checks on real text: planted words and anchors, and the cost of intervals."""

import argparse
import re
import time
import warnings
from typing import Any

import numpy as np

from benchmarks._data import load_records
from benchmarks._measure import print_table
from skprior import (
    BootstrapEmbedding,
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior.inspection import anchor_influence, difference_test, drift_test

MADE_UP = "flurb"
# The seed words of Turney and Littman (2003).
POSITIVE = ["good", "nice", "excellent", "positive", "fortunate", "correct", "superior"]
NEGATIVE = ["bad", "nasty", "poor", "negative", "unfortunate", "wrong", "inferior"]
PLANTED_AS_POSITIVE = ["terrible", "worst", "failure"]
PLANTED_AS_NEGATIVE = ["great", "best", "success"]


def appraisal(positive: Any = (), negative: Any = ()) -> dict[str, Any]:
    poles = {"positive": [*POSITIVE, *positive], "negative": [*NEGATIVE, *negative]}
    return {"tone": poles}


def disguise(text: str, word: str) -> str:
    return re.sub(rf"(?i)\b{word}\b", MADE_UP, text)


def cut(text: str, length: int = 200) -> list[str]:
    words = text.split()
    return [" ".join(words[i : i + length]) for i in range(0, len(words), length)]


def planted_words() -> None:
    """Let a made-up word mean "education" in some manifestos, "health" in others."""
    records = [r for r in load_records("manifestos") if r["party"] in ("Lab", "Con")]
    parties, years = (np.array([r[key] for r in records]) for key in ("party", "year"))
    by_party = np.where(parties == "Lab", "education", "health")
    by_year = np.where(years < 1975, "education", "health")
    cases: list[Any] = [
        ("parties", difference_test, CategoricalPriorEmbedding(), parties, by_party),
        ("years", drift_test, DynamicPriorEmbedding(time_bins=4), years, by_year),
    ]
    header = ["labels", "its rank", "p", "q", "share of p <= .05", "significant"]
    for name, test, model, labels, words in cases:
        model.set_params(n_components=50, max_iter=5)
        parts = [
            cut(disguise(r["text"], w)) for r, w in zip(records, words, strict=True)
        ]
        texts = [passage for part in parts for passage in part]
        sources = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        for unit, groups in (
            ("passages", np.arange(len(texts))),
            ("manifestos", sources),
        ):
            true = labels[sources]
            of_unit = true[np.unique(groups, return_index=True)[1]]
            shuffled = np.random.default_rng(0).permutation(of_unit)[groups]
            rows = []
            for kind, given in ("true", true), ("shuffled", shuffled):
                X = list(zip(texts, given.tolist(), strict=True))
                table = test(model, X, whole_vector=True, groups=groups, random_state=0)
                rows.append([kind, *describe_made_up(table)])
            print_table(f"A made-up word by {name}; units are {unit}", header, rows)


def describe_made_up(table: dict[str, Any]) -> list[Any]:
    place = table["word"].tolist().index(MADE_UP)
    return [
        f"{place + 1} of {len(table['word'])}",
        f"{table['pvalue'][place]:.2g}",
        f"{table['qvalue'][place]:.2g}",
        np.mean(table["pvalue"] <= 0.05),
        table["significant"].sum(),
    ]


def planted_anchors() -> None:
    """Check the seed words alone, and then with one more word on the wrong pole."""
    trials = [
        ("nothing", appraisal()),
        *((word, appraisal(positive=[word])) for word in PLANTED_AS_POSITIVE),
        *((word, appraisal(negative=[word])) for word in PLANTED_AS_NEGATIVE),
    ]
    for name, step in ("news2014", 1), ("imdb_train", 5):
        corpus = Corpus.from_texts(r["text"] for r in load_records(name)[::step])
        rows = []
        for planted, anchors in trials:
            model = PriorBernoulliEmbedding(anchors=anchors, random_state=0)
            table = anchor_influence(model, corpus, n_jobs=-1)
            rows.append([planted, " ".join(table["word"][table["wrong_side"]])])
        print_table(f"Anchors in {name}", ["planted", "wrong_side"], rows)


def cost() -> None:
    """Time 100,000 news summaries. The fits are short, since they are not timed."""
    texts = [record["text"] for record in load_records("news2014")]
    model = PriorBernoulliEmbedding(10, anchors=appraisal(), n_views=1, max_iter=1)
    fitted = BootstrapEmbedding(model, random_state=0).fit(texts)
    X = (texts * (1 + 100_000 // len(texts)))[:100_000]
    by, groups = np.arange(len(X)) % 10, np.arange(len(X)) % 997
    calls = {
        "each document": lambda: fitted.document_intervals(X),
        "10 means": lambda: fitted.document_intervals(X, by, groups=groups),
        "a contrast": lambda: fitted.document_contrast(X, by, 0, 1, groups=groups),
    }
    rows = []
    for name, call in calls.items():
        start = time.process_time()
        call()
        rows.append([name, time.process_time() - start])
    print_table("100,000 documents, tokenising included", ["of", "CPU seconds"], rows)


def main() -> None:
    parts = {"words": planted_words, "anchors": planted_anchors, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    warnings.filterwarnings("ignore", "Anchors not used")
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()

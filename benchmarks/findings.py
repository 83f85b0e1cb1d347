"""The checks on real text: planted anchors, and the cost of intervals."""

import argparse
import time
import warnings
from typing import Any

import numpy as np

from benchmarks._data import load_records
from benchmarks._measure import print_table
from skprior import (
    BootstrapEmbedding,
    Corpus,
    PriorBernoulliEmbedding,
)
from skprior.inspection import anchor_influence

# The seed words of Turney and Littman (2003).
POSITIVE = ["good", "nice", "excellent", "positive", "fortunate", "correct", "superior"]
NEGATIVE = ["bad", "nasty", "poor", "negative", "unfortunate", "wrong", "inferior"]
PLANTED_AS_POSITIVE = ["terrible", "worst", "failure"]
PLANTED_AS_NEGATIVE = ["great", "best", "success"]


def appraisal(positive: Any = (), negative: Any = ()) -> dict[str, Any]:
    poles = {"positive": [*POSITIVE, *positive], "negative": [*NEGATIVE, *negative]}
    return {"tone": poles}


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
    parts = {"anchors": planted_anchors, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    warnings.filterwarnings("ignore", "Anchors not used")
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()

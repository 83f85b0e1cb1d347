"""ConceptScorer's CPU time and memory: python -m benchmarks.scorer_cost"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks._coded import load_tasks
from benchmarks._concepts import CONCEPTS
from benchmarks._data import load_imdb
from benchmarks._measure import in_new_process, print_table
from skprior import ConceptScorer, PriorBernoulliEmbedding


def cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def fits() -> None:
    rows = []
    for name in "headlines", "mr", "imdb / 12", "editorials":
        task = load_tasks()[name]
        anchors, texts = {"concept": task.poles}, task.texts + task.unlabeled
        words = PriorBernoulliEmbedding(anchors=anchors, random_state=0)
        scorer = ConceptScorer(anchors, random_state=0)
        labels = np.full((3, len(texts)), np.nan)
        for y, n_coded in zip(labels[1:], (128, 500), strict=True):
            y[: len(task.texts)] = task.labels(task.draw(n_coded, 0)[0])
        calls = [
            partial(words.fit, texts),
            *(partial(scorer.fit, texts, y) for y in labels),
        ]
        turns = [[cpu_seconds(call) for call in calls[:2]] for _ in range(3)]
        scorer.set_params(warm_start=True).fit(texts)
        seconds = [*np.min(turns, axis=0).tolist(), *map(cpu_seconds, calls[2:])]
        rows.append([name, len(texts), int(words.word_counts_.sum()), *seconds])
    header = ["word model", "scorer", "warm, 128 labels", "warm, 500 labels"]
    title = "CPU seconds of a fit; a whole one's is the least of three"
    print_table(title, ["task", "documents", "tokens", *header], rows)


def fit_many(n_documents: int, n_coded: int) -> list[object]:
    """Fit on 40-word pieces of reviews, each labelled as its review is."""
    texts, truth, reviews = [], [], []
    for number, (review, liked) in enumerate(zip(*load_imdb("train"), strict=True)):
        words = review.replace("<br />", " ").split()
        for first in range(0, max(1, len(words) - 20), 25):
            texts.append(" ".join(words[first : first + 40]))
            truth.append(liked)
            reviews.append(number)
    chosen = np.random.default_rng(0).permutation(len(texts))[:n_documents]
    texts, truth = [texts[row] for row in chosen], np.array(truth)[chosen]
    y = np.where(np.arange(len(texts)) < n_coded, truth, np.nan)
    scorer = ConceptScorer(CONCEPTS["appraisal"], warm_start=True, random_state=0)
    groups = np.array(reviews)[chosen]
    seconds = [
        cpu_seconds(partial(scorer.fit, texts, v, groups=groups)) for v in (None, y)
    ]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kB.
    n_tokens = int(scorer.embedding_.word_counts_.sum())
    return [
        len(texts),
        n_tokens,
        n_coded,
        *seconds,
        peak,
        *scorer.validation_["correlation"],
    ]


def large() -> None:
    header = [
        "documents",
        "tokens",
        "labels",
        "CPU s without labels",
        "CPU s for labels",
    ]
    header += ["the process's peak, GB", "r of anchors", "r with labels"]
    print_table("A large fit", header, [in_new_process(fit_many, 200_000, 20_000)])


def main() -> None:
    parts = {part.__name__: part for part in (fits, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    warnings.simplefilter("ignore", UserWarning)  # Small corpora lack some anchors.
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()

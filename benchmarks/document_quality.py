"""GlobalPVDBOW's vectors and patterns as features, on one thread.

"patterns" gives what patterns add; "vectors" what longer training adds without labels;
and "recipe" the best settings for IMDB. ``benchmarks.pipelines`` has the class columns.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks._data import NEWSGROUP_PAIRS, load_newsgroups, load_records
from benchmarks._documents import classifier
from benchmarks._measure import cpu_seconds, print_table
from benchmarks._tasks import Texts, reviews
from benchmarks.pipelines import Result, documents, evaluate
from skprior import GlobalPVDBOW, TPDMiner

SENTENCE_SETS = ["mr", "cr", "subj", "mpqa", "trec", "agnews", "banking77"]
RECIPE = {
    "miner": None,
    "window": 0,
    "n_negative": 5,
    "ngram_range": (1, 3),
    "min_count": 3,
    "subsample": 1e-4,
    "max_iter": 10,
}


def split_tasks() -> Iterator[tuple[str, Texts, Texts]]:
    """Yield each task's name, 70% of it to train on, and the rest."""
    records = load_records("labelled")
    data = {}
    for name in SENTENCE_SETS:
        chosen = [record for record in records if record["set"] == name]
        data[name] = [r["text"] for r in chosen], np.array([r["label"] for r in chosen])
    for name, groups in NEWSGROUP_PAIRS.items():
        posts, labels = load_newsgroups(name)
        data[name] = posts, labels == groups[1]
    data["imdb/5"] = reviews("train", step=5)
    for name, (texts, y) in data.items():
        train, test, y_train, y_test = train_test_split(
            texts, y, test_size=0.3, random_state=0, stratify=y
        )
        yield name, (train, y_train), (test, y_test)


def percent_right(predicted: np.ndarray, truth: np.ndarray) -> float:
    return 100 * float(np.mean(predicted == truth))


def print_by_task(title: str, header: list[str], rows: list[list[Any]]) -> None:
    means = np.mean([row[1:] for row in rows], axis=0).tolist()
    print_table(title, ["task", *header], [*rows, ["mean", *means]])


def recipe() -> None:
    data, (unlabeled, _) = (reviews("train"), reviews("test")), reviews("unlabeled")
    row = evaluate(documents(**RECIPE), *data, embed__unlabeled=unlabeled)
    print_table("IMDB with the unlabeled reviews", Result._fields, [row])


def patterns() -> None:
    models = {
        "bag of words": CountVectorizer(),
        "TPDMiner((1, 1))": TPDMiner((1, 1)),
        "TPDMiner((1, 3))": TPDMiner((1, 3)),
        "vectors, miner=None": GlobalPVDBOW(
            supervised=False, miner=None, random_state=0
        ),
        "vectors": GlobalPVDBOW(supervised=False, random_state=0),
    }
    pipelines = [make_pipeline(m, LogisticRegression()) for m in models.values()]
    rows = [
        [task, *(percent_right(each.fit(*train).predict(X), y) for each in pipelines)]
        for task, train, (X, y) in split_tasks()
    ]
    print_by_task("Accuracy of LogisticRegression(), %", list(models), rows)


def vectors() -> None:
    """Set the defaults beside a tree that is trained five times as long."""
    rows = []
    for task, (train, y), (test, truth) in split_tasks():
        model, row = GlobalPVDBOW(supervised=False, random_state=0), [task]
        for _round in range(2):
            seconds, _fitted = cpu_seconds(partial(model.fit, train))
            predicted = (
                classifier()
                .fit(model.transform(train), y)
                .predict(model.transform(test))
            )
            row += [percent_right(predicted, truth), seconds]
            passes = min(100, 5 * model.n_iter_)
            model.set_params(loss="hierarchical", learning_rate=0.05, max_iter=passes)
        rows.append(row)
    header = ["defaults, %", "fit, s", "hierarchical, %", "fit, s"]
    print_by_task("Vectors trained without labels", header, rows)


def main() -> None:
    parts = {part.__name__: part for part in (patterns, vectors, recipe)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    with threadpool_limits(1):
        for name in parser.parse_args().only:
            parts[name]()


if __name__ == "__main__":
    main()

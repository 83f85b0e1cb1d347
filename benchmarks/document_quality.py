"""GlobalPVDBOW as the first step of a classifier, beside its peers, on one thread.

"tasks" gives accuracy on ten tasks; "imdb" accuracy and cost on IMDB; "recipe" the best
settings there; "many" the cost of 1,000 classes; "patterns" what patterns add; and
"vectors" what longer training adds without labels.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks._classifiers import (
    NBSVM,
    FastText,
    encode,
    full_encoder,
    ours,
    tfidf_svm,
)
from benchmarks._data import NEWSGROUP_PAIRS, load_imdb, load_newsgroups, load_records
from benchmarks._documents import classifier
from benchmarks._measure import added_memory, print_table
from skprior import GlobalPVDBOW, TPDMiner

SENTENCE_SETS = ["mr", "cr", "subj", "mpqa", "trec", "agnews", "banking77"]
RECIPE = {
    "supervised": True,
    "miner": None,
    "window": 0,
    "n_negative": 5,
    "ngram_range": (1, 3),
    "min_count": 3,
    "subsample": 1e-4,
    "max_iter": 10,
}
MODELS: dict[str, Callable[[], Any]] = {
    "tfidf": tfidf_svm,
    "nbsvm": NBSVM,
    "fasttext": FastText,
    "defaults": ours,
    "supervised": partial(ours, supervised=True),
    "pretrained": partial(ours, pretrained=encode),
    "both": partial(ours, supervised=True, pretrained=encode),
    "minilm": full_encoder,
}
# The full encoder reads some tens of reviews a second, so it gets one in this many.
ENCODER_STEP = 25

Texts = tuple[list[str], np.ndarray]


def reviews(part: str, step: int = 1) -> Texts:
    texts, y = load_imdb(part)
    return [text.replace("<br />", " ") for text in texts[::step]], y[::step]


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


def cpu_seconds(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.thread_time()
    result = call()
    return time.thread_time() - start, result


def percent_right(predicted: np.ndarray, truth: np.ndarray) -> float:
    return 100 * float(np.mean(predicted == truth))


def print_by_task(title: str, header: list[str], rows: list[list[Any]]) -> None:
    means = np.mean([row[1:] for row in rows], axis=0).tolist()
    print_table(title, ["task", *header], [*rows, ["mean", *means]])


def tasks(names: list[str]) -> None:
    rows = [
        [task, *(percent_right(MODELS[n]().fit(*train).predict(X), y) for n in names)]
        for task, train, (X, y) in split_tasks()
    ]
    print_by_task("Accuracy, %", names, rows)


def measure(model: Any, train: Texts, test: Texts, **fit_params: Any) -> list[Any]:
    """Give the figures that COSTS names."""
    fit = partial(model.fit, *train, **fit_params)
    megabytes, (fitting, _) = added_memory(partial(cpu_seconds, fit))
    predicting, predicted = cpu_seconds(partial(model.predict, test[0]))
    alone = [cpu_seconds(partial(model.predict, [text]))[0] for text in test[0][:100]]
    return [
        percent_right(predicted, test[1]),
        fitting,
        round(megabytes),
        round(len(predicted) / predicting),
        1000 * float(np.median(alone)),
    ]


COSTS = ["accuracy, %", "fit, s", "added MB", "documents/s", "one document, ms"]


def imdb(names: list[str]) -> None:
    rows = []
    for name in names:
        step = ENCODER_STEP if name == "minilm" else 1
        data = reviews("train", step), reviews("test", step)
        label = name if step == 1 else f"{name}, on 1/{step} of the reviews"
        rows.append([label, *measure(MODELS[name](), *data)])
    print_table("IMDB", ["model", *COSTS], rows)


def recipe(_: list[str]) -> None:
    data, (unlabeled, _y) = (reviews("train"), reviews("test")), reviews("unlabeled")
    row = measure(ours(**RECIPE), *data, globalpvdbow__unlabeled=unlabeled)
    print_table("IMDB with the unlabeled reviews", COSTS, [row])


def many(_: list[str]) -> None:
    """Tell which of 1,000 long reviews each passage of 20 words comes from."""
    long = [words for text in reviews("train")[0] if len(words := text.split()) >= 500]
    passages = [" ".join(w[i : i + 20]) for w in long[:1000] for i in range(0, 500, 20)]
    source = np.arange(len(passages)) // 25
    rows = []
    for n_classes in 0, 1000:
        model = GlobalPVDBOW(supervised=n_classes > 0, random_state=0)
        fit = partial(model.fit, passages, source % max(1, n_classes))
        megabytes, (fitting, _m) = added_memory(partial(cpu_seconds, fit))
        speed = len(passages) / cpu_seconds(partial(model.transform, passages))[0]
        rows.append([n_classes or "no labels", fitting, round(megabytes), round(speed)])
    print_table("25,000 passages", ["classes", *COSTS[1:4]], rows)


def patterns(_: list[str]) -> None:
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


def vectors(_: list[str]) -> None:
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
    parts = {
        part.__name__: part for part in (tasks, imdb, recipe, many, patterns, vectors)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    options = parser.parse_args()
    if {"pretrained", "both", "minilm"} & set(options.models) and {
        "tasks",
        "imdb",
    } & set(options.only):
        encode(["load"])  # so that the limit below reaches PyTorch's threads
    with threadpool_limits(1):
        for name in options.only:
            parts[name](options.models)


if __name__ == "__main__":
    main()

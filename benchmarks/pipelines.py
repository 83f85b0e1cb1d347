"""An embedding before LogisticRegression, beside TF-IDF and fastText.

"tasks" and "imdb" give accuracy, log loss and CPU time with all labels; "few" accuracy
from anchors and few labels; "several" average precision with several labels a row;
"priors" what each of the prior's parameters changes; "serving" the time of a prediction
and the size of a fitted pipeline; "threads" the gain from a second one; and "rows",
"classes" and "million" time and memory on made-up text. Ratios are to peers in the same
run. Only "threads" uses wall time, and so needs an idle machine.
"""

import argparse
import pickle
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import gmean
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from threadpoolctl import threadpool_limits

from benchmarks._classifiers import NBSVM, FastText, encode
from benchmarks._data import load_records
from benchmarks._measure import added_memory, cpu_seconds, print_table, timed
from benchmarks._tasks import CODEBOOKS, TASKS, Texts, load_task, make_up_texts, reviews
from skprior import GlobalPVDBOW, PriorBernoulliEmbedding


def pipeline(embedding: Any, **options: Any) -> Pipeline:
    classifier = LogisticRegression(max_iter=500, **options)
    return Pipeline([("embed", embedding), ("classify", classifier)])


def tfidf() -> Pipeline:
    return pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), C=10)


def documents(**params: Any) -> Pipeline:
    return pipeline(GlobalPVDBOW(**{"random_state": 0, **params}))


def words(**params: Any) -> Pipeline:
    return pipeline(PriorBernoulliEmbedding(**{"random_state": 0, **params}))


OURS = {"documents": documents, "words": words}
PEERS = {"tfidf": tfidf, "fasttext": FastText}
EXTRAS = {"nbsvm": NBSVM, "pretrained": partial(documents, pretrained=encode)}
MODELS: dict[str, Callable[[], Any]] = PEERS | OURS | EXTRAS
# One change at a time, each beside a change of seed.
PRIORS = [
    {"random_state": 1},
    {"random_state": 2},
    {"anchors": None},
    {"anchors": "each under the next class"},
    {"prior": "truncated"},
    {"prior": "strict"},
    {"gamma": 1.0},
    {"omega": 0.01},
    {"sigma": 0.3},
    {"sigma": 3.0},
    {"n_views": 1},
]


class Options(NamedTuple):
    models: list[str]
    tasks: list[str]
    step: int  # Every so many rows are used.


class Result(NamedTuple):
    accuracy: float
    log_loss: float
    seconds: float


def evaluate(model: Any, train: Texts, test: Texts, **fit_params: Any) -> Result:
    seconds, _ = cpu_seconds(partial(model.fit, *train, **fit_params))
    if not hasattr(model, "predict_proba"):
        return Result(np.mean(model.predict(test[0]) == test[1]), np.nan, seconds)
    chances = model.predict_proba(test[0])
    accuracy = np.mean(model.classes_[chances.argmax(axis=1)] == test[1])
    return Result(accuracy, log_loss(test[1], chances, labels=model.classes_), seconds)


def print_costs(title: str, header: list[str], found: dict[str, Any], at: int) -> None:
    """Print each model's figures, and its peers' figure ``at`` over its own."""
    peers = [name for name in found if name in PEERS]
    rows = [
        [name, *row, *(found[peer][at] / row[at] for peer in peers)]
        for name, row in found.items()
    ]
    print_table(title, ["model", *header, *(f"{p} / this" for p in peers)], rows)


def tasks(options: Options) -> None:
    names = options.models
    found = np.array(
        [
            [evaluate(MODELS[name](), *data) for name in names]
            for data in (load_task(task, options.step) for task in options.tasks)
        ]
    )
    for at, title in enumerate(["Accuracy", "Log loss", "CPU seconds of fit"]):
        rows = zip(options.tasks, found[..., at].tolist(), strict=True)
        print_table(title, ["task", *names], [[task, *row] for task, row in rows])
    means = np.column_stack([found[..., :2].mean(axis=0), gmean(found[..., 2])])
    title = "Means; that of the seconds is geometric"
    print_costs(title, [*Result._fields], dict(zip(names, means, strict=True)), 2)


def imdb(options: Options) -> None:
    data, found = [reviews(part, options.step) for part in ("train", "test")], {}
    for name in options.models:
        megabytes, result = added_memory(partial(evaluate, MODELS[name](), *data))
        found[name] = [*result, round(megabytes)]
    print_costs("IMDB", [*Result._fields, "added MB"], found, 2)


def draw_labels(train: Texts, n: int, draw: int) -> np.ndarray:
    """Choose ``n`` rows of each class."""
    rng, y = np.random.default_rng(draw), train[1]
    return np.concatenate(
        [rng.permutation(np.flatnonzero(y == label))[:n] for label in np.unique(y)]
    )


def with_few_labels(model: Any, train: Texts, test: Texts, rows: np.ndarray) -> Result:
    """Fit the labels of ``rows``; an embedding also gets the other rows' text."""
    texts, y = train
    rest = [texts[row] for row in np.setdiff1d(np.arange(len(y)), rows)]
    more = {} if isinstance(model[0], TfidfVectorizer) else {"embed__unlabeled": rest}
    return evaluate(model, ([texts[row] for row in rows], y[rows]), test, **more)


def few(options: Options) -> None:
    for n, n_draws in (8, 3), (64, 1):
        rows = []
        for task in filter(CODEBOOKS.__contains__, options.tasks):
            train, test = load_task(task, options.step)
            models = tfidf(), documents(), words(), words(anchors=CODEBOOKS[task])
            draws = [draw_labels(train, n, draw) for draw in range(n_draws)]
            found = [
                [with_few_labels(m, train, test, d) for m in models] for d in draws
            ]
            rows.append([task, *np.mean(found, axis=0)[:, 0]])
        rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
        header = ["task", "tfidf", "documents", "words", "words with anchors"]
        print_table(f"Accuracy from {n} labels a class", header, rows)


def rotate(codebook: dict[str, list[str]]) -> dict[str, list[str]]:
    first, *names = codebook
    return dict(zip([*names, first], codebook.values(), strict=True))


def priors(options: Options) -> None:
    """Give each change's effect, as a mean over the tasks and as the largest on one."""
    budgets, changes = [8, 64, None], [{}, *PRIORS]
    chosen = [task for task in options.tasks if task in CODEBOOKS]
    found = np.empty((len(changes), len(budgets), len(chosen), 3))
    with tempfile.TemporaryDirectory() as memory:
        for t, task in enumerate(chosen):
            train, test = load_task(task, options.step)
            base = {"anchors": CODEBOOKS[task], "memory": memory}
            for b, n in enumerate(budgets):
                rows = draw_labels(train, n or len(train[1]), 0)
                for c, change in enumerate(changes):
                    model = words(**base | change)
                    if isinstance(change.get("anchors"), str):
                        model.set_params(embed__anchors=rotate(CODEBOOKS[task]))
                    found[c, b, t] = with_few_labels(model, train, test, rows)
    header = [f"{n or 'all'}: {what}" for n in budgets for what in ("mean", "largest")]
    for at, title in enumerate(["Accuracy", "Log loss"]):
        gains = found[1:, ..., at] - found[0, ..., at]
        cells = np.stack([gains.mean(axis=2), np.abs(gains).max(axis=2)], axis=2)
        rows = [[c, *row.ravel()] for c, row in zip(PRIORS, cells, strict=True)]
        levels = found[0, ..., at].mean(axis=1).round(3)
        print_table(f"{title} less {levels}, by labels a class", ["", *header], rows)


def several(options: Options) -> None:
    records = load_records("emotions")[:: options.step]
    texts = [record["text"] for record in records]
    labels = MultiLabelBinarizer().fit_transform([r["labels"] for r in records])
    train, test, y, truth = train_test_split(
        texts, labels, test_size=0.3, random_state=0
    )
    found = {}
    for name in "tfidf", *OURS:
        model = MODELS[name]()
        model.set_params(classify=OneVsRestClassifier(model[-1]))
        seconds, _ = cpu_seconds(partial(model.fit, train, y))
        scores = model.decision_function(test)
        found[name] = [average_precision_score(truth, scores), seconds]
    print_costs("11 emotions of tweets", ["average precision", "fit, s"], found, 1)


def serving(options: Options) -> None:
    for task in "agnews", "imdb":
        train, (test, _) = load_task(task, options.step)
        batch = (test * 10_000)[: 10_000 // options.step]
        many, one, size = {}, {}, {}
        for name in options.models:
            model = MODELS[name]().fit(*train)
            alone = [cpu_seconds(partial(model.predict, [t]))[0] for t in batch[:200]]
            one[name] = [1000 * np.median(alone)]
            many[name] = [cpu_seconds(partial(model.predict, batch))[0]]
            is_peer = isinstance(model, FastText)
            size[name] = [(model.size if is_peer else len(pickle.dumps(model))) / 1e6]
        print_costs(f"{task}: predict {len(batch):,} texts", ["seconds"], many, 0)
        print_costs(f"{task}: predict one text", ["ms"], one, 0)
        print_costs(f"{task}: the stored pipeline", ["MB"], size, 0)


def threads(options: Options) -> None:
    """Time our step and the whole pipeline, whose classifier has one thread."""

    def seconds(model: Pipeline, train: Texts) -> list[float]:
        first, features = timed(partial(model[0].fit_transform, *train))
        return [first, first + timed(partial(model[-1].fit, features, train[1]))[0]]

    data = {task: load_task(task, options.step)[0] for task in ("mr", "banking77")}
    data["imdb"] = reviews("train", options.step)
    rows = []
    for task, train in data.items():
        for name in filter(OURS.__contains__, options.models):
            models = [OURS[name](n_jobs=n) for n in (1, 2)]
            found = np.array([[seconds(m, train) for m in models] for _ in range(3)])
            rows.append([task, name, *np.median(found[:, 0] / found[:, 1], axis=0)])
    title = "Gain of two threads in wall time; medians of three"
    print_table(title, ["task", "model", "first step", "pipeline"], rows)


def fit_in_steps(model: Any, texts: list[str], y: np.ndarray) -> float:
    """Fit, and give the CPU seconds of a pipeline's first step."""
    if not isinstance(model, Pipeline):
        model.fit(texts, y)
        return np.nan
    seconds, features = cpu_seconds(partial(model[0].fit_transform, texts, y))
    model[-1].fit(features, y)
    return seconds


def grow(options: Options, sizes: list[tuple[int, int]], names: list[str]) -> None:
    """Fit made-up texts of these numbers of rows and classes."""
    for n_rows, n_classes in sizes:
        n_rows = max(n_rows // options.step, 4 * n_classes)
        texts, y = make_up_texts(n_rows + 2000, n_classes)
        found = {}
        for name in filter(options.models.__contains__, names):
            model = MODELS[name]()
            fit = partial(fit_in_steps, model, texts[:n_rows], y[:n_rows])
            megabytes, (seconds, first) = added_memory(partial(cpu_seconds, fit))
            accuracy = np.mean(model.predict(texts[n_rows:]) == y[n_rows:])
            found[name] = [accuracy, seconds, first, round(megabytes)]
        title = f"{n_rows:,} rows in {n_classes:,} classes"
        print_costs(title, ["accuracy", "fit, s", "first step", "added MB"], found, 1)


def rows(options: Options) -> None:
    grow(options, [(n, 4) for n in (15_625, 62_500, 250_000)], [*PEERS, *OURS])


def classes(options: Options) -> None:
    """TF-IDF stops at 100 classes: at 1,000 its solver needs tens of gigabytes."""
    grow(options, [(25_000, 10), (25_000, 100)], [*PEERS, *OURS])
    grow(options, [(25_000, 1000)], ["fasttext", *OURS])


def million(options: Options) -> None:
    grow(options, [(1_000_000, 4)], [*PEERS, *OURS])


def main() -> None:
    parts = tasks, imdb, few, priors, several, serving, threads, rows, classes, million
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=named, default=named)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*PEERS, *OURS])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--step", type=int, default=1, help="use every nth row")
    given = parser.parse_args()
    if "pretrained" in given.models:
        encode(["load"])  # so that the limit below reaches PyTorch's threads
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in given.only:
            named[name](Options(given.models, given.tasks, given.step))


if __name__ == "__main__":
    main()

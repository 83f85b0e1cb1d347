"""How time and memory grow with the corpus, and what a search spends beside training.

    python -m benchmarks.scaling                  # everything
    python -m benchmarks.scaling static search    # some parts
    python -m benchmarks.scaling --documents 2000 # a quick check

Growth: all of IMDB is built into a folder once, and again ten times over. Each model
makes one pass over each in a new process, with thresholds that grow with the copies, so
that it keeps the same words and nearly the same patterns. Memory is the peak private
memory of that whole process, which leaves out the mapped tokens.

Defaults: a word model with anchors and no other setting, so on one thread, over 100M
tokens on disk. They are copies of IMDB, so rare words pass min_count too.

Sums: AdaGrad's float32 sums stall after about 2**24 updates of a word. A language of
twelve words gets there quickly; the control keeps the sums growing at their early pace.

Search: four settings on three folds of imdb_train, on one thread. Training is the
passes over the text alone; choosing the vocabulary and transform count against it.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import skprior
from benchmarks._data import load_imdb, load_word_lists
from benchmarks._measure import (
    added_memory,
    in_new_process,
    print_table,
    private_megabytes,
    timed,
)
from skprior import Corpus
from skprior._embedding.train import optimiser

MODELS = ["static", "dynamic", "document", "miner"]
N_SLICES = 10
MAX_FEATURES = 50_000


def make_model(name: str, n_jobs: int, copies: int) -> Any:
    """Give a model that keeps the same words and patterns for any copies of a text."""
    shared = {"max_features": MAX_FEATURES, "min_count": 5 * copies, "n_jobs": n_jobs}
    alpha = chi2.sf(copies * chi2.isf(0.02, 1), 1)  # Statistics grow with the copies.
    miner = skprior.TPDMiner(
        theta0=1.4, alpha=alpha, min_support=0.004, skip_boilerplate=False, **shared
    )
    if name == "miner":
        return miner
    shared.update(max_iter=1, random_state=0)
    if name == "document":
        return skprior.GlobalPVDBOW(miner=miner, **shared)
    # "auto" would fit views at the small size only.
    shared.update(anchors=load_word_lists()["anchors"], n_views=1)
    if name == "static":
        return skprior.PriorBernoulliEmbedding(**shared)
    return skprior.DynamicPriorEmbedding(**shared)


def measure(call: Callable[[], object]) -> tuple[float, float]:
    """Give the CPU seconds of a call, and the process's peak private megabytes."""
    before, start = private_megabytes(), time.process_time()
    added, _ = added_memory(call)
    return time.process_time() - start, before + added


def measure_build(files: list[Path], folder: Path) -> tuple[float, float]:
    return measure(lambda: Corpus.from_files(files, time_column="time", dir=folder))


def measure_fit(model: Any, folder: Path) -> tuple[float, float]:
    corpus = Corpus.load(folder)
    return measure(lambda: model.fit(corpus))


def report_growth(
    names: list[str], n_documents: int, repeats: int, n_jobs: int, work: Path
) -> None:
    texts = [t for part in ["train", "test", "unlabeled"] for t in load_imdb(part)[0]]
    source, small, large = work / "imdb.jsonl", work / "small", work / "large"
    with open(source, "w", encoding="utf-8") as file:
        for row, text in enumerate(texts[:: max(1, len(texts) // n_documents)]):
            print(json.dumps({"text": text, "time": row % N_SLICES}), file=file)

    def row(name: str, first: Any, second: Any) -> list[object]:
        seconds = [first[0], second[0], second[0] / first[0]]
        return [name, *seconds, round(first[1]), round(second[1])]

    rows = [
        row(
            "Corpus.from_files",
            in_new_process(measure_build, [source], small),
            in_new_process(measure_build, [source] * repeats, large),
        )
    ]
    for name in names:
        models = make_model(name, n_jobs, 1), make_model(name, n_jobs, repeats)
        results = map(partial(in_new_process, measure_fit), models, (small, large))
        rows.append(row(type(models[0]).__name__, *results))
    n_tokens = Corpus.load(small).n_tokens
    print_table(
        f"CPU time from {n_tokens:,} to {n_tokens * repeats:,} tokens, n_jobs={n_jobs}",
        ["", "small, s", "large, s", "growth", "small, MB", "large, MB"],
        rows,
    )


def measure_defaults(folder: Path) -> list[object]:
    model = skprior.PriorBernoulliEmbedding(
        anchors=load_word_lists()["anchors"], random_state=0
    )
    with threadpool_limits(1):
        seconds, megabytes = measure_fit(model, folder)
    sizes = len(model.vocabulary_), model.n_views_, model.n_iter_
    return [*sizes, seconds, round(megabytes)]


def report_defaults(n_tokens: int, work: Path) -> None:
    texts = [t for part in ["train", "test", "unlabeled"] for t in load_imdb(part)[0]]
    once = Corpus.from_texts(texts)
    n_documents = round(len(once) * n_tokens / once.n_tokens)
    corpus = once[np.arange(n_documents) % len(once)]
    corpus.save(work / "defaults")
    print_table(
        f"The default fit on {corpus.n_tokens:,} tokens",
        ["words", "views", "passes", "CPU seconds", "peak MB"],
        [in_new_process(measure_defaults, work / "defaults")],
    )


def report_sums(n_passes: int = 30) -> None:
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(2.0 ** -np.arange(12) * 20 + 0.5, size=4)
    texts = [rng.choice(12, 50, p=shares[i % 4]).astype(str) for i in range(22_000)]
    corpus = Corpus.from_texts([text.tolist() for text in texts])
    fitted, held_out = corpus[np.arange(200_000) % 20_000], corpus[20_000:]
    run = optimiser.Optimiser.run

    def fit(seed: int, keeps_growing: bool) -> list[object]:
        sums: list[float] = []

        def watched(self: Any, weights: Any, *args: Any, **options: Any) -> Any:
            tables = weights.word_states["squares"], weights.context_states["squares"]
            early: list[Any] = []

            def after_pass(n_done: int) -> None:
                if n_done <= 2:
                    early.append(np.array(tables))
                elif keeps_growing:
                    grown = early[1] + (n_done - 2) * (early[1] - early[0])
                    tables[0][:], tables[1][:] = grown
                sums.append(float(tables[1][0]))

            return run(self, weights, *args, **{**options, "after_pass": after_pass})

        model = skprior.PriorBernoulliEmbedding(
            4, n_negative=2, subsample=None, max_iter=n_passes, random_state=seed
        )
        with mock.patch.object(optimiser.Optimiser, "run", watched):
            model.fit(fitted)
        n_updates = model.word_counts_[0] * n_passes / 2**24
        growth = (sums[-1] - sums[-2]) / (sums[1] - sums[0])
        return [keeps_growing, seed, n_updates, growth, f"{model.score(held_out):.6f}"]

    print_table(
        "The most frequent word's sum",
        ["control", "seed", "updates / 2**24", "late / early growth", "held-out score"],
        [fit(0, False), fit(0, True), fit(1, True)],
    )


@contextmanager
def clocked(owner: Any, name: str, seconds: Any, key: str) -> Iterator[None]:
    """Add the time of every call of ``owner.name`` to ``seconds[key]``."""
    function = getattr(owner, name)

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            seconds[key] += time.perf_counter() - start

    with mock.patch.object(owner, name, wrapper):
        yield


def report_search(n_documents: int, work: Path) -> None:
    texts, labels = load_imdb("train")
    step = max(1, len(texts) // n_documents)
    corpus = Corpus.from_texts(texts[::step], dir=work / "train")
    embedding = skprior.PriorBernoulliEmbedding(
        anchors=load_word_lists()["anchors"], n_views=1, max_iter=5, random_state=0
    )
    steps = [
        ("embed", embedding),
        ("scale", StandardScaler()),
        ("classify", LogisticRegression(max_iter=1000)),
    ]
    grid = {"embed__prior": ["strict", "weak"], "embed__sigma": [0.1, 1.0]}
    search = GridSearchCV(Pipeline(steps), grid, cv=3, refit=False, error_score="raise")
    seconds: Any = Counter()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        for owner, name, key in [
            (optimiser, "train", "training"),
            (LogisticRegression, "fit", "classifier"),
            (LogisticRegression, "predict", "classifier"),
            (type(embedding), "_choose_vocabulary", "vocabulary"),
            (type(embedding), "_transform", "transform"),
        ]:
            stack.enter_context(clocked(owner, name, seconds, key))
        total, _ = timed(lambda: search.fit(corpus, labels[::step]))
    seconds["all else"] = total - seconds.total()
    outside = total - seconds["training"] - seconds["classifier"]
    parts = [*seconds.most_common(), ("outside training and classifier", outside)]
    print_table(
        f"A search of 12 fits on a Corpus of {corpus.n_tokens:,} tokens",
        ["", "seconds", "share"],
        [[name, spent, f"{spent / total:.1%}"] for name, spent in parts],
    )


def main() -> None:
    everything = [*MODELS, "defaults", "sums", "search"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(everything)}")
    parser.add_argument("--documents", type=int, default=100_000, help="small size")
    parser.add_argument("--repeats", type=int, default=10, help="large over small")
    parser.add_argument("--tokens", type=int, default=10**8, help="for defaults")
    parser.add_argument("--n-jobs", type=int, default=-1, help="threads, for growth")
    parser.add_argument("--work", help="where to put 1.2 GB of temporary files")
    options = parser.parse_args()
    parts = options.parts or everything
    if unknown := set(parts) - set(everything):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory(
        dir=options.work, ignore_cleanup_errors=True
    ) as work:
        if names := [name for name in MODELS if name in parts]:
            sizes = options.documents, options.repeats
            report_growth(names, *sizes, options.n_jobs, Path(work))
        if "defaults" in parts:
            report_defaults(options.tokens, Path(work))
        if "sums" in parts:
            report_sums()
        if "search" in parts:
            report_search(options.documents, Path(work))


if __name__ == "__main__":
    main()

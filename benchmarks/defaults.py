"""Default settings against gensim's default settings, on the same token lists.

fit: the default fit with anchors, in CPU time on one thread; the least of a few turns.
bootstrap: 20 resamples, and anchor_influence, against gensim's one fit.
memory: a search over eight candidates of prior and gamma on cr, with and without it.
threads: the wall time on one thread over that on two, in seven pairs.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from benchmarks._concepts import CONCEPTS, scalings, texts_of
from benchmarks._measure import describe_kernels, print_table, timed
from skprior import BootstrapEmbedding, Corpus, PriorBernoulliEmbedding
from skprior.inspection import anchor_influence

N_RESAMPLES, N_PAIRS = 20, 7


def make(**params: Any) -> PriorBernoulliEmbedding:
    params = {"anchors": {"tone": CONCEPTS["feeling"]}, "random_state": 0} | params
    return PriorBernoulliEmbedding(verbose=0, **params)


def cpu(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = call(*arguments, **options)
    return time.process_time() - start, result


def fit(speeches: list[list[str]]) -> None:
    _, sentences, _, poles = next(each for each in scalings() if each.name == "mr")
    rows = []
    for name, tokens, model in [
        ("sotu", speeches, make()),
        ("mr", list(Corpus.from_texts(sentences)), make(anchors={"tone": poles})),
    ]:
        turns = [
            (cpu(model.fit, tokens)[0], cpu(Word2Vec, tokens, workers=1)[0])
            for _ in range(3)
        ]
        ours, peer = np.min(turns, axis=0).tolist()
        rows.append([name, ours, peer, peer / ours])
    header = ["corpus", "skprior, s", "gensim, s", "speed-up"]
    print_table(f"The default fit ({describe_kernels()})", header, rows)


def bootstrap(speeches: list[list[str]]) -> None:
    peer = cpu(Word2Vec, speeches, workers=1)[0]
    seconds = cpu(BootstrapEmbedding(make(), N_RESAMPLES).fit, speeches)[0]
    influence = cpu(anchor_influence, make(), speeches)[0]
    rows = [
        [name, own, own / peer]
        for name, own in [("bootstrap", seconds), ("anchor_influence", influence)]
    ]
    print_table(f"Beside gensim's {peer:.1f} s", ["", "seconds", "times that"], rows)


def memory(speeches: list[list[str]]) -> None:
    _, texts, labels, poles = next(each for each in scalings() if each.name == "cr")
    grid = {"embed__prior": ["weak", "strict"], "embed__gamma": [1e-6, 1e-2, 0.1, 1.0]}
    split = ShuffleSplit(1, test_size=0.3, random_state=0)

    def search(folder: str | None) -> tuple[float, Any]:
        embedding = make(anchors={"tone": poles}, memory=folder)
        pipeline = Pipeline([("embed", embedding), ("classify", LogisticRegression())])
        candidates = GridSearchCV(
            pipeline, grid, scoring="neg_log_loss", cv=split, refit=False
        )
        seconds, fitted = cpu(candidates.fit, texts, labels)
        return seconds, fitted.cv_results_["mean_test_score"]

    with tempfile.TemporaryDirectory() as folder:
        (plain, expected), (cached, found) = search(None), search(folder)
    row = [plain, cached, plain / cached, np.array_equal(found, expected)]
    header = ["without, s", "with, s", "speed-up", "same scores"]
    print_table("Eight candidates on cr, with memory", header, [row])


def threads(speeches: list[list[str]]) -> None:
    def seconds(n_jobs: int) -> float:
        return timed(lambda: make(n_jobs=n_jobs).fit(speeches))[0]

    gains = [seconds(1) / seconds(2) for _ in range(N_PAIRS)]
    row = [float(np.median(gains)), min(gains), max(gains)]
    print_table("The default fit on two threads", ["median", "least", "most"], [row])


def main() -> None:
    parts = {part.__name__: part for part in (fit, bootstrap, memory, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    chosen = parser.parse_args().only
    speeches = list(Corpus.from_texts(texts_of("sotu")))
    warnings.simplefilter("ignore", UserWarning)  # A resample lacks some rare words.
    with threadpool_limits(1):
        for name in chosen:
            parts[name](speeches)


if __name__ == "__main__":
    main()

"""GlobalPVDBOW beside gensim's Doc2Vec, on IMDB, with accuracy beside time.

gensim runs in its fastest mode: it reads a file of tokens (``corpus_file``). skprior
reads the same file. Both times include reading it and building the vocabulary.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec
from threadpoolctl import threadpool_limits

from benchmarks._data import load_imdb, token_lists, write_tokens
from benchmarks._documents import classifier
from benchmarks._measure import describe_kernels, multiply_add_peak, print_table, timed
from skprior import GlobalPVDBOW
from skprior._native.sampling import keep_probabilities
from skprior._pvdbow.training import hierarchical_layer

GENSIM = {"dm": 0, "dbow_words": 1, "hs": 1, "negative": 0, "window": 10}
TREE = {"miner": None, "loss": "hierarchical"}
OURS = {
    "miner=None": {"miner": None},
    "defaults (with patterns)": {},
    "gensim's loss": TREE,
    # gensim shrinks each window at random, which leaves 11 of the 20 neighbours.
    "gensim's loss and share of neighbours": {**TREE, "context_weight": 0.55},
}


def fit_gensim(path: Path, passes: int, threads: int) -> Doc2Vec:
    return Doc2Vec(corpus_file=str(path), epochs=passes, workers=threads, **GENSIM)


def fit_ours(path: Path, passes: int, threads: int, **params: Any) -> GlobalPVDBOW:
    model = GlobalPVDBOW(max_iter=passes, n_jobs=threads, random_state=0, **params)
    with path.open(encoding="utf-8") as lines:
        return model.fit(lines)


def accuracy(vectors: np.ndarray, labels: np.ndarray) -> float:
    """Train on the first half of the rows and score on the second."""
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    half = len(labels) // 2
    fitted = classifier().fit(vectors[:half], labels[:half])
    return 100 * fitted.score(vectors[half:], labels[half:])


def count_multiply_adds(model: GlobalPVDBOW) -> float:
    """Estimate the arithmetic of a tree without patterns: three products a token."""
    kept = model.word_counts_ * keep_probabilities(model.word_counts_, model.subsample)
    path_length = hierarchical_layer(kept).trials.sum()
    n_inputs = 1 + 2 * model.window * model.context_weight
    return 3 * model.n_components * n_inputs * path_length * kept.sum() * model.n_iter_


def compare(
    path: Path, documents: list[list[str]], labels: np.ndarray, passes: int
) -> None:
    seconds, models = {}, {}
    for threads in 1, 2:
        seconds["gensim", threads], models["gensim", threads] = timed(
            lambda threads=threads: fit_gensim(path, passes, threads)
        )
        for name, params in OURS.items():
            seconds[name, threads], models[name, threads] = timed(
                lambda n=threads, params=params: fit_ours(path, passes, n, **params)
            )
    print_table(
        f"fit, {passes} passes",
        ["model", "1 thread, s", "x gensim", "2 threads, s", "x gensim", "x 1 thread"],
        [
            (
                name,
                seconds[name, 1],
                seconds["gensim", 1] / seconds[name, 1],
                seconds[name, 2],
                seconds["gensim", 2] / seconds[name, 2],
                seconds[name, 1] / seconds[name, 2],
            )
            for name in ["gensim", *OURS]
        ],
    )
    added = seconds["defaults (with patterns)", 1] / seconds["miner=None", 1] - 1
    print(f"Mining and training the default patterns adds {added:.0%}.")
    peak = multiply_add_peak()
    for name in OURS:
        if models[name, 1].loss == "hierarchical":
            share = count_multiply_adds(models[name, 1]) / seconds[name, 1] / peak
            print(f"{name}: the whole fit runs at {share:.0%} of BLAS's multiply-adds.")

    peer = models["gensim", 1]
    theirs, vectors = timed(lambda: np.array([peer.infer_vector(d) for d in documents]))
    rows = [("gensim infer_vector", 1, theirs, 1.0, accuracy(vectors, labels))]
    for name, threads in [*((name, 1) for name in OURS), ("miner=None", 2)]:
        model = models[name, threads]
        ours, vectors = timed(lambda model=model: model.transform(documents), 3)
        rows.append((name, threads, ours, theirs / ours, accuracy(vectors, labels)))
    print_table(
        f"transform, {len(documents):,} token lists",
        ["model", "threads", "seconds", "x gensim", "test accuracy, %"],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--share",
        type=float,
        default=1.0,
        help="the share of the reviews to use; 0.12 takes about three minutes",
    )
    parser.add_argument("--passes", type=int, default=10)
    options = parser.parse_args()
    if not 0.01 <= options.share <= 1:
        parser.error("--share must be from 0.01 to 1")

    documents, labels = [], []
    for part in "train", "test":
        texts, y = load_imdb(part)
        chosen = np.random.default_rng(0).permutation(len(y))
        chosen = chosen[: int(options.share * len(y))]
        documents += token_lists([texts[i] for i in chosen])
        labels += y[chosen].tolist()
    train = documents[: len(documents) // 2]

    print(
        f"\n{len(train):,} reviews, {sum(map(len, train)):,} tokens "
        f"({describe_kernels()})"
    )
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        path = write_tokens(train, Path(folder, "train.txt"))
        compare(path, documents, np.array(labels), options.passes)


if __name__ == "__main__":
    main()

"""PriorBernoulliEmbedding beside the CBOW of gensim and of fastText, on IMDB.

All get the same tokens and settings: 100 components, 4 words a side, 20 negatives,
10,000 words, subsampling at 1e-3 and 5 passes. Times are for the whole call.
fastText cannot turn off its shrinking of windows, which saves it some work.

The default parts take about four minutes, on one thread. "views" sets a single view
on each instruction set, and the default fit with anchors, against one fit of gensim.
"slices" sets categories and time slices against the static fit. "peers" adds fastText,
threads and the quality of the vectors, and takes ten minutes.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from benchmarks._blas import fastest_blas_kernel, with_blas_kernel
from benchmarks._data import load_imdb, load_word_lists, token_lists, write_tokens
from benchmarks._measure import (
    added_memory,
    describe_kernels,
    in_new_process,
    multiply_add_peak,
    print_table,
    timed,
)
from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior._embedding.access import fitted_words
from skprior._native import dispatch
from skprior._native.sampling import keep_probabilities

N_WORDS = 10_000
SETTINGS = {"max_features": N_WORDS, "max_iter": 5, "n_jobs": 1, "random_state": 0}
PARTS = ["text", "views", "slices", "peers"]


def ours(documents: list[list[str]], n_threads: int) -> PriorBernoulliEmbedding:
    """Fit a single view, which is the default without anchors."""
    return PriorBernoulliEmbedding(**SETTINGS | {"n_jobs": n_threads}).fit(documents)


def gensim_cbow(n_threads: int, **source: object) -> KeyedVectors:
    return Word2Vec(
        vector_size=100,
        window=4,
        shrink_windows=False,
        negative=20,
        max_final_vocab=N_WORDS,
        sample=1e-3,
        epochs=5,
        workers=n_threads,
        **source,
    ).wv


def fasttext_cbow(path: str, min_count: int, n_threads: int) -> KeyedVectors:
    import fasttext

    settings = {"dim": 100, "ws": 4, "neg": 20, "t": 1e-3, "epoch": 5, "maxn": 0}
    model = fasttext.train_unsupervised(
        path, model="cbow", minCount=min_count, thread=n_threads, verbose=0, **settings
    )
    return keyed(model.words, model.get_input_matrix())


def keyed(words: list[str], vectors: np.ndarray) -> KeyedVectors:
    result = KeyedVectors(vectors.shape[1])
    result.add_vectors(words, vectors)
    return result


def word_quality(model: KeyedVectors) -> list[float]:
    """Give the rank correlation on WordSim-353 and the accuracy on analogies."""
    similarity = model.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0]
    analogies = model.evaluate_word_analogies(datapath("questions-words.txt"))[0]
    return [float(similarity), float(analogies)]


def compare_peers(documents: list[list[str]], threads: list[int], lists: bool) -> None:
    least_count = int(ours(documents, 2).word_counts_[-1])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = str(write_tokens(documents, Path(folder, "tokens.txt")))
        peers: dict[str, Callable[[int], KeyedVectors]] = {
            "gensim, corpus_file": partial(gensim_cbow, corpus_file=path),
            "fastText": partial(fasttext_cbow, path, least_count),
        }
        if lists:
            peers["gensim, token lists"] = partial(gensim_cbow, sentences=documents)
        for n in threads:
            own_seconds, model = timed(partial(ours, documents, n), repeats=2)
            for kind in "mean", "word":
                vectors = fitted_words(model.set_params(vectors=kind)).vectors()
                quality = word_quality(keyed(list(model.vocabulary_), vectors))
                rows.append([f"skprior, vectors={kind}", n, own_seconds, 1.0, *quality])
            for name, fit in peers.items():
                # In a process whose memory has been used, fastText can end in NaN.
                seconds, vectors = in_new_process(timed, partial(fit, n))
                ratio = seconds / own_seconds
                rows.append([name, n, seconds, ratio, *word_quality(vectors)])
    header = ["fit", "threads", "seconds", "times ours", "WordSim-353", "analogies"]
    print_table(f"Word vectors ({describe_kernels()})", header, rows)


def time_gensim(documents: list[list[str]]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = str(write_tokens(documents, Path(folder, "tokens.txt")))
        return in_new_process(timed, partial(gensim_cbow, 1, corpus_file=path))[0]


def measure_fit(model: Any, documents: list[Any]) -> tuple[float, float]:
    """Fit the model once; give the seconds and the added megabytes."""
    megabytes, (seconds, _) = added_memory(lambda: timed(lambda: model.fit(documents)))
    return seconds, megabytes


def compare_variants(documents: list[list[str]], gensim_seconds: float) -> None:
    rows, chosen = [], dispatch.active_variant()
    for variant in dispatch.supported_variants():
        dispatch.use_variant(variant)
        repeats = 1 if variant == "portable" else 2
        seconds, model = timed(partial(ours, documents, 1), repeats)
        counts = model.word_counts_
        n_tokens = 5 * counts @ keep_probabilities(counts, 1e-3)
        # Three products of 100 columns, for the true word and 20 negatives.
        rate = n_tokens * 3 * 100 * 21 / seconds
        peak = multiply_add_peak()
        rows.append(
            [variant, seconds, gensim_seconds / seconds, peak / 1e9, rate / peak]
        )
    dispatch.use_variant(chosen)
    header = ["kernels", "seconds", "speed-up", "BLAS G multiply-adds/s", "share of it"]
    print_table(f"A single view against gensim's {gensim_seconds:.1f} s", header, rows)


def compare_views(documents: list[list[str]], gensim_seconds: float) -> None:
    model = PriorBernoulliEmbedding(anchors=load_word_lists()["anchors"], **SETTINGS)
    costs = {
        n_views: measure_fit(model.set_params(n_views=n_views), documents)
        for n_views in (1, "auto")
    }
    single_seconds, single_megabytes = costs[1]
    rows = [
        [n, s, gensim_seconds / s, s / single_seconds, mb, mb / single_megabytes]
        for n, (s, mb) in costs.items()
    ]
    header = ["n_views", "seconds", "speed-up", "times one", "added MB", "times one"]
    print_table(f"With anchors, on {dispatch.active_variant()}", header, rows)

    dimension = next(iter(model.anchors))
    seconds = [timed(partial(model.explain, d, dimension))[0] for d in documents[:20]]
    row = [1e3 * float(np.median(seconds)), 1e3 * max(seconds)]
    print_table("explain, on 20 reviews", ["median, ms", "longest, ms"], [row])


def compare_slices(documents: list[list[str]]) -> None:
    # Views cost the same for all three, and so would flatter the ratios.
    settings = {"anchors": load_word_lists()["anchors"], "n_views": 1, **SETTINGS}

    def in_slices(n: int) -> list[tuple[list[str], int]]:
        slices = np.random.default_rng(0).integers(n, size=len(documents))
        return list(zip(documents, slices.tolist(), strict=True))

    fits = {
        "static": (PriorBernoulliEmbedding(**settings), documents),
        "10 categories": (CategoricalPriorEmbedding(**settings), in_slices(10)),
        "36 time slices": (DynamicPriorEmbedding(**settings), in_slices(36)),
    }
    costs = {name: measure_fit(*fit) for name, fit in fits.items()}
    rows = []
    for name, (model, _) in fits.items():
        seconds, megabytes = costs[name]
        size = (model.word_vectors_.nbytes + model.context_vectors_.nbytes) / 1e6
        rows.append([name, seconds, seconds / costs["static"][0], megabytes, size])
    header = ["fit", "seconds", "times static", "added MB", "parameters, MB"]
    id_megabytes = 4 * sum(map(len, documents)) / 1e6
    print_table(f"Slices; the token ids take {id_megabytes:.0f} MB", header, rows)


def compare_tokenising(texts: list[str]) -> None:
    own = timed(partial(Corpus.from_texts, texts), repeats=3)[0]
    peer = timed(partial(CountVectorizer().fit_transform, texts), repeats=2)[0]
    header = ["Corpus.from_texts, s", "CountVectorizer, s", "times ours"]
    print_table("Raw text to ids", header, [[own, peer, peer / own]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=["views", "slices"]
    )
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--lists", action="store_true", help="gensim on lists too")
    parser.add_argument(
        "--gensim-seconds", type=float, help='an earlier time of gensim, for "views"'
    )
    options = parser.parse_args()
    runs_gensim = "peers" in options.parts or (
        "views" in options.parts and not options.gensim_seconds
    )
    if runs_gensim and "OPENBLAS_CORETYPE" not in os.environ:
        # gensim runs in a new process, which inherits this.
        os.environ.update(with_blas_kernel(fastest_blas_kernel()))
    texts = load_imdb("train")[0]
    documents = token_lists(texts)
    with threadpool_limits(1):
        if "text" in options.parts:
            compare_tokenising(texts)
        if "peers" in options.parts:
            compare_peers(documents, options.threads, options.lists)
        if "views" in options.parts:
            gensim_seconds = options.gensim_seconds or time_gensim(documents)
            compare_variants(documents, gensim_seconds)
            compare_views(documents, gensim_seconds)
        if "slices" in options.parts:
            compare_slices(documents)


if __name__ == "__main__":
    main()

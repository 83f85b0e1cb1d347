"""PriorBernoulliEmbedding beside the CBOW of gensim and of fastText, on IMDB.

All get the same tokens and settings: 100 components, 4 words a side, 20 negatives,
10,000 words, subsampling at 1e-3 and 5 passes. Times are for the whole call.
fastText cannot turn off its shrinking of windows, which saves it some work.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fasttext
import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from benchmarks._data import load_imdb, load_word_lists, token_lists, write_tokens
from benchmarks._measure import (
    added_memory,
    describe_kernels,
    in_new_process,
    multiply_add_peak,
    print_table,
    timed,
)
from skprior import Corpus, DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior._native import dispatch
from skprior._native.sampling import keep_probabilities

N_WORDS = 10_000
PARTS = ["text", "peers", "variants", "dynamic"]


def ours(documents: list[list[str]], n_threads: int) -> PriorBernoulliEmbedding:
    return PriorBernoulliEmbedding(
        max_features=N_WORDS, max_iter=5, n_jobs=n_threads, random_state=0
    ).fit(documents)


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
                vectors = model.set_params(vectors=kind)._query_vectors()
                quality = word_quality(keyed(list(model.vocabulary_), vectors))
                rows.append([f"skprior, vectors={kind}", n, own_seconds, 1.0, *quality])
            for name, fit in peers.items():
                # In a process whose memory has been used, fastText can end in NaN.
                seconds, vectors = in_new_process(timed, partial(fit, n))
                ratio = seconds / own_seconds
                rows.append([name, n, seconds, ratio, *word_quality(vectors)])
    header = ["fit", "threads", "seconds", "times ours", "WordSim-353", "analogies"]
    print_table(f"Word vectors ({describe_kernels()})", header, rows)


def compare_variants(documents: list[list[str]]) -> None:
    rows = []
    for variant in dispatch.supported_variants():
        dispatch.use_variant(variant)
        seconds, model = timed(partial(ours, documents, 1))
        counts = model.word_counts_
        n_tokens = 5 * counts @ keep_probabilities(counts, 1e-3)
        # Three products of 100 columns, for the true word and 20 negatives.
        rate = n_tokens * 3 * 100 * 21 / seconds
        peak = multiply_add_peak()
        rows.append([variant, seconds, rate / 1e9, peak / 1e9, rate / peak])
    header = ["kernels", "seconds", "G multiply-adds/s", "measured peak", "share"]
    print_table("The whole fit on one thread, against the CPU's limit", header, rows)


def compare_dynamic(documents: list[list[str]]) -> None:
    anchors = load_word_lists()["anchors"]
    settings = {"anchors": anchors, "max_features": N_WORDS, "random_state": 0}
    times = np.random.default_rng(0).integers(36, size=len(documents))
    fits = [
        partial(PriorBernoulliEmbedding(**settings).fit, documents),
        partial(
            DynamicPriorEmbedding(**settings).fit,
            list(zip(documents, times, strict=True)),
        ),
    ]
    corpus_megabytes = 4 * sum(map(len, documents)) / 1e6
    rows = []
    for fit in fits:
        megabytes, model = added_memory(fit)
        size = (model.word_vectors_.nbytes + model.context_vectors_.nbytes) / 1e6
        seconds = timed(fit, repeats=2)[0]
        rows.append([type(model).__name__, seconds, megabytes, size, corpus_megabytes])
    header = ["fit", "seconds", "added MB", "parameters, MB", "token ids, MB"]
    print_table(
        f"36 slices cost {rows[1][1] / rows[0][1]:.2f} static fits", header, rows
    )


def compare_tokenising(texts: list[str]) -> None:
    own = timed(partial(Corpus.from_texts, texts), repeats=3)[0]
    peer = timed(partial(CountVectorizer().fit_transform, texts), repeats=2)[0]
    header = ["Corpus.from_texts, s", "CountVectorizer, s", "times ours"]
    print_table("Raw text to ids", header, [[own, peer, peer / own]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--lists", action="store_true", help="gensim on lists too")
    options = parser.parse_args()
    texts = load_imdb("train")[0]
    documents = token_lists(texts)
    with threadpool_limits(1):
        if "text" in options.parts:
            compare_tokenising(texts)
        if "peers" in options.parts:
            compare_peers(documents, options.threads, options.lists)
        if "variants" in options.parts:
            compare_variants(documents)
        if "dynamic" in options.parts:
            compare_dynamic(documents)


if __name__ == "__main__":
    main()

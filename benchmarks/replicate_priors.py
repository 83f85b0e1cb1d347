"""Figure 1 of Hurtado Bodell, Arvidsson and Magnusson (2019), on IMDB.

Each prior, with few and with many anchors, against antonym projection on a plain
embedding; with and without frequency_offset. Intervals are binomial, at 95%.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from benchmarks._data import load_imdb, load_word_lists
from benchmarks._measure import print_table
from skprior import Corpus, PriorBernoulliEmbedding
from skprior.metrics import projection_scores

POLES = ("positive", "negative")
SIZES = {"few": 2, "many": None}
METHODS = {
    "strict": ("strict", POLES),
    "weak": ("weak", POLES),
    "weak + neutral": ("weak", (*POLES, "neutral")),
    "truncated": ("truncated", POLES),
    "truncated + neutral": ("truncated", (*POLES, "neutral")),
}
PROJECTION = "antonym projection"

# (frequency_offset, dimension, size, method) to (accuracy, half of the interval)
Results = dict[tuple[bool, str, str, str], tuple[float, float]]


def accuracy(positive: np.ndarray, negative: np.ndarray) -> tuple[float, float]:
    hits = [side[~np.isnan(side)] > 0 for side in (positive, -negative)]
    variance = sum(h.mean() * (1 - h.mean()) / len(h) for h in hits) / 4
    return float(np.mean([h.mean() for h in hits])), float(1.96 * np.sqrt(variance))


def measure(corpus: Corpus, offset: bool, n_jobs: int) -> Iterator[tuple[Any, Any]]:
    def fit(**params: Any) -> PriorBernoulliEmbedding:
        return PriorBernoulliEmbedding(
            n_views=1,
            max_features=10_000,
            frequency_offset=offset,
            n_jobs=n_jobs,
            random_state=0,
            **params,
        ).fit(corpus)

    words, plain = load_word_lists(), fit()
    for name, lists in words["anchors"].items():
        held_out = [words["held_out"][name][pole] for pole in POLES]
        for size, n in SIZES.items():
            chosen = {**lists, **{pole: lists[pole][:n] for pole in POLES}}
            for method, (prior, keys) in METHODS.items():
                model = fit(anchors={name: {k: chosen[k] for k in keys}}, prior=prior)
                scores = map(model.word_scores, held_out)
                yield (offset, name, size, method), accuracy(*scores)
            poles = {pole: chosen[pole] for pole in POLES}
            scores = (projection_scores(plain, side, **poles) for side in held_out)
            yield (offset, name, size, PROJECTION), accuracy(*scores)


def draw(results: Results, path: str) -> None:
    methods = [*METHODS, PROJECTION]
    figure, grid = plt.subplots(
        2, 2, figsize=(8, 5.5), sharex=True, sharey=True, layout="constrained"
    )
    for axes, offset in zip(grid, (True, False), strict=True):
        for ax, name in zip(axes, ("sentiment", "gender"), strict=True):
            for shift, size, marker in zip((-0.15, 0.15), SIZES, "os", strict=True):
                x, error = np.transpose(
                    [results[offset, name, size, m] for m in methods]
                )
                y = np.arange(len(methods)) + shift
                ax.errorbar(x, y, xerr=error, fmt=marker, ms=4, label=f"{size} anchors")
            ax.axvline(0.5, color="0.7", linewidth=0.8)
            ax.set_title(f"{name}, frequency_offset={offset}", fontsize=10)
            ax.set_yticks(range(len(methods)), methods)
            ax.spines[["top", "right"]].set_visible(False)
    grid[0, 0].invert_yaxis()
    figure.supxlabel("Share of held-out words on their own side of 0", fontsize=10)
    handles = grid[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", default="priors_figure_1.png")
    parser.add_argument("--n-jobs", type=int, default=1)
    options = parser.parse_args()
    corpus = Corpus.from_texts(load_imdb("train")[0])
    results: Results = {}
    for offset in (True, False):
        results.update(measure(corpus, offset, options.n_jobs))
    header = ["frequency_offset", "dimension", "anchors", "method", "accuracy", "±"]
    print_table("Dimension accuracy", header, [[*k, *v] for k, v in results.items()])
    draw(results, options.figure)


if __name__ == "__main__":
    main()

"""Scores by time and by category, against history and against planted words.

history: friends and foes of the United States, in the State of the Union.
planted: made-up words that change sides, over time and by category.
bands: how often the 95% bands of such words hold, with and without clustered uses.
cost: CPU time and memory, beside a static fit.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks._data import load_records, token_lists
from benchmarks._measure import added_memory, print_table
from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior.inspection import difference_test, drift_test


def axis(positive: str, negative: str) -> dict[str, dict[str, list[str]]]:
    return {"side": {"positive": positive.split(), "negative": negative.split()}}


AMITY = axis(
    "amity friendship friendly allies partnership neighbors harmony cooperation",
    "enemy enemies hostile aggression menace tyranny attacked invaded",
)
WELFARE = axis(
    "good great happy success hope prosperity benefit",
    "bad evil failure fear suffering danger injury",
)
# Years of war or open enmity, and years of good relations. Model-labelled from general
# history, before any of these words was looked up in a fit.
SPELLS = {
    "british": ([(1807, 1814)], [(1817, 1835), (1900, 1945)]),
    "french": ([(1797, 1799), (1834, 1835)], [(1870, 1918)]),
    "mexican": ([(1846, 1848)], [(1882, 1908)]),
    "spanish": ([(1817, 1819), (1897, 1898)], [(1828, 1845), (1902, 1912)]),
    "german": ([(1917, 1918), (1940, 1945)], [(1871, 1910)]),
    "japanese": ([(1942, 1945)], [(1860, 1915), (1953, 1995)]),
    "chinese": ([(1951, 1967)], [(1868, 1878), (1942, 1945), (1972, 1988)]),
    "russian": ([(2014, 2024)], [(1820, 1895), (1992, 2001)]),
    "vietnam": ([(1965, 1972)], [(1995, 2016)]),
    "nicaragua": ([(1983, 1988)], [(1880, 1906)]),
    "tripoli": ([(1801, 1805)], [(1806, 1840)]),
    "iraqi": ([(1991, 2003)], [(2005, 2010)]),
}
N_SLICES, N_WORDS = 12, 30
KINDS = {"time": DynamicPriorEmbedding, "category": CategoricalPriorEmbedding}

Integers = NDArray[np.int64]


@cache
def speeches() -> tuple[list[list[str]], Integers]:
    """Give the paragraphs' tokens, and their years."""
    pairs = [
        (line, record["year"])
        for record in load_records("sotu")
        for line in record["text"].splitlines()
        if line.strip()
    ]
    return token_lists([line for line, _ in pairs]), np.array([y for _, y in pairs])


def history(seeds: range) -> None:
    documents, years = speeches()
    corpus, rows = Corpus.from_texts(documents, times=years), []
    counts = {word: np.array([d.count(word) for d in documents]) for word in SPELLS}
    for width, n_views in (5, "auto"), (1, "auto"), (5, 1):
        edges, figures = np.arange(1790, years.max() + width + 1, width), []
        for seed in seeds:
            model = DynamicPriorEmbedding(
                anchors=AMITY, time_bins=edges, n_views=n_views, random_state=seed
            ).fit(corpus)
            sides, scores, gaps = [], [], []
            for word, spells in SPELLS.items():
                path = model.trajectory(word)[0, (years - 1790) // width]
                foe, friend = (
                    [np.average(path, weights=n) for n in uses_in(counts[word], each)]
                    for each in spells
                )
                sides += [0] * len(foe) + [1] * len(friend)
                scores += foe + friend
                gaps += np.subtract.outer(friend, foe).ravel().tolist()
            figures.append([roc_auc_score(sides, scores), np.mean(np.array(gaps) > 0)])
        rows.append([width, n_views, *np.mean(figures, axis=0).tolist()])
    header = ["years a slice", "n_views", "AUC of spells", "a word's pairs in order"]
    print_table("Friend or foe", header, rows)


def uses_in(counts: Integers, spells: list[tuple[int, int]]) -> Iterator[Integers]:
    years = speeches()[1]
    for first, last in spells:
        if (within := counts * ((first <= years) & (years <= last))).any():
            yield within


def plant(
    documents: list[list[str]], sides: NDArray[Any], rng: np.random.Generator
) -> list[list[str]]:
    """Let "planted{i}" replace a pleasant or an unpleasant word, by ``sides[i]``.

    ``sides`` is words x documents. The commoner of the two is thinned to match.
    """
    counts = Counter(word for document in documents for word in document)
    anchors = {word for pole in WELFARE["side"].values() for word in pole}
    rated = sorted(
        (record["valence"], word)
        for record in load_records("word_ratings")
        if "valence" in record
        and counts[word := record["word"]] >= 150
        and word not in anchors
    )
    low, high = (
        sorted((word for _, word in end), key=counts.__getitem__)
        for end in (rated[:N_WORDS], rated[-N_WORDS:])
    )
    hosts = {
        word: (index, side, min(counts[w] for w in pair) / counts[word])
        for index, pair in enumerate(zip(low, high, strict=True))
        for side, word in zip((-1, 1), pair, strict=True)
    }
    planted = [list(document) for document in documents]
    for row, document in enumerate(planted):
        for place, word in enumerate(document):
            index, side, share = hosts.get(word, (0, 0, 0))
            if share and sides[index, row] == side and rng.random() < share:
                document[place] = f"planted{index}"
    return planted


def draw_sides(rng: np.random.Generator) -> Integers:
    """Give words x slices: in turn a lasting change, one of two slices, and none."""
    starts = rng.integers(3, N_SLICES - 4, (N_WORDS, 1))
    ends = starts + np.resize([N_SLICES, 2, 0], (N_WORDS, 1))
    is_turned = (starts <= np.arange(N_SLICES)) & (np.arange(N_SLICES) < ends)
    return (1 - 2 * is_turned) * np.resize([1, -1], (N_WORDS, 1))


def follow(model: Any, **options: Any) -> Any:
    query = getattr(model, "trajectory", None) or model.category_scores
    return query([f"planted{index}" for index in range(N_WORDS)], **options)


def find_planted(kind: str, seed: int, **params: Any) -> dict[str, float]:
    rng, documents = np.random.default_rng(seed), speeches()[0]
    sides, slices = draw_sides(rng), rng.integers(N_SLICES, size=len(documents))
    documents = plant(documents, sides[:, slices], rng)
    X = list(zip(documents, slices.tolist(), strict=True))
    model = KINDS[kind](anchors=WELFARE, random_state=seed, **params).fit(X)
    paths = follow(model)
    moves, truth = (a - a.mean(axis=1, keepdims=True) for a in (paths, sides))
    test = partial(drift_test if kind == "time" else difference_test, model)
    table = test(X)
    found = {f"planted{index}" for index in range(0, N_WORDS, 3)}
    found &= set(table["word"][table["significant"]])
    shuffled = test(zip(documents, rng.permutation(slices).tolist(), strict=True))
    return {
        "r": np.corrcoef(moves.flat, truth.flat)[0, 1],
        "r, brief": np.corrcoef(moves[1::3].flat, truth[1::3].flat)[0, 1],
        "size": np.polyfit(truth.ravel(), moves.ravel(), 1)[0]
        / np.polyfit(sides[2::3].ravel(), paths[2::3].ravel(), 1)[0],
        "lasting found": len(found) / len(sides[::3]),
        "shuffled: p < .05": np.mean(shuffled["pvalue"] < 0.05),
        "shuffled: found": np.sum(shuffled["significant"]),
    }


def planted(seeds: range) -> None:
    rows = []
    for kind in KINDS:
        for n_views in "auto", 1:
            runs = [find_planted(kind, seed, n_views=n_views) for seed in seeds]
            means = np.mean([list(run.values()) for run in runs], axis=0)
            rows.append([kind, n_views, *means.tolist()])
    print_table("Planted words", ["slices", "n_views", *runs[0]], rows)


def cover(kind: str, design: str, seed: int) -> list[float]:
    """Give the coverage in all slices and next to a turn, and the median half-width.

    The truth comes from two further slices, far from the rest, which hold a fifth of
    the text each and in which every word is on one side. Their own error is allowed
    for. Where uses cluster, a quarter of the units take a word the other way.
    """
    rng, documents = np.random.default_rng(seed), speeches()[0]
    if design == "documents":
        runs = (documents[i : i + 8] for i in range(0, len(documents), 8))
        documents = [[word for part in run for word in part] for run in runs]
    sides, n = draw_sides(rng), len(documents)
    shares = [0.6 / N_SLICES] * N_SLICES + [0.2, 0.2]
    slices, units = rng.choice(N_SLICES + 2, n, p=shares), np.arange(n)
    if design.startswith("speakers"):
        is_spanning = design.endswith("three slices")
        speakers = (3 if is_spanning else 9) * slices + rng.integers(9, size=n)
        units = np.where(slices < N_SLICES, n + speakers, units)
    own = np.column_stack([sides, np.tile([-1, 1], (N_WORDS, 1))])[:, slices]
    if design != "independent":
        own *= np.where(rng.random((N_WORDS, units.max() + 1)) < 0.25, -1, 1)[:, units]
    times = np.append(np.arange(N_SLICES), N_SLICES + np.array([3, 7]))[slices]
    X = list(zip(plant(documents, own, rng), times.tolist(), strict=True))
    model = KINDS[kind](anchors=WELFARE, random_state=seed).fit(X, groups=units)
    scores, stds = follow(model, return_std=True)
    truth, errors = (
        np.take_along_axis(each[:, N_SLICES:], (sides + 1) // 2, axis=1)
        for each in (scores, stds)
    )
    scores, stds = scores[:, :N_SLICES], stds[:, :N_SLICES]
    holds = np.abs(scores - truth) < 1.96 * np.hypot(stds, errors)
    turns = np.diff(sides, axis=1) != 0
    at_turns = np.append(holds[:, 1:][turns], holds[:, :-1][turns])
    return [holds.mean(), at_turns.mean(), 1.96 * np.median(stds)]


def bands(seeds: range) -> None:
    designs = "independent", "documents", "speakers", "speakers in three slices"
    rows = [
        [kind, design, *np.mean([cover(kind, design, s) for s in seeds], 0).tolist()]
        for kind in KINDS
        for design in designs
    ]
    header = ["slices", "uses cluster in", "coverage", "at a turn", "half-width"]
    print_table("95% bands of planted words", header, rows)


def cost(seeds: range) -> None:
    documents, years = speeches()
    corpus = Corpus.from_texts(documents, times=years)
    models = {
        "static": PriorBernoulliEmbedding(),
        "five-year slices": DynamicPriorEmbedding(time_bins=range(1790, 2031, 5)),
        "yearly slices": DynamicPriorEmbedding(),
    }
    calls = {
        name: partial(model.set_params(anchors=AMITY, random_state=0).fit, corpus)
        for name, model in models.items()
    }
    calls["drift_test, yearly"] = partial(drift_test, models["yearly slices"], corpus)
    seconds = np.empty((len(seeds), len(calls)))
    for run in seconds:
        for index, call in enumerate(calls.values()):
            start = time.process_time()
            call()
            run[index] = time.process_time() - start
    rows = [
        [name, least, least / seconds[:, 0].min(), round(added_memory(call)[0])]
        for (name, call), least in zip(calls.items(), seconds.min(axis=0), strict=True)
    ]
    print_table("Cost", ["work", "CPU seconds", "over static", "added MB"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (history, planted, bands, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.only:
        parts[name](range(options.seeds))


if __name__ == "__main__":
    main()

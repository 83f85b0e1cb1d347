"""Tables 1 to 3 of Xing et al. (2015), ours beside theirs, and what order does.

The miners have the paper's settings. Test text is never seen in training, except in
the experiment on order, which follows the old practice in order to show its flaw.
"""

import argparse
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from benchmarks._data import NEWSGROUP_PAIRS, load_imdb, load_newsgroups
from benchmarks._documents import (
    classifier,
    cross_validated_accuracy,
    held_out_accuracy,
    imdb,
    tokenised,
)
from benchmarks._measure import print_table
from skprior import Corpus, GlobalPVDBOW, TPDMiner

# The method and highest order, then the paper's accuracy on IMDB, comp and sci.
MODELS = {
    "PV-DBOW": (None, 0, 90.79, 92.60, 98.02),
    "Apriori-2": ("apriori", 2, 93.76, 94.56, 98.42),
    "Apriori-5": ("apriori", 5, 92.41, 94.43, 98.13),
    "TPD-2": ("tpd", 2, 94.83, 94.59, 99.20),
    "TPD-5": ("tpd", 5, 95.05, 95.47, 98.74),
}
# The paper's neighbours without patterns, and with them.
NEIGHBOURS = {
    "ibm": ("aix pc", "aix pc pc's austin workstations"),
    "mac": (
        "macintosh quicktime portable utilities macs",
        "macintosh apple's quicktime apple macs",
    ),
    "486": ("386 486dx 33mhz 486dx2 cpu", "386 cpu 486dx 486dx2 33mhz"),
    "kingston": ("aix mike sharks jones ibm", "aix ibm jones sharks mike"),
}
# Without max_patterns, the miner follows the published procedure exactly.
ON_IMDB = {"theta0": 1.4, "min_support": 0.004, "max_patterns": None}
ON_NEWS = {"theta0": 2.0, "min_support": 0.02, "max_patterns": None}


def make(name: str, settings: dict, seed: int, options: Any, **params: Any) -> Any:
    method, order = MODELS[name][:2]
    miner = method and TPDMiner(
        (2, order),
        method=method,
        pair_sign="both" if method == "tpd" else "positive",
        # Otherwise Apriori's most frequent sets hold nothing but function words.
        max_df=0.1 if method == "apriori" else 1.0,
        **settings,
    )
    params.update(loss="hierarchical", learning_rate=0.05, supervised=False)
    if options.paper_weights:
        params.update(context_weight=1, pattern_weight=1, learning_rate=0.025)
    params.update(max_iter=options.passes, n_jobs=options.threads)
    return GlobalPVDBOW(miner=miner, random_state=seed, **params)


def summary(accuracies: list[float]) -> str:
    return f"{np.mean(accuracies):.2f} ({min(accuracies):.2f}-{max(accuracies):.2f})"


def table1(options: Any) -> None:
    train, test = imdb("train"), imdb("test")
    rows = []
    for name, (*_, paper, _, _) in MODELS.items():
        models = [make(name, ON_IMDB, seed, options) for seed in range(options.seeds)]
        ours = [held_out_accuracy(model, train, test) for model in models]
        rows.append((name, f"{paper:.2f}", summary(ours)))
    header = ["model", "paper", f"ours: mean (range) of {options.seeds} seeds"]
    print_table("Table 1. IMDB accuracy, %", header, rows)


def table2(options: Any) -> None:
    pairs = [tokenised(*load_newsgroups(pair)) for pair in NEWSGROUP_PAIRS]
    rows = []
    for name, (_, _, _, *papers) in MODELS.items():
        models = [make(name, ON_NEWS, seed, options) for seed in range(options.seeds)]
        row = [name]
        for pair, paper in zip(pairs, papers, strict=True):
            ours = [cross_validated_accuracy(model, pair) for model in models]
            row += [f"{paper:.2f}", summary(ours)]
        rows.append(row)
    header = ["model", "comp: paper", "ours", "sci: paper", "ours"]
    print_table("Table 2. Newsgroup pairs, accuracy, %", header, rows)


def table3(options: Any) -> None:
    corpus = Corpus.from_texts(load_newsgroups()[0])
    rows = []
    for column, name in enumerate(["PV-DBOW", "TPD-5"]):
        # As many posts as 2% of a pair. The miner drops headers and signatures.
        model = make(name, {"theta0": 2.0, "min_support": 36}, 0, options).fit(corpus)
        for word, theirs in NEIGHBOURS.items():
            ranked = [
                other for other, _ in model.most_similar(word, len(model.vocabulary_))
            ]
            rows.append((word, name, theirs[column], " ".join(ranked[:5])))
            if word == "ibm":
                ranks = f"{ranked.index('macintosh') + 1}, {ranked.index('mac') + 1}"
                papers = ["23, 34", "beyond 40"][column]
                rows.append(("ibm: ranks of macintosh, mac", name, papers, ranks))
    header = ["word", "model", "paper", "ours"]
    print_table("Table 3. Nearest words in 20 Newsgroups", header, sorted(rows))


def order(options: Any) -> None:
    """Train on all 50,000 reviews, and classify the vectors as they were trained."""
    (train, y_train), (test, y_test) = load_imdb("train"), load_imdb("test")
    corpus, y = tokenised(train + test, np.append(y_train, y_test))
    in_train = np.arange(len(y)) < len(train)
    mixed = np.random.default_rng(0).permutation(len(y))
    by_label = mixed[np.argsort(y[mixed], kind="stable")]

    def accuracy(vectors: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> float:
        known, vectors = in_train[rows], normalize(vectors)
        fitted = classifier().fit(vectors[known], labels[known])
        return 100 * fitted.score(vectors[~known], labels[~known])

    results = []
    for name, rows, labels, shuffle in [
        ("grouped by label", by_label, y[by_label], False),
        ("grouped by label, shuffle=True", by_label, y[by_label], True),
        ("grouped by a random label", mixed, np.arange(len(y)) < len(y) // 2, False),
    ]:
        model = make("PV-DBOW", {}, 0, options, window=0, shuffle=shuffle)
        inferred = model.fit_transform(corpus[rows])
        scores = [
            accuracy(v, rows, labels) for v in (model.document_vectors_, inferred)
        ]
        results.append((name, *scores))
    header = ["documents", "vectors as trained", "transform"]
    print_table("Document order: PV-DBOW, IMDB accuracy, %", header, results)


def main() -> None:
    parts = {part.__name__: part for part in (table1, table2, table3, order)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--passes", type=int, default=10)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--paper-weights",
        action="store_true",
        help="give all terms weight 1, as the paper does; several times slower",
    )
    options = parser.parse_args()
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()

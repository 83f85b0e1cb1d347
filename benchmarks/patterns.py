"""TPDMiner against CountVectorizer and pyfim.

python -m benchmarks.patterns [speed] [defaults] [features]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import fim
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks._data import load_imdb, load_newsgroups, load_records
from benchmarks._measure import added_memory, print_table, timed
from skprior import TPDMiner

UNCAPPED = {"max_patterns": None, "max_candidates": None}


def measure(miner: TPDMiner, X: Any, repeats: int = 3) -> tuple[float, int, int]:
    """Give the seconds, the added megabytes and the number of patterns of a fit."""
    megabytes, _ = added_memory(partial(miner.fit, X))
    seconds, _ = timed(partial(miner.fit, X), repeats)
    return seconds, round(megabytes), len(miner.patterns_)


def speed() -> None:
    texts, _ = load_imdb("train")
    header = ["threads", "seconds", "MB", "patterns", "peer seconds"]

    peer, _ = timed(partial(CountVectorizer().fit_transform, texts), 3)
    rows = []
    for n_jobs in (1, 2):
        miner = TPDMiner(
            (2, 5), theta0=1.4, max_features=10_000, n_jobs=n_jobs, **UNCAPPED
        )
        result = measure(miner, texts)
        rows.append([n_jobs, *result, peer, result[0] / peer])
    title = "TPD to order 5 from raw text, against CountVectorizer"
    print_table(title, [*header, "time / peer (goal: at most 2)"], rows)

    # Both get the same token lists, and pyfim's fastest form of them: no repeats.
    analyse = CountVectorizer(stop_words="english").build_analyzer()
    documents = [sorted(set(analyse(text))) for text in texts]
    eclat = partial(fim.eclat, documents, supp=-100, zmin=2, zmax=5)
    peer, expected = timed(eclat, 3)
    rows = []
    for n_jobs in (1, 2):
        miner = TPDMiner(
            (2, 5), method="apriori", min_support=0.004, n_jobs=n_jobs, **UNCAPPED
        )
        result = measure(miner, documents)
        rows.append([n_jobs, *result, peer, peer / result[0]])
    title = "Apriori to order 5 from token lists, against pyfim's eclat"
    print_table(title, [*header, "speed-up (goal: at least 2)"], rows)

    spelling, patterns = timed(lambda: list(miner.patterns_))
    found = dict(zip(patterns, miner.support_.tolist(), strict=True))
    if found != {tuple(sorted(words)): support for words, support in expected}:
        raise SystemExit("TPDMiner and pyfim found different sets.")
    print(f"The sets and supports agree. Building every tuple takes {spelling:.1f} s.")


def defaults() -> None:
    texts, _ = load_newsgroups()
    rows, strongest = [], []
    for skip in ("auto", False):
        miner = TPDMiner(skip_boilerplate=skip)
        result = measure(miner, texts, 1)
        seconds, _ = timed(partial(miner.transform, texts))
        words = len(miner.vocabulary_), len(miner.boilerplate_words_)
        rows.append([skip, *result, seconds, *words])
        strongest.append([" ".join(pattern) for pattern in miner.patterns_[:20]])
    header = ["skip_boilerplate", "seconds", "MB", "patterns", "transform seconds"]
    print_table("Defaults on all newsgroups", [*header, "words", "skipped"], rows)
    header = ["default", "skip_boilerplate=False"]
    print_table("The strongest", header, zip(*strongest, strict=True))


def features() -> None:
    posts = [post for post in load_records("newsgroups") if post["split"] == "train"]
    corpora = {
        "newsgroups": ([p["text"] for p in posts], [p["group"] for p in posts]),
        "imdb": load_imdb("train"),
    }
    rows = [[name, *row] for name in corpora for row in classify(*corpora[name])]
    header = ["corpus", "max_patterns", "patterns", "TF-IDF", "both"]
    print_table("Accuracy on 30% of the training set", header, rows)


def classify(texts: list[str], labels: Any) -> list[list[Any]]:
    *parts, y_fit, y_held = train_test_split(
        texts, labels, test_size=0.3, random_state=0
    )

    def score(X_fit: Any, X_held: Any) -> float:
        model = LinearSVC(C=0.3, tol=1e-2, dual=True, random_state=0)
        return model.fit(X_fit, y_fit).score(X_held, y_held)

    tfidf = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(parts[0])
    words = [tfidf.transform(part) for part in parts]
    baseline, rows = score(*words), []
    for max_patterns in (1000, 10_000, 100_000):
        miner = TPDMiner(max_patterns=max_patterns, skip_boilerplate=True).fit(parts[0])
        marks = [normalize(miner.transform(part)) for part in parts]
        both = [sparse.hstack([words[i], 0.3 * marks[i]], "csr") for i in (0, 1)]
        rows.append([max_patterns, score(*marks), baseline, score(*both)])
    return rows


if __name__ == "__main__":
    sections: dict[str, Callable[[], None]] = {
        section.__name__: section for section in (speed, defaults, features)
    }
    if not set(sys.argv[1:]) <= set(sections):
        raise SystemExit(__doc__)
    for name in sys.argv[1:] or sections:
        sections[name]()

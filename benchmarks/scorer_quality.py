"""ConceptScorer against people's codes, beside its peers.

python -m benchmarks.scorer_quality [--only PART ...] [--encoder NAME] [--tasks ...]
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV

from benchmarks._coded import IN_OTHER_LANGUAGES, POSITIONS, Task, load_tasks
from benchmarks._concepts import Poles, records
from benchmarks._measure import print_table
from skprior import ConceptScorer, Corpus

# The number of labels, and of samples of that size.
DRAWS = {32: 6, 128: 4, 512: 1}
N_CHECKS = 20

Figures = dict[str, dict[str, float]]


class Study:
    """Keeps one warm scorer for each task, so that all parts share its encodings."""

    def __init__(self, encoder: Any, names: list[str] | None, seed: int = 0) -> None:
        self.encoder, self.seed = encoder, seed
        self.tasks = {
            name: task
            for name, task in load_tasks().items()
            if (
                name in names if names else not (encoder and name in IN_OTHER_LANGUAGES)
            )
        }
        self.bipolar = {n: t for n, t in self.tasks.items() if t.poles["negative"]}
        self._scorers: dict[str, ConceptScorer] = {}

    def make(self, poles: Poles) -> ConceptScorer:
        return ConceptScorer(
            poles, encoder=self.encoder, warm_start=True, random_state=self.seed
        )

    def fit(self, name: str, y: NDArray | None = None) -> ConceptScorer:
        task = self.tasks[name]
        scorer = self._scorers.setdefault(name, self.make(task.poles))
        return scorer.fit(task.texts, y, unlabeled=task.unlabeled)


def show(title: str, figures: Figures) -> None:
    """Print a row for each task and a column for each key, and their means."""
    names = list(next(iter(figures.values())))
    rows = [[name, *(float(f[name]) for f in figures.values())] for name in names]
    means = [float(np.mean(list(f.values()))) for f in figures.values()]
    print_table(title, ["task", *figures], [*rows, ["mean", *means]])


def learning_curve(task: Task, score: Callable[[NDArray], NDArray]) -> dict[str, float]:
    """Average the agreement of ``score(coded rows)`` over the draws of each size."""
    curve = {}
    for n_coded, n_draws in DRAWS.items():
        draws = [task.draw(n_coded, seed) for seed in range(n_draws)]
        found = [task.agreement(score(rows), test) for rows, test in draws]
        curve[str(n_coded)] = float(np.mean(found))
    return curve


def coded(study: Study) -> None:
    figures: Figures = defaultdict(dict)
    for name, task in study.bipolar.items():
        figures["0"][name] = task.agreement(study.fit(name).scores_)
        curve = learning_curve(
            task, lambda rows, n=name, t=task: study.fit(n, t.labels(rows)).scores_
        )
        for size, figure in curve.items():
            figures[size][name] = figure
    show("ConceptScorer: agreement, by the number of labels", figures)


def ridge_on(features: Any, truth: NDArray) -> Callable[[NDArray], NDArray]:
    """Give ridge regression whose penalty is chosen by leaving one out."""
    penalties = np.logspace(-1, 2, 7)
    return lambda rows: (
        RidgeCV(penalties).fit(features[rows], truth[rows]).predict(features)
    )


def peers(study: Study) -> None:
    figures: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))
    for name, task in study.bipolar.items():
        if study.encoder is None:
            words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
            letters = TfidfVectorizer(
                analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True
            )
            features = {
                "TF-IDF of words": words.fit_transform(task.texts),
                "TF-IDF of characters": letters.fit_transform(task.texts),
            }
        else:  # The scorer's own vectors, so that long texts are read whole here too.
            seen = study.fit(name)._seen
            features = {"the encoder": seen.encoded}
            axis = seen.features.anchor_weights["encoder"]
            figures["the encoder"]["0"][name] = task.agreement(seen.encoded @ axis)
        for kind, rows in features.items():
            for size, figure in learning_curve(
                task, ridge_on(rows, task.truth)
            ).items():
                figures[kind][size][name] = figure
    for kind, found in figures.items():
        show(f"Ridge regression on {kind} (at 0, projection on the anchors)", found)


def one_pole(study: Study) -> None:
    figures: Figures = defaultdict(dict)
    for name in sorted({"arousal", "populism", "incivility"} & study.tasks.keys()):
        task = study.tasks[name]
        anchors = task.poles["positive"]
        scorer = study.make({"positive": anchors}).fit(
            task.texts, unlabeled=task.unlabeled
        )
        figures["ConceptScorer"][name] = task.agreement(scorer.scores_)
        counts = [sum(map(d.count, anchors)) for d in Corpus.from_texts(task.texts)]
        figures["counting"][name] = task.agreement(np.array(counts))
    show("The positive pole alone, without labels", figures)


def positions(study: Study) -> None:
    figures: Figures = defaultdict(dict)
    for name, (corpus, field, poles) in POSITIONS.items():
        texts, by = ([row[key] for row in records(corpus)] for key in ("text", "group"))
        gold = {r["group"]: r[field] for r in records(f"{corpus}_gold") if field in r}
        scorer = study.make(poles).fit(texts)
        table, codes = (
            scorer.positions(texts, by),
            np.unique(by, return_inverse=True)[1],
        )
        documents = list(Corpus.from_texts(texts))
        high, low = (
            np.bincount(codes, [sum(map(d.count, words)) for d in documents]) + 0.5
            for words in poles.values()
        )
        rows = np.searchsorted(table["by"], list(gold))
        for method, places in {
            "positions": table["score"],
            "mean score": np.bincount(codes, scorer.scores_) / table["n_documents"],
            "log ratio of counts": np.log(high / low),
        }.items():
            figures[method][name] = np.corrcoef(places[rows], list(gold.values()))[0, 1]
    show("Correlation with expert surveys and roll calls", figures)


def coded_positions(study: Study) -> None:
    """Place the UK manifestos, given the crowd's codes for some economic sentences."""
    corpus, field, poles = POSITIONS["UK economic"]
    texts, by = ([row[key] for row in records(corpus)] for key in ("text", "group"))
    gold = {row["group"]: row[field] for row in records(f"{corpus}_gold")}
    crowd = {
        tuple(row["text"].split()): row["label"]
        for row in records("labelled")
        if row["set"] == "economy"
    }
    truth = np.array([crowd.get(tuple(text.split()), np.nan) for text in texts])
    scorer, rows = study.make(poles), []
    for n_coded in DRAWS:
        found = []
        for rng in map(np.random.default_rng, range(N_CHECKS)):
            chosen = rng.permutation(np.flatnonzero(~np.isnan(truth)))[:n_coded]
            y = np.where(np.isin(np.arange(len(texts)), chosen), truth, np.nan)
            table = scorer.fit(texts, y).positions(texts, by)
            places = table["score"][np.searchsorted(table["by"], list(gold))]
            found.append(np.corrcoef(places, list(gold.values()))[0, 1])
        rows.append([n_coded, np.mean(found), min(found), max(found)])
    title = f"Correlation with experts' economic positions, {N_CHECKS} draws"
    print_table(title, ["labels", "mean", "least", "most"], rows)


def calibration(study: Study) -> None:
    """Compare probabilities with outcomes in ten bins of equal width."""
    figures: Figures = defaultdict(dict)
    for name, task in study.tasks.items():
        if not task.is_binary:
            continue
        draws = []
        for seed in range(N_CHECKS):
            rows, test = task.draw(128, seed)
            shares = (task.labels(rows) - task.truth.min()) / np.ptp(task.truth)
            p = study.fit(name, shares).scores_[test]
            draws.append((p, task.truth[test] == task.truth.max()))
        figures["one fit"][name] = np.mean([calibration_error(*d) for d in draws])
        figures["all fits pooled"][name] = calibration_error(*np.hstack(draws))
        rng = np.random.default_rng(0)
        perfect = [calibration_error(p, rng.random(len(p)) < p) for p, _ in draws]
        figures["a perfect fit"][name] = np.mean(perfect)
    show(f"Expected calibration error at 128 labels, {N_CHECKS} draws", figures)


def calibration_error(p: NDArray, outcomes: NDArray) -> float:
    return float(np.abs(np.bincount((p * 10).astype(int), outcomes - p)).sum() / len(p))


def coverage(study: Study) -> None:
    figures: Figures = defaultdict(dict)
    for name, task in study.bipolar.items():
        for n_coded, n_draws in {32: 10, 128: 5, 512: 1}.items():
            found = []
            for seed in range(n_draws):
                rows, test = task.draw(n_coded, seed)
                scorer = study.fit(name, task.labels(rows))
                scores, std = scorer.predict(
                    [task.texts[i] for i in test], return_std=True
                )
                found.append(np.mean(np.abs(scores - task.truth[test]) < 1.645 * std))
            figures[str(n_coded)][name] = np.mean(found)
    show("Coverage of 90% intervals, by the number of labels", figures)


def shuffled(study: Study) -> None:
    """Code 128 documents at random, as they are and with three copies of each."""
    figures: Figures = defaultdict(dict)
    for name, task in study.bipolar.items():
        for n_copies in 1, 3:
            texts, scorer, tables = (
                task.texts[::3] * n_copies,
                study.make(task.poles),
                [],
            )
            for rng in map(np.random.default_rng, range(N_CHECKS)):
                y = np.full(len(task.texts[::3]), np.nan)
                y[rng.permutation(len(y))[:128]] = rng.permutation(task.truth)[:128]
                tables.append(scorer.fit(texts, np.tile(y, n_copies)).validation_)
            for column, values in {
                "r": [table["correlation"][1] for table in tables],
                "low > 0": [table["low"][1] > 0 for table in tables],
                "high < 0": [table["high"][1] < 0 for table in tables],
            }.items():
                figures[f"x{n_copies}: {column}"][name] = np.mean(values)
    show(f"validation_ with shuffled labels, {N_CHECKS} draws", figures)


def main() -> None:
    agreements = coded, peers, one_pole, positions, coded_positions
    checks = calibration, coverage, shuffled
    parts = {part.__name__: part for part in (*agreements, *checks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--encoder", help="a sentence-transformers model")
    parser.add_argument(
        "--tasks", nargs="+", help="with an encoder, English by default"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # Small corpora lack some anchors.
    study = Study(options.encoder, options.tasks, options.seed)
    for name in options.only:
        parts[name](study)


if __name__ == "__main__":
    main()

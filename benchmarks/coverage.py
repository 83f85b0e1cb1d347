"""How often bootstrap intervals cover the mean score of fits on fresh corpora.

Corpora come from one simulated language, in which each document has a mood and
each word leans towards one mood by its own amount. The target of a word's interval
is its mean score over many independent corpora. An interval that is NaN counts as
a miss.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from benchmarks._data import load_imdb, load_word_lists
from benchmarks._measure import print_table
from skprior import (
    BootstrapEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)

N_TOPICS = 4
N_ANCHORS = 8


@dataclass(frozen=True)
class Language:
    """Zipfian words whose use depends on mood, topic, time and speaker."""

    n_words: int = 300
    n_documents: int = 1200
    length: int = 40
    n_slices: int = 1
    n_speakers: int | None = None

    @property
    def words(self) -> list[str]:
        return [f"w{rank}" for rank in range(self.n_words)]

    @property
    def anchors(self) -> dict[str, dict[str, list[str]]]:
        words = self.words[: 2 * N_ANCHORS]
        return {"mood": {"positive": words[::2], "negative": words[1::2]}}

    @property
    def ordinary_words(self) -> list[str]:
        return self.words[2 * N_ANCHORS :]

    def sample(self, seed: int) -> tuple[list, NDArray[np.int64]]:
        """Give a fresh corpus, with fresh speakers, and each document's speaker."""
        fixed, fresh = np.random.default_rng(0), np.random.default_rng([1, seed])
        lean, trend = fixed.normal(0, [[0.7], [0.5]], (2, self.n_words))
        lean[: 2 * N_ANCHORS], trend[: 2 * N_ANCHORS] = [1.2, -1.2] * N_ANCHORS, 0
        topics = fixed.normal(0, 0.7, (N_TOPICS, self.n_words))

        n = self.n_documents
        speakers = np.arange(n) % (self.n_speakers or n)
        times = speakers % self.n_slices
        lean = lean + np.outer(times / self.n_slices, trend)
        if self.n_speakers:
            lean += fresh.normal(0, 0.8, (self.n_speakers, self.n_words))[speakers]
        logits = fresh.choice([-1, 1], (n, 1)) * lean
        logits += topics[fresh.integers(N_TOPICS, size=n)]
        weights = np.exp(logits) / (np.arange(self.n_words) + 10)
        words = np.array(self.words)
        documents = [
            fresh.choice(words, self.length, p=row / row.sum()).tolist()
            for row in weights
        ]
        if self.n_slices > 1:
            return list(zip(documents, times.tolist(), strict=True)), speakers
        return documents, speakers

    def model(self, seed: int, **params: object) -> object:
        params = {"n_components": 10, "max_iter": 5, "subsample": None, **params}
        kind = DynamicPriorEmbedding if self.n_slices > 1 else PriorBernoulliEmbedding
        return kind(anchors=self.anchors, min_count=1, random_state=seed, **params)


class Reviews:
    """Real text: each corpus is 3,000 reviews drawn from IMDB's 100,000."""

    n_slices = 1

    def __init__(self) -> None:
        parts = ("train", "test", "unlabeled")
        self.pool = Corpus.from_texts(t for part in parts for t in load_imdb(part)[0])
        self.anchors = {"sentiment": load_word_lists()["anchors"]["sentiment"]}
        common = PriorBernoulliEmbedding(1, max_features=2000, max_iter=1).fit(
            self.pool
        )
        anchors = {word for pole in self.anchors["sentiment"].values() for word in pole}
        self.ordinary_words = [w for w in common.vocabulary_ if w not in anchors]

    def sample(self, seed: int) -> tuple[Corpus, None]:
        rows = np.random.default_rng(seed).integers(len(self.pool), size=3000)
        return self.pool[rows], None

    def model(self, seed: int) -> object:
        # Every sample lacks a few rare anchors. Set here to reach joblib's workers.
        warnings.filterwarnings("ignore", "Anchors not used")
        return PriorBernoulliEmbedding(
            20, anchors=self.anchors, max_iter=5, random_state=seed
        )


def measure_coverage(
    language: Language | Reviews,
    n_corpora: int,
    n_trials: int,
    *,
    use_groups: bool = False,
    n_jobs: int | None = None,
    **params: object,
) -> tuple[NDArray[np.bool_], float]:
    """Tell which 95% intervals cover, and give the standard error over the true one."""
    words, is_dynamic = language.ordinary_words, language.n_slices > 1

    def scores(seed: int) -> NDArray[np.float32]:
        model = language.model(seed, **params).fit(language.sample(seed)[0])
        return model.trajectory(words) if is_dynamic else model.word_scores(words)

    def intervals(seed: int) -> dict[str, NDArray[np.float64]]:
        X, speakers = language.sample(seed)
        bootstrap = BootstrapEmbedding(language.model(seed, **params))
        bootstrap.fit(X, groups=speakers if use_groups else None)
        if is_dynamic:
            return bootstrap.trajectory_intervals(words)
        return bootstrap.word_intervals(words)

    run = Parallel(n_jobs)
    fits = np.array(run(delayed(scores)(seed) for seed in range(n_corpora)))
    tables = run(delayed(intervals)(n_corpora + trial) for trial in range(n_trials))
    target = np.nanmean(fits, axis=0)
    covered = np.array([(t["low"] <= target) & (target <= t["high"]) for t in tables])
    std_ratios = [table["std"] / np.nanstd(fits, axis=0, ddof=1) for table in tables]
    return covered, float(np.nanmedian(std_ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=40, help="fits in the target")
    parser.add_argument("--trials", type=int, default=5, help="bootstraps to judge")
    parser.add_argument("--jobs", type=int, default=None)
    parser.add_argument("--imdb", action="store_true", help="sample real reviews")
    options = parser.parse_args()

    speakers = Language(n_speakers=12)
    settings = [
        ("static", Language(), {}),
        ("static, truncated prior", Language(), {"prior": "truncated"}),
        (
            "static, defaults for training",
            Language(),
            {"max_iter": "auto", "subsample": 1e-3},
        ),
        ("dynamic, 4 slices", Language(n_slices=4), {}),
        ("12 speakers, with groups", speakers, {"use_groups": True}),
        ("12 speakers, without groups", speakers, {}),
    ]
    if options.imdb:
        settings = [("IMDB reviews", Reviews(), {})]
    rows = []
    for name, language, params in settings:
        covered, ratio = measure_coverage(
            language, options.corpora, options.trials, n_jobs=options.jobs, **params
        )
        by_trial = covered.reshape(len(covered), -1).mean(axis=1)
        error = by_trial.std(ddof=1) / np.sqrt(len(by_trial))
        common, *_, rare = (x.mean() for x in np.array_split(covered, 4, axis=1))
        rows.append([name, by_trial.mean(), error, common, rare, ratio])
    header = ["setting", "coverage", "+-", "commonest 1/4", "rarest 1/4", "std / true"]
    print_table("Coverage of 95% intervals from 20 resamples", header, rows)


if __name__ == "__main__":
    main()

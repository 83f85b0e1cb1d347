"""Do intervals cover, do tests keep their level, and how much power do they have?

The target of an interval is the mean of its estimate over many independent corpora.
An interval that is NaN counts as a miss. A test's level is measured where slices mean
nothing, and its power where an effect is planted; see ``_speeches.Language``.
"""

import argparse
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Memory, Parallel, delayed
from numpy.typing import NDArray

from benchmarks._data import load_imdb, load_word_lists
from benchmarks._measure import print_table
from benchmarks._speeches import Language, separate_speakers, terms_of_office
from skprior import BootstrapEmbedding, Corpus, PriorBernoulliEmbedding
from skprior.inspection import difference_test, drift_test


def speeches(plan: Any, n_slices: int, is_categorical: bool = False) -> Language:
    return Language(
        60, length=30, n_slices=n_slices, plan=plan, is_categorical=is_categorical
    )


_UNEQUAL = separate_speakers((12, 16), (6, 16), (3, 16))
_IN_ALL = tuple((speaker, at, 12) for speaker in range(8) for at in range(3))
SETTINGS: dict[str, tuple[Language, dict[str, Any]]] = {
    "static": (speeches(separate_speakers((8, 16), (8, 16)), 1), {}),
    "two a slice": (speeches(separate_speakers(*[(2, 24)] * 6), 6), {"sigma_d": 1.0}),
    "terms": (speeches(terms_of_office(16, 6, 3, 8), 6), {}),
    "unequal": (speeches(_UNEQUAL, 3, True), {}),
    "prolific": (speeches(separate_speakers((4, 40), (20, 8)), 2, True), {}),
    "in all": (speeches(_IN_ALL, 3, True), {}),
}


def other_speeches(language: Language, seed: int) -> tuple[list, NDArray[np.int64]]:
    """Give a corpus that no model has seen, by other speakers."""
    X, speakers = language.sample(2 * 10**6 + seed)
    return X, speakers + len(X)


def estimates(
    language: Language, params: dict[str, Any], probes: list, seed: int
) -> dict[str, Any]:
    """Give what each kind of interval is about, from one fit."""
    X, labels = language.sample(seed)[0], language.layout()[1]
    model = language.model(seed, **params).fit(X)
    means, new_means = (
        np.bincount(labels, model.transform(each)[:, -1]) / np.bincount(labels)
        for each in (X, other_speeches(language, seed)[0])
    )
    words = model.word_table(language.ordinary_words)["mood"]
    by_word = words.reshape(len(language.ordinary_words), -1).mean(axis=1)
    return {
        "word": words,
        "shared word": by_word,
        "word contrast": by_word[:-1:4] - by_word[1::4],
        "document": model.transform(probes)[:, -1],
        "mean": means,
        "mean contrast": means[:1] - means[-1:],
        "mean, new text": new_means,
        "mean contrast, new text": new_means[:1] - new_means[-1:],
    }


def fit_bootstrap(language: Language, params: dict[str, Any], seed: int) -> Any:
    X, speakers = language.sample(seed)
    return BootstrapEmbedding(language.model(seed, **params)).fit(X, groups=speakers)


def try_bootstrap(
    language: Language, params: dict[str, Any], probes: list, seed: int, cache: Memory
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the intervals that match ``estimates``, and the p-values of contrasts."""
    X, speakers = language.sample(seed)
    words, labels = language.ordinary_words, language.layout()[1]
    new, others = other_speeches(language, seed)
    fitted = cache.cache(fit_bootstrap)(language, params, seed)
    pairs = [
        fitted.word_contrast(*p) for p in zip(words[:-1:4], words[1::4], strict=True)
    ]
    contrast = fitted.document_contrast(X, labels, 0, labels.max(), groups=speakers)
    intervals = {
        "word": fitted.word_table(words),
        "shared word": fitted.word_intervals(words),
        "word contrast": {k: np.concatenate([p[k] for p in pairs]) for k in contrast},
        "document": fitted.document_intervals(probes),
        "mean": fitted.document_intervals(X, labels, groups=speakers),
        "mean contrast": contrast,
        "mean, new text": fitted.document_intervals(new, labels, groups=others),
        "mean contrast, new text": fitted.document_contrast(
            new, labels, 0, labels.max(), groups=others
        ),
    }
    pvalues: dict[str, Any] = {"document_contrast": contrast["pvalue"]}
    if language.n_slices > 1:
        kind = "category" if language.is_categorical else "time"
        ends: dict[str, Any] = {kind: (0, language.n_slices - 1)}
        pvalues["word_contrast"] = [
            fitted.word_contrast(word, **ends)["pvalue"] for word in tested(language)
        ]
    elif language.has_effect:
        pvalues["word_contrast"] = intervals["word contrast"]["pvalue"]
    else:
        pvalues["word_contrast"] = fitted.word_contrast(*words[-2:])["pvalue"]
    return intervals, pvalues


def tested(language: Language) -> list[str]:
    return language.planted_words if language.has_effect else language.ordinary_words


def try_shuffles(language: Language, params: dict[str, Any], seed: int) -> dict:
    X, speakers = language.sample(seed)
    test = difference_test if language.is_categorical else drift_test
    return {
        name: test(
            language.model(seed, **params),
            X,
            words=tested(language),
            whole_vector=whole_vector,
            groups=speakers,
        )["pvalue"]
        for name, whole_vector in [("permutation", False), ("whole_vector", True)]
    }


def quietly(function: Any, *arguments: Any) -> Any:
    with warnings.catch_warnings():
        expected = "Some resamples lack|No use of"
        warnings.filterwarnings("ignore", expected)
        return function(*arguments)


def study(
    language: Language, params: dict[str, Any], options: argparse.Namespace
) -> tuple[list[list[Any]], list[list[Any]]]:
    """Give the rows of the table of intervals, and of that of tests."""
    probes = language.sample(10**6)[0][::10]
    n_trials, run = options.trials, Parallel(options.jobs)
    cache = Memory(options.cache, verbose=0)

    def try_all(language: Language, n: int) -> tuple[list, list]:
        each = delayed(quietly)
        found = run(
            each(try_bootstrap, language, params, probes, s, cache) for s in range(n)
        )
        pvalues = [pair[1] for pair in found]
        if language.n_slices > 1 and not options.no_shuffles:
            seeds = range(max(n // 2, 2))
            pvalues += run(each(try_shuffles, language, params, s) for s in seeds)
        return [pair[0] for pair in found], pvalues

    fits = run(
        delayed(estimates)(language, params, probes, seed)
        for seed in range(n_trials, 2 * n_trials)
    )
    tables, null = try_all(language, n_trials)
    _, planted = try_all(replace(language, has_effect=True), max(n_trials // 5, 2))

    interval_rows = []
    for kind in fits[0]:
        truths = np.array([each[kind] for each in fits])
        score, low, high, std = (
            np.array([t[kind][column] for t in tables])
            for column in ("score", "low", "high", "std")
        )
        target, spread = truths.mean(axis=0), np.std([*truths, *score], axis=0, ddof=1)
        covered = ((low <= target) & (target <= high)).mean(axis=1)
        ratio = np.nanmedian(np.sqrt(np.nanmean(std**2, axis=0)) / spread)
        sure = np.mean((low > 0) | (high < 0))
        interval_rows.append([kind, *with_error(covered), ratio, sure])

    def rejections(trials: list, name: str) -> list[Any]:
        return [np.mean(np.array(p[name]) <= 0.05) for p in trials if name in p]

    test_rows = [
        [name, *with_error(rejections(null, name)), np.mean(rejections(planted, name))]
        for name in {**null[0], **null[-1]}
    ]
    return interval_rows, test_rows


def with_error(shares: Any) -> tuple[float, float]:
    return np.mean(shares), np.std(shares, ddof=1) / np.sqrt(len(shares))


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

    def model(self, seed: int) -> Any:
        # Every sample lacks a few rare anchors. Set here to reach joblib's workers.
        warnings.filterwarnings("ignore", "Anchors not used")
        return PriorBernoulliEmbedding(
            20, anchors=self.anchors, n_views=1, max_iter=5, random_state=seed
        )


def measure_coverage(
    language: Language | Reviews,
    n_corpora: int,
    n_trials: int,
    *,
    use_groups: bool = False,
    n_jobs: int | None = None,
    **params: Any,
) -> tuple[NDArray[np.bool_], float]:
    """Tell which 95% intervals cover, and give the standard error over the true one."""
    words, has_times = language.ordinary_words, language.n_slices > 1

    def scores(seed: int) -> NDArray[np.float32]:
        model = language.model(seed, **params).fit(language.sample(seed)[0])
        return model.trajectory(words) if has_times else model.word_scores(words)

    def intervals(seed: int) -> dict[str, NDArray[np.float64]]:
        X, speakers = language.sample(seed)
        bootstrap = BootstrapEmbedding(language.model(seed, **params))
        bootstrap.fit(X, groups=speakers if use_groups else None)
        if has_times:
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
    parser.add_argument("settings", nargs="*", help=f"any of {list(SETTINGS)}")
    parser.add_argument("--trials", type=int, default=100, help="corpora a setting")
    parser.add_argument("--jobs", type=int, default=None)
    parser.add_argument("--no-shuffles", action="store_true", help="only bootstraps")
    parser.add_argument(
        "--cache", help="a folder for the bootstraps, to compare formulas on the same"
    )
    parser.add_argument("--imdb", action="store_true", help="sample real reviews")
    options = parser.parse_args()

    if options.imdb:
        covered, ratio = measure_coverage(Reviews(), 40, 5, n_jobs=options.jobs)
        row = [*with_error(covered.mean(axis=1)), ratio]
        print_table("Words in IMDB reviews", ["coverage", "+-", "std / true"], [row])
        return
    for name in options.settings or SETTINGS:
        intervals, tests = study(*SETTINGS[name], options)
        header = ["of", "coverage", "+-", "std / true", "excludes 0"]
        print_table(f"{name}: 95% intervals", header, intervals)
        print_table(f"{name}: tests at 5%", ["test", "level", "+-", "power"], tests)


if __name__ == "__main__":
    main()

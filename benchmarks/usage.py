"""Change of meaning: agreement with people, planted words, false positives and cost."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.stats import spearmanr

from benchmarks._data import load_records
from benchmarks._measure import added_memory, print_table
from benchmarks._speeches import Language, separate_speakers, terms_of_office
from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior.inspection import difference_test, drift_test, usage_change, usage_words

LANGUAGES = "en", "de", "la"
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MADE_UP = "flurb"
BANDS = [50, 150, 500]


def cpu(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def fit(texts: list[Any]) -> tuple[PriorBernoulliEmbedding, Corpus, float]:
    corpus = Corpus.from_texts(texts)
    seconds, model = cpu(lambda: PriorBernoulliEmbedding(random_state=0).fit(corpus))
    return model, corpus, seconds


def judged(language: str) -> tuple[list[list[str]], Any, dict[str, float]]:
    """Give the sentences, whether each is of the later period, and people's ratings."""
    records = load_records(f"change_{language}")
    times = np.array([r["time"] for r in records])
    gold = {r["word"]: r["rating"] for r in load_records(f"change_{language}_gold")}
    return [r["text"].split() for r in records], times == times.max(), gold


def agreement(words: Any, changes: Any, gold: dict[str, float]) -> float:
    return float(spearmanr(changes, [gold[word] for word in words])[0])


def people() -> None:
    rows = []
    for language in LANGUAGES:
        texts, late, gold = judged(language)
        model, corpus, fitting = fit(texts)
        seconds, table = cpu(partial(usage_change, model, corpus, late, words=gold))
        rho = agreement(table["word"], table["change"], gold)
        rows.append([language, rho, fitting, seconds])
    header = ["language", "Spearman", "CPU s, fit", "CPU s, usage_change"]
    print_table("usage_change against people's judgements", header, rows)


def procrustes() -> None:
    """Fit skip-gram to each period, rotate one onto the other, and take cosines."""
    from gensim.models import Word2Vec

    rows = []
    for language in LANGUAGES:
        texts, late, gold = judged(language)
        start = time.process_time()
        early, later = (
            Word2Vec([texts[i] for i in np.flatnonzero(side)], sg=1, workers=1).wv
            for side in (~late, late)
        )
        shared = [word for word in early.index_to_key if word in later]
        a, b = (vectors[shared] for vectors in (early, later))
        a, b = (unit(unit(each) - unit(each).mean(axis=0)) for each in (a, b))
        cosines = (a @ orthogonal_procrustes(a, b)[0] * b).sum(axis=1)
        moved = dict(zip(shared, 1 - cosines, strict=True))
        rho = agreement(gold, [moved[word] for word in gold], gold)
        rows.append([language, rho, time.process_time() - start])
    print_table("gensim with Procrustes", ["language", "Spearman", "CPU s"], rows)


def unit(rows: Any) -> Any:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def encoder(n_passages: int = 20) -> None:
    """Describe the same sample of passages by an encoder and by the word model."""
    from sentence_transformers import SentenceTransformer

    network, rng, rows = SentenceTransformer(ENCODER), np.random.default_rng(0), []
    for language in LANGUAGES:
        texts, late, gold = judged(language)
        uses: dict[Any, list] = {(word, s): [] for word in gold for s in (False, True)}
        for tokens, side in zip(texts, late, strict=True):
            for at in (at for at, token in enumerate(tokens) if token in gold):
                uses[tokens[at], side].append(tokens[max(at - 10, 0) : at + 11])
        drawn = [
            (word, side, passages[i])
            for (word, side), passages in uses.items()
            for i in rng.permutation(len(passages))[:n_passages]
        ]
        words, sides = (np.array([row[i] for row in drawn]) for i in (0, 1))
        passages = [row[2] for row in drawn]
        # The English targets carry their part of speech.
        plain = [" ".join(token.split("_")[0] for token in p) for p in passages]
        seconds, vectors = cpu(
            partial(network.encode, plain, normalize_embeddings=True)
        )
        for side in sides, ~sides:
            vectors[side] -= vectors[side].mean(axis=0)
        moved = [
            distance(vectors[(words == w) & sides], vectors[(words == w) & ~sides])
            for w in gold
        ]
        table = usage_change(fit(texts)[0], passages, sides, words=gold)
        ours = agreement(table["word"], table["change"], gold)
        rows.append([language, len(drawn), agreement(gold, moved, gold), seconds, ours])
    header = ["language", "passages", "encoder", "its CPU s", "usage_change"]
    print_table(f"{n_passages} passages a word and period", header, rows)


def distance(first: Any, second: Any) -> float:
    """Give the means' squared distance, less its noise, over their squared lengths."""
    means = np.array([first.mean(axis=0), second.mean(axis=0)])
    noise = sum(each.var(axis=0, ddof=1).sum() / len(each) for each in (first, second))
    return (np.square(means[0] - means[1]).sum() - noise) / np.square(means).sum()


def addresses() -> tuple[list[str], dict[str, Any]]:
    lines = [(p, r) for r in load_records("sotu") for p in r["text"].splitlines() if p]
    keys = "year", "president", "date"
    labels = {key: np.array([r[key] for _, r in lines]) for key in keys}
    return [paragraph for paragraph, _ in lines], labels


def history() -> None:
    texts, labels = addresses()
    model, corpus, _ = fit(texts)
    years, rows = labels["year"], []
    for name, by, groups in (
        ("before or from 1900", years >= 1900, None),
        ("half centuries", years // 50 * 50, None),
        ("decades", years // 10 * 10, None),
        ("years", years, None),
        ("years, presidents as groups", years, labels["president"]),
    ):
        table = usage_change(model, corpus, by, groups=groups)
        rho = spearmanr(table["change"], table["count"])[0]
        rows.append([name, len(table["word"]), rho, " ".join(table["word"][:20])])
    print_table("State of the Union", ["by", "words", "with count", "first"], rows)
    rows = [
        [word, *usage_words(model, corpus, years >= 1900, word, 5)["words"]]
        for word in rows[0][-1].split()
    ]
    print_table("The first twenty", ["word", "before 1900", "from 1900"], rows)


def planted() -> None:
    """Let a made-up word mean "education" in some manifestos, "health" in others."""
    records = [r for r in load_records("manifestos") if r["party"] in ("Lab", "Con")]
    parties, years = (np.array([r[key] for r in records]) for key in ("party", "year"))
    cases: list[Any] = [
        (
            "party",
            parties,
            parties == "Lab",
            difference_test,
            CategoricalPriorEmbedding(),
        ),
        ("year", years, years < 1980, drift_test, DynamicPriorEmbedding(time_bins=6)),
    ]
    rows = []
    for name, labels, is_first, test, sliced in cases:
        texts, sources = [], []
        for row, tokens in enumerate(Corpus.from_texts(r["text"] for r in records)):
            hidden = "education" if is_first[row] else "health"
            tokens = [MADE_UP if token == hidden else token for token in tokens]
            texts += [tokens[at : at + 200] for at in range(0, len(tokens), 200)]
            sources += [row] * (len(texts) - len(sources))
        model, corpus, _ = fit(texts)
        pairs = list(zip(texts, labels[sources].tolist(), strict=True))
        calls = {
            "usage_change": partial(usage_change, model, corpus, labels[sources]),
            "usage_change, two sides": partial(
                usage_change, model, corpus, is_first[sources]
            ),
            test.__name__: partial(test, sliced, pairs, whole_vector=True),
        }
        for function, call in calls.items():
            for units, groups in ("passages", None), ("manifestos", sources):
                seconds, table = cpu(partial(call, groups=groups, random_state=0))
                at = table["word"].tolist().index(MADE_UP)
                rank = f"{at + 1} of {len(table['word'])}"
                p, q = (f"{table[key][at]:.1g}" for key in ("pvalue", "qvalue"))
                n_found = table["significant"].sum()
                rows.append([name, function, units, rank, p, q, n_found, seconds])
    header = ["by", "function", "units", "rank", "p", "q", "significant", "CPU s"]
    print_table("A made-up word", header, rows)


def shuffled(n_trials: int) -> Iterator[tuple[str, list[Any]]]:
    """Give labels at random to the paragraphs, speeches or presidents since 1900."""
    texts, labels = addresses()
    kept = np.flatnonzero(labels["year"] >= 1900)[::2]
    model, corpus, _ = fit([texts[row] for row in kept])
    rng, labels = (
        np.random.default_rng(0),
        labels | {"paragraph": np.arange(len(texts))},
    )
    for name, key, values in (
        ("paragraphs, 2 sides", "paragraph", ["a", "b"]),
        ("paragraphs, 9 to 1", "paragraph", ["a"] * 9 + ["b"]),
        ("paragraphs, 200 times", "paragraph", range(200)),
        ("speeches, 5 categories", "date", list("abcde")),
        ("presidents, 2 sides", "president", ["a", "b"]),
    ):
        groups = np.unique(labels[key][kept], return_inverse=True)[1]
        dealt = np.resize(values, groups.max() + 1)
        yield (
            name,
            [
                usage_change(
                    model, corpus, rng.permutation(dealt)[groups], groups=groups
                )
                for _ in range(n_trials)
            ],
        )


def simulated(n_trials: int) -> Iterator[tuple[str, list[Any]]]:
    """Draw speakers who each have a habit for every word; the slices mean nothing."""
    for name, plan in (
        ("20 and 20 speakers", separate_speakers((20, 40), (20, 40))),
        ("6 and 6 speakers", separate_speakers((6, 130), (6, 130))),
        ("5 prolific and 40 others", separate_speakers((5, 160), (40, 20))),
        ("40 speakers in 3 of 8 times", terms_of_office(40, 8, 3, 16)),
        (
            "30 speakers in both of 2",
            tuple((s, t, 26) for s in range(30) for t in (0, 1)),
        ),
    ):
        language = Language(600, length=50, n_slices=2, plan=plan)
        tables, model = [], None
        for seed in range(n_trials):
            pairs, speakers = language.sample(seed)
            texts, by = (list(column) for column in zip(*pairs, strict=True))
            model = model or fit(texts)[0]
            tables.append(usage_change(model, texts, by, groups=speakers))
        yield name, tables


def false_positives(n_trials: int = 40) -> None:
    bands = [f"under {edge}" for edge in BANDS] + ["more", "p <= .001", "any found"]
    for source in simulated, shuffled:
        rows = []
        for name, tables in source(n_trials):
            counts, p = (
                np.concatenate([t[k] for t in tables]) for k in ("count", "pvalue")
            )
            band = np.digitize(counts, BANDS)
            shares = [np.mean(p[band == i] <= 0.05) for i in range(len(BANDS) + 1)]
            found = np.mean([table["significant"].any() for table in tables])
            rows.append([name, *shares, f"{np.mean(p <= 0.001):.4f}", found])
        title = f"Share of p <= .05 by count: {source.__name__}, {n_trials} trials"
        print_table(title, ["design", *bands], rows)


def cost() -> None:
    texts, labels = addresses()
    model, _, seconds = fit(texts)
    rows = [["a default fit", 1, seconds, ""]]
    for name, by in ("two sides", labels["year"] >= 1900), ("years", labels["year"]):
        for times in 1, 10:
            more = Corpus.from_texts(texts * times)
            # The same words are tested, so that only the text grows.
            call = partial(
                usage_change, model, more, np.tile(by, times), min_count=10 * times
            )
            rows.append([name, times, cpu(call)[0], round(added_memory(call)[0])])
    print_table("The whole vocabulary", ["by", "x 2M tokens", "CPU s", "MB"], rows)


def main() -> None:
    parts = [people, procrustes, encoder, history, planted, false_positives, cost]
    by_name: dict[str, Any] = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=by_name)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Mean of empty|invalid value")
    for name in options.parts:
        by_name[name]()


if __name__ == "__main__":
    main()

"""Does DynamicPriorEmbedding find a planted change, and only that?

IMDB reviews get ten random slices. A made-up word replaces a fifth of some
positive words in the first five, and of some negative words in the last five. A
control word replaces a common word, ten times as often at the end as at the start.
"""

from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks._data import load_imdb, load_records, load_word_lists, token_lists
from benchmarks._measure import print_table
from skprior import Corpus, DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior.metrics import dimension_accuracy

PLANTED, CONTROL = "zorblat", "quenvik"
POSITIVE = {"great", "excellent", "wonderful", "amazing"}
NEGATIVE = {"terrible", "awful", "horrible", "poor"}


def plant(documents: list[list[str]], seed: int = 0) -> Corpus:
    rng = np.random.default_rng(seed)
    times = rng.integers(10, size=len(documents))
    changed = []
    for words, time in zip(documents, times, strict=True):
        replaced = POSITIVE if time < 5 else NEGATIVE
        words = [PLANTED if w in replaced and rng.random() < 0.2 else w for w in words]
        share = 0.02 * (time + 1)
        changed.append(
            [CONTROL if w == "story" and rng.random() < share else w for w in words]
        )
    return Corpus.from_texts(changed, times)


def find_planted_change(
    corpus: Corpus, words: dict[str, Any], sigma_d: float | str = "auto"
) -> dict[str, Any]:
    anchors = {"sentiment": words["anchors"]["sentiment"]}
    held_out = words["held_out"]["sentiment"]
    settings = {"anchors": anchors, "max_features": 10_000, "random_state": 0}
    model = DynamicPriorEmbedding(sigma_d=sigma_d, **settings).fit(corpus)
    static = PriorBernoulliEmbedding(**settings).fit(corpus)
    ranking = [word for word, _ in model.most_changed(n=len(model.vocabulary_))]
    top_counts = model.word_counts_[[model.vocabulary_[w] for w in ranking[:50]]]
    positive = model.trajectory(held_out["positive"]) > 0
    negative = model.trajectory(held_out["negative"]) < 0
    return {
        "trajectory": model.trajectory([PLANTED])[0],
        "rank of the planted word": ranking.index(PLANTED) + 1,
        "rank of the control word": ranking.index(CONTROL) + 1,
        "median count of the top 50": int(np.median(top_counts)),
        "median count of all words": int(np.median(model.word_counts_)),
        "accuracy by slice": (positive.mean(axis=0) + negative.mean(axis=0)) / 2,
        "static accuracy": dimension_accuracy(static, **held_out),
    }


def search_sigma_d(records: list[dict[str, Any]], grid: list[float]) -> GridSearchCV:
    """Score each sigma_d on held-out paragraphs of the State of the Union."""
    texts, decades = zip(
        *(
            (paragraph, record["year"] // 10 * 10)
            for record in records
            for paragraph in record["text"].splitlines()
            if paragraph
        ),
        strict=True,
    )
    model = DynamicPriorEmbedding(max_features=5000, random_state=0)
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(model, {"sigma_d": grid}, cv=folds, refit=False)
    return search.fit(Corpus.from_texts(texts, decades))


def main() -> None:
    corpus = plant(token_lists(load_imdb("train")[0]))
    for sigma_d in (0.01, 0.05):
        found = find_planted_change(corpus, load_word_lists(), sigma_d)
        with np.printoptions(precision=3, suppress=True, linewidth=120):
            print_table(
                "A planted change in IMDB", ["sigma_d", str(sigma_d)], found.items()
            )
    grid = [1e-8, 1e-4, 1e-3, 1e-2, 5e-2]
    scores = search_sigma_d(load_records("sotu"), grid).cv_results_["mean_test_score"]
    rows = zip(map(str, grid), scores.tolist(), strict=True)
    print_table("State of the Union by decade", ["sigma_d", "held-out score"], rows)


if __name__ == "__main__":
    main()

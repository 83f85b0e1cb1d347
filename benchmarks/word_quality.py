"""How well named dimensions measure a concept, beside the usual post-hoc methods."""

import argparse
import warnings
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from benchmarks import _classifiers
from benchmarks._concepts import (
    CONCEPTS,
    Poles,
    human_ratings,
    records,
    scalings,
    texts_of,
)
from benchmarks._measure import print_table
from skprior import CategoricalPriorEmbedding, Corpus, PriorBernoulliEmbedding
from skprior.anchors import from_documents, from_scores
from skprior.metrics import projection_scores, rating_correlation

CORPORA = ("imdb", "newsgroups", "sotu", "news2014")
LEAST_COUNT = 20


def fit(corpus: Corpus, anchors: Any = None, **params: Any) -> PriorBernoulliEmbedding:
    params = {"random_state": 0} | params
    return PriorBernoulliEmbedding(anchors=anchors, **params).fit(corpus)


def count_matrix(corpus: Corpus, model: PriorBernoulliEmbedding) -> Any:
    return CountVectorizer(analyzer=list, vocabulary=model.vocabulary_).transform(
        corpus
    )


def svd_vectors(counts: Any) -> np.ndarray:
    """Latent semantic analysis, with as many components as the embedding."""
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return TruncatedSVD(100, random_state=0).fit_transform(weighted.T)


def signs(model: PriorBernoulliEmbedding, poles: Poles) -> np.ndarray:
    """Give 1 for positive anchors, -1 for negative ones and 0 for other words."""
    words = list(model.vocabulary_)
    return np.isin(words, poles["positive"]) * 1.0 - np.isin(words, poles["negative"])


def project(vectors: np.ndarray, sign: np.ndarray) -> np.ndarray:
    unit = normalize(vectors)
    return unit @ (unit[sign > 0].mean(axis=0) - unit[sign < 0].mean(axis=0))


def frequent_ratings(model: PriorBernoulliEmbedding, concept: str) -> dict[str, float]:
    rows, counts = model.vocabulary_, model.word_counts_
    ratings = human_ratings(concept).items()
    return {w: r for w, r in ratings if w in rows and counts[rows[w]] >= LEAST_COUNT}


def print_with_mean(title: str, header: list[str], rows: list[list[Any]]) -> None:
    means = np.mean([row[1:] for row in rows], axis=0).tolist()
    print_table(title, ["", *header], [*rows, ["mean", *means]])


def words() -> None:
    rows = []
    for name in CORPORA:
        corpus = Corpus.from_texts(texts_of(name))
        plain = fit(corpus, max_features=20_000)
        vocabulary = list(plain.vocabulary_)
        outside = _classifiers.encode(vocabulary)
        pretrained = dict(zip(vocabulary, outside, strict=True))
        latent = svd_vectors(count_matrix(corpus, plain))
        # Two dimensions of one model should not mean the same.
        for concepts in ("appraisal", "concreteness", "gender"), ("feeling",):
            anchors = {concept: CONCEPTS[concept] for concept in concepts}
            models = [
                fit(corpus, anchors, max_features=20_000, **params)
                for params in ({"n_views": 1}, {}, {"pretrained": pretrained})
            ]
            for concept, poles in anchors.items():
                ratings, sign = frequent_ratings(plain, concept), signs(plain, poles)
                rated = [plain.vocabulary_[word] for word in ratings]
                baselines = [
                    project(latent, sign)[rated],
                    projection_scores(plain, ratings, **poles),
                    project(outside, sign)[rated],
                ]
                given = list(ratings.values())
                row = [float(np.corrcoef(x, given)[0, 1]) for x in baselines]
                row += [rating_correlation(m, ratings, concept) for m in models]
                rows.append([f"{name} {concept}", *row])
    header = ["SVD", "projection", "MiniLM alone", "one view", "default", "pretrained"]
    print_with_mean("Pearson's r with human ratings", header, rows)


def graded() -> None:
    rows = []
    for name in CORPORA:
        corpus = Corpus.from_texts(texts_of(name))
        counted = fit(corpus, n_components=2, max_features=20_000, max_iter=1)
        for concept, midpoint in ("appraisal", 5), ("concreteness", 3):
            ratings = list(frequent_ratings(counted, concept).items())
            drawn = np.random.default_rng(0).permutation(len(ratings))
            known, unknown = ([ratings[i] for i in x] for x in np.split(drawn, [300]))
            anchors = from_scores(known, midpoint=midpoint, graded=True)
            model = fit(corpus, anchors, max_features=20_000)
            rows.append([f"{name} {concept}", rating_correlation(model, unknown)])
    print_with_mean("The same from 300 graded anchors", ["default"], rows)


def documents() -> None:
    rows = []
    for name, texts, truth, poles in scalings():
        corpus, anchors = Corpus.from_texts(texts), {"scale": poles}
        plain, judged = fit(corpus), corpus[: len(truth)]
        counts, sign = count_matrix(corpus, plain), signs(plain, poles)
        shares = normalize(counts[: len(truth)].astype(float), "l1")
        adapted = fit(corpus, anchors, pooling="adapted")
        scores = [
            shares @ sign,
            shares @ project(svd_vectors(counts), sign),
            shares @ projection_scores(plain, plain.vocabulary_, **poles),
            fit(corpus, anchors, n_views=1).transform(judged)[:, -1],
            # Adapting leaves the vectors as they are, so one fit serves for both.
            adapted.set_params(pooling="weighted").transform(judged)[:, -1],
            adapted.set_params(pooling="adapted").transform(judged)[:, -1],
        ]
        if len(set(truth)) == 2:
            rows.append([name, *(float(roc_auc_score(truth, x)) for x in scores)])
        else:
            rows.append(
                [name, *(float(1 + spearmanr(truth, x)[0]) / 2 for x in scores)]
            )
    header = ["counting", "SVD", "projection", "one view", "default", "adapted"]
    print_with_mean("AUC, or (1 + rho) / 2 for rated sentences", header, rows)


def seeds() -> None:
    corpus, rows = Corpus.from_texts(texts_of("immigration_news")), []
    anchors = {"tone": CONCEPTS["appraisal"]}
    for n_views in 1, "auto":
        pair = [fit(corpus, anchors, n_views=n_views, random_state=s) for s in (0, 1)]
        frequent = pair[0].word_counts_ >= LEAST_COUNT
        on_words = np.corrcoef([m.word_table()["tone"][frequent] for m in pair])
        on_documents = np.corrcoef([m.transform(corpus)[:, -1] for m in pair])
        rows.append([n_views, float(on_words[0, 1]), float(on_documents[0, 1])])
    print_table("Agreement of two seeds", ["n_views", "words", "documents"], rows)


def references() -> None:
    keys = [(r["party"], r["year"]) for r in records("manifestos")]
    corpus = Corpus.from_texts(r["text"] for r in records("manifestos"))
    known = {("Lab", 1983): -1, ("Con", 1987): 1}
    model = fit(corpus, from_documents(corpus, [known.get(key) for key in keys]))
    place = dict(zip(keys, model.transform(corpus)[:, -1], strict=True))
    years = sorted({year for party, year in keys if party == "Con"} - {1983, 1987})
    rows = [[year, float(place["Con", year] - place["Lab", year])] for year in years]
    print_table("Conservatives minus Labour", ["election", "gap"], rows)


def categories() -> None:
    parties = ("Con", "Lab")
    chosen = [r for r in records("manifestos") if r["party"] in parties]
    pairs = [(line, r["party"]) for r in chosen for line in r["text"].split(". ")]
    corpus = Corpus.from_texts([t for t, _ in pairs], categories=[p for _, p in pairs])
    is_test = np.arange(len(corpus)) % 5 == 0
    train, test = corpus[~is_test], corpus[is_test]
    by_party = CategoricalPriorEmbedding(random_state=0).fit(train)
    separate = [
        fit(train[train.categories == p]).score(test[test.categories == p])
        for p in parties
    ]
    rows = [
        ["by party", by_party.score(test)],
        ["pooled", fit(train).score(test)],
        ["separate, each with its own words", float(np.mean(separate))],
    ]
    print_table("Held-out score of manifesto sentences", ["model", "score"], rows)


def main() -> None:
    parts = {
        f.__name__: f for f in (words, graded, documents, seeds, references, categories)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    warnings.simplefilter("ignore", UserWarning)  # Small corpora lack some anchors.
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()

"""Quality of PriorBernoulliEmbedding on IMDB, at its defaults, over three seeds."""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks._data import load_imdb, load_word_lists
from benchmarks._measure import print_table
from skprior import Corpus, PriorBernoulliEmbedding
from skprior.metrics import dimension_accuracy

DIMENSIONS = ("sentiment", "gender")


def dimension_accuracies(corpus: Corpus, priors: list[str], seeds: range) -> None:
    words = load_word_lists()
    models = [(prior, [name]) for prior in priors for name in DIMENSIONS]
    scores = defaultdict(list)
    for prior, names in [*models, ("weak", list(DIMENSIONS))]:
        anchors = {name: words["anchors"][name] for name in names}
        for seed in seeds:
            model = PriorBernoulliEmbedding(
                anchors=anchors, prior=prior, max_features=10_000, random_state=seed
            ).fit(corpus)
            for name in names:
                held_out = words["held_out"][name]
                accuracy = dimension_accuracy(model, **held_out, dimension=name)
                scores[prior, len(names), name].append(accuracy)
    print_table(
        "Dimension accuracy on held-out words",
        ["prior", "dimensions in the model", "dimension", "mean", "lowest"],
        [[*key, float(np.mean(x)), min(x)] for key, x in scores.items()],
    )


def review_accuracy(corpus: Corpus, labels: np.ndarray, seeds: range) -> None:
    anchors = {"sentiment": load_word_lists()["anchors"]["sentiment"]}
    texts, test_labels = load_imdb("test")
    test = Corpus.from_texts(texts)
    results = []
    for seed in seeds:
        embedding = PriorBernoulliEmbedding(
            anchors=anchors, supervised=False, random_state=seed
        )
        pipeline = make_pipeline(embedding, StandardScaler(), LogisticRegression())
        accuracy = pipeline.fit(corpus, labels).score(test, test_labels)
        auc = roc_auc_score(test_labels, embedding.transform(test)[:, -1])
        results.append([accuracy, auc])
    print_table(
        "IMDB test reviews",
        ["accuracy of pooled vectors", "AUC of the sentiment column"],
        [np.mean(results, axis=0).tolist()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--priors", nargs="+", default=["weak", "strict", "truncated"])
    options = parser.parse_args()
    texts, labels = load_imdb("train")
    corpus, seeds = Corpus.from_texts(texts), range(options.seeds)
    dimension_accuracies(corpus, options.priors, seeds)
    review_accuracy(corpus, labels, seeds)


if __name__ == "__main__":
    main()

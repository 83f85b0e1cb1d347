"""N-grams, naive Bayes weights and joined corpora against plain Python."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skprior import Corpus
from skprior._corpus.access import tokens_of, with_tokens
from skprior._pvdbow.features import (
    find_ngrams,
    naive_bayes_weights,
)
from skprior._text.encoded import EncodedCorpus, join_tokens
from skprior._text.vocabulary import build_vocabulary


def random_documents(seed, n_documents=300):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 40, n_documents)
    return [[f"w{i}" for i in rng.zipf(1.4, size)] for size in sizes]


def prepare(documents, order, min_count):
    tokens = tokens_of(Corpus.from_texts(documents))
    words = build_vocabulary(tokens, min_count=min_count, max_features=None)
    corpus = EncodedCorpus(tokens, words.rows)
    features, counts = find_ngrams(corpus, [min_count] * (order - 1))
    counts.insert(0, words.counts)
    names = [(word,) for word in words.rows]
    for key in features.keys.tolist():
        names.append(names[key >> 32] + names[key & 0xFFFFFFFF])
    return corpus, features, names, np.concatenate(counts)


def runs(document, order):
    return [
        tuple(document[i : i + n])
        for n in range(1, order + 1)
        for i in range(len(document) - n + 1)
    ]


@pytest.mark.parametrize(("order", "min_count"), [(1, 2), (2, 1), (3, 3), (5, 2)])
def test_ngrams_are_those_that_python_counts(order, min_count):
    documents = random_documents(order)
    corpus, features, names, counts = prepare(documents, order, min_count)
    seen = Counter(run for document in documents for run in runs(document, order))
    frequent = {run: count for run, count in seen.items() if count >= min_count}
    assert dict(zip(names, counts, strict=True)) == frequent

    found, offsets = features.gather(corpus, slice(None))
    for document, start, stop in zip(documents, offsets, offsets[1:], strict=False):
        spelt = [names[i] for i in found[:, start:stop].ravel() if i >= 0]
        assert spelt == [run for run in runs(document, order) if run in frequent]


def test_the_numbering_ignores_the_order_of_documents():
    documents = random_documents(0)
    assert prepare(documents, 3, 2)[2] == prepare(documents[::-1], 3, 2)[2]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_naive_bayes_weights(n_classes):
    documents = random_documents(1)
    corpus, features, names, _ = prepare(documents, 2, 3)
    classes = np.arange(200) % 7 % n_classes  # The other documents have no label.
    held = [set(runs(document, 2)) for document in documents[:200]]
    present = np.array([[name in each for name in names] for each in held])
    ratios = []
    for label in range(n_classes):
        sides = [present[(classes == label) == side].sum(axis=0) for side in (1, 0)]
        smaller, larger = sorted(sides, key=sum)
        scaled, extra = larger * sum(smaller) / sum(larger), np.log2(n_classes)
        ratios.append(np.log((smaller + extra) / (scaled + extra)))
    expected = np.minimum(1, np.exp(2 * np.abs(ratios).max(axis=0)) / 5)
    assert_allclose(naive_bayes_weights(features, corpus, classes), expected)


@pytest.mark.parametrize(
    "shares", [[0.5, 0.5], [0.05, 0.95], [0.05] * 20], ids=["even", "uneven", "many"]
)
def test_class_sizes_are_no_evidence(shares):
    documents = [*random_documents(4, 2000), ["unlabeled"] * 5]
    corpus, features, names, _ = prepare(documents, 1, 5)
    classes = np.random.default_rng(0).choice(len(shares), 2000, p=shares)
    weights = naive_bayes_weights(features, corpus, classes)
    assert weights[names.index(("unlabeled",))] == pytest.approx(0.2)
    assert np.mean(weights == 1) < 0.3


def test_joined_corpora_keep_their_words():
    first, second = random_documents(2, 20), random_documents(3, 30)
    tokens = join_tokens(
        tokens_of(Corpus.from_texts(first)[::2]), tokens_of(Corpus.from_texts(second))
    )
    assert list(with_tokens(Corpus.from_texts([]), tokens)) == first[::2] + second

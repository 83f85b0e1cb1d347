"""A real sentence encoder as the prior. It is downloaded from Hugging Face by name."""

import numpy as np
import pytest

from skprior import PriorBernoulliEmbedding

KIND = ["good", "nice", "excellent", "wonderful", "lovely", "superb", "charming"]
HARSH = ["bad", "nasty", "poor", "awful", "dreadful", "horrible", "boring"]
PLAIN = ["the", "film", "was", "and", "story", "actor", "very", "scene"]


def test_minilm_places_rare_words_and_the_corpus_overrules_it_on_common_ones():
    library = pytest.importorskip("sentence_transformers")
    encoder = library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    rng = np.random.default_rng(0)
    # Here "delightful" is a harsh word.
    sides = [KIND + PLAIN, [*HARSH, "delightful", *PLAIN]]
    texts = [rng.choice(sides[i % 2], 15).tolist() for i in range(1000)]
    # The text says nothing about these, each of which is a document by itself.
    good, bad = ["fantastic", "great", "pleasant"], ["terrible", "worst", "disgusting"]
    texts += [[word] for word in good + bad] * 5
    anchors = {"tone": {"positive": KIND[:3], "negative": HARSH[:3]}}
    model = PriorBernoulliEmbedding(
        20, anchors=anchors, pretrained=encoder.encode, subsample=None, random_state=0
    ).fit(texts)
    assert model.word_scores(good).min() > model.word_scores(bad).max()
    assert model.word_scores(["delightful"])[0] < 0
    trusting = model.set_params(tau=1e-6).fit(texts)
    assert trusting.word_scores(["delightful"])[0] > 0

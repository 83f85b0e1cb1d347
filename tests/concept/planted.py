"""Documents whose place on a concept is known, and a quick scorer for them."""

import numpy as np

from skprior import ConceptScorer, PriorBernoulliEmbedding
from tests.estimators import HAPPY, SAD

POLES = {"positive": ["good", "warm"], "negative": ["bad", "cold"]}
MOOD = {"mood": POLES}
FILLERS = [f"{a}{b}n" for a in "bdfk" for b in "aiu"]


def rated(n_documents=300, seed=0):
    """Give texts, and ratings that follow their mood and the word "hooray"."""
    rng = np.random.default_rng(seed)
    texts, ratings = [], []
    for share in rng.beta(0.5, 0.5, n_documents):
        n_happy, is_cheered = rng.binomial(8, share), rng.random() < 0.3
        words = [*rng.choice(HAPPY, n_happy), *rng.choice(SAD, 8 - n_happy)]
        words += [*rng.choice(FILLERS, rng.integers(3, 9)), *["hooray"] * is_cheered]
        texts.append(" ".join(rng.permutation(words)))
        ratings.append(50 + 3 * n_happy + 15 * is_cheered + 3 * rng.normal())
    return texts, np.array(ratings)


def moods(texts):
    return np.array([sum(word in HAPPY for word in text.split()) for text in texts])


def first(y, n_coded):
    return np.where(np.arange(len(y)) < n_coded, y, np.nan)


def words_model(**settings):
    small = {"n_components": 8, "max_iter": 10, "subsample": None, "n_views": 2}
    return PriorBernoulliEmbedding(**{**small, **settings})


def scorer(anchors=MOOD, **parameters):
    quick = {"embedding": words_model(), "warm_start": True, "random_state": 0}
    return ConceptScorer(anchors, **{**quick, **parameters})


def r(a, b):
    return np.corrcoef(a, b)[0, 1]

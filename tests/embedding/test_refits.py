"""Refits share what they can with the first fit, and learn the rest again."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skprior import BootstrapEmbedding, Corpus, PriorBernoulliEmbedding
from skprior._embedding.train import views as training
from skprior.inspection import anchor_influence
from tests.embedding.planted import POLES, WORDS, documents

CORPUS = Corpus.from_texts(documents(300)[0])


def make(**params):
    return PriorBernoulliEmbedding(8, **{"anchors": POLES, "random_state": 0} | params)


@pytest.mark.parametrize(
    "params",
    [
        {"prior": "truncated"},
        {"gamma": 1.0},
        {"anchors": {"tone": {**POLES["tone"], "neutral": ["w9"]}}},
    ],
)
def test_anchors_that_are_not_pinned_are_estimated_in_every_refit(params):
    fitted = BootstrapEmbedding(make(max_iter=5, **params), 2).fit(CORPUS[:100])
    row = fitted.estimator_.vocabulary_["w9" if "anchors" in params else "w0"]
    assert np.ptp(fitted.resampled_scores_[:, 0, 0, row]) > 1e-4


def test_a_refit_without_an_anchor_reuses_the_views_and_loses_nothing(monkeypatch):
    fewer = {"tone": {**POLES["tone"], "positive": POLES["tone"]["positive"][1:]}}
    afresh = make(max_iter=3, anchors=fewer).fit(CORPUS)
    calls, fit_view = [], training.fit_view
    monkeypatch.setattr(
        training, "fit_view", lambda *given: calls.append(1) or fit_view(*given)
    )
    table = anchor_influence(make(max_iter=3), CORPUS)
    assert table["score"][table["word"] == "w0"] == afresh.word_scores(["w0"])
    assert len(calls) == afresh.n_views_


@pytest.mark.parametrize(
    "run", [lambda m, X: BootstrapEmbedding(m, 2).fit(X), anchor_influence]
)
def test_pretrained_vectors_are_encoded_once_for_all_refits(run):
    seen = []

    def encode(words):
        seen.extend(words)
        return np.random.default_rng(0).normal(size=(len(words), 5))

    run(make(pretrained=encode, max_iter=2), CORPUS)
    assert sorted(seen) == sorted(WORDS)


def test_two_threads_give_the_bits_of_one_when_there_are_views():
    one, two = (make(max_iter=3, n_jobs=n).fit(CORPUS) for n in (1, 2))
    assert_array_equal(one.word_vectors_, two.word_vectors_)

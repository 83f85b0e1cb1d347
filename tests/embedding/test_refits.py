"""Refits save work, and still show what whole fits would."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skprior import BootstrapEmbedding, Corpus, PriorBernoulliEmbedding
from skprior._embedding.consensus import constants
from skprior._embedding.refits import RefitPlan
from skprior._embedding.train import fit as training
from skprior.inspection import anchor_influence
from tests.embedding.planted import POLES, WORDS, documents

CORPUS = Corpus.from_texts(documents(300)[0])


def make(**params):
    return PriorBernoulliEmbedding(8, **{"anchors": POLES, "random_state": 0} | params)


def resample(seed):
    return CORPUS[np.random.default_rng(seed).integers(len(CORPUS), size=len(CORPUS))]


def test_refits_on_a_small_corpus_are_whole():
    model = make()
    assert (
        RefitPlan.from_fit(model, CORPUS).fit(resample(0), 0).n_iter_ == model.n_iter_
    )


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(constants, "LEAST_BRIEF_TOKENS", 0)


@pytest.mark.parametrize("groups", [None, np.arange(60) % 6])
def test_a_bootstrap_of_groups_makes_whole_refits(groups, any_size, monkeypatch):
    refits, fit = [], RefitPlan.fit
    monkeypatch.setattr(
        RefitPlan, "fit", lambda *a: refits.append(fit(*a)) or refits[-1]
    )
    BootstrapEmbedding(make(), 2).fit(CORPUS[:60], groups=groups)
    assert [refit.n_iter_ > 0 for refit in refits] == [groups is not None] * 2


def test_brief_refits_vary_as_much_as_whole_ones(any_size):
    model = make()
    brief = RefitPlan.from_fit(model, CORPUS)
    scores = [
        np.array([plan.fit(resample(s), s).word_scores(WORDS) for s in range(8)])
        for plan in (brief, replace(brief, brief=None))
    ]
    assert brief.fit(resample(0), 0).n_iter_ == 0
    errors = [np.sqrt(each[:, 8:].var(axis=0).mean()) for each in scores]
    assert errors[0] == pytest.approx(errors[1], rel=0.15)
    assert_allclose(scores[0][:, :8], [[1, -1] * 4] * 8)
    own = model.word_scores(WORDS[8:])
    assert np.corrcoef(scores[0][:, 8:].mean(axis=0), own)[0, 1] > 0.9


def test_brief_refits_keep_the_scale_of_scores_blended_with_pretrained_ones(any_size):
    noise = np.random.default_rng(0).normal(size=(len(WORDS), 8))
    model = make(pretrained=dict(zip(WORDS.tolist(), noise, strict=True)))
    refit = RefitPlan.from_fit(model, CORPUS).fit(CORPUS, 1)
    own, brief = (each.word_scores(WORDS[8:]).std() for each in (model, refit))
    assert brief == pytest.approx(own, rel=0.08)


@pytest.mark.parametrize(
    "params",
    [
        {"prior": "truncated"},
        {"gamma": 1.0},
        {"anchors": {"tone": {**POLES["tone"], "neutral": ["w9"]}}},
    ],
)
def test_anchors_that_are_not_pinned_are_estimated_in_every_refit(params, any_size):
    plan = RefitPlan.from_fit(make(**params), CORPUS[:100])
    word = "w9" if "anchors" in params else "w0"
    first, second = (plan.fit(CORPUS[:100], s).word_scores([word]) for s in (1, 2))
    assert abs(first - second) > 1e-4


def test_a_refit_without_an_anchor_reuses_the_views_and_loses_nothing(monkeypatch):
    model = make(max_iter=3)
    plan = RefitPlan.from_fit(model, CORPUS)
    fewer = {"tone": {**POLES["tone"], "positive": POLES["tone"]["positive"][1:]}}
    afresh = clone(model).set_params(anchors=fewer).fit(CORPUS)
    monkeypatch.delattr(training, "fit_view")
    refit = plan.fit(CORPUS, dropped_anchors=model.anchor_report_["word"] == "w0")
    assert_array_equal(refit.word_vectors_, afresh.word_vectors_)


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

"""Scores by slice that are taken from uses, for times and categories alike."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from skprior import (
    BootstrapEmbedding,
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
)
from skprior._corpus.access import tokens_of
from skprior._embedding.slices import uses as uses_module
from skprior._embedding.slices.partition import SHARED
from skprior._embedding.slices.smoothing import JumpProcess
from skprior._text.encoded import EncodedCorpus
from tests.embedding.planted import POLES, WORDS, documents

TEXTS, MOODS = documents(1600)
SLICES = np.arange(len(TEXTS)) % 8
SIDES = {
    "turncoat": np.repeat([1, -1], 4),
    "brief": np.array([1, 1, 1, -1, 1, 1, 1, 1]),
    "late": np.repeat([0, 1], 4),
}
# A planted word stands in the middle of the documents that lean its way.
PLANTED = [
    [*text[:15], *(w for w, side in SIDES.items() if side[at] * mood > 0.7), *text[15:]]
    for text, mood, at in zip(TEXTS, MOODS, SLICES, strict=True)
]
X = list(zip(PLANTED, SLICES.tolist(), strict=True))
KINDS = {"time": DynamicPriorEmbedding, "category": CategoricalPriorEmbedding}


def make(kind, **params):
    settings = {"anchors": POLES, "max_iter": 5, "subsample": None, "random_state": 0}
    return KINDS[kind](6, **settings | params)


def paths(model, words, **options):
    query = getattr(model, "trajectory", None) or model.category_scores
    return query(words, **options)


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind):
    return make(kind).fit(X)


def test_lasting_and_brief_turns_are_sharp_and_lead_the_ranking(model, kind):
    for word in "turncoat", "brief":
        [path] = paths(model, word)
        assert np.corrcoef(path, SIDES[word])[0, 1] > 0.97
    rank = model.most_changed if kind == "time" else model.most_different
    [path] = paths(model, "turncoat")
    change = path[-1] - path[0] if kind == "time" else np.ptp(path)
    assert [word for word, _ in rank(n=2)] == ["turncoat", "brief"]
    assert rank(n=1)[0][1] == pytest.approx(change)


@pytest.mark.parametrize("vectors", ["word", "mean"])
def test_everything_reads_the_same_score(model, kind, vectors, monkeypatch):
    assert_array_equal(model.word_vectors_[:, :, -1].T, paths(model, model.vocabulary_))
    monkeypatch.setattr(model, "vectors", vectors)
    [path] = paths(model, "turncoat")
    places = [{kind: at} for at in range(8)]
    for found in (
        [model.word_scores("turncoat", **at)[0] for at in places],
        [model.explain("turncoat", **at)["contribution"][0] for at in places],
        model.transform([("turncoat", at) for at in range(8)])[:, -1],
        model.word_table("turncoat")["tone"],
    ):
        assert_allclose(found, path, atol=1e-6)
    lowest = dict(model.top_words(n=400, pole="negative", **places[7]))
    assert lowest["turncoat"] == path[7]


def test_bands_widen_where_a_word_is_absent_and_anchors_stay(model):
    with pytest.warns(UserWarning, match="'nope'"):
        scores, stds = paths(model, ["late", "w0", "nope"], return_std=True)
    assert stds[0, :4].min() > 2 * stds[0, 4:].max()
    assert_allclose(scores[1], 1, atol=0.01)
    assert not stds[1].any()
    assert np.isnan([scores[2], stds[2]]).all()


def test_bands_hold_steady_words_without_being_wide(model):
    scores, stds = paths(model, WORDS[8:], return_std=True)
    errors = (scores - scores.mean(axis=1, keepdims=True)) / stds
    assert np.mean(np.abs(errors) < 1.96) > 0.93
    assert errors.std() > 0.4


def test_repeats_within_a_group_are_no_new_evidence(kind):
    def width(X, groups=None):
        model = make(kind, max_iter=3).fit(X, groups=groups)
        scores, stds = paths(model, WORDS[8:], return_std=True)
        return np.median(stds) / scores.mean(axis=1).std()

    once, copies = width(X[:400]), X[:400] * 4
    assert width(copies, np.arange(1600) % 400) == pytest.approx(once, rel=0.25)
    assert width(copies) < 0.7 * once


def test_one_long_document_gives_its_slice_wide_bands(kind):
    lone = [word for text, at in X if at == 7 for word in text]
    model = make(kind).fit([*((t, at) for t, at in X if at < 7), (lone, 7)])
    stds = np.median(paths(model, WORDS[8:], return_std=True)[1], axis=0)
    assert stds[7] > 1.5 * stds[:7].max()


def test_a_long_gap_parts_its_neighbours():
    def std_after(gap):
        moved = [(text, at + gap * (at == 4)) for text, at in X if at <= 4]
        moved = [([w for w in t if w != "brief" or at < 4], at) for t, at in moved]
        model = make("time", sigma_d=0.005).fit(moved)
        return model.trajectory("brief", return_std=True)[1][0, 4]

    assert std_after(100) > 2 * std_after(0)


@pytest.mark.parametrize("time_bins", [None, range(109)])
def test_a_long_gap_does_not_make_the_other_slices_surer(time_bins):
    def fit(gap, time_bins=None):
        moved = [(text, at + gap * (at >= 4)) for text, at in X]
        model = make("time", time_bins=time_bins).fit(moved)
        stds = model.trajectory(WORDS[8:], return_std=True)[1]
        return model.sigma_d_[0], np.median(stds[:, model.slice_counts_.any(axis=1)])

    assert fit(100, time_bins) == pytest.approx(fit(0), rel=0.15)


def test_context_vectors_have_no_bands(model, monkeypatch):
    monkeypatch.setattr(model, "vectors", "context")
    assert np.ptp(paths(model, "turncoat")) == 0
    with pytest.raises(ValueError, match="vectors='word'"):
        paths(model, "turncoat", return_std=True)


def test_the_smoothness_is_estimated_or_given(model, kind):
    name = "sigma_d" if kind == "time" else "sigma_c"

    def fit(variance):
        return paths(make(kind, **{name: variance}).fit(X), WORDS[8:])

    smooth, rough = (np.ptp(fit(each), axis=1).mean() for each in (1e-4, 1.0))
    assert smooth < rough / 5
    [estimate] = getattr(model, name + "_")
    assert np.corrcoef(fit(estimate).flat, paths(model, WORDS[8:]).flat)[0, 1] > 0.99


@pytest.mark.parametrize("is_star", [False, True])
def test_the_estimated_rate_follows_the_text(is_star):
    def estimate(run):
        rng = np.random.default_rng(0)
        values = np.repeat(rng.normal(size=(64 // run, 100)), run, axis=0)
        values += rng.normal(0, 0.2, values.shape)
        process = JumpProcess(np.ones(64), is_star)
        return process.with_estimated_rate(values, np.full(values.shape, 25.0)).rate

    assert estimate(2) > 3 * estimate(64)


@pytest.mark.parametrize("is_star", [False, True])
def test_smoothing_is_the_sum_over_all_patterns_of_jumps(is_star):
    gaps, values = np.array([1, 1, 3, 0.5]), np.array([0.3, 0.0, -1.2, -0.9])
    precisions, chances = np.array([4, 0, 9, 2.0]), 1 - np.exp(-0.4 * gaps)
    total, moments = 0, np.zeros((2, 4))
    for jumps in map(np.array, itertools.product([0, 1], repeat=4)):
        levels = jumps * np.arange(1, 5) if is_star else np.cumsum(jumps)
        weight, found = np.where(jumps, chances, 1 - chances).prod(), np.zeros((2, 4))
        for level in set(levels):
            own = precisions * (levels == level)
            variance = 1 / (1 + own.sum())
            mean = variance * (own @ values)
            weight *= norm.pdf(0) / norm.pdf(0, mean, np.sqrt(variance))
            found[:, levels == level] = [[mean], [mean**2 + variance]]
        total, moments = total + weight, moments + weight * found
    mean, square = moments / total
    process = JumpProcess(gaps, is_star, 0.4)
    means, variances = process.smooth(values[:, None], precisions[:, None])
    assert_allclose(means[:, 0], mean, atol=0.02)
    assert_allclose(variances[:, 0], square - mean**2, rtol=0.08)


def test_uses_agree_with_a_plain_loop_across_batches():
    rng, texts = np.random.default_rng(0), [*TEXTS[:700], [], ["w1"]]
    vocabulary = {word: row for row, word in enumerate(WORDS.tolist())}
    text = EncodedCorpus(tokens_of(Corpus.from_texts(texts)), vocabulary)
    scores, weights = rng.normal(size=(14, 300)).astype("f4"), rng.random(300, "f4")
    slices, groups = (
        rng.integers(SHARED, 2, len(texts)),
        rng.integers(2, size=len(texts)),
    )
    units, stream = uses_module.collect_uses(text, slices, 2, groups, scores, weights)
    expected = {}
    for words, at, group in zip(texts, slices, groups, strict=True):
        rows = np.array([vocabulary[word] for word in words], dtype=int)
        for place in np.flatnonzero(rows < 20) if at != SHARED else ():
            steps = np.abs(np.arange(len(rows)) - place)
            if (near := (steps <= 10) & (rows != rows[place])).any():
                shares = weights[rows[near]] / np.sqrt(steps[near])
                use = scores[:, rows[near]] @ shares / shares.sum()
                expected.setdefault((at, group, rows[place]), []).append(use)
    batches = list(stream)
    assert len(batches) > 1
    found = [
        ((units.slices[unit], units.groups[unit], word), means)
        for batch in batches
        for unit, word, means in zip(
            batch.units, batch.words, batch.means.T, strict=True
        )
        if word < 20
    ]
    assert sorted(key for key, _ in found) == sorted(expected)
    for key, means in found:
        assert_allclose(means, np.mean(expected[key], axis=0), atol=1e-5)


def test_a_shift_of_all_words_moves_scores_but_is_not_ranked():
    X = []
    for row, (text, mood) in enumerate(zip(TEXTS, MOODS, strict=True)):
        late = int(mood < 2 * (row % 2) - 1)
        # The rebel brightens a little, while all around it darkens more.
        rebel = ["rebel"] * int(abs(mood - 0.8 * late) < 0.4)
        X.append(([*text[:15], *rebel, *text[15:]], late))
    model = make("time").fit(X)
    moves = np.diff(model.trajectory(WORDS[8:])).ravel()
    assert np.mean(moves < 0) > 0.95
    [(word, change)] = model.most_changed(n=1)
    assert word == "rebel"
    assert 0 < change < -moves.min()


def test_fine_slices_share_trained_vectors_but_not_scores():
    fine = [(text, 10 * at + row // 8 % 10) for row, (text, at) in enumerate(X)]
    model = make("time").fit(fine)
    vectors = model.word_vectors_[:, model.vocabulary_["turncoat"]]
    assert [len(np.unique(vectors[:, column])) for column in (0, -1)] == [16, 80]
    assert np.corrcoef(vectors[:, -1], np.repeat(SIDES["turncoat"], 10))[0, 1] > 0.93
    found = model.transform([("turncoat", at) for at in range(80)])
    assert_allclose(found, vectors, atol=1e-6)
    assert "word_vectors_" not in model._repr_html_()
    paper = make("time", n_views=1, max_iter=1).fit(fine)
    assert len(np.unique(paper.word_vectors_[:, 0, 0])) == 80
    with pytest.raises(ValueError, match="n_views='auto'"):
        paper.trajectory("turncoat", return_std=True)


def test_a_bootstrap_is_no_surer_than_one_fit(kind):
    groups = np.arange(800) // 16
    bootstrap = BootstrapEmbedding(make(kind, max_iter=2), 3).fit(
        X[:800], groups=groups
    )
    alone = make(kind, max_iter=2).fit(X[:800], groups=groups)
    scores, stds = paths(alone, "late", return_std=True)
    table = bootstrap.word_table(["late"])
    assert_allclose(table["score"], scores[0])
    assert (table["std"] >= stds[0]).all()

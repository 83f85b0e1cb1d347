"""Each term of the objective against a plain NumPy twin."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skprior._native.arrays import pad
from skprior._native.sampling import alias_table, thresholds
from skprior._pvdbow._kernels import DocumentTrainer
from skprior._pvdbow.training import (
    PatternIndex,
    TrainingModel,
    hierarchical_layer,
    negative_layer,
)
from skprior._runtime._jobs import Copies, merge_round

N_WORDS, N_NEGATIVE, NOISE_WORD = 30, 3, 29
PATTERNS = [(0, 1), (0, 2, 3), (1, 4, 5, 6), (7, 8)]
NAMES = ["document_vectors", "word_vectors", "dependence_vectors", "output_vectors"]
DOCUMENTS = [[0, 9, 1, 4, 0, 12, 7, 3, 20, 2, 5], [], [8], [6, 6, 28, 1, 15]]
TERMS = {
    "document": {},
    "context": {"context_weight": 1.0},
    "patterns": {"pattern_weight": 1.0},
    "all": {"context_weight": 1.0, "pattern_weight": 1.0},
    "heavier": {"context_weight": 2.0, "pattern_weight": 3.0},
    "no document": {"context_weight": 1.0, "first_order": 2},
}


def make_model(loss, n_components, **changes):
    rng = np.random.default_rng(0)
    counts = 1000 / np.arange(1, N_WORDS + 1) ** 2
    hierarchical = loss == "hierarchical"
    layer = (
        hierarchical_layer(counts)
        if hierarchical
        else negative_layer(counts, N_NEGATIVE)
    )
    owned = [[i for i, p in enumerate(PATTERNS) if w in p] for w in range(N_WORDS)]
    sizes = [len(DOCUMENTS), N_WORDS, len(PATTERNS), len(layer.offsets)]
    model = TrainingModel(
        *(pad(rng.normal(0, n_components**-0.25, (n, n_components))) for n in sizes),
        layer=layer,
        patterns=PatternIndex(*flatten(PATTERNS), *flatten(owned), 4),
        keep=thresholds(np.ones(N_WORDS)),
        # Every negative is the same word, so the twin need not copy the generator.
        noise=alias_table(np.eye(N_WORDS)[NOISE_WORD]),
        window=3,
        n_negative=N_NEGATIVE,
        first_order=1,
        context_weight=0.0,
        pattern_weight=0.0,
        n_components=n_components,
    )
    return replace(model, **changes)


def flatten(lists):
    values = np.array([value for each in lists for value in each], dtype=np.int32)
    return values, np.cumsum([0, *map(len, lists)], dtype=np.int64)


def targets(layer, word):
    """List the rows that a word scores, each with its label."""
    if not len(layer.links):
        return [(word, 1)] + [(NOISE_WORD, 0)] * N_NEGATIVE
    path, item = [], word
    while item < len(layer.links):
        path.append(divmod(layer.links[item], 2))
        item = N_WORDS + path[-1][0]
    return path


def predictions(model):
    """Yield (word, weight, name of the input matrix, the rows that are averaged)."""
    for number, words in enumerate(DOCUMENTS):
        for i, word in enumerate(words):
            if model.first_order == 1:
                yield word, 1, "document_vectors", [number]
            for j, other in enumerate(words):
                if 0 < abs(i - j) <= model.window:
                    yield word, model.context_weight, "word_vectors", [other]
            for a, pattern in enumerate(PATTERNS):
                if word in pattern:
                    others = [other for other in pattern if other != word]
                    yield word, model.pattern_weight, "dependence_vectors", [a]
                    yield word, model.pattern_weight, "word_vectors", others


def twin(model):
    """Give the summed loss, its number of terms, and the objective's gradients."""
    gradients = {name: np.zeros(getattr(model, name).shape) for name in NAMES}
    loss, n_terms = 0.0, 0
    for word, weight, name, rows in predictions(model):
        mean = getattr(model, name)[rows].astype(float).mean(axis=0)
        n_terms += weight > 0
        for row, label in targets(model.layer, word):
            output = model.output_vectors[row].astype(float)
            chance = expit(mean @ output + model.layer.offsets[row])
            loss -= (weight > 0) * np.log(chance if label else 1 - chance)
            gradients["output_vectors"][row] += weight * (label - chance) * mean
            gradients[name][rows] += weight * (label - chance) * output / len(rows)
    return loss, n_terms, gradients


def trainer(model, rate, seed=0, repeats=1, copies=Copies):
    """Give a copy of the model, and a job that trains it."""
    trained = replace(model, **{name: pad(getattr(model, name)) for name in NAMES})
    words, offsets = flatten(DOCUMENTS * repeats)
    return trained, DocumentTrainer(
        trained,
        [copies(table) for table in trained.tables(1, np.zeros(len(DOCUMENTS)))],
        features=words[None],
        offsets=offsets,
        documents=np.tile(np.arange(len(DOCUMENTS), dtype=np.int64), repeats),
        rates=(rate, rate),
        seed=seed,
    )


def train(model, rate, seed=0):
    """Give the loss, its number of terms, and each matrix's change over the rate."""
    trained, job = trainer(model, rate, seed)
    job.run()
    changes = {n: (getattr(trained, n) - getattr(model, n)) / rate for n in NAMES}
    return job.loss, job.n_terms, changes


@pytest.mark.parametrize("n_components", [3, 41, 100])
@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
@pytest.mark.parametrize("term", TERMS)
def test_a_small_step_follows_the_gradient(simd, term, loss, n_components):
    model = make_model(loss, n_components, **TERMS[term])
    expected_loss, n_terms, gradients = twin(model)
    assert train(model, 1e-12)[:2] == (pytest.approx(expected_loss, 1e-5), n_terms)
    changes = train(model, 2e-4)[2]
    for name in NAMES:
        scale = np.abs(gradients[name]).max()
        assert_allclose(changes[name], gradients[name], atol=0.02 * scale, err_msg=name)


@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
def test_sampled_terms_have_the_weighted_gradient_on_average(loss):
    model = make_model(loss, 8, context_weight=0.3, pattern_weight=0.4)
    runs = [train(model, 1e-4, seed)[2] for seed in range(600)]
    for name, gradient in twin(model)[2].items():
        mean = np.mean([run[name] for run in runs], axis=0)
        assert np.linalg.norm(mean - gradient) < 0.07 * np.linalg.norm(gradient), name


def test_subsampling_keeps_its_share_of_the_terms():
    model = make_model("hierarchical", 8, keep=thresholds(np.full(N_WORDS, 0.25)))
    n_terms = [train(model, 1e-4, seed)[1] for seed in range(400)]
    assert np.mean(n_terms) == pytest.approx(0.25 * twin(model)[1], rel=0.08)


def test_at_most_four_patterns_count_for_a_token():
    patterns = [(9, other) for other in range(21, 28)]  # Of these, only 9 occurs.
    owned = [[i for i, p in enumerate(patterns) if w in p] for w in range(N_WORDS)]
    plain = make_model("hierarchical", 8)
    model = replace(
        plain,
        pattern_weight=1.0,
        patterns=PatternIndex(*flatten(patterns), *flatten(owned), 2),
        dependence_vectors=pad(np.ones((len(patterns), 8))),
    )
    runs = [train(model, 1e-3, seed) for seed in range(200)]
    assert {run[1] for run in runs} == {train(plain, 1e-3)[1] + 2 * 4}
    used = [run[2]["dependence_vectors"].any(axis=1) for run in runs]
    assert_allclose(np.mean(used, axis=0), 4 / 7, atol=0.1)


@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
@pytest.mark.parametrize("term", ["document", "context"])
@pytest.mark.parametrize("n_rounds", [1, 7, 1000])
def test_rounds_on_copies_change_nothing_for_a_lone_job(loss, term, n_rounds):
    model = make_model(loss, 20, **TERMS[term])
    expected, whole = trainer(model, 0.01, repeats=30)
    whole.run()
    assert np.abs(expected.output_vectors - model.output_vectors).max() > 0.1

    def every_other_row(table):
        return Copies(table, private=range(0, len(table.vectors), 2))

    lock_free, job = trainer(model, 0.01, repeats=30, copies=every_other_row)
    assert job.run(n_rounds, 510, 3).n_terms == whole.n_terms
    on_demand = partial(Copies, on_demand=True)
    in_rounds, job = trainer(model, 0.01, repeats=30, copies=on_demand)
    for n_done in range(1, n_rounds + 1):
        job.run_round(n_done / n_rounds)
        merge_round([job], 0, 1)
    for name in NAMES:
        assert_array_equal(getattr(lock_free, name), getattr(expected, name))
        assert_array_equal(getattr(in_rounds, name), getattr(expected, name))


@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
def test_visit_rates_follow_the_frequencies(loss):
    model = make_model(loss, 4, context_weight=0.5, pattern_weight=0.25)
    shares = np.arange(1.0, N_WORDS + 1) ** -2
    shares /= shares.sum()
    _, words, patterns, _ = model.tables(1, np.zeros(len(DOCUMENTS)))
    assert_allclose(words.visit_rates[9:], 3 * shares[9:], rtol=1e-5)
    expected = [0.25 * shares[list(pattern)].sum() for pattern in PATTERNS]
    assert_allclose(patterns.visit_rates, expected, rtol=1e-5)

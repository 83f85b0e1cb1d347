"""Threads' copies of rows against NumPy, and the fits that come of them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from skprior import Corpus, DynamicPriorEmbedding, GlobalPVDBOW, PriorBernoulliEmbedding
from skprior._embedding.anchors.report import AnchorTable
from skprior._embedding.train._kernel import Kernel, PriorTable, Trainer
from skprior._embedding.train.optimiser import Weights
from skprior._embedding.train.prior import Variances, build_prior
from skprior._embedding.train.sampling import Sampling
from skprior._native import dispatch
from skprior._native.arrays import pad
from skprior._runtime._jobs import Copies, merge_round
from skprior._runtime.parallel import run_tasks
from skprior._runtime.sharing import reproducible_batch_size

N_WORDS, N_COMPONENTS, RATE, SENSITIVITY = 150, 6, 0.3, 0.25
N_TOPICS = 8
ANCHORS = {"topic": {"positive": ["w0", "w8"], "negative": ["w1", "w9"]}}


class Setup:
    """A small word model with anchors, and three chunks of text."""

    def __init__(self, kind):
        rng = np.random.default_rng(0)
        scores = np.full((N_WORDS, 1), np.nan)
        scores[:10, 0] = [1, -1] * 5
        variances = Variances.of(kind, sigma=0.7, gamma=0.1, omega=0.2, psi=0.05)
        self.prior = build_prior(AnchorTable(scores, scores == 0), variances)
        self.sampling = Sampling(np.ones(N_WORDS, np.int64), 2, 1, None)
        self.texts = rng.integers(N_WORDS, size=(3, 90), dtype=np.int32)

    def weights(self):
        rng = np.random.default_rng(1)
        vectors = rng.normal(0, 0.3, (2, N_WORDS, N_COMPONENTS))
        weights = Weights(*map(pad, vectors), N_COMPONENTS)
        for states in (weights.word_states, weights.context_states):
            states["squares"], states["share"] = 2, 0.1
            states["prior"] = self.prior.row_of_word
        return weights

    def job(self, weights, number, **copying):
        shared = {"prior": self.prior, "n_components": N_COMPONENTS}
        kernel = Kernel(sampling=self.sampling, width=weights.words.shape[1], **shared)
        rates = np.full(N_WORDS, 0.01)
        tables = [
            PriorTable(vectors, rates, states=states, sensitivity=SENSITIVITY, **shared)
            for vectors, states in (
                (weights.words, weights.word_states),
                (weights.contexts, weights.context_states),
            )
        ]
        text = self.texts[number], *map(np.int64, ([0, 90], [0]))
        copies = [Copies(table, **copying) for table in tables]
        return Trainer(kernel, copies, text=text, rates=(RATE, RATE), seed=number)


@pytest.mark.parametrize("kind", ["weak", "truncated"])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_round_is_the_damped_sum_of_separate_fits(kind, n_threads):
    setup = Setup(kind)
    start, merged = setup.weights(), setup.weights()
    jobs = [setup.job(merged, number, on_demand=True) for number in range(3)]
    run_tasks(lambda job: job.run_round(1), jobs, n_threads)
    run_tasks(lambda i: merge_round(jobs, i, n_threads), range(n_threads), n_threads)

    precision = np.zeros(start.contexts.shape)
    rows = setup.prior.row_of_word
    precision[:] = setup.prior.free_precision[rows, None]
    precision[:10, N_COMPONENTS - 1] = 10 if kind == "weak" else 1e30
    expected, squares = start.contexts.copy(), start.context_states["squares"].copy()
    for number, text in enumerate(setup.texts):
        alone = setup.weights()
        assert setup.job(alone, number).run().loss == jobs[number].loss
        own_squares = alone.context_states["squares"][:, None]
        n_visits = np.bincount(text, minlength=N_WORDS)[:, None]
        pull = SENSITIVITY * (own_squares - 2) + n_visits * 0.1 * precision
        keep = 1 / (1 + RATE / np.sqrt(own_squares) * pull)
        expected = alone.contexts + keep * (expected - start.contexts)
        squares += own_squares[:, 0] - 2
    assert_allclose(merged.contexts, expected, atol=1e-6)
    assert_allclose(merged.context_states["squares"], squares, rtol=1e-6)


@pytest.mark.parametrize("n_rounds", [1, 2, 50])
@pytest.mark.parametrize("private", [range(N_WORDS), [7, 140, 30]], ids=["all", "some"])
def test_private_rows_change_nothing_for_a_lone_job(private, n_rounds):
    setup = Setup("weak")
    found, expected = setup.weights(), setup.weights()
    setup.job(found, 0, private=private).run(n_rounds, 90, 0.5)
    setup.job(expected, 0).run()
    assert_allclose(found.words, expected.words, atol=1e-6)
    assert_allclose(found.contexts, expected.contexts, atol=1e-6)
    assert_allclose(found.word_states["squares"], expected.word_states["squares"], 1e-6)


def test_a_job_without_words_leaves_private_rows_alone():
    setup = Setup("weak")
    found = setup.weights()
    setup.job(setup.weights(), 0, private=range(N_WORDS)).run()  # dirties the heap
    setup.sampling = replace(setup.sampling, subsample=1e-30)
    assert setup.job(found, 0, private=range(N_WORDS)).run(3, 90, 0.5).n_terms == 0
    assert_array_equal(found.words, setup.weights().words)
    assert_array_equal(found.word_states, setup.weights().word_states)


def test_a_reproducible_fit_merges_every_document_of_a_long_table():
    X = [[f"w{i % 50}", f"w{i % 7}"] * 2 for i in range(20_000)]
    options = {"miner": None, "max_iter": 1, "reproducible": True, "n_jobs": 3}
    trained, untrained = (
        GlobalPVDBOW(
            4, learning_rate=rate, subsample=None, random_state=0, **options
        ).fit(X)
        for rate in (0.05, 1e-12)
    )
    moved = (trained.document_vectors_ != untrained.document_vectors_).any(axis=1)
    assert moved.all()


def test_a_reproducible_batch_grows_with_the_text():
    sizes = 0, 5000, 40_000, 100_000, 10**6, 10**10
    assert [reproducible_batch_size(n) for n in sizes] == [1, 1, 2, 4, 16, 16]


@pytest.fixture(scope="module")
def topics():
    """Give 300,000 tokens, of which 40% come from the words of a document's topic."""
    rng = np.random.default_rng(0)
    labels = rng.integers(N_TOPICS, size=10_000)
    chances = 1 / np.arange(1, 251)
    ranks = rng.choice(250, (len(labels), 30), p=chances / chances.sum())
    others = rng.integers(N_TOPICS, size=ranks.shape)
    topic = np.where(rng.random(ranks.shape) < 0.4, labels[:, None], others)
    words = np.char.add("w", (ranks * N_TOPICS + topic).astype(str))
    return Corpus.from_texts(words.tolist()), labels


def fit(name, corpus, **params):
    params = {"n_components": 12, "max_iter": 2, "random_state": 0, **params}
    if name in ("hierarchical", "negative"):
        return GlobalPVDBOW(loss=name, miner=None, **params).fit(corpus)
    params.update(anchors=ANCHORS, n_negative=5, n_views=1)
    if name == "static":
        return PriorBernoulliEmbedding(**params).fit(corpus)
    return DynamicPriorEmbedding(**params).fit(timed(corpus))


def timed(corpus):
    return [(document, i % 3) for i, document in enumerate(corpus)]


@pytest.mark.parametrize("name", ["static", "slices", "hierarchical", "negative"])
def test_a_reproducible_fit_has_the_same_bits_on_any_threads(topics, name):
    one, *others = (
        fit(name, topics[0], reproducible=True, n_jobs=n, max_iter=1)
        for n in (1, 3, 40)
    )
    for other in others:
        assert_array_equal(other.word_vectors_, one.word_vectors_)
        assert_array_equal(other.loss_curve_, one.loss_curve_)


SHARED = [{"n_jobs": 2}, {"n_jobs": 16}, {"reproducible": True}]


@pytest.mark.parametrize("name", ["static", "slices"])
def test_threads_learn_words_as_well_as_one(topics, name):
    corpus, held_out = topics[0][1000:], topics[0][:1000]
    if name == "slices":
        held_out = timed(held_out)
    untrained = fit(name, corpus, max_iter=1, learning_rate=1e-6).score(held_out)
    gain = fit(name, corpus, max_iter=5).score(held_out) - untrained
    assert gain > 0.05
    for params in SHARED:
        score = fit(name, corpus, max_iter=5, **params).score(held_out)
        assert score - untrained > 0.85 * gain


@pytest.mark.parametrize("loss", ["hierarchical", "negative"])
def test_threads_learn_documents_as_well_as_one(topics, loss):
    corpus, labels = topics

    def accuracy(**params):
        vectors = fit(loss, corpus, max_iter=5, **params).transform(corpus[:2000])
        classifier = LogisticRegression(C=10).fit(vectors[:1000], labels[:1000])
        return classifier.score(vectors[1000:], labels[1000:2000])

    alone = accuracy()
    assert alone > 0.85
    for params in SHARED:
        assert accuracy(**params) > alone - 0.02


@pytest.mark.parametrize("params", SHARED, ids=str)
def test_merging_keeps_anchors_where_their_prior_holds_them(topics, params):
    pinned = fit("static", topics[0], prior="strict", **params)
    rows = [pinned.vocabulary_[word] for word in ("w0", "w8", "w1", "w9")]
    assert_allclose(pinned.word_vectors_[rows, -1], [1, 1, -1, -1], atol=0.01)


def test_the_chunks_do_not_depend_on_the_instruction_set(topics):
    before, found = dispatch.active_variant(), []
    try:
        for variant in dispatch.supported_variants():
            dispatch.use_variant(variant)
            model = fit("negative", topics[0][:3000], n_components=100, max_iter=1)
            found.append(model.document_vectors_)
    finally:
        dispatch.use_variant(before)
    for vectors in found:
        assert_allclose(vectors, found[0], atol=1e-3)

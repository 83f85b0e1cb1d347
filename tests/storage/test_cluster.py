"""Searches and bootstraps on a Dask scheduler with two worker processes."""

import itertools
import logging
import os
import shutil

import joblib
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

import skprior
from skprior import Corpus, PriorBernoulliEmbedding
from tests.estimators import ANCHORS, two_topics

distributed = pytest.importorskip("distributed")

# Enough rows that joblib scatters the labels and the folds, as in a real search.
TEXTS, LABELS = two_topics(600)
FOLDS = list(StratifiedKFold(2).split(TEXTS, LABELS))
MODEL = PriorBernoulliEmbedding(4, anchors=ANCHORS, max_iter=2, random_state=0)
SEARCH = GridSearchCV(
    Pipeline([("embed", MODEL), ("classify", LogisticRegression())]),
    {"embed__sigma": [0.01, 0.1, 1.0], "embed__prior": ["weak", "strict"]},
    scoring="neg_log_loss",
    cv=FOLDS,
    error_score="raise",
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard there is a status page, by default on 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local_scores():
    return clone(SEARCH).fit(TEXTS, LABELS).cv_results_["mean_test_score"]


@pytest.fixture
def corpus(tmp_path):
    return Corpus.from_texts(TEXTS, dir=tmp_path / "corpus")


def count_tasks(client):
    return sum(
        client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    )


def search_on_cluster(client, X, scatter=None, **params):
    before = count_tasks(client)
    search = clone(SEARCH).set_params(n_jobs=-1, cv=FOLDS, **params)
    with joblib.parallel_config(backend="dask", scatter=scatter):
        search.fit(X, LABELS)
    return search.cv_results_["mean_test_score"], count_tasks(client) - before


def test_a_search_by_reference_matches_a_local_one(client, corpus, local_scores):
    scores, n_tasks = search_on_cluster(client, corpus)
    assert n_tasks > 0
    assert_allclose(scores, local_scores, rtol=1e-6)


def test_workers_need_no_disk_for_a_corpus_in_memory(client, corpus, local_scores):
    whole = corpus.to_memory()
    shutil.rmtree(corpus._origin.path, ignore_errors=True)
    scores, n_tasks = search_on_cluster(client, whole, scatter=[whole])
    assert n_tasks > 0
    assert_allclose(scores, local_scores, rtol=1e-6)


def test_a_bootstrap_matches_a_local_one(client, corpus):
    bootstrap = skprior.BootstrapEmbedding(MODEL, 4)
    expected = clone(bootstrap).fit(TEXTS).resampled_scores_
    before = count_tasks(client)
    with joblib.parallel_config(backend="dask"):
        bootstrap.set_params(n_jobs=-1).fit(corpus)
    assert count_tasks(client) > before
    assert_array_equal(bootstrap.resampled_scores_, expected)


def test_a_search_survives_a_killed_worker(client, corpus, local_scores, tmp_path):
    import psutil
    from sklearn.metrics import get_scorer

    workers, victim = set(client.run(os.getpid).values()), tmp_path / "victim"

    def score_or_die(pipeline, X, y):
        if pipeline["embed"].sigma == 0.1 and os.getpid() in workers:
            try:
                with open(victim, "x", encoding="utf-8") as file:
                    file.write(str(os.getpid()))
            except FileExistsError:
                pass
            else:
                psutil.Process().kill()
        return get_scorer("neg_log_loss")(pipeline, X, y)

    # Left to itself, joblib sends each array to one worker, and it dies with it.
    everywhere = [LABELS, *itertools.chain(*FOLDS)]
    scores, _ = search_on_cluster(client, corpus, everywhere, scoring=score_or_die)
    assert int(victim.read_text()) in workers - set(client.run(os.getpid).values())
    assert_allclose(scores, local_scores, rtol=1e-6)

from types import SimpleNamespace

import numpy as np
import pytest

from skprior._runtime._jobs import SharedMatrix
from skprior._runtime.parallel import run_tasks
from skprior._runtime.training import auto_passes, train
from tests.interrupts import interrupted

SIZES = np.random.default_rng(0).integers(0, 50, 300)


def record(**options):
    chunks = []

    def begin(chunk, copies):
        chunks.append(chunk)
        done = SimpleNamespace(loss=3.0 * len(chunk.items), n_terms=len(chunk.items))
        return SimpleNamespace(run=lambda *args: done)

    settings = {"n_passes": 3, "chunk_size": 200, "seed": 0, "n_jobs": 1, "verbose": 0}
    curve = train(begin, SIZES, **{"tables": [], **settings, **options})
    return sorted(chunks, key=lambda chunk: chunk.start), curve


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_pass_is_a_new_order_of_all_items(n_jobs):
    chunks, curve = record(n_jobs=n_jobs)
    passes = np.concatenate([chunk.items for chunk in chunks]).reshape(3, -1)
    assert (np.sort(passes) == np.arange(len(SIZES))).all()
    assert len({tuple(order) for order in passes}) == 3
    assert len({chunk.seed for chunk in chunks}) == len(chunks)
    starts, stops = zip(*sorted({(c.start, c.stop) for c in chunks}), strict=True)
    assert (*starts, 1) == (0, *stops)
    assert len(starts) * n_jobs == len(chunks)
    assert curve == [3.0] * 3


def test_stages_cover_each_pass_and_a_callback_can_stop():
    stages = []
    chunks, curve = record(n_stages=4, after_stage=stages.append, after_pass=(2).__eq__)
    assert len(curve) == 2
    assert len(stages) == 8
    assert sum(map(len, stages)) == len(chunks)


def test_every_stage_keeps_all_threads_busy():
    stages = []
    record(n_stages=4, after_stage=stages.append, n_jobs=3, n_passes=1)
    assert [len(stage) for stage in stages] == [12] * 4


def test_one_pass_on_many_threads_still_follows_the_schedule():
    chunks, _ = record(n_jobs=16, n_passes=1, chunk_size=450)
    assert max(chunk.stop - chunk.start for chunk in chunks) < 0.15


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_reaches_training_within_a_task(n_jobs):
    with interrupted(after=0.1):
        run_tasks(lambda _: record(n_jobs=n_jobs, n_passes=10**9), range(2), 2)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e20])
def test_divergence_names_the_learning_rate(value):
    with pytest.raises(ValueError, match="learning_rate"):
        record(tables=[SharedMatrix(np.array([[0, value]], np.float32), np.zeros(1))])


def test_small_corpora_get_more_passes():
    passes = [auto_passes("auto", n, least=5) for n in (10**9, 5_500_000, 10**5, 10)]
    assert passes == [5, 5, 35, 100]
    assert auto_passes(3, 10, least=5) == 3

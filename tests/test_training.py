import numpy as np
import pytest

from skprior._runtime.parallel import count_threads, run_tasks, split_by_size
from skprior._runtime.training import auto_passes, train

SIZES = np.random.default_rng(0).integers(0, 50, 300)


def record(**options):
    chunks = []

    def step(chunk):
        chunks.append(chunk)
        return 3.0 * len(chunk.items), len(chunk.items)

    settings = {"n_passes": 3, "chunk_size": 200, "seed": 0, "n_jobs": 1, "verbose": 0}
    curve = train(step, SIZES, **{"parameters": [], **settings, **options})
    return sorted(chunks, key=lambda chunk: chunk.start), curve


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_pass_is_a_new_order_of_all_items(n_jobs):
    chunks, curve = record(n_jobs=n_jobs)
    passes = np.concatenate([chunk.items for chunk in chunks]).reshape(3, -1)
    assert (np.sort(passes) == np.arange(len(SIZES))).all()
    assert len({tuple(order) for order in passes}) == 3
    assert len({chunk.seed for chunk in chunks}) == len(chunks)
    assert [c.start for c in chunks] + [1] == [0] + [c.stop for c in chunks]
    assert curve == [3.0] * 3


def test_rounds_cover_each_pass_and_a_callback_can_stop():
    rounds = []
    chunks, curve = record(n_rounds=4, after_round=rounds.append, after_pass=(2).__eq__)
    assert len(curve) == 2
    assert len(rounds) == 8
    assert sum(map(len, rounds)) == len(chunks)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e20])
def test_divergence_names_the_learning_rate(value):
    with pytest.raises(ValueError, match="learning_rate"):
        record(parameters=[np.array([0, value], dtype=np.float32)])


def test_an_error_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda n: 1 / n, [3, 2, 0, 1], n_jobs=2)


def test_splits_cover_everything_in_bounded_parts():
    parts = split_by_size(SIZES, 200)
    assert [p.start for p in parts] + [len(SIZES)] == [0] + [p.stop for p in parts]
    assert max(SIZES[part].sum() for part in parts) < 250
    assert split_by_size(SIZES[:0], 200) == []


def test_small_corpora_get_more_passes():
    passes = [auto_passes("auto", n, least=5) for n in (10**9, 5_500_000, 10**5, 10)]
    assert passes == [5, 5, 35, 100]
    assert auto_passes(3, 10, least=5) == 3


def test_thread_counts():
    assert (count_threads(None), count_threads(3), count_threads(-10_000)) == (1, 3, 1)

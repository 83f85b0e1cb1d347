import _thread
import threading
import time
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import (
    check_stop,
    count_threads,
    interruptible,
    run_tasks,
    split_by_size,
)
from tests.interrupts import interrupted

SIZES = np.random.default_rng(0).integers(0, 50, 300)


def endless(task=None):
    while True:
        check_stop()
        time.sleep(0.001)


def test_results_keep_the_order_of_their_tasks():
    delays = [0.12, 0, 0.06, 0]
    assert run_tasks(lambda delay: time.sleep(delay) or delay, delays, 3) == delays


def test_a_task_may_raise_the_error_that_ends_a_wait():
    def fail(task):
        raise TimeoutError("the encoder's")

    with pytest.raises(TimeoutError, match="encoder"):
        run_tasks(fail, [0], 2)


def test_an_error_ends_the_long_tasks_before_it():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda n: endless() if n else 1 / n, [1, 0], 2)


@pytest.mark.parametrize("inner_jobs", [1, 2])
def test_ctrl_c_ends_long_tasks_within_tasks(inner_jobs):
    threads = set(threading.enumerate())
    with interrupted(after=0.1):
        run_tasks(lambda _: run_tasks(endless, range(3), inner_jobs), range(3), 2)
    assert set(threading.enumerate()) <= threads
    check_stop()


def test_an_error_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda n: 1 / n, [3, 2, 0, 1], n_jobs=2)


def test_a_long_call_gives_its_result_its_error_or_way_to_ctrl_c():
    assert interruptible(divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        interruptible(divmod, 7, 0)
    release, finished = Event(), Event()

    def deaf():
        _thread.interrupt_main()
        release.wait(30)
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        interruptible(deaf)
    assert not finished.is_set()
    release.set()
    for thread in threading.enumerate():
        if thread.name == "skprior":
            thread.join()


def test_splits_cover_everything_in_bounded_parts():
    parts = split_by_size(SIZES, 200)
    assert [p.start for p in parts] + [len(SIZES)] == [0] + [p.stop for p in parts]
    assert max(SIZES[part].sum() for part in parts) < 250
    assert split_by_size(SIZES[:0], 200) == []


def test_thread_counts():
    assert (count_threads(None), count_threads(3), count_threads(-10_000)) == (1, 3, 1)


def blas_threads():
    return {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    def set_to(n):  # While a thread that set a limit lives, others may be ignored.
        setter = threading.Thread(target=threadpool_limits, args=[n, "blas"])
        setter.start()
        setter.join()

    before = max(blas_threads(), default=1)
    set_to(2)
    if blas_threads() != {2}:
        pytest.skip("this BLAS has no limit for the whole process")
    yield
    set_to(before)


def test_blas_has_one_thread_until_the_last_caller_leaves(two_blas_threads):
    entered, may_leave = Event(), Event()

    def first():
        with one_blas_thread():
            entered.set()
            may_leave.wait(30)

    thread = threading.Thread(target=first)
    thread.start()
    entered.wait(30)
    with one_blas_thread():
        may_leave.set()
        thread.join()
        assert blas_threads() == {1}
    assert blas_threads() == {2}


def test_a_long_call_has_one_blas_thread_within_the_users_limit(two_blas_threads):
    with threadpool_limits(3, "blas"):
        assert interruptible(blas_threads) == {1}
        assert blas_threads() == {3}
    assert blas_threads() == {2}

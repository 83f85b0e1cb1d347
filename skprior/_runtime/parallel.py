"""The one way to run long work: as tasks, on threads that live only for the call.

Kernels release the GIL. Most tasks take tens of milliseconds, so Ctrl-C and the
progress bar work between them, and nothing is left over that could hang after a fork.
A longer task calls ``check_stop`` as it goes, and a long library call, which cannot,
is made through ``interruptible``.
"""

import multiprocessing
import numbers
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray

from skprior._runtime.blas import one_blas_thread

Task = TypeVar("Task")
Result = TypeVar("Result")

# On Windows, Ctrl-C does not end a wait that has no timeout.
_POLL_SECONDS = 0.05
_QUIET_SECONDS = 2
# On a runner's thread, `stops` holds why it, and each runner around it, has ended.
_thread = threading.local()


def count_threads(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``: ``None`` is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral):
        raise TypeError(f"n_jobs must be an integer or None; got {n_jobs!r}.")
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread, -1 for all.")
    return int(n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs))


def split_by_size(sizes: NDArray[np.integer], target: int) -> list[slice]:
    """Cut a run of items into slices whose sizes add up to about ``target``."""
    # An empty item costs a little too; without the 1 they could all pile up.
    starts = np.cumsum(sizes + 1, dtype=np.int64) - sizes - 1
    cuts = np.flatnonzero(np.diff(starts // target, prepend=-1)).tolist()
    return [slice(a, b) for a, b in zip(cuts, [*cuts[1:], len(sizes)], strict=False)]


def check_stop() -> None:
    """End this task if another has failed, or its caller has left, as on Ctrl-C."""
    for causes in getattr(_thread, "stops", ()):
        if causes:
            raise causes[0]


@contextmanager
def task_runner(n_jobs: int | None) -> Iterator[Callable[..., Iterator]]:
    """Give a ``map`` that runs on threads and yields results in order.

    Leaving the block, by an error or Ctrl-C too, drops the tasks that have not
    started, and waits for the rest to end or to call ``check_stop``.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield _map_here
        return
    causes: list[BaseException] = []
    stops = (*getattr(_thread, "stops", ()), causes)
    pool = ThreadPoolExecutor(n_threads, "skprior", setattr, (_thread, "stops", stops))

    def call(function: Callable[..., Result], task: tuple) -> Result:
        try:
            return function(*task)
        except BaseException as error:
            causes.append(error)
            raise

    def run(function: Callable[..., Result], *tasks: Iterable) -> Iterator[Result]:
        queued = (pool.submit(call, function, t) for t in zip(*tasks, strict=False))
        # A worker queues the tasks: Ctrl-C amid that could leave the pool's lock held.
        futures: deque[Future[Result]] = _wait(pool.submit(deque, queued))
        while futures:
            yield _wait(futures.popleft())

    try:
        yield run
    finally:
        causes.append(CancelledError())
        pool.shutdown(cancel_futures=True)
        del causes[:-1]  # A traceback would keep the tasks' arrays alive.


def _map_here(function: Callable[..., Result], *tasks: Iterable) -> Iterator[Result]:
    for each in zip(*tasks, strict=False):
        check_stop()
        yield function(*each)


def _wait(future: Future[Result]) -> Result:
    while True:
        check_stop()
        try:
            future.exception(_POLL_SECONDS)
        except TimeoutError:
            continue
        return future.result()


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """Apply ``function`` to every task and return the results in order."""
    with task_runner(n_jobs) as run:
        return list(run(function, tasks))


@contextmanager
def in_background(
    function: Callable[[], Result], n_jobs: int | None
) -> Iterator[Callable[[], Result]]:
    """Give a function for the result; with several threads, it is begun at once.

    Two jobs side by side fill each other's serial stretches.
    """
    with task_runner(min(2, count_threads(n_jobs))) as run:
        results = run(lambda task: task(), [lambda: None, function])
        next(results)  # The tasks are queued when the first result is asked for.
        yield lambda: next(results)


def interruptible(
    function: Callable[..., Result], *args: Any, **options: Any
) -> Result:
    """Make a long library call, such as ``eigh``, on one BLAS thread; heed Ctrl-C.

    The call must release the GIL and change nothing: after Ctrl-C it runs to its end
    in the background, and its result is dropped.
    """
    future: Future[Result] = Future()

    def call() -> None:
        try:
            with one_blas_thread():
                result = function(*args, **options)
            future.set_result(result)
        except BaseException as error:
            future.set_exception(error)

    # Not a pool's thread, for which the interpreter would wait at exit.
    thread = threading.Thread(target=call, name="skprior", daemon=True)
    with one_blas_thread():
        thread.start()
        _wait(future)
    thread.join()
    return future.result()


@contextmanager
def progress_bar(
    total: int | None, verbose: int | str, description: str, unit: str = "tokens"
) -> Iterator[Callable[[int], None]]:
    """Give a function that advances a bar, from any thread.

    With ``"auto"`` the bar shows only if the work takes a while and someone is there
    to see it, and is cleared at the end.
    """
    is_auto = verbose == "auto"
    if not verbose or (is_auto and not _is_watched()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # tqdm's monitor thread would outlive the call.

    Bar.set_lock(lock := threading.RLock())  # Its own lock may start a process.
    options = {"delay": _QUIET_SECONDS, "leave": False} if is_auto else {}
    with Bar(
        total=total, desc=description, unit=f" {unit}", unit_scale=True, **options
    ) as bar:

        def advance(amount: int) -> None:
            with lock:
                bar.update(amount)

        yield advance


def _is_watched() -> bool:
    """Tell a terminal or notebook from a log, and from a worker that shares one."""
    if (
        threading.current_thread() is not threading.main_thread()
        or multiprocessing.current_process().name != "MainProcess"
    ):
        return False
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or getattr(sys.stderr, "isatty", bool)()

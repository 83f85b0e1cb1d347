"""All of the package's threading.

Kernels release the GIL and run on Python threads that live only for the call.
Tasks are kept to tens of milliseconds, so Ctrl-C and the progress bar work
between them, and nothing is left over that could hang after a fork.
"""

import numbers
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")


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


@contextmanager
def task_runner(n_jobs: int | None) -> Iterator[Callable[..., Iterator]]:
    """Give a ``map`` that runs on threads and yields results in order.

    Leaving the block, by an error or Ctrl-C too, drops the tasks that have not
    started and waits for the rest.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="skprior")
    try:
        # A worker queues the tasks: Ctrl-C amid that could leave the pool's lock held.
        yield lambda *args: pool.submit(lambda: pool.map(*args)).result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """Apply ``function`` to every task and return the results in order."""
    with task_runner(n_jobs) as run:
        return list(run(function, tasks))


def interruptible(function: Callable[..., Result], *args: Any) -> Result:
    """Make one long library call, such as a large ``eigh``, answer to Ctrl-C.

    The call must release the GIL and change nothing: after Ctrl-C it runs to its end
    in the background, and its result is dropped.
    """
    results: list[Result] = []
    errors: list[BaseException] = []

    def call() -> None:
        try:
            results.append(function(*args))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=call, name="skprior", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)  # On Windows, Ctrl-C does not end an open-ended wait.
    if errors:
        raise errors[0]
    return results[0]


@contextmanager
def progress_bar(
    total: int | None, verbose: int, description: str, unit: str = "tokens"
) -> Iterator[Callable[[int], object]]:
    """Give a function that advances a bar, shown only if ``verbose``."""
    if not verbose:
        yield lambda amount: None
        return
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # tqdm's monitor thread would outlive the call.

    with Bar(total=total, desc=description, unit=f" {unit}", unit_scale=True) as bar:
        yield bar.update

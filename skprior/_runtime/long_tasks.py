"""Tasks that take seconds each, run side by side so that Ctrl-C still works."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from threading import Event

from skprior._runtime.parallel import count_threads

_POLL_SECONDS = 0.05


def run_long_tasks(
    tasks: Sequence[Callable[[Event], object]],
    n_jobs: int | None,
    advance: Callable[[int], object],
) -> None:
    """Call each task with a signal, on which it must give up; report each that ends."""
    stop, n_threads = Event(), count_threads(n_jobs)
    if n_threads == 1:
        for task in tasks:
            task(stop)
            advance(1)
        return
    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="skprior")
    try:
        # A worker queues the tasks: Ctrl-C amid that could leave the pool's lock held.
        pending = pool.submit(lambda: {pool.submit(t, stop) for t in tasks}).result()
        while pending:
            # On Windows, Ctrl-C does not end a wait that has no timeout.
            done, pending = wait(pending, _POLL_SECONDS, FIRST_COMPLETED)
            for future in done:
                future.result()
                advance(1)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)

"""Clocks, memory gauges and tables."""

import ctypes
import gc
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import numpy as np
import psutil
from threadpoolctl import threadpool_info, threadpool_limits

from skprior._native.dispatch import active_variant

Result = TypeVar("Result")


def timed(call: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """Give the least wall-clock time of ``repeats`` calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def cpu_seconds(call: Callable[[], Result]) -> tuple[float, Result]:
    """Give the CPU time of a call, on all threads, and its result."""
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def multiply_add_peak() -> float:
    """Give the multiply-adds a second of BLAS's matrix product, on one thread."""
    matrix = np.ones((2048, 2048), dtype=np.float32)
    with threadpool_limits(1):
        return 2048**3 / timed(lambda: matrix @ matrix, repeats=5)[0]


def describe_kernels() -> str:
    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    return f"skprior on {active_variant()}, BLAS on {' and '.join(sorted(blas))}"


def private_megabytes() -> float:
    """Give the resident memory of this process, less the files that it maps."""
    memory = psutil.Process().memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 1e6


def added_memory(call: Callable[[], Result]) -> tuple[float, Result]:
    """Give the peak private megabytes that a call adds, sampled every 2 ms."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)  # Freed memory must not hide new use.
    samples = [private_megabytes()]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(private_megabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = call()
    finally:
        done.set()
        watcher.join()
    return max(*samples, private_megabytes()) - samples[0], result


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    cells = [list(header)]
    cells += [[f"{x:.3f}" if isinstance(x, float) else str(x) for x in r] for r in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}")
    for row in cells:
        line = "  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True))
        print(line.rstrip(), flush=True)

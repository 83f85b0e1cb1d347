"""What threads gain on IMDB's training reviews, and what would limit more of them.

Speed-up: the wall time of a whole fit on one thread over that on several. The pairs
of fits take turns with those of the other models, so each is spread over the run.

Serial share: the part of a 16-thread fit's CPU time that cannot overlap. That is all
of the calling thread's, and what workers spend under the GIL, taken as their time in
the training loop when every chunk is emptied. It needs no more cores than there are.
The projection is Amdahl's law, with the extra CPU time of the threaded fit; it leaves
out the memory bandwidth of a larger machine.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks._data import load_imdb
from benchmarks._measure import describe_kernels, print_table, timed
from skprior import Corpus, DynamicPriorEmbedding, GlobalPVDBOW, PriorBernoulliEmbedding
from skprior._runtime import sharing, training

N_CORES = 16
Fit = Callable[..., object]


def make_fits(texts: list[str]) -> dict[str, Fit]:
    corpus = Corpus.from_texts(texts)
    dated = Corpus.from_texts(texts, times=np.arange(len(texts)) % 10)
    words = {"n_views": 1, "max_features": 20_000, "random_state": 0}
    documents = {"miner": None, "max_iter": 3, "random_state": 0}
    return {
        "words": lambda **more: PriorBernoulliEmbedding(**words, **more).fit(corpus),
        "slices": lambda **more: DynamicPriorEmbedding(**words, **more).fit(dated),
        "documents": lambda **more: GlobalPVDBOW(**documents, **more).fit(corpus),
    }


@dataclass
class Seconds:
    """CPU time of all threads, and of the calling one."""

    total: float = 0.0
    caller: float = 0.0

    @contextmanager
    def counting(self) -> Iterator[None]:
        total, caller = time.process_time(), time.thread_time()
        yield
        self.total += time.process_time() - total
        self.caller += time.thread_time() - caller


def measure_fit(fit: Fit, *, is_empty: bool = False, **params: Any) -> list[Seconds]:
    """Give the time of a whole fit, and that of the chunks in its training loop."""
    whole, loop = Seconds(), Seconds()
    choose = sharing.choose_sharing

    def choose_and_count(*args: Any) -> Any:
        chosen = choose(*args)
        run = chosen.run

        def counted(begin: Any, chunks: Any, map_tasks: Any) -> Iterator[Any]:
            if is_empty:
                chunks = [replace(c, items=c.items[:0], size=0) for c in chunks]
            with loop.counting():
                yield from run(begin, chunks, map_tasks)

        chosen.run = counted
        return chosen

    with (
        mock.patch.object(training, "choose_sharing", choose_and_count),
        whole.counting(),
    ):
        fit(**params)
    return [whole, loop]


def report_serial_shares(fits: dict[str, Fit], reproducible: bool) -> None:
    rows = []
    for name, fit in fits.items():
        params = {"n_jobs": N_CORES, "reproducible": reproducible}
        alone, many = measure_fit(fit), measure_fit(fit, **params)
        empty = measure_fit(fit, is_empty=True, **params)[1]
        parts = zip(("whole fit", "training loop"), alone, many, strict=True)
        for part, one, all_threads in parts:
            share = (
                all_threads.caller + empty.total - empty.caller
            ) / all_threads.total
            cost = all_threads.total / one.total
            gains = [1 / cost / (share + (1 - share) / n) for n in (2, 8, N_CORES)]
            rows.append([name, part, f"{share:.1%}", cost, *gains])
    header = ["model", "part", "serial", "CPU time", "2 cores", "8 cores", "16 cores"]
    print_table("Serial share, CPU time over one thread's, projection", header, rows)


def report_speed_ups(
    fits: dict[str, Fit], reproducible: bool, n_jobs: int, seconds: float
) -> None:
    times = defaultdict(list)
    deadline = time.monotonic() + seconds
    while not times or time.monotonic() < deadline:
        for name, fit in fits.items():
            one = timed(fit)[0]
            many = timed(lambda f=fit: f(n_jobs=n_jobs, reproducible=reproducible))[0]
            times[name].append((one, many))
    rows = []
    for name, pairs in times.items():
        one, many = np.transpose(pairs)
        gains = one / many
        rows.append([name, len(pairs), np.median(one), np.median(gains), gains.min()])
    header = ["model", "pairs", "one thread, s", "median", "worst"]
    print_table(f"Speed-up on {n_jobs} threads over the default on one", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", nargs="+", default=["words", "slices", "documents"])
    parser.add_argument("--n-jobs", type=int, default=2)
    parser.add_argument("--reproducible", action="store_true")
    parser.add_argument(
        "--seconds", type=float, default=100, help="for the speed-ups; 0 skips them"
    )
    options = parser.parse_args()
    every_fit = make_fits(load_imdb("train")[0])
    fits = {name: every_fit[name] for name in options.models}
    print(describe_kernels())
    with threadpool_limits(1):
        report_serial_shares(fits, options.reproducible)
        if options.seconds:
            report_speed_ups(
                fits, options.reproducible, options.n_jobs, options.seconds
            )


if __name__ == "__main__":
    main()

"""How the threads of one fit share its model. doc/contributing.rst has the design."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._runtime._jobs import Copies, Job, SharedMatrix, merge_round

# A row is private to each thread if a chunk is expected to update it this often.
_PRIVATE_VISITS = 128
# The updates of a private row that all threads together may hold back,
_UNSEEN_VISITS = 128
# and how often a chunk looks for rows that have had their part of those.
_ROUNDS_PER_THREAD, _MOST_ROUNDS = 8, 64
_LEAST_CHUNK = 4096  # tokens; less does not repay a thread

# A reproducible fit's bits depend on these. Longer rounds copy fewer rows for a token,
# but take more memory and leave the jobs longer without news of each other.
_LARGEST_BATCH = 16
_ROUNDS_PER_CHUNK = 16
_LEAST_ROUNDS_PER_PASS = 32
_LEAST_ROUND = 512  # tokens of one job


@dataclass(frozen=True)
class Chunk:
    """The items of one job, which hold ``size`` tokens.

    ``start`` and ``stop`` are the shares of the whole training that are done
    before and after it, for the decay of the learning rate.
    """

    items: NDArray[np.int64]
    size: int
    seed: int
    start: float
    stop: float


class Progress(NamedTuple):
    """What was done since the last report."""

    loss: float = 0.0
    n_terms: int = 0
    n_tokens: int = 0


# Makes a chunk's job, which reaches each of the model's tables through its copies.
Begin = Callable[[Chunk, Sequence[Copies]], Job]
Map = Callable[..., Iterator]


class LockFree:
    """Threads update rare rows in place, and frequent ones in copies of their own."""

    def __init__(
        self, tables: Sequence[SharedMatrix], chunk_size: int, n_threads: int
    ) -> None:
        self.batch_size = self.n_threads = n_threads
        self._tables = tables
        least_rate = _PRIVATE_VISITS / chunk_size if n_threads > 1 else np.inf
        self._private = [np.flatnonzero(t.visit_rates >= least_rate) for t in tables]
        self._idle: list[Sequence[Copies]] = []

    def run(
        self, begin: Begin, chunks: Sequence[Chunk], run: Map
    ) -> Iterator[Progress]:
        return run(partial(self._run_chunk, begin), chunks)

    def _run_chunk(self, begin: Begin, chunk: Chunk) -> Progress:
        try:
            copies = self._idle.pop()
        except IndexError:
            pairs = zip(self._tables, self._private, strict=True)
            copies = [Copies(table, private=rows) for table, rows in pairs]
        n_rounds = min(_MOST_ROUNDS, _ROUNDS_PER_THREAD * self.n_threads)
        job = begin(chunk, copies).run(
            n_rounds if self.n_threads > 1 else 1,
            chunk.size,
            max(_UNSEEN_VISITS // self.n_threads, 4),
        )
        self._idle.append(copies)
        return Progress(job.loss, job.n_terms, chunk.size)


class InRounds:
    """Batches whose size depends only on the text; every job works on copies.

    In a round, the jobs train while the model stands still, and then it takes them in.
    """

    def __init__(
        self,
        tables: Sequence[SharedMatrix],
        chunk_size: int,
        n_threads: int,
        n_tokens: int,
    ) -> None:
        self.batch_size = reproducible_batch_size(n_tokens)
        self.n_threads = min(n_threads, self.batch_size)
        self._round_size = min(
            math.ceil(chunk_size / _ROUNDS_PER_CHUNK),
            n_tokens // (self.batch_size * _LEAST_ROUNDS_PER_PASS),
        )
        self._copies = [
            [Copies(table, on_demand=True) for table in tables]
            for _ in range(self.batch_size)
        ]

    def run(
        self, begin: Begin, chunks: Sequence[Chunk], run: Map
    ) -> Iterator[Progress]:
        for first in range(0, len(chunks), self.batch_size):
            batch = chunks[first : first + self.batch_size]
            jobs = list(run(begin, batch, self._copies))
            n_rounds = 1 + max(chunk.size for chunk in batch) // self._round_size
            n = self.n_threads
            dealt = [jobs[thread::n] for thread in range(n)]
            for n_done in range(1, n_rounds + 1):
                list(run(partial(_run_round, n_done / n_rounds), dealt))
                list(run(partial(merge_round, jobs, n_parts=n), range(n)))
            for copies in chain.from_iterable(self._copies):
                copies.check()
            for job, chunk in zip(jobs, batch, strict=True):
                yield Progress(job.loss, job.n_terms, chunk.size)


def _run_round(share: float, jobs: Sequence[Job]) -> None:
    for job in jobs:
        job.run_round(share)


def reproducible_batch_size(n_tokens: int) -> int:
    """Give a power of two, which divides evenly among the usual numbers of cores."""
    most = max(1, n_tokens // (_LEAST_ROUNDS_PER_PASS * _LEAST_ROUND))
    return min(_LARGEST_BATCH, 1 << most.bit_length() - 1)


def choose_sharing(
    tables: Sequence[SharedMatrix],
    n_tokens: int,
    n_stages: int,
    chunk_size: int,
    n_threads: int,
    reproducible: bool,
) -> LockFree | InRounds:
    """A text that is too short to keep its threads busy gets fewer of them."""
    if reproducible and reproducible_batch_size(n_tokens) > 1:
        return InRounds(tables, chunk_size, n_threads, n_tokens)
    most = 1 if reproducible else n_tokens // (n_stages * min(chunk_size, _LEAST_CHUNK))
    return LockFree(tables, chunk_size, max(1, min(n_threads, most)))

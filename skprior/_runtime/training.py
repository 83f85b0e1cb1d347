"""The one training loop: shuffling, chunks, threads, progress and divergence."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skprior._runtime._jobs import SharedMatrix
from skprior._runtime.parallel import (
    check_stop,
    count_threads,
    progress_bar,
    split_by_size,
    task_runner,
)
from skprior._runtime.sharing import Begin, Chunk, choose_sharing

# Squares and sums of larger values overflow float32 in later arithmetic.
_LARGEST_PARAMETER = 1e12
# The rate runs in a straight line through a batch of chunks, so it takes several
# batches to follow a schedule that rises and falls.
_LEAST_BATCHES = 8


def draw_seed(random_state: Any) -> int:
    """Turn a ``random_state`` parameter into the one seed that a fit uses."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63 - 1))
    try:
        generator = check_random_state(random_state)
    except ValueError as error:
        raise ValueError(f"random_state is not valid: {error}") from None
    return int(generator.randint(2**63 - 1, dtype=np.int64))


def auto_passes(max_iter: int | str, n_tokens: int, least: int, most: int = 100) -> int:
    """Resolve ``max_iter``: "auto" is ``least`` from 5M tokens up, and more below."""
    if max_iter != "auto":
        return int(max_iter)
    return min(most, max(least, round(least * math.sqrt(5e6 / max(1, n_tokens)))))


def plan_pass(
    sizes: NDArray[np.int64],
    chunk_size: int,
    seed: int,
    *,
    index: int = 0,
    n_passes: int = 1,
    shuffle: bool = False,
    batch_size: int = 1,
) -> list[Chunk]:
    """Cut pass number ``index`` over items of these sizes into chunks.

    Each ``batch_size`` chunks run side by side, so they get the same rates.
    """
    generator = np.random.default_rng([seed, index])
    order = generator.permutation(len(sizes)) if shuffle else np.arange(len(sizes))
    ordered_sizes = sizes[order]
    done = np.append(0, np.cumsum(ordered_sizes))
    shares = (index + done / max(1, done[-1])) / n_passes
    parts = split_by_size(ordered_sizes, chunk_size)
    chunks = []
    for first in range(0, len(parts), batch_size):
        batch = parts[first : first + batch_size]
        span = float(shares[batch[0].start]), float(shares[batch[-1].stop])
        for part in batch:
            size = int(done[part.stop] - done[part.start])
            chunk_seed = int(generator.integers(2**63 - 1))
            chunks.append(Chunk(order[part], size, chunk_seed, *span))
    return chunks


def train(
    begin: Begin,
    sizes: NDArray[np.int64],
    *,
    tables: Sequence[SharedMatrix],
    n_passes: int,
    chunk_size: int,
    seed: int,
    n_jobs: int | None,
    verbose: int | str,
    reproducible: bool = False,
    description: str = "Training",
    shuffle: bool = True,
    n_stages: int = 1,
    after_stage: Callable[[Sequence[Chunk]], None] | None = None,
    after_pass: Callable[[int], bool | None] | None = None,
) -> list[float]:
    """Train ``tables`` on all items ``n_passes`` times; return each pass's mean loss.

    ``begin`` makes the job for a chunk. ``sizes`` holds each item's tokens, and
    ``chunk_size`` the tokens that a job gets through in 20 to 50 ms.

    No job runs during the callbacks. ``after_stage`` gets the chunks just done,
    up to ``n_stages`` times a pass. ``after_pass`` gets the number of passes
    done, and ends the training by returning true.
    """
    n_tokens = int(sizes.sum())
    sharing = choose_sharing(
        tables, n_tokens, n_stages, chunk_size, count_threads(n_jobs), reproducible
    )
    batch_size = sharing.batch_size
    if batch_size > 1:
        n_batches = n_stages * math.ceil(_LEAST_BATCHES / (n_passes * n_stages))
        chunk_size = _even_size(
            n_tokens + len(sizes), chunk_size, batch_size * n_batches
        )
    loss_curve = []
    with (
        task_runner(sharing.n_threads) as run,
        progress_bar(n_passes * n_tokens, verbose, description) as advance,
    ):
        for index in range(n_passes):
            chunks = plan_pass(
                sizes,
                chunk_size,
                seed,
                index=index,
                n_passes=n_passes,
                shuffle=shuffle,
                batch_size=batch_size,
            )
            total_loss, total_terms = 0.0, 0
            per_stage = math.ceil(len(chunks) / n_stages / batch_size) * batch_size
            for first in range(0, len(chunks), per_stage):
                stage = chunks[first : first + per_stage]
                for progress in sharing.run(begin, stage, run):
                    check_stop()
                    if not math.isfinite(progress.loss):
                        raise _diverged()
                    total_loss += progress.loss
                    total_terms += progress.n_terms
                    advance(progress.n_tokens)
                if after_stage is not None:
                    after_stage(stage)
            loss_curve.append(total_loss / max(1, total_terms))
            if after_pass is not None and after_pass(index + 1):
                break
        parts = [part for table in tables for part in _split_rows(table.vectors)]
        list(run(check_converged, parts))
    return loss_curve


def _even_size(total: int, largest: int, multiple: int) -> int:
    """Give a size whose number of chunks is a multiple, so that no thread idles."""
    return math.ceil(total / (math.ceil(total / largest / multiple) * multiple))


def _split_rows(array: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return np.array_split(array, 1 + array.size // 2**20)


def check_converged(array: NDArray[np.float32]) -> None:
    """Raise the divergence error if ``array`` holds NaN or a huge value."""
    lowest, highest = array.min(initial=0), array.max(initial=0)
    if not (lowest > -_LARGEST_PARAMETER and highest < _LARGEST_PARAMETER):
        raise _diverged()


def _diverged() -> ValueError:
    return ValueError("Training diverged: the vectors overflowed. Lower learning_rate.")

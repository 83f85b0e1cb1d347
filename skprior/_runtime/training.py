"""The one training loop: shuffling, chunks, threads, progress and divergence."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skprior._runtime.parallel import progress_bar, split_by_size, task_runner

# Squares and sums of larger values overflow float32 in later arithmetic.
_LARGEST_PARAMETER = 1e12


@dataclass(frozen=True)
class Chunk:
    """The work of one kernel call.

    ``start`` and ``stop`` are the shares of the whole training that are done
    before and after it, for the decay of the learning rate.
    """

    items: NDArray[np.int64]
    seed: int
    start: float
    stop: float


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
) -> list[Chunk]:
    """Cut pass number ``index`` over items of these sizes into chunks."""
    generator = np.random.default_rng([seed, index])
    order = generator.permutation(len(sizes)) if shuffle else np.arange(len(sizes))
    ordered_sizes = sizes[order]
    share_done = np.append(0, np.cumsum(ordered_sizes)) / max(1, int(sizes.sum()))
    return [
        Chunk(
            order[part],
            int(generator.integers(2**63 - 1)),
            (index + share_done[part.start]) / n_passes,
            (index + share_done[part.stop]) / n_passes,
        )
        for part in split_by_size(ordered_sizes, chunk_size)
    ]


def train(
    step: Callable[[Chunk], tuple[float, int]],
    sizes: NDArray[np.int64],
    *,
    parameters: Iterable[NDArray[np.float32]],
    n_passes: int,
    chunk_size: int,
    seed: int,
    n_jobs: int | None,
    verbose: int,
    description: str = "Training",
    shuffle: bool = True,
    n_rounds: int = 1,
    after_round: Callable[[Sequence[Chunk]], None] | None = None,
    after_pass: Callable[[int], bool | None] | None = None,
) -> list[float]:
    """Run ``step`` over all items ``n_passes`` times; return each pass's mean loss.

    ``sizes`` holds each item's tokens, and ``chunk_size`` the tokens that
    ``step`` gets through in 20 to 50 ms. It returns its summed loss and the
    number of terms in the sum, and updates ``parameters`` without locks.

    No step runs during the callbacks. ``after_round`` gets the chunks just done,
    up to ``n_rounds`` times a pass. ``after_pass`` gets the number of passes
    done, and ends the training by returning true.
    """
    loss_curve = []
    with (
        task_runner(n_jobs) as run,
        progress_bar(n_passes * int(sizes.sum()), verbose, description) as advance,
    ):
        for index in range(n_passes):
            chunks = plan_pass(
                sizes, chunk_size, seed, index=index, n_passes=n_passes, shuffle=shuffle
            )
            total_loss, total_terms = 0.0, 0
            per_round = math.ceil(len(chunks) / n_rounds)
            for first in range(0, len(chunks), per_round):
                batch = chunks[first : first + per_round]
                for chunk, (loss, n_terms) in zip(batch, run(step, batch), strict=True):
                    if not math.isfinite(loss):
                        raise _diverged()
                    total_loss += loss
                    total_terms += n_terms
                    advance(int(sizes[chunk.items].sum()))
                if after_round is not None:
                    after_round(batch)
            loss_curve.append(total_loss / max(1, total_terms))
            if after_pass is not None and after_pass(index + 1):
                break
    for array in parameters:
        check_converged(array)
    return loss_curve


def check_converged(array: NDArray[np.float32]) -> None:
    """Raise the divergence error if ``array`` holds NaN or a huge value."""
    lowest, highest = array.min(initial=0), array.max(initial=0)
    if not (lowest > -_LARGEST_PARAMETER and highest < _LARGEST_PARAMETER):
        raise _diverged()


def _diverged() -> ValueError:
    return ValueError("Training diverged: the vectors overflowed. Lower learning_rate.")

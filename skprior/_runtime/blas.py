"""Linear algebra whose result does not depend on the number of cores."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders: set[object] = set()
_undo: list[Callable[[], None]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_lock.release,
    )


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread, since it rounds differently with more.

    Some libraries have one limit for the process: of callers that overlap, the first
    sets it and the last lifts it. Others have one for each thread.
    """
    holder = object()
    try:
        with _lock:
            _holders.add(holder)
            if not _undo:
                _on_new_thread(lambda: _undo.append(_limit().restore_original_limits))
        with _limit():
            yield
    finally:
        with _lock:
            _holders.discard(holder)
            if _undo and not _holders:
                _on_new_thread(_undo.pop())


@cache
def _libraries() -> ThreadpoolController:
    # Finding them takes milliseconds, which tiny refits would feel.
    return ThreadpoolController().select(user_api="blas")


def _limit() -> Any:
    return _libraries().limit(limits=1)


def _on_new_thread(function: Callable[[], None]) -> None:
    # threadpoolctl ignores all other threads while the one that set a limit lives.
    thread = threading.Thread(target=function, name="skprior")
    thread.start()
    thread.join()

"""Ctrl-C for tests whose fits would otherwise never end."""

import _thread
import threading
from contextlib import contextmanager

import pytest

_REPEAT_SECONDS = 5


@contextmanager
def interrupted(after):
    """Press Ctrl-C after some seconds, and require that it ends the block.

    Python drops an interrupt that lands in a finaliser, so it is pressed again, as a
    user would, in place of letting the suite hang.
    """
    ended = threading.Event()

    def press():
        delay = after
        while not ended.wait(delay):
            _thread.interrupt_main()
            delay = _REPEAT_SECONDS

    presser = threading.Thread(target=press)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        ended.set()
        presser.join()

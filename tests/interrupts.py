"""Ctrl-C for tests whose fits would otherwise never end."""

import _thread
import gc
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def interrupted(after):
    """Press Ctrl-C once, after some seconds, and require that it ends the block.

    If the signal is lost, the test's timeout fails it.
    """
    # Python drops an interrupt that lands in a finaliser, so none of an earlier test's
    # garbage may be collected meanwhile.
    gc.freeze()
    presser = threading.Timer(after, _thread.interrupt_main)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        presser.cancel()
        presser.join()
        gc.unfreeze()

import functools
import gzip
import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from skprior._native import dispatch


def pytest_sessionstart():
    # A shell starts its background jobs deaf to Ctrl-C, which many tests press.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("SKPRIOR_DATA"):
        pytest.skip("set SKPRIOR_DATA to the folder of real corpora")
    return Path(os.environ["SKPRIOR_DATA"])


@pytest.fixture(scope="session")
def load_data(data_folder):
    """Give a function from a corpus's name to its records."""

    @functools.cache
    def load(name):
        with gzip.open(data_folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as f:
            return [json.loads(line) for line in f]

    return load


@pytest.fixture(params=dispatch.supported_variants())
def simd(request):
    """Run the test once on each variant of the kernels that this CPU has."""
    before = dispatch.active_variant()
    dispatch.use_variant(request.param)
    yield request.param
    dispatch.use_variant(before)


@pytest.fixture
def machine_memory(monkeypatch):
    """Give a function that makes the machine seem to have so many bytes of memory."""

    def pretend(n_bytes):
        memory = psutil.virtual_memory()._replace(total=n_bytes)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)

    return pretend

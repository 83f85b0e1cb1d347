import functools
import gzip
import json
import os
import signal
import warnings
from pathlib import Path

import numpy as np
import psutil
import pytest

from skprior._native import dispatch

DEPRECATIONS = (
    DeprecationWarning,
    PendingDeprecationWarning,
    FutureWarning,
    np.exceptions.VisibleDeprecationWarning,
)


def pytest_sessionstart():
    # A shell starts its background jobs deaf to Ctrl-C, which many tests press.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _deprecations_fail_no_test(monkeypatch):
    """Keep a dependency's deprecations out of tests that forbid or count warnings.

    They still show in pytest's summary. ``pytest.warns``, ``recwarn`` and
    ``catch_warnings(action=...)`` all set their filter through ``simplefilter``.
    """
    set_filter = warnings.simplefilter

    def treat_deprecations(action):
        for category in DEPRECATIONS:
            set_filter(action, category)

    def simplefilter(action, category=Warning, *args, **kwargs):
        set_filter(action, category, *args, **kwargs)
        if category not in DEPRECATIONS:
            treat_deprecations("ignore")

    treat_deprecations("default")
    monkeypatch.setattr(warnings, "simplefilter", simplefilter)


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
